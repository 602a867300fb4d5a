/** What to do with a key after a reconcile over it. */
export interface Next {
  /** The reconcile failed: try again after a delay that doubles each time. */
  retry?: boolean;
  wakeAt?: Date;
}

export interface QueueOptions {
  work: (key: string) => Promise<Next>;
  onError: (key: string, error: unknown) => void;
  signal: AbortSignal;
  workers: number;
}

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 30_000;
// Timers stand still while a laptop sleeps and overflow past 24 days, so a far time is approached in steps.
const LONGEST_TIMER_MS = 10 * 60_000;

/** A queue of keys, never of events: a key is in it once, and no two workers hold the same key. */
export class Queue {
  private readonly due = new Set<string>();
  private readonly active = new Map<string, Promise<void>>();
  private readonly failures = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly options: QueueOptions) {
    options.signal.addEventListener('abort', () => this.timers.forEach(clearTimeout), { once: true });
  }

  get depth(): number {
    return this.due.size;
  }

  add(key: string): void {
    if (this.options.signal.aborted) return;
    this.due.add(key);
    // Events that arrive together lead to one reconcile.
    queueMicrotask(() => this.dispatch());
  }

  /** Returns once the reconciles that are running have ended. */
  async drained(): Promise<void> {
    await Promise.all(this.active.values());
  }

  private dispatch(): void {
    for (const key of this.due) {
      if (this.active.size >= this.options.workers || this.options.signal.aborted) return;
      if (this.active.has(key)) continue;
      this.due.delete(key);
      this.active.set(key, this.process(key));
    }
  }

  private async process(key: string): Promise<void> {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    const next = await this.options.work(key).catch((error: unknown): Next => {
      this.options.onError(key, error);
      return { retry: true };
    });
    this.active.delete(key);
    this.schedule(key, next);
    this.dispatch();
  }

  private schedule(key: string, { retry, wakeAt }: Next): void {
    const delays = wakeAt ? [wakeAt.getTime() - Date.now()] : [];
    if (retry) {
      const failures = this.failures.get(key) ?? 0;
      this.failures.set(key, failures + 1);
      delays.push(Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS) * (1 + Math.random() / 5));
    } else {
      this.failures.delete(key);
    }
    if (delays.length === 0 || this.options.signal.aborted) return;
    const delay = Math.max(1, Math.min(...delays, LONGEST_TIMER_MS));
    this.timers.set(
      key,
      setTimeout(() => this.add(key), delay),
    );
  }
}
