import { Stalled, Waiting } from '../../../engine/errors.ts';
import { currentCondition, isReady } from '../../../engine/managed.ts';
import { conditionOf, holds } from '../../../kube/conditions.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import { AVAILABLE, MANAGED_CLUSTER } from '../../../plane/features/ocm/kinds.ts';
import { KLUSTERLET } from '../../ocm/names.ts';
import type { Address, Joining, Link } from '../link.ts';
import { keepMarks, type Marked, marksPatch } from '../marks.ts';
import { followed, together, uidOf } from '../objects.ts';
import {
  type Agents,
  giveBootstrap,
  keepAgents,
  placeAgents,
  provideNamespace,
  storedBootstrap,
} from './agents.ts';
import { bootstrapUser, hubAddress, issueBootstrapToken, revokeBootstrapToken } from './bootstrap.ts';
import { idOf, leave, MEMBER_ANNOTATION, tracesOf } from './leave.ts';
import { approveRequests } from './requests.ts';

type ManagedCluster = Marked & { spec?: { hubAcceptsClient?: boolean } };

const memberIdOf = ({ member }: Link): string => member.plane?.status?.id ?? member.uid;

async function addressOf(link: Link, { detached }: Agents): Promise<Address> {
  return hubAddress(link, detached || link.member.uid === (await uidOf(link.host.client)));
}

async function check(link: Link): Promise<boolean> {
  const { hub, member } = link;
  const { name } = member;
  const [own, agents] = await together(followed(hub, { ...MANAGED_CLUSTER, name }), placeAgents(link));
  if (own && idOf(own) === memberIdOf(link)) return true;
  if (own?.metadata.deletionTimestamp)
    throw new Waiting('Leaving', `waits for the earlier member named ${name} to leave ${hub.label}`);
  if (own && (idOf(own) !== undefined || holds(own, 'ManagedClusterJoined'))) {
    throw new Stalled(
      'NameTaken',
      `${hub.label} has another member named ${name}. Remove it with: planeyard unjoin ${name} --from ${hub.label} --force`,
    );
  }
  const twin = (await hub.client.list(MANAGED_CLUSTER)).find((it) => idOf(it) === memberIdOf(link));
  if (twin)
    throw new Stalled(
      'JoinedAlready',
      `This cluster is already a member of ${hub.label}, as ${twin.metadata.name}.`,
    );
  await addressOf(link, agents);
  return false;
}

/** An agent that is approved before its ManagedCluster exists never finishes, and one that is accepted late backs off. */
async function accept(link: Link): Promise<ManagedCluster> {
  const {
    hub,
    member: { name },
    spec: { labels, taints },
  } = link;
  const ref = { ...MANAGED_CLUSTER, name };
  let cluster = await hub.client.get<ManagedCluster>(ref);
  if (cluster?.metadata.deletionTimestamp)
    throw new Waiting(
      'Leaving',
      `ManagedCluster ${name} is being deleted from ${hub.label}, and is then made again`,
    );
  await provideNamespace(hub, name);
  const annotations = { [MEMBER_ANNOTATION]: memberIdOf(link) };
  if (!cluster) {
    const marks = marksPatch({ ...MANAGED_CLUSTER, metadata: { name } }, { labels, taints }) as
      Partial<Marked> | undefined;
    const metadata = {
      ...marks?.metadata,
      name,
      annotations: { ...marks?.metadata?.annotations, ...annotations },
    };
    // Not a POST, which the API server holds for 2 s while the CRD is new.
    return hub.client.apply<ManagedCluster>({
      ...MANAGED_CLUSTER,
      metadata,
      spec: { ...marks?.spec, hubAcceptsClient: true },
    });
  }
  if (!cluster.spec?.hubAcceptsClient || idOf(cluster) !== memberIdOf(link))
    cluster = await hub.client.patch<ManagedCluster>(ref, {
      metadata: { annotations },
      spec: { hubAcceptsClient: true },
    });
  await keepMarks(link, cluster, { labels, taints });
  return cluster;
}

/** A hub that does not answer the agent is no reason to register again. */
function lacksCertificate(klusterlet: KubeObject | undefined): boolean {
  const { status, reason = '' } = conditionOf(klusterlet, 'HubConnectionDegraded') ?? {};
  return status !== 'False' && !reason.includes('HubKubeConfigError');
}

async function register(link: Link): Promise<void> {
  const {
    hub,
    member: { name },
  } = link;
  const agents = await placeAgents(link);
  agents.side.follow?.({ ...KLUSTERLET, name: agents.name });
  const [cluster, , address, given] = await together(
    accept(link),
    keepAgents(link, agents),
    addressOf(link, agents),
    storedBootstrap(agents),
  );
  const hasMoved = given?.server !== address.server || (given.ca ?? '') !== address.ca;
  if (hasMoved || lacksCertificate(agents.existing) || !holds(cluster, 'ManagedClusterJoined'))
    await giveBootstrap(agents, { ...address, token: await issueBootstrapToken(hub, name, given?.token) });
  const unsigned = await approveRequests(hub, name, bootstrapUser(name));
  // Their status is still that of the earlier address.
  if (hasMoved) throw new Waiting('Registering', 'waits for its agent to ask for a certificate');
  // It goes on waiting, since the hub's controller manager may only be down.
  if (unsigned) {
    throw new Waiting(
      'NotSigned',
      `CertificateSigningRequest ${unsigned} is approved, but the hub does not sign it. Its controller manager must sign for kubernetes.io/kube-apiserver-client, which that of EKS never does. There, use a hub that signs for itself: planeyard create NAME --type ocm`,
    );
  }
}

async function requireConnected(link: Link): Promise<string> {
  const { hub, member } = link;
  const [agents, cluster] = await together(
    placeAgents(link),
    hub.client.get({ ...MANAGED_CLUSTER, name: member.name }),
  );
  const { existing: klusterlet, name } = agents;
  // OCM's own operator, which a member may have, gives no Ready.
  if (klusterlet?.status?.id && !isReady(klusterlet)) {
    const stalled = currentCondition(klusterlet, 'Stalled');
    if (stalled) throw new Stalled(stalled.reason, `Klusterlet ${name}: ${stalled.message}`);
    const isRegistering = lacksCertificate(klusterlet);
    const cause = isRegistering ? 'to get its certificate' : `(${conditionOf(klusterlet, 'Ready')?.message})`;
    throw new Waiting('NoAgent', `waits for the agent of Klusterlet ${name} ${cause}`);
  }
  const available = conditionOf(cluster, AVAILABLE);
  if (available?.status !== 'True')
    throw new Waiting('NoAgent', available?.message ?? 'waits for its agent to report to the hub');
  const { server, ca } = (await storedBootstrap(agents)) ?? {};
  return JSON.stringify([
    cluster?.metadata.uid,
    available,
    klusterlet?.metadata.uid,
    conditionOf(klusterlet, 'Ready'),
    server,
    ca,
  ]);
}

export const ocmJoining: Joining = {
  check,
  register,
  requireConnected,
  settle: ({ hub, member }) => revokeBootstrapToken(hub, member.name),
  tracesOf,
  leave,
};
