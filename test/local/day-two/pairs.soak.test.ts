import { afterAll, beforeAll, describe, test } from 'vitest';
import { type OperationName, OPERATIONS, runPair } from '../../support/day-two/pairs.ts';
import type { Place } from '../../support/day-two/place.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

const NAMES = Object.keys(OPERATIONS) as OperationName[];
const PAIRS = NAMES.flatMap((first) => NAMES.map((second) => [first, second] as const));

describe.skipIf(!havePrograms)('two operations at once', { timeout: 900_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()));
  afterAll(() => place?.home.dispose());

  test.concurrent.each(PAIRS)('%s, and then %s', (first, second) => runPair(place, first, second));
});
