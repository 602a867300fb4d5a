import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { BadArchiveError } from '../../../artifacts/archive.ts';
import { digestOf } from '../../../base/digest.ts';
import { messageOf } from '../../../base/errors.ts';
import { makePrivateFolder, replaceFile, unlessMissing, VersionedFile } from '../../../base/files.ts';
import { CrdDownloads, type Download, type DownloadSettings } from '../../../parts/crds/downloads.ts';
import { type CrdBundle, readCrdBundle } from './crd-bundle.ts';

export interface ArchiveRequest extends Download {
  sha256?: string;
  /** Skips the cache. A download is repeated whenever this changes. */
  refresh?: string;
}

const RELEASE_URL =
  /^https:\/\/github\.com\/karmada-io\/karmada\/releases\/download\/(v[\w.+-]+)\/crds\.tar\.gz$/;
/** Where karmada-operator keeps its downloads, and where its users put them beforehand. */
const UPSTREAM_CACHE = '/var/lib/karmada/cache';

export function releaseUrl(version: string): string {
  return `https://github.com/karmada-io/karmada/releases/download/v${version}/crds.tar.gz`;
}

export function isReleaseUrl(url: string): boolean {
  return RELEASE_URL.test(url);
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
  private readonly downloads: CrdDownloads<CrdBundle>;
  private readonly bundles = new Map<string, WeakRef<CrdBundle>>();

  constructor(
    private readonly settings: DownloadSettings,
    signal: AbortSignal,
  ) {
    this.downloads = new CrdDownloads(settings, signal, (origin) => `the CRD tarball at ${origin}`);
  }

  fromUrl(request: ArchiveRequest, wake: () => void): CrdBundle {
    return this.downloads.awaited(digestOf(request), shown(request.url), wake, () => this.obtain(request));
  }

  fromBytes(packed: Buffer, origin: string, sha256: string | undefined, wake: () => void): CrdBundle {
    return this.downloads.awaited(`${sha256Of(packed)} ${sha256}`, origin, wake, () =>
      this.read(packed, sha256),
    );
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
    const through = URL.parse(proxy ?? '');
    if (through) checkUrl?.(through);
    // A release, and wherever it redirects to, is the operator's own choice.
    return this.downloads.download({ url, proxy, checkUrl: isReleaseUrl(url) ? undefined : checkUrl });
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
