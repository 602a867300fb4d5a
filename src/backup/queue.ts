/** Each has its own slots, so that a backup that somebody waits for is never behind those of a schedule. */
export type Lane = 'scheduled' | 'awaited' | 'listing';

/** A plane that has broken while it stood in line never comes for its slot. */
const HELD_OPEN_MS = 15_000;
const HUNG_MS = 120_000;

/** A place in line, and then a slot. */
export interface Turn {
  readonly lane: Lane;
  readonly isOver: boolean;
  /** True if it has a slot, which it then keeps until it is stopped. */
  take(): boolean;
  stop(): Promise<void>;
}

interface Place {
  /** Set while it waits. */
  onSlot?: () => void;
}

/** Bounds the backups that one operator takes at a time, in the order of asking. */
export class BackupQueue {
  /** The first `limit` of each have its slots. */
  private readonly lines: Record<Lane, Place[]> = { scheduled: [], awaited: [], listing: [] };

  constructor(private readonly limit: number) {}

  /** `wake` is called when a turn that had to wait gets its slot. */
  join(lane: Lane, wake: () => void): Turn {
    const line = this.lines[lane];
    const place: Place = {};
    let lapse: NodeJS.Timeout | undefined;
    const leave = (): void => {
      clearTimeout(lapse);
      if (line.includes(place)) line.splice(line.indexOf(place), 1);
      const next = line[this.limit - 1];
      const onSlot = next?.onSlot;
      if (next) next.onSlot = undefined;
      onSlot?.();
    };
    if (line.push(place) > this.limit) {
      place.onSlot = () => {
        lapse = setTimeout(leave, HELD_OPEN_MS).unref();
        wake();
      };
    }
    return {
      lane,
      get isOver() {
        return !line.includes(place);
      },
      take() {
        clearTimeout(lapse);
        return line.includes(place) && !place.onSlot;
      },
      stop: () => Promise.resolve(leave()),
    };
  }

  /** For work that needs no reconcile to begin. */
  async run<T>(lane: Lane, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    let wake = (): void => {};
    const woken = new Promise<void>((resolve) => (wake = resolve));
    const turn = this.join(lane, wake);
    signal.addEventListener('abort', wake, { once: true });
    try {
      if (!turn.take()) await woken;
      signal.throwIfAborted();
      turn.take();
      return await work();
    } finally {
      await turn.stop();
    }
  }
}

/** Gives up on work that reports no progress. It is not waited for, since a call to a dead mount never returns. */
export async function unlessHung<T>(
  place: string,
  work: (onProgress: () => void) => Promise<T>,
  patienceMs = HUNG_MS,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const hung = new Promise<never>((_, reject) => {
    const message = `no data went to or from ${place} for ${patienceMs / 1000} s`;
    timer = setTimeout(() => reject(new Error(message)), patienceMs);
  });
  try {
    return await Promise.race([work(() => timer?.refresh()), hung]);
  } finally {
    clearTimeout(timer);
    timer = undefined;
  }
}
