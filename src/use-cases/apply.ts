import { setTimeout as delay } from 'node:timers/promises';
import { catalogKindOf, CONTROL_PLANE_KIND, groupOf } from '../apis/catalog.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { holds } from '../kube/conditions.ts';
import { UnknownKindError } from '../kube/discovery.ts';
import { type Manifest, type ObjectRef, refOf } from '../kube/objects.ts';
import { until } from '../kube/until.ts';
import type { Call } from './call.ts';
import { type Host, openHost } from './host.ts';
import { runsElsewhere } from './kinds.ts';
import type { ReadManifest } from './manifests/read-manifests.ts';
import { refreshContexts, selectPlaneContext } from './plane-context.ts';
import { checkPlane, explainRefusal, obtainVersion } from './preflight.ts';
import { type NamespaceOptions, type Resource, Subject } from './subject.ts';
import { allOf, waitForSpec } from './wait.ts';

type Definition = Manifest & {
  spec: { group: string; names: { kind: string }; versions: { name: string; served: boolean }[] };
};

export interface ApplyOptions extends NamespaceOptions {
  wait?: boolean;
  /** Adds a context for each plane, and selects none. */
  contexts?: boolean;
  /** For each object, as soon as it is stored. */
  onApplied?: (applied: Applied) => void;
}

export interface Applied {
  label: string;
  outcome: 'created' | 'configured' | 'unchanged';
}

export interface Preview extends Applied {
  /** A new resource's parts, or what would change and restart in one that exists. */
  effects: string[][];
  /** Its hooks' objects, as YAML. */
  rendered: string[];
}

interface Sent extends Applied {
  before?: Manifest;
  stored: Manifest;
}

const FOUNDATIONS = ['Namespace', 'CustomResourceDefinition', 'ServiceAccount'];

const isPlane = ({ object }: ReadManifest): boolean => catalogKindOf(object) === CONTROL_PLANE_KIND;

/** Everything is checked before anything is changed. Returns the resources that were waited for. */
export async function apply(call: Call, read: ReadManifest[], options: ApplyOptions): Promise<Resource[]> {
  const applier = await openApplier(call, read, options);
  const { host, batch } = applier;
  await allOf(batch.map((manifest) => at(manifest, () => applier.check(manifest.object))));
  for (const plane of read.filter(isPlane))
    await at(plane, () => obtainVersion(call, host, versionOf(plane.object)));

  const subjects: Subject[] = [];
  for (const manifest of batch) {
    const { stored, label, outcome } = await at(manifest, () => applier.apply(manifest.object));
    options.onApplied?.({ label, outcome });
    const subject = Subject.of(stored);
    if (subject && options.wait && !(stored as Resource).spec?.suspend) subjects.push(subject);
  }
  const settled = await allOf(subjects.map((subject) => waitForSpec(call, host, subject)));
  await refreshContexts(call, host, settled);
  for (const [index, subject] of subjects.entries())
    if (options.contexts && subject.kind.plane)
      await selectPlaneContext(call, host, subject, settled[index] as Resource, { select: false });
  return settled;
}

export async function dryRunApply(
  call: Call,
  read: ReadManifest[],
  options: NamespaceOptions,
): Promise<Preview[]> {
  const applier = await openApplier(call, read, options);
  return allOf(applier.batch.map((manifest) => at(manifest, () => applier.preview(manifest.object))));
}

/** For a cluster that is no host of ours, so there is nothing to wait for but its CRDs. */
export async function applyToCluster(call: Call, client: KubeClient, read: ReadManifest[]): Promise<void> {
  const applier = new Applier(call, { id: '', context: '', client }, {}, read);
  for (const manifest of inOrder(read)) await at(manifest, () => applier.apply(manifest.object));
}

async function openApplier(call: Call, read: ReadManifest[], options: NamespaceOptions): Promise<Applier> {
  const check = async ({ object }: ReadManifest): Promise<void> =>
    checkPlane(object.metadata.name, versionOf(object));
  await allOf(read.filter(isPlane).map((plane) => at(plane, () => check(plane))));
  const host = await openHost(call);
  return new Applier(call, host, options, [
    ...(await missingNamespaces(call, host, read, options)),
    ...inOrder(read),
  ]);
}

