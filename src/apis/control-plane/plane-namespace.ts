import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import type { Item } from '../../engine/ledger.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { type ObjectTarget, OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { type KubeObject, type ObjectMeta, refOf } from '../../kube/objects.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { isBuiltForPool } from '../plane-pool/membership.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { CONTROL_PLANE, isOwnedBy } from './names.ts';
import { namespaceRef, PLANE_LABEL, STARTED_AS_ANNOTATION, startedAs } from './plane-state.ts';

/** On a namespace that its user made for the plane. The value lists the labels that we added, and remove again. */
const PREPARED_ANNOTATION = 'planeyard.dev/prepared';

// Users' hook Jobs run in a plane's namespace too, and they need not meet `restricted`.
const POD_SECURITY = { 'pod-security.kubernetes.io/enforce': 'baseline' };

const addedLabelsOf = ({ metadata }: KubeObject): string[] | undefined =>
  metadata.annotations?.[PREPARED_ANNOTATION]?.split(',');

/** `name` is the one that the namespace is made of, where that is not the plane's. */
export function addPlaneNamespace(
  graph: PlaneGraph,
  plane: ControlPlane,
  {
    needs,
    part = 'namespace',
    name: home = plane.metadata.name,
  }: { needs?: Part[]; part?: string; name?: string } = {},
): Part {
  const { name, uid } = plane.metadata;
  // A pool's member is deleted when it is claimed, and its namespace must stay.
  const owned = uid !== undefined && plane.spec.dataRetention !== 'Retain' && !isBuiltForPool(plane);
  const ownerReferences = owned ? [{ ...CONTROL_PLANE, name, uid, controller: true }] : undefined;
  const annotations = startedAs(plane) === home ? undefined : { [STARTED_AS_ANNOTATION]: startedAs(plane) };
  const ref = namespaceRef(home);
  const metadata = {
    name: ref.name,
    labels: { [PLANE_LABEL]: name, ...POD_SECURITY },
    annotations,
    ownerReferences,
  };
  const make = (context: PlaneContext): Promise<KubeObject> =>
    context.env.targets.host.apply(context, { ...NAMESPACE, metadata }, { holdsData: true });
  return graph.add<unknown>({
    name: part,
    summary: `Namespace ${ref.name}`,
    needs,
    dryRun: make,
    async converge(context) {
      const { id, targets } = context.env;
      const stored = await targets.host.read(ref);
      const owner = stored?.metadata.labels?.[OWNER_LABEL];
      const isPrepared =
        stored && (owner === undefined ? !isOwnedBy(plane, stored) : owner === id && addedLabelsOf(stored));
      const namespace = isPrepared ? stored : await make(context);
      if (namespace.metadata.deletionTimestamp) {
        await targets.host.watch(ref);
        throw new Waiting('Terminating', `Namespace ${ref.name} is being deleted`);
      }
      if (isPrepared) await moveInto(context, stored, metadata);
    },
  });
}

/** It gets no Pod Security level, since KubeFlex's k3s is privileged. One that KubeFlex only moved into outlives the plane. */
export function addInheritedNamespace(graph: PlaneGraph, plane: ControlPlane): Part {
  const ref = namespaceRef(plane.metadata.name);
  return graph.add({
    name: 'namespace',
    summary: `Namespace ${ref.name}, as KubeFlex left it`,
    async converge(context) {
      const { id, targets } = context.env;
      const host = await targets.openCluster(HOST);
      const stored = await host.read(ref);
      const owner = stored?.metadata.labels?.[OWNER_LABEL];
      if (!stored || (owner ?? id) !== id) {
        await host.watch(ref);
        throw new Stalled(
          'DataMissing',
          `Namespace ${ref.name} no longer holds the plane that KubeFlex made. Restore it, or delete the plane and create it again.`,
        );
      }
      await context.own({ target: HOST, ...ref, holdsData: true });
      if (owner) return;
      const labels = { [OWNER_LABEL]: id, [PLANE_LABEL]: plane.metadata.name };
      const annotations = isOwnedBy(plane, stored)
        ? {}
        : { [PREPARED_ANNOTATION]: Object.keys(labels).join(',') };
      const { resourceVersion } = stored.metadata;
      await host.client.patch(ref, { metadata: { resourceVersion, labels, annotations } });
    },
  });
}

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** Marks a namespace that the user has prepared. Its own labels stay, a Pod Security level too. */
async function moveInto(context: PlaneContext, stored: KubeObject, wanted: ObjectMeta): Promise<void> {
  const { id, targets } = context.env;
  const host = await targets.openCluster(HOST);
  const { labels: present = {}, resourceVersion } = stored.metadata;
  if (present[OWNER_LABEL] === undefined) await requireVacant(host, stored, id, wanted.labels?.[PLANE_LABEL]);
  await context.own({ target: HOST, ...refOf(stored), holdsData: true });
  const missing = Object.entries({ ...wanted.labels, [OWNER_LABEL]: id }).filter(
    ([label, value]) => present[label] !== value && !(label in POD_SECURITY && label in present),
  );
  if (missing.length === 0) return;
  const added = new Set([...(addedLabelsOf(stored) ?? []), ...missing.map(([label]) => label)]);
  const annotations = { ...wanted.annotations, [PREPARED_ANNOTATION]: [...added].join(',') };
  await host.client.patch(refOf(stored), {
    metadata: { resourceVersion, labels: Object.fromEntries(missing), annotations },
  });
}

