import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { holds } from '../../src/kube/conditions.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { previewTakeover } from '../../src/apis/karmada/takeover-plan.ts';
import { OPEN_POLICY } from '../../src/apis/policy.ts';
import { ADMIN_KUBECONFIG, Hosted, PATIENCE } from '../support/cluster.ts';
import { admitCriticalPods, lift } from '../support/conditions.ts';
import {
  haveKarmadaOperator,
  serveCrdTarball,
  startKarmadaOperator,
  tagUpstreamImages,
} from '../support/karmada-operator.ts';

const NAMESPACE = 'taken';
const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };
const ETCDS: Record<string, { replicas?: number; volumeData?: object }> = {
  'karmada-ephemeral': {},
  'karmada-durable': { volumeData: { volumeClaim: claim } },
  'karmada-replicated': { replicas: 3, volumeData: { volumeClaim: claim } },
};
const POLICY = {
  apiVersion: 'policy.karmada.io/v1alpha1',
  kind: 'PropagationPolicy',
  metadata: { namespace: 'default', name: 'old' },
  spec: { resourceSelectors: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'x' }], placement: {} },
};

const WORKLOADS = ['Deployment', 'StatefulSet'].map((kind) => ({ apiVersion: 'apps/v1', kind }));

let hosted: Hosted;
let tarball: Awaited<ReturnType<typeof serveCrdTarball>>;

if (!haveKarmadaOperator)
  process.stderr.write(
    '\nSKIPPING the takeover tests, which need karmada-operator and etcd 3.6 in PLANEYARD_BIN_DIR\n\n',
  );

/** What karmada-operator's users select and scrape. */
async function surface() {
  const list = (kind) => hosted.client.list<any>(kind, { namespace: NAMESPACE });
  const workloads = (await Promise.all(WORKLOADS.map(list))).flat().map(({ metadata, spec }) => {
    const { containers, tolerations, priorityClassName } = spec.template.spec;
    const [{ name, ports = [], command }] = containers;
    const outline = {
      labels: [metadata.labels, spec.selector, spec.template.metadata.labels],
      pod: [spec.replicas, name, tolerations, priorityClassName],
      ports: Object.fromEntries(ports.map((port) => [port.containerPort, port])),
      elects: !command.includes('--leader-elect=false'),
    };
    return [metadata.name, outline];
  });
  const services = (await list({ apiVersion: 'v1', kind: 'Service' })).map(({ metadata, spec }) => [
    `Service ${metadata.name}`,
    [metadata.labels, spec.selector, spec.ports],
  ]);
  return Object.fromEntries([...workloads, ...services]);
}

