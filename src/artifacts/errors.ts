import type { Program } from './program.ts';
import { describeWanted } from './versions.ts';

/** A source definitely cannot supply something: asking again will not help. */
export class NotOnOfferError extends Error {}

/** A transfer was cut, stalled or put off, and is worth another try at once. */
export class InterruptedError extends Error {}

export interface SourceFailure {
  source: string;
  reason: string;
  permanent: boolean;
  /** What the user could do to make this source serve. */
  remedy?: string;
}

export class ProgramUnavailableError extends Error {
  override readonly name = 'ProgramUnavailableError';
  /** True when every source definitely lacks the program; false when one may serve on another try. */
  readonly permanent: boolean;

  constructor(program: Program, failures: SourceFailure[]) {
    super(
      [
        `Cannot get ${describeWanted(program)}.`,
        ...failures.map(({ source, reason }) => `  ${source}: ${reason}`),
        `To fix it, ${[...new Set(failures.flatMap(({ remedy }) => remedy ?? []))].join('; or ')}.`,
      ].join('\n'),
    );
    this.permanent = failures.every(({ permanent }) => permanent);
  }
}
