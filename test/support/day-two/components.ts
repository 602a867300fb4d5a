import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, type TestAPI, type TestContext } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { createAuthority, issueLeaf } from '../../../src/pki/certificates.ts';
import { ROOT } from '../bundle.ts';
import { succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { configMap } from '../hooks.ts';
import { startIssuer } from '../oidc.ts';
import { untilDefaultAccount } from './cases.ts';
import { connectionIn, type Place, Plane, statusFor, steadily } from './place.ts';

// Flags, files, variables and prepared namespaces, as both runtimes must serve them.

const PATIENT = ['--timeout', '280s'];

async function applied(place: Place, name: string, file: string) {
  await place.home.must(['apply', '-f', join(ROOT, file), ...PATIENT]);
  const plane = new Plane(place, name);
  await plane.must('ctx');
  return plane;
}

const manifest = (name: string) => `test/fixtures/manifests/${name}.yaml`;

async function idsOf(plane: Plane, program: string) {
  return (await plane.running()).filter((it) => it.program === program).map(({ id }) => id);
}

/** Who the plane takes the bearer of a token or a certificate for. */
async function whoIs(plane: Plane, credential: object) {
  const { server, ca } = connectionIn(await plane.must('kubeconfig'));
  const client = new KubeClient({ server, ca, ...credential });
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  return client
    .request<any>({ method: 'POST', path, body })
    .then(
      ({ status }) => status.userInfo,
      ({ code }) => code,
    )
    .finally(() => client.close());
}

async function refusesAnonymous(place: Place) {
  const plane = await applied(place, 'no-anonymous', manifest('anonymous-auth'));
  const { server, ca } = (await plane.client()).connection;
  expect(await statusFor({ server, ca }, '/readyz')).toBe(401);
  const before = await plane.running();
  await place.killOperator();
  await plane.must('restart', 'kube-controller-manager', ...PATIENT);
  const replaced = (await plane.running()).filter(({ id }) => !before.some((it) => it.id === id));
  expect(replaced.map(({ program }) => program)).toEqual(['kube-controller-manager']);
  await plane.must('delete');
}

async function takesAuthorizationConfig(place: Place) {
  const plane = await applied(place, 'authz', manifest('authorization-config'));
  const { server, ca } = (await plane.client()).connection;
  expect(await statusFor({ server, ca })).toBe(403);
  const description = await plane.must('describe', '--verbose');
  expect(description).toMatch(/authorization-config=\S*\/files\/authz\.yaml/);
  expect(description).not.toContain('authorization-mode');
  await plane.must('delete');
}

async function takesTwoIssuers(place: Place) {
  const tokenOf = async (plane: Plane) =>
    succeeded(await place.home.kubectl(['--context', plane.name, 'create', 'token', 'default'])).trim();
  const issuerOf = (token: string) =>
    JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString()).iss;
  const original = await Plane.create(place, 'issuers');
  await untilDefaultAccount(await original.client());
  const earlier = await tokenOf(original);
  const plane = await applied(place, 'issuers', manifest('two-issuers'));
  // A node port may lead to the old pod for a moment after the roll.
  await eventually(async () => issuerOf(await tokenOf(plane))).toBe('https://issuer.example.com');
  const tokens = [earlier, await tokenOf(plane)];
  expect(tokens.map(issuerOf)).toEqual([
    'https://kubernetes.default.svc.cluster.local',
    'https://issuer.example.com',
  ]);
  for (const token of tokens)
    expect(await whoIs(plane, { token })).toMatchObject({
      username: 'system:serviceaccount:default:default',
    });
  const description = await plane.must('describe', '--verbose');
  expect(description).toContain('v=2');
  expect(description).not.toContain('enable-bootstrap-token-auth=');
  await plane.must('delete');
}

