import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { currentCondition, type Managed } from '../../engine/managed.ts';
import { commandNameOf } from '../../parts/command-name.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation, STOPPED_COMPONENTS } from '../../parts/operation.ts';
import { backupRecord } from './backups/backup-record.ts';
import { dueTime } from './backups/backup.ts';
import { liveReaders, READERS } from './backups/readers.ts';
import { holdsData, isReplacingData, isRestoring } from './backups/restore-record.ts';
import type { BackupDefinition } from './backups/spec.ts';
import { IDLE } from './idle/names.ts';
import { isIdle } from './idle/record.ts';

export const ASLEEP = 'Asleep';

/** Whether all that the spec asked to stop has stopped. */
export function isAsleep(plane: Managed): boolean {
  return (
    currentCondition(plane, 'Ready') !== undefined &&
    (plane.status?.parts?.some(({ reason }) => reason === ASLEEP) ?? false)
  );
}

export interface SleepDefinition {
  asleep?: boolean;
  after?: Part[];
  resource: BackupDefinition['resource'];
  /** For what a component has started. Throws `Waiting` until that is gone too. */
  stopMore(context: PlaneContext): Promise<unknown>;
}

/** An idle plane is stopped in the same way. */
export function addSleep(graph: PlaneGraph, definition: SleepDefinition): void {
  const { asleep = false, resource, after } = definition;
  const isStopped = (context: PlaneContext): boolean => asleep || isIdle(context);
  const reason = asleep ? ASLEEP : IDLE;
  new Operation('sleep', isStopped).addStep(graph, {
    name: 'sleep',
    summary: asleep ? 'asleep, with no component running' : 'awake',
    after,
    dryRun: true,
    async converge(context) {
      if (!isStopped(context)) return READERS.clear(context);
      // Straight from a restore that has ended, so that no component starts in between.
      await context.lock(isReplacingData(context) ? [] : ['restore']);
      const readers = liveReaders(context, resource);
      if (readers.length > 0 || isRestoring(context) || wantsBackup(context, resource)) {
        if (STOPPED_COMPONENTS.get(context) === 'all') await STOPPED_COMPONENTS.set(context, 'clients');
        await context.stop('clients');
        await definition.stopMore(context);
        await READERS.set(context, readers);
        throw new Waiting(reason, 'only its store runs, for a backup, a clone or a restore');
      }
      await context.stop('all').catch((error: unknown) => {
        throw error instanceof Waiting && READERS.get(context)
          ? new Waiting(reason, 'its store is stopping again')
          : error;
      });
      await Promise.all([definition.stopMore(context), READERS.clear(context)]);
      throw new Waiting(
        reason,
        asleep
          ? `nothing runs while spec.sleep is true; data, address and credentials stay. Wake it with: planeyard wake ${commandNameOf(resource)}`
          : 'nothing runs until a request comes',
      );
    },
  });
}

/** With `spec.sleep`, a schedule waits until the plane wakes. An idle plane is used between its backups, so its goes on. */
function wantsBackup(context: PlaneContext, { spec }: SleepDefinition['resource']): boolean {
  const record = backupRecord(context);
  const due = isIdle(context) ? dueTime(spec?.backup, record, context.env.id) : undefined;
  if (due && due > new Date()) context.wakeAt(due);
  const isAsked = (spec?.backup?.generation ?? 0) > (record.generation ?? 0);
  return holdsData(context) && (isAsked || (due !== undefined && due <= new Date()));
}
