import { afterAll, beforeAll, describe } from 'vitest';
import { azureVariables } from '../../../src/azure/variables.ts';
import { azureWith } from '../../support/azure/client.ts';
import { StandIn, withoutAzure } from '../../support/azure/stand-in.ts';
import { makeHome } from '../../support/cli.ts';
import { havePrograms } from '../../support/programs.ts';
import { admissionCases } from './admission-cases.ts';
import { exampleCases } from './example-cases.ts';
import { LIVE, PATIENCE, World } from './fixture.ts';
import { kindCases } from './kind-cases.ts';
import { pitfallCases } from './pitfall-cases.ts';
import { providerCases } from './provider-cases.ts';
import { requestCases } from './request-cases.ts';

describe.skipIf(!havePrograms)('Azure on a local host', { timeout: PATIENCE.timeout * 2 }, () => {
  const world = new World();

  beforeAll(async () => {
    if (!LIVE) world.standIn = await StandIn.start();
    const settings = LIVE ? azureVariables(process.env) : world.standIn.settings;
    world.azure = azureWith(settings);
    world.home = await makeHome({ ...withoutAzure(), ...settings, AZURE_RESYNC_PERIOD: LIVE ? '20s' : '1s' });
    await world.home.must(['up', '--controllers', 'default,azure']);
    world.host = await world.home.clientOf('planeyard-local');
  });
  afterAll(() => world.home?.dispose().finally(() => world.standIn?.stop()));

  describe.concurrent('side by side', () => {
    describe('every kind', () => kindCases(world));
    describe('admission and conversion', () => admissionCases(world));
    if (LIVE) return;
    describe('the examples', () => exampleCases(world));
    describe('known pitfalls', () => pitfallCases(world));
    describe('resource providers', () => providerCases(world));
    describe('requests', () => requestCases(world));
  });
});
