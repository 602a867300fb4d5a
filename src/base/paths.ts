import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** With no link in it. The end of it need not exist. */
export function canonicalPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(canonicalPath(dirname(path)), basename(path));
  }
}

/** A move within one file system keeps it, and a copy has another. It may change at a reboot. */
export function inodeOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Whether two paths lead to one file or folder, through links or mounts, or would if it were there. */
export function samePlace(one: string, other: string): boolean {
  if (one === other) return true;
  const inode = inodeOf(one);
  return inode === undefined ? canonicalPath(one) === canonicalPath(other) : inode === inodeOf(other);
}
