import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { lockHolder } from '../src/base/lock.ts';
import { KubeClient } from '../src/kube/client.ts';
import { connectionFromSecret } from '../src/kube/kubeconfig.ts';
import type { Manifest } from '../src/kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../src/kube/secrets.ts';
import { HostFolder, LOCAL_CONTEXT } from '../src/operator/local-host/home.ts';
import { phaseOf, untilIdle, untilPlane } from '../test/support/idle.ts';
import { type Comparison, inTurns, run, timed } from './measure.ts';
import { connect, remove, startOperator } from './pods.ts';
import { clientOf, floor, type Workbench } from './workbench.ts';

const NAME = 'a request to an idle plane, until it is answered';

const planeOf = (name: string): Manifest => ({
  ...CONTROL_PLANE,
  metadata: { name },
  spec: { type: 'k8s', sleepAfter: '1s' },
});

/** On a new connection, with nothing of the plane running. The floor is measured while it is idle too. */
async function timeWakes(host: KubeClient): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  const plane = planeOf('idler');
  await host.apply(plane);
  await untilIdle(host, 'idler');
  const secret = await host.get<Secret>(secretRef('idler-system', 'admin-kubeconfig'));
  const connection = connectionFromSecret(textOfSecret(secret).kubeconfig ?? '', 'its kubeconfig');
  const wakeOnce = async (): Promise<number> => {
    const client = new KubeClient(connection);
    const took = await timed(() => client.request({ path: '/api/v1/namespaces/default' }));
    client.close();
    await untilPlane(host, 'idler', (it) => phaseOf(it) !== 'Idle');
    await untilIdle(host, 'idler');
    return took;
  };
  const samples = await inTurns(5, wakeOnce, floor);
  await remove(host, plane);
  return samples;
}

export async function wakeLocally(bench: Workbench): Promise<Comparison> {
  await bench.planeyard('up');
  const host = await clientOf(bench, LOCAL_CONTEXT);
  const samples = await timeWakes(host).finally(() => host.close());
  return { name: `${NAME}, on the local host`, against: 'the floor', ...samples, target: { atMost: 0.7 } };
}

export async function wakeOnPods(bench: Workbench): Promise<Comparison> {
  const host = await connect(bench);
  const stop = await startOperator(bench);
  try {
    return {
      name: `${NAME}, on pods`,
      against: 'the floor',
      ...(await timeWakes(host)),
      target: { atMost: 2 },
    };
  } finally {
    host.close();
    await stop();
  }
}

const BATCH = 3;
const REST_MS = 30_000;
const WINDOW_MS = 60_000;
const TICKS_A_SECOND = 100;

interface Cost {
  /** Anonymous memory. */
  mebibytes: number;
  percent: number;
}

/** Of the daemon, and of it with every process of the home. */
async function costAtRest({ env }: Workbench): Promise<{ daemon: Cost; whole: Cost }> {
  const home = env.PLANEYARD_HOME ?? '';
  await delay(REST_MS);
  const daemon = (await lockHolder(new HostFolder(home).lock))?.pid ?? 0;
  const { stdout } = await run('ps', ['-A', '-ww', '-o', 'pid=,args='], { maxBuffer: 2 ** 26 });
  const others = stdout.split('\n').flatMap((line) => (line.includes(`${home}/`) ? [parseInt(line)] : []));
  const costOf = async (pid: number): Promise<Cost> => {
    const ticks = async (): Promise<number> => {
      const fields = (await readFile(`/proc/${pid}/stat`, 'utf8')).replace(/.*\) /, '').split(' ');
      return Number(fields[11]) + Number(fields[12]);
    };
    const before = await ticks();
    await delay(WINDOW_MS);
    const seconds = ((await ticks()) - before) / TICKS_A_SECOND;
    const kibibytes = /RssAnon:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1];
    return { mebibytes: Number(kibibytes) / 1024, percent: (100_000 * seconds) / WINDOW_MS };
  };
  const costs = await Promise.all([...new Set([daemon, ...others])].map(costOf));
  const sum = (field: keyof Cost, count?: number): number =>
    costs.slice(0, count).reduce((all, cost) => all + cost[field], 0);
  const total = (count?: number): Cost => ({
    mebibytes: sum('mebibytes', count),
    percent: sum('percent', count),
  });
  return { daemon: total(1), whole: total() };
}

/** Each has an etcd of its own. They are made a few at a time, since all would not fit awake. */
export async function manyIdle(bench: Workbench): Promise<string> {
  const count = Number(process.env.BENCH_IDLE_PLANES ?? 100);
  await bench.planeyard('up');
  const without = await costAtRest(bench);
  const host = await clientOf(bench, LOCAL_CONTEXT);
  let made = 0;
  const makeInTurn = async (): Promise<void> => {
    while (made < count) {
      const name = `idler-${made++}`;
      await host.apply(planeOf(name));
      await untilIdle(host, name);
    }
  };
  await Promise.all(Array.from({ length: BATCH }, makeInTurn)).finally(() => host.close());
  const { daemon, whole } = await costAtRest(bench);
  const added = {
    mebibytes: whole.mebibytes - without.whole.mebibytes,
    percent: whole.percent - without.whole.percent,
  };
  const text = ({ mebibytes, percent }: Cost): string =>
    `${mebibytes.toFixed(0)} MiB and ${percent.toFixed(2)}% of a core`;
  const verdict = added.mebibytes <= 250 && added.percent < 1 ? 'met' : 'MISSED';
  return [
    `${count} idle planes on the local host: they add ${text(added)}; target 250 MiB and under 1%: ${verdict}`,
    `  the daemon, which is all that runs for them: ${text(daemon)}; ${text(without.daemon)} without them`,
    `  the whole local host: ${text(whole)}; ${text(without.whole)} without them`,
  ].join('\n');
}
