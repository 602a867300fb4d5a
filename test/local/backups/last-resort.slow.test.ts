import { afterAll, beforeAll, describe, test } from 'vitest';
import * as cases from '../../support/day-two/last-resort.ts';
import { runPair } from '../../support/day-two/pairs.ts';
import { type Place, Plane } from '../../support/day-two/place.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from '../day-two/fixture.ts';

describe.skipIf(!havePrograms)('a restore on the local host', { timeout: 600_000 }, () => {
  let place: Place;
  let plane: Plane;
  beforeAll(async () => {
    place = await localPlace();
    plane = await Plane.create(place, 'resort');
  }, 300_000);
  afterAll(() => place?.home.dispose());

  // Alone, since the webhook refuses the others' edits while the operator is dead.
  test('is undone later on, though the operator is killed at each step', () => cases.undoesLaterOn(plane));

  describe.concurrent('beside others', () => {
    test('keeps what last served, sets a corrupt store aside, and works over a lost volume', async () => {
      await cases.callsOffFailedRestore(plane);
      await cases.keepsWhatLastServed(plane);
      await cases.restoresOverCorruptStore(plane);
      await cases.restoresOverLostVolume(plane);
    });
    test('works with no room for both copies and over a full store, and goes back if it does not fit', async () => {
      const small = await Plane.create(place, 'small', cases.SMALL_QUOTA);
      await cases.goesBackAfterFailedFill(small);
      await cases.restoresOverFullStore(small, await cases.restoresWithNoRoomForBoth(small));
    });
    test('works asleep, as do backups and clones', async () => {
      await cases.servesBackupsAsleep(await Plane.create(place, 'sleeper'));
    });
    test('says that it has replaced the data when the plane is put to sleep', () =>
      runPair(place, 'restore', 'sleep'));
    test('goes ahead of an upgrade', () => runPair(place, 'upgrade', 'restore'));
  });
});
