import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { conditionOf } from '../../src/kube/conditions.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { DEFAULT_VERSION } from '../../src/plane/kubernetes/versions.ts';
import { Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { configMap, hookOf } from '../support/hooks.ts';
import { PASSWORD, sql, startKubeflexDatabase } from '../support/kubeflex-database.ts';
import {
  fillDatabase,
  makeKubeflexPlane,
  makeStoreImage,
  objectsOf,
  oldClients,
  withoutOwnRecords,
} from '../support/kubeflex-plane.ts';

const NAMESPACE = 'old-system';
const FIRST_ID = 3000;
const API_SERVER = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  namespace: NAMESPACE,
  name: 'kube-apiserver',
};
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

let hosted: Hosted;
let stopDatabase: () => Promise<void>;
let old: Awaited<ReturnType<typeof oldClients>>;
let before: Record<string, any>;

const phase = async () =>
  JSON.parse((await hosted.get(planeRef('old'))).status.record.facts['kubeflex.record']).phase;
const theirPod = async () =>
  (await hosted.pods(NAMESPACE, 'app=kube-apiserver')).map(({ metadata }) => metadata.uid);
const table = () => sql('old', 'SELECT md5(string_agg(kine::text, $1 ORDER BY id)) FROM kine', [',']);
const editSpec = (spec: object) => hosted.client.patch(planeRef('old'), { spec });

async function expectSameObjects() {
  expect(await vi.waitFor(() => objectsOf(old.admin), PATIENCE)).toMatchObject(withoutOwnRecords(before));
  expect(await vi.waitFor(() => old.tokenUser(), PATIENCE)).toBe('system:serviceaccount:default:old');
}

beforeAll(async () => {
  [hosted] = await Promise.all([Hosted.start(), makeStoreImage()]);
  await hosted.stopOperator();
  await hosted.client.create(hookOf('greet', [configMap('greeting')]));
  [stopDatabase] = await Promise.all([
    startKubeflexDatabase(hosted),
    makeKubeflexPlane(hosted, 'old', { type: 'k8s', backend: 'shared' }),
    makeKubeflexPlane(hosted, 'virtual', { type: 'vcluster', postCreateHooks: [{ hookName: 'greet' }] }),
  ]);
  old = await oldClients(hosted, 'old');
  // Their order by bytes is not their order in the database.
  for (const name of ['a-b', 'a.b', 'ab', 'a-0'])
    await old.admin.create(configMap(name, { name }, 'default'));
  // An API server writes on after it is ready, and the database must hold just what is compared later.
  await vi.waitFor(async () => {
    before = await objectsOf(old.admin);
    await fillDatabase(hosted, 'old', FIRST_ID);
    expect(await objectsOf(old.admin)).toEqual(before);
  }, PATIENCE);
});

afterAll(async () => {
  old?.close();
  await hosted.stopOperator();
  await hosted.startOperator();
  await hosted.kubectl('delete', 'postcreatehook', 'greet');
  await Promise.all([stopDatabase?.(), hosted.stop()]);
});

