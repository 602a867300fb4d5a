import { setImmediate as nextTurn } from 'node:timers/promises';

/** Work that yields wherever it can be paused. */
export type Work<Result> = Generator<void, Result, void>;

const TURN_MS = 5;

/** Shared by all work, so that a turn of the event loop runs one piece, however many wait. */
let lastTurn: Promise<void> = Promise.resolve();

/** Does the work a few milliseconds at a time, in turn with any other, so that requests are answered in between. */
export async function inTurns<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    await (lastTurn = lastTurn.then(() => nextTurn()));
    signal?.throwIfAborted();
    const end = performance.now() + TURN_MS;
    do {
      const step = work.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
  }
}
