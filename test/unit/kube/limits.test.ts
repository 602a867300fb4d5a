import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { convergeGraph } from '../../../src/engine/converge.ts';
import { Graph } from '../../../src/engine/graph.ts';
import { Ledger } from '../../../src/engine/ledger.ts';
import { PLANE } from '../../../src/engine/targets/targets.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { Informer } from '../../../src/kube/informer.ts';
import { connectionFromSecret } from '../../../src/kube/kubeconfig.ts';
import { type Limits, TENANT_LIMITS } from '../../../src/kube/limits.ts';
import { openPlane } from '../../../src/parts/environment.ts';
import { addSleep } from '../../../src/plane/operations/sleep.ts';
import { Prober } from '../../../src/runtime/probe.ts';
import { eventually } from '../../support/eventually.ts';
import { serve } from './https-server.ts';

const KIND = { apiVersion: 'v1', kind: 'ConfigMap' };
const KIB = 1024;
const SMALL = { replyBytes: 64 * KIB, heldBytes: 256 * KIB, bytesPerSecond: 2 ** 40 };

const objectOf = (name: unknown, bytes = 0) => ({
  metadata: { name: `n${String(name)}`, resourceVersion: '2' },
  data: { text: 'x'.repeat(bytes) },
});
const eventOf = (object: object, type = 'ADDED') => `${JSON.stringify({ type, object })}\n`;
const send = (response: ServerResponse, body: object) => response.end(JSON.stringify(body));
const pageOf = (items: object[], next?: string) => ({
  items,
  metadata: { resourceVersion: '1', continue: next },
});

function endless(response: ServerResponse, piece: (count: number) => string) {
  let count = 0;
  new Readable({
    read() {
      this.push(piece(count++));
    },
  }).pipe(response);
}

type Answer = (response: ServerResponse, query: URLSearchParams) => unknown;

/** A peer that gives just enough discovery to be asked, and then answers as no API server does. */
async function peer({ list, watch }: { list?: Answer; watch?: Answer }, limits: Partial<Limits> = {}) {
  const served = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'https://peer');
    response.setHeader('content-type', 'application/json');
    if (pathname === '/api/v1') send(response, { resources: [{ ...KIND, name: 'configmaps' }] });
    else if (searchParams.has('watch')) watch?.(response, searchParams);
    else if (list) list(response, searchParams);
    else send(response, pageOf([objectOf('a')]));
  });
  const { connection } = served.clientOf();
  const client = new KubeClient(connection, { limits: { ...TENANT_LIMITS, ...limits } });
  onTestFinished(() => client.close());
  return { ...served, connection, client };
}

describe('a reply', () => {
  test.for([200, 500])(
    'with code %d that never ends is cut off, with the limit and the path',
    async (code) => {
      const { client, url } = await peer({
        list: (response) => endless(response.writeHead(code), () => 'x'.repeat(64 * KIB)),
      });
      await expect(client.request({ path: '/version' })).rejects.toThrow(
        `${url} sent more than 8 MiB in its reply to /version`,
      );
    },
  );

  test('is measured by its values too, but not by the signs in its strings', async () => {
    const dense = Array.from({ length: 5000 }, () => ({}));
    const quoted = `"\\${JSON.stringify(dense)}`;
    const { client } = await peer(
      { list: (response, query) => send(response, [query.has('quoted') ? quoted : dense]) },
      SMALL,
    );
    await expect(client.request({ path: '/' })).rejects.toThrow('in its reply to /');
    expect(await client.request({ path: '/', query: { quoted: true } })).toEqual([quoted]);
  });

  test('that is compressed is not unpacked', async () => {
    const { client } = await peer({
      list: (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync('[]')),
    });
    await expect(client.request({ path: '/' })).rejects.toThrow('compression, which was not asked for');
  });

  test('shares one limit with the others that are on their way in', async () => {
    const { client } = await peer({ list: (response) => response.write('x'.repeat(60 * KIB)) }, SMALL);
    const asking = Array.from({ length: 5 }, () => client.request({ path: '/' }));
    await expect(Promise.race(asking)).rejects.toThrow('more than 0.25 MiB to hold at once');
  });

  test('that comes after too many is slowed, and its deadline says so', async () => {
    const limits = { ...SMALL, bytesPerSecond: 1 };
    const { client } = await peer({ list: (response) => send(response, objectOf('a', 60 * KIB)) }, limits);
    for (let count = 0; count < 4; count++) await client.request({ path: '/' });
    await expect(client.request({ path: '/', timeoutMs: 1000 })).rejects.toThrow('MiB a second');
  });

  test('to discovery counts for as long as it is kept', async () => {
    const resources = [{ kind: 'A', name: 'a'.repeat(60 * KIB) }];
    const { client } = await peer({ list: (response) => send(response, { resources }) }, SMALL);
    const serves = (group: number) => client.discovery.serves({ apiVersion: `g${group}/v1`, kind: 'A' });
    for (const group of [1, 2, 3, 4]) expect(await serves(group)).toBe(true);
    await expect(serves(5)).rejects.toThrow('to hold at once');
  });

  test('to a probe is read only at its start', async () => {
    const { url } = await peer({ list: (response) => endless(response.writeHead(500), () => '[-]etcd\n') });
    const prober = new Prober();
    onTestFinished(() => prober.close());
    expect(await prober.check(`${url}/readyz`)).toMatch(/^\/readyz gave 500: etcd, .{0,1000}$/);
  });
});

