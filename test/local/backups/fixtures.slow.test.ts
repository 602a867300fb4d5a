import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PlaneFolder } from '../../../src/runtime/processes/plane-folder.ts';
import { contentOfBackup } from '../../support/backups.ts';
import { ROOT } from '../../support/bundle.ts';
import { makeHome } from '../../support/cli.ts';
import { freePorts } from '../../support/free-port.ts';
import { notesIn, passwordIn } from '../../support/plane-content.ts';
import { havePrograms } from '../../support/programs.ts';
import { untilReady } from '../plane/fixture.ts';

// scripts/write-fixture.ts writes these.
const FIXTURES = join(ROOT, 'test/fixtures');

/** Something else on this machine may have the recorded ones. */
async function movePorts(home: string) {
  const free = await freePorts(30);
  for (const { portsFile } of await PlaneFolder.all(home)) {
    const stored = JSON.parse(await readFile(portsFile, 'utf8'));
    for (const name of Object.keys(stored.ports)) stored.ports[name] = free.pop();
    await writeFile(portsFile, JSON.stringify(stored));
  }
}

test.skipIf(!havePrograms).each(readdirSync(FIXTURES).filter((name) => name.endsWith('.tar.xz')))(
  'the home and the backup in %s open, with their data and their CA',
  { timeout: 240_000 },
  async (fixture) => {
    const home = await makeHome({ PLANEYARD_BIN_DIR: undefined });
    onTestFinished(() => home.dispose());
    execFileSync('tar', ['-xJf', join(FIXTURES, fixture), '--no-same-owner'], { cwd: home.folder });
    await movePorts(home.path);
    const { header } = await contentOfBackup(join(home.folder, 'kept.backup'));

    await home.must(['up']);
    await home.must(['restore', 'copy', '--from', 'kept.backup']);
    // Neither up nor ctx waits for a plane that starts again.
    await untilReady(await home.clientOf('planeyard-local'), 'kept');
    for (const name of ['kept', 'copy']) {
      await home.must(['ctx', name]);
      const plane = await home.clientOf(name);
      expect([await notesIn(plane), await passwordIn(plane)]).toEqual([{ note: 'kept' }, 'throwaway']);
      expect(plane.connection.ca).toBe(header.roots['ca.crt']);
    }
  },
);
