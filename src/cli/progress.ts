import { styleText } from 'node:util';
import { createLogUpdate } from 'log-update';
import { firstProblem, type PartState } from '../engine/part-state.ts';
import { DOWNLOAD, Steps } from '../use-cases/steps.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;
const LOOK_MS = 1000;
const LOCAL_HOST = 'local host';

interface Line extends PartState {
  /** From when its subject was first seen until the part was seen ready. */
  seconds?: number;
}

export interface ProgressOptions {
  /** True when unset. */
  mayRedraw?: boolean;
  quiet?: boolean;
  /** Shows every part, in place of the steps. */
  verbose?: boolean;
  amend?: (message: string) => string;
}

/** A view of the stream of part states: redrawn in place on a terminal, and one line per change elsewhere. */
export class Progress {
  listener?: (subject: string, parts: PartState[]) => void;
  private readonly subjects = new Map<string, Line[]>();
  private readonly firstSeen = new Map<string, number>();
  private readonly followed = new Map<string, { steps: Steps; timer?: NodeJS.Timeout }>();
  private live?: { draw: ReturnType<typeof createLogUpdate>; timer: NodeJS.Timeout };

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly options: ProgressOptions = {},
  ) {}

  update(subject: string, parts: PartState[]): void {
    this.listener?.(subject, parts);
    if (this.options.quiet) return;
    if (this.options.verbose) return this.show(subject, parts);
    const { steps = new Steps(), timer } = this.followed.get(subject) ?? {};
    clearInterval(timer);
    const look = (): void => {
      const all = steps.of(parts, performance.now());
      // The local host is one step of the command, whatever it is made of.
      const isWorthShowing = ({ name, message }: PartState): boolean =>
        subject !== LOCAL_HOST || name === 'API server' || Boolean(message);
      this.show(subject, all.filter(isWorthShowing));
    };
    // What lasts is shown, though nothing has changed.
    this.followed.set(subject, { steps, timer: firstProblem(parts) && setInterval(look, LOOK_MS).unref() });
    look();
  }

  private show(subject: string, parts: PartState[]): void {
    const { mayRedraw = true, verbose, amend = String } = this.options;
    if (parts.length === 0 && !this.subjects.has(subject)) return;
    const before = new Map(this.subjects.get(subject)?.map((line) => [line.name, line]));
    const began = this.firstSeen.get(subject) ?? performance.now();
    this.firstSeen.set(subject, began);
    const elapsed = (performance.now() - began) / 1000;
    const lines = parts.map((part): Line => {
      const seconds = part.state === 'Ready' ? (before.get(part.name)?.seconds ?? elapsed) : undefined;
      return { ...part, message: part.message && amend(part.message), seconds };
    });
    this.subjects.set(subject, lines);
    // A terminal that gives no size cannot be redrawn.
    if (mayRedraw && this.stream.isTTY && this.stream.columns > 0 && process.env.TERM !== 'dumb')
      return this.redraw();
    for (const line of lines) {
      const earlier = before.get(line.name);
      if (line.state === 'Blocked' || (earlier?.state === line.state && earlier.message === line.message))
        continue;
      // A download is announced once, and not with each megabyte.
      const isNews = line.name === DOWNLOAD ? !earlier : line.state === 'Ready' || line.message;
      if (!verbose && !isNews) continue;
      this.stream.write(`${subject}: ${line.name}: ${line.state === 'Ready' ? 'ready' : line.message}\n`);
    }
  }

  /** Takes a subject that has finished off the display. */
  remove(subject: string): void {
    clearInterval(this.followed.get(subject)?.timer);
    this.followed.delete(subject);
    this.subjects.delete(subject);
    if (this.live) this.redraw();
  }

  /** For the end of a command. */
  close(): void {
    for (const { timer } of this.followed.values()) clearInterval(timer);
    this.settle();
  }

  /** Makes way for other output. Subjects that have got as far as they will stay on the screen above it. */
  settle(): void {
    if (!this.live) return;
    clearInterval(this.live.timer);
    const ended = [...this.subjects].filter(
      ([, lines]) => (firstProblem(lines)?.state ?? 'Stalled') === 'Stalled',
    );
    this.live.draw.clear();
    if (ended.length > 0) this.stream.write(`${this.frameOf(ended)}\n`);
    this.live = undefined;
    for (const [subject, lines] of this.subjects) if (!firstProblem(lines)) this.subjects.delete(subject);
  }

  private redraw(): void {
    this.live ??= {
      draw: createLogUpdate(this.stream, { showCursor: true }),
      timer: setInterval(() => this.redraw(), FRAME_MS),
    };
    this.live.draw(this.frameOf([...this.subjects]));
  }

  private frameOf(subjects: [string, Line[]][]): string {
    // A frame taller than the terminal cannot be redrawn, so ready parts make room.
    const crowded = subjects.reduce((sum, [, lines]) => sum + lines.length + 1, 1) > this.stream.rows;
    const frame = subjects.flatMap(([subject, lines]) => {
      const width = Math.max(...lines.map((line) => line.name.length));
      const shown = crowded ? lines.filter(({ state }) => state !== 'Ready' && state !== 'Blocked') : lines;
      const count = `${lines.filter((line) => line.state === 'Ready').length}/${lines.length}`;
      return [
        `${this.styled('bold', subject)} ${this.styled('dim', count)}`,
        ...shown.map((line) => this.format(line, width)),
      ];
    });
    return frame.join('\n');
  }

  private format({ name, state, message = '', seconds }: Line, width: number): string {
    const padded = name.padEnd(width);
    if (state === 'Ready')
      return `  ${this.styled('green', '✓')} ${padded}  ${this.styled('dim', `${seconds?.toFixed(1)}s`)}`;
    if (state === 'Blocked') return this.styled('dim', `  · ${name}`);
    const spinner = SPINNER[Math.floor(performance.now() / FRAME_MS) % SPINNER.length] ?? '';
    const mark =
      state === 'Stalled'
        ? this.styled('red', '✗')
        : this.styled(state === 'Retrying' ? 'yellow' : 'cyan', spinner);
    // A line that wraps would make the frame taller than was reckoned. The command's error gives it whole.
    const room = Math.max(1, this.stream.columns - `  x ${padded}  `.length);
    const [line = ''] = message.split('\n');
    return `  ${mark} ${padded}  ${line.length > room ? `${line.slice(0, room - 1)}…` : line}`;
  }

  private styled(style: Parameters<typeof styleText>[0], text: string): string {
    return styleText(style, text, { stream: this.stream });
  }
}
