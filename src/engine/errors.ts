// A part fails in one of three ways, named for what happens next. Any error but these two is retried with backoff.

/** Nothing is wrong yet. An event wakes the part when the thing that it waits for changes. */
export class Waiting extends Error {
  /** The work has begun, so parts that overlap this one may begin theirs. */
  readonly underway: boolean;

  constructor(
    readonly reason: string,
    message: string,
    { underway = false }: { underway?: boolean } = {},
  ) {
    super(message);
    this.underway = underway;
  }
}

/** A person must act. The message says how, and the part carries on by itself once they have. */
export class Stalled extends Error {
  constructor(
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
