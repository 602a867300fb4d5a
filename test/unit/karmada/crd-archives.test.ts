import { createHash } from 'node:crypto';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  type ArchiveRequest,
  CrdArchives,
  releaseUrl,
} from '../../../src/plane/features/karmada/crd-archives.ts';
import { withConversion } from '../../../src/parts/crds/manifests.ts';
import { Stalled, Waiting } from '../../../src/engine/errors.ts';
import { checkUrl } from '../../../src/apis/karmada/permission.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { BINDINGS, crdEntries, type Entry, serve, tarballOf, tarOf } from './tarballs.ts';

const GOOD = tarballOf();
const sha256Of = (content: Buffer) => createHash('sha256').update(content).digest('hex');
const withEntry = (entry: Entry) => () => tarballOf([...crdEntries(), entry]);
const allowing = (...urls: string[]) => ({ checkUrl: (url: URL) => checkUrl({ ...OPEN_POLICY, urls }, url) });

async function serving(answer: RequestListener = (_, response) => response.end(GOOD)) {
  const server = await serve(answer);
  onTestFinished(server.close);
  return server;
}

/** Asks as a part does: once, and again when woken. */
async function settled<T>(ask: (wake: () => void) => T) {
  let wake = () => {};
  const woken = new Promise<void>((resolve) => (wake = resolve));
  try {
    return ask(wake);
  } catch (error) {
    if (!(error instanceof Waiting)) throw error;
  }
  await woken;
  return ask(wake);
}

async function setUp() {
  const [cache, artifactsDir] = [await scratchFolder(), await scratchFolder()];
  // Whatever is not on loopback goes to a closed port.
  const env = { HTTPS_PROXY: '127.0.0.1:1', HTTP_PROXY: '127.0.0.1:1' };
  const open = () => new CrdArchives({ cache, artifactsDir, env }, new AbortController().signal);
  return {
    cache,
    open,
    /** As a newly started operator would, unless given one. */
    get: (request: ArchiveRequest, archives = open()) => settled((wake) => archives.fromUrl(request, wake)),
    supply: async (content: Buffer) => {
      await mkdir(join(artifactsDir, 'karmada/v1.18.2'), { recursive: true });
      await writeFile(join(artifactsDir, 'karmada/v1.18.2/crds.tar.gz'), content);
    },
  };
}

describe('a bad tarball is refused with its URL, and never cached', () => {
  test.for<[string, () => Buffer | undefined, string, string?]>([
    ['missing', () => undefined, 'answered 404'],
    ['cut', () => GOOD.subarray(0, -40), 'cut short'],
    ['cut before it was packed', () => gzipSync(tarOf(crdEntries()).subarray(0, 700)), 'cut short'],
    ['a web page', () => Buffer.from('<html>'), 'not a gzip file'],
    ['packed twice', () => gzipSync(GOOD), 'does not hold a tar archive'],
    ['too large', () => Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(2 ** 20)))), 'over 64 MiB'],
    ['a symbolic link', withEntry({ path: 'crds/a', type: 'SymbolicLink', linkpath: '../b' }), 'is a link'],
    ['a hard link', withEntry({ path: 'crds/a', type: 'Link', linkpath: 'crds/b' }), 'is a link'],
    ['a climbing path', withEntry({ path: 'crds/../../a' }), 'leaves it'],
    ['an absolute path', withEntry({ path: '/a' }), 'leaves it'],
    ['bad YAML', withEntry({ path: 'crds/bases/a.yaml', text: 'a: [' }), 'crds/bases/a.yaml is not YAML'],
    [
      'another kind',
      withEntry({ path: 'crds/bases/a.yaml', text: 'kind: Secret\nmetadata: {name: a}' }),
      'something other than a CustomResourceDefinition',
    ],
    [
      'empty documents, over many files',
      () =>
        tarballOf(['a', 'b'].map((name) => ({ path: `crds/bases/${name}.yaml`, text: '---\n'.repeat(600) }))),
      'more than the limit of 1,000 documents',
    ],
    ['too few CRDs', () => tarballOf(crdEntries().slice(1)), 'no CRD works.work.karmada.io'],
    ['another checksum', () => GOOD, `its SHA-256 is ${sha256Of(GOOD)}`, '0'.repeat(64)],
  ])('%s', async ([, content, cause, sha256]) => {
    const { cache, get } = await setUp();
    const body = content();
    const { url } = await serving((_, response) => response.writeHead(body ? 200 : 404).end(body));
    const error = await get({ url, sha256 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Stalled);
    expect(error.message).toContain(url);
    expect(error.message).toContain(cause);
    expect(await readdir(cache)).toEqual([]);
  });

  test("without the URL's password or signature", async () => {
    const { get } = await setUp();
    const { url } = await serving((_, response) => response.writeHead(403).end());
    const { message } = await get({ url: `${url.replace('//', '//me:hidden@')}?key=hidden` }).catch((e) => e);
    expect(message).toContain(url);
    expect(message).not.toContain('hidden');
  });
});

