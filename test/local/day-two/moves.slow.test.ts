import { afterAll, beforeAll, describe, test } from 'vitest';
import { testMoves } from '../../support/day-two/moves.ts';
import type { Place } from '../../support/day-two/place.ts';
import { havePrograms } from '../../support/programs.ts';
import { localPlace } from './fixture.ts';

describe.skipIf(!havePrograms)('a plane on the local host', { timeout: 600_000 }, () => {
  let place: Place;
  beforeAll(async () => void (place = await localPlace()));
  afterAll(() => place?.home.dispose());

  testMoves(test, () => place);
});
