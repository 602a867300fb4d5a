import { messageOf, sentence } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../../../parts/environment.ts';
import { LOCK_HOLDER } from '../../../parts/operation.ts';
import { replaceRoots, type Roots } from '../../../parts/roots.ts';
import { KUBERNETES_VERSION, STORE_IDENTITY } from '../../../plane/facts.ts';
import type { Feature } from '../../../plane/feature.ts';
import { Job } from '../../../plane/operations/backups/job.ts';
import type { Keyspace } from '../../../plane/operations/backups/keyspace.ts';
import { activePrefix } from '../../../plane/operations/backups/restore-record.ts';
import type { PlaneSpec } from '../../../plane/spec.ts';
import { DEPLOYMENT, type Deployment } from '../../../runtime/pods/kinds.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { runsWorkloads } from '../nodes.ts';
import { type Copy, copyObjects, prepareStore } from './copy.ts';
import { type DatabaseAccess, readDatabase } from './database.ts';
import { keepOriginals, keptOriginals, putOriginalsBack, stopPrograms } from './originals.ts';
import {
  enterPhase,
  KUBEFLEX_RECORD,
  type KubeflexRecord,
  MIGRATION_CONDITION,
  type Phase,
  type Traits,
} from './record.ts';
import { CONTROLLERS, databaseOf, survey } from './survey.ts';

// The steps of a migration. Each records its phase before the next acts, and can be repeated after a kill.

const JOB = 'migration';
/** How long the plane may be down, apart from the copy, before it goes back to the database. */
const PATIENCE_MS = 3 * 60_000;
/** Waits with which our API server will not start by itself. */
const HOPELESS = ['ImagePull', 'PodsRefused'];

/** Parts whose last state says nothing about our API server. */
const NOT_IN_THE_WAY = /^(hook-|former-hooks|kubeflex-|pruning)/;

type MigrationJob = Job<number | void, Phase> & { progress?: string };

const jobOf = ({ jobs }: PlaneEnvironment): MigrationJob | undefined =>
  jobs.get(JOB) as MigrationJob | undefined;
const migrating = (message: string): Waiting => new Waiting('Migrating', message);

export class Migration {
  constructor(
    private readonly plane: ControlPlane,
    private readonly record: KubeflexRecord,
    private readonly inCluster: boolean,
  ) {}

  /** For a plane that is as KubeFlex left it: begins a migration that is asked for and passes every check. */
  addStart(graph: PlaneGraph, namespace: Part): void {
    const { spec, metadata } = this.plane;
    const { phase, failure } = this.record;
    if (spec.migrateTo !== 'etcd' && phase === 'AsItIs') return;
    graph.add({
      name: 'migration',
      summary: "the plane's version, settings, keys and database, before anything is changed",
      condition: MIGRATION_CONDITION,
      needs: [namespace],
      converge: async (context) => {
        await endJob(context);
        if (spec.migrateTo !== 'etcd') return enterPhase(context, 'AsItIs');
        if (failure && failure.generation === metadata.generation) {
          throw new Stalled(
            'MigrationFailed',
            `${sentence(failure.message)} The plane is on its database, and has lost nothing. To try again: planeyard migrate ${metadata.name}`,
          );
        }
        const access = await this.accessOf(context);
        const { traits } = await survey(access.client, this.plane)
          .then((found) => readDatabase(found.database, access, () => found))
          .catch((cause: unknown) => {
            throw new Stalled('MigrationRefused', `${sentence(messageOf(cause))} Nothing was changed.`, {
              cause,
            });
          });
        await KUBEFLEX_RECORD.set(context, { phase: 'Preparing', traits });
        throw migrating('starting etcd');
      },
    });
  }

  /** The plane that takes the place of KubeFlex's. Until it serves, it does nothing else that the spec asks for. */
  specOf(own: PlaneSpec, traits: Traits): PlaneSpec {
    const same: PlaneSpec = {
      ...own,
      exposure: own.exposure ?? traits.exposure,
      // Ours would fill in the aggregated ClusterRoles, and so give rights that nobody had before.
      controllers: runsWorkloads(this.plane) ? own.controllers : CONTROLLERS,
      features: [...own.features, likeKubeflex(traits)],
    };
    if (this.record.phase === 'Done') return same;
    const idle = { replicas: 0 };
    return {
      ...same,
      features: [...same.features, this.steps()],
      version: traits.version,
      sleep: undefined,
      sleepAfter: undefined,
      backups: { ...own.backups, resource: { ...own.backups.resource, spec: {} } },
      turnsClientsAway: true,
      controllerManager: { ...own.controllerManager, ...idle },
      scheduler: own.scheduler && { ...own.scheduler, ...idle },
    };
  }

