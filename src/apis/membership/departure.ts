import { parseDuration } from '../../base/duration.ts';
import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import { recordEvent } from '../../engine/events.ts';
import { refOf } from '../../kube/objects.ts';
import { binding, clusterRole } from '../../kube/rbac.ts';
import { isAdopted } from '../control-plane/names.ts';
import { HANDING_OVER, hasBegunToDepart, heirsOf, mayTakeOver } from './claims.ts';
import type { MembershipEnvironment } from './environment.ts';
import { type Joined, joinedOf, type Side } from './link.ts';
import type { Membership, MembershipSpec } from './membership-schema.ts';
import { ACCOUNT_ANNOTATION, clusterNameOf, hubRefOf, selectorOf, typedAs } from './names.ts';
import { remove } from './objects.ts';
import { type SideResource, Sides } from './sides.ts';
import { JOINING } from './steps.ts';

// When a Membership unjoins: once it is deleted, or its hub or member is not the one that was joined.

const DEFAULT_GRACE_PERIOD = '5m';
/** With no grace period, a deleted hub still gives those that answer this long. */
const SHORTEST_HOLD_MS = 60_000;

/** A resource that has lost its status is about to find its id again. */
const isGone = (resource: SideResource | undefined, id: string): boolean =>
  !resource || (resource.status?.id ?? id) !== id;

const isLeaving = (resource: SideResource | undefined, id: string): boolean =>
  isGone(resource, id) || resource?.metadata.deletionTimestamp !== undefined;

export async function hasLostASide(sides: Sides, { hubId, planeId, uid }: Joined): Promise<boolean> {
  if (isLeaving(await sides.hubResource(), hubId)) return true;
  if (planeId === undefined) return false;
  if (isLeaving(await sides.plane(), planeId)) return true;
  // It was restored from another plane's backup, and Karmada cannot change a member's id.
  return sides.member().then(
    (member) => member.uid !== uid,
    () => false,
  );
}

/** Why the deletion of a hub, or of an adopted member, must wait: what was joined is removed while both still answer. */
export function holdOn(resource: SideResource, all: Membership[]): string | undefined {
  const { id } = resource.status ?? {};
  const holders = all.filter((it) => {
    const { hubId, planeId } = joinedOf(it) ?? {};
    return id !== undefined && (hubId === id || (planeId === id && isAdopted(resource.spec ?? {})));
  });
  const [first] = holders;
  if (!first) return undefined;
  const cause = first.status?.parts?.find(({ name }) => ['departure', 'deletion'].includes(name))?.message;
  const others = holders.length > 1 ? ` and ${holders.length - 1} more` : '';
  return `waits for Membership ${first.metadata.name}${others} to unjoin${cause ? `: ${cause}` : ''}`;
}

/** An edit of the selector's Membership just before its deletion may not have reached the member's own yet. */
function specsOf(env: MembershipEnvironment, membership: Membership): MembershipSpec[] {
  const selector = env.all().find(({ metadata }) => metadata.name === selectorOf(membership));
  return [membership, selector].flatMap((it) => it?.spec ?? []);
}

/** It runs from the first deletion. With none, as when a side has vanished, the other is waited for until it answers. */
class GracePeriod {
  readonly ms: number;
  readonly began: number;
  readonly isOver: boolean;
  /** Why each side was given up on. */
  readonly causes: string[] = [];

  constructor(env: MembershipEnvironment, membership: Membership, ...sides: (SideResource | undefined)[]) {
    this.ms = Math.min(
      ...specsOf(env, membership).map((it) => parseDuration(it.deletionGracePeriod ?? DEFAULT_GRACE_PERIOD)),
    );
    const deletions = [membership, ...sides].flatMap((it) => it?.metadata.deletionTimestamp ?? []);
    this.began = Math.min(...deletions.map(Date.parse));
    this.isOver = Date.now() >= this.began + this.ms;
  }

  /** Throws unless the period is over. */
  readonly skip = (error: unknown): undefined => {
    if (this.isOver) return void this.causes.push(messageOf(error));
    const end = this.began + this.ms;
    const limit = Number.isFinite(end) ? ` (it is left as it is after ${new Date(end).toISOString()})` : '';
    throw new Waiting('NoAnswer', `${messageOf(error)}${limit}`);
  };
}

function leftBehind(env: MembershipEnvironment, membership: Membership, message: string): Promise<void> {
  // An Event that cannot be written must not hold up a deletion.
  return recordEvent(env.host.client, membership, { type: 'Warning', reason: 'LeftBehind', message }).catch(
    () => {},
  );
}

