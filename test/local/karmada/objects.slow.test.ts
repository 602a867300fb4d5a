import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ALWAYS_RUN } from '../../../src/plane/features/karmada/spec.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { connectionFromSecret } from '../../../src/kube/kubeconfig.ts';
import { parseKubeconfig } from '../../../src/kube/kubeconfig-format.ts';
import { dataOfSecret } from '../../../src/kube/secrets.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { INSTANCE_LABEL } from '../../../src/apis/karmada/layout.ts';
import { NAMESPACE_LABEL } from '../../../src/apis/karmada/takeover.ts';
import { KEEP_LABEL } from '../../../src/apis/karmada/names.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { havePrograms, programPath } from '../../support/programs.ts';
import { TlsEtcd } from '../../support/tls-etcd.ts';
import { BINDINGS, crdEntries, serve, tarballOf } from '../../unit/karmada/tarballs.ts';
import { coreRef, PATIENTLY, processesIn } from '../plane/fixture.ts';
import { eventually, Instance, NAMESPACE } from './fixture.ts';
import { parityCases } from './parity-cases.ts';
import { refusalCases } from './refusal-cases.ts';
import { takeoverCases } from './takeover-cases.ts';

const DAY_MS = 24 * 3600_000;
const IN_HUB = ['crds', 'access', 'admission', 'cluster-info', 'admin-kubeconfig'];
const ADMISSION = 'admissionregistration.k8s.io/v1';
const crdRef = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: BINDINGS };
const pairs = (...stems: string[]) => stems.flatMap((stem) => [`${stem}.crt`, `${stem}.key`]);

