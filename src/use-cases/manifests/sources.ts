import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { hasCode, messageOf } from '../../base/errors.ts';

export interface SourceOptions {
  /** Read for the source `-`. */
  stdin: Readable;
  /** Whether to read a folder's subfolders too. */
  recursive?: boolean;
}

export interface SourceText {
  /** For messages: a path, or `stdin`. */
  name: string;
  text: string;
}

const MAX_BYTES = 16 * 1024 * 1024;
const EXTENSIONS = ['.yaml', '.yml', '.json'];

export function nameOf(source: string): string {
  return source === '-' ? 'stdin' : source;
}

async function explainFailure<T>(source: string, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (cause) {
    const problem = hasCode(cause, 'ENOENT', 'ENOTDIR')
      ? 'it does not exist. Check the path.'
      : messageOf(cause);
    throw new Error(`Cannot read ${nameOf(source)}: ${problem}`, { cause });
  }
}

async function filesIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[] = [];
  for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(recursive ? await filesIn(path, recursive) : []));
    else if (EXTENSIONS.includes(extname(entry.name))) files.push(path);
  }
  return files;
}

async function filesOf(source: string, recursive: boolean): Promise<string[]> {
  if (source === '-') return [source];
  if (/^https?:\/\//.test(source)) throw new Error('it is a URL. Download it, or pipe it to -f -.');
  return (await stat(source)).isDirectory() ? filesIn(source, recursive) : [source];
}

async function readAtMost(stream: Readable, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream as AsyncIterable<Buffer | string>) {
    chunks.push(Buffer.from(chunk));
    length += Buffer.byteLength(chunk);
    if (length > limit)
      throw new Error('it takes the input past the limit of 16 MiB. Apply it in smaller parts.');
  }
  return Buffer.concat(chunks);
}

/** The text of each file that the sources name, in kubectl's order. */
export async function* readSources(
  sources: string[],
  { stdin, recursive = false }: SourceOptions,
): AsyncGenerator<SourceText> {
  let allowance = MAX_BYTES;
  for (const source of new Set(sources)) {
    for (const file of await explainFailure(source, filesOf(source, recursive))) {
      const stream = file === '-' ? stdin : createReadStream(file);
      const bytes = await explainFailure(file, readAtMost(stream, allowance));
      allowance -= bytes.length;
      // The Encoding Standard's "decode": UTF-8, unless a byte order mark says UTF-16.
      yield { name: nameOf(file), text: legacyHookDecode(bytes, 'utf-8') };
    }
  }
}
