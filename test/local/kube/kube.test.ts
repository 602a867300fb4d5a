import { afterAll, beforeAll, describe } from 'vitest';
import { type BareServer, startBareServer } from '../../support/bare-server.ts';
import { havePrograms } from '../../support/programs.ts';
import { clientCases } from './client-cases.ts';
import { connectionCases } from './connection-cases.ts';
import { Fixture } from './fixture.ts';
import { informerCases } from './informer-cases.ts';

// One file, so that all the cases share one server.
describe.skipIf(!havePrograms)('against a real API server', () => {
  let server: BareServer;
  beforeAll(async () => {
    // Secrets are served straight from etcd, so that compacting it expires their watches and pages.
    server = await startBareServer({ args: ['--watch-cache-sizes=secrets#0'] });
  });
  afterAll(() => server?.stop());

  const fixture = new Fixture(() => server);
  describe('client', () => clientCases(fixture));
  describe('connection', () => connectionCases(fixture));
  describe('informer', () => informerCases(fixture));
});
