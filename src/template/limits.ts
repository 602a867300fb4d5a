import { Fault } from './fault.ts';

const MAX_BYTES = 4 * 1024 * 1024;
const MAX_LEVELS = 100;
const MAX_STEPS = 1_000_000;

export function checkLevel(level: number): void {
  if (level > MAX_LEVELS) throw new Fault(`nested more than ${MAX_LEVELS} levels deep`);
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Fault(`the rendered text is larger than ${MAX_BYTES / 1024 / 1024} MiB`);
}

/** What is left to all the templates of one rendering. */
export class Budget {
  #bytes = 0;
  #steps = 0;

  output(bytes: number): void {
    checkSize((this.#bytes += bytes));
  }

  step(count = 1): void {
    this.#steps += count;
    if (this.#steps > MAX_STEPS)
      throw new Fault(`rendering takes more than ${MAX_STEPS.toLocaleString('en')} steps; shorten its loops`);
  }
}
