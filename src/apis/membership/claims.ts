import { currentCondition } from '../../engine/managed.ts';
import { describeRef } from '../../kube/objects.ts';
import { joinedOf } from './link.ts';
import type { Membership } from './membership-schema.ts';
import { CLAIMED, clusterNameOf, hubRefOf } from './names.ts';

// Of the Memberships that claim one name in one hub, one acts. When that is deleted, it waits until another has taken
// over, so that nothing is withdrawn in between.

/** The reason of that wait. Only then may another act before this one has gone. */
export const HANDING_OVER = 'HandingOver';

const hubOf = ({ spec }: Membership): string => describeRef(hubRefOf(spec));

const deletionReasonOf = ({ status }: Membership): string | undefined =>
  status?.parts?.find(({ name }) => name === 'deletion')?.reason;

/** Half a departure is finished before another joins. */
export const hasBegunToDepart = (membership: Membership): boolean =>
  (deletionReasonOf(membership) ?? HANDING_OVER) !== HANDING_OVER;

export const mayTakeOver = (heir: Membership): boolean =>
  (currentCondition(heir, 'Stalled')?.reason ?? CLAIMED) === CLAIMED;

function rivalsOf(membership: Membership, all: Membership[], hubAddress?: string): Membership[] {
  return all.filter(
    (it) =>
      it.metadata.uid !== membership.metadata.uid &&
      clusterNameOf(it) === clusterNameOf(membership) &&
      (hubOf(it) === hubOf(membership) ||
        (hubAddress !== undefined && joinedOf(it)?.hubAddress === hubAddress)),
  );
}

/** The one that acts in its place, if any: one that has joined, or else the oldest. */
export function holderOf(
  membership: Membership,
  all: Membership[],
  hubAddress: string,
): Membership | undefined {
  const rankOf = (it: Membership): string =>
    `${joinedOf(it) ? 0 : 1} ${it.metadata.creationTimestamp} ${it.metadata.name}`;
  const handsOver = (it: Membership): boolean =>
    deletionReasonOf(it) === HANDING_OVER && heirsOf(it, [membership]).length > 0;
  return rivalsOf(membership, all, hubAddress).find(
    (it) => rankOf(it) < rankOf(membership) && !handsOver(it),
  );
}

/** Those that may be for the same cluster. Which one a Secret leads to shows only when it is used. */
export function heirsOf(membership: Membership, all: Membership[]): Membership[] {
  const plane = membership.spec.member.name;
  return rivalsOf(membership, all).filter(
    ({ metadata, spec: { member } }) =>
      !metadata.deletionTimestamp && !(plane && member.name && plane !== member.name),
  );
}
