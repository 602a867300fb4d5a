// `npm run dev [-- FLAGS]`: the operator from source, built and started again whenever src/ or .env changes.
// It runs against --host or $PLANEYARD_HOST, else the current cluster, else the local host.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { parseArgs, parseEnv } from 'node:util';
import { unlessMissing } from '../src/base/files.ts';
import { readSettings } from '../src/base/settings.ts';
import { KubeconfigEditor } from '../src/use-cases/kubeconfig/editor.ts';
import { Queue } from '../src/engine/queue.ts';
import { LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';

const CLI = 'dist/planeyard.js';
const SETTLE_MS = 150;

const flags = process.argv.slice(2);
const text = { type: 'string' } as const;
const given = parseArgs({
  options: { host: text, controllers: text, kubeconfig: { ...text, short: 'k' } },
  strict: false,
}).values as Partial<Record<'host' | 'controllers' | 'kubeconfig', string>>;
const say = (message: string): void => console.error(`dev: ${message}`);

/** The shell's variables win over the file's, as with node --env-file. */
async function environment(): Promise<NodeJS.ProcessEnv> {
  const file = parseEnv((await unlessMissing(readFile('.env', 'utf8'))) ?? '');
  return { ...file, ...process.env, ...(given.kubeconfig && { KUBECONFIG: given.kubeconfig }) };
}

/** Chosen once, since `planeyard create` changes the current context. Undefined is the local host. */
async function chooseCluster(): Promise<string | undefined> {
  const settings = readSettings(await environment());
  const editor = new KubeconfigEditor(settings.kubeconfigFiles);
  const contexts = await editor.contexts();
  const current = contexts.find((context) => context.current);
  const hostOfPlane = contexts.find(
    ({ server, owner }) => !owner && current?.owner?.host === `cluster:${server}`,
  );
  const name = given.host ?? settings.host ?? (current?.owner ? hostOfPlane : current)?.name;
  const owner = contexts.find((context) => context.name === name)?.owner;
  return name === LOCAL_CONTEXT || (owner && !owner.plane) ? undefined : name;
}

const cluster = await chooseCluster();
const quit = new AbortController();
/** The operator, or on the local host the reader of its log. */
let follower: { child: ChildProcess; ended: Promise<unknown> } | undefined;

function start(args: string[], env = process.env): NonNullable<typeof follower> {
  // In a group of its own, so that Ctrl-C reaches it only once, from here, and it stops gracefully.
  const child = spawn(process.execPath, args, {
    env,
    stdio: ['ignore', 'inherit', 'inherit'],
    detached: true,
  });
  return { child, ended: once(child, 'exit').then(([code]: unknown[]) => code) };
}

async function succeeds(args: string[], env?: NodeJS.ProcessEnv): Promise<boolean> {
  const { child, ended } = start(args, env);
  const interrupt = (): void => void child.kill('SIGTERM');
  quit.signal.addEventListener('abort', interrupt);
  const code = await ended;
  quit.signal.removeEventListener('abort', interrupt);
  return code === 0 && !quit.signal.aborted;
}

async function stopFollower(): Promise<void> {
  const stopping = follower;
  follower = undefined;
  stopping?.child.kill('SIGTERM');
  await stopping?.ended;
}

async function reload(): Promise<void> {
  if (!(await succeeds(['--import', 'tsx', 'scripts/build.ts'])))
    return say('the build failed, so nothing was restarted');
  const env = await environment();
  await stopFollower();
  if (quit.signal.aborted) return;
  if (cluster !== undefined) {
    const started = (follower = start([CLI, 'operator', '--host', cluster, ...flags], env));
    void started.ended.then(
      () => follower === started && say('the operator ended; a change starts it again'),
    );
    return;
  }
  // `up` replaces a daemon of another build, and its planes keep running meanwhile.
  const controllers = given.controllers ?? env.PLANEYARD_CONTROLLERS;
  await succeeds(
    [CLI, 'up', '--host', LOCAL_CONTEXT, ...(controllers ? ['--controllers', controllers] : [])],
    env,
  );
  if (!quit.signal.aborted) follower = start([CLI, 'logs', LOCAL_CONTEXT, '--follow', '--tail', '10'], env);
}

const queue = new Queue({
  workers: 1,
  signal: quit.signal,
  work: () => reload().then(() => ({})),
  onError: (_, error) => say(String(error)),
});
let settling: NodeJS.Timeout | undefined;
// An editor saves in several steps.
function changed(): void {
  clearTimeout(settling);
  settling = setTimeout(() => queue.add('reload'), SETTLE_MS);
}

for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => quit.abort());
watch('src', { recursive: true, signal: quit.signal }, changed);
watch('.', { signal: quit.signal }, (_, file) => file === '.env' && changed());
say(`the host is ${cluster === undefined ? 'the local host' : `"${cluster}"`}; watching src/ and .env`);
queue.add('reload');

await once(quit.signal, 'abort');
await queue.drained();
await stopFollower();
if (cluster === undefined) say('the local host keeps running; stop it with: npx planeyard down');
