/** Says what must be waited for, if anything. */
type Hold<Question> = (question: Question) => Promise<string | undefined>;

/**
 * Lets one controller hold up a step of another's resources for a while, such as their deletion. Unlike a finalizer, this is
 * written nowhere, so it cannot outlast the controller.
 */
export class Holds<Question> {
  private readonly holds = new Set<Hold<Question>>();
  private readonly waiting = new Map<string | undefined, () => void>();

  add(hold: Hold<Question>, signal: AbortSignal): void {
    this.holds.add(hold);
    signal.addEventListener('abort', () => this.holds.delete(hold), { once: true });
  }

  /** The last `wake` of each asker is called once, when the answer may have changed. */
  async on(asker: string | undefined, question: Question, wake: () => void): Promise<string | undefined> {
    this.waiting.set(asker, wake);
    const cause = (await Promise.all([...this.holds].map((hold) => hold(question)))).find(Boolean);
    if (!cause) this.waiting.delete(asker);
    return cause;
  }

  changed(): void {
    for (const wake of this.waiting.values()) wake();
    this.waiting.clear();
  }
}
