import { afterAll, beforeAll, describe } from 'vitest';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import { badInputCases } from './bad-input-cases.ts';
import { commandCases } from './command-cases.ts';
import { applyPlane } from './fixture.ts';
import { kubernetesCases, TUNED_SPEC } from './kubernetes-cases.ts';
import { secrecyCases } from './secrecy-cases.ts';

// One host with two planes serves all these cases: `demo` as it comes, and `tuned` with every option.
describe.skipIf(!havePrograms)('a local host with two planes', () => {
  const shared = {} as { home: Home };

  beforeAll(async () => {
    const home = (shared.home = await makeHome());
    await Promise.all([home.must(['create', 'demo']), applyPlane(home, 'tuned', TUNED_SPEC).then(succeeded)]);
    await home.must(['ctx', 'tuned']);
  });
  afterAll(() => shared.home?.dispose());

  describe.concurrent('side by side', () => {
    describe('Kubernetes', () => kubernetesCases(shared));
    describe('bad input', () => badInputCases(shared));
  });
  describe('commands', () => commandCases(shared));
  describe('secrecy', () => secrecyCases(shared));
});
