import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { listFolder, makePrivateFolder } from '../base/files.ts';

/** Where backups are kept. A location is a file's path, or `s3://bucket/key`. */
export interface Storage {
  /** The location gets all of it or stays as it was. */
  write(location: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  read(location: string): AsyncIterable<Uint8Array>;
  /** The names in a folder that start so. */
  list(folder: string, start: string): Promise<string[]>;
  remove(location: string): Promise<void>;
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

export async function storageOf(location: string, s3: S3Settings, signal: AbortSignal): Promise<Storage> {
  return isS3(location) ? new (await import('./s3.ts')).S3Storage(s3, signal) : new Files(signal);
}

/** What a writer that was killed leaves after a backup's name. */
export const UNFINISHED = /\.[0-9a-f]{8}\.partial$/;

const READ_BYTES = 1 << 20;

class Files implements Storage {
  constructor(private readonly signal: AbortSignal) {}

  async write(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const partial = `${path}.${randomBytes(4).toString('hex')}.partial`;
    await makePrivateFolder(dirname(path));
    try {
      await writeFile(partial, chunks, { mode: 0o600, flag: 'wx', signal: this.signal });
      await sync(partial);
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

  async list(folder: string, start: string): Promise<string[]> {
    return (await listFolder(folder)).filter((name) => name.startsWith(start));
  }

  remove(path: string): Promise<void> {
    return rm(path, { force: true });
  }
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
