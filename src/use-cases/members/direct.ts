import { setTimeout as delay } from 'node:timers/promises';
import { addressForPods, caFor, hubCa, publicConfig } from '../../apis/membership/addresses.ts';
import type { Address, Departure, Link } from '../../apis/membership/link.ts';
import { type Mode, typedAs } from '../../apis/membership/names.ts';
import { uidOf } from '../../apis/membership/objects.ts';
import { placeAgents } from '../../apis/membership/ocm/agents.ts';
import { checkLink, JOINING, requireWorking } from '../../apis/membership/steps.ts';
import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import { Ledger } from '../../engine/ledger.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { Call } from '../call.ts';
import { versionsOf } from '../kinds.ts';
import { checkHandover } from './access.ts';
import type { Hub } from './hub.ts';
import { connectionInHost, type Member } from './member.ts';

// The operator's steps, run from here with the user's own credentials: for a member that the operator cannot be given,
// and for one that has no Membership.

const AGAIN_MS = 250;

export async function untilDone<T>(call: Call, member: string, step: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      const done = await step();
      call.endProgress(member);
      return done;
    } catch (error) {
      if (error instanceof Waiting) call.step(member, 'membership', error.message);
      else if (!isApiError(error, 409)) throw error;
    }
    await delay(AGAIN_MS, undefined, { signal: call.signal });
  }
}

async function addressesOf({ host, resource, client }: Hub): Promise<{ inside: Address; outside: Address }> {
  const { server, tlsServerName } = client.connection;
  const own = { server, tlsServerName, ca: await hubCa(client) };
  const outside = { ...own, server: resource.status?.url ?? server };
  if (client === host.client) return { outside, inside: host.local ? own : await addressForPods(client) };
  const inside = resource.status?.secretRef && (await connectionInHost(host, resource));
  return {
    outside,
    inside: inside
      ? { server: inside.server, tlsServerName: inside.tlsServerName, ca: inside.ca ?? own.ca }
      : own,
  };
}

export async function linkOf(
  call: Call,
  hub: Hub,
  member: Member,
  spec: { mode?: Mode; hubServer?: string },
): Promise<Link> {
  const { project, client, resource } = hub;
  const { insecure, hasOwnProxy, proxyUrl, tlsServerName } = member.client.connection;
  const [addresses, uid, ca] = await Promise.all([
    addressesOf(hub),
    uidOf(member.client),
    caFor(member.client),
  ]);
  // As with karmadactl, this machine's HTTPS_PROXY is not the hub's.
  const handed = member.atContextAddress ? { insecure, proxyUrl: hasOwnProxy ? proxyUrl : undefined } : {};
  const { namespace = '', name = '', inClusterKey: key } = member.plane?.status?.secretRef ?? {};
  const facts = new Ledger({}, () => Promise.resolve());
  return {
    host: hub.host,
    hub: {
      ...addresses,
      project,
      client,
      id: resource.status?.id ?? '',
      label: typedAs(hub.subject.ref),
      version: versionsOf(resource)[project],
    },
    member: {
      ...member,
      uid,
      address: { server: member.server, ca, tlsServerName, ...handed },
      secret: key && member.atPlaneAddress ? { namespace, name, key } : undefined,
    },
    spec,
    leavesMarks: true,
    scope: {
      signal: call.signal,
      recall: facts.recall,
      remember: (...fact) => facts.remember(...fact),
      forget: (fact) => facts.forget(fact),
    },
  };
}

/** Refuses what cannot work, and writes nothing. Returns whether OCM's agents would run in the member itself. */
export async function checkDirectly(
  call: Call,
  link: Link,
  { atContextAddress }: Member,
  hasServer: boolean,
): Promise<boolean> {
  const { hub, member, host, spec } = link;
  await untilDone(call, member.name, () => checkLink(link));
  const isPush = hub.project === 'karmada' && spec.mode !== 'Pull';
  const runsInMember =
    hub.project === 'ocm' && !(await untilDone(call, member.name, () => placeAgents(link))).detached;
  if (runsInMember && hasServer)
    throw new Error(
      '--server applies only to the mode Detached. In the mode Default the agents run in the member.',
    );
  if (atContextAddress && !runsInMember) {
    // An agent's kubeconfig is in a Secret, where the operator allows neither of those.
    await checkHandover(call, member.client, {
      to: isPush ? 'Karmada' : `agents in the mode ${spec.mode ?? 'Detached'}`,
      dropped: isPush ? ['tls-server-name'] : ['insecure-skip-tls-verify', 'proxy-url'],
      ca: member.address.ca,
      flag: '--server',
    });
  }
  const getsHostsContext =
    runsInMember &&
    hub.client === host.client &&
    spec.hubServer === undefined &&
    member.uid !== (await uidOf(host.client)) &&
    !(await publicConfig(hub.client, 'cluster-info'))?.kubeconfig;
  if (getsHostsContext) {
    // Of the bootstrap kubeconfig, the agent keeps no server name for the one that it then writes.
    await checkHandover(call, hub.client, {
      to: "OCM's agents",
      dropped: ['tls-server-name', 'insecure-skip-tls-verify', 'proxy-url'],
      ca: await hubCa(hub.client),
      flag: '--hub-server',
    });
  }
  return runsInMember;
}

export async function joinDirectly(call: Call, link: Link): Promise<void> {
  const joining = JOINING[link.hub.project];
  try {
    await untilDone(call, link.member.name, () => joining.register(link).then(() => requireWorking(link)));
  } catch (error) {
    await joining
      .settle?.(link)
      .catch((cause: unknown) =>
        call.note(`warning: the bootstrap token was not revoked, and lasts for an hour: ${messageOf(cause)}`),
      );
    throw error;
  }
}

/** With no member at hand, only the hub's side is removed. It throws if that is another cluster, and is undefined if there is nothing to remove. */
export async function departureOf(
  hub: Hub,
  name: string,
  member: Member | undefined,
): Promise<Departure | undefined> {
  const from = { project: hub.project, id: hub.resource.status?.id ?? '', label: typedAs(hub.subject.ref) };
  const identity = member && { uid: await uidOf(member.client), planeId: member.plane?.status?.id };
  const departure = { host: hub.host, name, from, hub, member, identity };
  const traces = await JOINING[hub.project].tracesOf(departure);
  if (traces === 'another')
    throw new Error(
      `The member ${name} of ${from.label} is another cluster. Name that one with --context, or add --force to leave it as it is.`,
    );
  return traces === 'some' ? departure : undefined;
}

export function leaveDirectly(call: Call, departure: Departure): Promise<void> {
  return untilDone(call, departure.name, () => JOINING[departure.from.project].leave(departure));
}
