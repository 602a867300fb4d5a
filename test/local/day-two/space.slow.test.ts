import { randomUUID } from 'node:crypto';
import { truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { DATA_STORE } from '../../../src/apis/data-store/names.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { EtcdClient } from '../../../src/etcd/etcd-client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { HostFolder } from '../../../src/operator/local-host/home.ts';
import { LONG, type Place, type Plane } from '../../support/day-two/place.ts';
import * as space from '../../support/day-two/space.ts';
import { eventually } from '../../support/eventually.ts';
import { havePrograms } from '../../support/programs.ts';
import { applyAndWait, sharedPlane, storeClient } from '../../support/shared-store.ts';
import { fill } from '../../support/tls-etcd.ts';
import { folderOf, kill, processesIn } from '../plane/fixture.ts';
import { claimCases } from './claim-cases.ts';
import { localPlace } from './fixture.ts';

describe.skipIf(!havePrograms)('the space of an etcd on the local host', { timeout: 600_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()));
  afterAll(() => place?.home.dispose());

  async function damage({ name }: Plane, member: number) {
    const data = join(await folderOf(place.home, place.host, name), `data/etcd-${member}`);
    const processes = await processesIn(place.home, data);
    // Stopped, it cannot write the pages again.
    for (const { pid } of processes) process.kill(pid, 'SIGSTOP');
    await truncate(join(data, 'member/snap/db'), 100_000);
    await kill(processes);
  }

  describe('a lone member', () => {
    const lone = space.testFullStore(test, () => place, 'lone');

    test.for([
      [[], 'with --quota, --storage or --nodes'],
      [['--quota', '4GB'], '--quota must be a whole number of Mi or Gi'],
      [['--quota', '1Mi'], 'so it would be full at 1Mi'],
      [['--storage', '1Gi'], 'has volumes of 8Gi, and a volume cannot shrink to 1Gi'],
    ] as const)('is not resized by %j', async ([flags, cause]) => {
      expect(await lone().run('resize', ...flags)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(cause),
      });
    });

    test.for([
      [{ storage: { size: '1Gi' } }, 'etcd.storage.size: is 8Gi, and a volume cannot shrink to 1Gi'],
      [{ extraArgs: { 'quota-backend-bytes': '1' } }, 'quota-backend-bytes: planeyard sets this flag'],
    ] as const)('is refused the edit %j', async ([etcd, cause]) => {
      await expect(place.host.patch(lone().ref, { spec: { components: { etcd } } })).rejects.toThrow(cause);
    });

    test('names a CORRUPT alarm, a damaged file, and the restore', async () => {
      const plane = lone();
      const files = await plane.secret('etcd-certs');
      const etcd = new EtcdClient(
        [{ name: 'etcd', locate: async () => ({ address: await place.etcdAddress('lone') }) }],
        { ca: files['etcd-ca.crt'], cert: files['etcd-client.crt'], key: files['etcd-client.key'] },
      );
      onTestFinished(() => etcd.close());
      const restore = 'with: planeyard restore lone --from latest$';
      await etcd.call('Maintenance/Alarm', { action: 1, member: '1', type: 2 });
      await plane.until('Stalled', { reason: 'Corrupt', message: expect.stringMatching(restore) });

      await damage(plane, 0);
      const cause = new RegExp(`exited with code 2: (panic|fatal error): .*bbolt.*damaged.* ${restore}`);
      await plane.until('Stalled', { reason: 'CrashLoop', message: expect.stringMatching(cause) });
      await plane.must('delete');
    });
  });

  describe('three members', () => {
    const three = space.testFullMembers(test, () => place, 'three');

    test('replaces one whose file is damaged', async () => {
      const plane = three();
      await damage(plane, 1);
      await plane.until('Ready', { status: 'False' });
      await plane.until('Ready', { status: 'True' });
      await plane.expectIntact();
      await plane.must('delete');
    });
  });

  test('a full DataStore recovers by the command that its status names', async () => {
    const { home, host: client } = place;
    const ref = { ...DATA_STORE, name: 'small' };
    await applyAndWait(
      { home, client },
      { ...DATA_STORE, metadata: { name: 'small' }, spec: { quota: '6Mi' } },
    );
    const root = await storeClient({ home, client }, 'small');
    onTestFinished(() => root.close());
    const stall = await vi.waitFor(async () => {
      await fill(root, () => `/t/${randomUUID()}`);
      // From 3.5, a full store passes its probe, and nothing else asks for a look.
      const store = await client.patch(ref, { metadata: { annotations: { poked: randomUUID() } } });
      expect(conditionOf(store, 'Stalled')).toMatchObject({ reason: 'Full' });
      return conditionOf(store, 'Stalled')!;
    }, LONG);
    expect(await home.must(space.commandIn(stall.message!))).toMatch(/^datastore\/small has a quota of/);
    await root.put('/t/more', Buffer.alloc(256 * 1024));
    await client.delete(ref);
  });

  test("a Karmada is resized by its own fields, and a tenant by its store's", async () => {
    const { home, host } = place;
    const spec = { sleep: true, crdTarball: { configMapRef: { name: 'none' } } };
    await host.create({ ...KARMADA, metadata: { namespace: 'default', name: 'hub' }, spec });
    expect(await home.must(['resize', 'karmada/hub', '--quota', '4Gi', '--storage', '16Gi'])).toBe(
      'karmada/hub gets a quota of 4Gi when it wakes.\n',
    );
    const hub = await host.get({ ...KARMADA, namespace: 'default', name: 'hub' });
    expect(hub.spec.components.etcd.local).toMatchObject({
      quota: '4Gi',
      volumeData: { volumeClaim: { spec: { resources: { requests: { storage: '16Gi' } } } } },
    });

    await host.create(sharedPlane('tenant', { dataStore: 'absent' }));
    expect((await home.run(['resize', 'tenant', '--quota', '4Gi'])).stderr).toContain(
      'with: planeyard resize datastore/absent --quota 4Gi',
    );
  });

  describe('claims', () => claimCases(() => place.host));

  test("the host's own recovers from its history, and by the command that it names", async () => {
    const { home, host } = place;
    await home.must(['resize', 'planeyard-local', '--quota', '16Mi']);
    await space.fill(host, () => 'filler-rewritten');
    await space.expectWritable(host);

    const status = () => new HostFolder(home.path).status.read();
    await space.fillUntil(host, async () => (await status())?.parts.some(({ reason }) => reason === 'Full'));
    // A daemon that finds the store full must stay, though it cannot start its operator.
    await kill((await home.processes()).filter(({ name }) => name === 'operator'));
    const { daemon } = (await status())!;
    const starting = home.start(['up']);
    await eventually(status, LONG).toMatchObject({
      daemon: expect.not.objectContaining(daemon),
      parts: expect.arrayContaining([expect.objectContaining({ reason: 'Full' })]),
    });
    starting.child.kill();
    const findings = JSON.parse((await home.run(['doctor', '-o', 'json'])).stdout);
    await home.must(space.commandIn(findings.find(({ check }) => check === 'host').message));
    await space.expectWritable(host);
  });
});
