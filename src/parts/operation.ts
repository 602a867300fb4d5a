import { Waiting } from '../engine/errors.ts';
import type { PartScope } from '../engine/graph.ts';
import type { PlaneContext } from './environment.ts';

// Operations on one plane take turns. The holder is a fact, so it is still the holder after a kill. An operation's
// part stays in the graph, and calls `releaseLock` whenever it has nothing to do, so that one that is taken back ends too.

/** As it reads in "waits for the … to end". */
export type Operation = 'backup' | 'CA rotation' | 'member change' | 'restore' | 'sleep' | 'upgrade';

/** A store's clients are every other component. */
export type Stopped = 'all' | 'clients';

export const LOCK_FACT = 'operation';
const STOPPED_FACT = 'operation.stopped';

type Facts = Pick<PartScope, 'recall'>;

export function runningOperation({ recall }: Facts): Operation | undefined {
  return recall(LOCK_FACT) as Operation | undefined;
}

/** Throws `Waiting` while another operation has the turn, unless it is one that this one `displaces`. */
export async function acquireLock(
  scope: PartScope,
  operation: Operation,
  displaces: Operation[] = [],
): Promise<void> {
  const holder = runningOperation(scope);
  if (holder !== undefined && holder !== operation && !displaces.includes(holder)) {
    throw new Waiting('TakingTurns', `the ${operation} waits for the ${holder} to end`);
  }
  // The fact is set before anything is awaited, so two parts of one reconcile cannot both get here.
  await scope.remember(LOCK_FACT, operation);
}

/** Also lets what the operation stopped run again. Does nothing unless it has the turn. */
export async function releaseLock(scope: PartScope, operation: Operation): Promise<void> {
  if (runningOperation(scope) !== operation) return;
  scope.wakeAt(new Date());
  await Promise.all([scope.forget(LOCK_FACT), scope.forget(STOPPED_FACT)]);
}

export function stoppedComponents({ recall }: Facts): Stopped | undefined {
  return recall(STOPPED_FACT) as Stopped | undefined;
}

/**
 * For the operation that has the turn. Throws `Waiting` until none of these components runs. They stay stopped until
 * the end of the turn.
 */
export async function stopComponents(context: PlaneContext, which: Stopped): Promise<void> {
  if (stoppedComponents(context) !== which) {
    // A component's part of this same reconcile may be about to start it, so the stopping is left to the next.
    context.wakeAt(new Date());
    await context.remember(STOPPED_FACT, which);
    throw new Waiting('Stopping', 'stopping the components');
  }
  await context.env.runtime.stop({ keepStores: which === 'clients' });
}
