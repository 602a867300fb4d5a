import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, test, type TestContext, vi } from 'vitest';
import { listFolder } from '../../../src/base/files.ts';
import { isRunning } from '../../../src/base/process-identity.ts';
import { bindHost, type Component, port } from '../../../src/runtime/component.ts';
import { recordFile } from '../../../src/runtime/processes/launch.ts';
import { processLogs } from '../../../src/runtime/processes/log-reader.ts';
import { PlaneFolder } from '../../../src/runtime/processes/plane-folder.ts';
import { processRuntime } from '../../../src/runtime/processes/process-runtime.ts';
import { Supervisor } from '../../../src/runtime/processes/supervisor.ts';
import { eventually } from '../../support/eventually.ts';
import { freePort } from '../../support/free-port.ts';
import { scratchFolder } from '../../support/scratch.ts';

const ID = '0123456789abcdef';
const PATIENTLY = { timeout: 50_000, interval: 20 };

// It serves its policy file, and exits if that says "bad". With "stuck" it never gets ready.
const PROGRAM = `
const flags = Object.fromEntries(process.argv.slice(2).map((flag) => flag.slice(2).split('=')));
const { mkdirSync, readFileSync } = require('node:fs');
const policy = readFileSync(flags.policy, 'utf8');
if (policy.startsWith('bad')) (console.error('Error: ' + policy), process.exit(1));
mkdirSync(flags.data + '/db', { recursive: true });
const serve = (port) => require('node:http').createServer((_, reply) => reply.writeHead(policy === 'stuck' ? 500 : 200).end(policy)).listen(port, flags.host);
flags.fixed ? serve(flags.fixed).on('listening', () => serve(flags.port)) : serve(flags.port);
process.on('uncaughtException', (error) => (console.error('Error: ' + error.message), process.exit(1)));
`;

async function setUp({ onTestFinished }: TestContext, base: Partial<Component> = {}) {
  const home = await scratchFolder(onTestFinished);
  const script = join(home, 'program.cjs');
  await writeFile(script, PROGRAM);
  const plane = new PlaneFolder(home, ID);
  const notices: string[] = [];
  const scope: any = {
    own: async () => {},
    recall: () => {},
    remember: async () => {},
    wakeAt: () => {},
    notice: ({ message }: any) => notices.push(message),
  };
  const downloads: any = { require: async ({ version }: any) => ({ path: process.execPath, version }) };
  let supervisor: Supervisor | undefined;
  let runtime: any;
  const restartDaemon = async () => {
    await supervisor?.release();
    supervisor = new Supervisor(home, {});
    await supervisor.adoptAll();
    runtime = processRuntime(supervisor, downloads)(
      { id: ID, namespace: '' },
      { register() {} } as any,
      () => {},
    );
  };
  await restartDaemon();
  onTestFinished(() => supervisor?.stopAll());

  const componentOf = (content: string, more: Partial<Component> = {}): Component => ({
    name: 'server',
    selector: {},
    program: { name: 'node', version: '1', image: '', pathInImage: '' },
    subcommand: [script],
    ports: { http: 80 },
    probe: { scheme: 'http', port: 'http', path: '/' },
    replicas: 1,
    ...base,
    ...more,
    flags: {
      host: bindHost,
      port: port('http'),
      data: { ref: 'dataFolder' },
      policy: { ref: 'file', secret: `files-${content}`, folder: 'files', key: 'policy', content },
      ...base.flags,
    },
  });
  const run = (content: string, more?: Partial<Component>) =>
    runtime.run(scope, componentOf(content, more)).then(
      () => ({ reason: 'Ready' }),
      ({ reason, message, underway }: any) => ({ reason, message, underway }),
    );
  const until = (reason: string, content: string, more?: Partial<Component>) =>
    eventually(() => run(content, more), PATIENTLY).toMatchObject({ reason });
  const replica = base.storage ? 'server-0' : 'server';
  const recordOf = (name = replica) => recordFile(plane.runFolder(name)).read();
  await until('Ready', 'first');
  const { launch, process: first } = (await recordOf())!;
  return {
    home,
    plane,
    notices,
    first,
    run,
    until,
    recordOf,
    restartDaemon,
    runtime: () => runtime,
    served: () => eventually(async () => (await fetch(launch.probeUrl!)).text(), PATIENTLY),
    trials: () => listFolder(plane.trialsFolder),
  };
}