function inOrder(read: ReadManifest[]): ReadManifest[] {
  const rankOf = ({ object }: ReadManifest): number => [...FOUNDATIONS, object.kind].indexOf(object.kind);
  return read.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** A manifest that was written for a cluster may count on a namespace, which a new local host cannot have. */
async function missingNamespaces(
  call: Call,
  host: Host,
  read: ReadManifest[],
  options: NamespaceOptions,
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
    if (!(await host.client.get(refOf(namespace), { signal: call.signal })))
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
    throw new Error(`${origin}: ${explainRefusal(error)}`, { cause: error });
  }
}

class Applier {
  constructor(
    private readonly call: Call,
    readonly host: Host,
    private readonly options: NamespaceOptions,
    readonly batch: ReadManifest[],
  ) {}

  async apply(object: Manifest): Promise<Sent> {
    const sent = await this.send(object, false);
    if (object.kind === 'CustomResourceDefinition') await this.untilServed(sent.stored as Definition);
    return sent;
  }

  private async untilServed(definition: Definition): Promise<void> {
    const [{ client }, { signal }] = [this.host, this.call];
    await until(client, refOf(definition), (crd) => holds(crd, 'Established') || undefined, signal);
    const { group, names, versions } = definition.spec;
    // Discovery follows the condition, and cannot be watched.
    for (const { name } of versions.filter(({ served }) => served)) {
      const kind = { apiVersion: `${group}/${name}`, kind: names.kind };
      while (!(await client.discovery.serves(kind, { signal }))) await delay(20, undefined, { signal });
    }
  }

  check(object: Manifest): Promise<Sent> {
    return this.send(object, true).catch((error: unknown) => {
      if (!this.awaitsBatch(object, error)) throw error;
      return { label: labelOf(object), stored: object, outcome: 'created' };
    });
  }

  async preview(object: Manifest): Promise<Preview> {
    const { before, stored, label, outcome } = await this.check(object);
    const group = await groupOf(object)?.load();
    if (!group) return { label, outcome, effects: [], rendered: [] };
    const { changesOf, plannedParts } = await import('./changes.ts');
    let effects = plannedParts(group, stored);
    if (before) {
      const onPods = !this.host.local || runsElsewhere(stored as Resource);
      effects =
        outcome === 'unchanged' || effects.length === 0 ? [] : await changesOf(group, before, stored, onPods);
    }
    return {
      label,
      outcome,
      effects,
      rendered: (await group.render?.(stored, (ref) => this.find(ref))) ?? [],
    };
  }

  /** As it would be once the batch is applied. */
  private async find(ref: ObjectRef): Promise<Manifest | undefined> {
    const inBatch = this.batch.findLast(
      ({ object }) => object.kind === ref.kind && object.metadata.name === ref.name,
    );
    return inBatch?.object ?? this.host.client.get<Manifest>(ref, { signal: this.call.signal });
  }

  private async send(object: Manifest, dryRun: boolean): Promise<Sent> {
    const { client } = this.host;
    const { signal } = this.call;
    const wanted = await this.placed(object);
    const before = await client.get<Manifest>(refOf(wanted), { signal });
    const stored = await client.apply<Manifest>(wanted, { force: true, strict: true, dryRun, signal });
    const content = ({ metadata: { labels, annotations }, status: _, ...rest }: Manifest): string =>
      JSON.stringify([labels, annotations, rest]);
    return {
      label: labelOf(object),
      before,
      stored,
      outcome: !before ? 'created' : content(before) === content(stored) ? 'unchanged' : 'configured',
    };
  }

  /** Gives an object its namespace as kubectl would, and drops what `kubectl get -o yaml` adds. */
  private async placed(object: Manifest): Promise<Manifest> {
    const { managedFields: _, resourceVersion: __, uid: ___, ...metadata } = object.metadata;
    const { namespaced } = await this.host.client.discovery.resolve(object, { signal: this.call.signal });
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
