import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Operation } from '../../../parts/operation.ts';
import { meansLostData } from '../../stores/etcd-component.ts';
import { isHeldByRestore } from './decisions.ts';
import { describePlace, MOVE_RECORD, type MoveRecord, type Place } from './record.ts';

// The new store may be lost between the switch and the end of a move. The old one is then newer than any backup.

const LOST = 'NewStoreLost';

const isLoss = (error: unknown): error is Stalled => error instanceof Stalled && meansLostData(error);

/** Has the parts of the new store name the way back to the old, and not a restore. */
export function nameReturn(graph: PlaneGraph, store: Part[], plane: string, old: Place): void {
  for (const part of store) {
    graph.explain(part, (error) => {
      if (!isLoss(error)) return;
      const cause = error.message.replace(/[^.]* with: planeyard .*$/, '');
      error.message = `${cause} The data is still in ${describePlace(old)}, as it was at the switch. Go back with: planeyard move ${plane} --to ${old}`;
    });
  }
}

/** For a move that was turned back. Records that there is nothing to copy, once the new store's parts say so. */
export function addReturn(graph: PlaneGraph, move: Operation, store: Part[], record: MoveRecord): void {
  for (const part of store) {
    graph.explain(part, (error) => {
      // Nobody has to act any more.
      if (isLoss(error))
        throw new Waiting(LOST, `its data is lost, so the plane goes back to ${describePlace(record.other)}`);
    });
  }
  move.addStep(graph, {
    name: 'move-return',
    summary: 'the old store as it is, if the new one is lost',
    after: store,
    async converge(context) {
      if (isHeldByRestore(context) || !store.some((part) => context.stateOf(part)?.reason === LOST)) return;
      await context.lock();
      await context.stop('clients');
      await MOVE_RECORD.set(context, { ...record, isLost: true });
    },
  });
}
