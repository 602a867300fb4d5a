import { rm } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { haveKarmada } from '../../support/karmada.ts';
import { haveOcm } from '../../support/ocm-programs.ts';
import {
  compareStarts,
  objectsIn,
  startAndAsk,
  unpreparedCache,
  wasPrepared,
} from '../../support/prepared.ts';
import { havePrograms } from '../../support/programs.ts';

describe.skipIf(!havePrograms)('a prepared plane is like an unprepared one', () => {
  let home: Home;
  let host: KubeClient;
  let cache: string;

  beforeAll(async () => {
    ({ cache } = await unpreparedCache());
    home = await makeHome({ PLANEYARD_CACHE: cache });
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
  });
  afterAll(async () => {
    await home?.dispose();
    await rm(cache, { recursive: true, force: true });
  });

  test.each(['1.32', '1.33', '1.34'])('in Kubernetes %s', async (version) => {
    const stem = `v${version.replace('.', '-')}`;
    for (const plane of await compareStarts(host, stem, { version })) plane.close();
    await home.must(['delete', `${stem}-first`, `${stem}-second`]);
  });

  test('and an upgrade is Ready only once the hooks of the new version have run', async () => {
    const { plane } = await startAndAsk(host, 'upgraded', { version: '1.33' });
    await home.must(['upgrade', 'upgraded', '--version', '1.34']);
    expect(await plane.request({ path: '/readyz' }).finally(() => plane.close())).toBe('ok');
    await home.must(['delete', 'upgraded']);
  });

  for (const [type, isThere] of [
    ['karmada', haveKarmada],
    ['ocm', haveOcm],
  ] as const) {
    test.skipIf(!isThere)(`in the CRDs of ${type}`, async () => {
      const crds = [];
      for (const name of ['first', 'second']) {
        const { plane } = await startAndAsk(host, `${type}-${name}`, { type });
        crds.push({
          ...(await objectsIn(plane, /^apiextensions/)),
          prepared: await wasPrepared(plane, 'APPLY customresourcedefinitions'),
        });
        plane.close();
        await home.must(['delete', `${type}-${name}`]);
      }
      const [first, second] = crds;
      expect([first.prepared, second.prepared]).toEqual([false, true]);
      expect(second.objects).toEqual(first.objects);
      expect(second.uids.filter((uid) => first.uids.includes(uid))).toEqual([]);
    });
  }
});