async function usesPreparedNamespace(place: Place) {
  const { host } = place;
  const namespace = { apiVersion: 'v1', kind: 'Namespace', name: 'team-system' };
  const plane = await applied(place, 'team', manifest('precreated-namespace'));
  const own = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: namespace.name, name: 'scheduler-kubeconfig' },
  };
  const secret = await host.create(own);
  // The user's Secret has a name that the scheduler would need.
  await plane.apply({ backend: 'shared', workloads: true }, '--no-wait');
  await plane.until('Stalled', { reason: 'NotOurs' });

  await plane.must('delete', ...PATIENT);
  const { metadata, status } = await host.get<any>(namespace);
  expect(status.phase).toBe('Active');
  expect(JSON.stringify([metadata.labels, metadata.annotations, metadata.ownerReferences])).not.toMatch(
    /planeyard|pod-security|ControlPlane/,
  );
  const left = [
    'get',
    'secrets,services,deployments,pods,resourcequotas',
    '-n',
    namespace.name,
    '-o',
    'name',
  ];
  expect(succeeded(await place.home.kubectl(['--context', place.context, ...left])).split('\n')).toEqual([
    'secret/scheduler-kubeconfig',
    'resourcequota/q',
    '',
  ]);
  expect(await host.get(refOf(own))).toEqual(secret);
  await host.delete(namespace);
}

async function auditsAndKeepsServing(place: Place) {
  const plane = await applied(place, 'audited', 'examples/components/audit.yaml');
  const client = await plane.client();
  await client.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: 'default', name: 'watched' },
  });
  await eventually(() => plane.must('logs', 'kube-apiserver')).toMatch(
    /"audit\.k8s\.io\/v1".*"name":"watched"/,
  );

  const { spec } = await place.host.get<any>(plane.ref);
  const { extraArgs, files } = spec.components.apiServer;
  const edit = (apiServer: object, ...flags: string[]) =>
    plane.apply({ components: { apiServer: { extraArgs, files, ...apiServer } } }, ...flags);
  const before = await idsOf(plane, 'kube-apiserver');
  const stop = steadily(() => client.request({ path: '/api/v1/namespaces', timeoutMs: 30_000 }));

  expect(await edit({ files: {} })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('extraArgs.audit-policy-file: names file:policy.yaml'),
  });
  await edit({ files: { 'policy.yaml': { secretKeyRef: { name: 'absent', key: 'policy' } } } }, '--no-wait');
  await plane.until('Ready', {
    status: 'False',
    message: expect.stringMatching(
      /file policy\.yaml waits for the key "policy" of Secret audited-system\/absent/,
    ),
  });
  await edit({ files: { 'policy.yaml': { text: 'kind: Nonsense' } } }, '--no-wait');
  await plane.until('Stalled', { message: expect.stringMatching(/change to --audit-policy-file\.$/) });
  expect(await plane.run('kubeconfig')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('audited'),
  });

  succeeded(await edit({}));
  await eventually(() => idsOf(plane, 'kube-apiserver')).toEqual(before);
  const { served, failures } = await stop();
  expect({ failures, served: served.length > 0 }).toEqual({ failures: [], served: true });
  await eventually(async () =>
    (await plane.status()).record.inventory.filter(({ name }) => name.includes('-files')),
  ).toHaveLength(1);
  await plane.must('delete');
}

async function signsInByOidc(place: Place, { onTestFinished }: TestContext) {
  const issuer = await startIssuer(place.ownAddress);
  onTestFinished(issuer.close);
  const example = (await readFile(join(ROOT, 'examples/components/oidc.yaml'), 'utf8')).replace(
    /( +)url: .*/,
    (_, indent) => `${indent}url: ${issuer.url}\n${indent}certificateAuthority: ${JSON.stringify(issuer.ca)}`,
  );
  await place.home.must(['apply', '-f', '-', ...PATIENT], { input: example });
  const plane = new Plane(place, 'oidc');
  const tokenFor = (aud: string) => ({
    token: issuer.tokenOf({ aud, email: 'a@example.com', groups: ['dev'] }),
  });
  const user = { username: 'a@example.com', groups: ['oidc:dev', 'system:authenticated'] };
  await eventually(() => whoIs(plane, tokenFor('kubernetes'))).toMatchObject(user);
  expect(await whoIs(plane, tokenFor('other'))).toBe(401);

  const source = await place.host.get<any>(refOf(configMap('sign-in', {}, 'default')));
  const before = await idsOf(plane, 'kube-apiserver');
  await place.host.patch(refOf(source), {
    data: { 'config.yaml': source.data['config.yaml'].replace('[kubernetes]', '[other]') },
  });
  await eventually(() => whoIs(plane, tokenFor('other'))).toMatchObject(user);
  await eventually(async () => (await idsOf(plane, 'kube-apiserver')).includes(before[0])).toBe(false);
  await plane.must('delete');
  await place.host.delete(refOf(source));
}

