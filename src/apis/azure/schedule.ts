import type { Outcome } from './reconcile.ts';

const FIRST_DELAY_MS = 250;
const LAST_DELAY_MS = 20_000;

/** When one object next needs Azure. The queue may call earlier, and then nothing is sent. */
export class Schedule {
  /** Azure's own word, which nothing overrides. */
  private heldUntil = 0;
  private restsUntil = 0;
  private tries = 0;
  private wakes = 0;

  /** Undefined if a reconcile is due now. */
  get dueAt(): Date | 'never' | undefined {
    const time = Math.max(this.heldUntil, this.restsUntil);
    if (time === Infinity) return 'never';
    return time > Date.now() ? new Date(time) : undefined;
  }

  /** Something that the object depends on has changed. */
  wake(): void {
    this.restsUntil = 0;
    this.tries = 0;
    this.wakes++;
  }

  restFor(milliseconds: number): void {
    this.restsUntil = Date.now() + milliseconds;
  }

  /** Runs a reconcile and plans the next. A wake during the reconcile still counts. */
  async run(reconcile: () => Promise<Outcome>, resyncMs: () => Promise<number>): Promise<Outcome> {
    const wakes = this.wakes;
    const outcome = await reconcile();
    const { again, notBefore } = outcome;
    // Jittered, so that objects which were made together drift apart.
    const jitter = 1 + Math.random() / 5;
    const backoff = notBefore
      ? FIRST_DELAY_MS
      : Math.min(FIRST_DELAY_MS * 2 ** this.tries, LAST_DELAY_MS) * jitter;
    const rest = again === 'soon' ? backoff : again === 'resync' ? (await resyncMs()) * jitter : Infinity;
    this.heldUntil = notBefore?.getTime() ?? 0;
    this.tries = again === 'soon' ? this.tries + 1 : 0;
    if (wakes === this.wakes) this.restFor(rest);
    return outcome;
  }
}
