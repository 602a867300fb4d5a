import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { toYaml } from '../../src/base/yaml.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf, holds } from '../../src/kube/conditions.ts';
import { dataOfSecret, secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { makeHome, succeeded } from '../support/cli.ts';
import { ADMIN_KUBECONFIG, Hosted, PATIENCE } from '../support/cluster.ts';
import { admitCriticalPods } from '../support/conditions.ts';
import { freePort } from '../support/free-port.ts';
import { CLAIM, makeRemains } from '../support/karmada-remains.ts';
import { crdEntries, tarballOf } from '../unit/karmada/tarballs.ts';

// What pods can show with none of Karmada's programs. The CRDs never arrive, so only the Kubernetes parts start.
const crdTarball = { configMapRef: { name: 'never-made' } };

let hosted: Hosted;

function untilPart(
  client: KubeClient,
  namespace: string,
  name: string,
  part: string,
  expected: object = { state: 'Ready' },
) {
  return vi.waitFor(async () => {
    const karmada: any = await client.get({ ...KARMADA, namespace, name });
    expect(karmada.status.observedGeneration).toBe(karmada.metadata.generation);
    expect(karmada.status.parts.find((found: any) => found.name === part)).toMatchObject(expected);
    return karmada;
  }, PATIENCE);
}

describe("a Karmada's objects in the host", () => {
  const namespace = 'objects';
  const object = (apiVersion: string, kind: string, suffix: string) =>
    hosted.get({ apiVersion, kind, namespace, name: `hub-karmada-${suffix}` });
  const podDisruptionBudgetConfig = { minAvailable: 1 };
  const karmadaAPIServer = {
    podDisruptionBudgetConfig,
    extraArgs: { 'authorization-mode': 'RBAC' },
    extraVolumes: [{ name: 'scratch', emptyDir: {} }],
    extraVolumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
    sidecarContainers: [
      {
        name: 'side',
        image: 'busybox:latest',
        imagePullPolicy: 'Never',
        command: ['sh', '-c', 'trap exit TERM; sleep 9999 & wait'],
      },
    ],
    serviceAnnotations: { ours: 'yes' },
  };
  const local = { podDisruptionBudgetConfig, volumeData: { emptyDir: {} } };
  const apply = (spec: object) =>
    hosted.apply(
      { ...KARMADA, metadata: { namespace, name: 'hub' }, spec: { crdTarball, ...spec } },
      '--no-wait',
    );

  beforeAll(async () => {
    hosted = await Hosted.start('--webhook-url', `https://127.0.0.1:${await freePort()}`);
    await hosted.kubectl('create', 'namespace', namespace);
    await hosted.kubectl('label', 'namespace', namespace, 'pod-security.kubernetes.io/enforce=restricted');
    await admitCriticalPods(hosted.client, namespace);
  });
  afterAll(async () => {
    await hosted?.stop();
  });

  it("have upstream's names, selectors, budgets and priority", async () => {
    succeeded(await apply({ components: { etcd: { local }, karmadaAPIServer } }));
    await untilPart(hosted.client, namespace, 'hub', 'api');
    // Ready names the first part that waits, and this one comes before the CRDs.
    const karmada = await untilPart(hosted.client, namespace, 'hub', 'kube-controller-manager');
    expect(conditionOf(karmada, 'Ready')).toMatchObject({
      status: 'False',
      reason: 'Progressing',
      message: expect.stringContaining('never-made'),
    });
    expect(conditionOf(karmada, 'EphemeralStorage')?.message).toContain('emptyDir');

    for (const [kind, suffix, label] of [
      ['StatefulSet', 'etcd', 'etcd'],
      ['Deployment', 'apiserver', 'karmada-apiserver'],
    ] as const) {
      const [workload, budget] = await Promise.all([
        object('apps/v1', kind, suffix),
        object('policy/v1', 'PodDisruptionBudget', suffix),
      ]);
      const { labels } = workload.spec.template.metadata;
      expect(workload.spec.selector.matchLabels).toEqual({
        'app.kubernetes.io/name': label,
        'app.kubernetes.io/instance': 'hub',
      });
      expect(workload.metadata.labels['app.kubernetes.io/managed-by']).toBe('karmada-operator');
      expect(workload.spec.template.spec.priorityClassName).toBe('system-node-critical');
      expect([budget.metadata.labels, budget.spec]).toEqual([
        labels,
        { minAvailable: 1, selector: { matchLabels: labels } },
      ]);
      expect(budget.metadata.ownerReferences).toMatchObject([
        { kind, uid: workload.metadata.uid, controller: true },
      ]);
    }
    const [main, side] = (await object('apps/v1', 'Deployment', 'apiserver')).spec.template.spec.containers;
    expect(main).toMatchObject({
      name: 'kube-apiserver',
      command: expect.arrayContaining(['--authorization-mode=RBAC']),
      volumeMounts: expect.arrayContaining(karmadaAPIServer.extraVolumeMounts),
    });
    expect(side.command).toEqual(karmadaAPIServer.sidecarContainers[0]!.command);
  });

  it("follow a load balancer, keep others' annotations, and never replace the pod that holds the only data", async () => {
    const etcd = (await object('v1', 'Pod', 'etcd-0')).metadata.uid;
    await hosted.kubectl('-n', namespace, 'annotate', 'service/hub-karmada-apiserver', 'theirs=yes');
    const balanced = {
      ...karmadaAPIServer,
      serviceType: 'LoadBalancer',
      loadBalancerClass: 'example.com/internal-vip',
    };
    succeeded(
      await apply({
        components: {
          etcd: { local: { ...local, serverCertSANs: ['etcd.example.test'] } },
          karmadaAPIServer: balanced,
        },
      }),
    );
    await untilPart(hosted.client, namespace, 'hub', 'address', { reason: 'NoAddress' });
    const service = { apiVersion: 'v1', kind: 'Service', namespace, name: 'hub-karmada-apiserver' };
    await hosted.client.patch(
      service,
      { status: { loadBalancer: { ingress: [{ ip: '10.99.0.60' }] } } },
      { subresource: 'status' },
    );
    const karmada = await untilPart(hosted.client, namespace, 'hub', 'api');

    expect((await hosted.get(service)).metadata.annotations).toMatchObject({ ours: 'yes', theirs: 'yes' });
    // ctx forwards a port if it is turned away, as by the replaced API server while that is stopping.
    const servers = { namespace, labelSelector: 'app.kubernetes.io/name=karmada-apiserver' };
    await expect
      .poll(() => hosted.client.list({ apiVersion: 'v1', kind: 'Pod' }, servers), PATIENCE)
      .toHaveLength(1);
    await hosted.home.must(['ctx', 'karmada/hub', '-n', namespace]);
    const hub = await hosted.home.clientOf(`${namespace}.hub`);
    expect(hub.connection.server).toBe('https://10.99.0.60:5443');
    await expect
      .poll(() => hub.list({ apiVersion: 'v1', kind: 'Namespace' }).then(() => true, String), PATIENCE)
      .toBe(true);
    expect((await object('v1', 'Pod', 'etcd-0')).metadata.uid).toBe(etcd);
    expect(conditionOf(karmada, 'EphemeralStorage')?.message).toContain('Changed settings wait');
  });

  it('are not moved to another kind of storage, or to a host path that the operator does not allow', async () => {
    succeeded(await apply({ components: { etcd: { local: {} }, karmadaAPIServer } }));
    await untilPart(hosted.client, namespace, 'hub', 'etcd', { state: 'Stalled', reason: 'StorageChanged' });
    const { code, stderr } = await apply({
      components: { etcd: { local: { volumeData: { hostPath: { path: '/etc' } } } } },
    });
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringContaining('spec.components.etcd.local.volumeData.hostPath.path'),
    });
  });

  it('use the DNS domain of the spec in every address and certificate', async () => {
    succeeded(
      await apply({
        hostCluster: { networking: { dnsDomain: 'cluster.remote' } },
        components: { etcd: { local }, karmadaAPIServer },
      }),
    );
    const { status } = await untilPart(hosted.client, namespace, 'hub', 'kube-apiserver', {
      state: 'Waiting',
    });
    expect(status.url).toBe('https://hub-karmada-apiserver.objects.svc.cluster.remote:5443');
    const keys = textOfSecret(await hosted.get(secretRef(namespace, 'hub-karmada-cert')));
    expect(new X509Certificate(keys['apiserver.crt']!).subjectAltName).toContain(
      'hub-karmada-apiserver.objects.svc.cluster.remote',
    );
    expect(new X509Certificate(keys['etcd-server.crt']!).subjectAltName).toContain(
      'hub-karmada-etcd-client.objects.svc.cluster.remote',
    );
    const { command } = (await object('apps/v1', 'Deployment', 'apiserver')).spec.template.spec.containers[0];
    expect(command).toContain(
      '--etcd-servers=https://hub-karmada-etcd-client.objects.svc.cluster.remote:2379',
    );
  });

  it('are all removed with it', async () => {
    await hosted.home.must(['delete', 'karmada/hub', '-n', namespace]);
    expect(await hosted.kubectl('-n', namespace, 'get', 'all,secrets,pvc,pdb', '-o', 'name')).toBe('');
    await hosted.kubectl('delete', 'namespace', namespace, '--wait=false');
  });

  it("leave karmada-operator's pods until ours can be built, and bring its etcd back when ours fails", async () => {
    const busybox = 'busybox:latest';
    const keys = await makeRemains(hosted.client, 'remains', 'karmada', {
      etcd: busybox,
      'kube-apiserver': busybox,
    });
    const ref = { ...KARMADA, namespace: 'remains', name: 'karmada' };
    const pods = async () =>
      (await hosted.pods('remains')).filter(
        (pod) => holds(pod, 'Ready') && pod.spec.containers[0].image === busybox,
      );
    await expect.poll(pods, PATIENCE).toHaveLength(2);
    const [apiServer, etcd] = (await pods()).map(({ metadata }) => metadata.uid);

    const broken = {
      imageRepository: 'registry.invalid/etcd',
      imagePullPolicy: 'Never',
      volumeData: { volumeClaim: CLAIM },
    };
    const components = { etcd: { local: broken }, karmadaWebhook: { imagePullPolicy: 'Often' } };
    await hosted.client.create({
      ...KARMADA,
      metadata: { namespace: 'remains', name: 'karmada' },
      spec: { crdTarball, components },
    });
    await hosted.untilReady(ref, { reason: 'NotMigrated', message: expect.stringMatching(/webhook.*Often/) });
    await hosted.client.patch(ref, { spec: { components: { karmadaWebhook: null } } });
    await hosted.untilReady(ref, { message: expect.stringContaining('never-made') });
    expect(
      await hosted.kubectl('-n', 'remains', 'get', 'all,secrets', '-l', 'planeyard.dev/id', '-o', 'name'),
    ).toBe('');

    await hosted.client.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'remains', name: 'never-made' },
      binaryData: { 'crds.tar.gz': tarballOf(crdEntries('own')).toString('base64') },
    });
    await untilPart(hosted.client, 'remains', 'karmada', 'etcd', {
      reason: 'TakeoverFailed',
      message: expect.stringContaining('registry.invalid/etcd'),
    });
    await expect
      .poll(async () => (await pods()).map(({ metadata }) => metadata.uid), PATIENCE)
      .toEqual([apiServer, expect.not.stringMatching(etcd)]);
    // What their pods read when they restart.
    expect(textOfSecret(await hosted.get(secretRef('remains', 'karmada-cert')))).toMatchObject(keys);
    expect(await hosted.get(secretRef('remains', 'karmada-scheduler-config'))).toBeUndefined();
    await hosted.kubectl('delete', 'namespace', 'remains', '--wait=false');
  });

  it('go to a remote host, with the kubeconfig copied beside the resource', async () => {
    const laptop = await makeHome({
      PLANEYARD_REGISTRY: undefined,
      PLANEYARD_BIN_DIR: join(process.env.RC_TOOLS!, 'bin'),
    });
    try {
      const spec = {
        crdTarball,
        hostCluster: { secretRef: { name: 'far' } },
        components: { etcd: {}, karmadaAPIServer: { serviceType: 'NodePort' } },
      };
      await laptop.must(['apply', '-f', '-', '--no-wait'], {
        input: toYaml({ ...KARMADA, metadata: { namespace: 'away', name: 'hub' }, spec }),
      });
      const home = await laptop.clientOf('planeyard-local');
      await untilPart(home, 'away', 'hub', 'plan', { message: expect.stringContaining('Secret away/far') });

      const data = dataOfSecret({ kubeconfig: await readFile(ADMIN_KUBECONFIG, 'utf8') });
      await home.create({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace: 'away', name: 'far' },
        data,
      });
      await untilPart(home, 'away', 'hub', 'api');
      await untilPart(home, 'away', 'hub', 'kube-controller-manager');
      expect(await hosted.pods('away')).toHaveLength(3);
      await laptop.must(['ctx', 'karmada/hub', '-n', 'away']);
      expect(succeeded(await laptop.kubectl(['get', 'namespace', 'default', '-o', 'name']))).toBe(
        'namespace/default\n',
      );

      await laptop.must(['delete', 'karmada/hub', '-n', 'away', '--timeout', '100s']);
      expect(await hosted.kubectl('-n', 'away', 'get', 'all,secrets,pvc', '-o', 'name')).toBe('');
      expect(await home.get(secretRef('away', 'hub-karmada-admin-config'))).toBeUndefined();
    } finally {
      await laptop.dispose();
      await hosted.client.delete({ apiVersion: 'v1', kind: 'Namespace', name: 'away' });
    }
  });
});
