import { mkdir, mkdtemp, readdir, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CONTROL_PLANE } from '../../src/apis/control-plane/names.ts';
import { isReady } from '../../src/engine/managed.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { until } from '../../src/kube/until.ts';
import { writesTo } from '../local/plane/fixture.ts';
import { eventually } from './eventually.ts';
import { testCache } from './programs.ts';

export const CLUSTER_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };

/** Has the tests' programs, and nothing prepared. */
export async function unpreparedCache(): Promise<{ cache: string; files: () => Promise<string[]> }> {
  const cache = await mkdtemp(join(tmpdir(), 'planeyard-cache-'));
  await symlink(join(testCache, 'programs'), join(cache, 'programs'));
  const folder = join(cache, 'prepared/v1');
  await mkdir(folder, { recursive: true });
  return { cache, files: async () => (await readdir(folder)).map((name) => join(folder, name)) };
}

/** Whether the API server, which must not have been restarted, has been asked to write next to none of these. */
export async function wasPrepared(plane: KubeClient, request = 'POST clusterrolebindings') {
  await eventually(() => plane.request({ path: '/readyz' })).toBe('ok');
  return ((await writesTo(plane))[request] ?? 0) < 5;
}

const USERS = [
  'alice',
  'system:anonymous',
  'system:kube-scheduler',
  'system:kube-controller-manager',
  'system:serviceaccount:kube-system:namespace-controller',
];
const PATHS = [
  '/version',
  '/api',
  '/api/v1/pods',
  '/api/v1/secrets',
  '/api/v1/namespaces/kube-system/configmaps',
];

/** What users with few rights get, what a binding to a default role would give, and what a pod would count on. */
async function rightsIn(plane: KubeClient) {
  const statusOf = (path: string, user: string) => {
    const client = new KubeClient({ ...plane.connection, headers: { 'impersonate-user': user } });
    const asking = client.request({ path }).finally(() => client.close());
    return asking.then(
      () => [`${user} ${path}`, 200],
      (error) => [`${user} ${path}`, error.code ?? error.message],
    );
  };
  const rulesOf = async (name) => (await plane.get({ ...CLUSTER_ROLE, name }))?.rules;
  const nameOf = async (ref) => (await plane.get(ref))?.metadata.name;
  const [answers, roles, found] = await Promise.all([
    Promise.all(USERS.flatMap((user) => PATHS.map((path) => statusOf(path, user)))),
    Promise.all(['view', 'edit', 'admin'].map(rulesOf)),
    nameOf({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', name: 'system-node-critical' }),
  ]);
  return { answers: Object.fromEntries(answers), roles, found };
}

/** Makes a plane, and asks for its rights in the same turn in which a watch shows it Ready. */
export async function startAndAsk(host: KubeClient, name: string, spec: object) {
  const signal = AbortSignal.timeout(100_000);
  await host.apply({ ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', ...spec } });
  const ref = { ...CONTROL_PLANE, name };
  const stored = await until(host, ref, (it) => it?.status?.secretRef, signal);
  const kubeconfig = textOfSecret(await host.get(secretRef(stored.namespace, stored.name)))[stored.key];
  const plane = new KubeClient(connectionFromSecret(kubeconfig, name));
  await until(host, ref, (it) => (it && isReady(it)) || undefined, signal);
  return { plane, rights: await rightsIn(plane) };
}

/** Once the hooks and the controllers have done all that they do at a start. */
async function untilAtRest(plane: KubeClient) {
  await eventually(() => plane.request({ path: '/readyz' })).toBe('ok');
  for (const namespace of await plane.list({ apiVersion: 'v1', kind: 'Namespace' })) {
    const place = { apiVersion: 'v1', namespace: namespace.metadata.name };
    await eventually(() =>
      plane.get({ ...place, kind: 'ConfigMap', name: 'kube-root-ca.crt' }),
    ).toBeDefined();
    await eventually(() => plane.get({ ...place, kind: 'ServiceAccount', name: 'default' })).toBeDefined();
  }
}

/** On a busy machine, an API server's own repair of Service addresses may leave an Event, however it was started. */
const NOT_STATE = ['ComponentStatus', 'Event'];
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** Every object, without its UID, version and times, and without what is each plane's own: its keys and its port. */
export async function objectsIn(plane: KubeClient, only?: RegExp) {
  const { groups } = await plane.request({ path: '/apis' });
  const objects = {};
  const uids: string[] = [];
  for (const apiVersion of ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)]) {
    if (only && !only.test(apiVersion)) continue;
    const { resources } = await plane.request({
      path: `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`,
    });
    for (const { name, kind, verbs } of resources) {
      if (name.includes('/') || !verbs.includes('list') || NOT_STATE.includes(kind)) continue;
      for (const object of await plane.list({ apiVersion, kind })) {
        const { uid, resourceVersion: _, ...metadata } = object.metadata;
        uids.push(uid);
        const text = JSON.stringify({ ...object, metadata })
          .replace(TIME, 'time')
          .replace(UID, 'uid')
          .replace(/-----BEGIN[^"]+|(?<="caBundle":")[^"]+/g, 'keys')
          .replace(/(?<="planeyard.dev\/(id|applied)":")\w+/g, 'own')
          .replace(/(?<=127\.0\.0\.1:)\d+/g, 'port')
          .replace(`"targetPort":${new URL(plane.connection.server).port}`, '"targetPort":"own"');
        objects[`${kind} ${metadata.namespace ?? ''}/${metadata.name}`] = JSON.parse(text);
      }
    }
  }
  return { objects, uids };
}

/** For a cache that has nothing for this spec yet. The caller closes both clients. */
export async function compareStarts(host: KubeClient, stem: string, spec: object) {
  const first = await startAndAsk(host, `${stem}-first`, spec);
  const second = await startAndAsk(host, `${stem}-second`, spec);
  const planes = [first.plane, second.plane];
  const service = { apiVersion: 'v1', kind: 'Service', namespace: 'default', name: 'kubernetes' };
  expect(await second.plane.get(service)).toBeDefined();
  expect(await Promise.all(planes.map((plane) => wasPrepared(plane)))).toEqual([false, true]);

  await Promise.all(planes.map(untilAtRest));
  const atRest = await rightsIn(first.plane);
  expect(atRest).toMatchObject({
    answers: { 'alice /api': 200, 'alice /api/v1/pods': 403, 'system:kube-scheduler /api/v1/pods': 200 },
    found: 'system-node-critical',
  });
  expect(atRest.roles.map((rules) => rules.length > 5)).toEqual([true, true, true]);
  expect(first.rights).toEqual(atRest);
  expect(second.rights).toEqual(atRest);

  // The last of the controllers' accounts may still be on its way.
  const differences = async () => {
    const [one, other] = await Promise.all(planes.map((plane) => objectsIn(plane)));
    expect(Object.keys(one.objects).length).toBeGreaterThan(150);
    expect(other.objects).toEqual(one.objects);
    return other.uids.filter((uid) => one.uids.includes(uid));
  };
  await eventually(differences, { timeout: 45_000, interval: 1000 }).toEqual([]);
  return planes;
}
