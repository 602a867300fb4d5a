import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFile, cp, mkdir, readFile, rm, stat, symlink, truncate, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test, type TestContext } from 'vitest';
import { identify, isRunning, terminate } from '../../../src/base/process-identity.ts';
import { stopProcesses } from '../../../src/runtime/processes/found-processes.ts';
import { recordFile } from '../../../src/runtime/processes/launch.ts';
import { PlaneFolder } from '../../../src/runtime/processes/plane-folder.ts';
import { Supervisor } from '../../../src/runtime/processes/supervisor.ts';
import { listenOnLoopback } from '../../support/free-port.ts';
import { scratchFolder } from '../../support/scratch.ts';

const PATIENTLY = { timeout: 50_000, interval: 10 };
const SERVES = 'exec sleep 600';

/** The programs are shell scripts, and the test answers their probes. */
async function setUp({ onTestFinished, expect }: TestContext) {
  const home = await scratchFolder(onTestFinished);
  const plane = new PlaneFolder(home, '0123456789abcdef');
  const folder = plane.runFolder('program');
  const probe = { code: 200 };
  const server = createServer((_, response) =>
    response.writeHead(probe.code).end('[+]ping ok\n[-]etcd failed'),
  );
  const probeUrl = `http://127.0.0.1:${await listenOnLoopback(server)}/readyz`;
  onTestFinished(() => void server.close());
  const newSupervisor = () => {
    const made = new Supervisor(home, { PATH: process.env.PATH, ETCD_NAME: 'stray', GOGC: '400' });
    onTestFinished(() => made.stopAll());
    return made;
  };
  const supervisor = newSupervisor();
  const supervised = supervisor.at(folder);
  const launchOf = (script: string, more = {}) => ({
    command: ['/bin/sh', '-c', script],
    probeUrl,
    digest: script,
    ...more,
  });
  const recorded = async () => (await recordFile(folder).read())?.process;
  const health = (of = supervised) => expect.poll(() => of.health, PATIENTLY);
  const run = async (script: string, more = {}) => {
    supervised.keepRunning(launchOf(script, more));
    await health().toMatchObject({ phase: 'ready' });
    return recorded();
  };
  return { plane, folder, probe, supervisor, supervised, newSupervisor, launchOf, recorded, health, run };
}

