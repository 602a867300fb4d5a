import { Waiting } from '../../../engine/errors.ts';
import type { Part, PartScope } from '../../../engine/graph.ts';
import type { StatusFields } from '../../../engine/handler.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { releaseLock } from '../../../parts/operation.ts';
import type { Roots } from '../../../parts/roots.ts';
import { VERSION_FACT } from '../../kubernetes/versions.ts';
import type { Store } from '../../stores/store.ts';
import type { Safeguard } from '../upgrade.ts';
import { backupRecord } from './backup-record.ts';
import { backUpBefore, backUpIfDue, type BackupInputs, dueTime, recordBackup } from './backup.ts';
import { keepPrefixNote } from './prefix-note.ts';
import { activePrefix, recordRestore, RESTORED_PREFIX_FACT, restoreRecord } from './restore-record.ts';
import { advanceRestore } from './restore.ts';
import type { BackupDefinition, RestoreSpec } from './spec.ts';

/** Backups and restores of a plane. Build the plane on the store that this returns, which follows its restores. */
export function addBackups<Given extends Omit<Store, 'version'>>(
  graph: PlaneGraph,
  definition: BackupDefinition,
  { store, roots }: { store: Given; roots: Part<Roots> },
): { store: Given; status: StatusFields } {
  const { backup, restore } = definition.resource.spec ?? {};
  const source = store.keyspace;
  if (!source) return { store, status: () => ({}) };

  const records = graph.add({
    name: 'backup-records',
    summary: 'what has become of backups and restores',
    async converge(context): Promise<Pick<PartScope, 'recall'>> {
      await keepPrefixNote(context);
      await recordRestore(context, restore);
      if (restoreRecord(context)?.phase !== 'Switching') await releaseLock(context, 'restore');
      await recordBackup(context, backup);
      return context;
    },
  });
  const restored = graph.add({
    name: 'key-prefix',
    summary: "the prefix of the plane's keys, which a restore replaces",
    needs: [records],
    async dryRun(context) {
      const generation = Math.max(
        restore?.generation ?? 0,
        Number(context.recall(RESTORED_PREFIX_FACT) ?? 0),
      );
      await context.remember(RESTORED_PREFIX_FACT, String(generation));
      return `/${generation}/`;
    },
    converge: (context) => restoredPrefixOnceWhole(context, restore),
  });
  const access = graph.add({
    name: 'store-access',
    summary: "a way to the plane's keys, for backups",
    needs: source.needs,
    converge: (context) => ({ keyspace: source.open(context), namespace: context.env.namespace }),
  });

  const needs = [records, access, roots];
  const inputsOf = ({ use }: PlaneContext): BackupInputs => {
    const { services } = definition;
    if (!services) throw new Error('Only an operator takes and restores backups.');
    return { ...definition, services, keyspace: use(access).keyspace, roots: use(roots) };
  };
  graph.add({
    name: 'restore',
    summary: restore
      ? `the data of ${restore.from ?? restore.cloneOf ?? 'a client'}, verified and then switched to`
      : 'no restore is asked for',
    needs,
    converge: (context) =>
      restoreRecord(context) && definition.services && advanceRestore(context, inputsOf(context)),
  });
  if (backup) {
    graph.add({
      name: 'backup',
      summary: `a backup when one is asked for${backup.schedule ? `, and at ${backup.schedule}` : ''}`,
      needs,
      converge: (context) => definition.services && backUpIfDue(context, inputsOf(context)),
    });
  }
  const safeguard: Safeguard = {
    needs,
    backUp: async (context, upgrade) => backUpBefore(context, inputsOf(context), upgrade),
  };

  return {
    store: {
      ...store,
      needs: [...store.needs, restored],
      safeguard: definition.services && safeguard,
      flags(use, client) {
        const prefix = use(restored)?.slice(0, -1);
        return { ...store.flags(use, client), ...(prefix && { 'etcd-prefix': prefix }) };
      },
    },
    status({ outputOf }) {
      const [facts, reached, keys] = [outputOf(records), outputOf(access), outputOf(roots)];
      if (!facts) return {};
      const { warning: _, ...backups } = backupRecord(facts);
      const { replacement: __, ...restoring } = restoreRecord(facts) ?? {};
      const nextTime = dueTime(backup, backups)?.toISOString();
      return {
        backup: { ...backups, nextTime },
        restore: 'phase' in restoring ? restoring : undefined,
        store: reached &&
          keys && {
            prefix: activePrefix(facts, reached.keyspace.first),
            servers: reached.keyspace.servers,
            namespace: reached.namespace,
            credentialsSecret: reached.keyspace.credentials.secret,
            rootsSecret: keys.secret,
          },
      };
    },
  };
}

/** No API server starts on data that is half switched, nor on an empty store that is about to be restored. */
function restoredPrefixOnceWhole({ recall }: PartScope, asked: RestoreSpec | undefined): string | undefined {
  const isAwaited =
    asked !== undefined && (recall(VERSION_FACT) ?? recall(RESTORED_PREFIX_FACT)) === undefined;
  if (isAwaited || restoreRecord({ recall })?.phase === 'Switching')
    throw new Waiting('Restoring', 'waits for the restore');
  return recall(RESTORED_PREFIX_FACT);
}
