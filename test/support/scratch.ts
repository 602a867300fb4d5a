import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that is deleted when the test ends. A concurrent test passes its context's own hook. */
export async function scratchFolder(whenFinished = onTestFinished): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-scratch-'));
  whenFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}
