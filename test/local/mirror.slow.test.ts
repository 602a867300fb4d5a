import { afterEach, describe, expect, it } from 'vitest';
import type { EtcdClient } from '../../src/etcd/etcd-client.ts';
import { revisionOf } from '../../src/etcd/fill.ts';
import { enableAuth, ensureTenant } from '../../src/etcd/tenants.ts';
import { ownEtcdControl, tenancyControl } from '../../src/plane/operations/move/control.ts';
import { Mirror, type Side } from '../../src/plane/operations/move/mirror.ts';
import { firstTenantOf } from '../../src/plane/stores/shared-store.ts';
import { havePrograms, programPath } from '../support/programs.ts';
import { fill, TlsEtcd } from '../support/tls-etcd.ts';

const ID = '0123456789abcdef';
const X = Buffer.from('x');
const held: EtcdClient[] = [];
const SCOPE = {
  signal: new AbortController().signal,
  holding: (etcd: EtcdClient) => (held.push(etcd), etcd),
};

const started: TlsEtcd[] = [];
afterEach(async () => {
  for (const client of held.splice(0)) client.close();
  await Promise.all(started.splice(0).map((etcd) => etcd.stop()));
});

/** One end of a move, and a client with the API server's rights. */
async function sideOf(kind: 'own' | 'shared', args: string[] = []) {
  const etcd = await TlsEtcd.start(programPath('etcd'), { args });
  started.push(etcd);
  const { user, prefix } =
    kind === 'own' ? { user: 'kube-apiserver', prefix: '/registry/' } : firstTenantOf(ID);
  const [root, client] = await Promise.all([etcd.clientOf('root'), etcd.clientOf(user)]);
  const tls = { ca: etcd.authority.cert, ...(await etcd.certificateOf(user)) };
  const keyspace: any = { connect: () => client.as(tls), room: async () => undefined, seal: async () => {} };
  const roots: any = { authority: () => ({ ...etcd.authority, trusted: etcd.authority.cert }) };
  if (kind === 'shared') await enableAuth(root).then(() => ensureTenant(root, { user, prefix }));
  const control = kind === 'own' ? ownEtcdControl(keyspace, roots, [user]) : tenancyControl(root, ID);
  return { keyspace, control, prefix, client, root };
}

type End = Side & { client: EtcdClient };

async function keysOf({ client, prefix }: End) {
  const keys = new Map<string, { value: string; revision: number }>();
  for await (const { key, value, modRevision } of client.entries(prefix))
    keys.set(String(key).slice(prefix.length), { value: String(value), revision: modRevision });
  keys.delete('_planeyard');
  return keys;
}

async function expectMirrored(source: End, target: End) {
  const [had, has] = await Promise.all([keysOf(source), keysOf(target)]);
  expect([...has.keys()]).toEqual([...had.keys()]);
  for (const [key, { value, revision }] of had) {
    expect(has.get(key)!.value === value, key).toBe(true);
    expect(has.get(key)!.revision).toBeGreaterThan(revision);
  }
}

describe.skipIf(!havePrograms)('a mirror', () => {
  it.each([
    ['own', 'shared'],
    ['shared', 'own'],
  ] as const)(
    'from an etcd that is %s has every write up to a fence that leaves reads alone',
    async (from, to) => {
      const [source, target] = await Promise.all([sideOf(from), sideOf(to)]);
      const { client, prefix } = source;
      const remove = (key: string) => client.call('KV/DeleteRange', { key: Buffer.from(prefix + key) });
      await Promise.all(['kept', 'changed', 'deleted'].map((key) => client.put(prefix + key, X)));
      await target.client.put(`${target.prefix}of-an-earlier-attempt`, X);
      const mirror = new Mirror({ source, target, onProgress() {} });
      await mirror.prepare(SCOPE);

      await Promise.all([client.put(`${prefix}changed`, Buffer.alloc(1 << 20, 'y')), remove('deleted')]);
      const { id: lease } = await client.call('Lease/LeaseGrant', { ttl: 600 });
      await client.call('KV/Put', { key: Buffer.from(`${prefix}leased`), value: X, lease });
      const untilFenced = async (writer: number) => {
        for (let count = 0; ; count++)
          await client.put(`${prefix}${writer}-${count % 5}`, Buffer.from(`${count}`));
      };
      const writers = Promise.allSettled([1, 2, 3].map(untilFenced));
      const sealedAt = await mirror.finish(SCOPE);
      await writers;

      await expect(remove('kept')).rejects.toThrow('permission denied');
      await expectMirrored(source, target);
      expect(sealedAt).toBeGreaterThan(await revisionOf(client, prefix));
      const { entries } = await target.client.call('KV/Range', {
        key: Buffer.from(`${target.prefix}leased`),
      });
      const { ttl } = await target.client.call('Lease/LeaseTimeToLive', { id: (entries[0] as any).lease });
      expect(Number(ttl)).toBeGreaterThan(500);
      expect(Number(ttl)).toBeLessThanOrEqual(600);
      await source.control.unfence(prefix);
      await remove('kept');
    },
  );

  it('copies a store that is full', async () => {
    const [source, target] = await Promise.all([
      sideOf('own', [`--quota-backend-bytes=${2 ** 20}`]),
      sideOf('shared'),
    ]);
    let count = 0;
    await fill(source.client, () => `${source.prefix}${count++}`);
    const mirror = new Mirror({ source, target, onProgress() {} });
    await mirror.prepare(SCOPE);
    expect(mirror.isSourceFull).toBe(true);
    await source.client.call('KV/DeleteRange', { key: Buffer.from(`${source.prefix}0`) });
    await mirror.finish(SCOPE);
    await expectMirrored(source, target);
  });

  it('fails, rather than miss a change, once its history is gone or its source is not the plane', async () => {
    const [source, target] = await Promise.all([sideOf('shared'), sideOf('own')]);
    await source.client.put(`${source.prefix}a`, X);
    const mirror = new Mirror({ source, target, onProgress() {} });
    await mirror.prepare(SCOPE);
    await source.client.call('KV/DeleteRange', { key: Buffer.from(`${source.prefix}a`) });
    await source.root.compact(await revisionOf(source.client, source.prefix));
    await expect(mirror.finish(SCOPE)).rejects.toThrow('has been compacted');

    const emptied = new Mirror({ source, target, identity: 'uid', onProgress() {} });
    await expect(emptied.prepare(SCOPE)).rejects.toThrow('does not hold the data');
    expect([...(await keysOf(target)).keys()]).toEqual(['a']);
  });
});
