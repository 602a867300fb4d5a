import { truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Hosted, killContainer } from '../support/cluster.ts';
import type { Place, Plane } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { testFullMembers, testFullStore } from '../support/day-two/space.ts';

describe('the space of an etcd on pods', { timeout: 900_000 }, () => {
  let hosted: Hosted;
  let place: Place;
  beforeAll(async () => void (place = podPlace((hosted = await Hosted.start()))));
  afterAll(() => hosted?.stop());

  async function damage({ name }: Plane, member: number) {
    const where = { apiVersion: 'v1', namespace: `${name}-system` };
    const pod = await hosted.get({ ...where, kind: 'Pod', name: `etcd-${member}` });
    const claim = await hosted.get({
      ...where,
      kind: 'PersistentVolumeClaim',
      name: `etcd-data-etcd-${member}`,
    });
    const volume = await hosted.get({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      name: claim.spec.volumeName,
    });
    await truncate(join(volume.spec.hostPath.path, 'member/snap/db'), 100_000);
    // It may have died of that already.
    await killContainer(pod).catch(() => {});
  }

  describe('a lone member', () => {
    const lone = testFullStore(test, () => place, 'lone');

    test('names a class that cannot expand, and takes the earlier size back', async () => {
      const { code, stderr } = await lone().run('resize', '--storage', '200Gi');
      expect([code, stderr]).toEqual([1, expect.stringContaining('StorageClass standard does not allow it')]);
      expect(await lone().must('resize', '--storage', '8Gi')).toBe('lone has volumes of 8Gi.\n');
    });

    test('names a damaged file and the restore', async () => {
      await damage(lone(), 0);
      const cause = /(panic|fatal error): .*bbolt.* with: planeyard restore lone --from latest$/;
      await lone().until('Stalled', { reason: 'CrashLoop', message: expect.stringMatching(cause) });
      await lone().must('delete');
    });
  });

  describe('three members', () => {
    const three = testFullMembers(test, () => place, 'three');

    test('replaces one whose file is damaged', async () => {
      await damage(three(), 1);
      await three().until('Ready', { status: 'False' });
      await three().until('Ready', { status: 'True' });
      await three().expectIntact();
    });
  });
});
