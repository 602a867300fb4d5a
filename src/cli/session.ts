import { setMaxListeners } from 'node:events';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../base/errors.ts';
import { readSettings } from '../base/settings.ts';
import { Call } from '../use-cases/call.ts';
import { Progress } from './progress.ts';
import { withPlace } from './suggestions.ts';

export interface GlobalOptions {
  host?: string;
  kubeconfig?: string;
  verbose?: boolean;
  timeout?: string;
  follow?: boolean;
  chattyStatus?: boolean;
  quiet?: boolean;
  namespace?: string;
}

/** One run of one command. Results go to standard output, and everything else to standard error. */
export class Session extends Call {
  readonly display: Progress;

  constructor(
    entryUrl: string,
    readonly options: GlobalOptions,
    asKflex: boolean,
  ) {
    const { kubeconfig, host, timeout, chattyStatus } = options;
    const settings = readSettings({ ...process.env, ...(kubeconfig && { KUBECONFIG: kubeconfig }) });
    const display = new Progress(process.stderr, {
      ...options,
      mayRedraw: chattyStatus,
      amend: (text) => withPlace(text, options),
    });
    super({
      settings: { ...settings, host: host ?? settings.host },
      entry: fileURLToPath(entryUrl),
      asKflex,
      timeout,
      onProgress: (subject, parts) => (parts ? display.update(subject, parts) : display.remove(subject)),
      onNote(text) {
        display.settle();
        process.stderr.write(`${withPlace(text, options)}\n`);
      },
    });
    this.display = display;
  }

  print(text: string): void {
    this.display.settle();
    process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
  }

  /** A result that may suggest a command. */
  advise(text: string): void {
    this.print(withPlace(text, this.options));
  }

  /** For a command that runs until it is told to stop, and then winds down. */
  stopSignal(): AbortSignal {
    const stop = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
    return stop.signal;
  }

  /** Lets a use case remove what it has begun. */
  failOnInterrupt(): void {
    this.stopSignal().addEventListener('abort', () => this.fail(new Error('Interrupted.')));
  }

  override run<T>(command: () => Promise<T>): Promise<T> {
    // The operator's watches and requests all listen to the same few signals.
    setMaxListeners(0);
    // Following ends when nobody reads any more.
    if (this.options.follow) process.stdout.once('error', () => process.exit());
    return super
      .run(command)
      .catch((error: unknown) => {
        const [said, placed] = [messageOf(error), withPlace(messageOf(error), this.options)];
        throw placed === said ? error : new Error(placed, { cause: error });
      })
      .finally(() => this.display.close());
  }
}
