import { withRegistry } from '../../artifacts/image-reference.ts';
import type { ProgramStore } from '../../artifacts/program-store.ts';
import type { InstalledProgram, Program, Progress } from '../../artifacts/program.ts';
import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';

interface Download {
  progress: string;
  failure?: { message: string; at: number };
  wakers: Set<() => void>;
}

const PROGRESS_EVERY_MS = 500;
const TRY_AGAIN_AFTER_MS = 25_000;

export function describeProgress({ message, done, total }: Progress): string {
  return done !== undefined && total ? `${message} (${Math.floor((100 * done) / total)}%)` : message;
}

/** Gets programs in the background, so that a download holds no worker and planes that need one program share it. */
export class Downloads {
  private readonly active = new Map<string, Download>();

  constructor(
    private readonly store: ProgramStore,
    private readonly registry: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  async require(wanted: Program, wake: () => void, inUse?: string): Promise<InstalledProgram> {
    const program = { ...wanted, image: withRegistry(wanted.image, this.registry) };
    const installed = await this.store.find(program, inUse);
    if (installed) return installed;
    let download = this.active.get(digestOf(program));
    if (!download || (download.failure && Date.now() - download.failure.at > TRY_AGAIN_AFTER_MS)) {
      download = this.begin(program, download?.failure?.message);
    }
    download.wakers.add(wake);
    if (download.failure) throw new Stalled('ProgramUnavailable', download.failure.message);
    throw new Waiting('Downloading', download.progress);
  }

  /** An earlier failure stands while we try again, so that status does not flap. */
  private begin(program: Program, earlierFailure: string | undefined): Download {
    const download: Download = {
      progress: `getting ${program.name}`,
      failure: earlierFailure === undefined ? undefined : { message: earlierFailure, at: Infinity },
      wakers: new Set(),
    };
    const wakeAll = (): void => download.wakers.forEach((wake) => wake());
    let reported = 0;
    const onProgress = (progress: Progress): void => {
      download.progress = describeProgress(progress);
      if (Date.now() - reported < PROGRESS_EVERY_MS) return;
      reported = Date.now();
      wakeAll();
    };
    this.active.set(digestOf(program), download);
    void this.store
      .obtain(program, { signal: this.signal, onProgress })
      .then(
        () => this.active.delete(digestOf(program)),
        (error: unknown) => (download.failure = { message: messageOf(error), at: Date.now() }),
      )
      .finally(wakeAll);
    return download;
  }
}