async function carriesFiles(place: Place) {
  const { host, home } = place;
  const [algorithm, namespace] = ['ECDSA-P256', 'carrier-system'] as const;
  const ca = await createAuthority({ commonName: 'company', algorithm });
  const visitor = await issueLeaf(ca, {
    commonName: 'visitor',
    usages: ['client'],
    algorithm,
    lifetimeMs: 3_600_000,
  });
  const original = await Plane.create(place, 'carrier');
  const sourceOf = (namespace: string, memory: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name: 'inputs' },
    stringData: { ca: ca.cert, memory },
  });
  await host.create(sourceOf(namespace, '1234MiB'));
  const apiServer = {
    extraArgs: { 'client-ca-file': 'file:ca.crt' },
    files: { 'ca.crt': { secretKeyRef: { name: 'inputs', key: 'ca' } } },
    env: [{ name: 'GOMEMLIMIT', valueFrom: { secretKeyRef: { name: 'inputs', key: 'memory' } } }],
  };
  succeeded(await original.apply({ components: { apiServer } }));

  const limitOf = async (plane: Plane) => {
    const metrics = await (await plane.client()).request<string>({ path: '/metrics' });
    return Number(/^go_gc_gomemlimit_bytes (.*)$/m.exec(metrics)?.[1]) / 2 ** 20;
  };
  const expectInputs = async (plane: Plane) => {
    await plane.must('ctx');
    await eventually(() => whoIs(plane, visitor)).toMatchObject({ username: 'visitor' });
    await eventually(() => limitOf(plane)).toBe(1234);
    expect(JSON.stringify(await plane.status()) + (await plane.must('describe', '--verbose'))).not.toContain(
      '1234MiB',
    );
  };
  await expectInputs(original);

  const file = join(home.folder, 'carrier.backup');
  await original.must('backup', '--to', file);
  await original.must('clone', 'carrier-clone', ...PATIENT);
  await original.must('delete');
  const [clone, restored] = [new Plane(place, 'carrier-clone'), new Plane(place, 'carrier-restored')];
  await expectInputs(clone);
  await clone.until('FilesRestored', { message: expect.stringContaining('carrier-clone-system/inputs') });
  await host.create(sourceOf('carrier-clone-system', '999MiB'));
  await eventually(() => limitOf(clone)).toBe(999);
  await clone.must('delete');

  await restored.must('restore', '--from', file, '--yes', ...PATIENT);
  await expectInputs(restored);
  await restored.must('delete');
}

export function testComponents(test: TestAPI, place: () => Place) {
  test('is Ready with anonymous requests off, and restarts one component', () => refusesAnonymous(place()));
  test('leaves authorization-mode out for an authorization-config', () => takesAuthorizationConfig(place()));
  test('takes the tokens of two issuers', () => takesTwoIssuers(place()));
  test('uses a namespace that was prepared for it, and leaves it as it was', () =>
    usesPreparedNamespace(place()));
  test('audits by a policy from files, and serves on through bad edits', () =>
    auditsAndKeepsServing(place()));
  test('signs users in by OIDC, and follows the ConfigMap', (context) => signsInByOidc(place(), context));
  test('hands its files and variables on to a clone and a restored plane', () => carriesFiles(place()));
}
