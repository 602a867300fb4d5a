import { sameJson } from '../../../base/digest.ts';
import { messageOf, sentence } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { FactReader } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { revisionOf } from '../../../etcd/fill.ts';
import { UnreachableError } from '../../../etcd/grpc.ts';
import { restoredPrefix } from '../../../etcd/tenants.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { Operation, type OperationContext } from '../../../parts/operation.ts';
import { ETCD_FENCED, STORE_IDENTITY } from '../../facts.ts';
import type { Plane } from '../../feature.ts';
import type { Layout, StoreSpec } from '../../spec.ts';
import type { SharedStore, SharedStores } from '../../stores/shared-store.ts';
import type { Store } from '../../stores/store.ts';
import { Job } from '../backups/job.ts';
import type { Keyspace, KeyspaceSource } from '../backups/keyspace.ts';
import { activePrefix, isReplacingData, REPLACED } from '../backups/restore-record.ts';
import { Attempt } from './attempt.ts';
import { ownEtcdControl, tenancyControl } from './control.ts';
import { decide, endMove, isHeldByRestore, isUnderWay } from './decisions.ts';
import { removeLeftovers } from './leftovers.ts';
import { addReturn, nameReturn } from './lost-store.ts';
import { fits, type MirrorDefinition, raiseStore, type Side } from './mirror.ts';
import {
  dataStoreAt,
  describePlace,
  LEFTOVERS,
  mayResumeOnOld,
  MOVE_RECORD,
  type MoveRecord,
  OWN_ETCD,
  type Place,
  wouldEndLaterUndo,
} from './record.ts';

export interface MoveDefinition {
  /** For the commands in messages. */
  plane: string;
  /** As they were when the reconcile began. */
  facts: FactReader;
  present: Place;
  wanted: Place;
  storeAt(place: Place): StoreSpec;
  stores: SharedStores;
}

/** What a move needs of the plane around it. */
export interface Surroundings extends Pick<Plane, 'store' | 'roots' | 'namespace' | 'api'> {
  /** The common names of the API servers, at the plane's own etcd. */
  clients: string[];
  addStore(graph: PlaneGraph, store: StoreSpec, after: Part): Store;
}

const FAILURES_BEFORE_STALL = 2;
const RESEALING = 'move-reseal';

const operation = new Operation('move', isUnderWay);
const moving = (message: string): Waiting => new Waiting('Moving', message);
const waitsForRestore = (): Waiting => new Waiting('TakingTurns', 'the move waits for the restore to end');

/** The parts that take a plane to the store that its spec asks for. Which there are depends on the recorded phase. */
export class Move {
  private readonly record?: MoveRecord;
  /** The plane's other parts must wait for this one, which may give it another store. */
  readonly decided: Part;

  constructor(
    private readonly graph: PlaneGraph,
    private readonly definition: MoveDefinition,
    private readonly layout: Layout,
  ) {
    const { facts, present, wanted } = definition;
    this.record = MOVE_RECORD.get(facts);
    this.decided = operation.addStep(graph, {
      name: 'move-record',
      summary: 'the phase of the move between stores',
      converge: (context) => decide(context, { present, wanted, etcd: layout.workload('etcd').name }),
    });
  }

  /** Call it once every component has been added. */
  addSteps(plane: Surroundings): void {
    const { graph, record } = this;
    const { facts, present, wanted } = this.definition;
    if (LEFTOVERS.get(facts)) {
      graph.add({
        name: 'old-store',
        summary: "the removal of the plane's data from its former store",
        needs: [plane.api],
        converge: (context) => removeLeftovers(context, this.layout),
      });
    }
    if (record?.phase === 'Resuming') return this.addResuming(plane, record);
    if (ETCD_FENCED.get(facts) && record?.phase !== 'Fenced') return this.addUnfencing(plane);
    if (record?.phase === 'Switched') return this.addEnd(plane, record);
    if (record?.phase === 'Overtaken') return this.addResealing(plane, record);
    if (record?.other === wanted && present !== wanted) return this.addCopy(plane, record);
    if (!record && present === wanted) return;
    this.addStep([], () => {
      throw moving(record ? 'calling the move off' : `preparing ${describePlace(wanted)}`);
    });
  }

  /** Never ready, so that the plane is not Ready before it is where its spec says. */
  private addStep(needs: Part[], step: (context: OperationContext) => Promise<void>): void {
    operation.addStep(this.graph, {
      name: 'move',
      summary: `the plane's data in ${describePlace(this.definition.wanted)}`,
      needs: [this.decided, ...needs],
      converge: async (context) => {
        // Otherwise another reconcile follows, with the parts of the new phase.
        if (sameJson(MOVE_RECORD.get(context), this.record)) await step(context);
        throw moving('taking the next step');
      },
    });
  }

