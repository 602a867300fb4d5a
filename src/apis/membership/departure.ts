import { parseDuration } from '../../base/duration.ts';
import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import { describeRef, refOf } from '../../kube/objects.ts';
import { binding, clusterRole } from '../../kube/rbac.ts';
import { isAdopted } from '../control-plane/names.ts';
import type { MembershipEnvironment } from './environment.ts';
import { JOINED, type Side } from './link.ts';
import type { Membership } from './membership-schema.ts';
import { ACCOUNT_ANNOTATION, clusterNameOf, hubRefOf, selectorOf, typedAs } from './names.ts';
import { remove } from './objects.ts';
import { type SideResource, Sides } from './sides.ts';
import { JOINING } from './steps.ts';

// When a Membership unjoins: once it is deleted, or its hub or member is not the one that was joined.

const DEFAULT_GRACE_PERIOD = '5m';

export type Joined = NonNullable<ReturnType<typeof JOINED.get>>;

export const joinedOf = (membership: Membership): Joined | undefined => JOINED.get(factsOf(membership));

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

const hubOf = ({ spec }: Membership): string => describeRef(hubRefOf(spec));

/** The others with the same name in the same hub. */
export function rivalsOf(membership: Membership, all: Membership[]): Membership[] {
  return all.filter(
    (it) =>
      it.metadata.uid !== membership.metadata.uid &&
      clusterNameOf(it) === clusterNameOf(membership) &&
      hubOf(it) === hubOf(membership),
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

/** Returns once nothing is left of the link. With `keeps`, the workloads stay whatever the spec says. */
export async function depart(
  env: MembershipEnvironment,
  membership: Membership,
  sides: Sides,
  joined: Joined,
  keeps = false,
): Promise<void> {
  const { project, hubId, planeId, uid } = joined;
  const { metadata, spec } = membership;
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

  // An edit of the selector's Membership just before its deletion may not have come here yet.
  const specs = [
    spec,
    ...env.all().flatMap((it) => (it.metadata.name === selectorOf(membership) ? it.spec : [])),
  ];
  const graceMs = Math.min(
    ...specs.map((it) => parseDuration(it.deletionGracePeriod ?? DEFAULT_GRACE_PERIOD)),
  );
  const began = [metadata, hub?.metadata, plane?.metadata].flatMap((it) =>
    it?.deletionTimestamp ? Date.parse(it.deletionTimestamp) : [],
  );
  // With a side that has vanished, the other is waited for until it answers.
  const end = Math.min(...began) + graceMs;
  const isLate = Date.now() >= end;
  const unlessLate = (error: unknown): undefined => {
    if (isLate) return undefined;
    const limit = Number.isFinite(end) ? ` (it is left as it is after ${new Date(end).toISOString()})` : '';
    throw new Waiting('NoAnswer', `${messageOf(error)}${limit}`);
  };

  let hubSide: Side | undefined;
  // A hub that is deleted is held for no longer than that, and not at all if it does not answer.
  if (!isGone(hub, hubId) && !isHubRetained && !(isHubGoing && isLate && graceMs > 0))
    hubSide = await sides.hub().catch((error: unknown) => (isHubGoing ? undefined : unlessLate(error)));
  const member = isPlaneGone || graceMs === 0 ? undefined : await sides.member().catch(unlessLate);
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
  await JOINING[project].leave({
    host: env.host,
    name,
    from: { project, id: hubId, label: typedAs(hubRefOf(spec)) },
    hub: hubSide,
    member: isMemberGone ? undefined : member,
    identity: { uid, planeId },
    keepsWorkloads: keeps || isHubRetained || specs.some(({ onRemoval }) => onRemoval === 'Keep'),
    isHubGoing,
    isMemberGone,
    sharesAccount,
  });
}

/** For a Membership that is deleted. */
export async function removeLink(env: MembershipEnvironment, membership: Membership): Promise<void> {
  const sides = new Sides(env, membership);
  const joined = joinedOf(membership);
  const { member, mode, deletionGracePeriod } = membership.spec;
  // It takes over what is there, so that nothing is withdrawn in between.
  const heir = rivalsOf(membership, env.all()).find(
    ({ metadata, spec }) =>
      !metadata.deletionTimestamp && spec.member.name === member.name && member.name && spec.mode === mode,
  );
  if (joined && !(heir && !(await hasLostASide(sides, joined)))) await depart(env, membership, sides, joined);

  // The account hangs on this binding, so the member's garbage collector takes it.
  const account = membership.metadata.annotations?.[ACCOUNT_ANNOTATION];
  const side = account && deletionGracePeriod !== '0s' && (await sides.member().catch(() => undefined));
  if (side) await remove(side, refOf(binding(account, clusterRole('', []))));
}
