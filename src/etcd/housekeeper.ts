import type { EtcdClient, MemberStatus } from './etcd-client.ts';

export interface StoreHealth {
  /** Of the members that answer. */
  versions: string[];
  /** What is wrong with the others. */
  failures: string[];
  quota: number;
  /** The fullest member's part of the quota, from 0 to about 1. */
  fullness: number;
  /** etcd refuses writes. */
  full: boolean;
  corrupt: boolean;
}

export const NEARLY_FULL = 0.8;
/** Any fuller, and the alarm would be back at once. */
const ROOM_AGAIN = 0.95;

/** Expiring leases keep changing a full store, which must still spend most of its time serving reads and deletions. */
const RESCUE_SPACING = 5;

/** As long as an API server that compacts for itself keeps history. */
const HISTORY_MS = 300_000;
const HISTORY_WHEN_NEARLY_FULL_MS = 20_000;

/** Defragmenting stops a member for a while, so it must win much, or win room that is needed. */
export function isWorthDefragmenting(
  { size, inUse }: Pick<MemberStatus, 'size' | 'inUse'>,
  quota: number,
): boolean {
  const gain = size - inUse;
  return gain >= quota / 20 && (gain >= size / 2 || size >= quota * NEARLY_FULL);
}

const fullnessOf = (members: MemberStatus[], quota: number): number =>
  Math.max(...members.map(({ size }) => size)) / quota;

/** Compacts and defragments one store. What it remembers only times that work, so it need not outlive the operator. */
export class Housekeeper {
  private seen?: { revision: number; time: number };
  private lastRescue?: { revision: number; restsUntil: number };

  /** `assumedQuota` holds for an etcd that does not report its own. */
  async tend(etcd: EtcdClient, assumedQuota: number, now = Date.now()): Promise<StoreHealth> {
    const alarms = await etcd.alarms();
    const corrupt = alarms.some(({ type }) => type === 'CORRUPT');
    const before = await etcd.statuses();
    const quota = Math.min(...before.members.map((member) => member.quota ?? assumedQuota));
    const revision = Math.max(...before.members.map((member) => member.revision));

    // A corrupt store is left as it is, for whoever must repair it.
    if (!corrupt && alarms.length > 0 && fullnessOf(before.members, quota) >= ROOM_AGAIN) {
      await this.rescue(etcd, before.members, revision, now);
    } else if (!corrupt) {
      await this.dropOldHistory(etcd, revision, fullnessOf(before.members, quota) >= NEARLY_FULL, now);
      // With a member away, stopping another may cost the quorum.
      for (const member of before.failures.length === 0 ? before.members : [])
        if (isWorthDefragmenting(member, quota)) await etcd.defragment(member.member);
    }

    const { members, failures } = await etcd.statuses();
    const fullness = fullnessOf(members, quota);
    const hasRoom = !corrupt && fullness < ROOM_AGAIN;
    if (hasRoom) for (const alarm of alarms) await etcd.disarm(alarm);
    const full = !hasRoom && alarms.some(({ type }) => type === 'NOSPACE');
    return { versions: members.map(({ version }) => version), failures, quota, fullness, full, corrupt };
  }

  /** Does not ask what there is to win: `inUse` lags until the next write, and a full store takes none. */
  private async rescue(
    etcd: EtcdClient,
    members: MemberStatus[],
    revision: number,
    now: number,
  ): Promise<void> {
    if (this.lastRescue && (this.lastRescue.revision === revision || now < this.lastRescue.restsUntil))
      return;
    const began = Date.now();
    await etcd.compact(revision);
    for (const { member } of members) await etcd.defragment(member);
    this.lastRescue = { revision, restsUntil: now + (Date.now() - began) * RESCUE_SPACING };
  }

  private async dropOldHistory(
    etcd: EtcdClient,
    revision: number,
    hurry: boolean,
    now: number,
  ): Promise<void> {
    // A revision that went back belongs to a store that was restored.
    if (this.seen && this.seen.revision <= revision) {
      if (now - this.seen.time < (hurry ? HISTORY_WHEN_NEARLY_FULL_MS : HISTORY_MS)) return;
      await etcd.compact(this.seen.revision);
    }
    this.seen = { revision, time: now };
  }
}
