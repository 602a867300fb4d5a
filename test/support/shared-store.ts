import { expect, vi } from 'vitest';
import { toYaml } from '../../src/base/yaml.ts';
import { EtcdClient } from '../../src/etcd/etcd-client.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { dialPod } from '../../src/kube/port-forward.ts';
import { type Secret, secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import type { Home } from './cli.ts';

/** A host with a running operator: the CLI, set up to use it, and an administrator's client. */
export interface TestHost {
  home: Home;
  client: KubeClient;
}

export const CONTROL_PLANE = { apiVersion: 'tenancy.kflex.kubestellar.org/v1alpha1', kind: 'ControlPlane' };

export function sharedPlane(name: string, spec: object = {}) {
  return { ...CONTROL_PLANE, metadata: { name }, spec: { type: 'k8s', backend: 'shared', ...spec } };
}

export function applyAndWait({ home }: TestHost, ...manifests: object[]) {
  const input = manifests.map((manifest) => toYaml(manifest)).join('\n---\n');
  return home.must(['apply', '-f', '-', '--timeout', '200s'], { input });
}

async function textsOf({ client }: TestHost, namespace: string, name: string) {
  return textOfSecret(await client.get<Secret>(secretRef(namespace, name)));
}

/** A client of a store that planeyard runs: as its root, or with the certificate that a plane was given. */
export async function storeClient(host: TestHost, store: string, plane?: string) {
  const namespace = `planeyard-store-${store}`;
  const access = await textsOf(host, namespace, 'store-access');
  const [files, stem] = plane
    ? [await textsOf(host, `${plane}-system`, 'etcd-certs'), 'etcd-client']
    : [access, 'root'];
  const { hostname, port } = new URL(JSON.parse(access['addresses.json']!).servers[0]);
  const onPods = await host.client.get({ apiVersion: 'v1', kind: 'Pod', namespace, name: 'etcd-0' });
  const route = {
    address: { host: hostname, port: Number(port) },
    dial: onPods && (() => dialPod(host.client, { namespace, name: 'etcd-0', port: 2379 })),
  };
  return new EtcdClient([{ name: store, locate: () => Promise.resolve(route) }], {
    ca: access['ca.crt']!,
    cert: files[`${stem}.crt`]!,
    key: files[`${stem}.key`]!,
  });
}

export async function idOf({ client }: TestHost, name: string): Promise<string> {
  const plane: any = await client.get({ ...CONTROL_PLANE, name });
  return plane.status.id;
}

/** Each key with its revision and its bytes, but for those that a running plane keeps rewriting. */
export async function contentOf(etcd: EtcdClient, id: string) {
  const content: Record<string, string> = {};
  for await (const { key, value, modRevision } of etcd.entries(`/${id}/`)) {
    if (!/^\/[\w-]+\/(leases|events)\//.test(String(key)))
      content[String(key)] = `${modRevision} ${value.toString('base64')}`;
  }
  return content;
}

const FIRST_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

/** The content once the plane's controllers have done their first work, which goes on after it is Ready. */
export function restingContentOf(etcd: EtcdClient, id: string) {
  const expected = FIRST_NAMESPACES.flatMap((namespace) => [
    `/${id}/serviceaccounts/${namespace}/default`,
    `/${id}/configmaps/${namespace}/kube-root-ca.crt`,
  ]);
  let earlier: object | undefined;
  const look = async () => {
    const [before, content] = [earlier, await contentOf(etcd, id)];
    earlier = content;
    expect(Object.keys(content)).toEqual(expect.arrayContaining(expected));
    expect(content).toEqual(before);
    return content;
  };
  return vi.waitFor(look, { timeout: 100_000, interval: 1000 });
}

/** Planes `a` and `ab` on the default store. It leaves `ab` and a second `a` running. */
export async function checkNeighbours(host: TestHost) {
  const { home } = host;
  const note = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'note' };
  const create = async (name: string) => {
    await home.must(['create', name, '--backend', 'shared', '--timeout', '200s']);
    return home.clientOf(name);
  };
  const [inA, inAb] = await Promise.all([create('a'), create('ab')]);
  for (const [plane, from] of [
    [inA, 'a'],
    [inAb, 'ab'],
  ] as const) {
    await plane.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'default', name: 'note' },
      data: { from },
    });
  }
  const [a, ab] = [await idOf(host, 'a'), await idOf(host, 'ab')];
  const clients = await Promise.all([
    storeClient(host, 'default'),
    storeClient(host, 'default', 'a'),
    storeClient(host, 'default', 'ab'),
  ]);
  const [root, asA, asAb] = clients;
  try {
    for (const [etcd, own, other] of [
      [asA, a, ab],
      [asAb, ab, a],
    ] as const) {
      expect(await etcd.get(`/${own}/configmaps/default/note`)).toBeDefined();
      await expect(etcd.get(`/${other}/configmaps/default/note`)).rejects.toThrow('permission denied');
      await expect(etcd.put(`/${other}/x`, Buffer.from('x'))).rejects.toThrow('permission denied');
      await expect(etcd.deletePrefix(`/${other}/`)).rejects.toThrow('permission denied');
      await expect(etcd.call('Auth/UserList')).rejects.toThrow('permission denied');
    }

    const access = await textsOf(host, 'planeyard-store-default', 'store-access');
    const secretsOfA = await host.client.list<Secret>(
      { apiVersion: 'v1', kind: 'Secret' },
      { namespace: 'a-system' },
    );
    const heldByA = secretsOfA.flatMap((secret) => Object.values(textOfSecret(secret)));
    expect(heldByA.includes(access['ca.crt']!)).toBe(true);
    expect(heldByA.includes(access['signer.key']!) || heldByA.includes(access['root.key']!)).toBe(false);

    const before = await restingContentOf(root, ab);
    expect(Object.keys(before)).toContain(`/${ab}/configmaps/default/note`);
    await home.must(['delete', 'a', '--timeout', '200s']);
    expect(await contentOf(root, ab)).toEqual(before);
    expect((await root.entries(`/${a}/`).next()).done).toBe(true);
    expect((await root.call('Auth/UserList')).names).toEqual([`planeyard-${ab}`, 'root']);
    await expect(root.call('Auth/RoleGet', { name: `planeyard-${a}` })).rejects.toThrow('not found');
    await expect(asA.put(`/${a}/late`, Buffer.from('x'))).rejects.toThrow('permission denied');

    const inNewA = await create('a');
    expect(await idOf(host, 'a')).not.toBe(a);
    expect(await inNewA.get(note)).toBeUndefined();
    expect(await inAb.get(note)).toMatchObject({ data: { from: 'ab' } });
  } finally {
    for (const client of clients) client.close();
  }
}
