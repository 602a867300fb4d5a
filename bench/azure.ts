import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { isReady, type Managed } from '../src/engine/managed.ts';
import { KubeClient } from '../src/kube/client.ts';
import { Informer } from '../src/kube/informer.ts';
import { connectionOf, loadKubeconfig } from '../src/kube/kubeconfig.ts';
import type { Manifest } from '../src/kube/objects.ts';
import { SETTINGS_SECRET } from '../src/apis/azure/names.ts';
import { OPERATOR_NAMESPACE } from '../src/apis/policy.ts';
import { inGroup } from '../test/support/azure/objects.ts';
import { BUCKETS, StandIn, withoutAzure } from '../test/support/azure/stand-in.ts';
import { type Comparison, timed } from './measure.ts';
import type { Workbench } from './workbench.ts';

const OPERATION_MS = 5000;
const LAST_EVENTS_MS = 1000;
const GIVE_UP_MS = 10 * 60_000;
const WRITERS = 8;

const times = <T>(count: number, make: (index: number) => T | T[]): T[] =>
  Array.from({ length: count }, (_, index) => make(index)).flat() as T[];

/** 20 resource groups, each with 4 SQL servers of 5 databases. */
const OBJECTS: Manifest[] = times(20, (g) => {
  const make = inGroup(`group-${g}`);
  const withDatabases = (server: string): Manifest[] => [
    make.server(server),
    ...times(5, (d) => make.database(`${server}-${d}`, { server })),
  ];
  return [make.group, ...times(4, (s) => withDatabases(`server-${g}-${s}`))];
});

/**
 * The best that any client could do. The groups and servers fit in the bucket and go at once. The databases
 * follow their servers, as fast as the bucket allows, and the last one then takes its time.
 */
function forcedMs(): number {
  const { size, perSecond } = BUCKETS.writes;
  return Math.max(OPERATION_MS, ((OBJECTS.length - size) / perSecond) * 1000) + OPERATION_MS;
}

async function writesTo(client: KubeClient, standIn: StandIn): Promise<string> {
  const metrics = await text(await client.stream({ path: '/metrics' }));
  const writes =
    /^apiserver_request_total{.*group="(azure[^"]*|)",resource="(\w*sql\w*|resourcegroups|secrets|events)".*verb="(POST|PUT|PATCH|APPLY|DELETE)".*} (\d+)$/gm;
  const toKubernetes = [...metrics.matchAll(writes)].reduce((sum, match) => sum + Number(match[4]), 0);
  const toAzure = standIn.requests.filter(({ method }) => ['PUT', 'DELETE'].includes(method)).length;
  return `${toAzure} writes to Azure and ${toKubernetes} to Kubernetes`;
}

export async function azure({ planeyard, env }: Workbench): Promise<Comparison> {
  const standIn = await StandIn.start();
  standIn.limited = true;
  Object.assign(standIn.arm, { operationMs: OPERATION_MS, retryAfterSeconds: OPERATION_MS / 1000 });
  const ended = new AbortController();
  let client: KubeClient | undefined;
  try {
    Object.assign(env, withoutAzure(), standIn.settings);
    await planeyard('up', '--controllers', 'azure');
    const host = new KubeClient(await connectionOf(await loadKubeconfig([env.KUBECONFIG ?? '']), env));
    client = host;
    const kinds = new Map(OBJECTS.map((object) => [object.kind, new Informer<Managed>(host, object)]));
    await Promise.all([...kinds.values()].map((informer) => informer.start(ended.signal)));
    const ready = (): number => [...kinds.values()].flatMap((it) => it.list()).filter(isReady).length;
    const until = async (holds: () => boolean): Promise<void> => {
      const signal = AbortSignal.timeout(GIVE_UP_MS);
      while (!holds()) await delay(50, undefined, { signal });
    };

    const unsent = OBJECTS.values();
    const write = async (): Promise<void> => {
      for (const object of unsent) await host.create(object);
    };
    const took = await timed(async () => {
      await Promise.all(times(WRITERS, write));
      await until(() => ready() === OBJECTS.length);
    });
    const throttled = standIn.requests.filter(({ status }) => status === 429).length;

    // A change of the settings makes every object ask Azure again, as a resync does.
    const [metadata, stringData] = [
      { namespace: OPERATOR_NAMESPACE, name: SETTINGS_SECRET },
      { AZURE_RESYNC_PERIOD: '1h' },
    ];
    await delay(LAST_EVENTS_MS);
    await host.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData });
    const [before, asked] = [await writesTo(host, standIn), standIn.requests.length];
    await until(
      () =>
        standIn.requests.slice(asked).filter(({ url }) => url.pathname.startsWith('/subscriptions/'))
          .length >= OBJECTS.length,
    );
    await delay(LAST_EVENTS_MS);
    const after = await writesTo(host, standIn);
    if (after !== before) throw new Error(`Settled resources were written to: ${before}, and then ${after}.`);
    return {
      name: `${OBJECTS.length} Azure resources (${before}, ${throttled} throttled; no write once settled)`,
      against: 'the time that the limits force',
      ours: [took],
      theirs: [forcedMs()],
      target: { atMost: 1.5 },
    };
  } finally {
    ended.abort();
    client?.close();
    standIn.stop();
  }
}