describe('planes that KubeFlex made', () => {
  it('are listed by a dry run, with no operator of ours', async () => {
    const listing = await hosted.home.must(['migrate', '--dry-run']);
    expect(listing).toMatch(
      /ControlPlane old +leave +Deployment old-system\/kube-apiserver .* moves its \d+ objects/,
    );
    expect(listing).toMatch(/ControlPlane virtual +leave +StatefulSet virtual-system\/vcluster/);
    const one = await hosted.home.must(['migrate', 'old', '--dry-run', '-o', 'json']);
    expect(JSON.parse(one).resources[0].steps).toContainEqual(
      expect.objectContaining({ object: 'Deployment old-system/kube-apiserver', action: 'restart' }),
    );
    expect(listing + one).not.toContain(PASSWORD);
  });

  it('are served as they are: Ready, kubeconfig, hooks and deletion', async () => {
    const pod = await theirPod();
    await hosted.startOperator();
    const { status } = await hosted.untilReady(planeRef('virtual'), { status: 'True', reason: 'Available' });
    expect(status).toMatchObject({ postCreateHooks: { greet: true }, secretRef: { name: 'vc-vcluster' } });
    expect(await hosted.get({ ...CONFIG_MAP, namespace: 'virtual-system', name: 'greeting' })).toBeDefined();
    const texts = textOfSecret(await hosted.get(secretRef('virtual-system', 'vc-vcluster')));
    expect(connectionFromSecret(texts['config-incluster']!, '').server).toBe(
      'https://vcluster.virtual-system',
    );
    await hosted.home.must(['ctx', 'virtual']);
    expect(await hosted.kubectl('--context', 'virtual', 'get', 'namespaces')).not.toContain('old-system');
    expect((await hosted.home.run(['sleep', 'virtual'])).stderr).toContain('runs as KubeFlex made it');

    const plane = await hosted.untilReady(planeRef('old'), { status: 'True' });
    expect(conditionOf(plane, 'NotMigrated')?.message).toContain('planeyard migrate old');
    expect(await theirPod()).toEqual(pod);

    const role = (name: string, namespace: string) =>
      hosted.client.create({
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: {
          name,
          labels: { 'app.kubernetes.io/managed-by': 'Helm' },
          annotations: { 'meta.helm.sh/release-namespace': namespace },
        },
      });
    await Promise.all([role('of-virtual', 'virtual-system'), role('of-old', NAMESPACE)]);
    await hosted.home.must(['delete', 'virtual']);
    const left = await hosted.kubectl('get', 'namespaces,clusterroles', '-o', 'name');
    expect(left).not.toContain('virtual');
    expect(left).toContain('of-old');
  });
});

