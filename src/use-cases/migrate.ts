import type { TakeoverStep } from '../apis/api-group.ts';
import { CATALOG, CONTROL_PLANE_KIND, groupOf } from '../apis/catalog.ts';
import { type KubeflexRecord, MIGRATION_CONDITION } from '../apis/control-plane/kubeflex/record.ts';
import type { Policy } from '../apis/policy.ts';
import { currentCondition, isReady } from '../engine/managed.ts';
import { firstProblem } from '../engine/part-state.ts';
import type { Manifest } from '../kube/objects.ts';
import { until } from '../kube/until.ts';
import { choicesIn, installedDeployment, installedNamespace } from '../operator/install/installed.ts';
import { parseSettings } from '../operator/settings.ts';
import { describeStandingBack, rivalAmong } from '../operator/upstream.ts';
import { DEPLOYMENT } from '../runtime/pods/kinds.ts';
import type { Call } from './call.ts';
import { chooseHost, editorOf, type Host, openCluster } from './host.ts';
import { loadFactReader } from './record.ts';
import {
  findResource,
  listResources,
  type NamespaceOptions,
  readyMessageOf,
  type Resource,
  Subject,
} from './subject.ts';

export interface Takeover {
  kind: string;
  namespace?: string;
  name: string;
  steps: TakeoverStep[];
}

export interface TakeoverPreview {
  host: string;
  resources: Takeover[];
}

/** It only reads, so it needs no planeyard in the cluster. With a ControlPlane's name, it shows that plane's migration. */
export async function previewTakeovers(
  call: Call,
  name: string | undefined,
  options: NamespaceOptions,
): Promise<TakeoverPreview> {
  const current = (await editorOf(call).contexts()).find((context) => context.current);
  const context = (await chooseHost(call)) ?? call.settings.host ?? current?.name;
  if (context === undefined)
    throw new Error('The kubeconfig has no current context. Name the cluster with --host.');
  const host = await openCluster(call, context);
  const apis = new Map(await Promise.all(CATALOG.map(async (group) => [group, await group.load()] as const)));
  const kinds = [...apis].flatMap(([group, api]) => (api.previewTakeover ? group.kinds : []));
  const subject = name === undefined ? undefined : Subject.parse(name, options);
  const found = (await listResources(call, host, kinds)).filter(
    (resource) =>
      !subject || (resource.kind === subject.kind.kind && Subject.of(resource)?.key === subject.key),
  );
  if (subject && found.length === 0)
    throw new Error(`There is no ${subject.ref.kind} "${subject.ref.name}" in ${context}.`);

  const hosting = { client: host.client, policy: await policyOf(call, host) };
  const resources: Takeover[] = [];
  for (const resource of found) {
    const { kind, metadata, spec } = resource;
    const asked =
      subject?.kind === CONTROL_PLANE_KIND ? { ...resource, spec: { ...spec, migrateTo: 'etcd' } } : resource;
    const group = groupOf(resource);
    const steps = (await (group && apis.get(group))?.previewTakeover?.(asked as Manifest, hosting)) ?? [];
    if (steps.length > 0) resources.push({ kind, namespace: metadata.namespace, name: metadata.name, steps });
  }
  return { host: context, resources };
}

/** That of the installed operator, or the default. */
async function policyOf({ signal }: Call, { client }: Host): Promise<Policy> {
  const namespace = await installedNamespace(client, signal);
  const deployment =
    namespace === undefined ? undefined : await installedDeployment(client, namespace, signal);
  return parseSettings((deployment && choicesIn(deployment).settings) ?? {}).policy;
}

export interface MigrateOptions extends NamespaceOptions {
  wait?: boolean;
  undo?: boolean;
  /** Asked before a plane goes back to its database. It throws to call that off. */
  confirm?(label: string): Promise<void>;
}

export interface Migrated {
  label: string;
  /** Unset if it was not waited for. */
  record?: KubeflexRecord;
}

export async function migrate(call: Call, name: string, options: MigrateOptions): Promise<Migrated> {
  const subject = Subject.parse(name, options);
  const { label, ref } = subject;
  if (subject.kind !== CONTROL_PLANE_KIND) {
    throw new Error(
      `${label} needs no migration: it is taken over once its operator is scaled to zero. See: planeyard migrate --dry-run`,
    );
  }
  const { host, resource } = await findResource(call, subject);
  await requireNoRival(call, host);
  const { type } = resource.spec ?? {};
  if (type !== 'k8s')
    throw new Error(`${label} is of type ${type}. Only a k8s plane has a database to leave.`);
  const factsOf = await loadFactReader();
  const takenUp = await follow(call, host, subject, ({ status }) => status?.record !== undefined);
  const before = factsOf(takenUp).kubeflex?.phase;
  if (!before) throw new Error(`KubeFlex did not make ${label}, so it has no database.`);

  const [migrateTo, goal] = options.undo ? ['postgresql', 'AsItIs'] : ['etcd', 'Done'];
  if (options.undo && before === 'Done') await options.confirm?.(label);
  const ask = (value: string | null): Promise<unknown> =>
    host.client.patch(ref, { spec: { migrateTo: value } }, { strict: true, signal: call.signal });
  // A failure is remembered for its generation of the spec, which the same value would not change.
  if (refusalOf(takenUp) !== undefined) await ask(null);
  if (before !== goal) await ask(migrateTo);
  if (!options.wait) return { label };

  const settled = await follow(call, host, subject, (plane) => {
    const { phase } = factsOf(plane).kubeflex ?? {};
    // A plane that was left on its database may be down for a reason of its own.
    if (refusalOf(plane) !== undefined) return !factsOf(plane).kubeflex?.failure || isSettled(plane);
    return phase === goal && isSettled(plane);
  });
  // Left in place, it would start a refused migration at a time that nobody chose, and KubeStellar cannot read it.
  await ask(null);
  const refusal = refusalOf(settled);
  if (refusal !== undefined) throw new Error(`${label} has not moved: ${refusal}`);
  if (!isReady(settled)) call.note(`warning: ${label} is not Ready: ${readyMessageOf(settled)}`);
  return { label, record: factsOf(settled).kubeflex };
}

function isSettled(plane: Resource): boolean {
  return isReady(plane) || currentCondition(plane, 'Stalled') !== undefined || plane.spec?.sleep === true;
}

function refusalOf(plane: Resource): string | undefined {
  const problem =
    currentCondition(plane, MIGRATION_CONDITION) &&
    firstProblem(plane.status?.parts ?? [], MIGRATION_CONDITION);
  return problem?.state === 'Stalled' ? problem.message : undefined;
}

async function requireNoRival({ signal }: Call, { client }: Host): Promise<void> {
  const group = groupOf(CONTROL_PLANE_KIND);
  const rival = group && rivalAmong(await client.list(DEPLOYMENT, { signal }), await group.load());
  if (rival) throw new Error(describeStandingBack(group.name, rival));
}

async function follow(
  call: Call,
  host: Host,
  { ref, label }: Subject,
  isThere: (plane: Resource) => boolean,
): Promise<Resource> {
  const check = (plane: Resource | undefined): Resource | undefined => {
    if (!plane || plane.metadata.deletionTimestamp) throw new Error(`${label} was deleted.`);
    if (isThere(plane)) return plane;
    const parts = plane.status?.parts ?? [];
    const { name = 'operator', message = 'has not reconciled this yet' } =
      firstProblem(parts, MIGRATION_CONDITION) ?? firstProblem(parts) ?? {};
    call.step(label, name, message);
    return undefined;
  };
  const plane = await until(host.client, ref, check, call.signal);
  call.endProgress(label);
  return plane;
}
