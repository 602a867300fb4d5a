import { afterAll, afterEach, beforeAll, describe, test } from 'vitest';
import { localPlace } from '../local/day-two/fixture.ts';
import { Hosted } from '../support/cluster.ts';
import * as cases from '../support/day-two/last-resort.ts';
import { type Place, Plane } from '../support/day-two/place.ts';
import { makeImagesOf, podPlace } from '../support/day-two/pods.ts';

const SHARED = { backend: 'shared' };
const THREE_MEMBERS = { components: { etcd: { replicas: 3 } } };

const CASES: [string, (plane: Plane) => Promise<unknown>, object?][] = [
  ['works over a lost volume', cases.restoresOverLostVolume],
  ['sets a corrupt store aside', cases.restoresOverCorruptStore],
  ['works over three members of which two are lost', cases.restoresOverLostMajority, THREE_MEMBERS],
  [
    'works with no room, and over a full store',
    async (plane) => cases.restoresOverFullStore(plane, await cases.restoresWithNoRoomForBoth(plane)),
    cases.SMALL_QUOTA,
  ],
  ['works asleep', cases.servesBackupsAsleep],
  ['works asleep, for a tenant', cases.servesBackupsAsleep, SHARED],
  ['goes ahead of a CA rotation that is blocked', cases.overtakesBlockedRotation],
  ['goes ahead of an upgrade that is stuck', cases.overtakesStuckUpgrade, { version: '1.33' }],
  ['names its undo when the data does not serve, for a tenant', cases.namesTheUndo, SHARED],
  ['is done and undone through a kill at each step, for a tenant', cases.undoesThroughKills, SHARED],
  ['sets a store aside and goes back to it through a kill at each step', cases.setsAsideThroughKills],
];

describe.each(['processes', 'pods'])('a restore on %s', { timeout: 1_200_000 }, (runtime) => {
  let hosted: Hosted | undefined;
  let place: Place;
  let made = 0;

  beforeAll(async () => {
    if (runtime === 'pods') [hosted] = await Promise.all([Hosted.start(), makeImagesOf('1.33')]);
    place = hosted ? podPlace(hosted) : await localPlace();
  });
  afterEach(() => new Plane(place, `resort-${made}`).must('delete', ...cases.PATIENT), 600_000);
  afterAll(() => (hosted ? hosted.stop() : place?.home.dispose()));

  test.for(CASES)('%s', async ([, check, spec]) => {
    await check(await Plane.create(place, `resort-${++made}`, spec));
  });
});
