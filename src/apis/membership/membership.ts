import * as z from 'zod';
import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { asJson, Fact } from '../../engine/facts.ts';
import type { Graph, PartContext } from '../../engine/graph.ts';
import { isReady } from '../../engine/managed.ts';
import { isApiError } from '../../kube/api-error.ts';
import { KubeClient } from '../../kube/client.ts';
import { refOf } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { PROBE } from './addresses.ts';
import { holderOf } from './claims.ts';
import { depart, hasLostASide } from './departure.ts';
import type { MembershipEnvironment } from './environment.ts';
import { addAgent } from './karmada/agent.ts';
import { NOT_REACHED } from './karmada/join.ts';
import { type Address, JOINED, type Joined, joinedOf, type Link } from './link.ts';
import type { Membership } from './membership-schema.ts';
import { ACCOUNT_ANNOTATION, CLAIMED, clusterNameOf } from './names.ts';
import { PROVEN } from './proof.ts';
import { isRestarting, recordTrust } from './rotation.ts';
import { notReady, runsElsewhere, type SideResource, Sides } from './sides.ts';
import { checkLink, JOINING, requireWorking } from './steps.ts';

/** The inventory's entry for all that a link has made in its hub and member. */
export const LINK = { target: 'link', kind: 'Link' };

/** Karmada looks every 10 s, and believes a member that has come back after 30 s more. */
const TRIAL_MS = 60_000;
const RETRY_MS = 10 * 60_000;

/** A first join that was taken back, since the hub never reached the member. */
const GIVEN_UP = new Fact(
  'givenUp',
  asJson(z.object({ of: z.string(), message: z.string(), until: z.iso.datetime() })),
);

type Context = PartContext<MembershipEnvironment>;

function requireFirstClaim(membership: Membership, context: Context, hubAddress: string): Promise<void> {
  const holder = holderOf(membership, context.env.all(), hubAddress);
  if (!holder) return Promise.resolve();
  const { name, deletionTimestamp } = holder.metadata;
  return JOINED.clear(context).then(() => {
    if (deletionTimestamp) throw new Waiting('Leaving', `waits for Membership ${name} to go`);
    throw new Stalled(
      CLAIMED,
      `Membership ${name} has ${clusterNameOf(membership)} in this hub already, so this one does nothing while that exists.`,
    );
  });
}

/** Any answer over TLS will do, since the question carries no credentials. */
async function requireReachable(
  { server, ca }: Address,
  who: string,
  field: string,
  signal: AbortSignal,
): Promise<void> {
  const client = new KubeClient({ server, ca: ca || undefined });
  try {
    await client.request({ ...PROBE, signal });
  } catch (error) {
    if (!isApiError(error))
      throw new Stalled(
        'Unreachable',
        `${who} cannot reach ${server}: ${messageOf(error)}. Name another address in ${field}.`,
      );
  } finally {
    client.close();
  }
}

/** Before an address is handed on. The operator's view is that of the hub and its agents only if they share its network. */
async function checkAddresses(
  { env, signal }: Context,
  { hub, member, spec }: Link,
  resource: SideResource,
): Promise<void> {
  if (!env.isInHost || runsElsewhere(resource) || spec.mode === 'Default') return;
  const isPush = hub.project === 'karmada' && spec.mode !== 'Pull';
  // Karmada cannot be given a server name.
  if (!member.secret || (isPush && member.address.tlsServerName))
    await requireReachable(
      member.address,
      isPush ? 'The hub' : 'Its agent',
      'spec.member.server, or with --server',
      signal,
    );
  if (spec.hubServer !== undefined && (member.plane ?? spec.mode))
    await requireReachable(
      { ...hub.inside, server: spec.hubServer },
      'Its agent',
      'spec.hub.server, or with --hub-server',
      signal,
    );
}

