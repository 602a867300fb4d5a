import { readFile, rm, writeFile } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import {
  CLUSTER_ROLE,
  compareStarts,
  startAndAsk,
  unpreparedCache,
  wasPrepared,
} from '../../support/prepared.ts';
import { havePrograms } from '../../support/programs.ts';
import { applyPlane, coreRef } from './fixture.ts';

describe.skipIf(!havePrograms)('a prepared store', () => {
  let home: Home;
  let host: KubeClient;
  let cache: Awaited<ReturnType<typeof unpreparedCache>>;
  const planes: KubeClient[] = [];

  async function isPrepared(name: string, spec = {}) {
    const { plane, rights } = await startAndAsk(host, name, spec);
    expect(rights.answers).toMatchObject({ 'alice /api': 200, 'alice /api/v1/secrets': 403 });
    const answer = await wasPrepared(plane).finally(() => plane.close());
    await home.must(['delete', name]);
    return answer;
  }
  const contentOf = async (file: string) => JSON.parse(gunzipSync(await readFile(file)).toString());

  beforeAll(async () => {
    cache = await unpreparedCache();
    home = await makeHome({ PLANEYARD_CACHE: cache.cache });
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
  });
  afterAll(async () => {
    for (const plane of planes) plane.close();
    await home?.dispose();
    await rm(cache.cache, { recursive: true, force: true });
  });

  // On a shared store, which serves before the API server starts, however slow the machine is.
  const SHARED = { backend: 'shared' };

  test('gives the same objects and rights as a first start, with UIDs of their own', async () => {
    planes.push(...(await compareStarts(host, 'same', SHARED)));
  });

  test('holds no key, and nothing that a user has added', async () => {
    const [file, ...others] = await cache.files();
    expect(others).toEqual([]);
    const { objects } = await contentOf(file);
    expect(JSON.stringify(objects)).not.toMatch(/BEGIN |"kind":"(Secret|ConfigMap)"/);
    await planes[0].create({ ...CLUSTER_ROLE, metadata: { name: 'mine' } });
    // These flags have no copy yet, and the plane is young.
    const apiServer = { extraArgs: { 'event-ttl': '2h' } };
    succeeded(await applyPlane(home, 'same-first', { ...SHARED, components: { apiServer } }));
    expect(await cache.files()).toEqual([file]);
    expect((await contentOf(file)).objects).toEqual(objects);
  });

  test('is not needed for a wake, which is Ready only once a missing default role is back', async () => {
    const role = { ...CLUSTER_ROLE, name: 'system:discovery' };
    await planes[1].delete(role);
    await home.must(['sleep', 'same-second']);
    await home.must(['wake', 'same-second']);
    expect(await planes[1].get(role)).toBeDefined();
    await home.must(['delete', 'same-first', 'same-second']);
  });

  test('is made again when it is damaged, and not used', async () => {
    const [file] = await cache.files();
    const bytes = await readFile(file);
    bytes[bytes.length >> 1] ^= 1;
    await writeFile(file, bytes);
    expect(await isPrepared('damaged', SHARED)).toBe(false);
    expect((await contentOf(file)).objects.length).toBeGreaterThan(150);
  });

  test('is not used for other flags', async () => {
    const apiServer = { featureGates: { ClusterTrustBundle: true } };
    expect(await isPrepared('gated', { ...SHARED, components: { apiServer } })).toBe(false);
    expect(await cache.files()).toHaveLength(2);
  });

  test('is dropped when the program turns out to be another build, whose hooks are then waited for', async () => {
    for (const file of await cache.files()) {
      const { objects, ...content } = await contentOf(file);
      const fewer = objects.filter(({ metadata }) => metadata.name !== 'system:discovery');
      await writeFile(file, gzipSync(JSON.stringify({ ...content, build: 'earlier', objects: fewer })));
    }
    await isPrepared('moved', SHARED);
    expect(await cache.files()).toHaveLength(1);
  });

  test("a deleted plane's name is free at once, and nothing is left in its namespace", async () => {
    const note = coreRef('ConfigMap', 'note', 'again-system');
    await home.must(['create', 'again']);
    await host.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'again-system', name: 'note' },
    });
    await home.must(['delete', 'again']);
    expect(await host.get(coreRef('Namespace', 'again-system'))).toBeUndefined();
    expect(await host.get(note)).toBeUndefined();
    expect(await host.list(coreRef('Secret', ''), { namespace: 'again-system' })).toEqual([]);
  });
});
