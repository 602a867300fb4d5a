import { createReadStream, existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, extname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { hasCode, messageOf } from '../../base/errors.ts';
import type { SourceText } from './documents.ts';
import { build, type Kustomization, KUSTOMIZATION_FILES, kustomizationIn } from './kustomize.ts';

export interface SourceOptions {
  /** Read for the source `-`. */
  stdin?: Readable;
  /** Whether to read a folder's subfolders too. `visible` leaves out hidden ones and `node_modules`. */
  recursive?: boolean | 'visible';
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

class Reader {
  private allowance = MAX_BYTES;
  /** The real paths of the kustomizations that were met under one source, and what led to each. */
  private readonly met = new Map<string, string>();

  constructor(private readonly options: SourceOptions) {}

  async *source(source: string): AsyncGenerator<SourceText> {
    const { stdin } = this.options;
    this.met.clear();
    if (/^https?:\/\//.test(source))
      throw new Error(`Cannot read ${source}: it is a URL. Download it, or pipe it to -f -.`);
    if (source === '-' && stdin) yield await this.read(source, stdin);
    else
      yield* this.path(
        KUSTOMIZATION_FILES.includes(basename(source)) && existsSync(source) ? dirname(source) : source,
        source,
      );
  }

  /** With `onlyMeets`, kustomize has read the objects already. */
  private async *path(path: string, parent: string, onlyMeets = false): AsyncGenerator<SourceText> {
    const isFolder = (await explainFailure(path, stat(path))).isDirectory();
    const file = isFolder && KUSTOMIZATION_FILES.map((name) => join(path, name)).find(existsSync);
    if (file) {
      await this.meet(path, parent);
      yield* this.kustomization(path, kustomizationIn(path, await this.read(file)), onlyMeets);
    } else if (onlyMeets) return;
    else if (isFolder) yield* this.folder(path);
    else yield await this.read(path);
  }

  /** A base beside its overlays would be installed several times over, each time differently. */
  private async meet(folder: string, parent: string): Promise<void> {
    const real = await realpath(folder);
    const earlier = this.met.get(real);
    if (earlier !== undefined)
      throw new Error(
        `${folder} is part of both ${earlier} and ${parent}. Name the one kustomization to install.`,
      );
    this.met.set(real, parent);
  }

  private async *kustomization(
    folder: string,
    { resources, needsBuild }: Kustomization,
    onlyMeets: boolean,
  ): AsyncGenerator<SourceText> {
    // Kustomize may use one base several times, under other names.
    if (onlyMeets) return;
    for (const resource of resources) yield* this.path(resource, folder, needsBuild !== undefined);
    if (needsBuild)
      yield this.decode(
        `${folder} (as kustomize builds it)`,
        await build(folder, needsBuild, this.allowance),
      );
  }

  private async *folder(folder: string): AsyncGenerator<SourceText> {
    const { recursive } = this.options;
    const entries = await explainFailure(folder, readdir(folder, { withFileTypes: true }));
    if (entries.some(({ name }) => name === 'Chart.yaml'))
      throw new Error(
        `${folder} is a Helm chart. Install it with Helm, or give what "helm template" prints.`,
      );
    for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) {
        if (EXTENSIONS.includes(extname(path))) yield await this.read(path);
      } else if (recursive === true || (recursive && !/^(\.|node_modules$)/.test(entry.name))) {
        yield* this.path(path, folder);
      }
    }
  }

  private async read(file: string, stream: Readable = createReadStream(file)): Promise<SourceText> {
    return this.decode(nameOf(file), await explainFailure(file, readAtMost(stream, this.allowance)));
  }

  private decode(name: string, bytes: Buffer): SourceText {
    this.allowance -= bytes.length;
    // The Encoding Standard's "decode": UTF-8, unless a byte order mark says UTF-16.
    return { name, text: legacyHookDecode(bytes, 'utf-8') };
  }
}

/** The text of each file that the sources name, in kubectl's order. A folder with a kustomization gives what that does. */
export async function* readSources(sources: string[], options: SourceOptions): AsyncGenerator<SourceText> {
  const reader = new Reader(options);
  for (const source of new Set(sources)) yield* reader.source(source);
}