/** The graph of a Membership with one member. */
export function addMembership(
  graph: Graph<MembershipEnvironment>,
  membership: Membership,
  env: MembershipEnvironment,
): void {
  const { metadata, spec } = membership;
  const sides = new Sides(env, membership);
  const attempt = digestOf([spec.member, spec.hub]);

  const linkOf = async (scope: Context): Promise<Link> => ({
    host: env.host,
    hub: await sides.hub(),
    member: await sides.member(),
    spec: { ...spec, hubServer: spec.hub.server },
    scope,
  });

  /** Whatever has stopped it, the hub must prove again that it works. */
  const step =
    <Output>(work: (context: Context) => Promise<Output>) =>
    (context: Context): Promise<Output> =>
      work(context).catch(async (error: unknown) => {
        const reason = error instanceof Waiting && error.reason;
        if (reason && !['Missing', 'Asleep'].includes(reason)) env.recheck();
        if (reason && ['NoAnswer', 'Asleep', 'NotReady'].includes(reason)) await PROVEN.clear(context);
        throw error;
      });

  const departure = graph.add({
    name: 'departure',
    summary: 'once the hub or the member is deleted or replaced, the removal of what was joined',
    converge: step(async (context) => {
      await context.own({ ...LINK, name: metadata.name });
      const joined = JOINED.get(context);
      const hasGivenUp = GIVEN_UP.get(context) !== undefined;
      if (!joined || !(hasGivenUp || (await hasLostASide(sides, joined)))) return;
      const mayReturn = (await sides.hubResource())?.spec?.dataRetention === 'Retain';
      await depart(env, membership, sides, joined, hasGivenUp);
      await Promise.all([JOINED.clear(context), PROVEN.clear(context)]);
      // An admin's token that `join` has stored does not wait for another hub.
      if (!hasGivenUp && !mayReturn && metadata.annotations?.[ACCOUNT_ANNOTATION])
        await env.host.client.delete(refOf(membership), { uid: metadata.uid });
    }),
  });

  const requireUsable = (context: Context, resource: SideResource | undefined): void => {
    if (resource?.metadata.deletionTimestamp)
      throw new Waiting('Missing', `${resource.metadata.name} is being deleted`);
    if (resource && JOINED.get(context) && isRestarting(resource)) throw notReady(resource);
  };
  const askHub = step(async (context) => {
    requireUsable(context, await sides.hubResource());
    return sides.hub();
  });
  const hub = graph.add({
    name: 'hub',
    summary: 'an answer from the hub',
    needs: [departure],
    async converge(context) {
      const resource = await sides.hubResource();
      const isAwake = resource && !resource.spec?.sleep && !resource.metadata.deletionTimestamp;
      // Its events tell when that changes, so it is not asked meanwhile.
      if (isAwake && !JOINED.get(context) && !isReady(resource)) throw notReady(resource);
      return askHub(context);
    },
  });
  const member = graph.add({
    name: 'member',
    summary: 'an answer from the member',
    // Nor is a member, until there is a hub to join.
    needs: [joinedOf(membership) ? departure : hub],
    converge: step(async (context) => {
      requireUsable(context, await sides.plane());
      const found = await sides.member();
      if ((JOINED.get(context)?.uid ?? found.uid) === found.uid) return found;
      throw new Stalled(
        'OtherCluster',
        'its kubeconfig leads to another cluster than the one that was joined. Supply that one, or delete this Membership and make a new one.',
      );
    }),
  });

  const registration = graph.add({
    name: 'registration',
    summary: "the member's record in the hub, and the credentials that go with it",
    needs: [hub, member],
    converge: step(async (context) => {
      const link = await linkOf(context);
      const hubAddress = link.hub.inside.server;
      await requireFirstClaim(membership, context, hubAddress);
      const givenUp = GIVEN_UP.get(context);
      if (givenUp?.of === attempt && new Date(givenUp.until) > new Date()) {
        context.wakeAt(new Date(givenUp.until));
        throw new Stalled(
          'Unreachable',
          `${givenUp.message}. The join was undone, and is tried again at ${givenUp.until}. Name another address in spec.member.server, or with --server.`,
        );
      }
      await GIVEN_UP.clear(context);
      const isKnown = await checkLink(link);
      const { project, id: hubId } = link.hub;
      if (project === 'ocm' && (spec.region ?? spec.zones))
        context.notice({
          type: 'Unsupported',
          reason: 'NotInOcm',
          message: 'An OCM hub has no region or zones for its members. Use labels.',
        });
      await checkAddresses(context, link, (await sides.hubResource()) as SideResource);
      if (!JOINED.get(context)) {
        const trialSince = isKnown ? undefined : new Date().toISOString();
        await JOINED.set(context, {
          project,
          hubId,
          hubAddress,
          uid: link.member.uid,
          planeId: link.member.plane?.status?.id,
          trialSince,
        });
      }
      await JOINING[project].register(link);
    }),
  });

  const agent =
    spec.mode !== 'Pull'
      ? undefined
      : graph.add({
          name: 'agent',
          summary: 'karmada-agent, for as long as the member is joined',
          after: [departure, registration],
          async converge(context) {
            if (!JOINED.get(context)) return undefined;
            // It runs on as it is, and is needed to withdraw the workloads.
            if (context.stateOf(registration)?.state !== 'Ready')
              throw new Waiting('NotRegistered', 'waits for registration');
            return {
              link: await linkOf(context),
              registry: (await sides.hubResource())?.spec?.privateRegistry?.registry,
            };
          },
          expand: (parts, wanted) =>
            wanted && addAgent(parts as unknown as PlaneGraph, wanted.link, env.namespace, wanted.registry),
        });

  graph.add({
    name: 'connection',
    summary: 'proof that the hub writes to the member and sees the result',
    needs: [registration],
    after: agent && [agent],
    converge: step(async (context) => {
      const { trialSince, ...joined } = JOINED.get(context) as Joined;
      const link = await linkOf(context);
      await requireWorking(link).catch(async (error: unknown) => {
        if (
          error instanceof Waiting &&
          error.reason === NOT_REACHED &&
          Date.now() - Date.parse(trialSince ?? '') > TRIAL_MS
        ) {
          const message = error.message.replace('waits for the hub to reach', 'The hub cannot reach');
          await GIVEN_UP.set(context, {
            of: attempt,
            message,
            until: new Date(Date.now() + RETRY_MS).toISOString(),
          });
        }
        throw error;
      });
      await JOINED.set(context, joined);
      const resource = await sides.hubResource();
      if (!agent || context.stateOf(agent)?.state === 'Ready')
        await recordTrust(link, [resource, await sides.plane()]);
      // A hub whose controllers have stopped goes on showing its members as they were.
      if (resource && !isReady(resource)) throw new Waiting('HubNotReady', notReady(resource).message);
      env.settled();
    }),
  });
}
