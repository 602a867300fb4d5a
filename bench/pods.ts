import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { type KubeObject, type Manifest, refOf } from '../src/kube/objects.ts';
import { until } from '../src/kube/until.ts';
import { KARMADA } from '../src/apis/karmada/names.ts';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import {
  serveCrdTarball,
  startKarmadaOperator,
  tagUpstreamImages,
} from '../test/support/karmada-operator.ts';
import { type Comparison, inTurns, timed } from './measure.ts';
import { floor, forgetPrepared, type Workbench } from './workbench.ts';

export const patience = (): AbortSignal => AbortSignal.timeout(300_000);

export async function connect({ env }: Workbench): Promise<KubeClient> {
  const kubeconfig = env.KUBECONFIG ?? '';
  await copyFile(join(env.RC_DIR ?? '', 'admin.conf'), kubeconfig);
  return new KubeClient(await connectionOf(await loadKubeconfig([kubeconfig]), env));
}

/** Calling it stops it. */
export type RunningOperator = (() => Promise<void>) & { pid?: number; exited: Promise<unknown> };

/** The cluster holds the images under their usual names. */
export async function startOperator({ entry, env }: Workbench, ...flags: string[]): Promise<RunningOperator> {
  const child = spawn(process.execPath, [entry, 'operator', ...flags], {
    env: { ...env, PLANEYARD_REGISTRY: undefined },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (chunk: Buffer) => {
      if (env.BENCH_LOG) process.stderr.write(chunk);
      if (chunk.includes('"msg":"running"')) resolve();
    });
    void exited.then(() => reject(new Error('The operator ended. Set BENCH_LOG=1 to see why.')));
  });
  const stop = async (): Promise<void> => {
    child.kill();
    await exited;
  };
  return Object.assign(stop, { pid: child.pid, exited });
}

export async function remove(client: KubeClient, object: Manifest): Promise<void> {
  await client.delete(refOf(object));
  await until(client, refOf(object), (current) => (current ? undefined : true), patience());
}

/** From the apply until a watch shows Ready. The resource is gone again before anything else is measured. */
export async function applyToReady(
  client: KubeClient,
  resource: Manifest,
  isReady = (current?: KubeObject): boolean => holds(current, 'Ready'),
): Promise<number> {
  const took = await timed(async () => {
    await client.apply(resource);
    await until(client, refOf(resource), (current) => isReady(current) || undefined, patience());
  });
  await remove(client, resource);
  return took;
}

async function timePlanes(bench: Workbench, type: string): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  const client = await connect(bench);
  const stop = await startOperator(bench);
  const ours = (round: number): Promise<number> =>
    applyToReady(client, { ...CONTROL_PLANE, metadata: { name: `${type}-${round}` }, spec: { type } });
  try {
    // The others are prepared from it.
    await ours(9);
    return await inTurns(5, ours, floor);
  } finally {
    await stop();
    client.close();
  }
}

export async function plane(bench: Workbench): Promise<Comparison> {
  const samples = await timePlanes(bench, 'k8s');
  return { name: 'a plane on pods', against: 'the floor', ...samples, target: { atMost: 1.9 } };
}

export async function vcluster(bench: Workbench): Promise<Comparison> {
  const samples = await timePlanes(bench, 'vcluster');
  return { name: 'a vcluster', against: 'the floor', ...samples, target: { atMost: 4 } };
}

export async function karmada(bench: Workbench): Promise<Comparison> {
  const client = await connect(bench);
  const tarball = await serveCrdTarball();
  await tagUpstreamImages();
  const startOurs = (): ReturnType<typeof startOperator> => startOperator(bench, '--allow-urls', tarball.url);
  // For the CRD, which serves both operators.
  await startOurs().then((stop) => stop());

  const measure = (who: string, start: () => Promise<() => Promise<void>>) => async (round: number) => {
    // A Karmada is prepared only from an earlier one in its namespace.
    const namespace = who === 'ours' ? who : `${who}-${round}`;
    const made: Manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    await client.apply(made);
    const stop = await start();
    try {
      const metadata = { namespace, name: 'karmada-demo' };
      return await applyToReady(client, {
        ...KARMADA,
        metadata,
        spec: { crdTarball: { httpSource: { url: tarball.url } } },
      });
    } finally {
      await stop();
      if (who !== 'ours') await remove(client, made);
    }
  };
  try {
    await forgetPrepared(bench);
    const first = await measure('ours', startOurs)(0);
    console.log(`The first Karmada in a namespace, with nothing prepared: ${(first / 1000).toFixed(1)} s`);
    const samples = await inTurns(
      3,
      measure('ours', startOurs),
      measure('theirs', () => startKarmadaOperator(bench.env.KUBECONFIG ?? '')),
    );
    return { name: 'Karmada on pods', against: 'karmada-operator', ...samples, target: { fasterBy: 3.5 } };
  } finally {
    tarball.close();
    client.close();
  }
}
