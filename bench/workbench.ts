import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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

export async function withWorkbench<T>(work: (bench: Workbench) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-bench-'));
  await cp('dist', join(folder, 'dist'), { recursive: true });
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