describe('a list', () => {
  test.for<[string, object[], Partial<Limits>]>([
    ['more than 50,000 objects in the list of ConfigMap', Array(5000).fill({}), {}],
    ['more than 0.25 MiB to hold at once', [objectOf('a', 20 * KIB)], SMALL],
    ['pages of the list of ConfigMap for more than 0.05 s', [], { listMs: 50 }],
  ])('with no last page ends with "%s", and gives its room back', async ([cause, items, limits]) => {
    let next: string | undefined = 'more';
    const { client } = await peer({ list: (response) => send(response, pageOf(items, next)) }, limits);
    await expect(client.list(KIND)).rejects.toThrow(cause);
    next = undefined;
    expect(await client.request({ path: '/' })).toMatchObject({ items });
  });

  test('of large objects is read in shorter pages', async () => {
    const all = Array.from({ length: 12 }, (_, index) => objectOf(index, 10 * KIB));
    const list: Answer = (response, query) => {
      const start = Number(query.get('continue'));
      const end = start + Number(query.get('limit'));
      send(response, pageOf(all.slice(start, end), end < all.length ? String(end) : undefined));
    };
    expect(await (await peer({ list }, SMALL)).client.list(KIND)).toMatchObject(all);
  });
});

describe('a watch', () => {
  async function informerOf(watch: Answer) {
    const informer = new Informer((await peer({ watch }, SMALL)).client, KIND);
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    await informer.start(stop.signal);
    return informer;
  }

  test.for<[string, (count: number) => string]>([
    ['in one event of the watch on ConfigMap', () => 'x'.repeat(KIB)],
    ['to hold at once', (count) => eventOf(objectOf(count, KIB))],
  ])('that passes the limit "%s" fails the reads of its cache, until it behaves', async ([cause, piece]) => {
    let behaves = false;
    const informer = await informerOf((response) => (behaves ? response.end() : endless(response, piece)));
    await eventually(() => () => informer.list()).toThrow(cause);
    behaves = true;
    await eventually(() => informer.list()).toMatchObject([objectOf('a')]);
  });

  test('may carry any amount in all, in lines that are cut anywhere', async () => {
    const changes = Array.from({ length: 100 }, (_, index) => [
      eventOf(objectOf('a', 10 * KIB), 'MODIFIED'),
      eventOf(objectOf(index, 10 * KIB)),
      eventOf(objectOf(index), 'DELETED'),
    ]);
    const bytes = Buffer.from(changes.flat().join('') + eventOf(objectOf('é')));
    const cut = bytes.lastIndexOf('é') + 1;
    const informer = await informerOf((response) =>
      response.write(bytes.subarray(0, cut), () => response.write(bytes.subarray(cut))),
    );
    await eventually(() => informer.list().map(({ metadata }) => metadata.name)).toEqual(['na', 'né']);
  });
});

describe('a plane', () => {
  async function planeAt(watch: Answer) {
    const served = await peer({ watch });
    let wakes = 0;
    const runtime = { stop: async () => {}, close() {} };
    const owner = { id: 'id', wake: () => wakes++ };
    const env = openPlane('ns', owner, { close() {} } as never, () => runtime as never);
    onTestFinished(() => env.close());
    const read = () => env.targets.connect(PLANE, served.connection).read({ ...KIND, name: 'na' });
    const ledger = new Ledger({ inventory: [], facts: {} }, async () => {});
    const reconcile = async (add: (graph: Graph<typeof env>) => unknown) => {
      const graph = new Graph<typeof env>();
      add(graph);
      return (await convergeGraph(graph, { env, ledger, signal: new AbortController().signal })).parts;
    };
    return { ...served, read, reconcile, wakes: () => wakes };
  }

  test('whose watch passes a limit is woken, and its part names the cause', async () => {
    const plane = await planeAt((response) => endless(response, () => 'x'.repeat(64 * KIB)));
    await plane.read();
    await eventually(plane.wakes).toBeGreaterThan(0);
    expect(
      await plane.reconcile((graph) => graph.add({ name: 'a', summary: '', converge: plane.read })),
    ).toMatchObject([
      { message: expect.stringContaining('more than 8 MiB in one event of the watch on ConfigMap') },
    ]);
  });

  test('that sleeps has no connection left, and gets new ones when it wakes', async () => {
    const watches: ServerResponse[] = [];
    const plane = await planeAt((response) => watches.push(response));
    await plane.read();
    await eventually(() => watches.length).toBe(1);
    const closed = once(watches[0], 'close');
    await eventually(() =>
      plane.reconcile((graph) =>
        addSleep(graph, {
          asleep: true,
          resource: { kind: 'ControlPlane', metadata: { name: 'a' } } as any,
          stopMore: async () => {},
        }),
      ),
    ).toMatchObject([{ reason: 'Asleep' }]);
    await closed;
    await eventually(
      () => new Promise((resolve) => plane.server.getConnections((_, count) => resolve(count))),
    ).toBe(0);
    expect(await plane.read()).toMatchObject(objectOf('a'));
    await eventually(() => watches.length).toBe(2);
  });
});

test.for([
  ['100 documents', '---\n'.repeat(250_000)],
  ['20,000 lines', '#\n'.repeat(500_000)],
  ['50,000 values and signs', `users: [${'{},'.repeat(300_000)}]`],
  ['aliases expand past 1 MiB', `a: &a [${'1,'.repeat(1000)}]\nb: [${'*a,'.repeat(100)}]`],
])('a kubeconfig in a Secret is refused at "%s"', ([limit, text]) => {
  expect(() => connectionFromSecret(text, 'Secret a/b')).toThrow(new RegExp(`^Secret a/b, line .*${limit}`));
});
