import { UNPACKED_LIMIT_BYTES } from '../../artifacts/archive.ts';
import { downloadBytes } from '../../artifacts/download.ts';
import { pauseAfter } from '../../artifacts/errors.ts';
import { HttpClient } from '../../artifacts/http-client.ts';
import { proxyFromEnv } from '../../net/proxy.ts';
import { messageOf } from '../../base/errors.ts';
import type { Settings } from '../../base/settings.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';

export type DownloadSettings = Pick<Settings, 'cache' | 'artifactsDir' | 'env'>;

export interface Download {
  url: string;
  proxy?: string;
  /** Throws for an address that may not be contacted. */
  checkUrl?: (url: URL) => void;
}

interface Job<Bundle> {
  bundle?: Bundle;
  failure?: { message: string; retryAt: number };
  wakers: Set<() => void>;
}

const TRY_AGAIN_AFTER_MS = 25_000;
const JOBS_KEPT = 32;

/** Gets another project's CRDs in the background, once for all the resources that use the same ones. */
export class CrdDownloads<Bundle> {
  private readonly jobs = new Map<string, Job<Bundle>>();
  /** By its `wake`, each resource's job, which it keeps however many others there are. */
  private readonly inUse = new WeakMap<() => void, { key: string; job: Job<Bundle> }>();

  constructor(
    private readonly settings: DownloadSettings,
    private readonly signal: AbortSignal,
    /** What a failure calls the thing that comes from an origin. */
    private readonly title: (origin: string) => string = (origin) => origin,
  ) {}

  /** Throws `Waiting` until the work is done, and `Stalled` while it fails. */
  awaited(key: string, origin: string, wake: () => void, work: () => Promise<Bundle>): Bundle {
    const own = this.inUse.get(wake);
    let job = this.jobs.get(key) ?? (own?.key === key ? own.job : undefined);
    if (!job || (job.failure && Date.now() > job.failure.retryAt)) {
      // An earlier failure stands while we try again, so that status does not flap.
      const begun: Job<Bundle> = (job = {
        failure: job?.failure && { ...job.failure, retryAt: Infinity },
        wakers: new Set(),
      });
      void work()
        .then(
          (bundle) => (begun.bundle = bundle),
          (error: unknown) => {
            const retryAt = Date.now() + Math.max(TRY_AGAIN_AFTER_MS, pauseAfter(error));
            begun.failure = { message: messageOf(error), retryAt };
          },
        )
        .finally(() => {
          for (const waker of begun.wakers) waker();
          begun.wakers.clear();
        });
    }
    this.keep(key, job);
    this.inUse.set(wake, { key, job });
    if (job.bundle) return job.bundle;
    job.wakers.add(wake);
    if (!job.failure)
      throw new Waiting(
        'Downloading',
        `getting ${origin}, from the cache or PLANEYARD_ARTIFACTS if it is there`,
      );
    throw new Stalled('CrdsUnavailable', `${this.title(origin)} cannot be used: ${job.failure.message}`);
  }

  async download({ url, proxy, checkUrl }: Download): Promise<Buffer> {
    const { signal, settings } = this;
    if ([url, proxy ?? url].some((address) => !/^https?:$/.test(URL.parse(address)?.protocol ?? '')))
      throw new Error("its URL and its proxy's must start with https:// or http://");
    const proxyFor = proxy === undefined ? proxyFromEnv(settings.env) : (): URL => new URL(proxy);
    const client = new HttpClient({ proxyFor, checkUrl, signal });
    const limits = { what: 'it', maxBytes: UNPACKED_LIMIT_BYTES, signal };
    return (await downloadBytes((headers) => client.get(new URL(url), headers), limits)).body;
  }

  /** The least recently used is forgotten first. */
  private keep(key: string, job: Job<Bundle>): void {
    this.jobs.delete(key);
    this.jobs.set(key, job);
    const [oldest = key] = this.jobs.keys();
    if (this.jobs.size > JOBS_KEPT) this.jobs.delete(oldest);
  }
}
