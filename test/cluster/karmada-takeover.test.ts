import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { holds } from '../../src/kube/conditions.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { KARMADA } from '../../src/apis/karmada/names.ts';
import { ADMIN_KUBECONFIG, Hosted, PATIENCE } from '../support/cluster.ts';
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

let hosted: Hosted;
let tarball: Awaited<ReturnType<typeof serveCrdTarball>>;

if (!haveKarmadaOperator)
  process.stderr.write(
    '\nSKIPPING the takeover tests, which need karmada-operator and etcd 3.6 in PLANEYARD_BIN_DIR\n\n',
  );

describe.skipIf(!haveKarmadaOperator)('taking over from karmada-operator', () => {
  beforeAll(async () => {
    [hosted, tarball] = await Promise.all([Hosted.start(), serveCrdTarball(), tagUpstreamImages()]);
    await hosted.kubectl('create', 'namespace', NAMESPACE);
  });
  afterAll(async () => {
    await hosted?.client.delete({ apiVersion: 'v1', kind: 'Namespace', name: NAMESPACE });
    await hosted?.stop();
    tarball?.close();
  });

  it.each(Object.entries(ETCDS))('keeps the CA, the data and the credentials of %s', async (name, local) => {
    const ref = { ...KARMADA, namespace: NAMESPACE, name };
    const secret = async (suffix: string) =>
      textOfSecret(await hosted.get(secretRef(NAMESPACE, `${name}-${suffix}`)));
    const etcdPod = async () =>
      (await hosted.get({ apiVersion: 'v1', kind: 'Pod', namespace: NAMESPACE, name: `${name}-etcd-0` }))
        .metadata.uid;

    await hosted.stopOperator();
    const stopUpstream = await startKarmadaOperator(ADMIN_KUBECONFIG);
    try {
      const components = { etcd: { local }, karmadaMetricsAdapter: { replicas: 1 } };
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
      policies: await admin.list(POLICY),
    };
    admin.close();

    await hosted.startOperator('--allow-urls', tarball.url);
    const { status } = await hosted.untilReady(ref, { status: 'True' });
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
