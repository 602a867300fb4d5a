import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';

/** Changes whenever the file does. A tool can put the modification time back, but not the change time. */
export function fingerprint({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size}/${mtimeMs}/${ctimeMs}`;
}

export async function hashFile(path: string, algorithm = 'sha256'): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Turns any text into a file name. */
export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 20);
}
