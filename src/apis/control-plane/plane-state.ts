import { Stalled } from '../../engine/errors.ts';
import { asText, Fact, factsOf, readerOf, type StoredFacts } from '../../engine/facts.ts';
import type { StartingState, StateStore } from '../../engine/handler.ts';
import type { Managed } from '../../engine/managed.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { ObjectRef } from '../../kube/objects.ts';
import { secretRef } from '../../kube/secrets.ts';
import type { PlaneEnvironment } from '../../parts/environment.ts';
import { STORE_NAME } from '../../plane/facts.ts';
import { MOVE_RECORD, placeOf, presentPlace } from '../../plane/operations/move/record.ts';
import { recoverState, StateSecret } from '../../plane/state.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { HOOK_RECORDS } from './hooks/plane-fields.ts';
import { CLUSTER_OBJECTS, disownObjects } from './kubeflex/deletion.ts';
import { KUBEFLEX_RECORD } from './kubeflex/record.ts';
import { isKubeflexMade } from './kubeflex/takeover.ts';
import { SECRETS } from './layout.ts';
import { isAdopted, isOwnedBy, namespaceOf } from './names.ts';
import { sharedStoreOf } from './plane-store.ts';

// Where a ControlPlane's state is, and what a plane with no status finds there.

/** The name under which a plane from a pool was started, which its workloads and their namespace keep. */
export const POOL_MEMBER = new Fact('pool.member', asText);

export const PLANE_LABEL = 'planeyard.dev/control-plane';
/** On the namespace of a plane from a pool: the way to its keys and state. */
export const STARTED_AS_ANNOTATION = 'planeyard.dev/started-as';

/** The plane's own name, unless it came from a pool. */
export function startedAs(plane: Managed): string {
  return POOL_MEMBER.get(factsOf(plane)) ?? plane.metadata.name;
}

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name: namespaceOf(name) };
}

function withStartedAs(plane: ControlPlane, name: string, facts: StoredFacts = {}): StoredFacts {
  const { [POOL_MEMBER.name]: _, ...others } = facts;
  return name === plane.metadata.name ? others : { ...others, ...POOL_MEMBER.entry(name) };
}

export function stateStoreOf(plane: ControlPlane, { id, namespace, targets }: PlaneEnvironment): StateStore {
  const name = startedAs(plane);
  return new StateSecret({
    host: () => targets.openCluster(HOST),
    secret: secretRef(namespace, SECRETS.state),
    id,
    deleting: plane.metadata.deletionTimestamp !== undefined,
    ownsNamespace: true,
    formerHolder: namespaceRef(plane.metadata.name),
    trusted: ({ inventory, facts }) => ({ inventory, facts: withStartedAs(plane, name, facts) }),
    async retain({ inventory, facts }) {
      const host = await targets.openCluster(HOST);
      // Retain may have been set too late for a reconcile to free them from the garbage collector.
      for (const ref of [name, plane.metadata.name].map(namespaceRef)) {
        const stored = await host.read(ref);
        if (stored && isOwnedBy(plane, stored))
          await host.client.patch(ref, { metadata: { ownerReferences: null } });
      }
      if (KUBEFLEX_RECORD.get(readerOf(facts))) await disownObjects(host.client, plane);
      // What hooks made in the host has gone, and the next plane makes it again.
      return { inventory, facts: HOOK_RECORDS.without(facts) };
    },
  });
}

/** The id comes from the namespace, which its tenants cannot edit. */
export async function recoverPlane(
  client: KubeClient,
  plane: ControlPlane,
): Promise<StartingState | undefined> {
  const namespace = await client.get(namespaceRef(plane.metadata.name));
  const { labels = {}, annotations = {}, deletionTimestamp } = namespace?.metadata ?? {};
  const id = labels[OWNER_LABEL];
  if (id === undefined || deletionTimestamp || labels[PLANE_LABEL] !== plane.metadata.name) return undefined;
  const name = annotations[STARTED_AS_ANNOTATION] ?? plane.metadata.name;
  const secret = (it: string): ObjectRef => secretRef(namespaceOf(name), it);
  const state = await recoverState(client, {
    id,
    state: secret(SECRETS.state),
    keys: isAdopted(plane.spec)
      ? undefined
      : { roots: secret(SECRETS.roots), derived: secret(SECRETS.certificates) },
    formerHolder: namespace,
  });
  const facts = readerOf(state.facts);
  // A plane that has only lost its status may be on its way to another store.
  const isOwn = namespace && isOwnedBy(plane, namespace);
  const isMoving = MOVE_RECORD.get(facts)?.other === placeOf(sharedStoreOf(plane.spec));
  if (!isOwn && !isMoving && presentPlace(facts)) requireSameStore(plane, STORE_NAME.get(facts));
  return { ...state, facts: withStartedAs(plane, name, state.facts) };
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

/** A plane whose API server KubeFlex runs is served as it is, and never started empty. */
export async function admitKubeflexPlane(
  client: KubeClient,
  plane: ControlPlane,
  id: string,
): Promise<StartingState | undefined> {
  if (!(await isKubeflexMade(client, plane))) return undefined;
  return {
    id,
    inventory: [{ ...CLUSTER_OBJECTS, part: 'namespace', depth: 0 }],
    facts: isAdopted(plane.spec) ? {} : KUBEFLEX_RECORD.entry({ phase: 'AsItIs' }),
  };
}
