const [MIB, GIB] = [2 ** 20, 2 ** 30];

/** etcd's own. */
export const DEFAULT_QUOTA = '2Gi';
export const QUOTA_FLAG = 'quota-backend-bytes';
export const QUOTA_VARIABLE = 'ETCD_QUOTA_BACKEND_BYTES';
export const QUOTA_PATTERN = '^[1-9][0-9]{0,5}(Mi|Gi)$';
export const QUOTA_RULE = 'must be a whole number of Mi or Gi, such as 4Gi';

/** As status has it. */
export interface Usage {
  percent: number;
  quota: string;
}

/** So coarse that a store at rest never changes its status. */
export const USAGE_STEP_PERCENT = 5;

/** The condition of a store that is full, or nearly. */
export const STORAGE_LOW = 'StorageLow';

export function describeUsage({ percent, quota }: Usage): string {
  if (quota === formatQuota(Infinity)) return 'no quota';
  const part = percent === 0 ? `under ${USAGE_STEP_PERCENT}` : `about ${percent}`;
  return `${part}% of its quota of ${quota}`;
}

export function parseQuota(quota = DEFAULT_QUOTA): number {
  return Number.parseInt(quota, 10) * (quota.endsWith('Gi') ? GIB : MIB);
}

export function formatQuota(bytes: number): string {
  if (bytes === Infinity) return 'unlimited';
  const mebibytes = Math.max(1, Math.round(bytes / MIB));
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}Gi` : `${mebibytes}Mi`;
}

/** What etcd makes of its flag: 0 is the default, and less is no limit. */
export function quotaOfFlag(bytes: number): number {
  return bytes < 0 ? Infinity : bytes || parseQuota();
}
