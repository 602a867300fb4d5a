import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { EtcdClient } from '../../src/etcd/etcd-client.ts';
import { UnreachableError } from '../../src/etcd/grpc.ts';
import { Housekeeper, makeRoom } from '../../src/etcd/housekeeper.ts';
import { enableAuth, ensureTenant, isRefused, removeTenant } from '../../src/etcd/tenants.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { havePrograms, programPath } from '../support/programs.ts';
import { fill, TlsEtcd } from '../support/tls-etcd.ts';

const QUOTA = 8 * 2 ** 20;
const SMALL = [`--quota-backend-bytes=${QUOTA}`];
const X = Buffer.from('x');

const supplied = join(process.env.PLANEYARD_BIN_DIR ?? '/none', 'etcd');
if (!existsSync(supplied))
  process.stderr.write('\nSKIPPING tests that need a second etcd, such as 3.6, in PLANEYARD_BIN_DIR\n\n');

async function keysOf(etcd: EtcdClient, prefix: string) {
  const keys: string[] = [];
  for await (const { key } of etcd.entries(prefix)) keys.push(String(key));
  return keys;
}

for (const [title, program, available] of [
  ["the tests' etcd", programPath('etcd'), havePrograms],
  ['the etcd of PLANEYARD_BIN_DIR', supplied, existsSync(supplied)],
] as const) {
  describe.skipIf(!available)(title, () => {
    let etcd: TlsEtcd;
    let root: EtcdClient;

    beforeAll(async () => {
      etcd = await TlsEtcd.start(program, { args: SMALL });
      root = await etcd.clientOf('root');
    });
    afterAll(() => etcd?.stop());

    it('lets a stranger in only until authentication is on', async () => {
      const stranger = await etcd.clientOf('stranger');
      expect(await isRefused(stranger)).toBe(false);
      await enableAuth(root);
      await enableAuth(root);
      expect(await isRefused(stranger)).toBe(true);
    });

    it('keeps /a/ from /ab/, and removes one without the other', async () => {
      const [a, ab] = [
        { user: 'a', prefix: '/a/' },
        { user: 'ab', prefix: '/ab/' },
      ];
      await Promise.all([a, a, ab].map((tenant) => ensureTenant(root, tenant)));
      const [asA, asAb] = [await etcd.clientOf('a'), await etcd.clientOf('ab')];
      await Promise.all([asA.put('/a/key', X), asAb.put('/ab/key', X), root.put('/a0', X)]);
      for (const key of ['/ab/key', '/a', '/a0'])
        await expect(asA.get(key)).rejects.toThrow('permission denied');
      await expect(asAb.get('/a/key')).rejects.toThrow('permission denied');

      await removeTenant(root, a);
      await removeTenant(root, a);
      expect(await keysOf(root, '/a/')).toEqual([]);
      expect([await asAb.get('/ab/key'), await root.get('/a0')]).toEqual([X, X]);
      await expect(asA.put('/a/key', X)).rejects.toThrow('permission denied');
    });

    it('changes no user or role of a tenant that is in order, as that would fail requests in flight', async () => {
      const calls = vi.spyOn(root, 'call');
      onTestFinished(() => calls.mockRestore());
      await ensureTenant(root, { user: 'ab', prefix: '/ab/' });
      expect(calls.mock.calls.map(([name]) => name)).toEqual(['Auth/RoleGet', 'Auth/UserGet']);
    });

    it('reads many keys at one revision, through a tunnel that is no socket', async () => {
      const dial = () => {
        const socket = connect(etcd.ports[0]!, '127.0.0.1');
        return Promise.resolve(Duplex.from({ readable: socket, writable: socket }));
      };
      const route = { address: { host: 'unused.invalid', port: 1 }, dial };
      const client = await etcd.clientOf('root', [
        { name: 'm0', tlsServerName: '127.0.0.1', locate: () => Promise.resolve(route) },
      ]);
      const keys = Array.from({ length: 600 }, (_, index) => `/many/${1000 + index}`);
      await Promise.all(keys.map((key) => client.put(key, X)));
      const read: string[] = [];
      for await (const { key } of client.entries('/many/')) {
        if (read.push(String(key)) === 1) await client.deletePrefix('/many/');
      }
      expect(read).toEqual(keys);
    });

    it('gives up a long call on a silent connection well before its deadline', async () => {
      const proxy = await startFaultProxy(etcd.ports[0]!);
      vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
      onTestFinished(() => proxy.stop().finally(() => vi.useRealTimers()));
      const address = { host: '127.0.0.1', port: proxy.port };
      const client = await etcd.clientOf('root', [
        { name: 'm0', locate: () => Promise.resolve({ address }) },
      ]);
      await client.get('/a0');
      proxy.freeze();
      const refused = expect(client.deletePrefix('/none/')).rejects.toThrow('the connection has gone silent');
      await vi.advanceTimersByTimeAsync(60_000);
      await refused;
      expect(await client.get('/a0')).toEqual(X);
    });

    it("refuses a server whose certificate has another's name", async () => {
      const client = await etcd.clientOf('root', [{ ...etcd.servers[0]!, tlsServerName: 'other' }]);
      await expect(client.get('/a0')).rejects.toThrow(
        /etcd does not answer at m0: Hostname\/IP does not match/,
      );
    });

    it('keeps five minutes of history, then gives its room back', async () => {
      const keeper = new Housekeeper();
      for (let round = 0; round < 16; round++) await root.put('/ab/big', Buffer.alloc(256 * 1024, round));
      await expect
        .poll(async () => (await keeper.tend(root, QUOTA, 0)).fullness, { timeout: 30_000 })
        .toBeGreaterThan(0.4);
      expect((await keeper.tend(root, QUOTA, 299_000)).fullness).toBeGreaterThan(0.4);
      const fullnessLater = async () => {
        await root.put('/ab/key', X);
        return (await keeper.tend(root, QUOTA, 301_000)).fullness;
      };
      await expect.poll(fullnessLater, { timeout: 30_000 }).toBeLessThan(0.2);
      expect(await root.get('/ab/big')).toEqual(Buffer.alloc(256 * 1024, 15));
    });

    it('leaves history to an API server until the store is nearly full, and to a backup while it is quiet', async () => {
      const keeper = new Housekeeper({ compactsItself: true });
      const compactions = vi.spyOn(root, 'compact');
      onTestFinished(() => compactions.mockRestore());
      const countAt = async (...seconds: number[]) => {
        for (const second of seconds) await keeper.tend(root, QUOTA, second * 1000);
        return compactions.mock.calls.length;
      };
      expect(await countAt(0, 301, 602)).toBe(0);

      // A read of etcd's size does not wait for its next commit, and a defragmentation does.
      while ((await root.statuses()).members[0]!.size < QUOTA * 0.82) {
        await root.put(`/near/${randomUUID()}`, Buffer.alloc(512 * 1024));
        await root.defragment(0);
      }
      expect(await countAt(603, 630)).toBe(1);
      expect(await countAt(660, 690, 1000)).toBe(1);
      await root.deletePrefix('/near/');
      expect(await countAt(1001, 1030)).toBe(2);
      expect((await makeRoom(root, QUOTA)).fullness).toBeLessThan(0.2);
    });

    it('stays full while the data is live, and takes writes again once it is deleted', async () => {
      const keeper = new Housekeeper();
      const afterFilling = async () => {
        await fill(root, () => `/fill/${randomUUID()}`);
        return keeper.tend(root, QUOTA);
      };
      await expect.poll(afterFilling, { timeout: 30_000 }).toMatchObject({ full: true, quota: QUOTA });
      await root.deletePrefix('/fill/');
      await expect.poll(() => keeper.tend(root, QUOTA), { timeout: 60_000 }).toMatchObject({ full: false });
      await root.put('/ab/key', X);
    });

    it('rescues three full members, and carries on without one', async () => {
      const three = await TlsEtcd.start(program, { members: 3, args: SMALL });
      onTestFinished(() => three.stop());
      const client = await three.clientOf('root');
      const keeper = new Housekeeper();
      await fill(client, () => '/a/rewritten');
      await expect.poll(() => keeper.tend(client, QUOTA), { timeout: 30_000 }).toMatchObject({ full: false });
      const { members } = await client.statuses();
      expect(members.map(({ size }) => size < QUOTA / 4)).toEqual([true, true, true]);

      await three.kill(0);
      // A member may raise its alarm again after the others' are lifted, and only more upkeep lifts that.
      const write = () =>
        client
          .put('/a/key', X)
          .catch((error) => keeper.tend(client, QUOTA).then(() => Promise.reject(error)));
      await vi.waitFor(write, { timeout: 60_000 });
      expect((await keeper.tend(client, QUOTA)).failures).toEqual([
        expect.stringMatching(/^m0: .*ECONNREFUSED/),
      ]);
      await Promise.all([three.kill(1), three.kill(2)]);
      await expect(client.statuses()).rejects.toThrow(UnreachableError);
    });
  });
}
