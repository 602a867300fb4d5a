import { Fault } from './fault.ts';

const MAX_BYTES = 4 * 1024 * 1024;
const MAX_LEVELS = 100;
const MAX_STEPS = 1_000_000;
/** A string is parsed in one go. */
const MAX_TOKENS = 100_000;

export const BYTES_BUILT_IN_A_STEP = 8;
const STEPS_BETWEEN_PAUSES = 200;

export function checkLevel(level: number): void {
  if (level > MAX_LEVELS) throw new Fault(`nested more than ${MAX_LEVELS} levels deep`);
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Fault(`the rendered text is larger than ${MAX_BYTES / 1024 / 1024} MiB`);
}

export function checkTokens(count: number, offset: number): void {
  if (count > MAX_TOKENS)
    throw new Fault(
      `this string has more than ${MAX_TOKENS.toLocaleString('en')} words and signs in {{ }}; split it up`,
      offset,
    );
}

/** A rendering has used up its share of what several may cost together. */
export class OverShareError extends Error {}

/** What is left to all the templates of one rendering. */
export class Budget {
  #bytes = 0;
  #steps = 0;
  #pausedAt = 0;

  constructor(readonly share = Infinity) {}

  /** In steps, with the output counted too. */
  get cost(): number {
    return Math.ceil(this.#steps + this.#bytes / BYTES_BUILT_IN_A_STEP);
  }

  output(bytes: number): void {
    checkSize((this.#bytes += bytes));
    this.step(0);
  }

  step(count = 1): void {
    this.#steps += count;
    if (this.#steps > MAX_STEPS)
      throw new Fault(`rendering takes more than ${MAX_STEPS.toLocaleString('en')} steps; shorten its loops`);
    if (this.cost > this.share) throw new OverShareError();
  }

  /** True once in every so many steps. */
  isPauseDue(): boolean {
    if (this.cost - this.#pausedAt < STEPS_BETWEEN_PAUSES) return false;
    this.#pausedAt = this.cost;
    return true;
  }
}
