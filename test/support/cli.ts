import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { HostClient } from '../../src/apis/host-client.ts';
import { lockHolder } from '../../src/base/lock.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { connectionOf, loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { HostFolder } from '../../src/operator/local-host/home.ts';
import { bundlePath } from './bundle.ts';
import { CLOSED_REGISTRY, havePrograms, programPath, testCache } from './programs.ts';

export { bundlePath };

export interface Outcome {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  input?: string;
  /** Added to the home's. An undefined value unsets a variable. */
  env?: NodeJS.ProcessEnv;
}

export interface HomeProcess {
  pid: number;
  /** The program's file name, or `operator` for the local host's daemon. */
  name: string;
  command: string;
}

/** A PLANEYARD_HOME and a kubeconfig of their own, and the CLI as a user runs it. */
export interface Home {
  /** A scratch folder that holds the two below, and is deleted by `dispose`. */
  folder: string;
  path: string;
  kubeconfig: string;
  env: NodeJS.ProcessEnv;
  /** The CLI's bundle. Setting it is an upgrade. */
  build: string;
  run(args: string[], options?: RunOptions): Promise<Outcome>;
  /** Returns standard output, and throws with standard error unless the exit code is 0. */
  must(args: string[], options?: RunOptions): Promise<string>;
  /** For a command that runs until it is stopped. `dispose` kills it. */
  start(args: string[], options?: RunOptions): { child: ChildProcess; outcome: Promise<Outcome> };
  kubectl(args: string[], options?: RunOptions): Promise<Outcome>;
  /** `dispose` closes it. */
  clientOf(context: string): Promise<KubeClient>;
  /** The daemon, and every process whose command line names the home. */
  processes(): Promise<HomeProcess[]>;
  dispose(): Promise<void>;
}

export function succeeded({ code, stdout, stderr }: Outcome): string {
  if (code !== 0) throw new Error(`The command exited with ${code}:\n${stderr}`);
  return stdout;
}

async function processesOf(home: string): Promise<HomeProcess[]> {
  const daemon = await lockHolder(new HostFolder(home).lock);
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,args='], {
    maxBuffer: 2 ** 26,
  });
  return stdout.split('\n').flatMap((line) => {
    const [id, program = '', ...args] = line.trim().split(/\s+/);
    const [pid, command] = [Number(id), [program, ...args].join(' ')];
    if (pid === daemon?.pid) return [{ pid, name: 'operator', command }];
    // For its first moment, a program is the shell that is about to become it.
    const name = basename(/^\/bin\/sh -c read -r _ && .*? sh (\S+)/.exec(command)?.[1] ?? program);
    return command.includes(`${home}/`) ? [{ pid, name, command }] : [];
  });
}

export async function makeHome(overrides: NodeJS.ProcessEnv = {}, otherBuild?: string): Promise<Home> {
  const build = otherBuild ?? (await bundlePath());
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'planeyard-home-')));
  const [path, kubeconfig] = [join(folder, 'home'), join(folder, 'kubeconfig')];
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    PLANEYARD_HOME: path,
    PLANEYARD_CACHE: testCache,
    PLANEYARD_REGISTRY: CLOSED_REGISTRY,
    PLANEYARD_HOST: undefined,
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(folder, 'kubectl-cache'),
    ...overrides,
  };
  const children: ChildProcess[] = [];
  const clients: KubeClient[] = [];

  const launch = (program: string, args: string[], options: RunOptions = {}) => {
    const child = spawn(program, args, { env: { ...env, ...options.env }, cwd: folder });
    children.push(child);
    child.stdin.on('error', () => {}).end(options.input);
    const outcome = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
      ([[code], stdout, stderr]): Outcome => ({ code, stdout, stderr }),
    );
    return { child, outcome };
  };
  const start: Home['start'] = (args, options) => launch(process.execPath, [home.build, ...args], options);
  const must: Home['must'] = async (args, options) => succeeded(await start(args, options).outcome);

  const home: Home = {
    build,
    folder,
    path,
    kubeconfig,
    env,
    start,
    must,
    run: (args, options) => start(args, options).outcome,
    kubectl: (args, options) =>
      launch(havePrograms ? programPath('kubectl') : 'kubectl', args, options).outcome,
    async clientOf(context) {
      const config = await loadKubeconfig((env.KUBECONFIG ?? kubeconfig).split(':'));
      const client = new HostClient(await connectionOf(config, env, context), { fieldManager: 'test' });
      clients.push(client);
      return client;
    },
    processes: () => processesOf(path),
    async dispose() {
      for (const client of clients) client.close();
      for (const child of children) child.kill('SIGKILL');
      await must(['down', '--purge']);
      await rm(folder, { recursive: true, force: true });
    },
  };
  return home;
}
