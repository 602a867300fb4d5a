import { Stalled, Waiting } from '../../../engine/errors.ts';
import { covers } from '../../../engine/targets/drift.ts';
import { conditionOf, holds } from '../../../kube/conditions.ts';
import { type Manifest, type ObjectRef, refOf } from '../../../kube/objects.ts';
import { binding, clusterRole } from '../../../kube/rbac.ts';
import { dataOfSecret, type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import {
  CLUSTER,
  type Cluster,
  CLUSTER_NAMESPACE as NAMESPACE,
  SYSTEM_LABELS as labels,
} from '../../../plane/features/karmada/kinds.ts';
import { connectionDigestOf } from '../../../plane/features/karmada/members.ts';
import type { Departure, Joining, Link, Side, Traces } from '../link.ts';
import { keepMarks, type Marked, marksPatch } from '../marks.ts';
import {
  dropFinalizers,
  followed,
  keep,
  keepToken,
  remove,
  removeAll,
  together,
  uidOf,
  withdraw,
} from '../objects.ts';
import {
  type Access,
  agentAccess,
  agentInHub,
  executionSpace,
  IMPERSONATOR,
  impersonatorAccount,
  NAMESPACE_OBJECT,
  pushAccess,
  readerAccess,
  WORK,
} from './objects.ts';

/** The reason with which a hub that cannot reach its member is waited for. */
export const NOT_REACHED = 'NotReached';
/** It is on the Secret, since that is what the hub's plane watches. */
const SERVER_ANNOTATION = 'planeyard.dev/server';

const refOfCluster = (name: string): ObjectRef => ({ ...CLUSTER, name });

async function check({ hub, member: { name, uid }, spec: { mode = 'Push' } }: Link): Promise<boolean> {
  const own = await followed<Cluster>(hub, refOfCluster(name));
  if (own?.spec.id === uid && own.spec.syncMode === mode) return true;
  const unjoin = `planeyard unjoin ${name} --from ${hub.label}`;
  if (own?.metadata.deletionTimestamp)
    throw new Waiting('Leaving', `waits for the earlier member named ${name} to leave ${hub.label}`);
  if (own?.spec.id === uid)
    throw new Stalled(
      'OtherMode',
      `${name} has joined in the mode ${own.spec.syncMode}, which cannot change. First run: ${unjoin}`,
    );
  if (own)
    throw new Stalled(
      'NameTaken',
      `${hub.label} has another member named ${name}. Remove it with: ${unjoin} --force`,
    );
  const [hubUid, clusters] = await Promise.all([uidOf(hub.client), hub.client.list<Cluster>(CLUSTER)]);
  if (uid === hubUid) throw new Stalled('IsHub', `${hub.label} cannot be a member of itself.`);
  const twin = clusters.find(({ spec }) => spec.id === uid);
  if (twin)
    throw new Stalled(
      'JoinedAlready',
      `This cluster is already a member of ${hub.label}, as ${twin.metadata.name}.`,
    );
  return false;
}

async function tokenOf(member: Side, { account, rights }: Access): Promise<Record<string, string>> {
  const [entries] = await together(
    keepToken(member, account),
    ...rights.map((object) => keep(member, object)),
  );
  return entries;
}

/** By the names of the hub's Secrets. Karmada never reads a token again, so none may expire. */
async function credentialsOf({ hub, member, spec }: Link): Promise<Record<string, Record<string, string>>> {
  const { name } = member;
  const isPull = spec.mode === 'Pull';
  const [own, impersonator] = await together(
    tokenOf(member, isPull ? readerAccess(hub.id) : pushAccess(name)),
    isPull ? undefined : keepToken(member, impersonatorAccount()),
  );
  return {
    [name]: { caBundle: member.address.ca || (own['ca.crt'] ?? ''), token: own.token ?? '' },
    ...(impersonator && { [`${name}-impersonator`]: { token: impersonator.token ?? '' } }),
  };
}

async function register(link: Link): Promise<void> {
  const {
    hub,
    member,
    spec: { mode = 'Push' },
  } = link;
  const { name, address } = member;
  let [cluster] = await together(
    hub.client.get<Cluster>(refOfCluster(name)),
    keep(member, NAMESPACE_OBJECT),
    keep(hub, NAMESPACE_OBJECT),
  );
  if (cluster?.metadata.deletionTimestamp) {
    await drain(hub, name, false);
    throw new Waiting(
      'Leaving',
      `Cluster ${name} is being deleted from ${hub.label}, and is then made again`,
    );
  }
  const credentials = await credentialsOf(link);
  const keepSecrets = (metadata: object): Promise<unknown> =>
    together(
      ...Object.entries(credentials).map(([secret, texts]) =>
        keep(hub, {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { namespace: NAMESPACE, name: secret, labels, ...metadata },
          data: dataOfSecret(texts),
        }),
      ),
    );
  const spec = {
    syncMode: mode,
    id: member.uid,
    apiEndpoint: address.server,
    // A null takes away what an earlier join set.
    insecureSkipTLSVerification: address.insecure || null,
    proxyURL: address.proxyUrl || null,
    secretRef: { namespace: NAMESPACE, name },
    impersonatorSecretRef: mode === 'Push' ? { namespace: NAMESPACE, name: `${name}-impersonator` } : null,
  };
  if (!cluster) {
    // A hub whose first look at a member fails waits 30 s before it believes the next.
    await keepSecrets({});
    // With its marks from the start, so that nothing is scheduled that they would keep off.
    const marks = marksPatch({ ...CLUSTER, metadata: { name } }, link.spec) as Partial<Marked> | undefined;
    cluster = await hub.client.create<Cluster>({
      ...CLUSTER,
      metadata: { ...marks?.metadata, name },
      spec: { ...marks?.spec, ...spec },
    });
  } else if (!covers(cluster.spec, spec)) {
    cluster = await hub.client.patch<Cluster>(refOfCluster(name), { spec });
  }
  await keepSecrets({
    annotations: { [SERVER_ANNOTATION]: address.server },
    ownerReferences: [{ ...CLUSTER, name, uid: cluster.metadata.uid, controller: true }],
  });
  await keepMarks(link, cluster);
}

async function requireConnected({ hub, member: { name, address }, spec }: Link): Promise<string> {
  const [cluster, secret] = await Promise.all([
    hub.client.get<Cluster>(refOfCluster(name)),
    hub.client.get<Secret>(secretRef(NAMESPACE, name)),
  ]);
  const ready = conditionOf(cluster, 'Ready');
  if (cluster && ready?.status === 'True') {
    const { uid = '' } = cluster.metadata;
    // The programs that are about to be replaced would prove nothing.
    hub.requireStartedWith?.(uid, connectionDigestOf(cluster, textOfSecret(secret)));
    return JSON.stringify([uid, ready, address.server, textOfSecret(secret)]);
  }
  const cause = ready?.message ? `: ${ready.message}` : '';
  if (spec.mode === 'Pull') throw new Waiting('NoAgent', `waits for its agent to report to the hub${cause}`);
  const isOutOfReach = ready?.reason === 'ClusterNotReachable';
  throw new Waiting(
    isOutOfReach ? NOT_REACHED : 'NotReady',
    `waits for the hub to reach it at ${address.server}${cause}`,
  );
}

/** Returns whether any Work is left. */
async function drain(hub: Side, name: string, abandons: boolean): Promise<boolean> {
  if (await withdraw(hub, WORK, executionSpace(name), abandons)) return true;
  for (const object of agentInHub(name).inExecutionSpace) {
    const stored = await hub.client.get(refOf(object));
    if (stored) await dropFinalizers(hub, stored);
  }
  return false;
}

const objectsOf = ({ account, rights }: Access): Manifest[] => [...rights, ...account];

async function revokeInMember({ member, name, from, sharesAccount }: Departure): Promise<void> {
  const accesses = [
    agentAccess(from.id),
    readerAccess(from.id),
    ...(sharesAccount ? [] : [pushAccess(name)]),
  ];
  if (member) await removeAll(member, accesses.flatMap(objectsOf));
}

async function leaveHub(departure: Departure, hub: Side): Promise<void> {
  const { name, identity, member, keepsWorkloads = false, isHubGoing, isMemberGone = false } = departure;
  const cluster = await hub.client.get<Cluster>(refOfCluster(name));
  if (cluster && identity && cluster.spec.id !== identity.uid) return;
  const revokeInHub = (): Promise<unknown> =>
    together(
      ...[name, `${name}-impersonator`].map((secret) => remove(hub, secretRef(NAMESPACE, secret))),
      removeAll(hub, agentInHub(name).objects),
    );
  // A hub that has no credentials takes nothing back. Otherwise it needs them until it has.
  if (keepsWorkloads) await together(revokeInHub(), revokeInMember(departure));
  const isThere = await remove(hub, refOfCluster(name));
  const hasNoAgent = cluster?.spec.syncMode === 'Pull' && !(member && holds(cluster, 'Ready'));
  const hasWorks = await drain(hub, name, keepsWorkloads || isMemberGone || hasNoAgent);
  if (hasWorks) throw new Waiting('Withdrawing', 'waits for the hub to withdraw what it propagated');
  if (isHubGoing) return;
  if (isThere) throw new Waiting('Leaving', `waits for the hub to remove Cluster ${name}`);
  await revokeInHub();
}

async function leave(departure: Departure): Promise<void> {
  const { hub, member, isHubGoing, keepsWorkloads, isMemberGone } = departure;
  if (hub && !(isHubGoing && (keepsWorkloads || isMemberGone))) await leaveHub(departure, hub);
  if (!member) return;
  await revokeInMember(departure);
  const accounts = await member.client.list(
    { apiVersion: 'v1', kind: 'ServiceAccount' },
    { namespace: NAMESPACE },
  );
  const servesAnotherHub = accounts.some(
    ({ metadata }) => !['default', IMPERSONATOR].includes(metadata.name),
  );
  if (servesAnotherHub) return;
  // The hub delivered these for its proxy, and may not have taken them back.
  await removeAll(member, [
    clusterRole(IMPERSONATOR, []),
    binding(IMPERSONATOR, clusterRole(IMPERSONATOR, [])),
  ]);
  if (await remove(member, refOf(NAMESPACE_OBJECT)))
    throw new Waiting('Leaving', `waits for its namespace ${NAMESPACE} to go`);
}

async function tracesOf({ hub, member, name, identity }: Departure): Promise<Traces> {
  const cluster = await hub?.client.get<Cluster>(refOfCluster(name));
  if (cluster && identity && cluster.spec.id !== identity.uid) return 'another';
  return (cluster ?? (await member?.client.get(refOf(pushAccess(name).account[0])))) ? 'some' : 'none';
}

export const karmadaJoining: Joining = { check, register, requireConnected, tracesOf, leave };
