import { afterAll, beforeAll, describe, test } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import * as cases from '../support/day-two/cases.ts';
import { restoresOverLostVolume, undoesLaterOn } from '../support/day-two/last-resort.ts';
import { Plane } from '../support/day-two/place.ts';
import { makeImagesOf, podPlace } from '../support/day-two/pods.ts';

// One plane, and each case starts where the one before has left it.
describe('a plane on pods', { timeout: 600_000 }, () => {
  let hosted: Hosted;
  let plane: Plane;
  beforeAll(async () => {
    [hosted] = await Promise.all([Hosted.start(), makeImagesOf('1.33')]);
    plane = await Plane.create(podPlace(hosted), 'weathered', { version: '1.33' });
  }, 600_000);
  afterAll(() => hosted?.stop());

  test('goes from Kubernetes 1.33 to 1.34', () => cases.upgrades(plane));
  test('gets new CAs though the operator is killed on the way', () =>
    cases.rotatesAuthoritiesThroughKills(plane));
  test('sleeps and wakes', () => cases.sleepsAndWakes(plane));
  test('is restored, and that is undone though the operator is killed at each step', () =>
    undoesLaterOn(plane));
  test('is restored over a lost volume, by the command that its status names', () =>
    restoresOverLostVolume(plane));
});
