import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSettings } from '../src/base/settings.ts';
import { KubeClient } from '../src/kube/client.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { startBareServer } from '../test/support/bare-server.ts';
import { installPrograms } from '../test/support/install-programs.ts';
import { CLOSED_REGISTRY } from '../test/support/programs.ts';
import { run } from './measure.ts';

/** A scratch home with its own copy of the CLI. */
export interface Workbench {
  folder: string;
  entry: string;
  env: NodeJS.ProcessEnv;
  planeyard: (...args: string[]) => Promise<unknown>;
}

/** `build` is the folder of the CLI's bundle. */
export async function withWorkbench<T>(work: (bench: Workbench) => Promise<T>, build = 'dist'): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-bench-'));
  await cp(build, join(folder, 'dist'), { recursive: true });
  const entry = join(folder, 'dist/planeyard.js');
  const env = {
    ...process.env,
    PLANEYARD_HOME: join(folder, 'home'),
    PLANEYARD_HOST: undefined,
    PLANEYARD_REGISTRY: CLOSED_REGISTRY,
    KUBECONFIG: join(folder, 'kubeconfig'),
  };
  const planeyard = (...args: string[]): Promise<unknown> => run(process.execPath, [entry, ...args], { env });
  try {
    return await work({ folder, entry, env, planeyard });
  } finally {
    await planeyard('down', '--purge');
    await rm(folder, { recursive: true, force: true });
  }
}

/** Makes the next start a first one. */
export function forgetPrepared({ env }: Workbench): Promise<void> {
  return rm(join(readSettings(env).cache, 'prepared'), { recursive: true, force: true });
}

export async function clientOf({ env }: Workbench, context: string): Promise<KubeClient> {
  return new KubeClient(await connectionOf(await loadKubeconfig([env.KUBECONFIG ?? '']), env, context));
}

/** Bare etcd and kube-apiserver started together, keys ready, until `/readyz`. */
export async function floor(): Promise<number> {
  const { paths } = await installPrograms();
  const server = await startBareServer({ pathOf: (name) => paths[name] });
  await server.stop();
  return server.startupMs;
}