describe.concurrent('an edit of a process', { timeout: 60_000 }, () => {
  test('is tried beside it, with its clients held back, and then replaces it', async (context) => {
    const { run, until, served, trials, first } = await setUp(context);
    context.expect(await run('second')).toMatchObject({ reason: 'Starting', underway: false });
    context.expect(isRunning(first)).toBe(true);
    await until('Ready', 'second');
    await served().toBe('second');
    context.expect(await trials()).toEqual([]);
  });

  test('that fails names its error and its log, and is no component of its own', async (context) => {
    const { run, until, home } = await setUp(context);
    await until('CrashLoop', 'bad');
    const { message } = await run('bad');
    context.expect(message).toContain('exited with code 1: Error: bad');
    context.expect(await readFile(/(\/\S+output\.log)/.exec(message)![1]!, 'utf8')).toContain('Error: bad');
    context.expect((await processLogs(home, ID)).map(({ replica }) => replica)).toEqual(['server']);
    await until('Ready', 'fixed');
  });

  test('that fails is not what a killed process restarts from, under any supervisor', async (context) => {
    const { until, served, first, restartDaemon } = await setUp(context);
    await until('Restarting', 'bad');
    await restartDaemon();
    process.kill(first.pid, 'SIGKILL');
    await until('CrashLoop', 'bad');
    await served().toBe('first');
  });

  test.for<[string, (setup: Awaited<ReturnType<typeof setUp>>) => Promise<unknown>]>([
    ['a revert', ({ run }) => run('first')],
    ['a stop', ({ runtime }) => runtime().stop({ keepStores: true })],
    ['removal', ({ runtime }) => runtime().remove({ kind: 'Process', name: 'server' })],
    ['a new supervisor', ({ restartDaemon }) => restartDaemon()],
  ])('leaves no trial after %s', async ([, end], context) => {
    const setup = await setUp(context);
    await setup.run('second');
    const record = recordFile(join(setup.plane.trialFolder('server'), 'server'));
    await eventually(() => record.read(), PATIENTLY).toBeDefined();
    const trial = (await record.read())!.process;
    await end(setup);
    context.expect([isRunning(trial), await setup.trials()]).toEqual([false, []]);
  });

  test('is not tried for a restart or a new version', async (context) => {
    const { run, until, trials, first } = await setUp(context);
    const more = { restartedAt: 'now', program: { name: 'node', version: '2', image: '', pathInImage: '' } };
    await run('first', more);
    context.expect(await trials()).toEqual([]);
    await until('Ready', 'first', more);
    context.expect(isRunning(first)).toBe(false);
  });

  test('goes ahead when only a port of the old one keeps the trial from starting', async (context) => {
    const { until, served } = await setUp(context, { flags: { fixed: String(await freePort()) } });
    await until('Ready', 'second');
    await served().toBe('second');
  });

  test('that cannot run twice goes back to its last launch, and stays there', async (context) => {
    const { run, until, served, recordOf, restartDaemon } = await setUp(context, { exclusive: true });
    await restartDaemon();
    await until('CrashLoop', 'bad');
    await served().toBe('first');
    const back = (await recordOf())!.process;
    await restartDaemon();
    context.expect((await run('bad')).message).toMatch(/Error: bad\. It has gone back/);
    await until('Ready', 'first');
    context.expect((await recordOf())!.process).toEqual(back);
  });

  test('that one member of a store fails with reaches no other', async (context) => {
    const { run, until, served, recordOf } = await setUp(context, { storage: { service: '' }, replicas: 3 });
    const other = await recordOf('server-1');
    await until('CrashLoop', 'bad');
    await served().toBe('first');
    context.expect((await run('bad')).reason).toBe('CrashLoop');
    await until('Ready', 'first');
    context.expect(await recordOf('server-1')).toEqual(other);
  });

  test('names what a process lacks as users write it', async (context) => {
    const { run, notices } = await setUp(context);
    await run('first', { pod: { sidecars: [{}], volumes: [{}], volumeMounts: [{}] } });
    context
      .expect(notices)
      .toEqual(['server runs as a process, without sidecars, extraVolumes, extraVolumeMounts.']);
  });

  test('has a trial that ends with a supervisor that is killed', async (context) => {
    const folder = await scratchFolder(context.onTestFinished);
    const launch = {
      command: ['/bin/sh', '-c', 'echo up; exec sleep 600'],
      digest: '',
      endsWithSupervisor: true,
    };
    const source = new URL('../../../src/runtime/processes/launch.ts', import.meta.url);
    const code = `await (await import('${source}')).start('${folder}', ${JSON.stringify(launch)}, process.env); setInterval(() => {}, 1000)`;
    const daemon = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', code]);
    context.onTestFinished(() => void daemon.kill('SIGKILL'));
    await eventually(() => readFile(join(folder, 'output.log'), 'utf8'), PATIENTLY).toBe('up\n');
    const trial = (await recordFile(folder).read())!.process;
    context.expect(isRunning(trial)).toBe(true);
    daemon.kill('SIGKILL');
    await once(daemon, 'exit');
    await eventually(() => isRunning(trial), PATIENTLY).toBe(false);
  });
});

test.for([
  [false, 'Unhealthy', 'stays up and does not get ready: / gave 500: stuck'],
  [true, 'CrashLoop', 'stayed up and did not get ready'],
] as const)(
  'an edit that never gets ready leaves the old serving (exclusive: %s)',
  async ([exclusive, reason, text], context) => {
    const { run, served } = await setUp(context, { exclusive });
    vi.useFakeTimers({ toFake: ['Date'] });
    context.onTestFinished(() => void vi.useRealTimers());
    const later = () => {
      vi.setSystemTime(Date.now() + 5000);
      return run('stuck');
    };
    await eventually(later, PATIENTLY).toMatchObject({
      reason,
      message: context.expect.stringContaining(text),
    });
    await served().toBe('first');
  },
);
