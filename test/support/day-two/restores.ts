import { execFileSync } from 'node:child_process';
import { open, readFile, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { connectStore } from '../../../src/backup/store-access.ts';
import { eventually } from '../eventually.ts';
import { notesIn, passwordIn, putNote, putPassword } from '../plane-content.ts';
import { LONG, type Plane } from './place.ts';

/** A backup that can be verified, and whose second reading never ends. That holds a restore half way. */
function endlessCopyOf(file: string) {
  const [path, second] = [`${file}.pipe`, `${file}.next`];
  execFileSync('mkfifo', [path, second]);
  async function feed() {
    const content = await readFile(file);
    const first = await open(path, 'w');
    await rename(second, path);
    await first.writeFile(content).finally(() => first.close());
    const again = await open(path, 'w');
    onTestFinished(() => again.close());
    await again.writeFile(content.subarray(0, -1));
    await rm(path);
  }
  return { path, feed };
}

/** For a plane with an etcd of its own, that has never been restored. */
export async function restoresThroughKills(plane: Plane) {
  const { home, host, killOperator } = plane.place;
  const file = join(home.folder, `${plane.name}.backup`);
  const client = await plane.client();
  const become = async (state: string) => {
    await Promise.all([putNote(client, 'a-first', state), putNote(client, 'z-last', state)]);
    await putPassword(client, state);
  };
  const expectWhole = async (state: string) => {
    await eventually(() => notesIn(client), LONG).toEqual({ 'a-first': state, 'z-last': state });
    expect(await passwordIn(client)).toBe(state);
  };
  const untilRestore = (generation: number, phase: string) =>
    eventually(async () => (await plane.status()).restore, { ...LONG, interval: 5 }).toMatchObject({
      generation,
      phase,
    });
  await become('saved');
  await plane.must('backup', '--to', file);
  await become('live');
  const etcd = await connectStore(host, (await plane.status()).store, false);
  onTestFinished(() => etcd.close());
  const isEmpty = async (prefix: string) => (await etcd.entries(prefix).next()).done;

  const forCommand = endlessCopyOf(file);
  const command = home.start(['restore', plane.name, '--from', forCommand.path, '--yes']);
  await forCommand.feed();
  await eventually(() => isEmpty('/registry-1/apiregistration.k8s.io/')).toBe(false);
  command.child.kill('SIGKILL');
  await command.outcome;
  await expectWhole('live');

  const forOperator = endlessCopyOf(file);
  await host.patch(plane.ref, { spec: { restore: { generation: 2, from: forOperator.path } } });
  await forOperator.feed();
  await eventually(() => isEmpty('/registry-2/apiregistration.k8s.io/')).toBe(false);
  await expectWhole('live');
  await symlink(file, forOperator.path);
  const switching = untilRestore(2, 'Switching');
  await killOperator();
  await switching;
  await killOperator();
  await plane.until('Ready', { status: 'True' });
  await expectWhole('saved');

  await become('live');
  const interrupted = home.start(['restore', plane.name, '--from', file, '--yes']);
  await untilRestore(3, 'Switching');
  interrupted.child.kill('SIGINT');
  expect(await interrupted.outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(/may still be/) });
  await untilRestore(3, 'Done');
  await killOperator();
  await plane.until('Ready', { status: 'True' });
  await expectWhole('saved');
  const prefixes = ['/registry/', '/registry-1/', '/registry-2/', '/registry-3/'];
  await eventually(() => Promise.all(prefixes.map(isEmpty))).toEqual([true, true, true, false]);
}
