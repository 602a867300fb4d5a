import { digestOf, sameJson } from '../../../base/digest.ts';
import { messageOf } from '../../../base/errors.ts';
import { factsOf } from '../../../engine/facts.ts';
import type { Notice, Part } from '../../../engine/graph.ts';
import { isReady } from '../../../engine/managed.ts';
import type { PartState } from '../../../engine/part-state.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from '../../../parts/environment.ts';
import { LOCK_HOLDER, STOPPED_COMPONENTS } from '../../../parts/operation.ts';
import { LONGEST_WAKE_MS } from '../../../runtime/door.ts';
import { DIVERTED } from '../../../runtime/facts.ts';
import type { Plane, ReasonToStayAwake } from '../../feature.ts';
import type { PlaneSpec } from '../../spec.ts';
import { liveReaders } from '../backups/readers.ts';
import { ASLEEP } from '../sleep.ts';
import { addDoor, type DoorDefinition } from './door.ts';
import { IDLE, IN_USE, WAKE_ANNOTATION, WAKING } from './names.ts';
import { IDLE_RECORD, type IdleRecord, isIdle } from './record.ts';
import { type Counts, countsOf, reasonToStayAwake } from './usage.ts';

const LOOK_MS = { least: 200, most: 60_000 };
const DIVERT_LOOK_MS = 100;
const LONGEST_CLOSING_MS = 30_000;
/** Each try at a door that cannot be reached may cost some connections. */
const DOOR_RETRY_MS = 3_600_000;
/** Nothing of an idle plane runs, and all else that concerns it gives an event. */
const IDLE_RESYNC_MS = 600_000;

/** What the parts of an idle plane wait for, with its store running for a backup or not. */
const WHILE_IDLE = [IDLE, 'Stopping', 'Stopped', 'Starting'];

/** What this operator has seen of a plane's use. Another starts anew, and so waits the whole time again. */
interface Observed {
  /** Of each API server, with when the youngest started. */
  counts?: [number, ...Counts[]];
  quietSince: number;
  /** An edit, or `planeyard wake`, starts the time anew. */
  asked?: string;
  lookedAt: number;
  obstacle?: ReasonToStayAwake;
  /** Since when only the door has taken new connections. */
  divertedAt?: number;
  doorFailed?: { at: number; asked: string };
}

const observations = new WeakMap<PlaneEnvironment, Observed>();

function observedOf({ env }: PlaneContext): Observed {
  const observed = observations.get(env) ?? { quietSince: 0, lookedAt: 0 };
  observations.set(env, observed);
  return observed;
}

function enter(context: PlaneContext, record: Omit<IdleRecord, 'since'>): Promise<void> {
  return IDLE_RECORD.set(context, { ...record, since: new Date().toISOString() });
}

/** Stops a plane that nobody uses, and starts it again for a request. None of this is in the spec, and Ready stays True. */
export class Idleness {
  /** All that runs or has an address comes after it, so that a plane starts in the reconcile that hears the knock. */
  readonly woken: Part;
  private readonly asked: string;

  /** Undefined for a plane that cannot go idle, and is not coming back from it. */
  static of(graph: PlaneGraph, spec: PlaneSpec): Idleness | undefined {
    const isConcerned = spec.sleepAfter ?? IDLE_RECORD.get(factsOf(spec.backups.resource));
    return isConcerned && new Idleness(graph, spec);
  }

  private constructor(
    private readonly graph: PlaneGraph,
    private readonly spec: PlaneSpec,
  ) {
    const { resource } = spec.backups;
    this.asked = digestOf([resource.spec, resource.metadata.annotations?.[WAKE_ANNOTATION]]).slice(0, 16);
    this.woken = graph.add({
      name: 'wake',
      summary: 'a start when it is idle and gets a request, or its spec changes',
      // Any edit would wake it.
      dryRun: (context) => (isIdle(context) ? this.wake(context, { episode: '', asked: '' }) : undefined),
      converge: (context) => this.wakeIfAsked(context),
    });
  }

