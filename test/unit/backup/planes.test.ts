import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { karmadaFeature } from '../../../src/plane/features/karmada/feature.ts';
import { cloned } from '../../../src/backup/clone.ts';
import { incompatibility, lackOfRoom } from '../../../src/plane/operations/backups/fit.ts';
import { hooksIn, notableFields, specOfNewPlane, versionPatch } from '../../../src/use-cases/backups/spec.ts';
import { namespacedBackupProblems } from '../../../src/apis/backups.ts';
import { whyNotBackedUp } from '../../../src/apis/karmada/backups.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';

const VERSIONS = { kubernetes: '1.33.4', karmada: '1.17.1' };

test("a clone goes without a hub's members and the original's ways in", async () => {
  const kept = [
    'configmaps/default/clusters',
    'namespaces/karmada-system',
    'policy.karmada.io/propagationpolicies/default/web',
    'cluster.x-k8s.io/clusters/default/c',
    'configmaps/default/karmada-es-x',
  ];
  const dropped = [
    'clusters/m1',
    'cluster.karmada.io/clusters/m1',
    'secrets/karmada-cluster/m1',
    'namespaces/karmada-es-m1',
    'work.karmada.io/works/karmada-es-m1/w',
    'serviceaccounts/karmada-es-m1/default',
    'secrets/kube-system/bootstrap-token-abcdef',
  ];
  const keys = [...kept, ...dropped].map((key) => ({
    key: Buffer.from(key),
    value: Buffer.from('v'),
    ttl: 0,
  }));
  const leftOut = karmadaFeature({ components: {} }).leftOutOfClones;
  const copies = await Readable.from(
    cloned(Readable.from(keys), { identity: 'u', from: '', to: '', leftOut }),
  ).toArray();
  expect(copies.map(({ key }) => String(key))).toEqual(kept);
});

test.for([
  [{ name: 'other' }, undefined],
  [{ name: 'other', roots: { 'sa.key': 'same' } }, undefined],
  [{ roots: { 'sa.key': 'new' } }, undefined],
  [{ version: '1.34' }, undefined],
  [{ name: 'other', roots: { 'sa.key': 'new' } }, 'of another plane'],
  [{ type: 'karmada' }, 'of type k8s'],
  [{ version: '1.32' }, 'Ask for version 1.33.4'],
  [{ version: '1.35' }, 'Ask for version 1.33.4'],
] as [object, string][])('a backup of `a` and the plane %j: %s', ([target, problem]) => {
  const header: any = { plane: { name: 'a', type: 'k8s' }, versions: VERSIONS, roots: { 'sa.key': 'same' } };
  expect(incompatibility(header, { name: 'a', type: 'k8s', ...target })).toEqual(
    problem && expect.stringContaining(problem),
  );
});

test("data that would not fit etcd's quota is refused", () => {
  // As measured: 4,000 objects of 2.1 KB take 1.9 times their size.
  const small = { bytes: 8_820_454, count: 4300 };
  expect(lackOfRoom(small, 16_744_448, false)).toContain('up to 18 MiB beside what is there');
  expect(lackOfRoom(small, 19 << 20, false)).toBeUndefined();
  expect(lackOfRoom({ bytes: 100 << 20, count: 400 }, 102 << 20, false)).toBeUndefined();
  expect(lackOfRoom(small, 10 << 20, true)).toBeUndefined();
  expect(lackOfRoom(small, 8 << 20, true)).toContain('9 MiB or more');
});

test('a spec goes back to the versions that wrote the data, and only where it names others', () => {
  expect(versionPatch('ControlPlane', { version: '1.33' }, VERSIONS)).toBeUndefined();
  expect(
    versionPatch('ControlPlane', { version: '1.34.3', karmada: { version: 'v1.18.2' } }, VERSIONS),
  ).toEqual({
    version: '1.33.4',
    karmada: { version: 'v1.17.1' },
  });
  const components = {
    karmadaAPIServer: { imageTag: 'v1.34.3' },
    karmadaWebhook: { imageTag: 'v1.18.2' },
    karmadaScheduler: { imageTag: 'mine' },
  };
  expect(versionPatch('Karmada', { components }, VERSIONS)).toEqual({
    components: { karmadaAPIServer: { imageTag: 'v1.33.4' }, karmadaWebhook: { imageTag: 'v1.17.1' } },
  });
});

test("a new plane takes neither the original's address nor its requests", () => {
  const original = {
    type: 'k8s',
    sleep: true,
    exposure: { type: 'NodePort', nodePort: 30_001 },
    backup: { generation: 4, keep: 2 },
    components: { etcd: {} },
  };
  const shape = { kind: 'ControlPlane', besideOriginal: true, backend: 'shared' };
  expect(specOfNewPlane(original, VERSIONS, shape)).toEqual({
    spec: { type: 'k8s', backend: 'shared', backup: { keep: 2 }, components: {} },
    leftOut: ['spec.exposure', 'spec.components.etcd'],
  });
  expect(specOfNewPlane(original, VERSIONS, { ...shape, besideOriginal: false }).spec.exposure).toEqual(
    original.exposure,
  );
});

test('what a spec would run is found wherever it is', () => {
  const spec = {
    components: { apiServer: { replicas: 2, extraArgs: { v: '9' } } },
    postCreateHook: 'one',
    postCreateHooks: [{ hookName: 'two' }],
  };
  expect(notableFields(spec)[0]).toBe('spec.components.apiServer.extraArgs: {"v":"9"}');
  expect(hooksIn(spec)).toEqual(['one', 'two']);
});

const S3 = { endpoint: 'https://s3.test', secretRef: { name: 's' } };

test.for([
  [{ backup: { schedule: '@daily' }, restore: { from: 'own.backup' } }, []],
  [{ backup: { to: 's3://b', s3: S3 }, restore: { from: 's3://b/x' } }, []],
  [{ backup: { to: '/etc' }, restore: { from: '/etc/x' } }, ['spec.backup.to', 'spec.restore.from']],
  [{ backup: { to: 's3://b' } }, ['spec.backup.s3.secretRef', 'spec.backup.s3.endpoint']],
  [
    { restore: { from: 's3://b/x', s3: { ...S3, endpoint: 'https://other.test' } } },
    ['spec.restore.s3.endpoint'],
  ],
  [
    { restore: { from: 'x', identitySecretRef: { namespace: 'theirs', name: 'k' } } },
    ['spec.restore.identitySecretRef.namespace'],
  ],
] as [object, string[]][])('a namespaced resource with %j is refused at %j', ([spec, paths]) => {
  const policy = { ...OPEN_POLICY, hostPaths: ['/etc'], urls: ['https://s3.test/'], secretNamespaces: [] };
  expect(namespacedBackupProblems('mine', spec, policy).map((problem) => problem.split(':')[0])).toEqual(
    paths,
  );
  expect(namespacedBackupProblems('mine', spec, OPEN_POLICY)).toEqual([]);
});

test('a Karmada whose data is out of reach says why', () => {
  expect(whyNotBackedUp({ components: { etcd: { external: {} } } })).toContain('external etcd');
  expect(whyNotBackedUp({ components: { karmadaSearch: { extraArgs: { etcd_prefix: '/x' } } } })).toContain(
    'etcd_prefix',
  );
  expect(whyNotBackedUp({ components: { etcd: { local: {} } } })).toBeUndefined();
});
