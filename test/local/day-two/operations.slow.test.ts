import { afterAll, beforeAll, describe, test } from 'vitest';
import * as cases from '../../support/day-two/cases.ts';
import { type Place, Plane } from '../../support/day-two/place.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

describe.skipIf(!havePrograms).concurrent('a plane on the local host', { timeout: 400_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()));
  afterAll(() => place?.home.dispose());

  test('gets new CAs though the operator is killed on the way, and then new leaves', async (context) => {
    // On a host of its own, since the webhook refuses the others' edits while the operator is dead.
    const own = await localPlace();
    context.onTestFinished(() => own.home.dispose());
    const plane = await Plane.create(own, 'rotated');
    await cases.rotatesAuthoritiesThroughKills(plane);
    await cases.reissuesLeaves(plane);
  });

  test('goes from Kubernetes 1.33 to 1.34, and not back', async () => {
    const plane = await Plane.create(place, 'upgraded', { version: '1.33' });
    await cases.refusesVersion(plane, '1.35', /cannot skip a minor.*Go to 1.34 first/);
    await cases.upgrades(plane);
    await cases.refusesVersion(plane, '1.33', /cannot go back from 1.34.3/);
  });

  test('goes from one etcd member to three, replaces a lost one, and goes back', async () => {
    await cases.changesMembers(await Plane.create(place, 'resized'));
  });
});
