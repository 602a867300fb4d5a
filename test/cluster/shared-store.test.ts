import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { checkRestoreUnderWrites } from '../support/backups.ts';
import { Hosted, untilNamespacesRest } from '../support/cluster.ts';
import { checkNeighbours, contentOf, idOf, restingContentOf, storeClient } from '../support/shared-store.ts';

let hosted: Hosted;

beforeAll(async () => void (hosted = await Hosted.start()));
afterAll(() => hosted?.stop());

it('keeps planes a and ab apart on one store', async () => {
  await checkNeighbours(hosted);
  await untilNamespacesRest(hosted.client);
  const stores = await hosted.kubectl(
    'get',
    'statefulsets',
    '-A',
    '--no-headers',
    '-o',
    'custom-columns=:metadata.namespace',
  );
  expect(stores).toBe('planeyard-store-default');
});

it('restores one revision of a, from under writes, and leaves ab as it was', async () => {
  const [root, ab] = await Promise.all([storeClient(hosted, 'default'), idOf(hosted, 'ab')]);
  onTestFinished(() => root.close());
  const before = await restingContentOf(root, ab);
  await checkRestoreUnderWrites(hosted.home, 'a');
  expect(await contentOf(root, ab)).toEqual(before);
});