  private addCopy(plane: Surroundings, record: MoveRecord): void {
    const { present, wanted } = this.definition;
    const after = wanted === OWN_ETCD ? plane.namespace : this.addTargetCheck(plane.namespace);
    const next = this.addOtherStore('new-', plane, record, after);
    const [from, to] = [keyspaceOf(plane.store), keyspaceOf(next)];
    const progress = (attempt?: Attempt): Waiting =>
      moving(`to ${describePlace(wanted)}: ${attempt?.progress ?? 'starting'}`);

    if (record.phase === 'Fenced')
      return this.addStep([], (context) => Promise.reject(progress(Attempt.of(context))));
    if (mayResumeOnOld(this.definition.facts, record)) addReturn(this.graph, operation, from.needs, record);
    this.addStep([plane.roots, ...from.needs, ...to.needs], async (context) => {
      if (isHeldByRestore(context)) throw waitsForRestore();
      if (wouldEndLaterUndo(context, record)) {
        throw new Stalled(
          'MoveFailed',
          `a restore has set etcd's files aside since, and moving would delete them. To give them up, cancel the move and ask for it again. ${this.wayBack()}`,
        );
      }
      let attempt = Attempt.of(context);
      if (attempt?.problem !== undefined) await this.requireTimeToRetry(context, attempt, to.open(context));
      await context.lock();
      // An API server that still reads the store would see its keys deleted, and tell its watchers.
      if (record.turnedBack) await context.stop('clients');
      // The copy empties the old store.
      if (record.left) return MOVE_RECORD.set(context, { ...record, left: undefined });
      if (!attempt || attempt.problem !== undefined) {
        const source = await this.sideOf(context, plane, from, present);
        const target = await this.sideOf(context, plane, to, wanted);
        const identity = STORE_IDENTITY.get(context);
        const replaced = replacedIn(context, target);
        attempt = new Attempt(
          context,
          { source, target, identity, replaced },
          attempt ? attempt.failures + 1 : 0,
        );
      }
      if (attempt.isPrepared) {
        if (attempt.mirror.isSourceFull) await context.stop('clients');
        await Promise.all([
          MOVE_RECORD.set(context, { ...record, phase: 'Fenced' }),
          ETCD_FENCED.set(context, present === OWN_ETCD || undefined),
        ]);
        attempt.finish(context);
      }
      throw progress(attempt);
    });
  }

  /** Nothing is made in a DataStore, or for it, until it takes tenants. */
  private addTargetCheck(namespace: Part): Part {
    const { wanted } = this.definition;
    return this.graph.add({
      name: 'new-store',
      summary: `${describePlace(wanted)}, ready for a tenant`,
      needs: [namespace],
      converge: async () => {
        try {
          const { problem } = await this.open(wanted, true);
          if (problem) throw new Waiting('StoreNotReady', problem);
        } catch (error) {
          if (!(error instanceof Waiting)) throw error;
          throw new Waiting(error.reason, `${sentence(error.message)} ${this.wayBack()}`);
        }
      },
    });
  }

  private async requireTimeToRetry(context: PlaneContext, attempt: Attempt, target: Keyspace): Promise<void> {
    const { plane, wanted } = this.definition;
    const time = await attempt.retreat();
    const { unfit } = attempt.mirror;
    if (time <= new Date() || (unfit !== undefined && fits(unfit, await target.room()))) return;
    context.wakeAt(time);
    const cause = sentence(`cannot move to ${describePlace(wanted)}: ${attempt.problem}`);
    if (unfit !== undefined) {
      const resize = `planeyard resize ${wanted === OWN_ETCD ? plane : wanted} --quota SIZE`;
      throw new Stalled('StoreTooSmall', `${cause.slice(0, -1)} (${resize}). ${this.wayBack()}`);
    }
    const Failure = attempt.failures < FAILURES_BEFORE_STALL ? Waiting : Stalled;
    throw new Failure('MoveFailed', `${cause} It is tried again. ${this.wayBack()}`);
  }

  private wayBack(): string {
    const { plane, present } = this.definition;
    return `Meanwhile the plane stays on ${describePlace(present)}, with all its data. Cancel the move with: planeyard move ${plane} --to ${present}`;
  }

  private addResuming(plane: Surroundings, record: MoveRecord): void {
    const from = keyspaceOf(plane.store);
    // It is kept for the next attempt.
    if (record.other === OWN_ETCD) this.addOtherStore('new-', plane, record, plane.namespace);
    this.addStep([plane.roots, ...from.needs], async (context) => {
      await this.unfence(context, plane);
      await MOVE_RECORD.set(context, { ...record, phase: 'Preparing' });
    });
  }

  /** For an etcd that a restore set aside with its fence, and that an undo has brought back. */
  private addUnfencing(plane: Surroundings): void {
    this.addStep([plane.roots, ...keyspaceOf(plane.store).needs], (context) => this.unfence(context, plane));
  }

  private async unfence(context: PlaneContext, plane: Surroundings): Promise<void> {
    // The fence may be on a store that is being set aside.
    if (isReplacingData(context)) throw waitsForRestore();
    const { control, prefix } = await this.sideOf(
      context,
      plane,
      keyspaceOf(plane.store),
      this.definition.present,
    );
    await control.unfence(prefix);
    await ETCD_FENCED.clear(context);
  }

