import { createReadStream } from 'node:fs';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { resyncPeriodMs } from '../../src/engine/reconcile.ts';
import { startInformer } from '../../src/engine/targets/owned-objects.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { holds } from '../../src/kube/conditions.ts';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { type BareServer, startBareServer } from '../../test/support/bare-server.ts';
import { installPrograms } from '../../test/support/install-programs.ts';
import { run, timed } from '../measure.ts';
import { startOperator } from '../pods.ts';
import type { Workbench } from '../workbench.ts';
import { answerProbes, planeName, resolvePlanes } from './answers.ts';
import { markWorkloadsReady } from './workloads.ts';

const MEMORY_TARGETS: Record<number, number> = { 200: 150, 2000: 400 };
const SIZES = process.env.BENCH_PLANES?.split(',').map(Number) ?? [200, 2000];
const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const CREATORS = 4;
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [{ level: 'Metadata', users: ['token-admin'] }, { level: 'None' }],
};

interface Figures {
  planes: number;
  msEach: number;
  requestsEach: number;
  residentMiB: number;
  peakMiB: number;
  writesAtRest: string[];
  writesAfterRestart: string[];
}

/** The operator's requests while the work went on, each as its verb and resource, from the audit log. */
async function requestsDuring(log: string, work: () => Promise<unknown>): Promise<string[]> {
  const start = (await stat(log)).size;
  await work();
  const requests: string[] = [];
  for await (const line of createInterface(createReadStream(log, { start, end: (await stat(log)).size }))) {
    const [, verb, resource] = /"verb":"(\w+)"(?:.*?"resource":"(\w+)")?/.exec(line) ?? [];
    if (verb) requests.push(`${verb} ${resource}`);
  }
  return requests;
}

const writesIn = (requests: string[]): string[] =>
  requests.filter((request) => !/^(get|list|watch) | leases$/.test(request));

/** What a pod of the operator would find. */
export async function asInCluster(
  bench: Workbench,
  { connection, token, port }: BareServer,
): Promise<Workbench> {
  await mkdir(ACCOUNT_FOLDER, { recursive: true });
  const files = { token, 'ca.crt': connection.ca, namespace: 'default' };
  for (const [name, text] of Object.entries(files)) await writeFile(join(ACCOUNT_FOLDER, name), text);
  // What its stand-ins answer must not prepare a real plane.
  const env = {
    ...bench.env,
    PLANEYARD_CACHE: join(bench.folder, 'cache'),
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: String(port),
  };
  return { ...bench, env };
}

export async function createAll(client: KubeClient, planes: number, signal: AbortSignal): Promise<void> {
  const ready = new Set<string>();
  await startInformer(client, CONTROL_PLANE, {}, signal, ({ current }) => {
    if (current && holds(current, 'Ready')) ready.add(current.metadata.name);
  });
  let next = 0;
  const create = async (): Promise<void> => {
    while (next < planes)
      await client.create({ ...CONTROL_PLANE, metadata: { name: planeName(next++) }, spec: { type: 'k8s' } });
  };
  await Promise.all(Array.from({ length: CREATORS }, create));
  while (ready.size < planes) await sleep(100, undefined, { signal });
}

export async function memoryOf(pid: number | undefined): Promise<Pick<Figures, 'residentMiB' | 'peakMiB'>> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  const mebibytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  return { residentMiB: mebibytes('VmRSS'), peakMiB: mebibytes('VmHWM') };
}

export async function makeRoomFor({ folder }: Workbench, planes: number): Promise<void> {
  await run('mount', ['-t', 'tmpfs', 'tmpfs', '/var/run']);
  await resolvePlanes(planes, join(folder, 'hosts'));
}

async function measure(bench: Workbench, planes: number): Promise<Figures> {
  const [log, policy] = [join(bench.folder, `audit-${planes}.log`), join(bench.folder, 'audit.json')];
  await writeFile(policy, JSON.stringify(AUDIT_POLICY));
  const { paths } = await installPrograms();
  const server = await startBareServer({
    pathOf: (name) => paths[name],
    args: [
      `--audit-policy-file=${policy}`,
      `--audit-log-path=${log}`,
      '--audit-log-maxsize=10000',
      '--disable-admission-plugins=ServiceAccount',
    ],
  });
  const client = new KubeClient(server.connection);
  const ended = new AbortController();
  const inCluster = await asInCluster(bench, server);
  const start = (): ReturnType<typeof startOperator> =>
    startOperator(inCluster, '--webhook-url', 'https://127.0.0.1:9443');
  let operator = await start();
  try {
    await Promise.all([
      markWorkloadsReady(client, ended.signal),
      answerProbes(client, { client, etcdUrl: server.etcdUrl }, ended.signal),
    ]);
    let took = 0;
    const requests = await requestsDuring(log, async () => {
      took = await timed(() => createAll(client, planes, ended.signal));
    });
    // A plane's last write follows its Ready.
    while (writesIn(await requestsDuring(log, () => sleep(2000))).length > 0);
    const atRest = await requestsDuring(log, () => sleep(resyncPeriodMs(planes) * 1.25));
    const memory = await memoryOf(operator.pid);
    await operator();
    const afterRestart = await requestsDuring(log, async () => {
      operator = await start();
      await sleep(2000);
    });
    return {
      planes,
      msEach: took / planes,
      requestsEach: requests.length / planes,
      ...memory,
      writesAtRest: writesIn(atRest),
      writesAfterRestart: writesIn(afterRestart),
    };
  } finally {
    await operator();
    ended.abort();
    client.close();
    await server.stop();
  }
}

export const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISSED');

function linesOf({ planes, residentMiB, peakMiB, writesAtRest, writesAfterRestart }: Figures): string[] {
  const most = MEMORY_TARGETS[planes];
  const target = most ? `; target at most ${most} MiB: ${verdict(residentMiB <= most)}` : '';
  const writes = (when: string, made: string[]): string =>
    `writes but the lease ${when}, with ${planes} planes: ${made.length} ${[...new Set(made)].join(', ')}`.trimEnd() +
    `; target none: ${verdict(made.length === 0)}`;
  return [
    `resident memory with ${planes} planes: ${residentMiB.toFixed(0)} MiB (peak ${peakMiB.toFixed(0)})${target}`,
    writes('at rest', writesAtRest),
    writes('after a restart', writesAfterRestart),
  ];
}

/** Many planes on a real API server that has no kubelet. It runs in a network and with mounts of its own. */
export async function scale(bench: Workbench): Promise<string> {
  await makeRoomFor(bench, Math.max(...SIZES));
  const figures: Figures[] = [];
  for (const planes of SIZES) figures.push(await measure(bench, planes));
  const [few, many] = [figures[0], figures.at(-1)] as [Figures, Figures];
  const growth = (what: string, field: 'msEach' | 'requestsEach'): string => {
    const ratio = many[field] / few[field];
    const [before, after] = [few, many].map((it) => `${it[field].toFixed(1)} at ${it.planes}`);
    return `${what} for each plane: ${ratio.toFixed(2)}x (${before}, ${after}); target at most 1.2x: ${verdict(ratio <= 1.2)}`;
  };
  return [
    ...figures.flatMap(linesOf),
    growth('requests', 'requestsEach'),
    growth('milliseconds', 'msEach'),
  ].join('\n');
}
