import { messageOf } from '../base/errors.ts';
import { Waiting } from '../engine/errors.ts';
import type { Part, Use } from '../engine/graph.ts';
import type { CallOptions } from '../kube/deadline.ts';
import type { PlaneContext, PlaneEnvironment, PlaneGraph } from './environment.ts';

// A webhook configuration or a Service takes effect a moment after it is written, and nothing announces that.
const FIRST_RECHECK_MS = 100;
const LAST_RECHECK_MS = 5000;
export const ANSWER_TIMEOUT_MS = 10_000;

/** Asks for another reconcile, later after each failure in a row. */
export function recheckLater(context: PlaneContext, check: string): void {
  const { failedChecks } = context.env;
  const failures = failedChecks.get(check) ?? 0;
  failedChecks.set(check, failures + 1);
  context.wakeAt(new Date(Date.now() + Math.min(FIRST_RECHECK_MS * 1.2 ** failures, LAST_RECHECK_MS)));
}

export interface CheckDefinition {
  name: string;
  /** As it reads after "waits for". */
  summary: string;
  needs: Part[];
  ask(use: Use, limits: CallOptions, env: PlaneEnvironment): Promise<unknown>;
}

/** A question to an API, which is put again until it gets its answer. */
export function addCheck(graph: PlaneGraph, definition: CheckDefinition): Part {
  const { name, summary, needs } = definition;
  return graph.add({
    name,
    summary,
    needs,
    async converge(context) {
      try {
        await definition.ask(
          context.use,
          { timeoutMs: ANSWER_TIMEOUT_MS, signal: context.signal },
          context.env,
        );
        context.env.failedChecks.delete(name);
      } catch (error) {
        recheckLater(context, name);
        throw new Waiting('CheckFails', `waits for ${summary}: ${messageOf(error)}`);
      }
    },
  });
}