  /** Call it last: a plane goes idle only while all the parts before are ready. */
  addSteps(definition: DoorDefinition): void {
    const { graph } = this;
    const { api, apiServer, endpoint, roots } = definition.plane;
    addDoor(graph, definition);
    const others = [...graph.parts.values()].filter(({ condition }) => !condition);
    const allReady = (context: PlaneContext): boolean =>
      others.every((part) => context.stateOf(part)?.state === 'Ready');
    const use = graph.add({
      name: 'use',
      summary: 'a check for recent user requests',
      needs: [api, apiServer, endpoint, roots],
      after: others,
      converge: (context) => this.closeIfUnused(context, definition.plane, allReady(context)),
    });
    graph.add({
      name: 'idle',
      summary: `its stop after ${this.spec.sleepAfter?.text} with no request`,
      after: [use],
      converge: async (context) => {
        const record = IDLE_RECORD.get(context);
        if (record?.phase === 'Closing' && context.stateOf(use)?.state !== 'Ready')
          await this.wake(context, record);
        if (record?.phase === 'Waking' && allReady(context)) await IDLE_RECORD.clear(context);
        const notice = this.noticeOf(context);
        if (notice) context.notice({ type: IDLE, status: 'False', ...notice });
      },
    });
  }

  private async wakeIfAsked(context: PlaneContext): Promise<void> {
    const record = IDLE_RECORD.get(context);
    // The door of a plane that was put to sleep says so, and its time to wake counts from the end of that.
    if (Boolean(this.spec.sleep) !== (record?.episode === ASLEEP))
      return this.wake(context, { episode: this.spec.sleep ? ASLEEP : '', asked: '' });
    if (!record || record.phase === 'Waking') return;
    if (record.asked !== this.asked || (await context.env.runtime.doorway.wasKnockedAt(record.episode)))
      await this.wake(context, record);
  }

  /** In one write. */
  private async wake(context: PlaneContext, record: Pick<IdleRecord, 'episode' | 'asked'>): Promise<void> {
    const releases = LOCK_HOLDER.get(context) === 'sleep' && !this.spec.sleep;
    Object.assign(observedOf(context), { counts: undefined, divertedAt: undefined, lookedAt: 0 });
    await Promise.all([
      enter(context, { ...record, phase: 'Waking' }),
      DIVERTED.clear(context),
      releases && LOCK_HOLDER.clear(context),
      releases && STOPPED_COMPONENTS.clear(context),
    ]);
  }

  private async closeIfUnused(context: PlaneContext, plane: Plane, allReady: boolean): Promise<void> {
    const { sleepAfter, backups, move } = this.spec;
    const record = IDLE_RECORD.get(context);
    if (!sleepAfter || (record && record.phase !== 'Closing')) return;
    const isSettled = (): boolean =>
      allReady &&
      isReady(backups.resource) &&
      !move &&
      !LOCK_HOLDER.get(context) &&
      !context.use(plane.roots).rotation.stage &&
      liveReaders(context, backups.resource).length === 0;
    if (record) return this.stopIfStillUnused(context, plane, record, isSettled);

    const observed = observedOf(context);
    if (observed.asked !== this.asked) Object.assign(observed, { asked: this.asked, quietSince: Date.now() });
    const pauseMs = Math.min(Math.max(sleepAfter.ms / 10, LOOK_MS.least), LOOK_MS.most);
    const nextLook = (): number => {
      const due = observed.quietSince + sleepAfter.ms;
      return Math.min(observed.lookedAt + pauseMs, due > observed.lookedAt ? due : Infinity);
    };
    if (Date.now() >= nextLook()) {
      await this.look(context, plane);
      if (observed.lookedAt >= observed.quietSince + sleepAfter.ms && isSettled())
        return enter(context, { phase: 'Closing', episode: new Date().toISOString(), asked: this.asked });
    }
    context.wakeAt(new Date(nextLook()));
  }

