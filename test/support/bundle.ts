import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { listFolder } from '../../src/base/files.ts';
import { withLock } from '../../src/base/lock.ts';
import { identify } from '../../src/base/process-identity.ts';

export const ROOT = join(import.meta.dirname, '../..');
// The test cluster has process ids of its own, which mean nothing outside it.
const BUNDLES = join(process.env.RC_DIR ?? join(ROOT, 'node_modules/.cache'), 'planeyard-test-bundles');

function folderNameOf(pid: number): string {
  return `${pid}-${identify(pid)?.began.replace(/\W/g, '')}`;
}

/** The CLI, built once for each run of vitest. It is not dist/, since a new build there restarts a local host. */
export async function bundlePath(): Promise<string> {
  const folder = join(BUNDLES, folderNameOf(process.ppid));
  const manifest = join(folder, 'package.json');
  await withLock(join(folder, 'lock'), async () => {
    if (existsSync(manifest)) return;
    await promisify(execFile)(process.execPath, ['--import=tsx', 'scripts/build.ts', folder], { cwd: ROOT });
    await writeFile(manifest, '{ "type": "module" }\n');
    const ofEndedRuns = (await listFolder(BUNDLES)).filter((name) => name !== folderNameOf(parseInt(name)));
    for (const name of ofEndedRuns) await rm(join(BUNDLES, name), { recursive: true, force: true });
  });
  return join(folder, 'planeyard.js');
}
