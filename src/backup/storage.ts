import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { listFolder, makePrivateFolder, unlessMissing } from '../base/files.ts';
import { identify } from '../base/process-identity.ts';

/** A partial file or a multipart upload. */
export interface UnfinishedWrite {
  /** The one that the backup was to get. */
  name: string;
  id: string;
  /** Its writer has gone, as far as can be told from here. */
  abandoned: boolean;
}

/** No writer takes this long, since a store keeps the history that it reads for minutes. */
export const ABANDONED_AFTER_MS = 3_600_000;

/** Where backups are kept. A location is a file's path, or `s3://bucket/key`. */
export interface Storage {
  /** The location gets all of it or stays as it was. `onBegun` hears the id of what a kill would leave behind. */
  write(location: string, chunks: AsyncIterable<Uint8Array>, onBegun?: (id: string) => void): Promise<void>;
  read(location: string): AsyncIterable<Uint8Array>;
  /** The files of a folder whose names start so. */
  list(folder: string, start: string): Promise<{ name: string; bytes: number }[]>;
  remove(location: string): Promise<void>;
  unfinished(folder: string, start: string): Promise<UnfinishedWrite[]>;
  discard(location: string, id: string): Promise<void>;
}

export interface S3Settings {
  endpoint?: string;
  region?: string;
  /** When unset, the AWS SDK looks in its usual places. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  /** For proxies. */
  env: NodeJS.ProcessEnv;
}

export const S3_SCHEME = 's3://';

export function isS3(location: string): boolean {
  return location.startsWith(S3_SCHEME);
}

export function within(folder: string, name: string): string {
  return `${folder.replace(/\/+$/, '')}/${name}`;
}

/** The reverse of `within`. */
export function splitLocation(location: string): [folder: string, name: string] {
  const slash = location.lastIndexOf('/');
  return [location.slice(0, slash) || '/', location.slice(slash + 1)];
}

export async function storageOf(location: string, s3: S3Settings, signal: AbortSignal): Promise<Storage> {
  return isS3(location) ? new (await import('./s3.ts')).S3Storage(s3, signal) : new Files(signal);
}

/** What a writer that was killed leaves after a backup's name. The id starts with that of its process. */
export const UNFINISHED = /\.([0-9a-f]{8})\.partial$/;
const PID_DIGITS = 6;

const READ_BYTES = 1 << 20;

const partialOf = (path: string, id: string): string => `${path}.${id}.partial`;

class Files implements Storage {
  constructor(private readonly signal: AbortSignal) {}

  async write(
    path: string,
    chunks: AsyncIterable<Uint8Array>,
    onBegun?: (id: string) => void,
  ): Promise<void> {
    const id = process.pid.toString(16).padStart(PID_DIGITS, '0') + randomBytes(1).toString('hex');
    const partial = partialOf(path, id);
    await makePrivateFolder(dirname(path));
    onBegun?.(id);
    const file = await open(partial, 'wx', 0o600);
    try {
      await writeFile(file, chunks, { signal: this.signal })
        .then(() => file.sync())
        .finally(() => file.close());
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
    // Older backups are pruned next, so this one's name must be on the disk too.
    await sync(dirname(path));
  }

  read(path: string): AsyncIterable<Uint8Array> {
    return createReadStream(path, { highWaterMark: READ_BYTES, signal: this.signal });
  }

  async list(folder: string, start: string): Promise<{ name: string; bytes: number }[]> {
    const files: { name: string; bytes: number }[] = [];
    for (const name of await listFolder(folder)) {
      const found = name.startsWith(start) && (await unlessMissing(stat(join(folder, name))));
      if (found && found.isFile()) files.push({ name, bytes: found.size });
    }
    return files;
  }

  remove(path: string): Promise<void> {
    return rm(path, { force: true });
  }

  async unfinished(folder: string, start: string): Promise<UnfinishedWrite[]> {
    const writes: UnfinishedWrite[] = [];
    for (const file of await listFolder(folder)) {
      const id = file.startsWith(start) ? UNFINISHED.exec(file)?.[1] : undefined;
      const found = id && (await unlessMissing(stat(join(folder, file))));
      if (!found) continue;
      const hasWriter = identify(parseInt(id.slice(0, PID_DIGITS), 16)) !== undefined;
      const abandoned = !hasWriter || found.mtimeMs < Date.now() - ABANDONED_AFTER_MS;
      writes.push({ name: file.replace(UNFINISHED, ''), id, abandoned });
    }
    return writes;
  }

  discard(path: string, id: string): Promise<void> {
    return this.remove(partialOf(path, id));
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
