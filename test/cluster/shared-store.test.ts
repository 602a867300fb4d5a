import { afterAll, beforeAll, expect, it } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import { checkNeighbours } from '../support/shared-store.ts';

let hosted: Hosted;

beforeAll(async () => void (hosted = await Hosted.start()));
afterAll(() => hosted?.stop());

it('keeps planes a and ab apart on one store', async () => {
  await checkNeighbours(hosted);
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
