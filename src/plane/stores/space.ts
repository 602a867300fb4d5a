import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Notice } from '../../engine/graph.ts';
import { NEARLY_FULL, type StoreHealth } from '../../etcd/housekeeper.ts';
import { formatQuota, STORAGE_LOW, type Usage, USAGE_STEP_PERCENT } from '../../etcd/quota.ts';
import { amountOf } from '../../kube/quantity.ts';
import { claimedSize, type Storage } from '../../runtime/component.ts';

// What status says of an etcd's space, be it a plane's own or a DataStore.

const GIB = 2 ** 30;

/** An etcd that planeyard runs, and so can give more room. */
export interface Resizable {
  /** Its resource, as a command names it. */
  label: string;
  /** The quota that the spec asks for, in bytes. */
  quota: number;
  volume?: Storage['volume'];
  onPods: boolean;
}

export function usageOf({ fullness, quota }: StoreHealth): Usage {
  const percent = Math.floor((fullness * 100) / USAGE_STEP_PERCENT) * USAGE_STEP_PERCENT;
  return { percent, quota: formatQuota(quota) };
}

/** Undefined where the data is not on a claim. */
function claimBytesOf({ volume, onPods }: Resizable): number | undefined {
  const size = onPods ? claimedSize(volume) : undefined;
  return size === undefined ? undefined : amountOf(size);
}

/** For a volume that has no space left. */
export function largerVolumeCommand(store: Resizable): string | undefined {
  const claim = claimBytesOf(store);
  return claim ? `planeyard resize ${store.label} --storage ${Math.ceil((2 * claim) / GIB)}Gi` : undefined;
}

/** The sentence that ends a message. `store` is unset for an external etcd. */
function remedy({ quota, fullness, obstacle }: StoreHealth, store?: Resizable): string {
  const cause = obstacle ? `It could not be defragmented: ${obstacle}. ` : '';
  if (!store) return `${cause}Delete data, or raise etcd's --quota-backend-bytes and spec.quota.`;
  if (holdsItsQuota(store))
    return `${cause}An etcd with an emptyDir cannot be restarted with a larger quota, so delete data.`;
  // A quota that was lowered may be far below the data.
  const larger = 2 * quota * Math.max(1, Math.ceil(fullness - 0.5));
  // Defragmenting writes a second copy beside etcd's log.
  const needed = Math.ceil((2 * larger + GIB / 2) / GIB);
  const storage = (claimBytesOf(store) ?? Infinity) < 2 * larger ? ` --storage ${needed}Gi` : '';
  return `${cause}Delete data, or raise the quota with: planeyard resize ${store.label} --quota ${formatQuota(larger)}${storage}`;
}

function holdsItsQuota({ volume, onPods }: Resizable): boolean {
  return onPods && volume !== undefined && 'emptyDir' in volume;
}

/** `who` starts the sentence. */
export function spaceWarning(who: string, health: StoreHealth, store?: Resizable): Notice | undefined {
  const { full, fullness, quota } = health;
  if (!full && fullness < NEARLY_FULL) return undefined;
  const state = full
    ? `has used up its quota of ${formatQuota(quota)}, and refuses writes`
    : `has used over ${NEARLY_FULL * 100}% of its quota of ${formatQuota(quota)}, and refuses writes once it is full`;
  const message = `${who} ${state}. ${remedy(health, store)}`;
  return { type: STORAGE_LOW, reason: full ? 'Full' : 'NearlyFull', message };
}

/** Why a store that is full is not ready. */
export function fullProblem(health: StoreHealth, store?: Resizable): Error {
  if (store && store.quota > health.quota && !holdsItsQuota(store))
    return new Waiting(
      'Resizing',
      `etcd is full until it runs with the quota of ${formatQuota(store.quota)}`,
    );
  const state = `etcd has used up its quota of ${formatQuota(health.quota)} even without its history, and refuses writes`;
  return new Stalled('Full', `${state}. ${remedy(health, store)}`);
}
