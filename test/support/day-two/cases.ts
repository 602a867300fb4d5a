import { expect } from 'vitest';
import { EtcdClient } from '../../../src/etcd/etcd-client.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { issueLeaf } from '../../../src/pki/certificates.ts';
import { succeeded } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { connectionIn, fingerprintsIn, LONG, type Plane, statusFor, steadily } from './place.ts';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const PUBLISHED = { ...CONFIG_MAP, namespace: 'kube-system', name: 'extension-apiserver-authentication' };
const AUTHORITIES = ['ca.crt', 'front-proxy-ca.crt', 'etcd-ca.crt'];

/** The controller manager makes it after the plane is Ready. */
export function untilDefaultAccount(plane: KubeClient) {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: 'default', name: 'default' };
  return eventually(() => plane.get(account)).toBeDefined();
}

export async function reissuesLeaves(plane: Plane) {
  const [roots, before] = await Promise.all([plane.secret('planeyard-roots'), plane.secret('k8s-certs')]);
  const admin = (await plane.client()).connection;
  expect(await plane.must('rotate')).toMatch(/has new certificates/);

  const after = await plane.secret('k8s-certs');
  expect(await plane.secret('planeyard-roots')).toEqual(roots);
  expect(after['sa.key']).toBe(before['sa.key']);
  expect(after['apiserver.crt']).not.toBe(before['apiserver.crt']);
  expect((await plane.client()).connection.cert).not.toEqual(admin.cert);
  await eventually(() => statusFor(admin)).toBe(200);
  await plane.expectIntact();
}

/** What must hold once a plane's CAs have been replaced. `before` is from `trustOf`. */
export async function expectNewAuthorities(plane: Plane, before: Awaited<ReturnType<typeof trustOf>>) {
  const { roots, admin } = await trustOf(plane);
  for (const key of AUTHORITIES) expect(roots[key]).not.toBe(before.roots[key]);
  for (const key of ['sa.key', 'encryption.key']) expect(roots[key]).toBe(before.roots[key]);
  expect(fingerprintsIn(admin.ca as string)).toEqual(fingerprintsIn(roots['ca.crt']));
  await plane.expectIntact();
  await eventually(() => statusFor({ ...before.admin, ca: admin.ca })).toBe(401);
  const client = await plane.client();
  // A replica that is shutting down puts its CA back, and a later reconcile removes it.
  await eventually(async () => {
    const { data } = await client.get<any>(PUBLISHED);
    return [data['client-ca-file'], data['requestheader-client-ca-file']].map(fingerprintsIn);
  }).toEqual([roots['ca.crt'], roots['front-proxy-ca.crt']].map(fingerprintsIn));
}

export async function trustOf(plane: Plane) {
  return {
    roots: await plane.secret('planeyard-roots'),
    admin: connectionIn(await plane.must('kubeconfig')),
  };
}

/** With a certificate of that CA that lasts a day, so that it cannot be refused for its age alone. */
export async function withLastingAdmin({ roots, admin }: Awaited<ReturnType<typeof trustOf>>) {
  const leaf = await issueLeaf(
    { cert: roots['ca.crt'], key: roots['ca.key'] },
    {
      commonName: 'admin',
      organizations: ['system:masters'],
      usages: ['client'],
      algorithm: 'ECDSA-P256',
      lifetimeMs: 86_400_000,
    },
  );
  return { roots, admin: { ...admin, ...leaf } };
}

export async function rotatesAuthoritiesThroughKills(plane: Plane) {
  const before = await trustOf(plane);
  await plane.must('rotate', '--ca', '--no-wait');
  const stored = async () => JSON.parse((await plane.secret('planeyard-roots'))['rotation.json']).stage;
  for (const stage of ['TrustingBoth', 'Reissuing']) {
    await eventually(stored, { ...LONG, interval: 20 }).toBe(stage);
    await plane.place.killOperator();
  }
  // The same command follows the rotation that is under way, and begins no other.
  expect(await plane.must('rotate', '--ca', '--timeout', '280s')).toMatch(/has new CAs/);
  expect((await plane.status()).rotation).toEqual({ generation: 0, caGeneration: 1 });
  await expectNewAuthorities(plane, before);
}

