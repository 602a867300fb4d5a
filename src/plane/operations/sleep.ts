import { Waiting } from '../../engine/errors.ts';
import { currentCondition, type Managed } from '../../engine/managed.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { Operation } from '../../parts/operation.ts';

export const ASLEEP = 'Asleep';

/** Whether all that the spec asked to stop has stopped. */
export function isAsleep(plane: Managed): boolean {
  return (
    currentCondition(plane, 'Ready') !== undefined &&
    (plane.status?.parts?.some(({ reason }) => reason === ASLEEP) ?? false)
  );
}

/** `stopMore` is for what a component has started, and throws `Waiting` until that is gone too. */
export function addSleep(
  graph: PlaneGraph,
  asleep = false,
  stopMore?: (context: PlaneContext) => Promise<unknown>,
): void {
  new Operation('sleep', () => asleep).addStep(graph, {
    name: 'sleep',
    summary: asleep ? 'asleep, with no component running' : 'awake',
    dryRun: true,
    async converge(context) {
      if (!asleep) return;
      await context.lock();
      await context.stop('all');
      await stopMore?.(context);
      throw new Waiting(ASLEEP, 'nothing runs while spec.sleep is true; data, address and credentials stay');
    },
  });
}
