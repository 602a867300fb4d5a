import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { crdRequest, OcmCrds } from '../../../src/plane/features/ocm/crd-files.ts';
import { Waiting } from '../../../src/engine/errors.ts';
import { standInCrd, writeStandInCrds } from '../../support/ocm.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { serve } from '../karmada/tarballs.ts';

const REQUEST = crdRequest('managed', '1.3.1', {});
const NAMES = [
  'appliedmanifestworks.work.open-cluster-management.io',
  'clusterclaims.cluster.open-cluster-management.io',
];

async function setUp(
  bodyOf: (file: string) => string | undefined = (file) => JSON.stringify(standInCrd(file)),
) {
  const asked: string[] = [];
  const server = await serve(({ url = '' }, response) => {
    asked.push(url);
    const body = bodyOf(basename(url));
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  onTestFinished(server.close);
  const settings = { cache: await scratchFolder(), artifactsDir: await scratchFolder(), env: {} };
  /** As a newly started operator would. */
  const get = async () => {
    const crds = new OcmCrds(settings, new AbortController().signal, new URL(server.url).origin);
    const wake = vi.fn<() => void>();
    expect(() => crds.get(REQUEST, wake)).toThrow(Waiting);
    await vi.waitFor(() => expect(wake).toHaveBeenCalled(), { timeout: 15_000 });
    return crds.get(REQUEST, wake).map(({ metadata }) => metadata.name);
  };
  return { ...settings, asked, get };
}

test("the files come from the release's folder, once", async () => {
  const { get, asked } = await setUp();
  expect([await get(), await get()]).toEqual([NAMES, NAMES]);
  expect(asked.toSorted()).toEqual(
    REQUEST.files.map((file) => `/v1.3.1/manifests/klusterlet/managed/${file}`),
  );
});

test('supplied files come first', async () => {
  const { get, asked, artifactsDir } = await setUp();
  await writeStandInCrds(artifactsDir);
  expect(await get()).toEqual(NAMES);
  expect(asked).toEqual([]);
});

test.for([
  [undefined, /404.*\$PLANEYARD_ARTIFACTS\/ocm\/v1.3.1/],
  ['', /is empty/],
  ['{', /is not YAML/],
  ['kind: Pod', /something other than a CustomResourceDefinition/],
] as const)('a file that is %j is refused, and not cached', async ([body, cause]) => {
  const { get, cache } = await setUp(() => body);
  await expect(get()).rejects.toThrow(cause);
  expect(await readdir(cache)).toEqual([]);
});
