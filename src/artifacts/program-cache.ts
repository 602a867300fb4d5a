import { chmod, mkdir, mkdtemp, open, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, unlessMissing, VersionedFile } from '../base/files.ts';
import { lockHolder, tryLock, withLock } from '../base/lock.ts';
import type { Platform } from '../base/platform.ts';
import { fingerprint, hashFile } from './fingerprints.ts';
import type { ObtainOptions, Program } from './program.ts';
import { bestFirst } from './versions.ts';

// A shelf holds what came from one conda package, image repository or project's releases, in one entry a version:
//   shelves/SHELF/ENTRY/bin/*, shelves/SHELF/ENTRY/entry.json, locks/SHELF/, work/SHELF/
// An entry is put together under work/ and appears in one rename.

const FORMAT_VERSION = 1;

interface EntryRecord {
  files: Record<string, { sha256: string; fingerprint: string }>;
}

function recordIn(entryFolder: string): VersionedFile<EntryRecord> {
  return new VersionedFile(join(entryFolder, 'entry.json'), FORMAT_VERSION);
}

export class ProgramCache {
  readonly root: string;

  constructor(cacheFolder: string, { platform, arch }: Platform) {
    // Releases with different formats, and machines that share a home folder, keep out of each other's way.
    this.root = join(cacheFolder, 'programs', `v${FORMAT_VERSION}-${platform}-${arch}`);
  }

  /** A cache that cannot be read is empty. The attempt to fill it will say what is wrong. */
  entries(shelf: string): Promise<string[]> {
    return listFolder(join(this.root, 'shelves', shelf)).catch(() => []);
  }

  /** On a shelf whose entries are named by their versions. */
  async best(shelf: string, program: Program): Promise<{ path: string; version: string } | undefined> {
    for (const version of bestFirst(program, await this.entries(shelf))) {
      const path = await this.verified(shelf, version, program.name);
      if (path) return { path, version };
    }
    return undefined;
  }

  /** The path of a cached program, unless it is missing or no longer what was downloaded. */
  async verified(shelf: string, entry: string, name: string): Promise<string | undefined> {
    const folder = join(this.root, 'shelves', shelf, entry);
    const path = join(folder, 'bin', name);
    // A record that cannot be read is a miss, and the next download replaces it.
    const [record, stats] = await Promise.all([
      recordIn(folder)
        .read()
        .catch(() => undefined),
      unlessMissing(stat(path)),
    ]);
    const known = record?.files?.[name];
    if (!known || !stats?.isFile() || !(stats.mode & 0o100)) return undefined;
    if (known.fingerprint === fingerprint(stats)) return path;
    if (known.sha256 !== (await unlessMissing(hashFile(path)))) return undefined;
    // Only its times changed, as when CI restores a cache. Note that, unless the cache is read-only.
    known.fingerprint = fingerprint(stats);
    await recordIn(folder)
      .write(record, { durable: false })
      .catch(() => undefined);
    return path;
  }

  /** Runs `install` with the shelf locked against this and other processes, and a folder to work in. */
  async withShelf<T>(
    shelf: string,
    { signal, onProgress }: ObtainOptions,
    install: (workFolder: string) => Promise<T>,
  ): Promise<T> {
    await this.removeLeftovers();
    const lock = join(this.root, 'locks', shelf);
    if (await lockHolder(lock)) onProgress?.({ message: 'waiting for a download that is under way' });
    const work = async (): Promise<T> => {
      const parent = join(this.root, 'work', shelf);
      await mkdir(parent, { recursive: true });
      try {
        // A new name each time, since the conda of a killed install may still be writing to the last one.
        return await install(await mkdtemp(join(parent, 'install-')));
      } finally {
        await discard(parent);
      }
    };
    return withLock(lock, work, signal);
  }

  /** Moves a folder of programs from the work folder onto the shelf, in place of any damaged entry. */
  async add(shelf: string, entry: string, programsFolder: string): Promise<string> {
    const staged = await mkdtemp(join(this.root, 'work', shelf, 'entry-'));
    await rename(programsFolder, join(staged, 'bin'));
    const files: EntryRecord['files'] = {};
    for (const name of await listFolder(join(staged, 'bin'))) {
      const path = join(staged, 'bin', name);
      await chmod(path, 0o755);
      const [sha256] = await Promise.all([hashFile(path), syncToDisk(path)]);
      files[name] = { sha256, fingerprint: fingerprint(await stat(path)) };
    }
    await recordIn(staged).write({ files });
    const folder = join(this.root, 'shelves', shelf, entry);
    await mkdir(join(this.root, 'shelves', shelf), { recursive: true });
    await unlessMissing(rename(folder, `${staged}-replaced`));
    await rename(staged, folder);
    return join(folder, 'bin');
  }

  private async removeLeftovers(): Promise<void> {
    for (const shelf of await listFolder(join(this.root, 'work'))) {
      const release = await tryLock(join(this.root, 'locks', shelf));
      if (!release) continue;
      await discard(join(this.root, 'work', shelf));
      await release();
    }
  }
}

/** What cannot be removed now is a leftover for the next install. */
async function discard(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 2 }).catch(() => undefined);
}

async function syncToDisk(path: string): Promise<void> {
  const file = await open(path, 'r');
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}
