import { messageOf } from '../base/errors.ts';
import type { Alarm, EtcdClient, MemberStatus } from './etcd-client.ts';
import { GrpcError } from './grpc.ts';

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
  /** Why etcd could not defragment, as on a full disk. */
  obstacle?: string;
}

export const NEARLY_FULL = 0.8;
/** Any fuller, and the alarm would be back at once. */
const ROOM_AGAIN = 0.95;

/** Expiring leases keep changing a full store, which must still spend most of its time serving reads and deletions. */
const RESCUE_SPACING = 5;

/** As long as an API server that compacts for itself keeps history. */
const HISTORY_MS = 300_000;
const HISTORY_WHEN_NEARLY_FULL_MS = 20_000;
/** etcd's limit on a request. */
const LARGEST_VALUE_BYTES = 1.5 * 2 ** 20;

/** Defragmenting stops a member for a while, so it must win much, or win room that is needed. */
export function isWorthDefragmenting(
  { size, inUse }: Pick<MemberStatus, 'size' | 'inUse'>,
  quota: number,
): boolean {
  const gain = size - inUse;
  return gain >= quota / 20 && (gain >= size / 2 || size >= quota * NEARLY_FULL);
}

interface Survey extends Pick<StoreHealth, 'failures' | 'quota' | 'fullness' | 'corrupt'> {
  members: MemberStatus[];
  alarms: Alarm[];
  revision: number;
}

/** A store with no alarm is asked nothing that goes through its log, so looking writes nothing to its disk. */
async function survey(etcd: EtcdClient, assumedQuota: number): Promise<Survey> {
  const { members, failures } = await etcd.statuses();
  const alarms = members.some(({ hasAlarm }) => hasAlarm) ? await etcd.alarms() : [];
  const quota = Math.min(...members.map((member) => member.quota ?? assumedQuota));
  return {
    members,
    failures,
    alarms,
    quota,
    revision: Math.max(...members.map(({ revision }) => revision)),
    fullness: Math.max(...members.map(({ size }) => size)) / quota,
    corrupt: alarms.some(({ type }) => type === 'CORRUPT'),
  };
}

/** Lifts the alarms of a store that has room. */
async function conclude(etcd: EtcdClient, store: Survey, obstacle?: string): Promise<StoreHealth> {
  const { members, alarms, failures, quota, fullness, corrupt } = store;
  const hasRoom = !corrupt && fullness < ROOM_AGAIN;
  if (hasRoom) for (const alarm of alarms) await etcd.disarm(alarm);
  const full = !hasRoom && alarms.some(({ type }) => type === 'NOSPACE');
  const versions = members.map(({ version }) => version);
  return { versions, failures, quota, fullness, full, corrupt, obstacle };
}

/** One member at a time. Returns what etcd said if it could not. */
async function defragment(etcd: EtcdClient, members: MemberStatus[]): Promise<string | undefined> {
  try {
    for (const { member } of members) await etcd.defragment(member);
    return undefined;
  } catch (error) {
    if (!(error instanceof GrpcError) || /permission denied|user/.test(error.message)) throw error;
    // The copy's name is random, and would make a status change at each try.
    return messageOf(error).replace(/(db\.tmp)\.\d+/, '$1');
  }
}

/** Drops all history now, gives its room back, and lifts the alarm if that was enough. Watchers must list again. */
export async function makeRoom(etcd: EtcdClient, assumedQuota: number): Promise<StoreHealth> {
  const store = await survey(etcd, assumedQuota);
  // A corrupt store is left as it is, for whoever must repair it.
  if (store.corrupt) return conclude(etcd, store);
  await etcd.compact(store.revision);
  // It does not ask what there is to win: `inUse` lags until the next write, and a full store takes none.
  const obstacle = await defragment(etcd, store.members);
  return conclude(etcd, await survey(etcd, assumedQuota), obstacle);
}

