import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { LOCAL_CONTEXT } from '../../src/operator/local-host/home.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { untilIdle, untilPlane } from '../support/idle.ts';

let home: Home;
let host: KubeClient;

async function reasonsOfEvents() {
  const events = await host.list<any>({ apiVersion: 'v1', kind: 'Event' }, { namespace: 'default' });
  return events.map(({ reason }) => reason);
}

describe('a plane with sleepAfter, as processes', () => {
  beforeAll(async () => {
    home = await makeHome();
    await home.must(['create', 'nap', '--sleep-after', '4s']);
    host = await home.clientOf(LOCAL_CONTEXT);
  });
  afterAll(() => home?.dispose());

  it('goes idle with no edit, stays Ready, and is woken by no stranger', async () => {
    const { metadata, status } = await untilIdle(host, 'nap');
    expect(metadata.generation).toBe(1);
    expect((await home.processes()).filter(({ command }) => command.includes(status.id))).toEqual([]);

    const scan = connect(Number(new URL(status.url).port), '127.0.0.1');
    scan.on('error', () => {}).end('GET / HTTP/1.0\r\n\r\n');
    await new Promise((resolve) => scan.resume().once('close', resolve));
    const stranger = new KubeClient({ server: status.url, insecure: true });
    await expect(stranger.request({ path: '/api' })).rejects.toThrow('nap is idle');
    stranger.close();
    expect(succeeded(await home.kubectl(['get', '--raw', '/readyz']))).toBe('ok');
    expect(await home.must(['list'])).toMatch(/nap +k8s +True .* Idle\. A request wakes it\./);
  });

  it('wakes once for 50 requests, and stays awake under a watch', async () => {
    const [plane, watching] = [await home.clientOf('nap'), new AbortController()];
    const watch = plane.stream({
      path: '/api/v1/pods',
      query: { watch: true, resourceVersion: '0' },
      signal: watching.signal,
    });
    const names = Array.from({ length: 49 }, (_, index) => `cm-${index}`);
    await Promise.all([
      home.kubectl(['create', 'configmap', 'by-kubectl']).then(succeeded),
      ...names.map((name) =>
        plane.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name } }),
      ),
    ]);
    (await watch).on('error', () => {});
    expect(succeeded(await home.kubectl(['get', 'configmaps', '-o', 'name'])).match(/cm-|by-/g)).toHaveLength(
      50,
    );
    await untilPlane(host, 'nap', (it) => conditionOf(it, 'Idle')?.message?.includes('a watch'));
    await eventually(async () => (await reasonsOfEvents()).filter((it) => it === 'Waking')).toHaveLength(1);
    expect(await reasonsOfEvents()).not.toContain('NotReady');
    watching.abort();
    await untilIdle(host, 'nap');
  });

  it('has its API server running when planeyard wake returns', async () => {
    await home.must(['wake', 'nap']);
    const { status } = await untilPlane(host, 'nap', () => true);
    expect(status.parts).toContainEqual(expect.objectContaining({ name: 'api', state: 'Ready' }));
  });

  it('stays asleep with spec.sleep, and tells a client so', async () => {
    await home.must(['sleep', 'nap']);
    const { code, stderr } = await home.kubectl(['get', '--raw', '/api']);
    expect(code).toBe(1);
    expect(stderr).toContain('nap cannot wake: spec.sleep is true. Wake it with: planeyard wake nap');
  });
});
