import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { groupOf } from '../../../src/apis/catalog.ts';
import { planeSpecOf } from '../../../src/apis/control-plane/control-plane.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';
import { Graph } from '../../../src/engine/graph.ts';
import { dryRun } from '../../../src/parts/dry-run.ts';
import { UserSettings } from '../../../src/parts/settings.ts';
import { addPlane } from '../../../src/plane/assemble.ts';
import { etcdProgram } from '../../../src/plane/kubernetes/programs.ts';
import { argumentsOf, filesOf, port } from '../../../src/runtime/component.ts';
import { record } from './recorder.ts';

const planeOf = (spec: object) => ({
  ...CONTROL_PLANE,
  metadata: { name: 'a' },
  spec: { type: 'k8s', ...spec },
});
const withApiServer = (apiServer: object, spec = {}) => planeOf({ components: { apiServer }, ...spec });

const argsOf = (component) =>
  argumentsOf(component, {
    filesFolder: '',
    dataFolder: '',
    bindHost: '',
    memberName: '',
    port: (name) => component.ports[name],
    memberUrl: () => '',
  });

async function componentOf(plane: object, name = 'kube-apiserver') {
  return Object.values((await record(plane, true)).components).find((it) => it.name === name)!;
}

async function problemsOf(object, previous?: object, policy = OPEN_POLICY) {
  return (await groupOf(object)!.load()).validate!(
    object,
    { policy, client: { get: async () => undefined } },
    previous,
  );
}

describe('flags', () => {
  test('take numbers, booleans and lists, and a file by its name', async () => {
    const extraArgs = {
      v: 2,
      profiling: true,
      audience: ['a', 1],
      pair: 'file:x,file:y.key:host',
      url: 'file:///etc/x',
    };
    const files = { x: { text: '1' }, 'y.key': { text: '2' }, unnamed: { text: '3' } };
    const component = await componentOf(withApiServer({ extraArgs, files, omitArgs: ['allow_privileged'] }));
    const args = argsOf(component);
    expect(args).toEqual(
      expect.arrayContaining([
        '--v=2',
        '--profiling=true',
        '--audience=a',
        '--audience=1',
        '--pair=/files/x,/files/y.key:host',
        '--url=file:///etc/x',
      ]),
    );
    expect(args.filter((arg) => /profiling=false|privileged/.test(arg))).toEqual([]);
    expect(filesOf(component).flatMap(({ folder, key }) => (folder ? [key] : []))).toEqual(
      Object.keys(files),
    );
  });

  test('reach the program as they were written, whatever they hold', () => {
    const value = fc.oneof(
      fc.string().filter((text) => !text.includes('file:')),
      fc.integer(),
      fc.boolean(),
    );
    const flags = fc.dictionary(fc.stringMatching(/^x[a-z]{1,5}$/), fc.oneof(value, fc.array(value)));
    fc.assert(
      fc.property(flags, (extraArgs) => {
        const { component, secret } = new UserSettings({ extraArgs }).applyTo({
          name: 'c',
          flags: { own: '1' },
        });
        const given = Object.entries(extraArgs).flatMap(([flag, values]) =>
          [values].flat().map((it) => `--${flag}=${it}`),
        );
        expect({ args: argsOf(component), secret }).toEqual({ args: ['--own=1', ...given] });
      }),
      { seed: 1 },
    );
  });

  test.each([
    ['k8s', { 'authorization-config': '/a' }, /authorization-mode/],
    ['k8s', { authorization_config: '/a' }, /authorization-mode/],
    ['k8s', { 'service-account-signing-endpoint': '@a' }, /service-account-(signing-)?key-file/],
    ['k8s', { 'disable-admission-plugins': 'NodeRestriction' }, /enable-admission-plugins/],
    ['k8s', { 'endpoint-reconciler-type': 'lease' }, /advertise-address/],
    [
      'karmada',
      { 'enable-admission-plugins': 'ServiceAccount' },
      /disable-admission-plugins.*ServiceAccount/,
    ],
  ])('of a %s plane give way to %o', async (type, extraArgs, gone) => {
    const has = async (apiServer: object) =>
      argsOf(await componentOf(withApiServer(apiServer, { type }))).some((arg) => gone.test(arg));
    expect([await has({}), await has({ extraArgs })]).toEqual([true, false]);
  });

  test.each([
    [{}, false],
    [{ extraArgs: { 'anonymous-auth': true } }, false],
    [{ extraArgs: { anonymous_auth: 'False' } }, true],
    [{ extraArgs: { 'authorization-mode': 'AlwaysAllow' } }, true],
    [{ omitArgs: ['authorization-mode'] }, true],
    [
      {
        extraArgs: { 'authentication-config': 'file:a' },
        files: { a: { text: 'anonymous: {enabled: false}' } },
      },
      true,
    ],
    [{ extraArgs: { 'authentication-config': 'file:a' }, files: { a: { text: 'jwt: []' } } }, false],
  ])('%o has the API server probed with a certificate: %s', async (apiServer, expected) => {
    expect((await componentOf(withApiServer(apiServer))).probe.client !== undefined).toBe(expected);
  });

  test("keep the plane's CA and the operator's name beside the user's certificates", async () => {
    const extraArgs = {
      'client-ca-file': 'file:ca',
      'requestheader-client-ca-file': 'file:ca',
      'tls-sni-cert-key': 'file:ca,file:ca',
    };
    const component = await componentOf(withApiServer({ extraArgs, files: { ca: { text: 'theirs' } } }));
    const [clients, proxies] = ['client-ca-file', 'requestheader-client-ca-file'].map(
      (flag) => component.flags[flag].content,
    );
    for (const bundle of [clients, proxies]) expect(bundle).toMatch(/^-----BEGIN [^]*-----\ntheirs$/);
    expect(clients).not.toBe(proxies);
    expect(argsOf(component).filter((arg) => arg.includes('sni'))).toEqual([
      '--tls-sni-cert-key=/k8s-certs/apiserver.crt,/k8s-certs/apiserver.key:kubernetes',
      '--tls-sni-cert-key=/files/ca,/files/ca',
    ]);
  });

  test("reach Karmada's, OCM's and vcluster's own components", async () => {
    const settings = { replicas: 2, extraArgs: { v: 3 }, featureGates: { A: true } };
    const karmada = planeOf({ type: 'karmada', karmada: { components: { aggregatedApiServer: settings } } });
    const aggregated = await componentOf(karmada, 'karmada-aggregated-apiserver');
    expect(aggregated.replicas).toBe(2);
    expect(argsOf(aggregated).slice(-2)).toEqual(['--feature-gates=A=true', '--v=3']);

    const ocm = planeOf({
      type: 'ocm',
      ocm: { featureGates: { ClusterProfile: true }, components: { registrationController: settings } },
    });
    const registration = await componentOf(ocm, 'cluster-manager-registration-controller');
    expect(registration).toMatchObject({ replicas: 2, exclusive: false });
    expect(argsOf(registration).join(' ')).toMatch(
      /election=false .*--feature-gates=\S*ClusterProfile=true\S*,A=true .*--v=3/,
    );

    const syncer = { env: [{ name: 'DEBUG', value: 'true' }], sidecars: [{ name: 's' }] };
    expect(
      await componentOf(planeOf({ type: 'vcluster', components: { syncer } }), 'vcluster'),
    ).toMatchObject({
      env: { DEBUG: 'true', VCLUSTER_NAME: 'vcluster' },
      pod: { sidecars: [{ name: 's' }] },
    });
  });
});

