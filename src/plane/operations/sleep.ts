import { Waiting } from '../../engine/errors.ts';
import { currentCondition, type Managed } from '../../engine/managed.ts';
import { commandNameOf } from '../../parts/command-name.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation, STOPPED_COMPONENTS } from '../../parts/operation.ts';
import { backupRecord } from './backups/backup-record.ts';
import { liveReaders, READERS } from './backups/readers.ts';
import { holdsData, isReplacingData, isRestoring } from './backups/restore-record.ts';
import type { BackupDefinition } from './backups/spec.ts';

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
  resource: BackupDefinition['resource'];
  /** For what a component has started. Throws `Waiting` until that is gone too. */
  stopMore(context: PlaneContext): Promise<unknown>;
}

export function addSleep(graph: PlaneGraph, definition: SleepDefinition): void {
  const { asleep = false, resource } = definition;
  new Operation('sleep', () => asleep).addStep(graph, {
    name: 'sleep',
    summary: asleep ? 'asleep, with no component running' : 'awake',
    dryRun: true,
    async converge(context) {
      if (!asleep) return READERS.clear(context);
      // Straight from a restore that has ended, so that no component starts in between.
      await context.lock(isReplacingData(context) ? [] : ['restore']);
      const readers = liveReaders(context, resource);
      if (readers.length > 0 || isRestoring(context) || wantsBackup(context, resource)) {
        if (STOPPED_COMPONENTS.get(context) === 'all') await STOPPED_COMPONENTS.set(context, 'clients');
        await context.stop('clients');
        await definition.stopMore(context);
        await READERS.set(context, readers);
        throw new Waiting(ASLEEP, 'only its store runs, for a backup, a clone or a restore');
      }
      await context.stop('all').catch((error: unknown) => {
        throw error instanceof Waiting && READERS.get(context)
          ? new Waiting(ASLEEP, 'its store is stopping again')
          : error;
      });
      await Promise.all([definition.stopMore(context), READERS.clear(context)]);
      throw new Waiting(
        ASLEEP,
        `nothing runs while spec.sleep is true; data, address and credentials stay. Wake it with: planeyard wake ${commandNameOf(resource)}`,
      );
    },
  });
}

/** One that was asked for. A schedule waits until the plane wakes, since its data does not change. */
function wantsBackup(context: PlaneContext, { spec }: SleepDefinition['resource']): boolean {
  return holdsData(context) && (spec?.backup?.generation ?? 0) > (backupRecord(context).generation ?? 0);
}
