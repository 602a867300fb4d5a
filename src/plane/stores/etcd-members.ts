import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { Membership } from '../../etcd/membership.ts';
import { acquireLock, releaseLock, runningOperation, stoppedComponents } from '../../parts/operation.ts';
import type { Members } from '../../runtime/contract.ts';

// One member joins or leaves at a time, a step to a reconcile. Each step is recorded before it is taken, and is safe to repeat.
//
//   a new member      clear, add, promote
//   one too many      remove, clear
//   a lost member     remove, clear, add, promote

/** The number of members while none is joining or leaving. */
export const MEMBERS_FACT = 'etcd.members';
const CHANGE_FACT = 'etcd.change';
/** Set once the members are no longer those that founded the cluster. */
export const MEMBERS_CHANGED_FACT = 'etcd.reformed';

const OPERATION = 'member change';
/** etcd gives no event when it would take a change that it has refused. */
const TRY_AGAIN_MS = 500;

export interface MemberChange {
  /** How many members are to run during this step. */
  size: number;
  member: number;
  step: 'remove' | 'clear' | 'add' | 'promote';
  /** It is not to come back. */
  leaves?: boolean;
}

const DOING: Record<MemberChange['step'], string> = {
  remove: 'removing',
  clear: 'discarding the data of',
  add: 'adding',
  promote: 'catching up',
};

export type Facts = Pick<PartScope, 'recall'>;

export function memberChange({ recall }: Facts): MemberChange | undefined {
  const text = recall(CHANGE_FACT);
  return text === undefined ? undefined : (JSON.parse(text) as MemberChange);
}

export function settledSize({ recall }: Facts, wanted: number): number {
  return Number(recall(MEMBERS_FACT) ?? wanted);
}

export function runningSize(facts: Facts, wanted: number): number {
  return memberChange(facts)?.size ?? settledSize(facts, wanted);
}

export interface MemberWork {
  scope: PartScope;
  wanted: number;
  /** Why this store's members cannot change, with the fix. */
  refusal?: string;
  /** The runtime's side. */
  members: Members;
  /** etcd's side, through the members other than the one that changes. */
  open(change: MemberChange): Membership;
}

/** Takes one step, and throws `Waiting` unless the store has the wanted members and none is lost. */
export async function changeMembers(work: MemberWork): Promise<void> {
  const { scope, wanted } = work;
  await scope.remember(MEMBERS_FACT, String(settledSize(scope, wanted)));
  if (stoppedComponents(scope) === 'all') return;
  const change = memberChange(scope);
  const next = change ? await advance(work, change) : await begin(work);
  if (!change && !next) return releaseLock(scope, OPERATION);
  scope.wakeAt(new Date());
  await Promise.all(
    next
      ? [scope.remember(CHANGE_FACT, JSON.stringify(next)), scope.remember(MEMBERS_CHANGED_FACT, 'true')]
      : [scope.remember(MEMBERS_FACT, String(change?.size)), scope.forget(CHANGE_FACT)],
  );
  throw new Waiting('ChangingMembers', next ? describe(next) : 'finishing a change of members');
}

function describe({ step, member }: MemberChange): string {
  return `${DOING[step]} member ${member}`;
}

async function begin({ scope, wanted, refusal, members }: MemberWork): Promise<MemberChange | undefined> {
  const size = settledSize(scope, wanted);
  const lost = size > 2 && !refusal ? await members.lost() : [];
  // A repair waits for no turn, since whatever has the turn may be waiting for the store.
  if (lost[0] !== undefined && lost.length * 2 < size) return { size, member: lost[0], step: 'remove' };
  if (size === wanted) return undefined;
  if (refusal) throw new Stalled('MembersChanged', `${refusal} Ask for ${size} again.`);
  await acquireLock(scope, OPERATION);
  return towards(size, wanted);
}

function towards(size: number, wanted: number): MemberChange {
  return size < wanted
    ? { size, member: size, step: 'clear' }
    : { size, member: size - 1, step: 'remove', leaves: true };
}

async function advance(work: MemberWork, change: MemberChange): Promise<MemberChange | undefined> {
  const { scope, wanted } = work;
  // The spec may be taken back at any step, as when a new member finds no room.
  if (!change.leaves && change.member >= Math.max(wanted, change.size - 1))
    return { ...change, step: 'remove', leaves: true };
  const membership = work.open(change);
  try {
    const next = await takeStep(work, membership, change);
    const goesOn = change.size !== wanted && runningOperation(scope) === OPERATION;
    return next ?? (goesOn ? towards(change.size, wanted) : undefined);
  } catch (error) {
    scope.wakeAt(new Date(Date.now() + TRY_AGAIN_MS));
    throw new Waiting('ChangingMembers', `${describe(change)}: ${messageOf(error)}`);
  } finally {
    membership.close();
  }
}

/** Returns the member's next step, if it has one. */
async function takeStep(
  { members, wanted }: MemberWork,
  membership: Membership,
  change: MemberChange,
): Promise<MemberChange | undefined> {
  const { size, member, leaves } = change;
  const url = await members.url(member, 'server');
  const joining = { size: Math.max(size, member + 1), member, step: 'promote' } as const;
  switch (change.step) {
    case 'remove':
      if (leaves && member < wanted && (await membership.has(url))) return joining;
      await membership.remove(url);
      return { ...change, size: leaves ? member : size, step: 'clear' };
    case 'clear':
      await members.discard(member);
      return leaves ? undefined : { ...change, step: 'add' };
    case 'add':
      // A lone member that was taken over may have recorded an address that nobody ever had to dial.
      if (size === 1) await membership.moveFounder(await members.url(0, 'server'));
      await membership.addLearner(url);
      return joining;
    case 'promote':
      if ((await members.lost()).includes(member) || !(await membership.has(url)))
        return { ...change, step: 'remove' };
      await membership.promote(url);
      return undefined;
  }
}
