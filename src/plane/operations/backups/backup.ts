import type { Header } from '../../../backup/header.ts';
import { type Lane, type Turn, unlessHung } from '../../../backup/queue.ts';
import { backupName, type Occasion, OCCASIONS, parseName, prune, sweep } from '../../../backup/retention.ts';
import { isInterval, jitterMs, nextTime, scheduleProblem } from '../../../backup/schedule.ts';
import { within } from '../../../backup/storage.ts';
import { snapshotOf, takeBackup, type Taken } from '../../../backup/take.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { FactReader } from '../../../engine/facts.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { LOCK_HOLDER, type OperationContext } from '../../../parts/operation.ts';
import type { Roots } from '../../../parts/roots.ts';
import { STORE_IDENTITY } from '../../facts.ts';
import { isIdle } from '../idle/record.ts';
import {
  amendBackupRecord,
  type BackupRecord,
  backupRecord,
  type BackupStatus,
  backupStatusOf,
} from './backup-record.ts';
import { Job, type JobScope } from './job.ts';
import type { Keyspace } from './keyspace.ts';
import { BackupLocations } from './locations.ts';
import { dataFactsOf } from './origin.ts';
import { activePrefix, holdsData } from './restore-record.ts';
import { type BackupDefinition, type BackupServices, type BackupSpec, DEFAULT_KEEP } from './spec.ts';

export interface BackupInputs extends BackupDefinition {
  services: BackupServices;
  keyspace: Keyspace;
  roots: Roots;
  files?: Header['files'];
}

interface Outcome {
  taken: Taken;
  warning?: BackupRecord['warning'];
}

type BackupJob = Job<Outcome, { occasion: Occasion; generation?: number; upgrade?: string }>;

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
export async function recordBackup(context: PlaneContext, definition: BackupDefinition): Promise<void> {
  const spec = definition.resource.spec?.backup;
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
            ...(occasion === 'scheduled' && { scheduledAfter: time, served: true }),
          }
        : {
            lastFailure: { time, message: outcome.problem },
            failures: (backupRecord(context).failures ?? 0) + 1,
          };
    await amendBackupRecord(context, {
      ...change,
      writing: undefined,
      ...(generation !== undefined && { generation }),
    });
    job.recordedAt = Date.now();
  }
  await sweepAfterKill(context, definition);

  // With no backup asked for any more, nothing could succeed and so end the warning.
  if (!spec && LOCK_HOLDER.get(context) !== 'upgrade' && backupRecord(context).failures)
    await amendBackupRecord(context, { failures: 0 });
  const { scheduledAfter = time, failures, lastFailure, warning } = backupRecord(context);
  const unscheduled = { scheduledAfter: undefined, served: undefined };
  await amendBackupRecord(context, spec?.schedule === undefined ? unscheduled : { scheduledAfter });
  if (failures && lastFailure)
    context.notice({
      type: 'BackupFailed',
      reason: 'Failed',
      message: `The last backup failed: ${lastFailure.message}.`,
    });
  if (warning && (warning.until === undefined || warning.until > time))
    context.notice({ type: 'BackupAtRisk', reason: warning.reason, message: warning.message });
}

/** The next backup sweeps too, but a plane that is broken or asleep may have none for long. */
async function sweepAfterKill(
  context: PlaneContext,
  { resource, services, namespace }: BackupDefinition,
): Promise<void> {
  const { jobs } = context.env;
  const { writing } = backupRecord(context);
  if (writing === undefined || !services || isBackingUp(context)) return;
  const job = jobs.get('backup-sweep') as Job<void, string> | undefined;
  if (job?.purpose === writing) return job.outcome && amendBackupRecord(context, { writing: undefined });
  const locations = new BackupLocations(resource, services, namespace);
  const work = async ({ signal }: JobScope): Promise<void> =>
    sweep(await (await locations.storageAt(writing))(signal), writing, (name) =>
      writing.endsWith(`/${name}`),
    );
  void job?.stop();
  jobs.set('backup-sweep', new Job(context, writing, work));
}

/**
 * A time that was missed is made up for once, and a backup that failed is tried again before the next is due. `id` is the
 * plane's, for its jitter.
 */
export function dueTime(
  { schedule, timeZone }: BackupSpec = {},
  record: BackupRecord,
  id?: string,
): Date | undefined {
  const { scheduledAfter, served, failures = 0, lastFailure } = record;
  if (schedule === undefined || scheduledAfter === undefined || scheduleProblem({ schedule, timeZone }))
    return undefined;
  const after = (time: Date): number => {
    const next = nextTime({ schedule, timeZone }, time);
    if (!next) return Infinity;
    const isSpread = id === undefined || (served && isInterval({ schedule }));
    return next.getTime() + (isSpread ? 0 : jitterMs({ schedule, timeZone }, next, id));
  };
  const [due, failedAt] = [after(new Date(scheduledAfter)), new Date(lastFailure?.time ?? 0)];
  if (due === Infinity) return undefined;
  if (failures === 0 || failedAt.getTime() < due) return new Date(due);
  const retry = failedAt.getTime() + Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);
  return new Date(Math.min(retry, after(failedAt)));
}

export function backupStatus(facts: FactReader, { resource }: BackupDefinition): BackupStatus {
  const record = backupRecord(facts);
  const due = dueTime(resource.spec?.backup, record, resource.status?.id);
  return { ...backupStatusOf(record), nextTime: due?.toISOString() };
}

