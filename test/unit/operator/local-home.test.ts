import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { chmod, chown, cp, mkdir, readdir, realpath, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { lockHolder, tryLock } from '../../../src/base/lock.ts';
import { identify, isRunning, terminate } from '../../../src/base/process-identity.ts';
import { readSettings } from '../../../src/base/settings.ts';
import { newId } from '../../../src/engine/reconcile.ts';
import { HostFolder } from '../../../src/operator/local-host/home.ts';
import { locateHome, settleHome } from '../../../src/operator/local-host/location.ts';
import { assertStateIsKept, explainLoss, keepSpare } from '../../../src/operator/local-host/lost-state.ts';
import { assertOwnHome } from '../../../src/operator/local-host/owner.ts';
import { recordFile } from '../../../src/runtime/processes/launch.ts';
import { logWriters, writersIn } from '../../../src/runtime/processes/log-writers.ts';
import { PlaneFolder } from '../../../src/runtime/processes/plane-folder.ts';
import { Ports } from '../../../src/runtime/processes/ports.ts';
import { Call } from '../../../src/use-cases/call.ts';
import { ForwarderFolder, startForwarder } from '../../../src/use-cases/forwarder.ts';
import { localControl, takeOverLocalHost } from '../../../src/use-cases/host.ts';
import { onPath } from '../../support/programs.ts';
import { scratchFolder } from '../../support/scratch.ts';

const callIn = (home: string) => new Call({ settings: readSettings({ PLANEYARD_HOME: home }), entry: '' });
const down = (home: string, purge = false) =>
  localControl(callIn(home)).stop({ purge, signal: AbortSignal.timeout(15_000) });
const copy = (from: string, to: string) => cp(from, to, { recursive: true, verbatimSymlinks: true });

/** Started as ours are: in a session of its own, writing to the folder's log. */
async function sleeperIn(folder: string, { detached = true, logs = true } = {}) {
  await mkdir(folder, { recursive: true });
  const log = openSync(join(folder, 'output.log'), 'a');
  const child = spawn('sleep', ['600'], { cwd: folder, detached, stdio: [log, logs ? log : 'ignore'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child, 'spawn');
  closeSync(log);
  return identify(child.pid);
}

async function holderIn(folder: string) {
  const holder = await sleeperIn(folder);
  await mkdir(join(folder, 'lock'));
  await symlink(`${holder.pid}@${holder.began}`, join(folder, 'lock/1'));
  return holder;
}

/** The files of a host. Those of release 0.1.0 have no record of their place, and no spare. */
async function makeHost({ released = false } = {}) {
  const beside = await realpath(await scratchFolder());
  const [home, other] = [join(beside, 'home'), join(beside, 'other')];
  const [folder, plane] = [new HostFolder(home), new PlaneFolder(home, newId())];
  await folder.state.write({ id: plane.id, inventory: [], facts: {} });
  await folder.roots.write({
    object: { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'planeyard-roots' } },
  });
  await mkdir(plane.dataFolder('etcd-0'), { recursive: true });
  const { api } = await new Ports(plane.portsFile).reserve(['api']);
  const dropClaim = () => rm(`/var/tmp/planeyard-ports/${api}`, { force: true });
  onTestFinished(dropClaim);
  if (!released) await Promise.all([settleHome(locateHome(home)), keepSpare(folder)]);
  const run = async () => {
    const [daemon, etcd] = [await holderIn(folder.path), await sleeperIn(plane.runFolder('etcd-0'))];
    const launch = { command: ['etcd', `--data-dir=${plane.dataFolder('etcd-0')}`], digest: 'a' };
    await recordFile(plane.runFolder('etcd-0')).write({ launch, process: etcd, logOffset: 0 });
    await folder.status.write({ daemon, setup: {}, parts: [], ready: true });
    return [daemon, etcd];
  };
  return { beside, home, other, folder, plane, run, dropClaim };
}

describe.each([
  ['this release', false],
  ['release 0.1.0', true],
])('a home of %s', (_, released) => {
  test('keeps its spelling when it is named by a link', async () => {
    const { home, other } = await makeHost({ released });
    await symlink(home, other);
    expect(locateHome(other)).toEqual({ path: home, formerPaths: [], moved: false });
  });

  test('keeps its spelling when it is moved and a link takes its place', async () => {
    const { home, other, run } = await makeHost({ released });
    await run();
    await rename(home, other);
    await symlink(other, home);
    expect(locateHome(other)).toEqual({ path: home, formerPaths: [], moved: false });
  });

  test('finds its processes when its planes are a link to another disk', async () => {
    const { home, other, run } = await makeHost({ released });
    await mkdir(other);
    await rename(join(home, 'planes'), join(other, 'planes'));
    await symlink(join(other, 'planes'), join(home, 'planes'));
    const processes = await run();
    await terminate(processes[0]!, 1000);
    expect(locateHome(home)).toEqual({ path: home, formerPaths: [], moved: false });
    await down(home);
    expect(processes.map(isRunning)).toEqual([false, false]);
  });

  test('knows where it was moved from, also across file systems', async () => {
    const { home, other, run } = await makeHost({ released });
    const processes = await run();
    await copy(home, other);
    await rm(home, { recursive: true });
    expect(locateHome(other)).toEqual({ path: other, formerPaths: [home], moved: true });
    await down(other);
    expect(processes.map(isRunning)).toEqual([false, false]);
  });

  test('that runs is not reached by any command of its copy', async () => {
    const { home, other, run, plane } = await makeHost({ released });
    const processes = await run();
    await copy(home, other);
    const control = localControl(callIn(other));
    const refusal = `stop it with: PLANEYARD_HOME=${home} planeyard down`;
    await expect(control.exists()).rejects.toThrow(refusal);
    await expect(control.start({ signal: AbortSignal.abort() })).rejects.toThrow(refusal);
    await expect(takeOverLocalHost(callIn(other))).rejects.toThrow(refusal);
    await down(other, true);
    expect([processes.map(isRunning), existsSync(other)]).toEqual([[true, true], false]);
    expect(new Ports(plane.portsFile).claimant()).toBe(plane.portsFile);
  });

  test('that runs is found by its copy even after a move, with no claim and no state', async () => {
    const { beside, home, other, run, dropClaim } = await makeHost({ released });
    await run();
    await copy(home, other);
    await Promise.all([rename(home, join(beside, 'moved')), dropClaim(), rm(join(other, 'host/state.json'))]);
    expect(locateHome(other).original).toBe(join(beside, 'moved'));
  });

  test('that is stopped makes way for its copy only when asked, and can take its place back', async () => {
    const { home, other } = await makeHost({ released });
    await copy(home, other);
    await expect(localControl(callIn(other)).exists()).rejects.toThrow(/with: planeyard up --take-over$/);
    await takeOverLocalHost(callIn(other));
    expect(locateHome(other)).toEqual({ path: other, formerPaths: [home], moved: false });
    expect(locateHome(home).original).toBe(other);
    await takeOverLocalHost(callIn(home));
    expect([locateHome(home).original, locateHome(other).original]).toEqual([undefined, home]);
  });
});

test('a copy is known by its record once the claims on ports are gone', async () => {
  const { home, other, dropClaim } = await makeHost();
  await Promise.all([copy(home, other), dropClaim()]);
  expect([locateHome(home).original, locateHome(other).original]).toEqual([undefined, home]);
});

test('a moved home leaves its former path to a new host there', async () => {
  const { home, other } = await makeHost();
  await rename(home, other);
  await new HostFolder(home).state.write({ id: newId(), inventory: [], facts: {} });
  expect(locateHome(other)).toEqual({ path: other, formerPaths: [], moved: true });
});

test('what runs on the files that a copy has replaced is not adopted', async () => {
  const { home, other, run } = await makeHost();
  await run();
  await copy(home, other);
  await rm(home, { recursive: true });
  await rename(other, home);
  expect(locateHome(home)).toEqual({ path: home, formerPaths: [], moved: true });
});

test("a copy neither ends nor shares the original's port forward", async () => {
  const { home, other } = await makeHost();
  const [original, copied] = [home, other].map((path) => new ForwarderFolder(path, '0123456789abcdef'));
  const [holder, ports] = [await holderIn(original.path), await original.ports.reserve(['api'])];
  await copy(home, other);
  await copied.forgetIfCopied();
  await copied.stop();
  expect([isRunning(holder), await lockHolder(copied.lock)]).toEqual([true, undefined]);
  expect(await copied.ports.reserve(['api'])).not.toEqual(ports);
  await Promise.all([original.remove(), copied.remove()]);
});

describe('down stops all of a home and nothing else', () => {
  const RECORDS = [
    'host/status.json',
    'host/state.json',
    'host/location.json',
    'ports.json',
    'run/etcd-0/process.json',
  ];
  const overwrite = (text: string) => async (home: string, plane: PlaneFolder) => {
    for (const name of RECORDS)
      await writeFile(join(name.startsWith('host/') ? home : plane.path, name), text);
  };

  test.each([
    ['its records are empty', overwrite('')],
    ['its records lack their fields', overwrite('{"formatVersion": 1, "process": {}, "daemon": {}}')],
    ["its records are a later release's", overwrite('{"formatVersion": 2}')],
    ['its lock is gone', (home: string) => rm(join(home, 'host/lock'), { recursive: true })],
    ['it was deleted', (home: string) => rm(home, { recursive: true })],
  ])('when %s', async (_, damage) => {
    const { home, plane, run } = await makeHost();
    const ours = [...(await run()), await holderIn(join(home, 'forwards/0123456789abcdef'))];
    const others = [
      // A user's shell in the folder, a command with its output appended to the log, and a home within this one.
      await sleeperIn(plane.runFolder('etcd-0'), { logs: false }),
      await sleeperIn(plane.runFolder('etcd-0'), { detached: false }),
      await sleeperIn(join(home, 'inner/host')),
    ];
    await damage(home, plane);
    expect(await down(home, true)).toEqual({ hadHost: true, forwards: 1 });
    expect([ours.filter(isRunning), others.filter(isRunning)]).toEqual([[], others]);
    expect(existsSync(plane.path)).toBe(false);
  });

  test('when its ids have gone to other processes at a reboot', async () => {
    const { home, folder, plane, other } = await makeHost();
    const bystander = await sleeperIn(other);
    const earlier = { pid: bystander.pid, began: 'another boot/1' };
    await mkdir(folder.lock);
    await symlink(`${earlier.pid}@${earlier.began}`, join(folder.lock, '1'));
    await folder.status.write({ daemon: earlier, setup: {}, parts: [], ready: true });
    await recordFile(plane.runFolder('etcd-0')).write({ launch: { command: ['etcd'] }, process: earlier });
    await down(home);
    expect(isRunning(bystander)).toBe(true);
  });
});

test.skipIf(!onPath('lsof'))('lsof finds the same processes, for systems with no /proc', async () => {
  const { home, run, plane } = await makeHost();
  const [daemon] = await run();
  await sleeperIn(plane.runFolder('etcd-0'), { detached: false });
  await terminate(daemon, 0);
  await sleeperIn(plane.runFolder('gone'));
  await rm(plane.runFolder('gone'), { recursive: true });
  const found = writersIn(home, logWriters('darwin'));
  expect([found.length, found]).toEqual([2, writersIn(home)]);
});

test('a damaged status is not taken for the work of down, until down has run', async () => {
  const { home, folder } = await makeHost();
  await writeFile(folder.status.path, '');
  expect(await localControl(callIn(home)).wasStopped()).toBe(false);
  await down(home);
  expect(await localControl(callIn(home)).wasStopped()).toBe(true);
});

test('a lock whose link was made a plain file is free', async () => {
  const lock = await scratchFolder();
  await Promise.all(['3', '.DS_Store'].map((name) => writeFile(join(lock, name), '')));
  expect(await tryLock(lock)).toBeDefined();
  expect(await lockHolder(lock)).toMatchObject({ pid: process.pid });
});

describe('lost state', () => {
  const LOSSES = [
    ['gone', (folder: HostFolder) => rm(folder.state.path)],
    ['damaged', (folder: HostFolder) => writeFile(folder.state.path, '')],
    ['gone', (folder: HostFolder) => rm(folder.path, { recursive: true })],
  ] as const;

  test.each(LOSSES)('is refused as %s, and comes back from its spare (%#)', async (how, lose) => {
    const { home, folder } = await makeHost();
    const kept = () => [folder.state.peek(), folder.roots.peek()];
    const before = kept();
    await lose(folder);
    await keepSpare(folder);
    expect(await localControl(callIn(home)).exists()).toBe(true);
    const refusal = new RegExp(`state.json is ${how}, .* with: planeyard up --restore-state$`);
    await expect(assertStateIsKept(folder)).rejects.toThrow(refusal);
    await localControl(callIn(home)).restoreState();
    expect(kept()).toEqual(before);
  });

  test.each(LOSSES)('is refused as %s where there is no spare (%#)', async (_, lose) => {
    const { home, folder } = await makeHost({ released: true });
    await lose(folder);
    await expect(assertStateIsKept(folder)).rejects.toThrow(/from a copy of the home, or .* down --purge$/);
    await expect(localControl(callIn(home)).restoreState()).rejects.toThrow('has no spare');
    await down(home, true);
    await expect(assertStateIsKept(folder)).resolves.toBeUndefined();
  });

  test("of the host's etcd names its folder, and no command that is for planes", async () => {
    const { folder, plane } = await makeHost();
    const { message } = explainLoss(folder, { name: 'etcd', state: 'Stalled', reason: 'DataMissing' });
    expect(message).toMatch(new RegExp(`${plane.path}/data is gone.* with: planeyard down --purge$`));
  });

  test('has the backups moved out of the way of a purge', async () => {
    const { home, folder } = await makeHost();
    await mkdir(join(home, 'backups'));
    const { message } = explainLoss(folder, { name: 'etcd', state: 'Stalled', reason: 'DataMissing' });
    expect(message).toContain(`move ${home}/backups out of the home, to restore each plane from it`);
  });
});

describe("another user's home", () => {
  const me = process.geteuid();
  const runAs = (user: number) => {
    const spy = vi.spyOn(process, 'geteuid').mockReturnValue(user);
    onTestFinished(() => spy.mockRestore());
  };

  test('is refused before it is written to', async () => {
    const { home, other } = await makeHost();
    await copy(home, other);
    const files = () => readdir(dirname(home), { recursive: true });
    const before = await files();
    runAs(me + 1);
    const control = localControl(callIn(home));
    for (const attempt of [
      () => control.exists(),
      () => control.start({ signal: AbortSignal.abort() }),
      () => control.restoreState(),
      () => down(home, true),
      () => takeOverLocalHost(callIn(other)),
      () => startForwarder(callIn(home), { host: 'a' }, { context: 'a', namespace: 'a', service: 'a' }),
    ])
      await expect(attempt()).rejects.toThrow(`and this command runs as user ${me + 1}`);
    expect(await files()).toEqual(before);
  });

  test('is not begun under sudo in the folder of its user', async () => {
    const folder = await scratchFolder();
    const user = me || 1000;
    if (me === 0) await chown(folder, user, user);
    runAs(0);
    const home = join(folder, '.local/share/planeyard');
    expect(() => assertOwnHome(home, { SUDO_UID: `${user}` })).toThrow('Run it without sudo');
    // Root in a container, with a user's folder mounted.
    expect(() => assertOwnHome(home, {})).not.toThrow();
  });

  test('is not a volume that all may write to', async () => {
    const home = await scratchFolder();
    runAs(me + 1);
    expect(() => assertOwnHome(home, {})).toThrow('belongs to');
    await chmod(home, 0o777);
    expect(() => assertOwnHome(home, {})).not.toThrow();
  });
});

test('a copy that release 0.1.0 has run since is the host, though the ports are claimed for its original', async () => {
  const { home, other, plane } = await makeHost({ released: true });
  await copy(home, other);
  const copied = new PlaneFolder(other, plane.id);
  const launch = { command: ['etcd', `--data-dir=${copied.dataFolder('etcd-0')}`], digest: 'a' };
  await mkdir(copied.runFolder('etcd-0'), { recursive: true });
  const ended = { ...identify(process.pid)!, began: 'before a reboot' };
  await recordFile(copied.runFolder('etcd-0')).write({ launch, process: ended, logOffset: 0 });
  expect(locateHome(other)).toEqual({ path: other, formerPaths: [], moved: false });
});
