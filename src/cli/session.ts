import { setMaxListeners } from 'node:events';
import { PassThrough } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { parseDuration } from '../base/duration.ts';
import { readSettings, type Settings } from '../base/settings.ts';
import { Progress } from './progress.ts';

export interface GlobalOptions {
  host?: string;
  kubeconfig?: string;
  verbose?: boolean;
  timeout?: string;
  follow?: boolean;
  chattyStatus?: boolean;
  /** For the library, whose caller owns the output. */
  quiet?: boolean;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One run of one command. Results go to standard output, and everything else to standard error. */
export class Session {
  /** Ends every wait: at `--timeout`, and when the command is over. */
  readonly signal: AbortSignal;
  readonly progress: Progress;
  private readonly results: NodeJS.WriteStream;
  private readonly notes: NodeJS.WriteStream;
  private readonly end = new AbortController();
  private readonly cleanups: (() => void)[] = [];

  constructor(
    readonly settings: Settings,
    /** The path of the CLI's bundle. */
    readonly entry: string,
    readonly options: GlobalOptions,
    /** Called by the name `kflex`, the CLI has KubeFlex's defaults and output. */
    readonly asKflex = false,
  ) {
    const nowhere = (): NodeJS.WriteStream => new PassThrough().resume() as unknown as NodeJS.WriteStream;
    [this.results, this.notes] = options.quiet ? [nowhere(), nowhere()] : [process.stdout, process.stderr];
    this.progress = new Progress(this.notes, options.chattyStatus);
    this.signal = this.end.signal;
  }

  print(text: string): void {
    this.progress.settle();
    this.results.write(text.endsWith('\n') ? text : `${text}\n`);
  }

  note(text: string): void {
    this.progress.settle();
    this.notes.write(`${text}\n`);
  }

  defer(cleanup: () => void): void {
    this.cleanups.push(cleanup);
  }

  /** Fails the command from the side, for something that runs in its background. */
  fail(error: unknown): void {
    this.end.abort(error);
  }

  /** For a command that runs until it is told to stop, and then winds down. */
  stopSignal(): AbortSignal {
    const stop = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
    return stop.signal;
  }

  async run<T>(command: () => Promise<T>): Promise<T> {
    // Every watch and request listens to the same few signals.
    setMaxListeners(0, ...(this.options.quiet ? [this.signal] : []));
    const { timeout = '0', follow } = this.options;
    // Following ends when nobody reads any more.
    if (follow) process.stdout.once('error', () => process.exit());
    const limit = Math.min(parseDuration(timeout), LONGEST_TIMER_MS);
    const giveUp = (): void => this.fail(new Error(`Gave up after ${timeout}${this.progress.unfinished()}`));
    const timer = limit > 0 ? setTimeout(giveUp, limit) : undefined;
    try {
      return await command();
    } catch (error) {
      throw this.signal.aborted ? this.signal.reason : error;
    } finally {
      clearTimeout(timer);
      this.progress.settle();
      this.end.abort();
      for (const cleanup of this.cleanups) cleanup();
    }
  }
}

export function openSession(entryUrl: string, options: GlobalOptions, asKflex: boolean): Session {
  const settings = readSettings({
    ...process.env,
    ...(options.kubeconfig && { KUBECONFIG: options.kubeconfig }),
  });
  return new Session(
    { ...settings, host: options.host ?? settings.host },
    fileURLToPath(entryUrl),
    options,
    asKflex,
  );
}
