import * as z from 'zod';
import { sameJson } from '../../../base/digest.ts';
import { asJson, Fact, type FactReader } from '../../../engine/facts.ts';
import type { PartScope } from '../../../engine/graph.ts';
import { int32, int64, timestamp } from '../../../kube/schema-fields.ts';

export const backupStatusSchema = z.object({
  generation: int32()
    .optional()
    .describe('Of the last request that was tried. It counts those of commands too.'),
  lastSuccess: z
    .object({
      time: timestamp(),
      occasion: z.enum(['scheduled', 'requested', 'upgrade']),
      location: z.string(),
      revision: int64(),
      keys: int64(),
      bytes: int64(),
    })
    .optional(),
  lastFailure: z.object({ time: timestamp(), message: z.string() }).optional(),
  failures: int32().optional().describe('Since the last success.'),
  scheduledAfter: timestamp().optional().describe('When the schedule was set or last served.'),
  nextTime: timestamp().optional(),
});

const recordSchema = backupStatusSchema.extend({
  /** About the last success. */
  warning: z.object({ reason: z.string(), message: z.string(), until: z.string().optional() }).optional(),
  /** The location of a backup that has no outcome yet, so that what a kill leaves of it can be removed. */
  writing: z.string().optional(),
  /** The schedule has given a backup. An interval counts from that one, and needs no more jitter. */
  served: z.boolean().optional(),
});

export type BackupStatus = z.output<typeof backupStatusSchema>;
export type BackupRecord = z.output<typeof recordSchema>;

const BACKUP_RECORD = new Fact('backup.record', asJson(recordSchema));

export function backupRecord(facts: FactReader): BackupRecord {
  return BACKUP_RECORD.get(facts) ?? {};
}

export function backupStatusOf(record: BackupRecord): BackupStatus {
  return backupStatusSchema.parse(record);
}

export function amendBackupRecord(scope: PartScope, change: BackupRecord): Promise<void> {
  const record = { ...backupRecord(scope), ...change };
  return BACKUP_RECORD.set(scope, sameJson(record, {}) ? undefined : record);
}