// `plain` has an etcd of its own and a tarball by URL. `own-karmada` brings its CA, its etcd and a ConfigMap.
describe.skipIf(!havePrograms)("two instances in one namespace, without Karmada's programs", () => {
  const shared = {} as { host: KubeClient };
  const clients: KubeClient[] = [];
  let home: Home;
  let host: KubeClient;
  let hub: KubeClient;
  let plain: Instance;
  let own: Instance;
  let server: Awaited<ReturnType<typeof serve>>;
  let etcd: TlsEtcd;

  const connect = (connection) => clients[clients.push(new KubeClient(connection)) - 1];
  const hubOf = async (instance: Instance) =>
    connect(connectionFromSecret((await instance.secret('admin-config'))['karmada.config'], 'the hub'));
  const give = (kind: string, name: string, content: object) =>
    host.create({ apiVersion: 'v1', kind, metadata: { namespace: NAMESPACE, name }, ...content });
  const secretsOf = async (prefix: string) =>
    (await host.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace: NAMESPACE }))
      .map(({ metadata }) => metadata.name)
      .filter((name) => name.startsWith(prefix));

  beforeAll(async () => {
    server = await serve(({ url = '' }, response) => response.end(tarballOf(crdEntries(url.slice(1)))));
    home = await makeHome({
      PLANEYARD_BIN_DIR: dirname(programPath('etcd')),
      PLANEYARD_ARTIFACTS: undefined,
    });
    home.env.PLANEYARD_CACHE = join(home.folder, 'cache');
    [etcd] = await Promise.all([TlsEtcd.start(programPath('etcd')), home.must(['up'])]);
    host = shared.host = await home.clientOf('planeyard-local');
    await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
    [plain, own] = [new Instance(host, 'plain'), new Instance(host, 'own-karmada')];
    await host.apply(plain.manifest({ crdTarball: { httpSource: { url: `${server.origin}/first` } } }));
    const endpoints = [`https://127.0.0.1:${etcd.ports[0]}`];
    await host.apply(
      own.manifest({
        crdTarball: { configMapRef: { name: 'crds' } },
        customCertificate: { apiServerCACert: { name: 'my-ca' }, leafCertValidityDays: 2 },
        components: { etcd: { external: { endpoints, secretRef: { name: 'my-etcd' } } } },
      }),
    );
  });
  afterAll(async () => {
    for (const client of clients) client.close();
    await home?.dispose();
    await Promise.all([etcd?.stop(), server?.close()]);
  });

  test('a state Secret that its author wrote removes nothing outside the namespace', async () => {
    const labels = { 'planeyard.dev/id': '0123456789abcdef' };
    const victim = { apiVersion: 'v1', kind: 'Namespace', name: 'victim' };
    await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: victim.name, labels } });
    const entry = { ...victim, target: 'host', namespace: NAMESPACE, part: 'authorities', depth: 0 };
    const state = JSON.stringify({ formatVersion: 1, inventory: [entry], facts: {} });
    const own = { ...labels, [INSTANCE_LABEL]: 'forged', [NAMESPACE_LABEL]: NAMESPACE };
    const metadata = { namespace: NAMESPACE, name: 'forged-karmada-state', labels: own };
    await give('Secret', metadata.name, { metadata, data: dataOfSecret({ 'state.json': state }) });
    const forged = new Instance(host, 'forged');
    await host.apply(forged.manifest({ crdTarball: { configMapRef: { name: 'none' } } }));
    await forged.until({ id: labels['planeyard.dev/id'] });
    await forged.untilParts('authorities');
    await host.delete(forged.ref);
    await eventually(async () => expect(await forged.get()).toBeUndefined());
    expect(await host.get(victim)).toMatchObject({ status: { phase: 'Active' } });
  });

  describe('refusals', () => refusalCases(shared));
  describe('before a takeover', () => takeoverCases(shared));
  describe('parity', () => parityCases(shared));

  test('names what the user has yet to supply, and carries on once it is there', async () => {
    const waitsFor = (name: string) => ({ state: 'Waiting', message: expect.stringContaining(name) });
    await own.until({
      ready: { status: 'False', reason: 'Progressing' },
      parts: {
        authorities: waitsFor('my-ca'),
        'external-etcd': waitsFor('my-etcd'),
        'crd-tarball': waitsFor('crds'),
      },
    });
    const authority = await createAuthority({ commonName: 'mine', algorithm: 'ECDSA-P256' });
    const asData = ({ cert, key }, more = {}) => ({
      data: dataOfSecret({ 'tls.crt': cert, 'tls.key': key, ...more }),
    });
    await give('Secret', 'my-ca', asData(authority));
    await give(
      'Secret',
      'my-etcd',
      asData(await etcd.certificateOf('hub'), { 'ca.crt': etcd.authority.cert }),
    );
    await give('ConfigMap', 'crds', {
      binaryData: { 'crds.tar.gz': tarballOf(crdEntries('own')).toString('base64') },
    });
    const { id } = await own.untilParts(...IN_HUB);

    const ownHub = await hubOf(own);
    expect(ownHub.connection.ca).toBe(authority.cert);
    expect(JSON.stringify(await ownHub.get(crdRef))).toContain('"description":"own"');
    expect((await processesIn(home, id)).map(({ name }) => name)).not.toContain('etcd');
  });

  test('goes on with a setting that it cannot honour, and names it', async () => {
    const before = await own.secret('cert');
    await own.change({
      customCertificate: { apiServerCACert: { name: 'another-ca' } },
      components: { karmadaAPIServer: { certSANs: ['https://hub.test'] } },
    });
    const { conditions } = await own.untilParts('ignored-settings', ...IN_HUB);
    expect(conditions.find(({ type }) => type === 'Unsupported').message).toMatch(
      /certSANs\[0\] is ignored.*apiServerCACert is ignored/,
    );
    expect(await own.secret('cert')).toEqual(before);
  });

  test("gives a flag the key that it names by karmada-operator's path", async () => {
    const extraArgs = { 'kubelet-certificate-authority': '/etc/karmada/pki/ca.crt' };
    await own.change({ components: { karmadaAPIServer: { extraArgs } } });
    await own.untilParts('files', 'kube-apiserver', ...IN_HUB);
  });

  test('leaves last as long as the spec says, and status shows the expiry', async () => {
    const expiry = Date.parse(new X509Certificate((await own.secret('cert'))['apiserver.crt']).validTo);
    expect((expiry - Date.now()) / DAY_MS).toBeCloseTo(2, 1);
    const first = Date.parse((await own.get()).status.certificateExpiry);
    expect(first).toBeLessThanOrEqual(expiry);
    expect((first - Date.now()) / DAY_MS).toBeCloseTo(2, 1);
  });

  test('is not Ready without the programs, and names one', async () => {
    await plain.untilParts(...IN_HUB);
    hub = await hubOf(plain);
    await plain.until({
      ready: { status: 'False', reason: 'Failed', message: expect.stringMatching(/karmada-.*BIN_DIR/s) },
      url: hub.connection.server,
      kubernetesVersion: 'v1.34.3',
      apiServerService: { name: 'plain-karmada-apiserver' },
      secretRef: { namespace: NAMESPACE, name: 'plain-karmada-admin-config' },
    });
  });

  test("writes back what karmada-operator's clients edit in place", async () => {
    expect(await plain.get()).toMatchObject({
      metadata: { finalizers: ['operator.karmada.io/finalizer'], labels: { [KEEP_LABEL]: 'false' } },
      spec: {
        components: {
          etcd: { local: {} },
          karmadaAPIServer: { serviceType: 'ClusterIP' },
          karmadaScheduler: { priorityClassName: 'system-node-critical' },
        },
      },
    });
    expect((await own.get()).spec.components.etcd).not.toHaveProperty('local');
  });

  test("has karmada-operator's Secrets", async () => {
    const etcdKeys = pairs('etcd-ca', 'etcd-server', 'etcd-client');
    const keys = {
      cert: [...pairs('ca', 'apiserver', 'karmada', 'front-proxy-ca', 'front-proxy-client'), ...etcdKeys],
      'etcd-cert': etcdKeys,
      'webhook-cert': pairs('tls'),
    };
    for (const [suffix, expected] of Object.entries(keys))
      expect(Object.keys(await plain.secret(suffix))).toEqual(expect.arrayContaining(expected));
    for (const component of ['kube-controller-manager', ...ALWAYS_RUN])
      expect(Object.keys(await plain.secret(`${component}-config`))).toContain('karmada.config');
    const admin = parseKubeconfig((await plain.secret('admin-config'))['karmada.config'], 'admin');
    expect(admin.contexts).toMatchObject([{ name: 'karmada-admin@karmada-apiserver' }]);
    const { metadata } = await host.get(coreRef('Secret', 'plain-karmada-cert', NAMESPACE));
    expect(metadata.labels).toMatchObject({ 'app.kubernetes.io/managed-by': 'karmada-operator' });
  });

  test('points admission and conversion at its own webhook, whatever the tarball says', async () => {
    const { conversion } = (await hub.get(crdRef)).spec;
    const { url, caBundle } = conversion.webhook.clientConfig;
    expect(url).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/convert$/);
    expect(atob(caBundle)).toBe(hub.connection.ca);
    expect((await (await hubOf(own)).get(crdRef)).spec.conversion.webhook.clientConfig.url).not.toBe(url);
    expect((await hub.get({ ...crdRef, name: 'works.work.karmada.io' })).spec.conversion.strategy).toBe(
      'None',
    );

    for (const [kind, name, verb, count] of [
      ['MutatingWebhookConfiguration', 'mutating-config', 'mutate', 8],
      ['ValidatingWebhookConfiguration', 'validating-config', 'validate', 14],
    ] as const) {
      const { webhooks } = await hub.get({ apiVersion: ADMISSION, kind, name });
      expect(webhooks).toHaveLength(count);
      expect(webhooks[0]).toMatchObject({
        name: 'propagationpolicy.karmada.io',
        failurePolicy: 'Fail',
        clientConfig: { url: url.replace('convert', `${verb}-propagationpolicy`), caBundle },
        rules: [{ apiGroups: ['policy.karmada.io'], resources: ['propagationpolicies'] }],
      });
    }
  });

  test.for([
    ['system:karmada:scheduler', 'patch', 'work.karmada.io', 'resourcebindings', true],
    ['system:karmada:scheduler', 'get', '', 'secrets', false],
    ['system:karmada:webhook', 'get', '', 'secrets', false],
    ['system:karmada:aggregated-apiserver', 'list', '', 'secrets', true],
    ['system:karmada:aggregated-apiserver', 'delete', '', 'secrets', false],
    ['system:karmada:search', 'get', '', 'secrets', false],
    ['system:admin', 'get', 'cluster.karmada.io', 'clusters/proxy', true],
    ['newcomer', 'create', 'certificates.k8s.io', 'certificatesigningrequests', true],
    ['newcomer', 'create', 'certificates.k8s.io', 'certificatesigningrequests/clusteragent', true],
  ] as const)('%s may %s %s %s: %s', async ([user, verb, group, path, allowed]) => {
    const [resource, subresource] = path.split('/');
    const groups = user === 'newcomer' ? ['system:bootstrappers:karmada:default-cluster-token'] : [];
    const { status } = await hub.create({
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      metadata: {},
      spec: { user, groups, resourceAttributes: { verb, group, resource, subresource } },
    });
    expect(status.allowed).toBe(allowed);
  });

  test('lets anyone read cluster-info, and nothing else', async () => {
    const anonymous = connect({ server: hub.connection.server, ca: hub.connection.ca });
    const path = '/api/v1/namespaces/kube-public/configmaps';
    expect((await anonymous.request({ path: `${path}/cluster-info` })).data.kubeconfig).toContain(
      hub.connection.server,
    );
    await expect(anonymous.request({ path })).rejects.toThrow(/forbidden/);
  });

  test("the instances do not accept each other's administrators", async () => {
    const { cert, key } = (await hubOf(own)).connection;
    await expect(connect({ ...hub.connection, cert, key }).request({ path: '/api' })).rejects.toThrow(
      /Unauthorized/,
    );
  });

  test('a newer tarball updates the CRDs and keeps their conversion, and Ready is stamped anew', async () => {
    const [before, { spec }] = await Promise.all([plain.ready(), hub.get(crdRef)]);
    await plain.change({ crdTarball: { httpSource: { url: `${server.origin}/second` } } });
    await plain.untilParts('crds', 'upgrade-order');
    expect((await hub.get(crdRef)).spec).toMatchObject({
      conversion: spec.conversion,
      versions: [{ schema: { openAPIV3Schema: { description: 'second' } } }],
    });
    expect(Date.parse((await plain.ready()).lastTransitionTime)).toBeGreaterThan(
      Date.parse(before.lastTransitionTime),
    );
    expect(server.asked).toEqual(['/first', '/second']);
  });

  test('a new SAN waits while suspended, and is then served under the same CA', async () => {
    const namesIn = async () =>
      new X509Certificate((await plain.secret('cert'))['apiserver.crt']).subjectAltName;
    await plain.change({
      suspend: true,
      components: { karmadaAPIServer: { certSANs: ['hub.example.com'] } },
    });
    await expect.poll(() => plain.ready(), PATIENTLY).toMatchObject({ reason: 'Suspended' });
    expect(await namesIn()).not.toContain('hub.example.com');

    await plain.change({ suspend: false });
    const byName = connect({ ...hub.connection, tlsServerName: 'hub.example.com' });
    expect(await eventually(() => byName.get(crdRef))).toBeDefined();
  });

  test("deletion leaves the user's objects, and the root keys of data that stays", async () => {
    const {
      spec,
      status: { id },
    } = await own.get();
    const kept = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'kept' }, data: { a: 'Yg==' } };
    await (await hubOf(own)).create(kept);
    await home.must(['delete', 'karmada/own-karmada', '-n', NAMESPACE]);
    expect(await processesIn(home, id)).toEqual([]);
    expect(await secretsOf('own-')).toEqual(['own-karmada-roots', 'own-karmada-state']);
    expect(await secretsOf('my-')).toEqual(['my-ca', 'my-etcd']);
    await plain.untilParts(...IN_HUB);

    await host.apply(own.manifest(spec));
    await own.untilParts('api', 'admin-kubeconfig');
    expect(await (await hubOf(own)).get(coreRef('Secret', 'kept'))).toMatchObject(kept);
  });

  test('disable-cascading-deletion keeps everything, for the next instance of that name', async () => {
    const { spec, status } = await plain.get();
    const secrets = await secretsOf('plain-');
    await host.patch(plain.ref, { metadata: { labels: { [KEEP_LABEL]: 'true' } } });
    await home.must(['delete', 'karmada/plain', '-n', NAMESPACE]);
    expect(await secretsOf('plain-')).toEqual(secrets);
    expect(await hub.get(crdRef)).toBeDefined();

    await host.apply(plain.manifest(spec));
    expect(await plain.untilParts(...IN_HUB)).toMatchObject({ id: status.id, url: status.url });
  });

  test('deletion waits while suspended, and then leaves nothing', async () => {
    const { id } = (await plain.get()).status;
    await plain.change({ suspend: true });
    await host.delete(plain.ref);
    await expect
      .poll(() => plain.ready(), PATIENTLY)
      .toMatchObject({ reason: 'Deleting', message: expect.stringContaining('spec.suspend') });
    expect(await hub.get(crdRef)).toBeDefined();

    await plain.change({ suspend: false });
    await expect.poll(() => plain.get(), PATIENTLY).toBeUndefined();
    expect(await secretsOf('plain-')).toEqual([]);
    expect(await processesIn(home, id)).toEqual([]);
    expect(existsSync(join(home.path, 'planes', id))).toBe(false);
  });
});
