import { messageOf } from '../../../base/errors.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import type { PlaneContext } from '../../../parts/environment.ts';

const MESSAGE_LIMIT = 600;

export interface JobScope {
  signal: AbortSignal;
  /** Has the client closed when the job ends or is stopped. */
  holding: (etcd: EtcdClient) => EtcdClient;
}

/** Work that outlasts a reconcile. It is not recorded, so after a kill it starts again. Its end wakes the plane. */
export class Job<Result, Purpose> {
  outcome?: { result: Result } | { problem: string };
  private readonly over = new AbortController();
  private readonly ended: Promise<void>;

  /** Set by the step that has recorded the outcome. */
  recordedAt?: number;

  constructor(
    { env, signal: operator }: PlaneContext,
    readonly purpose: Purpose,
    work: (scope: JobScope) => Promise<Result>,
  ) {
    const { signal } = this.over;
    operator.addEventListener('abort', () => this.over.abort(), { signal });
    const holding = (etcd: EtcdClient): EtcdClient => {
      if (signal.aborted) etcd.close();
      signal.addEventListener('abort', () => etcd.close());
      return etcd;
    };
    this.ended = work({ signal, holding })
      .then(
        (result) => ({ result }),
        (error: unknown) => ({ problem: messageOf(error).slice(0, MESSAGE_LIMIT).replace(/\.$/, '') }),
      )
      .then((outcome) => {
        this.outcome = outcome;
        this.over.abort();
        env.wake();
      });
  }

  stop(): Promise<void> {
    this.over.abort();
    return this.ended;
  }
}
