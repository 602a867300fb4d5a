import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CONTROL_PLANE, PLANE_POOL } from '../src/apis/control-plane/names.ts';
import type { Managed } from '../src/engine/managed.ts';
import { KubeClient } from '../src/kube/client.ts';
import { connectionFromSecret } from '../src/kube/kubeconfig.ts';
import type * as Library from '../src/library/index.ts';
import { LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';
import { recordedProcesses } from '../src/runtime/processes/found-processes.ts';
import { PlaneFolder } from '../src/runtime/processes/plane-folder.ts';
import { release } from '../test/support/release.ts';
import { type Comparison, inTurns, progress, run, timed } from './measure.ts';
import { clientOf, floor, forgetPrepared, withWorkbench, type Workbench } from './workbench.ts';

/** A plane's controllers start after it is Ready. */
const SETTLING_MS = 2500;

export async function help({ planeyard, env }: Workbench): Promise<Comparison> {
  const bare = (): Promise<number> => timed(() => run(process.execPath, ['-e', ''], { env }));
  const samples = await inTurns(5, () => timed(() => planeyard('--help')), bare);
  return { name: 'planeyard --help', against: 'bare node', ...samples, target: { atMost: 2 } };
}

/** From the start of the CLI's process until its kubeconfig has served a request, on a host that is up. */
export function timeCreate(bench: Workbench, name: string, flags: string[] = []): Promise<number> {
  return timed(async () => {
    await bench.planeyard('create', name, ...flags);
    const client = await clientOf(bench, name);
    await client.request({ path: '/api/v1/namespaces/default' });
    client.close();
  });
}

/** After one that is not counted, from which the others are prepared. */
async function timeCreates(
  bench: Workbench,
  flags: string[] = [],
  afterEach?: () => Promise<unknown>,
): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  const createOne = async (round: number): Promise<number> => {
    const took = await timeCreate(bench, `plane-${round}`, flags);
    await bench.planeyard('delete', `plane-${round}`);
    await afterEach?.();
    return took;
  };
  await createOne(9);
  return inTurns(5, createOne, floor);
}

export async function create(bench: Workbench): Promise<Comparison> {
  const samples = await timeCreates(bench);
  return { name: 'create on the local host', against: 'the floor', ...samples, target: { atMost: 1 } };
}

/** With the last release's build, on a host of its own. */
async function besideRelease<T>(work: (released: Workbench) => Promise<T>): Promise<T> {
  return withWorkbench(work, dirname((await release()).build));
}

export function firstStart(bench: Workbench): Promise<Comparison> {
  return besideRelease(async (released) => {
    await Promise.all([bench, released].map(({ planeyard }) => planeyard('up')));
    const createIn = (place: Workbench) => async (round: number) => {
      await forgetPrepared(place);
      const took = await timeCreate(place, `plane-${round}`);
      await place.planeyard('delete', `plane-${round}`);
      return took;
    };
    const samples = await inTurns(5, createIn(bench), createIn(released));
    return {
      name: 'create with nothing prepared',
      against: 'the last release',
      ...samples,
      target: { atMost: 1 },
    };
  });
}

export async function remove(bench: Workbench): Promise<Comparison> {
  const deleteOne = async (round: number): Promise<number> => {
    await bench.planeyard('create', `plane-${round}`);
    await delay(SETTLING_MS);
    return timed(() => bench.planeyard('delete', `plane-${round}`));
  };
  await bench.planeyard('up');
  const samples = await inTurns(5, deleteOne, floor);
  return { name: 'delete on the local host', against: 'the floor', ...samples, target: { atMost: 0.5 } };
}

/** In MiB: the anonymous memory of a plane's processes, a minute after its start. */
async function memoryAtRest(bench: Workbench, name: string): Promise<number> {
  const host = await clientOf(bench, LOCAL_CONTEXT);
  const plane = await host.get<Managed>({ ...CONTROL_PLANE, name }).finally(() => host.close());
  await delay(60_000);
  const folder = new PlaneFolder(bench.env.PLANEYARD_HOME ?? '', plane?.status?.id ?? '');
  const sizes = (await recordedProcesses([folder])).map(async ({ process: { pid } }) =>
    Number(/RssAnon:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1]),
  );
  return (await Promise.all(sizes)).reduce((sum, kibibytes) => sum + kibibytes / 1024, 0);
}

export function memory(bench: Workbench): Promise<Comparison> {
  return besideRelease(async (released) => {
    await bench.planeyard('create', 'first');
    await bench.planeyard('delete', 'first');
    const [ours, theirs]: [Promise<number>[], Promise<number>[]] = [[], []];
    for (const name of ['a', 'b', 'c', 'd', 'e']) {
      for (const [place, samples] of [
        [bench, ours],
        [released, theirs],
      ] as const) {
        await place.planeyard('create', name);
        samples.push(memoryAtRest(place, name));
      }
      progress(`plane ${name} runs`);
    }
    const samples = { ours: await Promise.all(ours), theirs: await Promise.all(theirs), unit: 'MiB' };
    return { name: "a plane's memory", against: 'the last release', ...samples, target: { atMost: 1 } };
  });
}

/** Returns what waits for the pool to be full again, so that the refill slows neither the floor nor the next claim. */
async function makePool(bench: Workbench): Promise<() => Promise<unknown>> {
  const file = join(bench.folder, 'pool.json');
  const spec = { size: 1, template: { type: 'k8s' } };
  await writeFile(file, JSON.stringify({ ...PLANE_POOL, metadata: { name: 'warm' }, spec }));
  const fill = async (): Promise<unknown> => {
    await bench.planeyard('apply', '-f', file);
    return delay(SETTLING_MS);
  };
  await fill();
  return fill;
}

export async function claim(bench: Workbench): Promise<Comparison> {
  const samples = await timeCreates(bench, ['--from-pool', 'warm'], await makePool(bench));
  return {
    name: 'create --from-pool on the local host',
    against: 'the floor',
    ...samples,
    target: { atMost: 0.25 },
  };
}

export async function library(bench: Workbench): Promise<Comparison[]> {
  const fill = await makePool(bench);
  const { createPlane } = (await import(join(dirname(bench.entry), 'index.js'))) as typeof Library;
  const { env } = process;
  process.env = bench.env;
  const disposals: number[] = [];
  const createOne = async (): Promise<number> => {
    const began = performance.now();
    const plane = await createPlane({ pool: 'warm' });
    const client = new KubeClient(connectionFromSecret(plane.kubeconfig, plane.name));
    await client.request({ path: '/api/v1/namespaces/default' }).finally(() => client.close());
    const took = performance.now() - began;
    // As long as a short test.
    await delay(1000);
    disposals.push(await timed(plane.dispose));
    await fill();
    return took;
  };
  const samples = await inTurns(5, createOne, floor).finally(() => (process.env = env));
  const common = { against: 'the floor', ...samples, target: { atMost: 0.1 } };
  return [
    { ...common, name: 'createPlane from a pool' },
    { ...common, name: 'its dispose', ours: disposals },
  ];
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
  return { name: 'Karmada on the local host', against: 'the floor', ...samples, target: { atMost: 2 } };
}
