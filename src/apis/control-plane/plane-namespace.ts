import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import type { Legacy } from '../../engine/handler.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KubeObject, ObjectRef } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addObjects } from '../../parts/objects.ts';
import { leaveFacts, legacyOf } from '../../plane/state.ts';
import { STORE_FACT } from '../../plane/stores/shared-store.ts';
import { homeOf, MEMBER_FACT, poolOf } from '../plane-pool/membership.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { CONTROL_PLANE, isAdopted, namespaceOf } from './names.ts';
import { sharedStoreOf } from './plane-store.ts';

const PLANE_LABEL = 'planeyard.dev/control-plane';
/** Where a plane from a pool has its keys and data, which must be known though its status is lost. */
const HOME_ANNOTATION = 'planeyard.dev/started-as';

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name: namespaceOf(name) };
}

/** `home` is the name that the namespace is made of, where that is not the plane's. */
export function addPlaneNamespace(
  graph: PlaneGraph,
  plane: ControlPlane,
  {
    needs,
    part = 'namespace',
    home = plane.metadata.name,
  }: { needs?: Part[]; part?: string; home?: string } = {},
): Part {
  const { name, uid } = plane.metadata;
  // Users' hook Jobs run here too, and they need not meet `restricted`.
  const labels = { [PLANE_LABEL]: name, 'pod-security.kubernetes.io/enforce': 'baseline' };
  // That of a pool's member outlives it.
  const owned = uid !== undefined && plane.spec.dataRetention !== 'Retain' && poolOf(plane) === undefined;
  const ownerReferences = owned ? [{ ...CONTROL_PLANE, name, uid, controller: true }] : undefined;
  const annotations = homeOf(plane) === home ? undefined : { [HOME_ANNOTATION]: homeOf(plane) };
  return addObjects(graph, {
    name: part,
    summary: `Namespace ${namespaceOf(home)}`,
    target: HOST,
    needs,
    holdsData: true,
    objects: () => [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: namespaceOf(home), labels, annotations, ownerReferences },
      },
    ],
    check({ metadata }) {
      if (metadata.deletionTimestamp)
        throw new Waiting('Terminating', `Namespace ${metadata.name} is being deleted`);
    },
  });
}

export function isOwnedBy(plane: KubeObject, { metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === plane.metadata.uid) ?? false;
}

/** Refuses a plane whose data KubeFlex keeps, and finds what an earlier plane of this name left. */
export async function admitPlane(client: KubeClient, plane: ControlPlane): Promise<Legacy | undefined> {
  const namespace = await client.get(namespaceRef(plane.metadata.name));
  const labels = namespace?.metadata.labels ?? {};
  const id = labels[OWNER_LABEL];
  const legacy = namespace && labels[PLANE_LABEL] === plane.metadata.name && legacyOf(namespace);
  if (legacy) {
    if (Object.keys(legacy.facts).length > 0) requireSameStore(plane, legacy.facts[STORE_FACT]);
    const home = namespace.metadata.annotations?.[HOME_ANNOTATION];
    return home === undefined ? legacy : { ...legacy, facts: { ...legacy.facts, [MEMBER_FACT]: home } };
  }
  const madeByKubeflex =
    id === undefined && ((namespace && isOwnedBy(plane, namespace)) || plane.status?.secretRef);
  if (madeByKubeflex && !isAdopted(plane.spec)) {
    throw new Stalled(
      'NotMigrated',
      'KubeFlex made this plane and its data is in a store that planeyard does not read, so it is left as it is. Create a plane under another name and copy its objects there.',
    );
  }
  return undefined;
}

/** Before the plane takes up what was retained, so that deleting a mistaken one loses nothing. */
function requireSameStore(plane: ControlPlane, retained: string | undefined): void {
  if (retained === sharedStoreOf(plane.spec)) return;
  const fields = retained === undefined ? 'backend: dedicated' : `backend: shared and dataStore: ${retained}`;
  throw new Stalled(
    'RetainedElsewhere',
    `an earlier plane of this name retained its data in another store, so this one is not started empty. Delete it, and create it with ${fields}, or under another name.`,
  );
}

export async function bequeathNamespace(
  client: KubeClient,
  plane: ControlPlane,
  legacy: Legacy,
): Promise<void> {
  for (const name of new Set([homeOf(plane), plane.metadata.name]))
    await leaveFacts(client, namespaceRef(name), legacy);
}
