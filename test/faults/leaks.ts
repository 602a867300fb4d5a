import { join } from 'node:path';
import { UNFINISHED } from '../../src/backup/storage.ts';
import { clientTlsOf } from '../../src/backup/store-access.ts';
import { listFolder } from '../../src/base/files.ts';
import { EtcdClient } from '../../src/etcd/etcd-client.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import type { Site } from './site.ts';
import type { Subject } from './subject.ts';
import { ensure, persist } from './waiting.ts';

/** Records that come and go by themselves. */
const PASSING = ['events', 'leases', 'componentstatuses'];
/** Kubernetes makes these for our workloads and Services, under names that change, and for a namespace in its own time. */
const DERIVED =
  /\/(pods|replicasets|controllerrevisions|endpoints|endpointslices|ipaddresses) |serviceaccounts \S+\/default$|\/kube-root-ca\.crt$/;
/** A leak that lasts through a resync stays. */
const LEAK_PATIENCE_MS = 60_000;

const collections = new WeakMap<KubeClient, string[]>();

async function collectionsOf(host: KubeClient): Promise<string[]> {
  const { groups } = await host.request<any>({ path: '/apis' });
  const roots = ['/api/v1', ...groups.map((group) => `/apis/${group.preferredVersion.groupVersion}`)];
  const lists = roots.map(async (path) =>
    (await host.request<any>({ path })).resources
      .filter(({ name, verbs }) => verbs.includes('list') && !PASSING.includes(name))
      .map(({ name }) => `${path}/${name}`),
  );
  return (await Promise.all(lists)).flat();
}

/** Every object of the host, of any kind and whoever made it, and every process and folder of a plane. */
export async function census(site: Site): Promise<string[]> {
  const { host } = site;
  const paths = collections.get(host) ?? (await collectionsOf(host));
  collections.set(host, paths);
  const objects = paths.map(async (path) => {
    const { items } = await host.request<{ items: KubeObject[] | null }>({ path });
    return (items ?? []).map(({ metadata }) => `${path} ${metadata.namespace ?? ''}/${metadata.name}`);
  });
  return [
    ...(await Promise.all(objects)).flat(),
    ...(await site.running()).map(({ name }) => `process ${name}`),
    ...(await site.folders()).map((path) => `folder ${path}`),
  ];
}

/** As multisets, so that a second process of one name counts. */
function surplus(these: string[], over: string[]): string[] {
  const left = [...over];
  return these.filter((item) => !left.includes(item) || !left.splice(left.indexOf(item), 1));
}

async function checkAgainst(earlier: string[], look: () => Promise<string[]>): Promise<void> {
  await persist(
    'leak',
    async () => {
      const extra = surplus(await look(), earlier);
      ensure(extra.length === 0, `left: ${extra.join(', ')}`);
    },
    LEAK_PATIENCE_MS,
  );
}

/** The first part of every key in the store, and on a shared one its tenants' users. */
async function storeContent(subject: Subject): Promise<string[]> {
  const address = (await subject.site.running()).find(({ name }) => name === 'etcd')?.address;
  ensure(address, 'no etcd runs');
  const isShared = subject.backend === 'shared';
  const files = await (isShared
    ? subject.secret('store-access', subject.storeNamespace)
    : subject.secret('etcd-certs'));
  const tls = clientTlsOf(
    (key) => files[isShared ? key.replace('etcd-client', 'root').replace('etcd-', '') : key] ?? '',
  );
  const etcd = new EtcdClient(
    [{ name: 'etcd', locate: async () => ({ address }), tlsServerName: 'localhost' }],
    tls,
  );
  try {
    const users = isShared ? (await etcd.call('Auth/UserList')).names.filter((name) => name !== 'root') : [];
    const found = users.map((name) => `user ${name}`);
    // "0" is the byte after "/".
    for (let key = '/'; ;) {
      const { entries } = await etcd.call('KV/Range', {
        key: Buffer.from(key),
        end: Buffer.from('0'),
        limit: 1,
      });
      if (!entries[0]) return found;
      const [, first] = String(entries[0].key).split('/');
      found.push(`prefix /${first}/`);
      key = `/${first}0`;
    }
  } finally {
    etcd.close();
  }
}

async function unfinishedBackups({ site, name }: Subject): Promise<string[]> {
  const files = await listFolder(join(site.home.path, 'backups/controlplane', name));
  return files.filter((file) => UNFINISHED.test(file));
}

/** A plane that lives has one of each program and one key prefix, and no more of anything than when it was new. */
export async function checkLiving(subject: Subject, whenNew: string[] | undefined): Promise<string[]> {
  const { id, store } = (await persist('recovery', () => subject.get()))?.status ?? {};
  await checkAgainst([`prefix ${store?.prefix}`, `user planeyard-${id}`], () => storeContent(subject));
  await checkAgainst([], () => unfinishedBackups(subject));
  const programs = async (): Promise<string[]> =>
    (await subject.site.running()).map(({ name }) => name).filter((name) => !name.startsWith('host-'));
  await checkAgainst(['operator', 'etcd', 'kube-apiserver', 'kube-controller-manager'], programs);
  const lasting = async (): Promise<string[]> =>
    (await census(subject.site)).filter((item) => !DERIVED.test(item));
  if (whenNew) await checkAgainst(whenNew, lasting);
  return whenNew ?? persist('recovery', lasting);
}

export function checkStoreEmpty(subject: Subject): Promise<void> {
  return checkAgainst([], () => storeContent(subject));
}

export function checkGone({ site }: Subject, before: string[]): Promise<void> {
  return checkAgainst(before, () => census(site));
}
