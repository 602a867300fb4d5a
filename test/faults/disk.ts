import { execFile } from 'node:child_process';
import { mkdir, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** A tmpfs of the suite's own, so that filling it harms nothing else. It needs root. */
export class SmallDisk {
  private fillers: string[] = [];

  private constructor(private readonly path: string) {}

  /** Two etcds reserve 256 MiB for their logs. */
  static async mount(path: string): Promise<SmallDisk> {
    await mkdir(path, { recursive: true });
    await run('mount', ['-t', 'tmpfs', '-o', 'size=512m,mode=700', 'planeyard-faults', path]);
    return new SmallDisk(path);
  }

  /** Takes whatever is free now, but for `spare` bytes. Returns whether the disk is full. */
  async fill(spare = 0): Promise<boolean> {
    const { bavail, bsize } = await statfs(this.path);
    if (bavail === 0) return true;
    const filler = join(this.path, `filler-${this.fillers.length}`);
    this.fillers.push(filler);
    // It fails if another writer has taken some of the room meanwhile.
    await run('fallocate', ['-l', String(bavail * bsize - spare), filler]).catch(() => {});
    return (await statfs(this.path)).bavail === 0;
  }

  async free(): Promise<void> {
    for (const filler of this.fillers.splice(0)) await rm(filler, { force: true });
  }

  async unmount(): Promise<void> {
    await run('umount', ['--lazy', this.path]);
  }
}
