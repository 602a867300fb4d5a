import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BadArchiveError, UNPACKED_LIMIT_BYTES } from '../../artifacts/archive.ts';
import { downloadBytes } from '../../artifacts/download.ts';
import { HttpClient } from '../../artifacts/http-client.ts';
import { proxyFromEnv } from '../../artifacts/proxy.ts';
import { digestOf } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { makePrivateFolder, replaceFile, unlessMissing, VersionedFile } from '../../base/files.ts';
import type { Settings } from '../../base/settings.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import { type CrdBundle, readCrdBundle } from './crd-bundle.ts';

export interface ArchiveRequest {
  url: string;
  proxy?: string;
  sha256?: string;
  /** Skips the cache. A download is repeated whenever this changes. */
  refresh?: string;
  /** Throws for an address that may not be contacted. */
  checkUrl?: (url: URL) => void;
}

interface Job {
  bundle?: CrdBundle;
  failure?: { message: string; at: number };
  wakers: Set<() => void>;
}

const RELEASE_URL =
  /^https:\/\/github\.com\/karmada-io\/karmada\/releases\/download\/(v[\w.+-]+)\/crds\.tar\.gz$/;
/** Where karmada-operator keeps its downloads, and where its users put them beforehand. */
const UPSTREAM_CACHE = '/var/lib/karmada/cache';
const TRY_AGAIN_AFTER_MS = 25_000;
const JOBS_KEPT = 32;

export function releaseUrl(version: string): string {
  return `https://github.com/karmada-io/karmada/releases/download/v${version}/crds.tar.gz`;
}

/** A URL may hold a password, or a signature in its query. */
function shown(url: string): string {
  const parsed = URL.parse(url);
  return parsed ? parsed.origin + parsed.pathname : 'an invalid URL';
}

function sha256Of(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Gets and reads CRD tarballs in the background, once for all the planes that use the same one. */
export class CrdArchives {
  private readonly jobs = new Map<string, Job>();
  /** By its `wake`, each plane's job, which it keeps however many other planes there are. */
  private readonly inUse = new WeakMap<() => void, { key: string; job: Job }>();
  private readonly bundles = new Map<string, WeakRef<CrdBundle>>();

  constructor(
    private readonly settings: Pick<Settings, 'cache' | 'artifactsDir' | 'env'>,
    private readonly signal: AbortSignal,
  ) {}

  fromUrl(request: ArchiveRequest, wake: () => void): CrdBundle {
    return this.awaited(digestOf(request), shown(request.url), wake, () => this.obtain(request));
  }

  fromBytes(packed: Buffer, origin: string, sha256: string | undefined, wake: () => void): CrdBundle {
    return this.awaited(`${sha256Of(packed)} ${sha256}`, origin, wake, () => this.read(packed, sha256));
  }

  private awaited(key: string, origin: string, wake: () => void, work: () => Promise<CrdBundle>): CrdBundle {
    const own = this.inUse.get(wake);
    let job = this.jobs.get(key) ?? (own?.key === key ? own.job : undefined);
    if (!job || (job.failure && Date.now() - job.failure.at > TRY_AGAIN_AFTER_MS)) {
      // An earlier failure stands while we try again, so that status does not flap.
      const begun: Job = (job = {
        failure: job?.failure && { ...job.failure, at: Infinity },
        wakers: new Set(),
      });
      void work()
        .then(
          (bundle) => (begun.bundle = bundle),
          (error: unknown) => (begun.failure = { message: messageOf(error), at: Date.now() }),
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
    if (!job.failure) throw new Waiting('Downloading', `getting ${origin}`);
    throw new Stalled(
      'CrdsUnavailable',
      `the CRD tarball at ${origin} cannot be used: ${job.failure.message}`,
    );
  }

  /** The least recently used is forgotten first. */
  private keep(key: string, job: Job): void {
    this.jobs.delete(key);
    this.jobs.set(key, job);
    const [oldest = key] = this.jobs.keys();
    if (this.jobs.size > JOBS_KEPT) this.jobs.delete(oldest);
  }

  private async obtain(request: ArchiveRequest): Promise<CrdBundle> {
    const { url, sha256, refresh } = request;
    const { cache, artifactsDir } = this.settings;
    const [, version] = RELEASE_URL.exec(url) ?? [];
    const supplied = version && artifactsDir && join(artifactsDir, 'karmada', version, 'crds.tar.gz');
    const bytes = supplied && (await unlessMissing(readFile(supplied)));
    if (bytes) {
      return this.read(bytes, sha256).catch((error: unknown) =>
        Promise.reject(new Error(`its copy ${supplied}: ${messageOf(error)}`)),
      );
    }

    const cachedAt = (folder: string): string => join(folder, sha256Of(url), 'crds.tar.gz');
    const ours = cachedAt(join(cache, 'karmada/v1/urls'));
    for (const path of refresh === undefined ? [ours, cachedAt(UPSTREAM_CACHE)] : []) {
      const cached = await readFile(path)
        .then((content) => this.read(content, sha256))
        .catch(() => undefined);
      if (cached) return cached;
    }

    const packed = await this.download(request).catch((error: unknown) => {
      const offline = version ? `put it at $PLANEYARD_ARTIFACTS/karmada/${version}/crds.tar.gz, or ` : '';
      throw new Error(
        `${messageOf(error).replace(/\.$/, '')}. Without a download, ${offline}give it in a ConfigMap.`,
      );
    });
    const bundle = await this.read(packed, sha256);
    // A cache that cannot be written only costs another download.
    await makePrivateFolder(dirname(ours))
      .then(() => replaceFile(ours, packed, 0o600))
      .catch(() => {});
    return bundle;
  }

  private async download({ url, proxy, checkUrl }: ArchiveRequest): Promise<Buffer> {
    const { signal, settings } = this;
    const proxyFor = proxy === undefined ? proxyFromEnv(settings.env) : (): URL => new URL(proxy);
    if (proxy !== undefined) checkUrl?.(new URL(proxy));
    // A release, and wherever it redirects to, is the operator's own choice.
    const client = new HttpClient({
      proxyFor,
      checkUrl: RELEASE_URL.test(url) ? undefined : checkUrl,
      signal,
    });
    const limits = { what: 'it', maxBytes: UNPACKED_LIMIT_BYTES, signal };
    return (await downloadBytes((headers) => client.get(new URL(url), headers), limits)).body;
  }

  private async read(packed: Buffer, expected: string | undefined): Promise<CrdBundle> {
    const sha256 = sha256Of(packed);
    if (expected !== undefined && expected.toLowerCase() !== sha256) {
      throw new BadArchiveError(`its SHA-256 is ${sha256}, and spec.crdTarball.sha256 says ${expected}`);
    }
    // Parsing the YAML takes about a second, and reading it back as JSON a few milliseconds.
    const parsed = new VersionedFile<CrdBundle>(
      join(this.settings.cache, 'karmada/v1/parsed', `${sha256}.json`),
      1,
    );
    let bundle = this.bundles.get(sha256)?.deref() ?? (await parsed.read().catch(() => undefined));
    if (!bundle)
      await parsed.write((bundle = await readCrdBundle(packed)), { durable: false }).catch(() => {});
    this.bundles.set(sha256, new WeakRef(bundle));
    return bundle;
  }
}
