import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { hasCode } from './errors.ts';

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export async function listFolder(path: string): Promise<string[]> {
  return (await unlessMissing(readdir(path))) ?? [];
}

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

export interface WriteOptions {
  /** False skips the sync to disk, for a file that can be made again after a power cut. */
  durable?: boolean;
}

/** Replaces a file in one step, keeping its owner and following a link to it. */
export async function replaceFile(
  path: string,
  content: string | Buffer,
  mode: number,
  durable = true,
): Promise<void> {
  // The library writes once and ignores a short count, so on a full disk it would rename half a file into place.
  const fill = (temporary: string): Promise<void> => writeFile(temporary, content);
  // oxlint-disable-next-line typescript/no-misused-promises -- the library awaits the hook, though its types do not say so
  await writeFileAtomic(path, '', { mode, fsync: durable, tmpfileCreated: fill });
}

/** Replaces a file in one step, readable by its owner alone. */
export async function writePrivateFile(
  path: string,
  content: string,
  { durable = true }: WriteOptions = {},
): Promise<void> {
  await makePrivateFolder(dirname(path));
  await replaceFile(path, content, 0o600, durable);
}

/** A JSON file that carries the version of its format, so that no release misreads a later one's. */
export class VersionedFile<Content extends object> {
  constructor(
    readonly path: string,
    private readonly formatVersion: number,
    private readonly options: WriteOptions = {},
  ) {}

  async read(): Promise<Content | undefined> {
    const text = await unlessMissing(readFile(this.path, 'utf8'));
    if (text === undefined) return undefined;
    let stored: { formatVersion?: number };
    try {
      stored = JSON.parse(text) as { formatVersion?: number };
    } catch {
      // A power cut may leave a file that was never synced empty.
      if (this.options.durable === false) return undefined;
      // The parser's message quotes the file, which may hold a key.
      throw new Error(`${this.path} is damaged: it is not JSON. Restore it from a copy.`);
    }
    const { formatVersion, ...content } = stored;
    if (formatVersion !== this.formatVersion) {
      throw new Error(
        `${this.path} has format version ${formatVersion}, and this planeyard reads version ${this.formatVersion}. Upgrade planeyard.`,
      );
    }
    return content as Content;
  }

  async write(content: Content, options = this.options): Promise<void> {
    const text = JSON.stringify({ formatVersion: this.formatVersion, ...content }, null, 2);
    await writePrivateFile(this.path, `${text}\n`, options);
  }
}
