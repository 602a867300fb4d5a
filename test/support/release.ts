import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './bundle.ts';
import { lacks } from './programs.ts';

/** The last release, 0.1.0. */
const COMMIT = '0f07bcc';
const CACHE = join(ROOT, 'node_modules/.cache');
const FOLDER = join(CACHE, `planeyard-release-${COMMIT}`);

const run = promisify(execFile);

export function lacksRelease(): boolean {
  const inHistory = spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: ROOT }).status === 0;
  return lacks(
    inHistory,
    `commit ${COMMIT} in Git's history. In a shallow clone, run: git fetch --unshallow`,
  );
}

/**
 * The last release's CLI and CRDs. It is built from Git's history, once, with today's dependencies.
 * One that only the release uses stays a development dependency, which knip.json names.
 */
export async function release(): Promise<{ build: string; crds: string }> {
  if (!existsSync(FOLDER)) await buildRelease();
  return { build: join(FOLDER, 'planeyard.js'), crds: join(FOLDER, 'crds') };
}

async function buildRelease(): Promise<void> {
  await mkdir(CACHE, { recursive: true });
  // Sources under node_modules would be built without their tsconfig.json.
  const sources = await mkdtemp(join(tmpdir(), 'planeyard-release-'));
  const built = await mkdtemp(`${FOLDER}-`);
  try {
    await run('git', ['archive', `--output=${join(sources, 'all.tar')}`, COMMIT], { cwd: ROOT });
    await run('tar', ['-xf', 'all.tar'], { cwd: sources });
    await symlink(join(ROOT, 'node_modules'), join(sources, 'node_modules'));
    await run(process.execPath, ['--import=tsx', 'scripts/build.ts', built], { cwd: sources });
    await writeFile(join(built, 'package.json'), '{ "type": "module" }\n');
    await cp(join(sources, 'deploy/crds'), join(built, 'crds'), { recursive: true });
    // Another test file may have been quicker.
    await rename(built, FOLDER).catch((error) => existsSync(FOLDER) || Promise.reject(error));
  } finally {
    await Promise.all([sources, built].map((folder) => rm(folder, { recursive: true, force: true })));
  }
}
