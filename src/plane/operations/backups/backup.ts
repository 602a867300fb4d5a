import type { Header } from '../../../backup/header.ts';
import { backupName, type Occasion, prune } from '../../../backup/retention.ts';
import { nextTime, scheduleProblem } from '../../../backup/schedule.ts';
import { within } from '../../../backup/storage.ts';
import { snapshotOf, takeBackup, type Taken } from '../../../backup/take.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { LOCK_HOLDER, type OperationContext } from '../../../parts/operation.ts';
import type { Roots } from '../../../parts/roots.ts';
import { STORE_IDENTITY } from '../../facts.ts';
import { amendBackupRecord, type BackupRecord, backupRecord } from './backup-record.ts';
import { Job } from './job.ts';
import type { Keyspace } from './keyspace.ts';
import { BackupLocations } from './locations.ts';
import { dataFactsOf } from './origin.ts';
import { activePrefix } from './restore-record.ts';
import { type BackupDefinition, type BackupServices, type BackupSpec, DEFAULT_KEEP } from './spec.ts';

export interface BackupInputs extends BackupDefinition {
  services: BackupServices;
  keyspace: Keyspace;
  roots: Roots;
  files?: Header['files'];
}

type BackupJob = Job<
  { taken: Taken; warning?: BackupRecord['warning'] },
  { occasion: Occasion; generation?: number; upgrade?: string }
>;

const jobOf = ({ env }: PlaneContext): BackupJob | undefined =>
  env.jobs.get('backup') as BackupJob | undefined;

/** Until its outcome is recorded. */
export function isBackingUp(context: PlaneContext): boolean {
  const job = jobOf(context);
  return job !== undefined && job.recordedAt === undefined;
}

const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 15 * 60_000;
const FLEETING_WARNING_MS = 3_600_000;
const NO_CLAIM = "Give the operator a claim for backups (the chart's backupClaim), or set spec.backup.to";

/** Records a backup that has ended. */
export async function recordBackup(context: PlaneContext, spec: BackupSpec | undefined): Promise<void> {
  const job = jobOf(context);
  const time = new Date().toISOString();
  if (job?.outcome && job.recordedAt === undefined) {
    const {
      outcome,
      purpose: { occasion, generation },
    } = job;
    const change: BackupRecord =
      'result' in outcome
        ? {
            lastSuccess: { ...outcome.result.taken, time, occasion },
            warning: outcome.result.warning,
            failures: 0,
            ...(occasion === 'scheduled' && { scheduledAfter: time }),
          }
        : {
            lastFailure: { time, message: outcome.problem },
            failures: (backupRecord(context).failures ?? 0) + 1,
          };
    await amendBackupRecord(context, { ...change, ...(generation !== undefined && { generation }) });
    job.recordedAt = Date.now();
  }

  // With no backup asked for any more, nothing could succeed and so end the warning.
  if (!spec && LOCK_HOLDER.get(context) !== 'upgrade' && backupRecord(context).failures)
    await amendBackupRecord(context, { failures: 0 });
  const { scheduledAfter = time, failures, lastFailure, warning } = backupRecord(context);
  await amendBackupRecord(context, {
    scheduledAfter: spec?.schedule === undefined ? undefined : scheduledAfter,
  });
  if (failures && lastFailure)
    context.notice({
      type: 'BackupFailed',
      reason: 'Failed',
      message: `The last backup failed: ${lastFailure.message}.`,
    });
  if (warning && (warning.until === undefined || warning.until > time))
    context.notice({ type: 'BackupAtRisk', reason: warning.reason, message: warning.message });
}

/** A time that was missed is made up for once, and a backup that failed is tried again before the next is due. */
export function dueTime({ schedule, timeZone }: BackupSpec = {}, record: BackupRecord): Date | undefined {
  const { scheduledAfter, failures = 0, lastFailure } = record;
  if (schedule === undefined || scheduledAfter === undefined || scheduleProblem({ schedule, timeZone }))
    return undefined;
  const due = nextTime({ schedule, timeZone }, new Date(scheduledAfter));
  const failedAt = new Date(lastFailure?.time ?? 0);
  if (!due || failures === 0 || failedAt < due) return due;
  const retry = failedAt.getTime() + Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);
  return new Date(Math.min(retry, nextTime({ schedule, timeZone }, failedAt)?.getTime() ?? retry));
}

