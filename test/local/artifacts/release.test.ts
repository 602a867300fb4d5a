import { readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ProgramStore, type StoreSettings } from '../../../src/artifacts/program-store.ts';
import type { Platform } from '../../../src/base/platform.ts';
import { etcdProgram } from '../../../src/plane/kubernetes/programs.ts';
import { CLOSED_REGISTRY } from '../../support/programs.ts';
import {
  cacheCondaEtcd,
  etcdRelease,
  outputOf,
  refusalOf,
  scratchFolder,
  script,
  serveForTest,
  serveReleases,
  withSums,
} from './fixtures.ts';

const { version: CURRENT } = etcdProgram();
const RELEASES = { [CURRENT]: etcdRelease(CURRENT), '3.4.16': etcdRelease('3.4.16') };
const LINUX: Platform = { platform: 'linux', arch: 'x64' };
const MAC: Platform = { platform: 'darwin', arch: 'arm64' };
const [TAR, ZIP] = [`etcd-v${CURRENT}-linux-amd64.tar.gz`, `etcd-v${CURRENT}-darwin-arm64.zip`];

const etcd = (dataVersion?: string) => ({ ...etcdProgram(dataVersion), image: `${CLOSED_REGISTRY}/etcd:v1` });

async function withReleases(releases = RELEASES) {
  const [{ url, requests }, cache] = [await serveReleases(releases), await scratchFolder()];
  const storeOn = (platform: Platform, settings: Partial<StoreSettings> = {}) =>
    new ProgramStore({ cache, etcdReleases: url, env: {}, ...settings }, platform);
  return { url, requests, cache, storeOn };
}

describe("etcd's releases", () => {
  it.each([
    ['linux', 'x64', 'linux-amd64', 'tar.gz'],
    ['linux', 'arm64', 'linux-arm64', 'tar.gz'],
    ['darwin', 'x64', 'darwin-amd64', 'zip'],
    ['darwin', 'arm64', 'darwin-arm64', 'zip'],
  ] as const)('give %s on %s its own etcd, once', async (platform, arch, target, format) => {
    const { requests, storeOn } = await withReleases();
    const store = storeOn({ platform, arch });
    const installed = await store.obtain(etcd());
    expect(installed).toMatchObject({ version: CURRENT, source: 'release' });
    expect(outputOf(installed)).toBe(`tool v${CURRENT} ${target}`);
    expect(await readdir(dirname(installed.path))).toEqual(['etcd']);
    expect(await storeOn({ platform, arch }).obtain(etcd())).toEqual(installed);
    expect(requests).toEqual([`v${CURRENT}/SHA256SUMS`, `v${CURRENT}/etcd-v${CURRENT}-${target}.${format}`]);
    expect(await readdir(join(store.folder, 'work'))).toEqual([]);
  });

  const good = RELEASES[CURRENT];
  const other = RELEASES['3.4.16'];
  it.each([
    ['a wrong digest', MAC, { ...good, [ZIP]: good[TAR] }, 'has the wrong digest', false],
    ['no digests', MAC, { [ZIP]: good[ZIP] }, '404 for SHA256SUMS', true],
    ['digests of others only', MAC, { ...good, SHA256SUMS: other.SHA256SUMS }, 'has no digest of', true],
    ['a zip that is none', MAC, withSums({ [ZIP]: good[TAR] }), 'cannot be read', true],
    ['a tar that is none', LINUX, withSums({ [TAR]: good[ZIP] }), 'cannot be read', false],
    ['another folder', MAC, withSums({ [ZIP]: good[ZIP.replace('arm64', 'amd64')] }), 'holds no', true],
    ['another version', MAC, etcdRelease(CURRENT, () => script('3.5.0')), 'it holds 3.5.0', true],
    ['an etcd that fails', MAC, etcdRelease(CURRENT, () => '#!/bin/sh\nexit 3\n'), 'failed with 3', true],
  ])('with %s are refused, and nothing is cached', async (_case, platform, files, reason, permanent) => {
    const store = (await withReleases({ [CURRENT]: files })).storeOn(platform);
    const error = await refusalOf(store.obtain(etcd()));
    expect(error.message).toContain(reason);
    expect(error.permanent).toBe(permanent);
    expect(await store.find(etcd())).toBeUndefined();
  });

  it("sends a mirror's login, and keeps it out of messages", async () => {
    const logins: unknown[] = [];
    const { host } = await serveForTest((request, response) => {
      logins.push(request.headers.authorization);
      response.writeHead(403, { 'retry-after': '3600' }).end();
    });
    const store = (await withReleases()).storeOn(MAC, { etcdReleases: `http://me:secret@${host}/etcd/` });
    const { message } = await refusalOf(store.obtain(etcd()));
    expect(logins).toEqual([`Basic ${btoa('me:secret')}`]);
    expect(message).toMatch(/wait until the rate limit is over, or name .*PLANEYARD_ETCD_RELEASES/);
    expect(message).not.toMatch(/secret|micromamba/);
  });

  it('are not held up by what the Finder leaves in the cache', async () => {
    const store = (await withReleases()).storeOn(MAC);
    await store.obtain(etcd());
    for (const folder of ['work', 'locks']) await writeFile(join(store.folder, folder, '.DS_Store'), '');
    expect(await store.obtain(etcd('3.4.16'))).toMatchObject({ version: '3.4.16' });
  });
});

