import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readSecret, type StoreStatus } from '../src/backup/store-access.ts';
import type { StoredPlane } from '../src/plane/operations/backups/origin.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { CONTROL_PLANE } from '../src/apis/control-plane/names.ts';
import { installPrograms } from '../test/support/install-programs.ts';
import { inTurns, median, report, run, timed } from './measure.ts';
import { clientOf, type Workbench } from './workbench.ts';

const SIZES_MIB = [50, 500] as const;
const OBJECT_KIB = 64;
const ROUNDS = 3;
const MOST_GROWTH_MIB = 100;

/** Makes the CLI say its peak resident memory, in KiB, as it exits. */
const PEAK = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

interface Figures {
  backupMs: number;
  restoreMs: number;
  peakMib: { backup: number; restore: number };
}

export async function fill(plane: KubeClient, mebibytes: number): Promise<void> {
  let left = (mebibytes * 1024) / OBJECT_KIB;
  const writer = async (): Promise<void> => {
    while (left-- > 0) {
      const metadata = { namespace: 'default', name: `filler-${randomBytes(8).toString('hex')}` };
      const data = { filler: randomBytes(OBJECT_KIB * 512).toString('hex') };
      await plane.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
    }
  };
  await Promise.all(Array.from({ length: 8 }, writer));
}

async function grow(bench: Workbench, mebibytes: number): Promise<void> {
  const plane = await clientOf(bench, 'large');
  await fill(plane, mebibytes).finally(() => plane.close());
}

async function etcdctlFlags(bench: Workbench): Promise<string[]> {
  const host = await clientOf(bench, 'planeyard-local');
  const store = (await host.get<StoredPlane>({ ...CONTROL_PLANE, name: 'large' }))?.status
    ?.store as StoreStatus;
  const files = await readSecret(host, store.namespace, store.credentialsSecret).finally(() => host.close());
  const flags = { cacert: 'etcd-ca.crt', cert: 'etcd-client.crt', key: 'etcd-client.key' };
  for (const key of Object.values(flags)) await writeFile(join(bench.folder, key), files[key] ?? '');
  return [
    `--endpoints=${store.servers[0]}`,
    ...Object.entries(flags).map(([flag, key]) => `--${flag}=${join(bench.folder, key)}`),
  ];
}

async function measure(bench: Workbench, mebibytes: number): Promise<{ figures: Figures; text: string }> {
  const { folder, entry, env, planeyard } = bench;
  const [file, snapshot] = [join(folder, 'large.backup'), join(folder, 'snapshot.db')];
  const etcdctl = join(dirname((await installPrograms()).paths.etcd), 'etcdctl');
  const flags = await etcdctlFlags(bench);
  const peakMib = { backup: 0, restore: 0 };
  const watched = (command: keyof typeof peakMib, ...args: string[]): Promise<number> =>
    timed(async () => {
      const { stderr } = await run(process.execPath, [`--import=${PEAK}`, entry, command, ...args], { env });
      peakMib[command] = Math.max(peakMib[command], Number(/^peak (\d+)$/m.exec(stderr)?.[1]) / 1024);
    });
  const samples = await inTurns(
    ROUNDS,
    () => watched('backup', 'large', '--to', file),
    () => timed(() => run(etcdctl, [...flags, 'snapshot', 'save', snapshot])),
  );
  await rm(snapshot);
  const restoreMs = await watched('restore', 'copy', '--from', file);
  await planeyard('delete', 'copy');
  const name = `backup of ${mebibytes} MiB`;
  const text = report({ name, against: 'etcdctl snapshot save', ...samples, target: { atMost: 3 } });
  const restored = `restore of ${mebibytes} MiB into a new plane, until Ready: ${(restoreMs / 1000).toPrecision(3)} s`;
  return {
    figures: { backupMs: median(samples.ours), restoreMs, peakMib },
    text: mebibytes > 0 ? `${text}\n${restored}` : '',
  };
}

/** An empty plane gives the memory to compare with. */
export async function backUpAndRestore(bench: Workbench): Promise<string> {
  await bench.planeyard('create', 'large');
  const empty = await measure(bench, 0);
  await grow(bench, SIZES_MIB[0]);
  const small = await measure(bench, SIZES_MIB[0]);
  await grow(bench, SIZES_MIB[1] - SIZES_MIB[0]);
  const large = await measure(bench, SIZES_MIB[1]);

  const times = SIZES_MIB[1] / SIZES_MIB[0];
  const verdicts = (['backup', 'restore'] as const).map((command) => {
    const slower = large.figures[`${command}Ms`] / small.figures[`${command}Ms`];
    const grown = large.figures.peakMib[command] - empty.figures.peakMib[command];
    return [
      `${command} of ${times}x the size: ${slower.toFixed(2)}x the time; target at most ${times}x: ${slower <= times ? 'met' : 'MISSED'}`,
      `  peak memory: ${grown.toFixed(0)} MiB over an empty plane's ${empty.figures.peakMib[command].toFixed(0)}; target under ${MOST_GROWTH_MIB}: ${grown < MOST_GROWTH_MIB ? 'met' : 'MISSED'}`,
    ].join('\n');
  });
  return [small.text, large.text, ...verdicts].join('\n');
}
