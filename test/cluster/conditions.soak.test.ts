import { X509Certificate } from 'node:crypto';
import { chmod, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { kubernetesProgram } from '../../src/plane/kubernetes/programs.ts';
import { DEFAULT_VERSION } from '../../src/plane/kubernetes/versions.ts';
import { CLAIM, POD } from '../../src/runtime/pods/kinds.ts';
import { succeeded } from '../support/cli.ts';
import { clusterClient, controlPlane, Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { admitCriticalPods, DOMAIN, INJECTED, isPlain, lift } from '../support/conditions.ts';
import { serveSlowly } from '../support/containerd.ts';

const MINUTE = 60_000;
const WAIT = ['--timeout', '500s'];

describe.skipIf(isPlain).concurrent('on a cluster such as people have', { timeout: 600_000 }, () => {
  let hosted: Hosted;
  beforeAll(async () => void (hosted = await Hosted.start()));
  afterAll(async () => {
    await hosted?.stop();
    const client = await clusterClient();
    for (const name of ['full-system', 'gke'])
      await client.delete({ apiVersion: 'v1', kind: 'Namespace', name });
    client.close();
  });

  const untilSaid = (plane: string, text: RegExp) =>
    vi.waitFor(async () => {
      const { message = '' } = conditionOf(await hosted.get(planeRef(plane)), 'Ready') ?? {};
      if (!text.test(message)) throw new Error(`"${message}" does not match ${text}`);
    }, PATIENCE);

  test('a volume that takes a minute is named at each stage, and the plane gets Ready', async () => {
    // Like the cluster's other volumes, it is not used again.
    const slow = `slow-${Date.now()}`;
    const path = join(process.env.RC_DIR!, 'volumes', slow);
    await hosted.client.create({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: slow },
      provisioner: 'disk.test/slow',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    const minute = delay(MINUTE);
    const components = { etcd: { storage: { storageClassName: slow } } };
    const applying = hosted.apply(controlPlane('disk', { components }), ...WAIT);

    await untilSaid('disk', /^etcd: .*etcd-data-etcd-0 is not bound: .*disk\.test\/slow/);
    const claim = await hosted.get({ ...CLAIM, namespace: 'disk-system', name: 'etcd-data-etcd-0' });
    const { namespace, name, uid } = claim.metadata;
    await hosted.client.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: slow },
      spec: {
        storageClassName: slow,
        claimRef: { namespace, name, uid },
        capacity: { storage: '100Gi' },
        accessModes: ['ReadWriteOnce'],
        // The kubelet tries to mount it until it is there.
        hostPath: { path, type: 'Directory' },
      },
    });
    await untilSaid('disk', /^etcd: pod etcd-0: MountVolume.SetUp failed for volume "slow-/);
    await minute;
    await mkdir(path);
    await chmod(path, 0o777);
    succeeded(await applying);
  });

  test('an image that takes a minute is named, and no crash that it causes is', async ({
    expect,
    onTestFinished,
  }) => {
    const registry = await serveSlowly(kubernetesProgram('kube-apiserver', DEFAULT_VERSION).image);
    onTestFinished(registry.close);
    const minute = delay(MINUTE);
    const components = { apiServer: { image: registry.image } };
    const applying = hosted.apply(controlPlane('pull', { components }), ...WAIT);

    await untilSaid('pull', new RegExp(`^kube-apiserver: pod .*: Pulling image "${registry.image}"`));
    const restarts = async () =>
      (await hosted.pods('pull-system', 'app=kube-controller-manager'))[0]?.status.containerStatuses?.[0]
        .restartCount ?? 0;
    await expect.poll(restarts, PATIENCE).toBeGreaterThanOrEqual(2);
    await minute;
    registry.finish();
    succeeded(await applying);
  });

  test('what refuses a pod is named, not the claim that waits for it, and create ends Ready', async ({
    expect,
  }) => {
    const namespace = 'full-system';
    const kubectl = (...args: string[]) => hosted.kubectl('-n', namespace, ...args);
    const setEtcd = (etcd: object) =>
      hosted.client.patch(planeRef('full'), { spec: { components: { etcd } } });
    await kubectl('create', 'namespace', namespace);
    await kubectl('create', 'quota', 'none', '--hard=pods=0');
    await kubectl('wait', 'quota/none', '--for=jsonpath={.status.hard.pods}=0', '--timeout=150s');
    await kubectl('wait', 'limitrange/defaults', '--for=create', '--timeout=150s');
    const creating = hosted.home.run(['create', 'full', ...WAIT]);
    await untilSaid('full', /^etcd: its pods cannot be made: .*exceeded quota: none/);

    await setEtcd({ resources: { requests: { memory: '2Gi' } } });
    await untilSaid(
      'full',
      /^etcd: .*memory limit.*Set its resources to fit any LimitRange in namespace full-system/,
    );
    await kubectl('delete', 'quota/none');

    await setEtcd({ resources: null, priorityClassName: 'system-node-critical' });
    await untilSaid(
      'full',
      /^etcd: .*system-node-critical.*Give namespace full-system a ResourceQuota with that scope/,
    );

    await setEtcd({ priorityClassName: null, nodeSelector: { pool: 'none' } });
    await untilSaid('full', /^etcd: pod etcd-0 cannot be scheduled: .*didn't match Pod's node affinity/);
    const claim = await hosted.get({ ...CLAIM, namespace, name: 'etcd-data-etcd-0' });
    expect(claim.status.phase).toBe('Pending');

    await setEtcd({ nodeSelector: null });
    succeeded(await creating);

    const { spec } = await hosted.get({ ...POD, namespace, name: 'etcd-0' });
    expect(spec.containers).toMatchObject([
      { name: INJECTED },
      { name: 'etcd', resources: { limits: { memory: '1Gi' } } },
    ]);
    const { status } = await hosted.get(planeRef('full'));
    expect(spec.containers[1].image).toContain(`:v${status.record.facts['etcd.dataVersion']}`);
    expect(await hosted.home.must(['logs', 'full', 'etcd'])).toContain(status.versions.etcd);
    expect(spec.containers[1].command.join()).toContain(`.${namespace}.svc.${DOMAIN}:2380`);
    const keys = textOfSecret(await hosted.get(secretRef(namespace, 'k8s-certs')));
    expect(
      new X509Certificate(keys['apiserver.crt']!).checkHost(`full.${namespace}.svc.${DOMAIN}`),
    ).toBeDefined();

    // The plane got there though the host's API server cannot reach it.
    const health = ['get', '--raw', `/api/v1/namespaces/${namespace}/pods/etcd-0:2381/proxy/health`];
    await expect(kubectl(...health, '--request-timeout=3s')).rejects.toThrow();
    const impose = await lift('firewall');
    expect(await kubectl(...health).finally(impose)).toContain('"health"');
  });

  test('a Karmada starts without its default priority class, and gets it once there is a quota', async ({
    expect,
  }) => {
    const ref = { ...KARMADA, namespace: 'gke', name: 'hub' };
    await hosted.kubectl('create', 'namespace', ref.namespace);
    // The CRDs never arrive, so none of Karmada's own programs is needed.
    const spec = { crdTarball: { configMapRef: { name: 'never-made' } } };
    await hosted.client.create({ ...KARMADA, metadata: { namespace: ref.namespace, name: ref.name }, spec });
    await expect
      .poll(async () => (await hosted.get(ref)).status?.parts, PATIENCE)
      .toContainEqual(expect.objectContaining({ name: 'kube-controller-manager', state: 'Ready' }));
    expect(conditionOf(await hosted.get(ref), 'Unsupported')?.message).toContain(
      'without the priority class system-node-critical, which namespace gke has no ResourceQuota for',
    );
    const classes = async () => (await hosted.pods(ref.namespace)).map((pod) => pod.spec.priorityClassName);
    expect(await classes()).toEqual([undefined, undefined, undefined]);

    await admitCriticalPods(hosted.client, ref.namespace);
    await hosted.client.patch(ref, { spec: { restart: { all: new Date().toISOString() } } });
    // Three rollouts in turn, beside three planes that start.
    await expect
      .poll(classes, { ...PATIENCE, timeout: 400_000 })
      .toEqual(Array(3).fill('system-node-critical'));
  });
});
