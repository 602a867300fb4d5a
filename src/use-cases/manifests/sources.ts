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
  /** Whether to read a folder's subfolders too. `visible` leaves out what is hidden, and what in them is no manifest. */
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

const kustomizationFileIn = (folder: string): string | undefined =>
  KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));

async function isFolder(path: string): Promise<boolean> {
  return (await explainFailure(path, stat(path))).isDirectory();
}

class Reader {
  private allowance = MAX_BYTES;
  /** The real paths of the folders that were met under one source, and what led to each. */
  private readonly met = new Map<string, string>();

  constructor(private readonly options: SourceOptions) {}

  async *source(source: string): AsyncGenerator<SourceText> {
    const { stdin } = this.options;
    this.met.clear();
    if (/^https?:\/\//.test(source))
      throw new Error(`Cannot read ${source}: it is a URL. Download it, or pipe it to -f -.`);
    const isKustomization = KUSTOMIZATION_FILES.includes(basename(source)) && existsSync(source);
    if (source === '-' && stdin) yield await this.read(source, stdin);
    else if (await isFolder(isKustomization ? dirname(source) : source))
      yield* this.folder(isKustomization ? dirname(source) : source, source);
    else yield await this.read(source);
  }

  /** One that is `incidental` was not named, by the user or by a kustomization. */
  private async *folder(folder: string, parent: string, isIncidental = false): AsyncGenerator<SourceText> {
    const file = kustomizationFileIn(folder);
    const kustomization = file === undefined ? undefined : kustomizationIn(folder, await this.read(file));
    const isChart = !file && existsSync(join(folder, 'Chart.yaml'));
    if (isIncidental && (isChart || kustomization?.isComponent)) return;
    if (isChart)
      throw new Error(
        `${folder} is a Helm chart. Install it with Helm, or give what "helm template" prints.`,
      );
    // A link may lead to a folder that was read already.
    if (isIncidental && !file && this.met.has(await realpath(folder))) return;
    await this.meet(folder, parent);
    yield* kustomization ? this.kustomized(folder, kustomization) : this.entries(folder, isIncidental);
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

  private async *kustomized(
    folder: string,
    { resources, needsBuild }: Kustomization,
  ): AsyncGenerator<SourceText> {
    for (const resource of resources) {
      const isBase = await isFolder(resource);
      if (!needsBuild) yield* isBase ? this.folder(resource, folder) : [await this.read(resource)];
      else if (isBase) await this.meet(resource, folder);
    }
    if (needsBuild)
      yield this.decode(
        `${folder} (as kustomize builds it)`,
        await build(folder, needsBuild, this.allowance),
      );
  }

  private async *entries(folder: string, isIncidental: boolean): AsyncGenerator<SourceText> {
    const { recursive } = this.options;
    const isLenient = recursive === 'visible';
    const entries = await explainFailure(folder, readdir(folder, { withFileTypes: true }));
    for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (isLenient && /^(\.|node_modules$)/.test(entry.name)) continue;
      const isLinkedFolder = isLenient && entry.isSymbolicLink() && (await isFolder(path).catch(() => false));
      if (entry.isDirectory() || isLinkedFolder) yield* recursive ? this.folder(path, folder, isLenient) : [];
      else if (EXTENSIONS.includes(extname(path))) yield { ...(await this.read(path)), isIncidental };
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
export async function* readSources(
  sources: (string | object)[],
  options: SourceOptions,
): AsyncGenerator<SourceText> {
  const reader = new Reader(options);
  for (const source of new Set(sources)) {
    if (typeof source === 'string') yield* reader.source(source);
    // So that an object is checked as a file's is, and errors name its index.
    else yield { name: `manifests[${sources.indexOf(source)}]`, text: JSON.stringify(source) };
  }
}
