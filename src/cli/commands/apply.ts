import { setTimeout as delay } from 'node:timers/promises';
import { catalogKindOf, CONTROL_PLANE_KIND, groupOf } from '../../apis/catalog.ts';
import { messageOf } from '../../base/errors.ts';
import { Graph } from '../../engine/graph.ts';
import { plannedStates } from '../../engine/part-state.ts';
import { isApiError } from '../../kube/api-error.ts';
import { holds } from '../../kube/conditions.ts';
import { UnknownKindError } from '../../kube/discovery.ts';
import { type Manifest, type ObjectRef, refOf } from '../../kube/objects.ts';
import { until } from '../../kube/until.ts';
import type { PlaneEnvironment } from '../../parts/environment.ts';
import { changesOf } from '../changes.ts';
import { type Host, openHost } from '../host/host.ts';
import { type ReadManifest, readManifests } from '../manifests/read-manifests.ts';
import { table } from '../output.ts';
import { refreshContexts } from '../plane-context.ts';
import { checkPlane, obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { type NamespaceOptions, type Resource, runsElsewhere, Subject } from '../subject.ts';
import { allOf, waitForSpec } from '../wait.ts';

type Definition = Manifest & {
  spec: { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
};

interface ApplyOptions extends NamespaceOptions {
  filename: string[];
  recursive?: boolean;
  wait: boolean;
  dryRun?: boolean;
}

const FOUNDATIONS = ['Namespace', 'CustomResourceDefinition'];

export async function apply(session: Session, options: ApplyOptions): Promise<void> {
  const read = await readManifests(options.filename, { stdin: process.stdin, recursive: options.recursive });
  const planes = read.filter(({ object }) => catalogKindOf(object) === CONTROL_PLANE_KIND);
  await allOf(
    planes.map((plane) =>
      at(plane, async () => checkPlane(plane.object.metadata.name, versionOf(plane.object))),
    ),
  );

  const host = await openHost(session);
  const manifests = [...(await missingNamespaces(session, host, read, options)), ...inOrder(read)];
  const applier = new Applier(session, host, options, manifests);
  // Everything is checked before anything is changed.
  const previews = new Map<ReadManifest, string>();
  await allOf(
    manifests.map((manifest) =>
      at(manifest, async () => previews.set(manifest, await applier.preview(manifest.object))),
    ),
  );
  if (options.dryRun) return session.print(manifests.map((manifest) => previews.get(manifest)).join('\n'));
  for (const plane of planes) await at(plane, () => obtainVersion(session, host, versionOf(plane.object)));

  const subjects: Subject[] = [];
  for (const manifest of manifests) {
    const stored = await at(manifest, () => applier.apply(manifest.object));
    const subject = Subject.of(stored);
    if (subject && options.wait && !(stored as Resource).spec?.suspend) subjects.push(subject);
  }
  const settled: Resource[] = [];
  await allOf(
    subjects.map(async (subject, index) => (settled[index] = await waitForSpec(session, host, subject))),
  );
  await refreshContexts(session, host, settled);
  for (const [index, { label }] of subjects.entries())
    session.print(`${label} is ${settled[index]?.spec?.sleep ? 'asleep' : 'ready'}.`);
}

/** For a cluster that is no host of ours, so there is nothing to wait for but its CRDs. */
export async function applyToCluster(session: Session, cluster: Host, read: ReadManifest[]): Promise<void> {
  const applier = new Applier(session, cluster, { filename: [], wait: false }, read);
  for (const manifest of inOrder(read)) await at(manifest, () => applier.apply(manifest.object));
}

function inOrder(read: ReadManifest[]): ReadManifest[] {
  const isFoundation = ({ object }: ReadManifest): boolean => FOUNDATIONS.includes(object.kind);
  return [...read.filter(isFoundation), ...read.filter((manifest) => !isFoundation(manifest))];
}

/** A manifest that was written for a cluster may count on a namespace, which a new local host cannot have. */
async function missingNamespaces(
  session: Session,
  host: Host,
  read: ReadManifest[],
  options: ApplyOptions,
): Promise<ReadManifest[]> {
  const missing = new Map<string, ReadManifest>();
  for (const { object, origin } of host.local ? read : []) {
    const name = catalogKindOf(object)?.namespaced && (object.metadata.namespace || options.namespace);
    if (
      !name ||
      read.some((other) => other.object.kind === 'Namespace' && other.object.metadata.name === name)
    )
      continue;
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
    if (!(await host.client.get(refOf(namespace), { signal: session.signal })))
      missing.set(name, { object: namespace, origin });
  }
  return [...missing.values()];
}

function versionOf(object: Manifest): string | undefined {
  return (object as Resource).spec?.version;
}

async function at<T>({ origin }: ReadManifest, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const unknownFields = [...messageOf(error).matchAll(/\.(\S+): field not declared in schema/g)].map(
      ([, path]) => path,
    );
    const cause =
      unknownFields.length > 0
        ? `unknown field ${unknownFields.join(', ')}. Check its spelling and indentation.`
        : messageOf(error);
    throw new Error(`${origin}: ${cause}`, { cause: error });
  }
}

class Applier {
  constructor(
    private readonly session: Session,
    private readonly host: Host,
    private readonly options: ApplyOptions,
    private readonly batch: ReadManifest[],
  ) {}

  async apply(object: Manifest): Promise<Manifest> {
    const { stored, outcome } = await this.send(object, false);
    if (object.kind === 'CustomResourceDefinition') await this.untilServed(stored as Definition);
    this.session.print(`${labelOf(object)} ${outcome}`);
    return stored;
  }

  private async untilServed(definition: Definition): Promise<void> {
    const [{ client }, { signal }] = [this.host, this.session];
    await until(client, refOf(definition), (crd) => holds(crd, 'Established') || undefined, signal);
    const { group, names, versions } = definition.spec;
    // Discovery follows the condition, and cannot be watched.
    for (const { name } of versions.filter(({ served }) => served)) {
      const kind = { apiVersion: `${group}/${name}`, kind: names.kind };
      while (!(await client.discovery.serves(kind, { signal }))) await delay(20, undefined, { signal });
    }
  }

  async preview(object: Manifest): Promise<string> {
    const { before, stored, outcome } = await this.send(object, true).catch((error: unknown) => {
      if (!this.awaitsBatch(object, error)) throw error;
      return { before: undefined, stored: object, outcome: 'created' };
    });
    const heading = `${labelOf(object)} ${outcome} (dry run)`;
    const group = this.options.dryRun && (await groupOf(object)?.load());
    if (!group) return heading;
    const graph = new Graph<PlaneEnvironment>();
    group.plan(graph, stored);
    let rows = plannedStates(graph).map(({ name, message = '' }) => [name, message]);
    if (before) {
      const onPods = !this.host.local || runsElsewhere(stored as Resource);
      rows =
        outcome === 'unchanged' || rows.length === 0 ? [] : await changesOf(group, before, stored, onPods);
    }
    const rendered = (await group.render?.(stored, (ref) => this.find(ref))) ?? [];
    return [heading, ...(rows.length > 0 ? [table(rows, '  ')] : []), ...rendered].join('\n');
  }

  /** As it would be once the batch is applied. */
  private async find(ref: ObjectRef): Promise<Manifest | undefined> {
    const inBatch = this.batch.findLast(
      ({ object }) => object.kind === ref.kind && object.metadata.name === ref.name,
    );
    return inBatch?.object ?? this.host.client.get<Manifest>(ref, { signal: this.session.signal });
  }

  private async send(
    object: Manifest,
    dryRun: boolean,
  ): Promise<{ before?: Manifest; stored: Manifest; outcome: string }> {
    const { client } = this.host;
    const { signal } = this.session;
    const wanted = await this.placed(object);
    const before = await client.get<Manifest>(refOf(wanted), { signal });
    const stored = await client.apply<Manifest>(wanted, { force: true, strict: true, dryRun, signal });
    const content = ({ metadata: { labels, annotations }, status: _, ...rest }: Manifest): string =>
      JSON.stringify([labels, annotations, rest]);
    return {
      before,
      stored,
      outcome: !before ? 'created' : content(before) === content(stored) ? 'unchanged' : 'configured',
    };
  }

  /** Gives an object its namespace as kubectl would, and drops what `kubectl get -o yaml` adds. */
  private async placed(object: Manifest): Promise<Manifest> {
    const { managedFields: _, resourceVersion: __, uid: ___, ...metadata } = object.metadata;
    const { namespaced } = await this.host.client.discovery.resolve(object, { signal: this.session.signal });
    const asked = this.options.namespace;
    if (namespaced && asked && metadata.namespace && asked !== metadata.namespace) {
      throw new Error(
        `its namespace is ${metadata.namespace}, and --namespace says ${asked}. Leave one of them out.`,
      );
    }
    return {
      ...object,
      metadata: { ...metadata, namespace: namespaced ? this.namespaceOf(object) : undefined },
    };
  }

  private namespaceOf(object: Manifest): string {
    return (
      object.metadata.namespace ||
      this.options.namespace ||
      this.host.client.connection.namespace ||
      'default'
    );
  }

  /** Whether a dry run failed only for want of a namespace or a CRD that comes with the object. */
  private awaitsBatch(object: Manifest, error: unknown): boolean {
    return this.batch.some(({ object: other }) => {
      if (other.kind === 'Namespace')
        return isApiError(error, 404) && other.metadata.name === this.namespaceOf(object);
      const defined = (other.spec as { names?: { kind?: string } } | undefined)?.names?.kind;
      return (
        error instanceof UnknownKindError &&
        other.kind === 'CustomResourceDefinition' &&
        defined === object.kind
      );
    });
  }
}

function labelOf({ kind, metadata }: Manifest): string {
  return `${kind.toLowerCase()}/${metadata.name}`;
}
