import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../src/base/errors.ts';

/** A promise of the product's that was broken. Any other error is a fault of the suite or the machine. */
export class Violation extends Error {
  constructor(
    readonly check: 'writes' | 'ca' | 'ready' | 'leak' | 'recovery' | 'way-back' | 'command',
    detail: string,
  ) {
    super(`${check}: ${detail}`);
  }
}

/** Longer than a resync after a crash back-off. It costs time only when something is wrong. */
export const PATIENCE_MS = 150_000;

/** Tries until `work` stops throwing, and then blames `check`. A violation ends it at once. */
export async function persist<T>(
  check: Violation['check'],
  work: () => Promise<T>,
  patienceMs = PATIENCE_MS,
): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Violation) throw error;
      if (Date.now() > deadline) throw new Violation(check, messageOf(error));
    }
    await delay(150);
  }
}

export function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}