describe.concurrent('a supervised process', { timeout: 60_000 }, () => {
  test("gets its files, and of the user's settings only Go's", async (context) => {
    const { supervised, folder, run } = await setUp(context);
    supervised.files = { 'secret/key': 'content' };
    await run(`echo "$(cat files/secret/key) \${ETCD_NAME-unset} $GOGC"; ${SERVES}`);
    await context.expect
      .poll(() => readFile(join(folder, 'output.log'), 'utf8'), PATIENTLY)
      .toBe('content unset 400\n');
    const modeOf = async (path: string) => (await stat(join(folder, path))).mode & 0o777;
    context.expect([await modeOf('files/secret'), await modeOf('files/secret/key')]).toEqual([0o700, 0o600]);
  });

  test('is restarted after a kill, and replaced when its launch changes', async (context) => {
    const { run, recorded } = await setUp(context);
    const first = await run(SERVES);
    process.kill(first.pid, 'SIGKILL');
    await context.expect.poll(recorded, PATIENTLY).not.toEqual(first);
    const second = await recorded();
    const third = await run(`true; ${SERVES}`);
    context.expect([first, second, third].map(isRunning)).toEqual([false, false, true]);
  });

  test('that keeps exiting is reported with its own error, until it is forgiven', async (context) => {
    const { supervised, launchOf, health, probe } = await setUp(context);
    probe.code = 500;
    supervised.keepRunning(launchOf('echo "Error: bad flag"; echo usage; exit 3'));
    await context.expect.poll(() => supervised.health.failures, PATIENTLY).toBeGreaterThanOrEqual(3);
    await health().toMatchObject({ detail: 'exited with code 3: Error: bad flag' });
    supervised.forgive();
    context.expect(supervised.health).toEqual({ phase: 'starting', failures: 0 });
  });

  test('that passes its probe and then exits counts as failing too', async (context) => {
    const { supervised, launchOf } = await setUp(context);
    supervised.keepRunning(launchOf('sleep 0.3; exit 1'));
    await context.expect.poll(() => supervised.health.failures, PATIENTLY).toBeGreaterThanOrEqual(3);
  });

  test('is unhealthy while its probe fails, with the checks that do', async (context) => {
    const { run, probe, health } = await setUp(context);
    await run(SERVES);
    probe.code = 500;
    await health().toMatchObject({ phase: 'unhealthy', detail: '/readyz gave 500: etcd' });
    probe.code = 200;
    await health().toMatchObject({ phase: 'ready' });
  });

  test('is adopted by the next supervisor, even if its record was deleted', async (context) => {
    const { run, supervisor, newSupervisor, folder, recorded } = await setUp(context);
    const first = await run(SERVES);
    await rm(folder, { recursive: true });
    await supervisor.release();
    const next = newSupervisor();
    await next.adoptAll();
    context.expect([next.at(folder).health.phase, await recorded()]).toEqual(['ready', first]);
    process.kill(first.pid, 'SIGKILL');
    await context.expect.poll(recorded, PATIENTLY).not.toEqual(first);
  });

  test('is never mistaken for another that has got its id', async (context) => {
    const { newSupervisor, launchOf, plane, folder, recorded } = await setUp(context);
    const bystander = spawn('sleep', ['600']);
    context.onTestFinished(() => void bystander.kill('SIGKILL'));
    const exit = once(bystander, 'exit');
    const record = {
      launch: launchOf(SERVES),
      process: { ...identify(bystander.pid), began: 'earlier' },
      logOffset: 0,
    };
    await recordFile(folder).write(record);
    await stopProcesses([plane]);
    await recordFile(folder).write(record);
    const next = newSupervisor();
    await next.adoptAll();
    await context.expect.poll(recorded, PATIENTLY).not.toMatchObject({ pid: bystander.pid });
    await next.stopAll();
    bystander.kill('SIGHUP');
    context.expect(await exit).toEqual([null, 'SIGHUP']);
  });

  test.for([
    ['emptied', 0, true],
    ['cut short', 3, true],
    ['emptied under the last release', 0, false],
  ] as const)('is not started on files that were %s, until it has them again', async (row, context) => {
    const [, size, hasDigests] = row;
    const { run, supervisor, supervised, newSupervisor, folder, health, recorded } = await setUp(context);
    const files = (supervised.files = { 'secret/key': 'content' });
    const first = await run(`[ "$(cat files/secret/key)" = content ] && ${SERVES}`);
    const record = await recordFile(folder).read();
    await supervisor.release();
    await terminate(first, 0);
    await truncate(join(folder, 'files/secret/key'), size);
    if (!hasDigests) await recordFile(folder).write({ ...record, files: undefined });

    const next = newSupervisor();
    await next.adoptAll();
    await health(next.at(folder)).toEqual({ phase: 'down', failures: 0, detail: 'waits for its files' });
    context.expect(await recorded()).toEqual(first);
    next.at(folder).keepRunning(record.launch, files);
    await health(next.at(folder)).toEqual({ phase: 'ready', failures: 0 });
  });

  test('whose program was deleted waits for it, and does not count as failing', async (context) => {
    const { run, plane, health } = await setUp(context);
    const program = join(plane.home, 'sh');
    await symlink('/bin/sh', program);
    const first = await run(SERVES, { command: [program, '-c', SERVES] });
    await rm(program);
    await terminate(first, 0);
    await health().toEqual({ phase: 'down', failures: 1, detail: `waits for its program, ${program}` });
    await symlink('/bin/sh', program);
    await health().toMatchObject({ phase: 'ready' });
  });

  test('whose record was damaged is found, and replaced rather than started twice', async (context) => {
    const { run, supervisor, newSupervisor, launchOf, folder, health, recorded } = await setUp(context);
    const first = await run(SERVES);
    await supervisor.release();
    await truncate(recordFile(folder).path);
    const next = newSupervisor();
    await next.adoptAll();
    context.expect(isRunning(first)).toBe(true);
    next.at(folder).keepRunning(launchOf(SERVES), {});
    await health(next.at(folder)).toMatchObject({ phase: 'ready' });
    context.expect([first, await recorded()].map(isRunning)).toEqual([false, true]);
  });

  test("is left alone by another home that was given its plane's folder", async (context) => {
    const { run, plane, supervisor, folder } = await setUp(context);
    const first = await run(SERVES, { command: ['/bin/sh', '-c', SERVES, `--data=${folder}/data`] });
    const copy = new PlaneFolder(await scratchFolder(context.onTestFinished), plane.id);
    await cp(plane.path, copy.path, { recursive: true });
    await stopProcesses([copy]);
    context.expect(isRunning(first)).toBe(true);

    // Nor is its command run from there once it has ended.
    await cp(plane.path, copy.path, { recursive: true });
    await supervisor.stopAll();
    const other = new Supervisor(copy.home, {});
    context.onTestFinished(() => other.stopAll());
    await other.adoptAll();
    context.expect(other.at(copy.runFolder('program')).launch).toBeUndefined();
  });

  test('is not started again without its data', async (context) => {
    const { run, plane, health } = await setUp(context);
    const dataFolder = plane.dataFolder('program');
    await mkdir(dataFolder, { recursive: true });
    await writeFile(join(dataFolder, 'db'), '');
    const { pid } = await run(SERVES, { dataFolder });
    await rm(dataFolder, { recursive: true });
    process.kill(pid, 'SIGKILL');
    await health().toMatchObject({ phase: 'down', detail: context.expect.stringContaining('is gone') });
  });

  test.for([
    ['runs', SERVES],
    ['keeps exiting', 'exit 1'],
  ])('has its log rotated while it %s', async ([, script], context) => {
    const { supervised, launchOf, recorded, folder, probe } = await setUp(context);
    probe.code = script === SERVES ? 200 : 500;
    supervised.keepRunning(launchOf(script));
    await context.expect.poll(recorded, PATIENTLY).toBeDefined();
    const [log, size] = [join(folder, 'output.log'), 10 * 2 ** 20];
    await appendFile(log, Buffer.alloc(size, 'line\n'));
    const sizes = () => Promise.all([log, `${log}.1`].map(async (path) => (await stat(path)).size));
    await context.expect.poll(sizes, PATIENTLY).toEqual([0, size]);
  });
});
