import { afterAll, beforeAll, describe, test } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import { testMoves } from '../support/day-two/moves.ts';
import { podPlace } from '../support/day-two/pods.ts';

describe('a plane on pods', { timeout: 900_000 }, () => {
  let hosted: Hosted;
  beforeAll(async () => void (hosted = await Hosted.start()));
  afterAll(() => hosted?.stop());

  testMoves(test, () => podPlace(hosted));
});