/** A revision up to which history may be dropped later. */
interface Mark {
  revision: number;
  time: number;
  inUse: number;
  /** Counted only in a store that is nearly full. */
  keys?: number;
  /** Much was written or deleted before it. */
  isUrgent: boolean;
}

/** At most, since the size of a deleted key is not known. */
function bytesChangedSince(
  mark: Mark | undefined,
  now: { revision: number; inUse: number; keys: number },
): number {
  if (mark?.keys === undefined) return Infinity;
  if (mark.revision === now.revision) return 0;
  return Math.max(now.inUse - mark.inUse, (mark.keys - now.keys) * LARGEST_VALUE_BYTES);
}

/** Compacts and defragments one store. What it remembers only times that work, so it need not outlive the operator. */
export class Housekeeper {
  private mark?: Mark;
  private lastRescue?: { revision: number; restsUntil: number; obstacle?: string };

  /** A store whose API server `compactsItself` keeps the history that this wants, until it is short of room. */
  constructor(private readonly options: { compactsItself?: boolean } = {}) {}

  /** `assumedQuota` holds for an etcd that does not report its own. */
  async tend(etcd: EtcdClient, assumedQuota: number, now = Date.now()): Promise<StoreHealth> {
    const store = await survey(etcd, assumedQuota);
    if (store.corrupt) return conclude(etcd, store);
    if (store.alarms.length > 0 && store.fullness >= NEARLY_FULL)
      return this.rescue(etcd, store, assumedQuota, now);
    this.lastRescue = undefined;
    await this.dropOldHistory(etcd, store, now);
    const wasteful = store.members.filter((member) => isWorthDefragmenting(member, store.quota));
    // With a member away, stopping another may cost the quorum.
    if (wasteful.length === 0 || store.failures.length > 0) return conclude(etcd, store);
    const obstacle = await defragment(etcd, wasteful);
    return conclude(etcd, await survey(etcd, assumedQuota), obstacle);
  }

  private async rescue(
    etcd: EtcdClient,
    store: Survey,
    assumedQuota: number,
    now: number,
  ): Promise<StoreHealth> {
    const { revision } = store;
    const last = this.lastRescue;
    // A compaction is awaited only on the member that took it, so another may have been defragmented too early.
    const sizes = store.members.map(({ size }) => size);
    const isUneven = Math.max(...sizes) - Math.min(...sizes) >= store.quota / 20;
    if (last && (now < last.restsUntil || (last.revision === revision && !last.obstacle && !isUneven)))
      return conclude(etcd, store, last.obstacle);
    const began = Date.now();
    const health = await makeRoom(etcd, assumedQuota);
    const restsUntil = now + (Date.now() - began) * RESCUE_SPACING;
    this.lastRescue = health.full ? { revision, restsUntil, obstacle: health.obstacle } : undefined;
    return health;
  }

  /** A backup reads at one revision, so history is cut short only while that wins room. */
  private async dropOldHistory(etcd: EtcdClient, store: Survey, now: number): Promise<void> {
    const { revision, members, quota, fullness } = store;
    const inUse = Math.max(...members.map((member) => member.inUse));
    const keys = fullness >= NEARLY_FULL ? await etcd.countKeys() : undefined;
    // A revision that went back belongs to a store that was restored.
    const mark = this.mark && this.mark.revision <= revision ? this.mark : undefined;
    const isUrgent = keys !== undefined && bytesChangedSince(mark, { revision, inUse, keys }) >= quota / 100;
    if (mark) {
      const isDue = now - mark.time >= (mark.isUrgent ? HISTORY_WHEN_NEARLY_FULL_MS : HISTORY_MS);
      if (!isDue && (mark.isUrgent || !isUrgent)) return;
      const hurries = isUrgent && now - mark.time >= HISTORY_WHEN_NEARLY_FULL_MS;
      if (hurries || (isDue && (mark.isUrgent || !this.options.compactsItself)))
        await etcd.compact(mark.revision);
    }
    this.mark = { revision, time: now, inUse, keys, isUrgent };
  }
}