describe('the order of sources', () => {
  const programSources = 'release, conda-forge,image';

  async function withOldEtcd(releases = RELEASES) {
    const setting = await withReleases(releases);
    await cacheCondaEtcd(setting.cache, '3.4.16');
    return { ...setting, ordered: setting.storeOn(process, { programSources }) };
  }

  it('has the cache first unless it is set', async () => {
    const { requests, storeOn } = await withOldEtcd();
    expect(await storeOn(process).obtain(etcd())).toMatchObject({ version: '3.4.16', source: 'conda-forge' });
    expect(requests).toEqual([]);
  });

  it('gives a new store the current etcd, and leaves an old store the very file that it has', async () => {
    const { ordered, storeOn } = await withOldEtcd();
    const before = await storeOn(process).find(etcd('3.4.16'));
    expect(await ordered.find(etcd())).toBeUndefined();
    const current = await ordered.obtain(etcd());
    expect(current).toMatchObject({ version: CURRENT, source: 'release' });
    expect(await ordered.find(etcd())).toEqual(current);
    expect(await ordered.obtain(etcd('3.4.16'))).toEqual(before);
    expect(await storeOn(process, { programSources: 'image' }).find(etcd(CURRENT))).toEqual(current);
  });

  it('leaves a store on its patch release when a later one arrives', async () => {
    const { cache, ordered } = await withOldEtcd();
    await cacheCondaEtcd(cache, '3.6.4');
    await ordered.obtain(etcd());
    expect(await ordered.find(etcd('3.6.4'), '3.6.4')).toMatchObject({ version: '3.6.4' });
    expect(await ordered.find(etcd('3.6.2'), '3.6.2')).toMatchObject({ version: CURRENT });
  });

  it('does not settle for the old etcd when the first source fails', async () => {
    const { ordered } = await withOldEtcd({});
    const { message } = await refusalOf(ordered.obtain(etcd()));
    expect(message).toMatch(
      /release .*404.*\n {2}conda-forge: .*\n {2}image .*\n {2}PLANEYARD_PROGRAM_SOURCES/,
    );
  });

  it('asks no source that is left out', async () => {
    const { requests, storeOn } = await withReleases();
    await refusalOf(storeOn(LINUX, { programSources: 'image' }).obtain(etcd()));
    expect(requests).toEqual([]);
  });

  it.each([
    [{ programSources: 'releases' }, 'names "releases", which is not a source'],
    [{ programSources: 'image,' }, 'names "", which is not a source'],
    [{ etcdReleases: 'http://mirror.invalid' }, 'must be the https:// address'],
    [{ etcdReleases: 'mirror.invalid/etcd' }, 'must be the https:// address'],
  ])('refuses %o', (settings, message) => {
    expect(() => new ProgramStore({ cache: '', env: {}, ...settings })).toThrow(message);
  });
});