  /** For a migrated plane. A request that is refused stays so, or it would discard writes at a time that nobody chose. */
  addUndo(graph: PlaneGraph): void {
    const { spec, metadata } = this.plane;
    if (spec.migrateTo !== 'postgresql') return;
    graph.add({
      name: 'migration',
      summary: "a check of KubeFlex's database, before the plane goes back to it",
      condition: MIGRATION_CONDITION,
      converge: async (context) => {
        const { failure } = this.record;
        if (failure && failure.generation === metadata.generation) {
          throw new Stalled(
            'MigrationRefused',
            `${sentence(failure.message)} The plane stays on etcd. To try again: planeyard migrate ${metadata.name} --undo`,
          );
        }
        const holder = LOCK_HOLDER.get(context);
        if (holder) return this.giveUp(context, 'Done', `its ${holder} must end first`);
        await this.keptDatabase(context)
          .then(async (database) => readDatabase(database, await this.accessOf(context), () => {}))
          .catch((error: unknown) => this.giveUp(context, 'Done', messageOf(error)));
        await enterPhase(context, 'GoingBack', { failure: undefined });
        throw migrating('going back to the database');
      },
    });
  }

  /** Never ready, so that nothing is pruned while some of KubeFlex's objects still have our label. */
  addGoingBack(graph: PlaneGraph): Part {
    return graph.add({
      name: 'migration',
      summary: "KubeFlex's objects, put back",
      converge: async (context) => {
        await endJob(context);
        await putOriginalsBack(context, this.plane);
        await Promise.all([
          KUBERNETES_VERSION.clear(context),
          STORE_IDENTITY.clear(context),
          KUBEFLEX_RECORD.set(context, { phase: 'AsItIs', failure: this.record.failure }),
        ]);
        throw migrating("starting KubeFlex's API server");
      },
    });
  }

  private steps(): Feature {
    const { phase } = this.record;
    return {
      addRequirement: phase === 'Preparing' ? undefined : (graph) => this.addWatchdog(graph),
      fillStore: (graph, { store: { keyspace }, roots }) =>
        graph.add({
          name: 'migration',
          summary: "a copy in etcd of the objects in KubeFlex's database",
          needs: [roots, ...(keyspace?.needs ?? [])],
          converge: (context) => {
            if (!keyspace || phase === 'Starting') return undefined;
            const inputs = [context, keyspace.open(context), context.use(roots)] as const;
            return phase === 'Preparing' ? this.prepare(...inputs) : this.copy(...inputs);
          },
        }),
      install: (graph, { apiServer }) =>
        void graph.add({
          name: 'migration-end',
          summary: 'the end of the migration, once the new API server is ready for clients',
          needs: [apiServer],
          converge: async (context) => {
            const downMs = Date.now() - Date.parse(this.record.stoppedAt ?? '');
            await enterPhase(context, 'Done', { downtimeSeconds: Math.ceil(downMs / 1000) || undefined });
            throw migrating('letting clients in');
          },
        }),
    };
  }

  private async prepare(context: PlaneContext, keyspace: Keyspace, roots: Roots): Promise<never> {
    const { client } = await this.accessOf(context);
    // Again, since the Deployments and the spec may have been edited while etcd started.
    const found = await survey(client, this.plane).catch((error: unknown) =>
      this.giveUp(context, 'AsItIs', messageOf(error)),
    );
    if (Object.entries(found.roots).some(([key, text]) => roots.entries[key] !== text)) {
      await replaceRoots(context, roots.secret, { ...roots.entries, ...found.roots });
      throw migrating("taking up the plane's keys");
    }
    await this.outcomeOf(context, keyspace, found.database, prepareStore);
    await keepOriginals(context, found.originals);
    await enterPhase(context, 'Copying', { traits: found.traits, stoppedAt: new Date().toISOString() });
    throw migrating("stopping KubeFlex's API server");
  }

  private async copy(context: PlaneContext, keyspace: Keyspace, roots: Roots): Promise<never> {
    const database = await this.keptDatabase(context);
    await stopPrograms(context, 'theirs');
    const objects = await this.outcomeOf(context, keyspace, database, (copy) =>
      copyObjects(copy, roots.text('encryption.key')),
    );
    await enterPhase(context, 'Starting', { objects: objects ?? undefined });
    throw migrating('starting the API server');
  }

