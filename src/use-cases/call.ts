import { setMaxListeners } from 'node:events';
import { parseDuration } from '../base/duration.ts';
import type { Settings } from '../base/settings.ts';
import { firstProblem, type PartState } from '../engine/part-state.ts';

export interface Caller {
  /** `settings.host` names the host. A use case connects once it has checked its options. */
  settings: Settings;
  /** The path of the CLI's bundle, from which the local host and port forwards are started. */
  entry: string;
  /** Takes KubeFlex's defaults. */
  asKflex?: boolean;
  /** A duration. Without one, or with 0, a wait has no limit. */
  timeout?: string;
  signal?: AbortSignal;
  /** A warning or a remark, as a sentence. */
  onNote?: (text: string) => void;
  /** Without `parts`, there is no more to say of the subject. */
  onProgress?: (subject: string, parts?: PartState[]) => void;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What every use case takes first. It lasts for one `run`, which then closes what the use cases opened. */
export class Call {
  readonly settings: Settings;
  readonly entry: string;
  readonly asKflex: boolean;
  /** Ends every wait: at the timeout, at the caller's signal, and when the call is over. */
  readonly signal: AbortSignal;
  private readonly end = new AbortController();
  private readonly cleanups: (() => void)[] = [];
  private readonly awaited = new Map<string, PartState | undefined>();

  constructor(readonly caller: Caller) {
    ({ settings: this.settings, entry: this.entry, asKflex: this.asKflex = false } = caller);
    this.signal = caller.signal ? AbortSignal.any([caller.signal, this.end.signal]) : this.end.signal;
    // Every watch and request listens to it.
    setMaxListeners(0, this.signal);
  }

  note(text: string): void {
    this.caller.onNote?.(text);
  }

  progress(subject: string, parts: PartState[]): void {
    this.awaited.set(subject, firstProblem(parts));
    this.caller.onProgress?.(subject, parts);
  }

  /** Progress that is one step, and no graph of parts. */
  step(subject: string, name: string, message: string): void {
    this.progress(subject, [{ name, state: 'Waiting', message }]);
  }

  endProgress(subject: string): void {
    this.awaited.delete(subject);
    this.caller.onProgress?.(subject);
  }

  defer(cleanup: () => void): void {
    this.cleanups.push(cleanup);
  }

  /** Fails the call from the side, for something that runs in its background. */
  fail(error: unknown): void {
    this.end.abort(error);
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    const { timeout = '0' } = this.caller;
    const limit = Math.min(parseDuration(timeout), LONGEST_TIMER_MS);
    const timer = limit > 0 ? setTimeout(() => this.giveUp(timeout), limit) : undefined;
    try {
      return await work();
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : error;
    } finally {
      clearTimeout(timer);
      this.end.abort();
      for (const cleanup of this.cleanups) cleanup();
    }
  }

  private giveUp(after: string): void {
    const causes = [...this.awaited].flatMap(([subject, part]) =>
      part ? [`${subject}: ${part.name}: ${part.message}`] : [],
    );
    const ending = causes.length > 0 ? `, still waiting for ${causes.join('; ')}` : '.';
    this.fail(new Error(`Gave up after ${after}${ending}`));
  }
}