/** It never waits, since a plane is no less ready for being backed up. The release of the lock gives another reconcile. */
export async function backUpIfDue(context: OperationContext, inputs: BackupInputs): Promise<void> {
  const { generation = 0, schedule, timeZone } = inputs.resource.spec?.backup ?? {};
  // There may be no webhook to have refused it.
  const problem = schedule !== undefined && scheduleProblem({ schedule, timeZone });
  if (problem) throw new Stalled('BadSchedule', `spec.backup.${problem}`);
  const record = backupRecord(context);
  const due = dueTime(inputs.resource.spec?.backup, record);
  if (due && due > new Date()) context.wakeAt(due);
  const requested = generation > (record.generation ?? 0);
  if (!requested && !(due && due <= new Date())) return;
  if (LOCK_HOLDER.get(context) || isBackingUp(context) || STORE_IDENTITY.get(context) === undefined) return;
  await context.lock();
  start(context, inputs, requested ? { occasion: 'requested', generation } : { occasion: 'scheduled' });
}

/** For an upgrade that has the lock. Throws until there is a backup from just now. */
export function backUpBefore(context: PlaneContext, inputs: BackupInputs, upgrade: string): void {
  const job = jobOf(context);
  const retryAt = (job?.recordedAt ?? 0) + FIRST_RETRY_MS;
  const outcome = job?.purpose.upgrade === upgrade && retryAt > Date.now() ? job.outcome : undefined;
  if (outcome && 'result' in outcome) return void context.env.jobs.delete('backup');
  if (outcome) {
    context.wakeAt(new Date(retryAt));
    throw new Stalled(
      'BackupFailed',
      `${upgrade} waits for a backup, which failed: ${outcome.problem}. Fix that, or ask for the earlier version again.`,
    );
  }
  if (!isBackingUp(context)) start(context, inputs, { occasion: 'upgrade', upgrade });
  throw new Waiting('BackingUp', `taking a backup before ${upgrade}`);
}

function start(context: PlaneContext, inputs: BackupInputs, purpose: BackupJob['purpose']): void {
  const { occasion } = purpose;
  const { resource, type, services, keyspace, roots } = inputs;
  const { recipients, keep = DEFAULT_KEEP } = resource.spec?.backup ?? {};
  const { env } = context;
  const locations = new BackupLocations(resource, services, inputs.namespace);
  const { folder, lasting } = locations;
  const series = { plane: resource.metadata.name, id: env.id, occasion };
  const name = backupName(series, new Date());
  const origin = {
    resource,
    type,
    ...dataFactsOf(context.facts()),
    roots: roots.entries,
    files: inputs.files,
    prefix: activePrefix(context, keyspace.first),
  };

  const job: BackupJob = new Job(context, purpose, async ({ signal, holding }) => {
    if (!lasting && occasion !== 'upgrade')
      throw new Error(`the operator has no persistent folder for it. ${NO_CLAIM}`);
    const storage = await (await locations.storageAt(folder))(signal);
    const etcd = holding(keyspace.connect());
    const location = within(folder, name);
    const taken = await takeBackup(() => snapshotOf({ ...origin, etcd }), { storage, location, recipients });
    try {
      await prune(storage, folder, series, { keep: lasting ? keep : 1, latest: name });
    } catch (error) {
      return {
        taken,
        warning: { reason: 'NotPruned', message: `Older backups were not removed: ${messageOf(error)}` },
      };
    }
    const message = `The backup from before the upgrade lasts only as long as the operator's pod. ${NO_CLAIM}.`;
    const until = new Date(Date.now() + FLEETING_WARNING_MS).toISOString();
    return { taken, warning: lasting ? undefined : { reason: 'NoClaim', message, until } };
  });
  env.jobs.set('backup', job);
}
