import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { Hosted } from '../support/cluster.ts';
import * as cases from '../support/day-two/cases.ts';
import { connectionIn, LONG, type Place, Plane, statusFor, steadily } from '../support/day-two/place.ts';
import { makeImagesOf, podPlace } from '../support/day-two/pods.ts';
import { eventually } from '../support/eventually.ts';
import { configMap } from '../support/hooks.ts';
import { haveVcluster } from '../support/vcluster.ts';

describe('a plane on pods', { timeout: 1_200_000 }, () => {
  let hosted: Hosted;
  let place: Place;
  let plane: Plane;

  beforeAll(async () => void (place = podPlace((hosted = await Hosted.start()))));
  afterEach(() => plane?.run('delete'));
  afterAll(() => hosted?.stop());

  test('with 2-minute leaves serves a steady client through three renewals and a CA rotation', async () => {
    const spec = { certificates: { lifetime: '2m' }, components: { apiServer: { replicas: 2 } } };
    plane = await Plane.create(place, 'steady', spec);
    // As a pod that mounts the Secret would, it takes up new credentials when there are any.
    const clients = new Map<string, KubeClient>();
    const stop = steadily(async (count) => {
      const { kubeconfig } = await plane.secret('admin-kubeconfig');
      if (!clients.has(kubeconfig)) clients.set(kubeconfig, new KubeClient(connectionIn(kubeconfig)));
      const path = '/api/v1/namespaces/default/configmaps';
      const request =
        count % 2
          ? { path: `${path}/c${count - 1}` }
          : { path, method: 'POST', body: configMap(`c${count}`) };
      await clients.get(kubeconfig)!.request({ ...request, timeoutMs: 30_000 } as never);
    });
    try {
      for (let renewal = 0; renewal < 3; renewal++) {
        const served = async () => (await plane.secret('k8s-certs'))['apiserver.crt'];
        const before = await served();
        await eventually(async () => (await served()) === before, LONG).toBe(false);
      }
      const before = await cases.withLastingAdmin(await cases.trustOf(plane));
      await eventually(() => statusFor(before.admin)).toBe(200);
      await plane.must('rotate', '--ca', '--timeout', '600s');
      await cases.expectNewAuthorities(plane, before);
    } finally {
      await stop();
      for (const client of clients.values()) client.close();
    }
    const { served, failures } = await stop();
    console.log(`${served.length} requests were served and ${failures.length} failed.`);
    expect(failures).toEqual([]);
  });

  test('gets new CAs though the operator is killed on the way, then new leaves, and sleeps', async () => {
    plane = await Plane.create(place, 'rotated');
    await cases.rotatesAuthoritiesThroughKills(plane);
    await cases.reissuesLeaves(plane);
    await cases.sleepsAndWakes(plane);
  });

  test('goes from Kubernetes 1.32 to 1.34 only by way of 1.33, and outlasts a failed rollout', async () => {
    await Promise.all(['1.32', '1.33'].map(makeImagesOf));
    plane = await Plane.create(place, 'upgraded', { version: '1.32' });
    await cases.refusesVersion(plane, '1.34', /cannot skip a minor from 1.32.3 to 1.34.3/);
    await plane.must('upgrade', '--version', '1.33');

    // No node has this image.
    const before = await plane.running();
    const failed = await plane.run('upgrade', '--version', '1.34.1', '--timeout', '100s');
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('kube-apiserver:v1.34.1') });
    expect(await plane.running()).toEqual(expect.arrayContaining(before));
    await plane.expectIntact();
    await plane.must('upgrade', '--version', '1.33');

    await cases.upgrades(plane);
  });

  test.skipIf(!haveVcluster)(
    'a vcluster runs pods after a CA rotation, and none while it sleeps',
    async () => {
      plane = await Plane.create(place, 'virtual', { type: 'vcluster' });
      const inside = (...args: string[]) => hosted.kubectl('--context=virtual', ...args);
      const before = await cases.trustOf(plane);
      await plane.must('rotate', '--ca', '--timeout', '900s');
      await cases.expectNewAuthorities(plane, before);

      const command = ['sh', '-c', 'trap exit TERM; sleep 3600 & wait'];
      const template = {
        metadata: { labels: { app: 'work' } },
        spec: { containers: [{ name: 'work', image: 'busybox', imagePullPolicy: 'Never', command }] },
      };
      const spec = { selector: { matchLabels: { app: 'work' } }, template };
      await (
        await plane.client()
      ).create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'work' }, spec });
      const answer = () => inside('exec', 'deployment/work', '--', 'echo', 'here').catch(String);
      await eventually(answer, { ...LONG, interval: 2000 }).toBe('here');
      await cases.sleepsAndWakes(plane);
      await eventually(answer, { ...LONG, interval: 2000 }).toBe('here');
    },
  );

  test('goes from one etcd member to three, replaces a lost one, and goes back', async () => {
    plane = await Plane.create(place, 'resized');
    await cases.changesMembers(plane);
    const claims = () => hosted.kubectl('-n', 'resized-system', 'get', 'pvc', '-o', 'name');
    await eventually(claims, LONG).toBe('persistentvolumeclaim/etcd-data-etcd-0');
  });
});
