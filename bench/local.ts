import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { KubeClient } from '../src/kube/client.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import { PLANE_POOL } from '../src/apis/control-plane/names.ts';
import { type Comparison, inTurns, run, timed } from './measure.ts';
import { floor, type Workbench } from './workbench.ts';

export async function help({ planeyard, env }: Workbench): Promise<Comparison> {
  const bare = (): Promise<number> => timed(() => run(process.execPath, ['-e', ''], { env }));
  const samples = await inTurns(5, () => timed(() => planeyard('--help')), bare);
  return { name: 'planeyard --help', against: 'bare node', ...samples, target: { atMost: 2 } };
}

/** From the start of the CLI's process until its kubeconfig has served a request, on a host that is up. */
async function timeCreates(
  { planeyard, env }: Workbench,
  flags: string[] = [],
  afterEach?: () => Promise<unknown>,
): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  await planeyard('up');
  const createOne = async (round: number): Promise<number> => {
    const name = `plane-${round}`;
    const took = await timed(async () => {
      await planeyard('create', name, ...flags);
      const client = new KubeClient(
        await connectionOf(await loadKubeconfig([env.KUBECONFIG ?? '']), env, name),
      );
      await client.request({ path: '/api/v1/namespaces/default' });
      client.close();
    });
    await planeyard('delete', name);
    await afterEach?.();
    return took;
  };
  return inTurns(5, createOne, floor);
}

export async function create(bench: Workbench): Promise<Comparison> {
  return {
    name: 'create on the local host',
    against: 'the floor',
    ...(await timeCreates(bench)),
    target: { atMost: 1.4 },
  };
}

export async function claim(bench: Workbench): Promise<Comparison> {
  const file = join(bench.folder, 'pool.json');
  const spec = { size: 1, template: { type: 'k8s' } };
  await writeFile(file, JSON.stringify({ ...PLANE_POOL, metadata: { name: 'warm' }, spec }));
  // It waits for the pool to be full, so that the refill slows neither the floor nor the next claim.
  const fill = (): Promise<unknown> => bench.planeyard('apply', '-f', file);
  await fill();
  const samples = await timeCreates(bench, ['--from-pool', 'warm'], fill);
  return {
    name: 'create --from-pool on the local host',
    against: 'the floor',
    ...samples,
    target: { atMost: 0.25 },
  };
}

export async function wake({ planeyard }: Workbench): Promise<Comparison> {
  await planeyard('create', 'sleeper');
  await planeyard('sleep', 'sleeper');
  const timedAndUndone = async (command: string, undo: string, name: string): Promise<number> => {
    const took = await timed(() => planeyard(command, name));
    await planeyard(undo, name);
    return took;
  };
  const samples = await inTurns(
    5,
    () => timedAndUndone('wake', 'sleep', 'sleeper'),
    (round) => timedAndUndone('create', 'delete', `plane-${round}`),
  );
  return { name: 'wake on the local host', against: 'a cold create', ...samples, target: { atMost: 1 } };
}

export async function karmada(bench: Workbench): Promise<Comparison> {
  const samples = await timeCreates(bench, ['--type', 'karmada']);
  return { name: 'Karmada on the local host', against: 'the floor', ...samples, target: { atMost: 3 } };
}