  /** Throws `Waiting` until this phase's job has ended. */
  private async outcomeOf(
    context: PlaneContext,
    keyspace: Keyspace,
    database: URL,
    work: (copy: Copy) => Promise<number | void>,
  ): Promise<number | void> {
    const { phase } = this.record;
    const { env } = context;
    let job = jobOf(env);
    if (job?.purpose !== phase) {
      await endJob(context);
      const access = await this.accessOf(context);
      const prefix = activePrefix(context, keyspace.first);
      const onProgress = (progress: string): void => {
        if (job) job.progress = progress;
        env.wake();
      };
      job = new Job(context, phase, ({ signal, holding }) => {
        const etcd = holding(keyspace.connect());
        return work({ database, access: { ...access, signal }, keyspace, etcd, prefix, onProgress });
      });
      env.jobs.set(JOB, job);
    }
    const { outcome, progress = 'reading the database' } = job;
    if (!outcome) throw migrating(progress);
    // A job that the operator's stop cut short has not failed.
    context.signal.throwIfAborted();
    await endJob(context);
    if ('result' in outcome) return outcome.result;
    return this.giveUp(context, phase === 'Preparing' ? 'AsItIs' : 'GoingBack', outcome.problem);
  }

  /** While the plane is down, sends it back to the database if ours cannot start. */
  private addWatchdog(graph: PlaneGraph): Part {
    const { spec, status } = this.plane;
    return graph.add({
      name: 'migration-limit',
      summary: "a rollback to KubeFlex's database, if the new API server does not start",
      converge: async (context) => {
        if (spec.migrateTo === 'postgresql') return this.giveUp(context, 'GoingBack', 'it was cancelled');
        if (this.record.phase === 'Starting' && (await hasReturned(context))) {
          await enterPhase(context, 'Copying');
          throw migrating("stopping KubeFlex's API server again");
        }
        const problems = (status?.parts ?? []).filter(
          ({ name, state }) => !['Ready', 'Blocked'].includes(state) && !NOT_IN_THE_WAY.test(name),
        );
        const hopeless = problems.find(
          ({ state, reason = '' }) => state === 'Stalled' || HOPELESS.includes(reason),
        );
        const deadline = deadlineOf(context.env);
        context.wakeAt(deadline);
        const late = deadline.getTime() <= Date.now() ? problems[0] : undefined;
        const problem = hopeless ?? late;
        if (problem) await this.giveUp(context, 'GoingBack', `${problem.name}: ${problem.message}`);
        return undefined;
      },
    });
  }

  private async giveUp(context: PlaneContext, phase: Phase, message: string): Promise<never> {
    await enterPhase(context, phase, {
      failure: { generation: this.plane.metadata.generation ?? 0, message },
    });
    throw migrating(`giving up: ${message}`);
  }

  private async keptDatabase(context: PlaneContext): Promise<URL> {
    const [apiServer] = await keptOriginals(context, this.plane);
    return databaseOf(apiServer as unknown as Deployment);
  }

  private async accessOf({ env, signal }: PlaneContext): Promise<DatabaseAccess> {
    return { client: (await env.targets.openCluster(HOST)).client, inCluster: this.inCluster, signal };
  }
}

/** What a migrated plane's clients and objects go on expecting. */
function likeKubeflex({ names }: Traits): Feature {
  return {
    prepare: () => ({
      names: () => names,
      // Its data has Endpoints for the Service `kubernetes`, which would name the old pod for ever.
      flags: () => ({ 'endpoint-reconciler-type': 'lease', 'advertise-address': undefined }),
    }),
  };
}

/** KubeFlex's operator makes its API server again if it is scaled up, and that may have taken writes. */
async function hasReturned({ env }: PlaneContext): Promise<boolean> {
  const stored = await env.targets.host.read({
    ...DEPLOYMENT,
    namespace: env.namespace,
    name: 'kube-apiserver',
  });
  return stored !== undefined && stored.metadata.labels?.[OWNER_LABEL] === undefined;
}

const deadlines = new WeakMap<PlaneEnvironment, Date>();

/** It is not stored, since time in which no operator ran must not count. Nor does that of the copy. */
function deadlineOf(env: PlaneEnvironment): Date {
  const isCopying = jobOf(env) !== undefined && !jobOf(env)?.outcome;
  const deadline = (isCopying ? undefined : deadlines.get(env)) ?? new Date(Date.now() + PATIENCE_MS);
  deadlines.set(env, deadline);
  return deadline;
}

async function endJob({ env }: PlaneContext): Promise<void> {
  await jobOf(env)?.stop();
  env.jobs.delete(JOB);
  deadlines.delete(env);
}
