import * as z from 'zod';
import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { asCount, asFlag, asJson, Fact, type FactReader } from '../../engine/facts.ts';
import type { Membership } from '../../etcd/membership.ts';
import { LOCK_HOLDER, type OperationContext, STOPPED_COMPONENTS } from '../../parts/operation.ts';
import type { Members } from '../../runtime/contract.ts';

// One member joins or leaves at a time, a step to a reconcile. Each step is recorded before it is taken, and is safe to repeat.
//
//   a new member      clear, add, promote
//   one too many      remove, clear
//   a lost member     remove, clear, add, promote

/** The number of members while none is joining or leaving. */
export const MEMBERS = new Fact('etcd.members', asCount);
/** Set once the members are no longer those that founded the cluster. */
export const MEMBERS_CHANGED = new Fact('etcd.reformed', asFlag);

/** etcd gives no event when it would take a change that it has refused. */
const TRY_AGAIN_MS = 500;

const memberChange = z.object({
  /** How many members are to run during this step. */
  size: z.int(),
  member: z.int(),
  step: z.enum(['remove', 'clear', 'add', 'promote']),
  /** It is not to come back. */
  leaves: z.boolean().optional(),
});
type MemberChange = z.output<typeof memberChange>;

export const MEMBER_CHANGE = new Fact('etcd.change', asJson(memberChange));

const DOING: Record<MemberChange['step'], string> = {
  remove: 'removing',
  clear: 'discarding the data of',
  add: 'adding',
  promote: 'catching up',
};

export function settledSize(facts: FactReader, wanted: number): number {
  return MEMBERS.get(facts) ?? wanted;
}

export function runningSize(facts: FactReader, wanted: number): number {
  return MEMBER_CHANGE.get(facts)?.size ?? settledSize(facts, wanted);
}

export interface MemberWork {
  scope: OperationContext;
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
  await MEMBERS.set(scope, settledSize(scope, wanted));
  if (STOPPED_COMPONENTS.get(scope) === 'all') return;
  const change = MEMBER_CHANGE.get(scope);
  const next = change ? await advance(work, change) : await begin(work);
  if (!change && !next) return;
  await Promise.all([
    MEMBER_CHANGE.set(scope, next),
    next ? MEMBERS_CHANGED.set(scope, true) : MEMBERS.set(scope, change?.size),
  ]);
  throw new Waiting('ChangingMembers', next ? describe(next) : 'finishing a change of members');
}

function describe({ step, member }: MemberChange): string {
  return `${DOING[step]} member ${member}`;
}

async function begin({ scope, wanted, refusal, members }: MemberWork): Promise<MemberChange | undefined> {
  const size = settledSize(scope, wanted);
  const lost = size > 2 && !refusal ? await members.lost() : [];
  // A repair takes no lock, since whatever has the lock may be waiting for the store.
  if (lost[0] !== undefined && lost.length * 2 < size) return { size, member: lost[0], step: 'remove' };
  if (size === wanted) return undefined;
  if (refusal) throw new Stalled('MembersChanged', `${refusal} Ask for ${size} again.`);
  await scope.lock();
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
    const goesOn = change.size !== wanted && LOCK_HOLDER.get(scope) === 'member change';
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
