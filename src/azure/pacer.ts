import { setTimeout as delay } from 'node:timers/promises';
import { AzureError } from './errors.ts';

export interface Limit {
  size: number;
  perSecond: number;
}

/** Resource Manager's token buckets, for each subscription and principal. */
export const LIMITS = {
  reads: { size: 250, perSecond: 25 },
  writes: { size: 200, perSecond: 10 },
  deletes: { size: 200, perSecond: 10 },
} satisfies Record<string, Limit>;

/** Left in the bucket, as requests do not arrive in the rhythm in which they were sent. */
const RESERVE = 5;

/** Our copy of one of those buckets, so that requests take turns rather than being refused. */
export class Pacer {
  private tokens: number;
  private countedAt = performance.now();
  private unanswered = 0;
  private closedUntil = new Date(0);

  constructor(private readonly limit: Limit) {
    this.tokens = limit.size - RESERVE;
  }

  async inTurn<T>(signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    this.throwIfClosed();
    this.refill();
    this.tokens--;
    this.unanswered++;
    try {
      if (this.tokens < 0) await delay((-this.tokens / this.limit.perSecond) * 1000, undefined, { signal });
      this.throwIfClosed();
      return await send();
    } finally {
      this.unanswered--;
    }
  }

  /** Takes Azure's own count, since others may draw on the same bucket. */
  correct(remaining: number): void {
    this.refill();
    const theirs = remaining - RESERVE - this.unanswered;
    // Answers overtake each other, so near the end a higher count may be an old one.
    if (theirs < this.tokens || remaining > this.limit.size / 2) this.tokens = theirs;
  }

  close(until: Date): void {
    if (until > this.closedUntil) this.closedUntil = until;
  }

  private throwIfClosed(): void {
    if (this.closedUntil.getTime() <= Date.now()) return;
    const body = { code: 'TooManyRequests', message: 'the subscription is over its limit of requests.' };
    throw new AzureError(429, body, this.closedUntil);
  }

  private refill(): void {
    const now = performance.now();
    const refilled = this.tokens + ((now - this.countedAt) / 1000) * this.limit.perSecond;
    this.tokens = Math.max(this.tokens, Math.min(refilled, this.limit.size - RESERVE));
    this.countedAt = now;
  }
}