/** For a plane of Kubernetes 1.33. */
export async function upgrades(plane: Plane) {
  const served = async () => (await (await plane.client()).request<any>({ path: '/version' })).gitVersion;
  expect(await served()).toMatch(/^v1\.33\./);
  const began = Date.now();
  const [store] = (await plane.running()).filter(({ program }) => program === 'etcd');
  expect(await plane.must('upgrade', '--version', '1.34', '--timeout', '280s')).toMatch(
    /runs Kubernetes 1\.34\.3/,
  );
  await eventually(served).toMatch(/^v1\.34\.3/);
  await plane.expectIntact();
  expect(await plane.running()).toContainEqual(store);
  // The reconcile after the one that finds the plane Ready gives the lock back.
  await eventually(async () => (await plane.status()).record.facts.operation).toBeUndefined();
  const { backup } = await plane.status();
  expect(backup.lastSuccess.occasion).toBe('upgrade');
  expect(Date.parse(backup.lastSuccess.time)).toBeGreaterThan(began);
}

/** By the command and by the spec, which leaves the plane serving as it was. */
export async function refusesVersion(plane: Plane, version: string, cause: RegExp) {
  const [before, { versions }] = await Promise.all([plane.running(), plane.status()]);
  const refusal = { code: 1, stderr: expect.stringMatching(cause) };
  expect(await plane.run('upgrade', '--version', version)).toMatchObject(refusal);
  await plane.place.host.patch(plane.ref, { spec: { version } });
  await plane.until('Stalled', { reason: 'VersionSkew', message: expect.stringMatching(cause) });
  await plane.expectIntact();
  await plane.place.host.patch(plane.ref, { spec: { version: versions.kubernetes } });
  await plane.until('Ready', { status: 'True' });
  expect(await plane.running()).toEqual(before);
}

async function votersOf(plane: Plane) {
  const files = await plane.secret('etcd-certs');
  const address = await plane.place.etcdAddress(plane.name);
  const etcd = new EtcdClient(
    [{ name: 'etcd', tlsServerName: 'localhost', locate: async () => ({ address }) }],
    {
      ca: files['etcd-ca.crt'],
      cert: files['etcd-server.crt'],
      key: files['etcd-server.key'],
    },
  );
  try {
    const { members } = await etcd.call('Cluster/MemberList');
    return members.filter(({ isLearner }) => !isLearner).map(({ id }) => id);
  } finally {
    etcd.close();
  }
}

export async function changesMembers(plane: Plane) {
  const client = await plane.client();
  const write = (count: number) =>
    client.create(
      { ...CONFIG_MAP, metadata: { namespace: 'default', name: `w${count}` } },
      { timeoutMs: 5000 },
    );
  const resize = async (replicas: number) => {
    succeeded(await plane.apply({ components: { etcd: { replicas } } }));
    expect(await votersOf(plane)).toHaveLength(replicas);
    const members = async () => (await plane.running()).filter(({ program }) => program === 'etcd');
    await eventually(members, LONG).toHaveLength(replicas);
  };
  const founders = await votersOf(plane);
  const stop = steadily(write);
  try {
    await resize(3);
    const three = await votersOf(plane);
    await plane.place.loseVolume(plane.name, 1);
    const newcomers = async () => (await votersOf(plane)).filter((id) => !three.includes(id));
    await eventually(newcomers, LONG).toHaveLength(1);
    await plane.until('Ready', { status: 'True' });
    expect(await votersOf(plane)).toHaveLength(3);
    await resize(1);
  } finally {
    await stop();
  }
  expect(await votersOf(plane)).toEqual(founders);
  await plane.expectIntact();
  const { served } = await stop();
  const stored = (await client.list(CONFIG_MAP, { namespace: 'default' })).map(
    ({ metadata }) => metadata.name,
  );
  expect(served.length).toBeGreaterThan(0);
  expect(served.filter((count) => !stored.includes(`w${count}`))).toEqual([]);
}

export async function sleepsAndWakes(plane: Plane, whileAsleep = async () => {}) {
  const [{ url, record }, kubeconfig] = await Promise.all([plane.status(), plane.must('kubeconfig')]);
  expect(await plane.must('sleep')).toMatch(/is asleep/);
  expect(await plane.running()).toEqual([]);
  await plane.until('Ready', { status: 'False', reason: 'Asleep' });
  expect((await plane.status()).record.inventory).toEqual(record.inventory);
  expect(await plane.must('kubeconfig')).toBe(kubeconfig);
  await whileAsleep();

  expect(await plane.must('wake')).toContain(url);
  expect(await plane.must('kubeconfig')).toBe(kubeconfig);
  await plane.expectIntact();
}