test('a new Secret changes the digest of no other setting', () => {
  const sources = { read: () => 'secret', contents: {}, salt: 'salt' };
  const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }];
  const before = new UserSettings({ extraArgs: { v: 2 } }).digests;
  const after = new UserSettings({ extraArgs: { v: 2 }, env }, sources).digests;
  expect(after).toMatchObject(before);
  expect(new UserSettings({ env }, { ...sources, salt: 'other' }).digests['variable A']).not.toBe(
    after['variable A'],
  );
});

describe('admission', () => {
  const secretKeyRef = { name: 's', key: 'k' };

  test.each([
    [{ extraArgs: { '--v': 2 } }, /extraArgs.--v: write the name of a flag without its dashes/],
    [{ extraArgs: { v: null } }, /extraArgs.v: .*omitArgs/],
    [{ extraArgs: { v: [{}] } }, /extraArgs.v: must be a string/],
    [{ extraArgs: { etcd_prefix: '/a' } }, /extraArgs.etcd_prefix: planeyard sets this flag/],
    [
      { extraArgs: { 'tls-cert-file': '/a' } },
      /tls-cert-file: would lock the operator out; .*tls-sni-cert-key/,
    ],
    [{ extraArgs: { 'client-ca-file': '/a' } }, /client-ca-file: would lock the operator out; .*file:NAME/],
    [{ extraArgs: { a: 'file:constructor' } }, /extraArgs.a: names file:constructor/],
    [{ extraArgs: { a: '$(A)' }, env: [{ name: 'A', valueFrom: { secretKeyRef } }] }, /on a command line/],
    [{ extraArgs: { 'etcd-certfile': [] } }, /extraArgs.etcd-certfile: has no value/],
    [{ omitArgs: ['service-account-issuer'] }, /omitArgs\[0\]: the plane cannot work without/],
    [{ omitArgs: ['feature-gates'], featureGates: { A: true } }, /omitArgs\[0\]: .*leave out featureGates/],
    [{ omitArgs: ['client-ca-file'] }, /omitArgs\[0\]: the plane cannot work without/],
    [{ omitArgs: ['v'], extraArgs: { v: 1 } }, /omitArgs\[0\]: v is in extraArgs too/],
    [{ files: { '../a': { text: '' } } }, /must be a plain file name/],
    [{ files: { a: { text: '', secretKeyRef } } }, /files.a: needs exactly one/],
    [{ env: [{ name: 'POD_NAME', value: 'a' }] }, /env\[0\].name: planeyard decides POD_NAME/],
    [{ env: [{ name: 'A', valueFrom: {} }] }, /env\[0\].valueFrom: needs exactly one/],
  ])('refuses %o', async (apiServer, problem) => {
    expect(await problemsOf(withApiServer(apiServer))).toEqual([expect.stringMatching(problem)]);
  });

  test.each([
    ['/healthz,/readyz,/livez,/metrics', 0],
    [['/metrics', '/healthz'], 0],
    ['/metrics', 1],
  ])('takes always-allowed paths %s only with the health check among them', async (paths, count) => {
    const controllerManager = { extraArgs: { 'authorization-always-allow-paths': paths } };
    expect(await problemsOf(planeOf({ components: { controllerManager } }))).toHaveLength(count);
  });

  test('lets a plane keep a flag that it already works with', async () => {
    const plane = withApiServer({ extraArgs: { 'client-ca-file': '/a' } });
    expect(await problemsOf(plane, plane)).toEqual([]);
    expect(await problemsOf(plane, withApiServer({}))).toHaveLength(1);
  });

  test('looks at every component, wherever it stands in the spec', async () => {
    const etcd = { env: [{ name: 'ETCD_WAL_DIR', value: '/a' }] };
    const plane = planeOf({
      type: 'ocm',
      components: { etcd },
      ocm: { components: { workWebhook: { extraArgs: { port: 1 } } } },
    });
    expect((await problemsOf(plane)).map((problem) => problem.split(':')[0])).toEqual([
      'spec.ocm.components.workWebhook.extraArgs.port',
      'spec.components.etcd.env[0].name',
    ]);
  });

  test("keeps other programs from a shared store's credentials", async () => {
    const apiServer = {
      sidecars: [],
      extraVolumes: [],
      env: [
        { name: 'LD_PRELOAD', value: 'a' },
        { name: 'GOGC', value: '1' },
      ],
    };
    const problems = await problemsOf(withApiServer(apiServer, { backend: 'shared' }));
    expect(problems.map((problem) => /apiServer\.(\S+): is not allowed/.exec(problem)?.[1])).toEqual([
      'sidecars',
      'extraVolumes',
      'env[0]',
    ]);
  });

  test("keeps a Karmada to its own namespace's Secrets, and a pool to named ones", async () => {
    const files = { a: { secretKeyRef: { ...secretKeyRef, namespace: 'other' } } };
    const karmada = {
      ...KARMADA,
      metadata: { name: 'k', namespace: 'own' },
      spec: { components: { etcd: {}, karmadaWebhook: { files } } },
    };
    expect(await problemsOf(karmada)).toEqual([]);
    expect(await problemsOf(karmada, undefined, { ...OPEN_POLICY, secretNamespaces: [] })).toEqual([
      expect.stringContaining(
        'spec.components.karmadaWebhook.files.a.secretKeyRef.namespace: is another namespace',
      ),
    ]);
    expect(await problemsOf(withApiServer({ files: { a: { secretKeyRef } } }, { pool: 'p' }))).toEqual([
      expect.stringContaining('secretKeyRef.namespace: is needed in a pool'),
    ]);
  });
});

test('features add to the API server side by side', async () => {
  const tunnel = {
    ports: { agents: 8132 },
    prepare: (_, { endpoint }) => ({
      flags: (use) => ({ 'tunnel-port': String(use(endpoint).otherPorts.agents.internal.port) }),
      files: () => [{ ref: 'file', secret: 's', key: 'k', content: '' }],
      sidecars: () => [{ program: etcdProgram(), flags: { listen: port('agents') } }],
    }),
  };
  const spec = planeSpecOf(planeOf({ type: 'karmada' }));
  const graph = new Graph();
  addPlane(graph, { ...spec, features: [...spec.features, tunnel] });
  const { components, objects } = await dryRun(graph, { facts: {}, onPods: true });
  const apiServer = components.get('kube-apiserver');
  expect(argsOf(apiServer)).toEqual(
    expect.arrayContaining(['--tunnel-port=8132', '--max-requests-inflight=1500']),
  );
  expect(apiServer).toMatchObject({
    ports: { agents: 8132 },
    files: [{ key: 'k' }],
    sidecars: [{ program: { name: 'etcd' } }],
  });
  expect(objects.get('Service a')[0].map(({ name }) => name)).toEqual(['https', 'agents']);
});