describe('a migration', () => {
  const kine = '/spec/template/spec/containers/0/command/5';
  const apiServer = '/spec/template/spec/containers/1';

  it('changes nothing when it cannot work, and says why', async () => {
    const [pod, { spec }] = [await theirPod(), await hosted.get(API_SERVER)];
    const [{ command }, { image }] = spec.template.spec.containers;
    const secrets = await hosted.kubectl('get', 'secrets', '-n', NAMESPACE, '-o', 'name');
    // A paused Deployment keeps its pod through these edits.
    await hosted.client.patch(API_SERVER, { spec: { paused: true } });
    for (const [op, path, value, cause] of [
      ['replace', kine, command[5].replace(PASSWORD, 'wrong'), 'password authentication failed'],
      [
        'replace',
        kine,
        command[5].replace('postgres-postgresql', 'gone'),
        'kubeflex-system/gone does not exist',
      ],
      ['replace', `${apiServer}/image`, image.replace(DEFAULT_VERSION, '1.27.1'), 'runs Kubernetes 1.27.1'],
      ['add', `${apiServer}/command/-`, '--oidc-client-id=x', 'its own --oidc-client-id'],
    ]) {
      await hosted.client.patch(API_SERVER, [{ op, path, value }], { type: 'json' });
      const { code, stderr } = await hosted.home.run(['migrate', 'old']);
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
      expect(stderr).not.toContain(PASSWORD);
      await hosted.client.patch(API_SERVER, { spec: { template: spec.template } });
    }
    await hosted.client.patch(API_SERVER, { spec: { paused: null } });
    expect((await hosted.untilReady(planeRef('old'), { status: 'True' })).spec.migrateTo).toBeUndefined();
    expect(await hosted.kubectl('get', 'secrets', '-n', NAMESPACE, '-o', 'name')).toBe(secrets);
    expect(await theirPod()).toEqual(pod);
  });

  it("puts KubeFlex's API server back if ours does not start", async () => {
    const keys = (await hosted.get(secretRef(NAMESPACE, 'k8s-certs'))).data;
    await editSpec({ components: { apiServer: { extraArgs: { 'no-such-flag': true } } } });
    const { code, stderr } = await hosted.home.run(['migrate', 'old']);
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringMatching(/no-such-flag.*has lost nothing/s),
    });
    await editSpec({ components: null });
    await hosted.untilReady(planeRef('old'), { status: 'True' });
    expect((await hosted.get(API_SERVER)).spec.template.spec.containers[0].name).toBe('kine');
    expect((await hosted.get(secretRef(NAMESPACE, 'k8s-certs'))).data).toEqual(keys);
    await expectSameObjects();
  });

  it('keeps the objects, the credentials and the address, through a kill in each phase', async () => {
    const rows = await table();
    await editSpec({ migrateTo: 'etcd' });
    const phases = ['Preparing', 'Copying', 'Starting', 'Done'];
    for (const [index] of phases.slice(0, -1).entries()) {
      await expect
        .poll(async () => phases.indexOf(await phase()), { ...PATIENCE, interval: 20 })
        .toBeGreaterThanOrEqual(index);
      await hosted.crashOperator();
    }
    expect(await hosted.home.must(['migrate', 'old'])).toMatch(/^old is on etcd with its \d+ objects/);
    const { spec, status } = await hosted.untilReady(planeRef('old'), { status: 'True' });
    expect(spec.migrateTo).toBeUndefined();
    expect(status).toMatchObject({ url: old.url, versions: { kubernetes: DEFAULT_VERSION } });
    expect(await hosted.kubectl('get', 'ingress', 'old', '-n', NAMESPACE)).toMatch(
      /theirs +old.example.test/,
    );
    await expectSameObjects();
    expect(await old.admin.get({ ...CONFIG_MAP, namespace: 'default', name: 'deleted' })).toBeUndefined();
    expect(await table()).toEqual(rows);

    const [pod] = await hosted.pods(NAMESPACE, 'app=kube-apiserver');
    const endpoints = { apiVersion: 'v1', kind: 'Endpoints', namespace: 'default', name: 'kubernetes' };
    await expect
      .poll(async () => JSON.stringify(await old.admin.get(endpoints)), PATIENCE)
      .toContain(`"${pod.status.podIP}"`);
    // A client that resumes its watch is told to list again, and is not left waiting.
    const [{ id }] = await sql('old', 'SELECT max(id) AS id FROM kine');
    const resumed = { watch: true, resourceVersion: id, timeoutSeconds: 3 };
    const answer = await old.admin.request({ path: '/api/v1/configmaps', query: resumed });
    expect(JSON.stringify(answer)).toContain('too old resource version');
  });

  it('is undone only when that is confirmed', async () => {
    await vi.waitFor(() => old.admin.apply(configMap('later', {}, 'default')), PATIENCE);
    expect((await hosted.home.run(['migrate', 'old', '--undo'])).stderr).toContain('Nothing was changed');
    expect(await phase()).toBe('Done');
    // The Service comes back with another address, which the one that was kept aside does not have.
    const service = { apiVersion: 'v1', kind: 'Service', namespace: NAMESPACE, name: 'old' };
    const { nodePort } = (await hosted.get(service)).spec.ports[0];
    await hosted.client.delete(service);
    await expect
      .poll(async () => (await hosted.get(service))?.spec.ports[0].nodePort, PATIENCE)
      .toBe(nodePort);
    await hosted.home.must(['migrate', 'old', '--undo', '--yes']);
    await expectSameObjects();
    expect(await old.admin.get({ ...CONFIG_MAP, namespace: 'default', name: 'later' })).toBeUndefined();
  });

  it('leaves nothing to the garbage collector under Retain', async () => {
    const owners = () =>
      hosted.kubectl(
        'get',
        `namespace/${NAMESPACE}`,
        'secret/k8s-certs',
        'deployment/kube-apiserver',
        '-n',
        NAMESPACE,
        '-o',
        'jsonpath={..ownerReferences[*].name}',
      );
    expect(await owners()).toBe('old old old');
    await editSpec({ dataRetention: 'Retain' });
    await expect.poll(owners, PATIENCE).toBe('');
    await editSpec({ dataRetention: null });
  });
});
