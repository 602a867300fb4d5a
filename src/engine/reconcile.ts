import { randomBytes } from 'node:crypto';
import {
  findCondition,
  noticeVerdicts,
  restampReady,
  stamp,
  type Verdict,
  verdictsOf,
} from './conditions.ts';
import { convergeGraph, type GraphResult, resultOf, stateOfFailure } from './converge.ts';
import { Stalled, Waiting } from './errors.ts';
import { eventsOf, type EventText } from './events.ts';
import { advanced } from './first-start.ts';
import { Grace } from './grace.ts';
import { Graph } from './graph.ts';
import type { Handler, ResourceEnvironment, StateStore } from './handler.ts';
import { Ledger, type LedgerContent } from './ledger.ts';
import { checkRecordVersion, type Managed, type ManagedStatus, RECORD_VERSION } from './managed.ts';
import { firstProblem, type PartState } from './part-state.ts';
import type { Next } from './queue.ts';
import { removeInReverse } from './removal.ts';
import type { ResourceWriter } from './resource-writer.ts';
import { PLANE } from './targets/targets.ts';

export interface Reconciliation<Resource extends Managed, Environment extends ResourceEnvironment> {
  handler: Handler<Resource, Environment>;
  resource: Resource;
  writer: ResourceWriter<Resource>;
  signal: AbortSignal;
  resyncMs: number;
  environment(id: string): Environment;
  /** An id for a resource that has none, the same in each reconcile, so that its watches last while it is refused. */
  proposedId(): string;
  /** What another controller must finish before a deleted resource is taken apart. */
  heldBy?(): Promise<string | undefined> | undefined;
  onPart(state: PartState, seconds: number): void;
  onEvent(event: EventText): void;
}

const RESYNC_MS = 30_000;
const MOST_RESYNCS_A_SECOND = 20;

/** Not every cause gives an event when it is fixed, so each of a kind's resources is looked at this often. */
export function resyncPeriodMs(resources: number): number {
  return Math.max(RESYNC_MS, (resources / MOST_RESYNCS_A_SECOND) * 1000);
}

const SUSPENDED = 'spec.suspend is true, so nothing is changed, checked or removed until it is false';

export function newId(): string {
  return randomBytes(8).toString('hex');
}

/** One reconcile over one resource: admit it, converge or remove its parts, and report. */
export async function reconcile<Resource extends Managed, Environment extends ResourceEnvironment>(
  work: Reconciliation<Resource, Environment>,
): Promise<Next> {
  const { handler, resource, writer } = work;
  const preempted = await handler.preempt?.(resource, writer);
  if (preempted) return preempted;
  const deleting = resource.metadata.deletionTimestamp !== undefined;
  if (deleting && !resource.metadata.finalizers?.includes(handler.finalizer)) return {};

  const readyAt = new Map<string, number>();
  let state: OpenState | undefined;
  let result: GraphResult;
  let fields: Record<string, unknown> = {};
  try {
    checkRecordVersion(resource.status);
    if (handler.isSuspended?.(resource)) throw new Waiting('Suspended', SUSPENDED);
    const { id: known, record } = resource.status ?? {};
    const id = known !== undefined && record ? known : await takeOn(work, deleting);
    if (id === undefined) return await writer.setFinalizer(handler.finalizer, false).then(() => ({}));
    const env = work.environment(id);
    const hold = deleting && (await work.heldBy?.());
    if (hold) throw new Waiting('Held', hold);
    const postponed = deleting && (await handler.postponesDeletion?.(env));
    if (deleting && !postponed) return await finalize(work, env, (state = await openState(work, env)));
    await writer.setFinalizer(handler.finalizer, true);
    // The change gives the resource another reconcile.
    const defaults = handler.defaults?.(resource);
    if (defaults) return await writer.amend(defaults).then(() => ({}));
    const { ledger } = (state = await openState(work, env));
    const graph = new Graph<Environment>();
    const status = { ...writer.status, ...recordOf(ledger.content) };
    const statusFields = await handler.plan(graph, { ...resource, status }, env);
    result = await convergeGraph(graph, {
      env,
      ledger,
      signal: work.signal,
      onPart(part, seconds) {
        if (part.state === 'Ready') readyAt.set(part.name, Date.now());
        work.onPart(part, seconds);
      },
    });
    if (postponed) result.parts.push(stateOfFailure('deletion', postponed));
    fields = Object.fromEntries(
      Object.entries(statusFields(result))
        .filter(([, value]) => value !== undefined)
        .map(([field, value]) => [field, value ?? undefined]),
    );
  } catch (error) {
    result = resultOf(stateOfFailure(deleting ? 'deletion' : 'plan', error));
  }
  // A reconcile that was cut short knows nothing about the resource.
  if (work.signal.aborted) return {};
  let content = state?.ledger.content;
  try {
    if (content) await state?.store?.write(content);
  } catch (error) {
    // Status must not run ahead of what it mirrors.
    content = undefined;
    result = { ...result, parts: [...result.parts, stateOfFailure('state', error)], wakeAt: undefined };
  }
  await report(work, result, fields, content, readyAt);
  return nextAfter(result, work.resyncMs);
}

export function nextAfter(result: GraphResult, resyncMs = RESYNC_MS): Next {
  const periodMs = Math.max(resyncMs, ...result.notices.map((notice) => notice.resyncMs ?? 0));
  const resync = new Date(Date.now() + periodMs * (1 + Math.random() / 5));
  return {
    retry: result.parts.some((part) => part.state === 'Retrying'),
    wakeAt: result.wakeAt && result.wakeAt < resync ? result.wakeAt : resync,
  };
}

