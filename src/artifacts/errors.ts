import type { Program } from './program.ts';
import { describeWanted } from './versions.ts';

/** A source definitely cannot supply something: asking again will not help. */
export class NotOnOfferError extends Error {}

/** A program was had, and does not work on this machine. */
export class CannotRunError extends NotOnOfferError {
  constructor(
    message: string,
    readonly remedy?: string,
  ) {
    super(message);
  }
}

/** A transfer was cut, stalled or put off, and is worth another try at once. */
export class InterruptedError extends Error {}

/** A server will not serve us for now. */
export class RateLimitedError extends Error {
  constructor(
    message: string,
    /** If it said for how long. */
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

const MINUTE_MS = 60_000;

/** How long to leave a source alone after this failure, however often its program is asked for. */
export function pauseAfter(error: unknown): number {
  // No longer, since the user may have logged in by then.
  if (error instanceof RateLimitedError) return Math.min(error.waitMs ?? MINUTE_MS, 10 * MINUTE_MS);
  // Each try is a whole download.
  return error instanceof CannotRunError ? 60 * MINUTE_MS : 0;
}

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

  /** What each source said, and what to do, as one line each. */
  readonly reason: string;
  readonly remedy: string;

  constructor(program: Program, failures: SourceFailure[]) {
    const reasons = failures.map(({ source, reason }) => `${source}: ${reason}`);
    const remedy = `To fix it, ${[...new Set(failures.flatMap((it) => it.remedy ?? []))].join('; or ')}.`;
    super([`Cannot get ${describeWanted(program)}.`, ...reasons.map((it) => `  ${it}`), remedy].join('\n'));
    this.permanent = failures.every(({ permanent }) => permanent);
    this.reason = reasons.join('; ');
    this.remedy = remedy;
  }
}
