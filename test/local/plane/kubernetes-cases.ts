import 'reflect-metadata';
import { webcrypto, X509Certificate } from 'node:crypto';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseKubeconfig } from '../../../src/kube/kubeconfig-format.ts';
import { textOfSecret } from '../../../src/kube/secrets.ts';
import type { Home } from '../../support/cli.ts';
import { coreRef, kubectl, PATIENTLY, planeRef } from './fixture.ts';

export const TUNED_SPEC = {
  version: '1.34',
  workloads: true,
  certSANs: ['api.example.com', '192.0.2.7'],
  certificates: { keyAlgorithm: 'RSA-2048' },
  components: {
    apiServer: {
      extraArgs: { 'service-node-port-range': '31000-31000' },
      featureGates: { CBORServingAndStorage: true },
    },
    controllerManager: { extraArgs: { 'concurrent-gc-syncs': '7' } },
    etcd: { extraArgs: { 'quota-backend-bytes': '1073741824' } },
  },
};

const POD = { apiVersion: 'v1', kind: 'Pod' };
const RBAC = 'rbac.authorization.k8s.io/v1';
const configMap = (metadata) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata });

export function kubernetesCases(shared: { home: Home }) {
  const secretOf = async (plane: string, name: string) =>
    textOfSecret(
      await (await shared.home.clientOf('planeyard-local')).get(coreRef('Secret', name, `${plane}-system`)),
    );

  test('deleting a namespace finishes, with what was in it', async ({ expect }) => {
    await kubectl(shared.home, 'demo', 'create', 'namespace', 'x');
    const demo = await shared.home.clientOf('demo');
    await demo.create(configMap({ name: 'inside', namespace: 'x' }));
    await kubectl(shared.home, 'demo', 'delete', 'namespace', 'x');
    expect(await demo.get(coreRef('Namespace', 'x'))).toBeUndefined();
    expect(await demo.get(coreRef('ConfigMap', 'inside', 'x'))).toBeUndefined();
  });

  test("has KubeFlex's status, finalizer and columns", async ({ expect }) => {
    const host = await shared.home.clientOf('planeyard-local');
    const { metadata, status } = await host.get(planeRef('demo'));
    const times = { lastTransitionTime: expect.any(String), lastUpdateTime: expect.any(String) };
    expect(metadata.finalizers).toEqual(['kflex.kubestellar.org/finalizer']);
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      conditions: [
        { type: 'Ready', status: 'True', reason: 'Available', ...times },
        { type: 'Synced', status: 'True', reason: 'ReconcileSuccess', ...times },
      ],
      secretRef: {
        namespace: 'demo-system',
        name: 'admin-kubeconfig',
        key: 'kubeconfig',
        inClusterKey: 'kubeconfig-incluster',
      },
      versions: { kubernetes: '1.34.3', etcd: expect.stringMatching(/^3\.[456]\./) },
    });
    const namespace = await host.get(coreRef('Namespace', 'demo-system'));
    expect(namespace.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
    expect(await kubectl(shared.home, 'planeyard-local', 'get', 'cp', 'demo')).toMatch(
      /^NAME +SYNCED +READY +TYPE +AGE +REASON\ndemo +True +True +k8s .* Available/,
    );
  });

  test("has KubeFlex's Secrets", async ({ expect }) => {
    const pairs = ['ca', 'apiserver', 'apiserver-kubelet-client', 'front-proxy-client'];
    const keys = [
      ...pairs.flatMap((stem) => [`${stem}.crt`, `${stem}.key`]),
      'front-proxy-ca.crt',
      'sa.key',
      'sa.pub',
    ];
    expect(Object.keys(await secretOf('demo', 'k8s-certs'))).toEqual(expect.arrayContaining(keys));
    expect(await secretOf('demo', 'cm-kubeconfig')).toHaveProperty('kubeconfig');
    const admin = await secretOf('demo', 'admin-kubeconfig');
    for (const key of ['kubeconfig', 'kubeconfig-incluster']) {
      expect(parseKubeconfig(admin[key], key).contexts).toMatchObject([
        { name: 'demo', context: { cluster: 'demo-cluster', user: 'demo-admin' } },
      ]);
    }
  });

  test('collects garbage', async ({ expect }) => {
    const demo = await shared.home.clientOf('demo');
    const { uid } = (await demo.create(configMap({ name: 'owner' }))).metadata;
    await demo.create(
      configMap({ name: 'owned', ownerReferences: [{ ...coreRef('ConfigMap', 'owner'), uid }] }),
    );
    await demo.delete(coreRef('ConfigMap', 'owner'));
    await expect.poll(() => demo.get(coreRef('ConfigMap', 'owned')), PATIENTLY).toBeUndefined();
  });

  test('gives service accounts tokens that it accepts, on request and in Secrets', async ({ expect }) => {
    const demo = await shared.home.clientOf('demo');
    // The account may come after Ready, and a token's Secret that has none is deleted.
    await expect.poll(() => demo.get(coreRef('ServiceAccount', 'default')), PATIENTLY).toBeDefined();
    await demo.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'token', annotations: { 'kubernetes.io/service-account.name': 'default' } },
      type: 'kubernetes.io/service-account-token',
    });
    const stored = async () => textOfSecret(await demo.get(coreRef('Secret', 'token'))).token;
    await expect.poll(stored, PATIENTLY).toBeTruthy();
    for (const token of [
      await stored(),
      (await kubectl(shared.home, 'demo', 'create', 'token', 'default')).trim(),
    ]) {
      const client = new KubeClient({ server: demo.connection.server, ca: demo.connection.ca, token });
      const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: {} };
      const { status } = await client.create(review).finally(() => client.close());
      expect(status.userInfo.username).toBe('system:serviceaccount:default:default');
    }
  });

  test('signs an approved certificate request', async ({ expect }) => {
    const demo = await shared.home.clientOf('demo');
    const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
    const request = await Pkcs10CertificateRequestGenerator.create({
      name: 'CN=ann',
      keys,
      signingAlgorithm,
    });
    const kind = { apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest' };
    await demo.create({
      ...kind,
      metadata: { name: 'ann' },
      spec: {
        request: btoa(request.toString('pem')),
        signerName: 'kubernetes.io/kube-apiserver-client',
        usages: ['client auth'],
      },
    });
    await kubectl(shared.home, 'demo', 'certificate', 'approve', 'ann');
    const issued = async () => (await demo.get({ ...kind, name: 'ann' })).status.certificate;
    await expect.poll(issued, PATIENTLY).toBeTruthy();
    const certificate = new X509Certificate(atob(await issued()));
    expect(certificate.subject).toBe('CN=ann');
    expect(certificate.verify(new X509Certificate(demo.connection.ca).publicKey)).toBe(true);
  });

  test('aggregates ClusterRoles', async ({ expect }) => {
    const demo = await shared.home.clientOf('demo');
    const rule = { apiGroups: ['example.com'], resources: ['widgets'], verbs: ['get'] };
    const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
    await demo.create({
      apiVersion: RBAC,
      kind: 'ClusterRole',
      metadata: { name: 'widgets', labels },
      rules: [rule],
    });
    const viewRules = async () =>
      (await demo.get({ apiVersion: RBAC, kind: 'ClusterRole', name: 'view' })).rules;
    await expect.poll(viewRules, PATIENTLY).toContainEqual(rule);
  });

  test('enforces quotas', async ({ expect }) => {
    const demo = await shared.home.clientOf('demo');
    await demo.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'capped' } });
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'cap', namespace: 'capped' } };
    await demo.create({ ...quota, spec: { hard: { secrets: '0' } } });
    const used = async () => (await demo.get(coreRef('ResourceQuota', 'cap', 'capped'))).status.used;
    await expect.poll(used, PATIENTLY).toEqual({ secrets: '0' });
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'extra', namespace: 'capped' } };
    // Admission reads the quota from a cache.
    const attempt = () => demo.create(secret, { dryRun: true }).then(() => 'admitted', String);
    await expect.poll(attempt, PATIENTLY).toContain('exceeded quota');
    await expect(demo.create(secret)).rejects.toThrow('exceeded quota');
  });

  test('makes and schedules pods only where workloads are on', async ({ expect }) => {
    const [demo, tuned] = await Promise.all(['demo', 'tuned'].map((name) => shared.home.clientOf(name)));
    for (const plane of ['demo', 'tuned'])
      await kubectl(shared.home, plane, 'create', 'deployment', 'web', '--image=web');
    await expect
      .poll(() => tuned.list(POD), PATIENTLY)
      .toMatchObject([{ status: { conditions: [{ type: 'PodScheduled', reason: 'Unschedulable' }] } }]);
    expect(await demo.list({ apiVersion: 'apps/v1', kind: 'ReplicaSet' })).toEqual([]);
    expect(await demo.list(POD)).toEqual([]);
  });

  test('serves under the extra names, with keys of the chosen kind', async ({ expect }) => {
    const { connection } = await shared.home.clientOf('tuned');
    const byName = new KubeClient({ ...connection, tlsServerName: 'api.example.com' });
    await expect(byName.request({ path: '/readyz/ping' }).finally(() => byName.close())).resolves.toBe('ok');
    const [plain, tuned] = await Promise.all(
      ['demo', 'tuned'].map(
        async (plane) => new X509Certificate((await secretOf(plane, 'k8s-certs'))['apiserver.crt']),
      ),
    );
    expect(tuned.checkIP('192.0.2.7')).toBe('192.0.2.7');
    expect(tuned.publicKey.asymmetricKeyDetails).toMatchObject({ modulusLength: 2048 });
    expect(plain.publicKey.asymmetricKeyDetails).toEqual({ namedCurve: 'prime256v1' });
  });

  test('obeys extra arguments and feature gates', async ({ expect }) => {
    const tuned = await shared.home.clientOf('tuned');
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    const service = await tuned.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'only' },
      spec,
    });
    expect(service.spec.ports[0].nodePort).toBe(31000);
    expect(await tuned.request({ path: '/metrics' })).toMatch(
      /feature_enabled\{name="CBORServingAndStorage".*\} 1/,
    );
    const commands = (await shared.home.processes()).map(({ command }) => command).join('\n');
    expect(commands).toMatch(/kube-controller-manager .*--concurrent-gc-syncs=7/);
    expect(commands).toMatch(/etcd .*--quota-backend-bytes=1073741824/);
  });
}
