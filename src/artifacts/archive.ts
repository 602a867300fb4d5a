import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { hasCode, messageOf } from '../base/errors.ts';

export const UNPACKED_LIMIT_BYTES = 64 * 2 ** 20;

/** The archive itself is at fault, so asking again will not help. */
export class BadArchiveError extends Error {}

/** The text files of a small .tar.gz, by path. Nothing is written to disk. */
export async function unpack(packed: Buffer): Promise<Map<string, string>> {
  const tar = await promisify(gunzip)(packed, { maxOutputLength: UNPACKED_LIMIT_BYTES }).catch(
    (error: unknown) => {
      if (hasCode(error, 'ERR_BUFFER_TOO_LARGE'))
        throw new BadArchiveError('it is over 64 MiB when unpacked');
      throw new BadArchiveError(
        hasCode(error, 'Z_BUF_ERROR') ? 'it is cut short' : `it is not a gzip file (${messageOf(error)})`,
      );
    },
  );
  // The parser would unpack a second layer by itself, with no limit.
  if (tar.subarray(257, 262).toString() !== 'ustar')
    throw new BadArchiveError('it does not hold a tar archive');
  const files = new Map<string, string>();
  return new Promise((resolve, reject) => {
    const refuse = (cause: string): void => reject(new BadArchiveError(cause));
    const parser = new Parser({ strict: true });
    parser.on('error', (error: unknown) => refuse(`it is damaged or cut short (${messageOf(error)})`));
    parser.on('end', () => resolve(files));
    parser.on('entry', (entry: ReadEntry) => {
      const path = posix.normalize(entry.path);
      if (posix.isAbsolute(path) || path.split('/').includes('..'))
        refuse(`the path ${JSON.stringify(entry.path)} leaves it`);
      else if (entry.type.endsWith('Link')) refuse(`${JSON.stringify(entry.path)} is a link`);
      const chunks: Buffer[] = [];
      entry.on('data', (chunk: Buffer) => chunks.push(chunk));
      entry.on('end', () => entry.type === 'File' && files.set(path, Buffer.concat(chunks).toString()));
    });
    parser.end(tar);
  });
}
