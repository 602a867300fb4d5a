import { copyFile, open, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../../base/files.ts';

const ROTATE_AT_BYTES = 10 * 1024 * 1024;
const TAIL_BYTES = 64 * 1024;

/** A file that a process appends to directly, so that it needs no parent to stay alive. One older copy is kept. */
export class ProcessLog {
  readonly path: string;

  constructor(folder: string) {
    this.path = join(folder, 'output.log');
  }

  async size(): Promise<number> {
    return (await unlessMissing(stat(this.path)))?.size ?? 0;
  }

  /** The writer keeps its descriptor, so the file is copied and emptied rather than renamed. */
  async rotate(): Promise<void> {
    if ((await this.size()) < ROTATE_AT_BYTES) return;
    try {
      await copyFile(this.path, `${this.path}.1`);
    } finally {
      await truncate(this.path);
    }
  }

  /** The end of what was written since the file had this size. */
  async since(offset: number): Promise<string> {
    const size = await this.size();
    const position = Math.max(size < offset ? 0 : offset, size - TAIL_BYTES);
    const file = await unlessMissing(open(this.path));
    if (!file) return '';
    try {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(size - position), position });
      return buffer.toString('utf8', 0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
