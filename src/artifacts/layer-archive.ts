import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { Parser, type ReadEntry } from 'tar';
import { messageOf } from '../base/errors.ts';
import { NotOnOfferError } from './errors.ts';

const MAX_ENTRIES = 500_000;
const MAX_PATH_LENGTH = 4096;
const MAX_UNPACKED_BYTES = 8 * 2 ** 30;
export const MAX_PROGRAM_BYTES = 2 ** 30;

export interface LayerFile {
  kind: 'file';
  /** Its place among the archive's entries. */
  position: number;
  size: number;
}

export type LayerEntry =
  | LayerFile
  | { kind: 'folder' | 'special' }
  | { kind: 'symlink'; target: string }
  /** A hard link to a file of a lower layer. One within the layer is listed as the file itself. */
  | { kind: 'hardlink'; target: string };

/** A layer's entries by absolute path, whiteouts among them. */
export type LayerListing = Map<string, LayerEntry>;

export async function listLayer(archive: string, signal?: AbortSignal): Promise<LayerListing> {
  const listing: LayerListing = new Map();
  await scan(archive, signal, (entry, position) => {
    const path = posix.resolve('/', entry.path);
    listing.set(path, describe(entry, position, listing));
    // An archive need not list the folders that its files are in.
    for (let folder = posix.dirname(path); !listing.has(folder); folder = posix.dirname(folder)) {
      listing.set(folder, { kind: 'folder' });
    }
    if (Math.max(position, listing.size) > MAX_ENTRIES) throw new Error(`it has over ${MAX_ENTRIES} entries`);
    return false;
  });
  return listing;
}

/** Writes one file of the archive to a path of our choosing. No path from an archive reaches the disk. */
export async function extractFile(
  archive: string,
  file: LayerFile,
  destination: string,
  signal?: AbortSignal,
): Promise<void> {
  if (file.size > MAX_PROGRAM_BYTES) throw new NotOnOfferError('the program is larger than 1 GiB');
  const output = openSync(destination, 'wx', 0o755);
  try {
    await scan(
      archive,
      signal,
      (_entry, position) => position === file.position,
      (chunk) => writeFileSync(output, chunk),
    );
  } finally {
    closeSync(output);
  }
}

function describe(entry: ReadEntry, position: number, earlier: LayerListing): LayerEntry {
  const linkpath = entry.linkpath ?? '';
  switch (entry.type) {
    case 'File':
    case 'OldFile':
    case 'ContiguousFile':
      return { kind: 'file', position, size: entry.size };
    case 'Directory':
      return { kind: 'folder' };
    case 'SymbolicLink':
      return { kind: 'symlink', target: linkpath };
    case 'Link': {
      const target = posix.resolve('/', linkpath);
      return earlier.get(target) ?? { kind: 'hardlink', target };
    }
    default:
      return { kind: 'special' };
  }
}

/** Shows `wants` each entry, and hands `onContent` the bytes of those that it wants. The parser decompresses. */
async function scan(
  archive: string,
  signal: AbortSignal | undefined,
  wants: (entry: ReadEntry, position: number) => boolean,
  onContent?: (chunk: Buffer) => void,
): Promise<void> {
  let [position, unpacked, ended] = [0, 0, false];
  let fault: unknown;
  const contents: Buffer[] = [];
  const parser = new Parser({
    strict: true,
    filter: (path, found) => {
      const entry = found as ReadEntry;
      try {
        if ((unpacked += entry.size) > MAX_UNPACKED_BYTES) throw new Error('it unpacks to over 8 GiB');
        if (Math.max(path.length, entry.linkpath?.length ?? 0) > MAX_PATH_LENGTH) {
          throw new Error(`it has a path of over ${MAX_PATH_LENGTH} characters`);
        }
        return wants(entry, position++);
      } catch (error) {
        fault ??= error;
        return false;
      }
    },
    onReadEntry: (entry) => entry.on('data', (chunk: Buffer) => contents.push(chunk)),
  });
  parser.on('error', (error) => (fault ??= error)).on('eof', () => (ended = true));

  // The parser has dealt with a chunk by the time that `write` returns.
  const settle = (): void => {
    if (fault) throw new NotOnOfferError(`an archive cannot be read: ${messageOf(fault)}`);
    for (const chunk of contents.splice(0)) onContent?.(chunk);
  };
  for await (const chunk of createReadStream(archive, { signal })) {
    parser.write(chunk as Buffer);
    settle();
    // Ending the parser would make it refuse an empty layer.
    if (ended) return;
  }
  parser.end();
  settle();
}
