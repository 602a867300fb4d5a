// Writes test/fixtures/<version>.tar.xz: a home and a backup of this version, which every later one must open.
// Its keys are made here and protect nothing. Run it once for each release, and never replace an earlier one.
import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import { ROOT } from '../test/support/bundle.ts';
import { makeHome } from '../test/support/cli.ts';
import { installPrograms } from '../test/support/install-programs.ts';
import { putNote, putPassword } from '../test/support/plane-content.ts';

await installPrograms();
// The data must be that of conda-forge's etcd, which every run of the tests has.
const home = await makeHome({ PLANEYARD_BIN_DIR: undefined, PLANEYARD_ARTIFACTS: undefined });
try {
  await home.must(['create', 'kept', '--backend', 'shared']);
  const plane = await home.clientOf('kept');
  await Promise.all([putNote(plane, 'note', 'kept'), putPassword(plane, 'throwaway')]);
  await home.must(['backup', 'kept', '--to', 'kept.backup']);
  // So that the home has what a restore leaves, too.
  await home.must(['restore', 'kept', '--from', 'kept.backup', '--yes']);
  await home.must(['down']);

  const leftOut = ['run', '*.log', '*.tmp', 'status.json'].map((pattern) => `--exclude=${pattern}`);
  const args = ['-cJ', '--owner=0', '--group=0', ...leftOut, 'home', 'kept.backup'];
  const archive = execFileSync('tar', args, { cwd: home.folder, maxBuffer: 2 ** 24 });
  const folder = join(ROOT, 'test/fixtures');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, `${manifest.version}.tar.xz`), archive, { flag: 'wx' });
} finally {
  await home.dispose();
}
