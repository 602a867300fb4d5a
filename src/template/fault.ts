/** A template that cannot be parsed or run. `offset` is where in its text, once that is known. */
export class Fault extends Error {
  constructor(
    message: string,
    public offset?: number,
  ) {
    super(message);
  }

  /** The message, after the line and column. */
  within(source: string): string {
    if (this.offset === undefined) return this.message;
    const lines = source.slice(0, this.offset).split('\n');
    return `line ${lines.length}, column ${Array.from(lines.at(-1) ?? '').length + 1}: ${this.message}`;
  }
}

/** Places at `offset` a fault that has no place yet. */
export function placed(error: unknown, offset: number): unknown {
  if (error instanceof Fault) error.offset ??= offset;
  return error;
}

export function at<T>(offset: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw placed(error, offset);
  }
}
