import { describe, it, onTestFinished } from 'vitest';
import { makeHome } from '../../support/cli.ts';
import { haveKarmada } from '../../support/karmada.ts';
import { typePage } from '../../support/pages.ts';
import { havePrograms } from '../../support/programs.ts';

// The guides that need pods are in test/cluster/guides*.test.ts.

async function typeInNewHome(page: string) {
  const home = await makeHome();
  onTestFinished(() => home.dispose());
  await typePage(home, page);
}

describe.skipIf(!havePrograms)('the commands work, and print what is shown', { timeout: 400_000 }, () => {
  it('in the README', () => typeInNewHome('README.md'));
  it('in "Test an operator"', () => typeInNewHome('docs/guides/test-an-operator.md'));
  it.skipIf(!haveKarmada)('in "Try a fleet"', () => typeInNewHome('docs/guides/try-a-fleet.md'));
});
