import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Header } from 'tar';
import { expect, it, onTestFinished } from 'vitest';
import { extractFile, listLayer } from '../../../src/artifacts/layer-archive.ts';
import { LayerStack } from '../../../src/artifacts/layer-stack.ts';
import { tarOf, type Files } from '../../support/registry.ts';

/** Reads /bin/tool from these layers, the lowest first. */
async function read(layers: (Files | Buffer)[]) {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-layers-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const archive = (index: number) => join(folder, String(index));
  await Promise.all(
    layers.map((it, index) => writeFile(archive(index), Buffer.isBuffer(it) ? it : tarOf(it))),
  );
  const { layer, file } = await new LayerStack(layers.length, (it) => listLayer(archive(it))).findFile(
    '/bin/tool',
  );
  await extractFile(archive(layer), file, join(folder, 'out'));
  return readFile(join(folder, 'out'), 'utf8');
}

const old = { 'bin/tool': 'wrong' };
const right = { 'bin/tool': 'right' };

it.each<[string, (Files | Buffer)[]]>([
  ['the top layer, without reading those below', [Buffer.from('unreadable'), right]],
  ['a lower layer', [old, right, { 'bin/': '', 'bin/other': '', 'bin/.wh.another': '' }]],
  ['the later of two entries', [{ ...old, './bin/tool': 'right' }]],
  ['a file made again after a whiteout', [old, { 'bin/.wh.tool': '' }, right]],
  ["an opaque folder's own file", [old, { ...right, 'bin/.wh..wh..opq': '' }]],
  ['a linked folder', [{ bin: { symlink: '/usr/bin/' } }, { 'usr/bin/tool': 'right' }]],
  [
    '.. after a link',
    [{ 'bin/tool': { symlink: '/l/../t' }, l: { symlink: 'a/b' }, 'a/b/': '', 'a/t': 'right', t: 'wrong' }],
  ],
  [
    'a link past the root, within the image',
    [{ 'bin/tool': { symlink: '../../../etc/hosts' }, 'etc/hosts': 'right' }],
  ],
  ["a symlink's newest target", [{ t: 'wrong', 'bin/tool': { symlink: '/t' } }, { t: 'right' }]],
  ["a hard link's target at the time", [{ t: 'right', 'bin/tool': { hardlink: 't' } }, { t: 'wrong' }]],
  ['a hard link to a lower layer', [{ t: 'right' }, { 'bin/tool': { hardlink: 't' } }, { '.wh.t': '' }]],
  ['an archive without its end marker', [tarOf(right).subarray(0, 1024)]],
])('finds %s', async (_case, layers) => {
  expect(await read(layers)).toBe('right');
});

function claiming(size: number) {
  const header = Buffer.alloc(512);
  new Header({ path: 'big', type: 'File', size }).encode(header);
  return header;
}

it.each<[string, (Files | Buffer)[], string]>([
  ['a whiteout', [old, { 'bin/.wh.tool': '' }], 'holds no'],
  ["a folder's whiteout", [old, { '.wh.bin': '' }, { 'bin/other': '' }], 'holds no'],
  ['an opaque folder', [old, { 'bin/.wh..wh..opq': '' }], 'holds no'],
  ['a folder that was a file in between', [old, { bin: '' }, { 'bin/': '' }], 'holds no'],
  [
    'a link to a file of this machine',
    [{ 'bin/tool': { symlink: process.execPath.slice(0, 99) } }],
    'holds no',
  ],
  ['a hard link to itself', [{ 'bin/tool': { hardlink: 'bin/tool' } }], 'holds no'],
  ['a folder', [{ 'bin/tool/': '' }], 'is not a file'],
  ['a loop of links', [{ 'bin/tool': { symlink: 'tool' } }], 'over 40 links'],
  ['a truncated archive', [tarOf(right).subarray(0, 514)], 'cannot be read'],
  ['an archive that is too large', [claiming(9 * 2 ** 30)], 'unpacks to over 8 GiB'],
])('refuses %s', async (_case, layers, reason) => {
  await expect(read(layers)).rejects.toThrow(reason);
});
