import { statfs } from 'node:fs/promises';

export const MIB = 2 ** 20;

/** Says how little room is left on the disk of a folder, if that is less than `wantedBytes`. */
export async function diskShortage(folder: string, wantedBytes: number): Promise<string | undefined> {
  const disk = await statfs(folder).catch(() => undefined);
  // Some file systems give no size at all.
  const free = disk?.blocks ? disk.bavail * disk.bsize : Infinity;
  if (free >= wantedBytes) return undefined;
  return `the disk of ${folder} is short of space: ${Math.floor(free / MIB)} MiB free`;
}
