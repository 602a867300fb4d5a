import type { Controller } from '../../engine/controller.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { StartingState } from '../../engine/handler.ts';
import { isReady } from '../../engine/managed.ts';
import type { Next } from '../../engine/queue.ts';
import type { ResourceWriter } from '../../engine/resource-writer.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import { refOf } from '../../kube/objects.ts';
import type { PlaneEnvironment } from '../../parts/environment.ts';
import type { ControlPlane } from '../control-plane/control-plane-schema.ts';
import { namespaceOf, PLANE_FINALIZER, PLANE_POOL } from '../control-plane/names.ts';
import { namespaceRef, POOL_MEMBER } from '../control-plane/plane-state.ts';
import { CLAIM_ANNOTATION, CLAIMED, claimantOf, claimProblems, poolOf } from './membership.ts';
import type { PlanePool } from './pool-schema.ts';

export const POOL_MISSING = 'PoolMissing';

export type Planes = Controller<ControlPlane, PlaneEnvironment>;

const LOOK_AGAIN_MS = 1000;

/**
 * A claim moves a member's id, inventory and facts to the claiming plane. Each step is stored before the next: the
 * member is marked, the claimant records what it took, and only then does the member go, with nothing torn down.
 */
export class Claims {
  /** Members that a claim is marking now, so that claims made at once try different ones. */
  private readonly marking = new Set<string>();

  constructor(
    private readonly client: KubeClient,
    private readonly planes: () => Planes,
  ) {}

  /** Undefined for a plane that is to start cold. */
  async claim(plane: ControlPlane): Promise<StartingState | undefined> {
    const { pool: name } = plane.spec;
    if (name === undefined) return undefined;
    const marked = this.planes()
      .resources()
      .find((member) => claimantOf(member) === plane.metadata.uid);
    if (marked) return stateOf(marked);

    const [pool, namespace] = await Promise.all([
      this.client.get<PlanePool>({ ...PLANE_POOL, name }),
      this.client.get(namespaceRef(plane.metadata.name)),
    ]);
    if (!pool)
      throw new Waiting(POOL_MISSING, `there is no PlanePool ${name}. Create it, or correct the name.`);
    const problems = claimProblems(plane.spec, name, pool.spec.template);
    if (problems.length > 0) throw new Stalled('PoolDiffers', problems.join('. '));
    // A restore needs a plane with no keys yet, and a cold start stops at a namespace that is somebody else's.
    if (plane.spec.restore || plane.spec.requests?.restore || namespace) return this.startCold(plane, pool);

    const offered = (member: ControlPlane): boolean =>
      poolOf(member) === name &&
      isReady(member) &&
      !claimantOf(member) &&
      !this.marking.has(member.metadata.name) &&
      claimProblems(pool.spec.template, name, member.spec).length === 0;
    const member = this.planes().resources().find(offered);
    if (!member) return this.startCold(plane, pool);
    this.marking.add(member.metadata.name);
    try {
      const annotations = { [CLAIM_ANNOTATION]: plane.metadata.uid };
      return stateOf(await this.planes().withdraw(member, { annotations }));
    } catch (error) {
      // It changed meanwhile. The next reconcile sees how.
      if (isApiError(error, 404, 409)) throw new Error(`${member.metadata.name} changed`, { cause: error });
      throw error;
    } finally {
      this.marking.delete(member.metadata.name);
    }
  }

  private async startCold(plane: ControlPlane, { spec: { template } }: PlanePool): Promise<undefined> {
    const { version } = template;
    if (plane.spec.version !== undefined || version === undefined) return undefined;
    await this.client.patch(refOf(plane), { spec: { version } });
    throw new Waiting(
      'Creating',
      `the pool has no plane for it, so one of its version, ${version}, is started`,
    );
  }

  /** The whole reconcile of a member that has been claimed. Undefined for any other plane. */
  async retire(member: ControlPlane, writer: ResourceWriter<ControlPlane>): Promise<Next | undefined> {
    const uid = claimantOf(member);
    if (uid === undefined) return undefined;
    const claimant = this.planes()
      .resources()
      .find(({ metadata }) => metadata.uid === uid);
    if (claimant) {
      const hasTakenOver =
        claimant.status?.id === member.status?.id && claimant.metadata.finalizers?.includes(PLANE_FINALIZER);
      if (!hasTakenOver) return { wakeAt: new Date(Date.now() + LOOK_AGAIN_MS) };
      await writer.setFinalizer(PLANE_FINALIZER, false);
    } else if (member.metadata.deletionTimestamp) return undefined;
    // A member whose claimant went first may have been used, so it is deleted like any plane.
    await this.client.delete(refOf(member), { uid: member.metadata.uid });
    return {};
  }
}

function stateOf({ metadata, status }: ControlPlane): StartingState {
  const { id = '', record, secretRef, url, apiServerService: service } = status ?? {};
  const apiServerService = service && { ...service, namespace: namespaceOf(metadata.name) };
  return {
    id,
    serving: { reason: CLAIMED, fields: { secretRef, url, apiServerService } },
    inventory: record?.inventory,
    facts: { ...record?.facts, ...POOL_MEMBER.entry(metadata.name) },
  };
}

/** For admission. A plane that runs may differ from its pool. */
export async function problemsWithPool(
  client: KubeClient,
  { spec, status }: ControlPlane,
): Promise<string[]> {
  if (spec.pool === undefined || status?.id !== undefined) return [];
  const pool = await client.get<PlanePool>({ ...PLANE_POOL, name: spec.pool });
  return pool ? claimProblems(spec, spec.pool, pool.spec.template) : [];
}
