import { randomBytes } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { digestOf } from '../../base/digest.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartContext } from '../../engine/graph.ts';
import type { Handler, ResourceEnvironment } from '../../engine/handler.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { stillThere } from '../../engine/removal.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { refOf } from '../../kube/objects.ts';
import type { ControlPlane } from '../control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, PLANE_POOL } from '../control-plane/names.ts';
import { type Planes, POOL_MISSING } from './claims.ts';
import { claimantOf, POOL_LABEL, poolOf, TEMPLATE_ANNOTATION } from './membership.ts';
import type { PlanePool } from './pool-schema.ts';

/** Claims come in bursts, and a start that has begun cannot give the processor back. */
const QUIET_AFTER_CLAIM_MS = 2000;
/** A claim that is not ready by then waits for something else than the processor. */
const LONGEST_CLAIM_MS = 60_000;
/** Under steady claims a pool would otherwise never fill again. */
const LONGEST_YIELD_MS = 30_000;
const REPLACE_STALLED_AFTER_MS = 5 * 60_000;
const STARTING_AT_ONCE = Math.max(2, Math.floor(availableParallelism() / 2));

/** One pool's view of the planes. */
export class PoolEnvironment implements ResourceEnvironment {
  readonly close: () => void;
  /** Members that were made, and that the watch has not shown yet. */
  private readonly unseen = new Set<string>();
  private lastClaim = 0;
  private yieldingSince?: number;

  constructor(
    private readonly name: string,
    private readonly client: KubeClient,
    private readonly planes: Planes,
    wake: () => void,
  ) {
    this.close = planes.onChange((plane, previous) => {
      this.unseen.delete(plane.metadata.name);
      if (plane.spec.pool !== undefined && !(previous && isReady(previous)) && isYoung(plane))
        this.lastClaim = Date.now();
      if (poolOf(plane) === name || plane.spec.pool !== undefined) wake();
    });
  }

  async members(): Promise<ControlPlane[]> {
    await this.planes.synced;
    if (this.unseen.size > 0) throw new Waiting('Filling', 'starting a plane');
    return this.planes.resources().filter((plane) => poolOf(plane) === this.name && !claimantOf(plane));
  }

  /** The time until which no member may start, for the sake of claims on any pool. */
  yieldsUntil(): number {
    const isUnderWay = (plane: ControlPlane): boolean =>
      plane.spec.pool !== undefined &&
      isYoung(plane) &&
      !isReady(plane) &&
      !stallOf(plane) &&
      !plane.status?.parts?.some(({ reason }) => reason === POOL_MISSING);
    const busyAt = this.planes.resources().some(isUnderWay) ? Date.now() : this.lastClaim;
    this.yieldingSince ??= Date.now();
    return Math.min(busyAt + QUIET_AFTER_CLAIM_MS, this.yieldingSince + LONGEST_YIELD_MS);
  }

  async add(pool: PlanePool): Promise<void> {
    const member = memberOf(pool);
    this.yieldingSince = undefined;
    this.unseen.add(member.metadata.name);
    try {
      await this.client.apply(member, { strict: true });
    } catch (error) {
      this.unseen.delete(member.metadata.name);
      if (!isApiError(error, 400, 403, 422)) throw error;
      throw new Stalled('Invalid', `a plane of spec.template was refused: ${error.message}`, {
        cause: error,
      });
    }
  }

  async discard(members: ControlPlane[]): Promise<void> {
    const living = members.filter(({ metadata }) => !metadata.deletionTimestamp);
    await Promise.all(
      living.map((member) => this.client.delete(refOf(member), { uid: member.metadata.uid })),
    );
  }

  async remove(): Promise<void> {
    const members = await this.members();
    await this.discard(members);
    if (members[0]) throw stillThere({ target: '', ...refOf(members[0]) }, 'is being deleted');
  }
}

export function memberOf({ metadata: { name }, spec }: PlanePool): ControlPlane {
  const metadata = {
    name: `${name}-${randomBytes(4).toString('hex')}`,
    labels: { [POOL_LABEL]: name },
    annotations: { [TEMPLATE_ANNOTATION]: digestOf(spec.template) },
  };
  return { ...CONTROL_PLANE, metadata, spec: spec.template };
}

function isYoung({ metadata }: ControlPlane): boolean {
  return (
    !metadata.deletionTimestamp &&
    Date.now() - Date.parse(metadata.creationTimestamp ?? '') < LONGEST_CLAIM_MS
  );
}

function stallOf(plane: ControlPlane): { reason: string; message: string; retryAt: number } | undefined {
  const stalled = currentCondition(plane, 'Stalled');
  if (stalled?.status !== 'True') return undefined;
  return { ...stalled, retryAt: Date.parse(stalled.lastTransitionTime) + REPLACE_STALLED_AFTER_MS };
}

async function fill(pool: PlanePool, context: PartContext<PoolEnvironment>): Promise<void> {
  const { env } = context;
  const { size, template } = pool.spec;
  await context.own({ target: 'members', kind: 'Members', name: pool.metadata.name });
  const all = await env.members();
  const members = all
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter(({ metadata }) => metadata.annotations?.[TEMPLATE_ANNOTATION] === digestOf(template))
    .filter((member) => (stallOf(member)?.retryAt ?? Infinity) > Date.now())
    .sort((a, b) => Number(isReady(b)) - Number(isReady(a)))
    .slice(0, size);
  await env.discard(all.filter((member) => !members.includes(member)));

  const starting = members.filter((member) => !isReady(member));
  const count = `${members.length - starting.length} of ${size} planes are ready`;
  for (const member of starting) {
    const stall = stallOf(member);
    if (!stall) continue;
    const next = new Date(stall.retryAt);
    context.wakeAt(next);
    throw new Stalled(
      stall.reason,
      `${member.metadata.name} cannot start: ${stall.message} (${count}; no other is tried before ${next.toISOString()})`,
    );
  }

  const wanted = Math.min(size - members.length, STARTING_AT_ONCE - starting.length);
  const until = wanted > 0 ? env.yieldsUntil() : 0;
  if (until > Date.now()) {
    context.wakeAt(new Date(until));
    throw new Waiting('Yielding', `${count}; claims go first`);
  }
  for (let added = 0; added < wanted; added++) await env.add(pool);
  const cause = starting[0] && currentCondition(starting[0], 'Ready')?.message;
  if (starting.length > 0 || members.length < size)
    throw new Waiting('Filling', cause ? `${count}; ${cause}` : count);
}

export function poolHandler(client: KubeClient, planes: Planes): Handler<PlanePool, PoolEnvironment> {
  return {
    kind: PLANE_POOL,
    finalizer: 'planeyard.dev/pool',
    reasons: { ready: 'Full', notReady: ({ reason = 'Filling' }) => reason },
    open: (pool, _id, wake) => new PoolEnvironment(pool.metadata.name, client, planes, wake),
    plan(graph, pool) {
      const { name } = pool.metadata;
      graph.add({
        name: 'planes',
        summary: `${pool.spec.size} planes that wait to be claimed`,
        converge: (context) => fill(pool, context),
      });
      const isAvailable = (plane: ControlPlane): boolean =>
        poolOf(plane) === name && !claimantOf(plane) && isReady(plane);
      return () => ({ available: planes.resources().filter(isAvailable).length });
    },
  };
}
