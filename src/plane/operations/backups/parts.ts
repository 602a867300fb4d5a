import { Waiting } from '../../../engine/errors.ts';
import type { FactReader } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import type { StatusFields } from '../../../engine/handler.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { Operation } from '../../../parts/operation.ts';
import type { Roots } from '../../../parts/roots.ts';
import type { Sources } from '../../../parts/sources.ts';
import { RESTORED_PREFIX } from '../../facts.ts';
import type { Store } from '../../stores/store.ts';
import type { Safeguard } from '../upgrade.ts';
import {
  backUpBefore,
  backUpIfDue,
  type BackupInputs,
  backupStatus,
  isBackingUp,
  recordBackup,
} from './backup.ts';
import { resolvedLatest } from './latest.ts';
import { replacedStatusOf, retireReplaced } from './replaced.ts';
import {
  activePrefix,
  holdsData,
  isReplacingData,
  recordLeftBehind,
  recordRestore,
  RESTORE_RECORD,
  sourceOf,
} from './restore-record.ts';
import { advanceRestore } from './restore.ts';
import type { BackupDefinition, RestoreSpec } from './spec.ts';
import { nameWayBack } from './way-back.ts';

export interface Backups {
  store: Store;
  status: StatusFields;
  /** Adds what follows from the data having served, or having failed to. */
  followApi(apiServer: Part, api: Part): void;
}

interface Foundations {
  store: Store;
  /** The name of the store's component, if it is the plane's own. */
  component: string;
  roots: Part<Roots>;
  sources?: Part<Sources>;
}

/** Backups and restores of a plane. Build the plane on the store that this returns, which follows its restores. */
export function addBackups(
  graph: PlaneGraph,
  definition: BackupDefinition,
  { store, component, roots, sources }: Foundations,
): Backups {
  const { backup, restore } = definition.resource.spec ?? {};
  const source = store.keyspace;
  if (!source) return { store, status: () => ({}), followApi() {} };
  const { running } = source;
  const own = running && { name: component, ephemeral: store.ephemeral };

  const backingUp = new Operation('backup', isBackingUp);
  const restoring = new Operation('restore', isReplacingData);
  // These two need nothing, so that a store that is down cannot keep the lock.
  const restoreRecords = restoring.addStep(graph, {
    name: 'restore-records',
    summary: 'the request for a restore, if there is a new one',
    converge: (context) => Promise.all([recordRestore(context, restore), recordLeftBehind(context)]),
  });
  const records = backingUp.addStep(graph, {
    name: 'backup-records',
    summary: 'the status of backups',
    needs: [restoreRecords],
    converge: (context): Promise<PlaneContext> => recordBackup(context, definition).then(() => context),
  });
  const restored = graph.add({
    name: 'key-prefix',
    summary: "the prefix of the plane's keys, which a restore replaces",
    needs: [records],
    async dryRun(context) {
      // In a dry run, the generation stands in for the prefix.
      const generation = Math.max(restore?.generation ?? 0, Number(RESTORED_PREFIX.get(context) ?? 0));
      await RESTORED_PREFIX.set(context, String(generation));
      return `/${generation}/`;
    },
    converge: (context) => restoredPrefixOnceWhole(context, restore),
  });
  const access = graph.add({
    name: 'store-access',
    summary: "a connection to the plane's etcd data, for backups",
    needs: source.needs.filter((part) => part !== running),
    converge: (context) => ({ keyspace: source.open(context), namespace: context.env.namespace }),
  });

  const whateverTheStore = [records, access, roots, ...(sources ? [sources] : [])];
  const needs = [...whateverTheStore, ...(running ? [running] : [])];
  const inputsOf = ({ use }: PlaneContext): BackupInputs => {
    const { services } = definition;
    if (!services) throw new Error('Only an operator takes and restores backups.');
    return {
      ...definition,
      services,
      keyspace: use(access).keyspace,
      roots: use(roots),
      files: sources && use(sources).contents,
    };
  };
  const restoreStep = restoring.addStep(graph, {
    name: 'restore',
    summary: restore
      ? `the data of ${sourceOf(restore) ?? 'a client'}, verified and then switched to`
      : 'no restore is asked for',
    needs: whateverTheStore,
    after: running && [running],
    async converge(context) {
      if (!RESTORE_RECORD.get(context) || !definition.services) return;
      const state = running && context.stateOf(running);
      await advanceRestore(context, { ...inputsOf(context), own: own && { ...own, state } });
      const { kept, message = '' } = replacedStatusOf(context, own) ?? {};
      // A command says this itself, and then withdraws its request.
      if (restore && sourceOf(restore) && (kept === 'SetAside' || kept === 'Lost'))
        context.notice({ type: 'StoreReplaced', reason: kept, message });
    },
  });
  if (backup) {
    backingUp.addStep(graph, {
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
    followApi(apiServer, api) {
      if (!definition.services) return;
      graph.add({
        name: 'replaced-data',
        summary: 'a backup of what a restore has replaced, once the new data has served',
        needs: [...whateverTheStore, api],
        after: [restoreStep],
        converge: (context) => retireReplaced(context, inputsOf(context)),
      });
      nameWayBack(graph, definition.resource, { store: source.needs, clients: [apiServer, api] });
    },
    status({ outputOf }) {
      const [facts, reached, keys] = [outputOf(records), outputOf(access), outputOf(roots)];
      if (!facts) return {};
      const { generation, phase, since, source: from, message, staging } = RESTORE_RECORD.get(facts) ?? {};
      const more = { latest: resolvedLatest(facts, generation), replaced: replacedStatusOf(facts, own) };
      return {
        backup: backupStatus(facts, definition),
        restore: phase && { generation, phase, since, source: from, message, staging, ...more },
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
function restoredPrefixOnceWhole(facts: FactReader, asked: RestoreSpec | undefined): string | undefined {
  if ((asked && !holdsData(facts)) || isReplacingData(facts))
    throw new Waiting('Restoring', 'waits for the restore');
  return RESTORED_PREFIX.get(facts);
}