/** It never waits, since a plane is no less ready for being backed up. Its turn, or the release of the lock, gives another reconcile. */
export async function backUpIfDue(context: OperationContext, inputs: BackupInputs): Promise<void> {
  const { generation = 0, schedule, timeZone } = inputs.resource.spec?.backup ?? {};
  // There may be no webhook to have refused it.
  const problem = schedule !== undefined && scheduleProblem({ schedule, timeZone });
  if (problem) throw new Stalled('BadSchedule', `spec.backup.${problem}`);
  const record = backupRecord(context);
  const due = dueTime(inputs.resource.spec?.backup, record, context.env.id);
  if (due && due > new Date()) context.wakeAt(due);
  const requested = generation > (record.generation ?? 0);
  // A sleeping plane keeps its lock, and runs its store for a backup that was asked for. An idle one does for any.
  const isLent = (requested || isIdle(context)) && LOCK_HOLDER.get(context) === 'sleep' && holdsData(context);
  const isUnlocked = !LOCK_HOLDER.get(context) && STORE_IDENTITY.get(context) !== undefined;
  const isFree = (isLent || isUnlocked) && !isBackingUp(context);
  if (!isFree || !(requested || (due && due <= new Date()))) return leaveLine(context, 'backup-turn');
  // It stands in line without the lock, so that it holds up no other operation of the plane.
  const turn = takeTurn(context, inputs, 'backup-turn', requested ? 'awaited' : 'scheduled');
  const purpose = requested
    ? { occasion: 'requested' as const, generation }
    : { occasion: 'scheduled' as const };
  if (turn) await Promise.all([isLent || context.lock(), start(context, inputs, turn, purpose)]);
}

/** For an upgrade that has the lock. Throws until there is a backup from just now. */
export async function backUpBefore(
  context: PlaneContext,
  inputs: BackupInputs,
  upgrade: string,
): Promise<void> {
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
  const turn = !isBackingUp(context) && takeTurn(context, inputs, 'safeguard-turn', 'awaited');
  if (turn) await start(context, inputs, turn, { occasion: 'upgrade', upgrade });
  throw new Waiting('BackingUp', `taking a backup before ${upgrade}`);
}

function leaveLine({ env: { jobs } }: PlaneContext, name: string): void {
  void jobs.get(name)?.stop();
  jobs.delete(name);
}

/** Undefined while the plane stands in line, which it does under this name among its jobs. The caller ends the turn. */
function takeTurn(
  context: PlaneContext,
  { services }: BackupInputs,
  name: string,
  lane: Lane,
): Turn | undefined {
  const { jobs, wake } = context.env;
  let turn = jobs.get(name) as Turn | undefined;
  if (turn?.lane !== lane || turn.isOver) {
    leaveLine(context, name);
    jobs.set(name, (turn = services.queue.join(lane, wake)));
  }
  if (!turn.take()) return undefined;
  jobs.delete(name);
  return turn;
}

async function start(
  context: PlaneContext,
  inputs: BackupInputs,
  turn: Turn,
  purpose: BackupJob['purpose'],
): Promise<void> {
  // The job is there before anything is awaited, so two parts of one reconcile cannot both start one.
  const { location, work } = planBackup(context, inputs, purpose.occasion);
  const recorded = amendBackupRecord(context, { writing: location });
  const job = new Job(context, purpose, (scope) =>
    recorded.then(() => work(scope)).finally(() => turn.stop()),
  );
  context.env.jobs.set('backup', job);
  await recorded;
}

function planBackup(
  context: PlaneContext,
  inputs: BackupInputs,
  occasion: Occasion,
): { location: string; work: (scope: JobScope) => Promise<Outcome> } {
  const { resource, type, services, keyspace, roots } = inputs;
  const { recipients, keep = DEFAULT_KEEP } = resource.spec?.backup ?? {};
  const locations = new BackupLocations(resource, services, inputs.namespace);
  const { folder, lasting } = locations;
  const series = { plane: resource.metadata.name, id: context.env.id, occasion };
  const name = backupName(series, new Date());
  const location = within(folder, name);
  const origin = {
    resource,
    type,
    ...dataFactsOf(context.facts()),
    roots: roots.entries,
    files: inputs.files,
    prefix: activePrefix(context, keyspace.first),
  };
  // The operator takes one backup of a plane at a time.
  const isOperators = (other: string): boolean => {
    const parsed = parseName(other);
    return (
      parsed !== undefined &&
      series.id.startsWith(parsed.id) &&
      OCCASIONS.some((it) => it === parsed.occasion)
    );
  };

  const work = async ({ signal, holding }: JobScope): Promise<Outcome> => {
    if (!lasting && (occasion === 'scheduled' || occasion === 'requested'))
      throw new Error(`the operator has no persistent folder for it. ${NO_CLAIM}`);
    const storage = await (await locations.storageAt(folder))(signal);
    const taken = await unlessHung(folder, async (onProgress) => {
      // First, since what was left may be what fills the disk.
      await sweep(storage, location, isOperators);
      const etcd = holding(keyspace.connect());
      return takeBackup(() => snapshotOf({ ...origin, etcd }), { storage, location, recipients, onProgress });
    });
    try {
      await unlessHung(folder, () =>
        prune(storage, folder, series, { keep: lasting ? keep : 1, latest: name }),
      );
    } catch (error) {
      return {
        taken,
        warning: { reason: 'NotPruned', message: `Older backups were not removed: ${messageOf(error)}` },
      };
    }
    const message = `The backup from before the upgrade lasts only as long as the operator's pod. ${NO_CLAIM}.`;
    const until = new Date(Date.now() + FLEETING_WARNING_MS).toISOString();
    return { taken, warning: lasting ? undefined : { reason: 'NoClaim', message, until } };
  };
  return { location, work };
}
