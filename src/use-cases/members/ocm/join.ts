import { KLUSTERLET } from '../../../apis/ocm/names.ts';
import { messageOf } from '../../../base/errors.ts';
import { isReady } from '../../../engine/managed.ts';
import { conditionOf, holds } from '../../../kube/conditions.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import { until } from '../../../kube/until.ts';
import { AVAILABLE, MANAGED_CLUSTER } from '../../../plane/features/ocm/kinds.ts';
import type { Call } from '../../call.ts';
import { type Resource, Subject } from '../../subject.ts';
import { allOf, waitForReady } from '../../wait.ts';
import { caFor, checkHandover } from '../access.ts';
import { idOf, report } from '../common.ts';
import type { Hub } from '../hub.ts';
import type { Member } from '../member.ts';
import { type Agents, giveBootstrap, hubHasMoved, installAgents, placeAgents } from './agents.ts';
import { bootstrapUser, hubAddress, issueBootstrapToken, revokeBootstrapToken } from './bootstrap.ts';
import { isRecordOf, MEMBER_ANNOTATION, memberIdOf, provideNamespace } from './objects.ts';

export interface OcmJoinOptions {
  mode?: string;
  server?: string;
  hubServer?: string;
}

/** Returns the member's ManagedCluster, if it has one already. */
async function checkPlace(
  hub: Hub,
  { name }: Member,
  id: string | undefined,
): Promise<KubeObject | undefined> {
  const clusters = await hub.client.list(MANAGED_CLUSTER);
  const twin = clusters.find((cluster) => isRecordOf(cluster, id) && cluster.metadata.name !== name);
  if (twin) throw new Error(`This cluster is already a member of ${hub.label}, as ${twin.metadata.name}.`);
  const own = clusters.find(({ metadata }) => metadata.name === name);
  const isUnused = own && isRecordOf(own, undefined) && !holds(own, 'ManagedClusterJoined');
  if (own && (own.metadata.deletionTimestamp || !(isUnused || isRecordOf(own, id)))) {
    throw new Error(
      `${hub.label} has another member named ${name}. Remove it with: planeyard unjoin ${name} --from ${hub.label} --force`,
    );
  }
  return own;
}

export async function joinOcm(call: Call, hub: Hub, member: Member, options: OcmJoinOptions): Promise<void> {
  const { signal } = call;
  const { name } = member;
  const id = await memberIdOf(member);
  const [known, agents, memberUid, hostUid] = await Promise.all([
    checkPlace(hub, member, id),
    placeAgents(hub, member, options.mode),
    idOf(member),
    idOf(hub.host),
  ]);
  if (options.server !== undefined && !agents.detached)
    throw new Error(
      '--server applies only to the mode Detached. In the mode Default the agents run in the member.',
    );
  const address = await hubAddress(call, hub, agents.detached || memberUid === hostUid, options.hubServer);
  const moved = agents.existing !== undefined && (await hubHasMoved(agents, address));
  const isDone = agents.existing && isReady(agents.existing) && holds(known, AVAILABLE);
  if (isDone && !moved && options.server === undefined) return;

  if (agents.detached && member.atContextAddress) {
    // Their kubeconfig is in a Secret, where the operator allows neither.
    await checkHandover(call, member.client, {
      to: 'agents in the mode Detached',
      dropped: ['insecure-skip-tls-verify', 'proxy-url'],
      ca: await caFor(member.client),
      flag: '--server',
    });
  }

  // An agent that is approved before its ManagedCluster exists never finishes, and one that is accepted late backs off.
  const metadata = { name, annotations: { [MEMBER_ANNOTATION]: id ?? '' } };
  const accepting = provideNamespace(hub.client, name).then(() =>
    hub.client.apply(
      { ...MANAGED_CLUSTER, metadata, spec: { hubAcceptsClient: true } },
      { force: true, signal },
    ),
  );
  const issuing = accepting.then(() => issueBootstrapToken(hub, name, signal));
  try {
    await allOf<unknown>([
      issuing,
      installAgents(hub, member, agents, { ownServer: options.server !== undefined, signal }),
    ]);
    await giveBootstrap(agents, { ...address, token: await issuing });
    await register(call, hub, name, agents, moved);
  } finally {
    await revokeBootstrapToken(hub, name).catch((error: unknown) =>
      call.note(`warning: the bootstrap token was not revoked, and lasts for an hour: ${messageOf(error)}`),
    );
  }
  call.endProgress(name);
}

/** It goes on waiting, since the hub's controller manager may only be down. */
function reportSigner(call: Call, { label }: Hub, request: string | undefined): void {
  if (request === undefined) return call.endProgress(label);
  const cause = `CertificateSigningRequest ${request} is approved, but the hub does not sign it`;
  call.step(label, 'signer', cause);
  call.note(
    `warning: ${label}: ${cause}. Its controller manager must sign for kubernetes.io/kube-apiserver-client, which that of EKS never does. There, use a hub that signs for itself: planeyard create NAME --type ocm`,
  );
}

/** `anew` is for agents that still look well, though they are about to register again. */
async function register(call: Call, hub: Hub, name: string, agents: Agents, anew: boolean): Promise<void> {
  const { signal } = call;
  // Its library loads while the agent starts.
  const { approveRequests } = await import('./requests.ts');
  const asked = new Promise<void>((onRequest, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    const onError = (error: unknown): void => call.fail(error);
    approveRequests(hub.client, {
      cluster: name,
      requester: bootstrapUser(name),
      signal,
      onRequest,
      onUnsigned: (request) => reportSigner(call, hub, request),
      onError,
    }).catch(onError);
  });
  asked.catch(() => {});
  if (anew) {
    report(call, name, 'waits for its agent to ask for a new certificate');
    await asked;
  }

  const ref = { ...KLUSTERLET, name: agents.name };
  const subject = Subject.parse(`klusterlet/${agents.name}`, {});
  const ready = waitForReady(call, { ...hub.host, client: agents.client }, subject);
  const isAvailable = (cluster?: KubeObject): true | undefined => {
    if (!cluster) throw new Error(`ManagedCluster ${name} was deleted from ${hub.label}.`);
    if (holds(cluster, AVAILABLE)) return true;
    report(
      call,
      name,
      conditionOf(cluster, AVAILABLE)?.message ?? 'waits for its agent to report to the hub',
    );
    return undefined;
  };
  const available = until(hub.client, { ...MANAGED_CLUSTER, name }, isAvailable, signal);
  await Promise.race([available, ready]);
  // OCM's own operator, which a member may have, gives no Ready.
  if ((await agents.client.get<Resource>(ref))?.status?.id) await ready;
  else call.endProgress(subject.label);
  await available;
}
