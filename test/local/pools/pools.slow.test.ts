import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { CONTROL_PLANE, PLANE_POOL } from '../../../src/apis/control-plane/names.ts';
import { bundlePath, type Home, makeHome } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { idleDeployment } from '../../support/hooks.ts';
import { configMap, hookOf, hostPlane } from '../../support/hooks.ts';
import { havePrograms } from '../../support/programs.ts';
import {
  applyPlane,
  conditionOf,
  coreRef,
  folderOf,
  kubectl,
  manifestOf,
  planeRef,
  processesIn,
  statusOf,
  untilReady,
} from '../plane/fixture.ts';

describe.skipIf(!havePrograms)('a pool on the local host', () => {
  let home: Home;
  let host: KubeClient;
  const members = (pool = 'warm') =>
    host.list(CONTROL_PLANE, { labelSelector: `planeyard.dev/pool=${pool}` });
  const json = async (...args: string[]) => JSON.parse(await home.must([...args, '-o', 'json']));
  const pidsOf = async (name: string) =>
    (await processesIn(home, await folderOf(home, host, name))).map(({ pid }) => pid);

  beforeAll(async () => {
    home = await makeHome();
    await home.must(['pool', 'create', 'warm', '--size', '1']);
    host = await home.clientOf('planeyard-local');
  });
  afterAll(() => home?.dispose());

  test('is full, and its planes are not listed as planes', async () => {
    await host.apply(manifestOf('early', { pool: 'later' }));
    expect(await json('pool', 'list')).toMatchObject([{ name: 'warm', size: 1, available: 1, ready: true }]);
    expect(await json('list')).toMatchObject([{ name: 'early' }]);
    // A claim that waits would hold up each refill for 30 s.
    await home.must(['delete', 'early']);
  });

  test('refuses a claim that differs from it, or names no pool, and says why', async () => {
    const differing = await home.run(['create', 'other', '--from-pool', 'warm', '--workloads']);
    expect(differing.stderr).toContain('spec.workloads: is true, but false in pool warm');
    const applied = await applyPlane(home, 'other', {
      pool: 'warm',
      components: { apiServer: { replicas: 2 } },
    });
    expect(applied.stderr).toContain('spec.components.apiServer.replicas: is 2, but unset in pool warm');
    expect((await home.run(['create', 'other', '--from-pool', 'cold'])).stderr).toContain('no pool "cold"');
    expect(await host.get(planeRef('other'))).toBeUndefined();
  });

  test('neither deletes nor hides a plane that only bears its marks', async () => {
    const [member] = await members();
    const { labels, annotations } = member.metadata;
    const strangers = [
      { name: 'copied', labels, annotations: { ...annotations, 'planeyard.dev/claimed-by': 'nobody' } },
      { name: 'labelled', labels },
      { name: 'warm-0123abcd', labels },
    ];
    for (const metadata of strangers) await host.create({ ...hostPlane('', []), metadata });
    for (const { name } of strangers) await untilReady(host, name);
    const names = strangers.map(({ name }) => name);
    expect((await json('list')).map(({ name }) => name)).toEqual(expect.arrayContaining(names));
    expect(await json('pool', 'list')).toMatchObject([{ name: 'warm', available: 1, ready: true }]);
    await home.must(['delete', ...names]);
    expect((await members()).map(({ metadata }) => metadata.uid)).toEqual([member.metadata.uid]);
  });

  test('gives a plane its name and its hooks with no restart, and only once', async () => {
    const [member] = await members();
    const pids = await pidsOf(member.metadata.name);
    await host.apply(hookOf('mark', [configMap('mark', { plane: '{{.ControlPlaneName}}' })]));
    const { stderr } = await home.run(['create', 'mine', '--from-pool', 'warm', '-p', 'mark', '--timings']);
    expect(stderr).toMatch(/CRITICAL PATH[^]*\nhook-mark[^]*\(the kubeconfig\) +\d\.\d\ds/);
    expect(await statusOf(host, 'mine')).toMatchObject({
      id: member.status.id,
      secretRef: { namespace: 'mine-system' },
    });
    expect(await pidsOf('mine')).toEqual(pids);
    expect((await host.get(coreRef('ConfigMap', 'mark', 'mine-system'))).data).toEqual({ plane: 'mine' });
    await kubectl(home, 'mine', 'create', 'configmap', 'used');
    await eventually(() => host.get(planeRef(member.metadata.name))).toBeUndefined();
    expect(await kubectl(home, 'mine', 'get', 'configmap/used', '-o=name')).toContain('used');
  });

  test('a claimed plane that loses its status keeps its keys and data', async () => {
    const { secretRef, url } = await statusOf(host, 'mine');
    const kubeconfig = (await host.get(coreRef('Secret', secretRef.name, 'mine-system'))).data;
    await host.patch(planeRef('mine'), { status: null }, { subresource: 'status' });
    await host.patch(planeRef('mine'), { metadata: { annotations: { wake: 'up' } } });
    await untilReady(host, 'mine');
    expect(await statusOf(host, 'mine')).toMatchObject({ url });
    expect((await host.get(coreRef('Secret', secretRef.name, 'mine-system'))).data).toEqual(kubeconfig);
    expect(await kubectl(home, 'mine', 'get', 'configmap/used', '-o=name')).toContain('used');
  });

  test("gives no plane to a claim whose namespace is somebody else's", async () => {
    await eventually(async () => (await json('pool', 'list'))[0].available).toBe(1);
    const waiting = (await members()).map(({ metadata }) => metadata.uid);
    await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'flux-system' } });
    await host.create(idleDeployment('flux-system'));
    await host.apply(manifestOf('flux', { pool: 'warm' }));
    await eventually(() => conditionOf(host, 'flux', 'Stalled')).toMatchObject({ reason: 'NotOurs' });
    expect((await members()).map(({ metadata }) => metadata.uid)).toEqual(waiting);
    await home.must(['delete', 'flux']);
  });

  test('falls back to a new plane when empty, for the library, whose plane goes with a killed run', async () => {
    await host.patch({ ...PLANE_POOL, name: 'warm' }, { spec: { size: 0 } });
    const script = `
      const { createPlane } = await import(${JSON.stringify(join(dirname(await bundlePath()), 'index.js'))});
      const manifests = [${JSON.stringify(configMap('installed'))}];
      console.log(JSON.stringify(await createPlane({ pool: 'warm', manifests })));
      process.stdin.resume();`;
    const run = spawn(process.execPath, ['--input-type=module', '-e', script], {
      env: home.env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const { name, kubeconfigPath } = JSON.parse(String((await once(run.stdout, 'data'))[0]));
    const listed = await home.kubectl(['--kubeconfig', kubeconfigPath, 'get', 'configmaps', '-o=name']);
    expect(listed.stdout).toContain('configmap/installed');
    expect(listed.stdout).not.toContain('configmap/used');
    expect((await json('ctx', 'list')).map((context) => context.name)).not.toContain(name);

    run.kill('SIGKILL');
    await eventually(() => host.get(planeRef(name))).toBeUndefined();
    await eventually(() => existsSync(kubeconfigPath)).toBe(false);
  });

  test('that cannot start says why, and starts no more planes', async () => {
    const template = { type: 'vcluster' };
    await host.apply({ ...PLANE_POOL, metadata: { name: 'broken' }, spec: { size: 9, template } });
    await eventually(async () => (await json('pool', 'list'))[0].message).toMatch(
      /cannot start: .*needs a cluster.*no other is tried before/,
    );
    expect((await members('broken')).length).toBeLessThan(9);
  });

  test('a claim waits for a pool that is missing, and goes when its time is up', async () => {
    await host.apply(manifestOf('early', { pool: 'later' }));
    await eventually(() => conditionOf(host, 'early', 'Ready')).toMatchObject({
      message: expect.stringContaining('there is no PlanePool later'),
    });
    for (const name of ['mine', 'early']) {
      await host.patch(planeRef(name), { spec: { ttl: '1s' } });
      await eventually(() => host.get(planeRef(name))).toBeUndefined();
    }
  });

  test('leaves nothing when it is deleted', async () => {
    await home.must(['pool', 'delete', 'warm', 'broken']);
    expect(await host.list(CONTROL_PLANE)).toEqual([]);
    expect(await host.list(coreRef('Namespace', ''), { labelSelector: 'planeyard.dev/id' })).toEqual([]);
    expect(await readdir(join(home.path, 'planes'))).toHaveLength(1);
  });
});