  /** The old store stays as it is until every API server serves from the new. */
  private addEnd(plane: Surroundings, record: MoveRecord): void {
    const { graph, definition } = this;
    const { credentials } = plane.store;
    const apiServers = graph
      .tagged('component')
      .filter(({ name }) => graph.parts.get(name)?.needs?.some((need) => need.name === credentials.name));
    if (record.other === OWN_ETCD) this.addOtherStore('old-', plane, record, plane.namespace);
    if (mayResumeOnOld(definition.facts, record))
      nameReturn(graph, keyspaceOf(plane.store).needs, definition.plane, record.other);
    graph.add({
      name: 'old-data',
      summary: `the data in ${describePlace(record.other)}, kept until the plane has served from the new store`,
      // Ready says what the API server lacks.
      condition: 'MoveReady',
      converge() {
        throw new Waiting(
          'Switching',
          `writes are refused until the API server runs on ${describePlace(definition.present)}. If it cannot, go back with: planeyard move ${definition.plane} --to ${record.other}`,
        );
      },
    });
    this.addStep([plane.api, ...apiServers], async (context) => {
      const isOvertaken = ((await this.revisionAt(record.other)) ?? 0) >= (record.sealedAt ?? Infinity);
      await (isOvertaken
        ? MOVE_RECORD.set(context, { ...record, phase: 'Overtaken' })
        : endMove(context, record));
    });
  }

  /**
   * The old store's other tenants have taken its revision past the new store's, so the old API server may have given
   * out resource versions from which a watch would miss events. Every watch is ended, and made to list again.
   */
  private addResealing(plane: Surroundings, record: MoveRecord): void {
    const source = keyspaceOf(plane.store);
    this.addStep(source.needs, async (context) => {
      if (isHeldByRestore(context)) throw waitsForRestore();
      await context.lock();
      await context.stop('clients');
      const { jobs } = context.env;
      const keyspace = source.open(context);
      const prefix = activePrefix(context, keyspace.first);
      const job =
        (jobs.get(RESEALING) as Job<void, undefined> | undefined) ??
        new Job(context, undefined, async ({ holding }) => {
          const revision = (await this.revisionAt(record.other)) ?? 0;
          await raiseStore({ keyspace, prefix }, holding(keyspace.connect()), revision);
          await keyspace.seal(prefix);
        });
      jobs.set(RESEALING, job);
      if (!job.outcome) throw moving("raising the new store's revision past the old one's");
      jobs.delete(RESEALING);
      if ('problem' in job.outcome) throw new Error(job.outcome.problem);
      await endMove(context, record);
    });
  }

  /** Undefined for the plane's own etcd, which stands still behind its fence, and for a store that is down. */
  private async revisionAt(place: Place): Promise<number | undefined> {
    if (place === OWN_ETCD) return undefined;
    try {
      return await revisionOf((await this.open(place, false)).etcd, '/');
    } catch (error) {
      if (error instanceof UnreachableError || error instanceof Waiting) return undefined;
      throw new Error(`${describePlace(place)}: ${messageOf(error)}`, { cause: error });
    }
  }

  private addOtherStore(prefix: string, plane: Surroundings, record: MoveRecord, after: Part): Store {
    const spec = { ...this.definition.storeAt(record.other), generation: record.otherGeneration };
    return this.graph.aside(prefix, (graph) =>
      plane.addStore(graph, spec.kind === 'shared' ? { ...spec, isNext: true } : spec, after),
    );
  }

  private async sideOf(
    context: PlaneContext,
    { roots, clients }: Surroundings,
    source: KeyspaceSource,
    place: Place,
  ): Promise<Side> {
    const keyspace = source.open(context);
    const control =
      place === OWN_ETCD
        ? ownEtcdControl(keyspace, context.use(roots), clients)
        : tenancyControl((await this.open(place, false)).etcd, context.env.id);
    const isPresent = place === this.definition.present;
    return { keyspace, control, prefix: isPresent ? activePrefix(context, keyspace.first) : keyspace.first };
  }

  private open(place: Place, firstUse: boolean): Promise<SharedStore> {
    return this.definition.stores.open(dataStoreAt(place) ?? '', { firstUse });
  }
}

/** What `restore --undo` would bring back goes along, if the store has the only copy. */
function replacedIn(facts: FactReader, target: Side): MirrorDefinition['replaced'] {
  const { prefix, store, backup, generation = 0 } = REPLACED.get(facts) ?? {};
  return prefix && !store && !backup
    ? { from: prefix, to: restoredPrefix(target.prefix, generation) }
    : undefined;
}

function keyspaceOf({ keyspace }: Store): KeyspaceSource {
  if (!keyspace) throw new Error('A plane cannot move to or from a store that the operator never contacts.');
  return keyspace;
}
