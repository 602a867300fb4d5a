import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { makePrivateFolder, replaceFile } from '../../base/files.ts';
import type { Settings } from '../../base/settings.ts';
import type { Manifest } from '../../kube/objects.ts';

/** Objects as a real API server has stored them. */
export interface Learned {
  /** Of that server. */
  build: string;
  objects: Manifest[];
}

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
    const path = this.pathOf(key);
    await makePrivateFolder(dirname(path));
    await replaceFile(path, gzipSync(JSON.stringify({ key, ...learned }), { level: 1 }), 0o600, false);
  }

  drop(key: string): Promise<void> {
    return rm(this.pathOf(key), { force: true });
  }

  private pathOf(key: string): string {
    return join(this.folder, `${key}.json.gz`);
  }
}