function recordOf(content: LedgerContent): Pick<ManagedStatus, 'record'> {
  return { record: { formatVersion: RECORD_VERSION, ...content } };
}

interface OpenState {
  ledger: Ledger;
  store?: StateStore;
}

async function openState<Resource extends Managed, Environment extends ResourceEnvironment>(
  { handler, writer }: Reconciliation<Resource, Environment>,
  env: Environment,
): Promise<OpenState> {
  const store = handler.stateStore?.(writer.resource, env);
  const { inventory = [], facts = {} } = writer.status?.record ?? {};
  const ledger = new Ledger(
    (await store?.open({ inventory, facts })) ?? { inventory, facts },
    async (content) => {
      if (!(await store?.write(content))) await writer.updateStatus(recordOf(content));
    },
  );
  return { ledger, store };
}

/** Gives a resource whose status has no state its id. Undefined for one that is deleted and has nothing to remove. */
async function takeOn<Resource extends Managed, Environment extends ResourceEnvironment>(
  work: Reconciliation<Resource, Environment>,
  deleting: boolean,
): Promise<string | undefined> {
  const { handler, resource } = work;
  const proposed = resource.status?.id ?? work.proposedId();
  const env = work.environment(proposed);
  const found = await handler.recover?.(resource, env).catch((error: unknown) => {
    if (!deleting || !(error instanceof Stalled)) throw error;
    // What a refused resource found may be another's retained data, so it is not removed.
    work.onEvent({ type: 'Warning', reason: 'LeftBehind', message: `Nothing is removed: ${error.message}` });
    return undefined;
  });
  if (deleting && !found) return undefined;
  const {
    id,
    facts = {},
    inventory = [],
    serving,
  } = found ?? (await handler.admit?.(resource, env)) ?? { id: proposed };
  const starting = resultOf({
    name: 'plan',
    state: 'Waiting',
    reason: serving?.reason ?? 'Creating',
    message: 'starting',
  });
  const isNew = handler.timesFirstStart && !found && !serving;
  const firstStart = isNew && { firstStart: { began: new Date().toISOString() } };
  await report(work, starting, { ...serving?.fields, ...firstStart, id }, { inventory, facts });
  return id;
}

async function finalize<Resource extends Managed, Environment extends ResourceEnvironment>(
  work: Reconciliation<Resource, Environment>,
  env: Environment,
  { ledger, store }: OpenState,
): Promise<Next> {
  const { handler, writer } = work;
  const { resource } = writer;
  // What is inside the plane shares the fate of its store, and its API may never answer again.
  for (const entry of ledger.content.inventory) if (entry.target === PLANE) ledger.strike(entry);
  const { inventory } = ledger.content;
  const unwanted = inventory
    .filter((entry) => !handler.keeps?.(resource, entry))
    .map((entry) => ({ ...entry, depth: handler.removalDepth?.(entry, inventory) ?? entry.depth }));
  const periodMs = handler.gracePeriodMs?.(resource);
  const grace = periodMs === undefined ? undefined : new Grace(env, ledger, periodMs);
  try {
    await removeInReverse(unwanted, ledger, grace ?? env);
  } finally {
    if (grace?.leftBehind) work.onEvent({ type: 'Warning', reason: 'LeftBehind', message: grace.leftBehind });
  }
  await store?.close(ledger.content);
  await writer.setFinalizer(handler.finalizer, false);
  return {};
}

async function report<Resource extends Managed, Environment extends ResourceEnvironment>(
  work: Reconciliation<Resource, Environment>,
  { parts, notices }: GraphResult,
  fields: object,
  record: LedgerContent | undefined,
  readyAt = new Map<string, number>(),
): Promise<void> {
  const { handler, resource, writer } = work;
  const { generation = 0, deletionTimestamp } = resource.metadata;
  const before = writer.status?.conditions ?? [];
  const reasons = deletionTimestamp ? { ...handler.reasons, notReady: () => 'Deleting' } : handler.reasons;
  const everyPartRan = firstProblem(parts) === undefined;
  const upstream = await handler.upstreamStatus?.(resource, parts, record?.inventory);
  // Upstream's conditions only repeat what ours say, so they are neither carried over nor announced.
  const isOurs = ({ type }: Verdict): boolean => !upstream?.verdicts.some((verdict) => verdict.type === type);
  const verdicts = [
    ...verdictsOf(
      parts.filter((part) => !notices.some(({ excuses }) => excuses?.(part))),
      reasons,
    ),
    ...(upstream?.verdicts ?? []),
    ...noticeVerdicts(notices, before.filter(isOurs), everyPartRan),
  ];
  const stamped = stamp(verdicts, before, generation, new Date());
  const conditions = reasons.restampedForEachGeneration ? restampReady(stamped, before, new Date()) : stamped;
  const recorded = record && recordOf(record);
  const { firstStart } = writer.status ?? {};
  const isReady = findCondition(conditions, 'Ready')?.status === 'True';
  await writer.updateStatus({
    ...(firstStart && { firstStart: advanced(firstStart, readyAt, parts, isReady) }),
    ...fields,
    ...upstream?.fields,
    ...recorded,
    observedGeneration: generation,
    conditions,
    parts,
  });
  for (const event of eventsOf(before, conditions.filter(isOurs))) work.onEvent(event);
}