describe.skipIf(!haveKarmadaOperator)('taking over from karmada-operator', () => {
  // karmada-operator writes cluster.local into every address, and insists on its priority class.
  beforeAll(() => lift('domain'));
  beforeAll(async () => {
    [hosted, tarball] = await Promise.all([Hosted.start(), serveCrdTarball(), tagUpstreamImages()]);
    await hosted.kubectl('create', 'namespace', NAMESPACE);
    await admitCriticalPods(hosted.client, NAMESPACE);
  });
  afterAll(async () => {
    await hosted?.client.delete({ apiVersion: 'v1', kind: 'Namespace', name: NAMESPACE });
    await hosted?.stop();
    tarball?.close();
  });

  it.each(Object.entries(ETCDS))('keeps the CA, the data and the credentials of %s', async (name, local) => {
    const ref = { ...KARMADA, namespace: NAMESPACE, name };
    const failsFirst = name === 'karmada-ephemeral';
    const secret = async (suffix: string) =>
      textOfSecret(await hosted.get(secretRef(NAMESPACE, `${name}-${suffix}`)));
    const etcdPod = async () =>
      (await hosted.get({ apiVersion: 'v1', kind: 'Pod', namespace: NAMESPACE, name: `${name}-etcd-0` }))
        .metadata.uid;

    await hosted.stopOperator();
    const stopUpstream = await startKarmadaOperator(ADMIN_KUBECONFIG);
    try {
      const components = {
        etcd: { local },
        karmadaMetricsAdapter: { replicas: 1 },
        karmadaAPIServer: { extraArgs: { 'kubelet-certificate-authority': '/etc/karmada/pki/ca.crt' } },
        // Their pod can write there, and ours cannot.
        ...(failsFirst && { karmadaAggregatedAPIServer: { extraArgs: { 'audit-log-path': '/audit.log' } } }),
      };
      const spec = { crdTarball: { httpSource: { url: tarball.url } }, components };
      await hosted.client.create({ ...KARMADA, metadata: { namespace: NAMESPACE, name }, spec });
      // Its members get no address in DNS before they are ready, and cannot get ready without one.
      const peers = { apiVersion: 'v1', kind: 'Service', namespace: NAMESPACE, name: `${name}-etcd` };
      await vi.waitFor(
        () => hosted.client.patch(peers, { spec: { publishNotReadyAddresses: true } }),
        PATIENCE,
      );
      await expect.poll(async () => holds(await hosted.get(ref), 'Ready'), PATIENCE).toBe(true);
    } finally {
      await stopUpstream();
    }

    const connection = connectionFromSecret((await secret('admin-config'))['karmada.config']!, name);
    const admin = new KubeClient(connection);
    await expect.poll(() => admin.apply(POLICY).then(() => true, String), PATIENCE).toBe(true);
    const metadata = { namespace: 'default', name: 'old' };
    await admin.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { a: 'b' } });
    await admin.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
    const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
    const issued: any = await admin.request({
      method: 'POST',
      path: '/api/v1/namespaces/default/serviceaccounts/old/token',
      body: request,
    });
    const before = {
      ca: (await secret('cert'))['ca.crt'],
      etcd: await etcdPod(),
      surface: await surface(),
      policies: await admin.list(POLICY),
    };
    const steps = await previewTakeover(await hosted.get(ref), {
      client: hosted.client,
      policy: OPEN_POLICY,
    });
    expect(steps.filter(({ action }) => action === 'restart')).toHaveLength(local.volumeData ? 8 : 7);

    await hosted.startOperator('--allow-urls', tarball.url);
    if (failsFirst) {
      await hosted.untilReady(ref, {
        reason: 'Failed',
        message: expect.stringMatching(/audit.log.*pods go on running/s),
      });
      // Theirs comes up again with the Secrets as they are now.
      const selector = 'app.kubernetes.io/name=karmada-aggregated-apiserver,!planeyard.dev/id';
      const clusters = () =>
        admin.list({ apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster' }).catch(String);
      await expect.poll(clusters, PATIENCE).toEqual([]);
      await hosted.kubectl('-n', NAMESPACE, 'delete', 'pod', '-l', selector);
      await expect.poll(clusters, PATIENCE).toEqual([]);
      await hosted.client.patch(ref, {
        spec: { components: { karmadaAggregatedAPIServer: { extraArgs: null } } },
      });
    }
    admin.close();
    const { status } = await hosted.untilReady(ref, { status: 'True' });
    expect(await surface()).toMatchObject(before.surface);
    expect(status.id).toMatch(/^[0-9a-f]{16}$/);
    expect((await secret('cert'))['ca.crt']).toBe(before.ca);
    expect((await etcdPod()) === before.etcd).toBe(local.volumeData === undefined);

    const again = new KubeClient(connection);
    const bearer = new KubeClient({
      server: connection.server,
      ca: connection.ca,
      token: issued.status.token,
    });
    expect(await again.list(POLICY)).toEqual(before.policies);
    expect(textOfSecret(await again.get(secretRef('default', 'old')))).toEqual({ a: 'b' });
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const who: any = await bearer.request({
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: review,
    });
    expect(who.status.userInfo.username).toBe('system:serviceaccount:default:old');
    for (const client of [again, bearer]) client.close();

    // Nothing of the old pods' settings, such as a mount of every key, is left beside ours.
    const volumes = await hosted.kubectl(
      '-n',
      NAMESPACE,
      'get',
      'deployments',
      '-o',
      'jsonpath={.items[*].spec.template.spec.volumes[*].name}',
    );
    expect(new Set(volumes.split(' '))).toEqual(new Set(['planeyard-files', 'planeyard-tmp']));

    await hosted.home.must(['delete', `karmada/${name}`, '-n', NAMESPACE]);
    expect(await hosted.kubectl('-n', NAMESPACE, 'get', 'all,secrets,pvc', '-o', 'name')).toBe('');
  });
});