const WORKLOADS = [
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({ apiVersion: 'apps/v1', kind })),
  { apiVersion: 'batch/v1', kind: 'CronJob' },
];

/** A plane's keys must not be within reach of other pods, and its Pod Security level could stop them. */
async function requireVacant(host: ClusterTarget, stored: KubeObject, id: string, plane = ''): Promise<void> {
  const namespace = stored.metadata.name;
  const { client } = host;
  const secrets = await client.list(
    { apiVersion: 'v1', kind: 'Secret' },
    { namespace, labelSelector: OWNER_LABEL },
  );
  // The plane is here already, and the namespace has only lost its labels.
  if (secrets.some(({ metadata }) => metadata.labels?.[OWNER_LABEL] === id)) return;
  const running = await Promise.all([
    ...WORKLOADS.map((kind) => client.list(kind, { namespace })),
    client.list(
      { apiVersion: 'v1', kind: 'Pod' },
      { namespace, fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' },
    ),
  ]);
  const [occupant] = [...secrets, ...running.flat()];
  if (!occupant) return host.unwatch(refOf(stored));
  await host.watch(refOf(stored));
  const found = `(${occupant.kind} ${occupant.metadata.name}), so it is left alone`;
  const other = secrets[0]?.metadata.labels?.[OWNER_LABEL];
  // A restore of the host does not give an existing namespace its labels back.
  throw new Stalled(
    'NotOurs',
    other === undefined
      ? `Namespace ${namespace} runs something else ${found}. Empty it, or give the plane another name.`
      : `Namespace ${namespace} holds another plane ${found}. Give this plane another name. If that is this plane's own data, delete this ControlPlane, give the namespace the labels ${OWNER_LABEL}=${other} and ${PLANE_LABEL}=${plane} and the annotation ${PREPARED_ANNOTATION}=${OWNER_LABEL},${PLANE_LABEL}, and create the plane again.`,
  );
}

/** In a namespace that we made, whatever has one of our names is ours. In a prepared one it is the user's. */
export async function mayAdopt(
  host: ObjectTarget,
  plane: ControlPlane,
  object: KubeObject,
): Promise<boolean> {
  const ref = [startedAs(plane), plane.metadata.name]
    .map(namespaceRef)
    .find(({ name }) => name === object.metadata.namespace);
  const namespace = ref && (await host.read(ref));
  if (!namespace || isOwnedBy(plane, object)) return isOwnedBy(plane, object);
  // A StatefulSet's controller makes a lost claim again, without our label.
  const isNewClaim =
    object.kind === 'PersistentVolumeClaim' &&
    (object.metadata.creationTimestamp ?? '') > (plane.metadata.creationTimestamp ?? '');
  return isNewClaim || (namespace.metadata.labels?.[OWNER_LABEL] !== undefined && !addedLabelsOf(namespace));
}

/** A prepared namespace outlives its plane, so only what we left in it and on it is removed. */
export async function removeFromHost(host: ClusterTarget, id: string, item: Item): Promise<void> {
  const stored =
    item.kind === NAMESPACE.kind ? await host.client.get({ ...NAMESPACE, name: item.name }) : undefined;
  const added = stored?.metadata.labels?.[OWNER_LABEL] === id && addedLabelsOf(stored);
  if (!added) return host.remove(item);
  for (const secret of await host.listOwned({ apiVersion: 'v1', kind: 'Secret' }, item.name))
    await host.remove({ target: HOST, ...refOf(secret) });
  const without = (keys: string[]): object => Object.fromEntries(keys.map((key) => [key, null]));
  await host.client.patch(refOf(stored), {
    metadata: { labels: without(added), annotations: without([PREPARED_ANNOTATION, STARTED_AS_ANNOTATION]) },
  });
}
