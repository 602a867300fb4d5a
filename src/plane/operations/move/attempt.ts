import type { PlaneContext } from '../../../parts/environment.ts';
import { Job } from '../backups/job.ts';
import { Mirror, type MirrorDefinition } from './mirror.ts';

const JOB = 'move';
const FIRST_RETRY_MS = 2000;
const LAST_RETRY_MS = 300_000;
/** The new store may have lost a copy that has waited long for its switch. */
const FRESH_MS = 60_000;

/** One try at copying a plane. It is not recorded, so after a kill the fence is lifted and another begins. */
export class Attempt {
  readonly mirror: Mirror;
  progress = 'starting';
  private job: Job<{ sealedAt?: number; time: number }, 'prepare' | 'finish'>;
  private retryTime?: Date;

  /** `failures` are those of the attempts before it. */
  constructor(
    context: PlaneContext,
    definition: Omit<MirrorDefinition, 'onProgress'>,
    readonly failures: number,
  ) {
    const onProgress = (progress: string): void => {
      if (progress !== this.progress) context.env.wake();
      this.progress = progress;
    };
    this.mirror = new Mirror({ ...definition, onProgress });
    this.job = new Job(context, 'prepare', async (scope) => {
      await this.mirror.prepare(scope);
      return { time: Date.now() };
    });
    context.env.jobs.set(JOB, this);
  }

  static of({ env }: PlaneContext): Attempt | undefined {
    return env.jobs.get(JOB) as Attempt | undefined;
  }

  static async end({ env }: PlaneContext): Promise<void> {
    await env.jobs.get(JOB)?.stop();
    env.jobs.delete(JOB);
  }

  get problem(): string | undefined {
    const { outcome } = this.job;
    return outcome && 'problem' in outcome ? outcome.problem : undefined;
  }

  get isPrepared(): boolean {
    return this.job.purpose === 'prepare' && this.job.outcome !== undefined && this.problem === undefined;
  }

  get isFinishing(): boolean {
    return this.job.purpose === 'finish' && this.job.outcome === undefined;
  }

  /** Set while the plane may be switched to the copy. */
  get sealedAt(): number | undefined {
    const { outcome } = this.job;
    const result = outcome && 'result' in outcome ? outcome.result : undefined;
    return result && Date.now() - result.time < FRESH_MS ? result.sealedAt : undefined;
  }

  /** Call it only once the fence is recorded. */
  finish(context: PlaneContext): void {
    this.job = new Job(context, 'finish', async (scope) => ({
      sealedAt: await this.mirror.finish(scope),
      time: Date.now(),
    }));
  }

  /** For one that has failed: takes its keys from the target, and returns the time of the next. */
  async retreat(): Promise<Date> {
    if (!this.retryTime) {
      const waitMs = this.mirror.unfit !== undefined ? LAST_RETRY_MS : FIRST_RETRY_MS * 2 ** this.failures;
      this.retryTime = new Date(Date.now() + Math.min(waitMs, LAST_RETRY_MS));
      // The target may be what failed. The next attempt empties it too, and so does a cancellation.
      if (this.mirror.hasEmptiedTarget) await this.mirror.definition.target.control.empty().catch(() => {});
    }
    return this.retryTime;
  }

  stop(): Promise<void> {
    return this.job.stop();
  }
}
