import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import type { Managed } from '../src/engine/managed.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { holds } from '../src/kube/conditions.ts';
import { Informer } from '../src/kube/informer.ts';
import type { KubeObject } from '../src/kube/objects.ts';
import { LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';
import { recordedProcesses } from '../src/runtime/processes/found-processes.ts';
import { PlaneFolder } from '../src/runtime/processes/plane-folder.ts';
import { nodeName } from '../src/simulator/names.ts';
import { timeCreate } from './local.ts';
import { type Comparison, inTurns, median, progress, timed } from './measure.ts';
import { clientOf, floor, type Workbench } from './workbench.ts';

const BIN_DIR = process.env.PLANEYARD_BIN_DIR ?? '';
export const KWOK = join(BIN_DIR, 'kwok');
const KWOK_STAGES = join(BIN_DIR, 'upstream/kwok/stage-fast.yaml');
const WRITERS = 16;
const PODS_PER_NODE = 10;

/** What these flags add to a create. */
export async function addedBy(bench: Workbench, options: string, atMost: number): Promise<Comparison> {
  const createOne = async (...flags: string[]): Promise<number> => {
    const took = await timeCreate(bench, 'plane', flags);
    await bench.planeyard('delete', 'plane');
    return took;
  };
  const added = async (): Promise<number> => (await createOne(...options.split(' '))) - (await createOne());
  // The others are prepared from these.
  await added();
  return {
    name: `what ${options} adds to a create`,
    against: 'the floor',
    ...(await inTurns(5, added, floor)),
    target: { atMost },
  };
}

async function inParallel(count: number, write: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const writer = async (): Promise<void> => {
    while (next < count) await write(next++);
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
}

function untilReady(client: KubeClient, kind: string, count: number): Promise<void> {
  const done = new AbortController();
  const transform = (object: KubeObject): KubeObject => ({
    ...object,
    metadata: { ...object.metadata, managedFields: undefined },
  });
  const informer = new Informer(client, { apiVersion: 'v1', kind }, { transform });
  return new Promise<void>((resolve, reject) => {
    let ready = 0;
    informer.onChange(({ previous, current }) => {
      ready += Number(holds(current, 'Ready')) - Number(holds(previous, 'Ready'));
      if (ready === count) resolve();
    });
    informer.start(done.signal).catch(reject);
  }).finally(() => done.abort());
}

/** Makes the nodes of a plane that has none, and returns the process that simulates them. */
type Simulate = (
  client: KubeClient,
  count: number,
) => Promise<{ pid: () => Promise<number>; stop?: () => Promise<unknown> }>;

/** From the request for nodes until they and their pods are Ready. The pods name their nodes, so that no scheduler is timed. */
async function fill(
  bench: Workbench,
  count: number,
  simulate: Simulate,
): Promise<{ ms: number; mebibytes: number }> {
  await bench.planeyard('create', 'plane', '--workloads');
  const client = await clientOf(bench, 'plane');
  // A kubelet needs it for each pod, and the controller manager makes it once it has started.
  while (!(await client.get({ apiVersion: 'v1', kind: 'ConfigMap', name: 'kube-root-ca.crt' })));
  let simulator: Awaited<ReturnType<Simulate>> | undefined;
  try {
    const ms = await timed(async () => {
      [simulator] = await Promise.all([simulate(client, count), untilReady(client, 'Node', count)]);
      const tolerations = [{ operator: 'Exists' }];
      const createPod = (index: number): Promise<unknown> =>
        client.create({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name: `pod-${index}` },
          spec: {
            nodeName: nodeName((index % count) + 1),
            tolerations,
            containers: [{ name: 'app', image: 'nginx:1.29' }],
          },
        });
      await Promise.all([
        inParallel(count * PODS_PER_NODE, createPod),
        untilReady(client, 'Pod', count * PODS_PER_NODE),
      ]);
    });
    const status = await readFile(`/proc/${await simulator?.pid()}/status`, 'utf8');
    return { ms, mebibytes: Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024 };
  } finally {
    client.close();
    await simulator?.stop?.();
    await bench.planeyard('delete', 'plane');
  }
}

function ours(bench: Workbench): Simulate {
  return async (_, count) => {
    const host = await clientOf(bench, LOCAL_CONTEXT);
    const patch = { spec: { nodes: { simulated: { count } } } };
    const plane = await host
      .patch<Managed>({ ...CONTROL_PLANE, name: 'plane' }, patch)
      .finally(() => host.close());
    const folder = new PlaneFolder(bench.env.PLANEYARD_HOME ?? '', plane.status?.id ?? '');
    const pid = async (): Promise<number> =>
      (await recordedProcesses([folder])).find(({ launch }) => launch.command[0] === process.execPath)
        ?.process.pid ?? 0;
    return { pid };
  };
}

/** With the leases and stages of its own manifests. It serves no port. */
function kwok({ env, folder }: Workbench): Simulate {
  return async (client, count) => {
    const flags = [
      `--kubeconfig=${env.KUBECONFIG}`,
      `--config=${KWOK_STAGES}`,
      '--manage-all-nodes',
      '--node-lease-duration-seconds=40',
      '--cidr=10.244.0.0/14',
    ];
    const child = spawn(KWOK, flags, { env: { KWOK_WORKDIR: folder }, stdio: 'ignore' });
    const exited = once(child, 'exit');
    await inParallel(count, (index) =>
      client.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: nodeName(index + 1) } }),
    );
    return { pid: () => Promise.resolve(child.pid ?? 0), stop: () => (child.kill('SIGKILL'), exited) };
  };
}

export async function manyNodes(bench: Workbench): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (const [count, rounds] of [
    [100, 3],
    [1000, 1],
  ] as const) {
    const peaks = { ours: [] as number[], kwok: [] as number[] };
    const measure = (who: keyof typeof peaks, simulate: Simulate) => async (): Promise<number> => {
      const { ms, mebibytes } = await fill(bench, count, simulate);
      peaks[who].push(mebibytes);
      progress(`${who}, with ${count} nodes`);
      return ms;
    };
    const samples = await inTurns(rounds, measure('ours', ours(bench)), measure('kwok', kwok(bench)));
    const memory = `peak resident memory ${median(peaks.ours).toFixed(0)} MiB, of 200 at most, and kwok's ${median(peaks.kwok).toFixed(0)}`;
    comparisons.push({
      name: `${count} nodes and ${count * PODS_PER_NODE} pods (${memory})`,
      against: 'kwok',
      ...samples,
      target: { atMost: 1 },
    });
  }
  return comparisons;
}