/** Returns once nothing is left of the link. With `keeps`, the workloads stay whatever the spec says. */
export async function depart(
  env: MembershipEnvironment,
  membership: Membership,
  sides: Sides,
  joined: Joined,
  keeps = false,
): Promise<void> {
  const { project, hubId, planeId, uid } = joined;
  const { spec } = membership;
  const [hub, plane] = [await sides.hubResource(), await sides.plane()];
  const isHubGoing = isLeaving(hub, hubId);
  // It comes back with its data, and goes on from there.
  const isHubRetained = isHubGoing && hub?.spec?.dataRetention === 'Retain';
  const goesWithHub =
    isHubGoing && plane?.metadata.ownerReferences?.some((it) => it.uid === hub?.metadata.uid);
  const isPlaneGone =
    planeId !== undefined &&
    (isGone(plane, planeId) ||
      (!isAdopted(plane?.spec ?? {}) && (isLeaving(plane, planeId) || Boolean(goesWithHub))));

  const grace = new GracePeriod(env, membership, hub, plane);
  let hubSide: Side | undefined;
  // A hub that is deleted is held for no longer than that, and not at all if it does not answer.
  if (!isGone(hub, hubId) && !isHubRetained && !(isHubGoing && grace.isOver && grace.ms > 0))
    hubSide = await sides.hub().catch((error: unknown) => (isHubGoing ? undefined : grace.skip(error)));
  const member = isPlaneGone || grace.ms === 0 ? undefined : await sides.member().catch(grace.skip);
  const isMemberGone = isPlaneGone || (member !== undefined && member.uid !== uid);

  const name = clusterNameOf(membership) ?? '';
  const sharesAccount = env.all().some((it) => {
    const other = joinedOf(it);
    return (
      other?.project === 'karmada' &&
      other.uid === uid &&
      other.hubId !== hubId &&
      clusterNameOf(it) === name &&
      it.spec.mode !== 'Pull' &&
      !it.metadata.deletionTimestamp
    );
  });
  const keepsWorkloads =
    keeps || isHubRetained || specsOf(env, membership).some(({ onRemoval }) => onRemoval === 'Keep');
  // An agent that saw its Works go would withdraw them.
  if (keepsWorkloads && spec.mode === 'Pull') await env.runtime.stop({ keepStores: false });
  const leaving = JOINING[project].leave({
    host: env.host,
    name,
    from: { project, id: hubId, label: typedAs(hubRefOf(spec)) },
    hub: hubSide,
    member: isMemberGone ? undefined : member,
    identity: { uid, planeId },
    keepsWorkloads,
    isHubGoing,
    isMemberGone,
    sharesAccount,
  });
  const holdsHubTooLong = isHubGoing && Date.now() >= grace.began + Math.max(grace.ms, SHORTEST_HOLD_MS);
  await (holdsHubTooLong ? leaving.catch(grace.skip) : leaving);
  if (grace.causes.length > 0)
    await leftBehind(
      env,
      membership,
      `Accounts or workloads of ${name} may remain: ${grace.causes.join('; ')}`,
    );
}

/** For a Membership that is deleted. */
export async function removeLink(env: MembershipEnvironment, membership: Membership): Promise<void> {
  const sides = new Sides(env, membership);
  const joined = joinedOf(membership);
  const grace = new GracePeriod(env, membership);
  if (joined) {
    const heirs = (await hasLostASide(sides, joined)) ? [] : heirsOf(membership, env.all());
    if (!heirs.some((it) => joinedOf(it)?.uid === joined.uid)) {
      const awaited = !grace.isOver && !hasBegunToDepart(membership) && heirs.find(mayTakeOver);
      if (awaited)
        throw new Waiting(HANDING_OVER, `waits for Membership ${awaited.metadata.name} to take over`);
      // One that cannot take over as things are joins anew, and finds the workloads there.
      await depart(env, membership, sides, joined, heirs.length > 0);
    }
  }

  // The account hangs on this binding, so the member's garbage collector takes it.
  const account = membership.metadata.annotations?.[ACCOUNT_ANNOTATION];
  if (!account) return;
  const side = await sides.member().catch(joined && !grace.isOver ? grace.skip : () => undefined);
  if (side) await remove(side, refOf(binding(account, clusterRole('', []))));
  else
    await leftBehind(env, membership, `The member did not answer. Delete its ClusterRoleBinding ${account}.`);
}
