import { Waiting } from '../../../engine/errors.ts';
import { conditionOf } from '../../../kube/conditions.ts';
import { type KubeObject, refOf } from '../../../kube/objects.ts';
import { SIGNING_REQUEST } from '../../../kube/signing-requests.ts';
import { isUnused, MANAGED_CLUSTER, MANIFEST_WORK } from '../../../plane/features/ocm/kinds.ts';
import type { Klusterlet } from '../../ocm/klusterlet-schema.ts';
import type { Departure, Side, Traces } from '../link.ts';
import { namespaceRef, remove, removeAll, withdraw } from '../objects.ts';
import { adminAccess, findKlusterlet } from './agents.ts';
import { revokeBootstrapToken } from './bootstrap.ts';
import { requestsOf } from './requests.ts';

/** On a ManagedCluster: the plane's id, since a clone may have its original's `kube-system`, or else that namespace's UID. */
export const MEMBER_ANNOTATION = 'planeyard.dev/member';
const ADDON = { apiVersion: 'addon.open-cluster-management.io/v1alpha1', kind: 'ManagedClusterAddOn' };

export const idOf = (cluster: KubeObject): string | undefined =>
  cluster.metadata.annotations?.[MEMBER_ANNOTATION];

function isAnothers(cluster: KubeObject | undefined, { identity }: Departure): boolean {
  const id = cluster && idOf(cluster);
  return id !== undefined && identity !== undefined && ![identity.uid, identity.planeId].includes(id);
}

/** A hub or an agent may use the namespace too. */
async function hasOwnNamespace(hub: Side, name: string): Promise<boolean> {
  const { annotations, labels } = (await hub.client.get(namespaceRef(name)))?.metadata ?? {};
  return isUnused(annotations) && labels?.['open-cluster-management.io/cluster-name'] === name;
}

async function klusterletOf({
  host,
  member,
  from,
  name,
}: Departure): Promise<[Side, Klusterlet] | undefined> {
  for (const side of member ? [host, member] : [host]) {
    const klusterlet = await findKlusterlet(side, from.id, name);
    if (klusterlet) return [side, klusterlet];
  }
  return undefined;
}

export async function tracesOf(departure: Departure): Promise<Traces> {
  const { hub, name } = departure;
  const cluster = await hub?.client.get({ ...MANAGED_CLUSTER, name });
  if (isAnothers(cluster, departure)) return 'another';
  return cluster || (await klusterletOf(departure)) || (hub && (await hasOwnNamespace(hub, name)))
    ? 'some'
    : 'none';
}

/** It leaves the workloads. */
async function removeKlusterlet(departure: Departure): Promise<void> {
  const [side, klusterlet] = (await klusterletOf(departure)) ?? [];
  if (!side || !klusterlet) return;
  const { mode, deletionGracePeriod } = klusterlet.spec?.deployOption ?? {};
  if (!departure.member && mode !== 'Default' && deletionGracePeriod !== '0s')
    await side.client.patch(refOf(klusterlet), { spec: { deployOption: { deletionGracePeriod: '0s' } } });
  if (!(await remove(side, refOf(klusterlet)))) return;
  const { reason, message } = conditionOf(klusterlet, 'Ready') ?? {};
  throw new Waiting(
    'Leaving',
    `waits for Klusterlet ${klusterlet.metadata.name} to go${reason === 'Deleting' ? `: ${message}` : ''}`,
  );
}

/** Returns whether the member's namespace is still going. */
async function leaveHub(departure: Departure, hub: Side, abandons: boolean): Promise<boolean> {
  const { name, from, isHubGoing } = departure;
  const ref = { ...MANAGED_CLUSTER, name };
  if (isAnothers(await hub.client.get(ref), departure)) return false;
  const isThere = await remove(hub, ref);
  // The hub does this too, but only with its gate ResourceCleanup, and in turns of 5 s. Add-ons have works of their own.
  if (
    isThere &&
    ((await withdraw(hub, ADDON, name, abandons)) || (await withdraw(hub, MANIFEST_WORK, name, abandons)))
  ) {
    throw new Waiting(
      'Withdrawing',
      `waits for its agent to withdraw what the hub sent. To leave that there, run: planeyard unjoin ${name} --from ${from.label} --force`,
    );
  }
  if (isHubGoing) return false;
  if (isThere) throw new Waiting('Leaving', `waits for the hub to remove ManagedCluster ${name}`);
  await revokeBootstrapToken(hub, name);
  for (const request of await hub.client.list(SIGNING_REQUEST, requestsOf(name)))
    await hub.client.delete(refOf(request));
  return (await hasOwnNamespace(hub, name)) && remove(hub, namespaceRef(name));
}

export async function leave(departure: Departure): Promise<void> {
  const { hub, member, from, keepsWorkloads = false } = departure;
  const abandons = keepsWorkloads || !member;
  if (abandons) await removeKlusterlet(departure);
  // A namespace takes 5 s to go, which the agents' removal overlaps.
  const hasNamespace = hub && (await leaveHub(departure, hub, abandons));
  await removeKlusterlet(departure);
  const { account, rights } = adminAccess(from.id);
  if (member) await removeAll(member, [rights, ...account]);
  if (hasNamespace) throw new Waiting('Leaving', 'waits for its namespace on the hub to go');
}
