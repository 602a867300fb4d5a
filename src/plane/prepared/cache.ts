import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { listFolder, makePrivateFolder, replaceFile } from '../../base/files.ts';
import type { Settings } from '../../base/settings.ts';
import type { Manifest } from '../../kube/objects.ts';

/** Objects as a real API server has stored them. */
export interface Learned {
  /** Of that server. */
  build: string;
  objects: Manifest[];
}

const MOST_FILES = 100;
const MOST_BYTES = 64 * 2 ** 20;

/** What first starts have written, by a digest of all that it depends on. Nothing is lost with it. */
export class PreparedCache {
  private readonly folder: string;

  constructor({ cache }: Pick<Settings, 'cache'>) {
    this.folder = join(cache, 'prepared/v1');
  }

  /** Gzip's checksum shows a damaged file, and the key inside shows one in the wrong place. Either reads as missing. */
  async read(key: string): Promise<Learned | undefined> {
    try {
      const json = gunzipSync(await readFile(this.pathOf(key)), { maxOutputLength: MOST_BYTES });
      const stored = JSON.parse(json.toString()) as Learned & { key: string };
      return stored.key === key ? stored : undefined;
    } catch {
      return undefined;
    }
  }

  async write(key: string, learned: Learned): Promise<void> {
    await makePrivateFolder(this.folder);
    await replaceFile(
      this.pathOf(key),
      gzipSync(JSON.stringify({ key, ...learned }), { level: 1 }),
      0o600,
      false,
    );
    await this.prune();
  }

  drop(key: string): Promise<void> {
    return rm(this.pathOf(key), { force: true });
  }

  /** Each new version or flag adds a file, and the oldest are made again if they are still wanted. */
  private async prune(): Promise<void> {
    const paths = (await listFolder(this.folder)).map((name) => join(this.folder, name));
    if (paths.length <= MOST_FILES) return;
    const files = await Promise.all(paths.map(async (path) => ({ path, at: (await stat(path)).mtimeMs })));
    const oldest = files.sort((a, b) => b.at - a.at).slice(MOST_FILES);
    await Promise.all(oldest.map(({ path }) => rm(path, { force: true })));
  }

  private pathOf(key: string): string {
    return join(this.folder, `${key}.json.gz`);
  }
}
