import type { Managed } from './managed.ts';

/** Says what a deleted resource must wait for, if anything. */
type Hold = (resource: Managed) => Promise<string | undefined>;

/**
 * Lets one controller keep another's deleted resources whole for a while. Unlike a finalizer, this is written nowhere,
 * so it cannot outlast the controller.
 */
export class DeletionHolds {
  private readonly holds = new Set<Hold>();
  private readonly waiting = new Map<string | undefined, () => void>();

  add(hold: Hold, signal: AbortSignal): void {
    this.holds.add(hold);
    signal.addEventListener('abort', () => this.holds.delete(hold), { once: true });
  }

  /** `wake` is called once, when the answer may have changed. */
  async on(resource: Managed, wake: () => void): Promise<string | undefined> {
    const { uid } = resource.metadata;
    this.waiting.set(uid, wake);
    const cause = (await Promise.all([...this.holds].map((hold) => hold(resource)))).find(Boolean);
    if (!cause) this.waiting.delete(uid);
    return cause;
  }

  changed(): void {
    for (const wake of this.waiting.values()) wake();
    this.waiting.clear();
  }
}
