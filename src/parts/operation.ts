import * as z from 'zod';
import { Waiting } from '../engine/errors.ts';
import { Fact } from '../engine/facts.ts';
import type { Part, PartDefinition } from '../engine/graph.ts';
import { PLANE } from '../engine/targets/targets.ts';
import type { StopOptions } from '../runtime/contract.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from './environment.ts';

// A plane has one lock, so that its operations run one at a time. The holder is a fact, and so outlasts a kill.

const operationName = z.enum([
  'backup',
  'CA rotation',
  'member change',
  'move',
  'restore',
  'sleep',
  'upgrade',
]);
export type OperationName = z.output<typeof operationName>;

export const LOCK_HOLDER = new Fact('operation', operationName);

/** What the holder keeps from running. A store's `clients` are every other component. */
const stopped = z.enum(['all', 'clients']);
export const STOPPED_COMPONENTS = new Fact('operation.stopped', stopped);

/** An operation that was displaced finds the lock taken at its next step, and goes on once it is free. */
type Displaced = OperationName[] | 'any';

export interface OperationContext extends PlaneContext {
  /** Throws `Waiting` while another operation has the lock, unless this one `displaces` it. */
  lock: (displaces?: Displaced) => Promise<void>;
  /** For the holder. Throws `Waiting` until none of these components runs. They stay stopped until it is done. */
  stop: (which: z.output<typeof stopped>, options?: Pick<StopOptions, 'startsAnew'>) => Promise<void>;
}

type Step<Output> = Omit<PartDefinition<PlaneEnvironment, Output>, 'converge'> & {
  converge(context: OperationContext): Output | Promise<Output>;
};

/** A change to a plane that takes several reconciles. Each step records what it is about to do, and can be repeated. */
export class Operation {
  /** The lock is released at the first step that finds the operation not under way, however it came to end. */
  constructor(
    private readonly name: OperationName,
    private readonly isUnderWay: (context: PlaneContext) => boolean,
  ) {}

  /** Give one step few needs, so that the lock is released while the plane is down. */
  addStep<Output>(graph: PlaneGraph, step: Step<Output>): Part<Output> {
    return graph.add({
      ...step,
      converge: async (context) => {
        if (LOCK_HOLDER.get(context) === this.name && !this.isUnderWay(context))
          await Promise.all([LOCK_HOLDER.clear(context), STOPPED_COMPONENTS.clear(context)]);
        return step.converge({
          ...context,
          lock: (displaces = []) => this.lock(context, displaces),
          stop: (which, options) => stopComponents(context, which, options),
        });
      },
    });
  }

  private async lock(context: PlaneContext, displaces: Displaced): Promise<void> {
    const holder = LOCK_HOLDER.get(context);
    if (holder !== undefined && holder !== this.name && displaces !== 'any' && !displaces.includes(holder))
      throw new Waiting('TakingTurns', `the ${this.name} waits for the ${holder} to end`);
    // The fact is set before anything is awaited, so two parts of one reconcile cannot both get here.
    await LOCK_HOLDER.set(context, this.name);
  }
}

async function stopComponents(
  context: PlaneContext,
  which: z.output<typeof stopped>,
  options?: Pick<StopOptions, 'startsAnew'>,
): Promise<void> {
  if (STOPPED_COMPONENTS.get(context) !== which) {
    // A component's part of this same reconcile may be about to start it, so the stopping is left to the next.
    await STOPPED_COMPONENTS.set(context, which);
    throw new Waiting('Stopping', 'stopping the components');
  }
  context.env.targets.disconnect(PLANE);
  await context.env.runtime.stop({ ...options, keepStores: which === 'clients' });
}
