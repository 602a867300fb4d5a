import { X509Certificate } from 'node:crypto';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { CRD_FILES } from '../../../src/plane/features/ocm/crd-files.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { eventually } from '../../support/eventually.ts';
import { listenOnLoopback } from '../../support/free-port.ts';
import { deploymentsIn, tracesIn } from '../../support/ocm-checks.ts';
import { clusterManager, standInCrd } from '../../support/ocm.ts';
import { type Clusters, crdsIn, Deployed, kubeconfigOf } from './fixture.ts';

const INPUT = 'external-hub-kubeconfig';
const MANIFEST = clusterManager('hub', {
  deployOption: {
    mode: 'Detached',
    detached: { workWebhookConfiguration: { address: 'localhost', port: 1 } },
  },
  workConfiguration: {
    featureGates: [{ feature: 'ManifestWorkReplicaSet', mode: 'Enable' }, { feature: 'Typo' }],
  },
});
const WORK_ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  name: 'open-cluster-management:hub-work:controller',
};
const FOUND_CRD = standInCrd(CRD_FILES.hub.files.find((file) => file.includes('_placements.'))!);
const saying = (text: string) => ({ message: expect.stringContaining(text) });

export function hubCases(clusters: Clusters) {
  const manager = () => new Deployed(clusters.host, refOf(MANIFEST));

  test('names the Secret that it waits for, and refuses a bad one', async () => {
    await clusters.host.apply(MANIFEST);
    const missing = saying(`Secret hub/${INPUT} with a kubeconfig in its key "kubeconfig"`);
    await manager().until({
      Ready: { status: 'False', ...missing },
      Applied: { status: 'False', reason: 'HubResourceApplyFailed', ...missing },
      ValidFeatureGates: { status: 'False', ...saying('Typo in spec.workConfiguration') },
    });
    const good = kubeconfigOf(clusters.hub);
    for (const [kubeconfig, cause] of [
      ['{', `key "kubeconfig" of Secret hub/${INPUT}`],
      [good.replace(/client-key-data:.*/, 'exec: { command: "false" }'), 'user.exec is not allowed'],
      [good.replace(/client-key-data:.*/, 'client-key: key.pem'), 'user.client-key is not allowed'],
      [
        good.replace(/certificate-authority-data:.*/, 'insecure-skip-tls-verify: true'),
        'insecure-skip-tls-verify is not',
      ],
    ]) {
      await manager().supply(INPUT, { kubeconfig });
      await manager().until({ Stalled: { reason: 'KubeconfigRefused', ...saying(cause) } });
    }
    expect(await tracesIn(clusters.hub)).toEqual([]);
  });

  test('puts CRDs and configuration on the hub, and is not Ready without its programs', async () => {
    const { hub, host } = clusters;
    const { cert = '', key = '' } = hub.connection;
    const kubeconfig = kubeconfigOf(hub)
      .replace(/client-certificate-data:.*/, '')
      .replace(/client-key-data:.*/, 'client-key: tls.key');
    await hub.create(FOUND_CRD);
    await manager().supply(INPUT, { kubeconfig, 'tls.crt': cert, 'tls.key': key });
    await manager().until({
      Applied: { status: 'True', reason: 'ClusterManagerApplied' },
      MigrationSucceeded: { status: 'True' },
      Ready: { status: 'False' },
      Progressing: { status: 'True', reason: 'ClusterManagerDeploymentRolling' },
      HubRegistrationDegraded: { status: 'True', reason: 'UnavailableRegistrationPod' },
      HubPlacementDegraded: { status: 'True', reason: 'UnavailablePlacementPod' },
    });
    const crds = await crdsIn(hub);
    expect(crds).toHaveLength(12);
    expect(await deploymentsIn(hub)).toEqual([]);
    expect((await tracesIn(host)).filter((line) => line.includes(':hub-'))).toEqual([]);
    expect((await host.get(refOf(MANIFEST))).status.relatedResources).toContainEqual({
      group: 'rbac.authorization.k8s.io',
      version: 'v1',
      resource: 'clusterroles',
      namespace: '',
      name: WORK_ROLE.name,
    });

    const { webhooks } = await hub.get({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      name: 'manifestworkvalidators.admission.work.open-cluster-management.io',
    });
    const [{ failurePolicy, clientConfig }] = webhooks;
    expect(failurePolicy).toBe('Fail');
    expect(clientConfig.url).toBe(
      'https://localhost:1/validate-work-open-cluster-management-io-v1-manifestwork',
    );
    const served = new X509Certificate((await manager().secret('work-webhook-serving-cert'))['tls.crt']);
    expect(served.verify(new X509Certificate(Buffer.from(clientConfig.caBundle, 'base64')).publicKey)).toBe(
      true,
    );
    expect(served.checkHost('localhost')).toBeDefined();
    expect(crds.flatMap(({ spec }) => spec.conversion.webhook?.clientConfig.url ?? [])).toEqual(
      Array(2).fill(expect.stringMatching(/^https:\/\/127.0.0.1:\d+\/convert$/)),
    );
  });

  test.for([
    ['registration-controller', 'update managedclusters.cluster', 'create manifestworks.work'],
    ['placement-controller', 'create placementdecisions.cluster'],
    ['work-controller', 'create manifestworks.work'],
    ['work-webhook'],
  ])('%s has an account of its own, with only its rights', async ([component, ...may]) => {
    const full = (question: string) => `${question}.open-cluster-management.io`;
    const asked = [
      'update managedclusters.cluster',
      'create manifestworks.work',
      'create placementdecisions.cluster',
    ];
    expect(await manager().rightsOf(`${component}-sa-kubeconfig`, ...asked.map(full), 'get secrets')).toEqual(
      {
        user: `system:serviceaccount:hub:${component}-sa`,
        may: may.map(full),
      },
    );
  });

  test('repairs drift, takes the later name of its mode, and prunes what a gate brought', async () => {
    const { hub, host } = clusters;
    await hub.delete(WORK_ROLE);
    await eventually(() => hub.get(WORK_ROLE)).toBeDefined();
    await expect(
      host.patch(refOf(MANIFEST), { spec: { deployOption: { mode: 'Default', detached: null } } }),
    ).rejects.toThrow(/spec.deployOption.mode.*cannot be changed/);
    await host.patch(refOf(MANIFEST), {
      spec: { deployOption: { mode: 'Hosted' }, workConfiguration: null },
    });
    await manager().until({ ValidFeatureGates: { status: 'True' } });
    await eventually(() => hub.get(WORK_ROLE)).toBeUndefined();
  });

  test('leaves nothing on the hub when it is deleted, but a CRD that was there before', async () => {
    await manager().remove();
    expect(await tracesIn(clusters.hub)).toEqual([]);
    expect((await crdsIn(clusters.hub)).map(({ metadata }) => [metadata.name, metadata.labels])).toEqual([
      [FOUND_CRD.metadata.name, undefined],
    ]);
    for (const client of [clusters.hub, clusters.host])
      expect(await client.get({ apiVersion: 'v1', kind: 'Namespace', name: 'hub' })).toBeUndefined();
  });
}

/** Beside the other cases, which it must not hold up. */
export function silentHubCase(clusters: Clusters) {
  test('is named in its own status, and does not hinder deletion', async ({ onTestFinished }) => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume());
    const server = `https://127.0.0.1:${await listenOnLoopback(silent)}`;
    onTestFinished(() => void silent.close());
    const manifest = clusterManager('silent', { deployOption: { mode: 'Hosted' } });
    const manager = new Deployed(clusters.host, refOf(await clusters.host.apply(manifest)));
    await manager.supply(INPUT, { kubeconfig: kubeconfigOf(clusters.hub, { server }) });
    await manager.until({ Applied: { status: 'False', ...saying('cannot be used') } });
    await manager.remove();
  });
}
