import { afterAll, beforeAll, describe, test } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import type { Place } from '../support/day-two/place.ts';
import { makeImagesOf, podPlace } from '../support/day-two/pods.ts';
import { testState } from '../support/day-two/state.ts';

describe('a plane on pods', { timeout: 900_000 }, () => {
  let hosted: Hosted;
  let place: Place;
  beforeAll(async () => {
    [hosted] = await Promise.all([Hosted.start(), makeImagesOf('1.33')]);
    place = podPlace(hosted);
  });
  afterAll(() => hosted?.stop());

  testState(test, () => place);
});