  /** A connection from before the door was shut still leads to the API server, so use is looked for once more. */
  private async stopIfStillUnused(
    context: PlaneContext,
    plane: Plane,
    record: IdleRecord,
    isSettled: () => boolean,
  ): Promise<void> {
    const { doorway } = context.env.runtime;
    const observed = observedOf(context);
    if (!observed.counts || !isSettled()) return this.wake(context, record);
    if (!observed.divertedAt && (await doorway.divert(context, context.use(plane.endpoint))))
      observed.divertedAt = Date.now();
    if (!observed.divertedAt && Date.now() > Date.parse(record.since) + LONGEST_CLOSING_MS) {
      observed.doorFailed = { at: Date.now(), asked: this.asked };
      return this.wake(context, record);
    }
    const next = observed.divertedAt ? observed.divertedAt + doorway.settleMs : Date.now() + DIVERT_LOOK_MS;
    if (Date.now() < next) return context.wakeAt(new Date(next));

    const { quietSince } = observed;
    await this.look(context, plane);
    if (observed.quietSince !== quietSince || !isSettled() || (await doorway.wasKnockedAt(record.episode)))
      return this.wake(context, record);
    await Promise.all([
      enter(context, { ...record, phase: 'Idle' }),
      LOCK_HOLDER.set(context, 'sleep'),
      STOPPED_COMPONENTS.set(context, 'all'),
    ]);
  }

  /** Whatever cannot be seen counts as use. */
  private async look(context: PlaneContext, { api, apiServer, endpoint, store }: Plane): Promise<void> {
    const { use, signal, env } = context;
    const { client } = use(api).plane;
    const observed = observedOf(context);
    const { counts: before, doorFailed } = observed;
    try {
      const hasFailed = doorFailed?.asked === this.asked && Date.now() < doorFailed.at + DOOR_RETRY_MS;
      observed.obstacle =
        (store.ephemeral ? KEEPS_NO_DATA : undefined) ??
        (await reasonToStayAwake(client, this.spec.features, signal)) ??
        (hasFailed || !(await env.runtime.doorway.isInReach(use(endpoint))) ? NO_DOOR : undefined);
      if (!observed.obstacle) {
        // Last, so that as little time as possible passes between this and a stop.
        const routes = await env.runtime.doorway.replicas(use(endpoint));
        const counts = await Promise.all(routes.map((route) => countsOf(client, route, signal)));
        if (counts.length === 0) throw new Error('none runs');
        observed.counts = [use(apiServer).live?.startedAt ?? 0, ...counts];
        if (counts.some(({ begun, ended }) => begun !== ended)) observed.obstacle = OPEN_REQUEST;
      }
    } catch (error) {
      const message = `its API server does not report whether it is in use: ${messageOf(error)}`;
      observed.obstacle = { reason: 'UseUnknown', message };
    }
    observed.lookedAt = Date.now();
    if (observed.obstacle || !sameJson(before, observed.counts)) observed.quietSince = observed.lookedAt;
  }

  private noticeOf(context: PlaneContext): Omit<Notice, 'type'> | undefined {
    const { sleep, sleepAfter } = this.spec;
    const record = IDLE_RECORD.get(context);
    if (sleep) return { reason: ASLEEP, message: 'No request wakes it while spec.sleep is true.' };
    if (record?.phase === 'Idle') {
      return {
        status: 'True',
        reason: 'Unused',
        message: `Nothing runs, since it had no request for ${sleepAfter?.text}. The next one wakes it.`,
        excuses: ({ state, reason = '' }) => state === 'Waiting' && WHILE_IDLE.includes(reason),
        resyncMs: IDLE_RESYNC_MS,
      };
    }
    if (record?.phase === 'Waking') {
      const end = new Date(Date.parse(record.since) + LONGEST_WAKE_MS);
      if (end > new Date()) context.wakeAt(end);
      // After an edit, Ready says as ever when that is rolled out.
      const isOrdinary = record.asked === this.asked && end > new Date();
      const isStarting = ({ state }: PartState): boolean => state !== 'Stalled';
      return {
        reason: WAKING,
        message: 'It is starting again.',
        excuses: isOrdinary ? isStarting : undefined,
      };
    }
    if (!sleepAfter) return undefined;
    const { obstacle } = observedOf(context);
    return obstacle
      ? { reason: obstacle.reason, message: `It stays awake, since ${obstacle.message}.` }
      : { reason: IN_USE, message: `It goes idle after ${sleepAfter.text} with no request.` };
  }
}

const OPEN_REQUEST = {
  reason: IN_USE,
  message: 'a watch, exec, port-forward or other request of a user is open',
};
const KEEPS_NO_DATA = {
  reason: 'EphemeralStorage',
  message: 'its etcd would lose its data if it were stopped',
};
const NO_DOOR = {
  reason: 'NoDoor',
  message:
    'its Service does not lead to the operator, which would answer for it. The operator must reach the Services of the cluster, and its pods must take connections on any port',
};
