import { afterAll, beforeAll, describe } from 'vitest';

import { makeHome } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import { adoptedCases } from './adopted-cases.ts';
import type { Shared } from './fixture.ts';
import { hookCases } from './hook-cases.ts';
import { kubeflexFormCases, kubeflexFormRestartCase } from './kubeflex-form-cases.ts';
import { refusalCases } from './refusal-cases.ts';

describe.skipIf(!havePrograms)('a local host', { timeout: 240_000 }, () => {
  const shared = {} as Shared;

  beforeAll(async () => {
    shared.home = await makeHome();
    await shared.home.must(['up']);
    shared.host = await shared.home.clientOf('planeyard-local');
  });
  afterAll(() => shared.home?.dispose());

  describe.concurrent('side by side', () => {
    describe('adopted clusters', () => adoptedCases(shared));
    describe('hooks', () => hookCases(shared));
    describe('bad input', () => refusalCases(shared));
    describe("KubeFlex's form", () => kubeflexFormCases(shared));
  });
  kubeflexFormRestartCase(shared);
});
