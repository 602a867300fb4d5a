import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, planeRef, untilNamespacesRest } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { configMap } from '../support/hooks.ts';
import { haveKarmada } from '../support/karmada.ts';
import { haveOcm, lacksOcm } from '../support/ocm-programs.ts';
import { haveVcluster } from '../support/vcluster.ts';

const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
const components = { apiServer: { extraArgs: { 'anonymous-auth': false } } };

describe.skipIf(!haveKarmada && !haveOcm && !haveVcluster)('settings on pods', { timeout: 400_000 }, () => {
  let hosted: Hosted;
  beforeAll(async () => void (hosted = await Hosted.start()));
  afterAll(() => hosted?.stop());

  /** Two pods with the flag, of which one holds a lease in the plane. */
  async function expectElection(plane: string, component: string, namespace: string) {
    const pods = await hosted.pods(`${plane}-system`, `app=${component}`);
    expect(pods.map(({ spec }) => spec.containers[0].command.includes('--v=1'))).toEqual([true, true]);
    expect(await hosted.home.must(['describe', plane])).toMatch(/\* --v=1/);
    await hosted.home.must(['ctx', plane]);
    const client = await hosted.home.clientOf(plane);
    const holders = async () =>
      (await client.list<any>(LEASE, { namespace })).map(({ spec }) => spec.holderIdentity);
    await eventually(holders).toContainEqual(expect.stringContaining(component));
    await hosted.home.must(['delete', plane]);
  }

  test.skipIf(!haveKarmada)("reach Karmada's own programs", async () => {
    const controllerManager = { replicas: 2, extraArgs: { v: 1 }, featureGates: { Failover: true } };
    const karmada = { components: { controllerManager } };
    succeeded(await hosted.apply(controlPlane('fleet', { type: 'karmada', components, karmada })));
    await expectElection('fleet', 'karmada-controller-manager', 'karmada-system');
  });

  test.skipIf(lacksOcm())("reach OCM's own programs", async () => {
    const ocm = {
      components: { placementController: { replicas: 2, extraArgs: { v: 1 } }, workWebhook: { replicas: 2 } },
    };
    succeeded(await hosted.apply(controlPlane('hub', { type: 'ocm', components, ocm })));
    await expectElection('hub', 'cluster-manager-placement-controller', 'open-cluster-management-hub');
  });

  test.skipIf(!haveVcluster)('reach a vcluster, which leaves nothing in a prepared namespace', async () => {
    await hosted.kubectl('create', 'namespace', 'guest-system');
    const inside = async () => (await hosted.census()).filter((line) => line.includes(' guest-system '));
    await untilNamespacesRest(hosted.client);
    const before = await inside();
    const sidecars = [
      {
        name: 'idle',
        image: 'docker.io/library/busybox:latest',
        imagePullPolicy: 'Never',
        command: ['sh', '-c', 'trap exit TERM; sleep 999 & wait'],
      },
    ];
    const syncer = { env: [{ name: 'GOGC', value: '50' }], sidecars };
    succeeded(
      await hosted.apply(controlPlane('guest', { type: 'vcluster', components: { ...components, syncer } })),
    );
    const [{ spec }] = await hosted.pods('guest-system', 'app=vcluster');
    expect(spec.containers.map(({ name }) => name)).toEqual(['syncer', 'etcd', 'idle']);
    expect(spec.containers[0].env).toContainEqual(syncer.env[0]);

    await hosted.home.must(['ctx', 'guest']);
    const client = await hosted.home.clientOf('guest');
    await client.create({
      ...configMap('synced', {}, 'default'),
      metadata: {
        namespace: 'default',
        name: 'synced',
        annotations: { 'vcluster.loft.sh/force-sync': 'true' },
      },
    });
    await eventually(inside).toContainEqual(expect.stringContaining('synced-x-default'));
    await hosted.home.must(['restart', 'guest', 'vcluster']);
    await hosted.untilReady(planeRef('guest'), { status: 'True' });

    await hosted.home.must(['delete', 'guest']);
    await eventually(inside).toEqual(before);
  });
});
