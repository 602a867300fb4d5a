import { backupName, type Occasion, prune } from '../../../backup/retention.ts';
import { nextTime, scheduleProblem } from '../../../backup/schedule.ts';
import { within } from '../../../backup/storage.ts';
import { IDENTITY_FACT, snapshotOf, takeBackup, type Taken } from '../../../backup/take.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Managed } from '../../../engine/managed.ts';
import type { PlaneContext, PlaneEnvironment } from '../../../parts/environment.ts';
import { acquireLock, releaseLock, runningOperation } from '../../../parts/operation.ts';
import type { Roots } from '../../../parts/roots.ts';
import { amendBackupRecord, type BackupRecord, backupRecord } from './backup-record.ts';
import { Job } from './job.ts';
import type { Keyspace } from './keyspace.ts';
import { BackupLocations } from './locations.ts';
import { activePrefix } from './restore-record.ts';
import { type BackupDefinition, type BackupServices, type BackupSpec, DEFAULT_KEEP } from './spec.ts';

export interface BackupInputs extends BackupDefinition {
  services: BackupServices;
  keyspace: Keyspace;
  roots: Roots;
}

interface Attempt {
  occasion: Occasion;
  /** The generation that was asked for, or the upgrade. */
  purpose?: number | string;
  job: Job<{ taken: Taken; warning?: BackupRecord['warning'] }>;
  recordedAt?: number;
}

const attempts = new WeakMap<PlaneEnvironment, Attempt>();

const FIRST_RETRY_MS = 30_000;
const LONGEST_RETRY_MS = 15 * 60_000;
const FLEETING_WARNING_MS = 3_600_000;
const NO_CLAIM = "Give the operator a claim for backups (the chart's backupClaim), or set spec.backup.to";

/** Records a backup that has ended, and gives the turn back. It needs nothing, so that a store that is down cannot stop it. */
export async function recordBackup(context: PlaneContext, spec: BackupSpec | undefined): Promise<void> {
  const attempt = attempts.get(context.env);
  const time = new Date().toISOString();
  if (attempt?.job.outcome && attempt.recordedAt === undefined) {
    const { occasion, purpose, job } = attempt;
    const { outcome } = job as Required<Pick<Attempt['job'], 'outcome'>>;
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
    await amendBackupRecord(context, {
      ...change,
      ...(typeof purpose === 'number' && { generation: purpose }),
    });
    attempt.recordedAt = Date.now();
  }
  if (!attempt || attempt.recordedAt !== undefined) await releaseLock(context, 'backup');

  // With no backup asked for any more, nothing could succeed and so end the warning.
  if (!spec && runningOperation(context) !== 'upgrade' && backupRecord(context).failures)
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

/** It never waits, since a plane is no less ready for being backed up. The end of a turn gives another reconcile. */
export async function backUpIfDue(context: PlaneContext, inputs: BackupInputs): Promise<void> {
  const { generation = 0, schedule, timeZone } = inputs.resource.spec?.backup ?? {};
  // There may be no webhook to have refused it.
  const problem = schedule !== undefined && scheduleProblem({ schedule, timeZone });
  if (problem) throw new Stalled('BadSchedule', `spec.backup.${problem}`);
  const record = backupRecord(context);
  const due = dueTime(inputs.resource.spec?.backup, record);
  if (due && due > new Date()) context.wakeAt(due);
  const requested = generation > (record.generation ?? 0);
  if (!requested && !(due && due <= new Date())) return;
  if (runningOperation(context) || isBusy(context) || context.recall(IDENTITY_FACT) === undefined) return;
  await acquireLock(context, 'backup');
  start(context, inputs, requested ? 'requested' : 'scheduled', requested ? generation : undefined);
}

/** For an upgrade that has the turn. Throws until there is a backup from just now. */
export function backUpBefore(context: PlaneContext, inputs: BackupInputs, upgrade: string): void {
  const attempt = attempts.get(context.env);
  const retryAt = (attempt?.recordedAt ?? 0) + FIRST_RETRY_MS;
  const outcome = attempt?.purpose === upgrade && retryAt > Date.now() ? attempt.job.outcome : undefined;
  if (outcome && 'result' in outcome) return void attempts.delete(context.env);
  if (outcome) {
    context.wakeAt(new Date(retryAt));
    throw new Stalled(
      'BackupFailed',
      `${upgrade} waits for a backup, which failed: ${outcome.problem}. Fix that, or ask for the earlier version again.`,
    );
  }
  if (!isBusy(context)) start(context, inputs, 'upgrade', upgrade);
  throw new Waiting('BackingUp', `taking a backup before ${upgrade}`);
}

function isBusy({ env }: PlaneContext): boolean {
  const attempt = attempts.get(env);
  return attempt !== undefined && attempt.recordedAt === undefined;
}

function start(
  context: PlaneContext,
  inputs: BackupInputs,
  occasion: Occasion,
  purpose?: number | string,
): void {
  const { resource, type, services, keyspace, roots } = inputs;
  const { recipients, keep = DEFAULT_KEEP } = resource.spec?.backup ?? {};
  const { env } = context;
  const places = new BackupLocations(resource, services, inputs.namespace);
  const { folder, lasting } = places;
  const series = { plane: resource.metadata.name, id: env.id, occasion };
  const name = backupName(series, new Date());
  // The resource may be a moment older than the facts of this reconcile.
  const known = Object.keys((resource as Managed).status?.record?.facts ?? {});
  const facts = Object.fromEntries(
    known.flatMap((fact) => (context.recall(fact) ? [[fact, context.recall(fact) ?? '']] : [])),
  );
  const origin = {
    resource,
    type,
    facts,
    roots: roots.entries,
    prefix: activePrefix(context, keyspace.first),
  };

  const job: Attempt['job'] = new Job(context, async ({ signal, holding }) => {
    if (!lasting && occasion !== 'upgrade') throw new Error(`it has no lasting place to go. ${NO_CLAIM}`);
    const storage = await (await places.storageAt(folder))(signal);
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
  attempts.set(env, { occasion, purpose, job });
}
