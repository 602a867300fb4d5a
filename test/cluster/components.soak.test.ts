import { afterAll, beforeAll, describe, test } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import { testComponents } from '../support/day-two/components.ts';
import type { Place } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';

// CI runs these cases on the local host.
describe('a plane on pods', { timeout: 900_000 }, () => {
  let hosted: Hosted;
  let place: Place;
  beforeAll(async () => void (place = podPlace((hosted = await Hosted.start()))));
  afterAll(() => hosted?.stop());

  testComponents(test, () => place);
});
