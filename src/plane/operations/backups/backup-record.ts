import type { Occasion } from '../../../backup/retention.ts';
import type { Taken } from '../../../backup/take.ts';
import type { PartScope } from '../../../engine/graph.ts';

const BACKUP_FACT = 'backup.record';

export interface BackupStatus {
  /** The last `spec.backup.generation` that was tried. */
  generation?: number;
  lastSuccess?: Taken & { time: string; occasion: Occasion };
  lastFailure?: { time: string; message: string };
  /** Since the last success. */
  failures?: number;
  /** When the schedule was set or last served. */
  scheduledAfter?: string;
  nextTime?: string;
}

export interface BackupRecord extends BackupStatus {
  /** About the last success. */
  warning?: { reason: string; message: string; until?: string };
}

export function backupRecord({ recall }: Pick<PartScope, 'recall'>): BackupRecord {
  return JSON.parse(recall(BACKUP_FACT) ?? '{}') as BackupRecord;
}

export function amendBackupRecord(scope: PartScope, change: BackupRecord): Promise<void> {
  const text = JSON.stringify({ ...backupRecord(scope), ...change });
  return text === '{}' ? scope.forget(BACKUP_FACT) : scope.remember(BACKUP_FACT, text);
}
