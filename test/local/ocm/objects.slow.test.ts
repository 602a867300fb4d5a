import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Home, makeHome } from '../../support/cli.ts';
import { tracesIn } from '../../support/ocm-checks.ts';
import { writeStandInCrds } from '../../support/ocm.ts';
import { havePrograms } from '../../support/programs.ts';
import { type Clusters, crdsIn } from './fixture.ts';
import { hubCases, silentHubCase } from './hub-cases.ts';
import { klusterletCases, pitfallCases } from './klusterlet-cases.ts';
import { refusalCases } from './refusal-cases.ts';

describe.skipIf(!havePrograms)("three API servers, and none of OCM's programs", () => {
  const clusters = {} as Clusters;
  let home: Home;

  beforeAll(async () => {
    home = await makeHome({ PLANEYARD_BIN_DIR: undefined });
    home.env.PLANEYARD_ARTIFACTS = join(home.folder, 'artifacts');
    await writeStandInCrds(home.env.PLANEYARD_ARTIFACTS);
    await home.must(['up']);
    await Promise.all(['one', 'two'].map((name) => home.must(['create', name])));
    const [host, hub, edge] = await Promise.all(
      ['planeyard-local', 'one', 'two'].map((name) => home.clientOf(name)),
    );
    Object.assign(clusters, { host, hub, edge });
  });
  afterAll(() => home?.dispose());

  describe.concurrent('side by side', () => {
    describe.sequential('a Detached ClusterManager', () => hubCases(clusters));
    describe.sequential('a Detached Klusterlet', () => klusterletCases(clusters));
    describe('a hub that never answers', () => silentHubCase(clusters));
  });

  test('the host has none of their CRDs', async () => {
    expect(await crdsIn(clusters.host)).toEqual([]);
  });

  describe('a Klusterlet can be deleted', () => pitfallCases(clusters));
  describe('admission refuses', () => refusalCases(clusters));

  test('nothing is left in the host', async () => {
    expect(await tracesIn(clusters.host)).toEqual([]);
  });

  test('join says that a plain plane is no hub', async () => {
    expect(await home.run(['join', 'two', '--to', 'one'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('one is not a hub'),
    });
  });
});
