import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import { asFlag, asText, Fact, FactFamily } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { Item } from '../../../engine/ledger.ts';
import { stillThere } from '../../../engine/removal.ts';
import { blockersOf } from '../../../engine/targets/blockers.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import {
  type KubeObject,
  type Manifest,
  type ObjectMeta,
  type ObjectRef,
  refOf,
} from '../../../kube/objects.ts';
import { secretRef } from '../../../kube/secrets.ts';
import { collectionOf, requireEstablished } from '../../../parts/crds/manifests.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import type { Cluster } from './clusters.ts';
import { APPLIED_WORK, holderOf, HUB_SECRET, isUnused, MADE_ANNOTATION, makerLabel } from './kinds.ts';

// Objects that cannot carry one owner's label: the user or an agent makes them, or several resources share them.

const FOUND_ANNOTATION = 'planeyard.dev/found-in-place';
const CRD_ANNOTATION = 'planeyard.dev/applied';
const LISTED = new Fact('ocm.crdsListed', asFlag);
/** By CRD, a digest of what this resource last applied. */
const APPLIED_CRD = new FactFamily('ocm.crd.*', asText);
const WORK_FINALIZER = 'cluster.open-cluster-management.io/applied-manifest-work-cleanup';

export function ownShared(context: PlaneContext, target: ClusterTarget, ref: ObjectRef): Promise<void> {
  return context.own({ target: target.name, ...ref });
}

export type Marks = Pick<ObjectMeta, 'labels' | 'annotations'>;

/** Makes the namespace if there is none, and notes on it that this resource uses it. */
export async function holdNamespace(
  context: PlaneContext,
  target: ClusterTarget,
  name: string,
  marks: Marks = {},
): Promise<void> {
  const ref = { apiVersion: 'v1', kind: 'Namespace', name };
  const stored = await target.watch(ref);
  await ownShared(context, target, ref);
  if (stored?.metadata.deletionTimestamp)
    throw new Waiting('Terminating', `Namespace ${name} is being deleted`);
  const holder = holderOf(context.env.id);
  const { labels, annotations: more } = marks;
  const noted = { labels, annotations: { ...more, [holder]: 'true' } };
  // Of several that share it, each would otherwise write its own name again.
  const hasLabels = Object.keys(labels ?? {}).every((key) => stored?.metadata.labels?.[key] !== undefined);
  if (stored?.metadata.annotations?.[holder] && hasLabels) return;
  const note = (): Promise<unknown> => target.client.patch(ref, { metadata: noted });
  const annotations = { ...noted.annotations, [MADE_ANNOTATION]: 'true' };
  const make = (): Promise<unknown> =>
    target.client
      .create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, annotations } })
      .catch((error: unknown) => (isApiError(error, 409) ? note() : Promise.reject(error)));
  await (stored ? note() : make());
}

export function addNamespaces(
  graph: PlaneGraph,
  name: string,
  cluster: Cluster,
  names: string[],
  marks?: Marks,
): Part {
  return graph.add({
    name,
    summary: `Namespace ${names.join(' and ')}`,
    needs: [cluster.open],
    async converge(context) {
      const { target } = context.use(cluster.open);
      await allOf(names.map((namespace) => holdNamespace(context, target, namespace, marks)));
    },
  });
}

/** They serve every agent of the cluster, and stay when the last one goes. */
export function addSharedCrds(graph: PlaneGraph, cluster: Cluster, files: Part<Manifest[]>): Part {
  return graph.add({
    name: 'crds',
    summary: "the agents' CRDs, in the managed cluster",
    needs: [cluster.open, files],
    async converge(context) {
      const { target } = context.use(cluster.open);
      const crds = context.use(files);
      const keep = async (crd: Manifest): Promise<Manifest> => {
        const stored = await target.watch<Manifest>(refOf(crd));
        const digest = digestOf(crd);
        if (stored?.metadata.annotations?.[CRD_ANNOTATION] === digest) return stored;
        // Two agents of different versions would otherwise undo each other's write without end.
        const fact = APPLIED_CRD.of(crd.metadata.name);
        if (stored && fact.get(context) === digest) return stored;
        const annotations = { ...crd.metadata.annotations, [CRD_ANNOTATION]: digest };
        const applied = await target.client.apply(
          { ...crd, metadata: { ...crd.metadata, annotations } },
          { force: true },
        );
        await fact.set(context, digest);
        return applied;
      };
      for (const stored of await allOf(crds.map(keep))) requireEstablished(stored);
      if (LISTED.get(context)) return;
      // The first watch of a kind that nobody has read is refused, and the agent would wait a second to try again.
      await Promise.all(crds.map((crd) => target.client.request({ path: collectionOf(crd) })));
      await LISTED.set(context, true);
    },
  });
}

/** Upstream's operator made this resource's objects, which are therefore ours to remove. */
export const INHERITED = new Fact('ocm.inherited', asFlag);

