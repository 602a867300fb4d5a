import { readFileSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { sameJson } from './digest.ts';
import { hasCode } from './errors.ts';

export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** Without the file that macOS leaves in a folder that someone has looked at. */
export async function listFolder(path: string): Promise<string[]> {
  return ((await unlessMissing(readdir(path))) ?? []).filter((name) => name !== '.DS_Store');
}

let anchor: string | undefined;

/** From now on, if this folder is moved or deleted, this process's writes to it fail, and do not make it again. */
export function neverMakeAgain(folder: string): void {
  anchor = folder;
}

export async function makePrivateFolder(path: string): Promise<void> {
  if (path === anchor) return;
  const isAnchored = anchor !== undefined && path.startsWith(anchor + sep);
  if (isAnchored) await makePrivateFolder(dirname(path));
  await mkdir(path, { recursive: !isAnchored, mode: 0o700 }).catch((error: unknown) => {
    if (!isAnchored || !hasCode(error, 'EEXIST')) throw error;
  });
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

/** A file of ours is there, and is not what we wrote. */
export class DamagedFileError extends Error {}

interface FileOptions<Content> extends WriteOptions {
  /** A damaged one reads as missing. So does one that is not durable, which a power cut may leave empty. */
  rebuildable?: boolean;
  /** Whether it has the fields that its readers rely on. */
  isWhole?(content: Partial<Content>): boolean;
}

/** A JSON file that carries the version of its format, so that no release misreads a later one's. */
export class VersionedFile<Content extends object> {
  constructor(
    readonly path: string,
    private readonly formatVersion: number,
    private readonly options: FileOptions<Content> = {},
  ) {}

  async read(): Promise<Content | undefined> {
    const text = await unlessMissing(readFile(this.path, 'utf8'));
    return text === undefined ? undefined : this.parse(text);
  }

  /** For a reader that can do without it: undefined whatever is wrong. */
  peek(): Content | undefined {
    try {
      return this.parse(readFileSync(this.path, 'utf8'));
    } catch {
      return undefined;
    }
  }

  async write(content: Content, options: WriteOptions = this.options): Promise<void> {
    const text = JSON.stringify({ formatVersion: this.formatVersion, ...content }, null, 2);
    await writePrivateFile(this.path, `${text}\n`, options);
  }

  /** Writes only if the file says otherwise. */
  async keep(content: Content): Promise<void> {
    if (!sameJson(this.peek(), content)) await this.write(content);
  }

  private parse(text: string): Content | undefined {
    let stored: { formatVersion?: unknown } | null;
    try {
      stored = JSON.parse(text) as typeof stored;
    } catch {
      // The parser's message quotes the file, which may hold a key.
      return this.damaged('it is not JSON');
    }
    const { formatVersion, ...content } = stored ?? {};
    if (typeof formatVersion !== 'number') return this.damaged('it has no format version');
    if (formatVersion !== this.formatVersion) {
      throw new Error(
        `${this.path} has format version ${formatVersion}, and this planeyard reads version ${this.formatVersion}. Upgrade planeyard.`,
      );
    }
    return this.options.isWhole?.(content) === false
      ? this.damaged('it lacks a field')
      : (content as Content);
  }

  private damaged(how: string): undefined {
    if (this.options.rebuildable || this.options.durable === false) return undefined;
    throw new DamagedFileError(`${this.path} is damaged: ${how}. Restore it from a copy.`);
  }
}