test("an old tarball's fixed webhook URL is not used", async () => {
  const archives = (await setUp()).open();
  const packed = tarballOf([...crdEntries(), { path: 'crds/bases/._works.yaml', text: '\0' }]);
  const { crds, converted } = await settled((wake) => archives.fromBytes(packed, 'here', undefined, wake));
  expect(crds).toHaveLength(3);
  expect(converted).toEqual([BINDINGS]);
  const patched = JSON.stringify(
    withConversion(crds[1], { url: 'https://w.test.svc:443/convert', caBundle: 'Y2E=' }),
  );
  expect(patched).toContain('"url":"https://w.test.svc:443/convert"');
  expect(patched).not.toContain('karmada-system');
});

describe('the cache', () => {
  test('spares a second download, unless its copy is damaged', async () => {
    const { cache, get } = await setUp();
    const { url, asked } = await serving();
    const first = await get({ url });
    expect(await get({ url, sha256: sha256Of(GOOD).toUpperCase() })).toEqual(first);
    expect(asked).toHaveLength(1);

    for (const entry of await readdir(cache, { recursive: true, withFileTypes: true }))
      if (entry.isFile()) await writeFile(join(entry.parentPath, entry.name), 'damaged');
    expect(await get({ url })).toEqual(first);
    expect(asked).toHaveLength(2);
  });

  test('need not be writable', async () => {
    const { cache, get } = await setUp();
    await writeFile(join(cache, 'karmada'), 'in the way');
    expect((await get({ url: (await serving()).url })).crds).toHaveLength(3);
  });

  test('is passed over once for each generation under Always', async () => {
    const { get, open } = await setUp();
    const { url, asked } = await serving();
    const archives = open();
    for (const refresh of ['a/1', 'a/1', 'a/2']) await get({ url, refresh }, archives);
    expect(asked).toHaveLength(2);
  });

  test('a plane keeps its tarball however many others there are', async () => {
    const { get, open } = await setUp();
    const { url } = await serving();
    const archives = open();
    let again = () => ({});
    const bundle = await settled((wake) => (again = () => archives.fromUrl({ url }, wake))());
    await Promise.all(Array.from({ length: 40 }, (_, i) => get({ url, refresh: `${i}/1` }, archives)));
    expect(again()).toBe(bundle);
  });
});

describe('whom it contacts', () => {
  test('the proxy, if there is one and it is allowed', async () => {
    const { get } = await setUp();
    const { origin, asked } = await serving();
    const request = { url: 'http://crds.invalid/crds.tar.gz', proxy: origin };
    await expect(get({ ...request, ...allowing('http://crds.invalid') })).rejects.toThrow(
      `may not contact ${origin}`,
    );
    await get({ ...request, ...allowing('http://crds.invalid', origin) });
    expect(asked).toEqual([request.url]);
  });

  test('only what is on the allow-list, redirects included', async () => {
    const { get } = await setUp();
    const target = await serving();
    const first = await serving((_, response) => response.writeHead(302, { location: target.url }).end());
    await expect(get({ url: first.url, ...allowing() })).rejects.toThrow('--allow-urls');
    expect(first.asked).toEqual([]);
    await expect(get({ url: first.url, ...allowing(first.origin) })).rejects.toThrow(
      `may not contact ${target.origin}`,
    );
    expect(target.asked).toEqual([]);
    await get({ url: first.url, ...allowing(first.origin, target.origin) });
    expect(target.asked).toHaveLength(1);
  });

  test('nobody, for a release in PLANEYARD_ARTIFACTS', async () => {
    const { get, supply } = await setUp();
    const request = { url: releaseUrl('1.18.2'), refresh: 'a/1' };
    await expect(get(request)).rejects.toThrow('put it at $PLANEYARD_ARTIFACTS/karmada/v1.18.2/crds.tar.gz');
    await supply(GOOD.subarray(0, 100));
    await expect(get(request)).rejects.toThrow(/its copy .*crds\.tar\.gz: it is cut short/);
    await supply(GOOD);
    expect((await get(request)).crds).toHaveLength(3);
  });
});