/** Enters, as they are, objects that upstream's operator made and we would not. */
export async function inherit(
  context: PlaneContext,
  target: ClusterTarget,
  refs: ObjectRef[],
): Promise<void> {
  if (!INHERITED.get(context)) return;
  for (const ref of refs) {
    const stored = await target.read(ref);
    if (!stored) continue;
    await ownShared(context, target, ref);
    if (!stored.metadata.labels?.[OWNER_LABEL]) await target.label(ref);
  }
}

/** Marks the CRDs of a cluster that was a hub before. Deleting them would withdraw the workloads of a fleet that is not ours. */
export function addFoundCrds(graph: PlaneGraph, hub: Cluster, files: Part<Manifest[]>): Part {
  return graph.add({
    name: 'found-crds',
    summary: 'an annotation on each CRD that the hub already has, so that it is never deleted',
    needs: [hub.open, files],
    dryRun: () => {},
    async converge(context) {
      if (INHERITED.get(context)) return;
      const { target } = context.use(hub.open);
      const mark = async (ref: ObjectRef): Promise<void> => {
        const { metadata } = (await target.read(ref)) ?? {};
        if (metadata && !metadata.labels?.[OWNER_LABEL] && !metadata.annotations?.[FOUND_ANNOTATION])
          await target.client.patch(ref, { metadata: { annotations: { [FOUND_ANNOTATION]: 'true' } } });
      };
      await allOf(context.use(files).map(refOf).map(mark));
    },
  });
}

/** No write may outlast its reconcile. */
async function allOf<T>(writes: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(writes);
  return Promise.all(writes);
}

/** Stands for all the AppliedManifestWorks of one agent. */
export function appliedWorksOf(agentId: string): ObjectRef {
  return { ...APPLIED_WORK, name: agentId };
}

/** Removes anything in the inventory of a ClusterManager or a Klusterlet that is in a cluster. */
export async function release(target: ClusterTarget, item: Item, id: string): Promise<void> {
  const { kind, namespace = '', name } = item;
  if (kind === 'Namespace') await releaseNamespace(target, item, id);
  else if (kind === APPLIED_WORK.kind) await abandonWorks(target.client, name);
  else if (kind === 'Secret' && name.endsWith(HUB_SECRET))
    await target.client.delete(secretRef(namespace, name));
  else if (kind === 'CustomResourceDefinition') await releaseCrd(target, item, id);
  else await target.remove(item);
}

function withWayOut(error: unknown): never {
  if (error instanceof Waiting && error.message.includes('held by ManifestWork '))
    error.message +=
      ". A work's namespace is its cluster. If that agent is gone for good, run `planeyard unjoin CLUSTER --force`, or remove the finalizers.";
  throw error;
}

async function releaseCrd(target: ClusterTarget, item: Item, id: string): Promise<void> {
  const ref = { apiVersion: 'apiextensions.k8s.io/v1', kind: item.kind, name: item.name };
  const { labels, annotations } = (await target.read(ref))?.metadata ?? {};
  if (!annotations?.[FOUND_ANNOTATION]) await target.remove(item).catch(withWayOut);
  else if (labels?.[OWNER_LABEL] === id)
    await target.client.patch(ref, {
      metadata: { labels: { [OWNER_LABEL]: null, [makerLabel('ClusterManager')]: null } },
    });
}

async function releaseNamespace(target: ClusterTarget, item: Item, id: string): Promise<void> {
  const ref = { apiVersion: 'v1', kind: 'Namespace', name: item.name };
  const holder = holderOf(id);
  await target.watch(ref);
  let stored = await target.client.get(ref);
  // Of two that leave at once, the later one sees in the reply that it was the last.
  if (stored?.metadata.annotations?.[holder])
    stored = await target.client.patch(ref, { metadata: { annotations: { [holder]: null } } });
  const { annotations, uid, deletionTimestamp } = stored?.metadata ?? {};
  const lingering =
    isUnused(annotations) && (deletionTimestamp ? stored : await target.client.delete(ref, { uid }));
  if (lingering) throw stillThere(item, `is being deleted${await blockersOf(target.client, lingering)}`);
  target.unwatch(ref);
}

/** Each owns the objects of one ManifestWork, which stay. */
async function abandonWorks(client: KubeClient, agentId: string): Promise<void> {
  if (!(await client.discovery.serves(APPLIED_WORK))) return;
  for (const work of await client.list<KubeObject & { spec?: { agentID?: string } }>(APPLIED_WORK)) {
    if (work.spec?.agentID !== agentId) continue;
    const { finalizers = [], resourceVersion, deletionTimestamp, uid } = work.metadata;
    if (finalizers.includes(WORK_FINALIZER)) {
      const others = finalizers.filter((finalizer) => finalizer !== WORK_FINALIZER);
      await client.patch(refOf(work), { metadata: { resourceVersion, finalizers: others } });
    }
    if (!deletionTimestamp) await client.delete(refOf(work), { uid, propagation: 'Orphan' });
  }
}
