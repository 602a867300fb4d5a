import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  DamagedFileError,
  neverMakeAgain,
  VersionedFile,
  writePrivateFile,
} from '../../../src/base/files.ts';
import { scratchFolder } from '../../support/scratch.ts';

test('a file is read only by the format that wrote it', async () => {
  const path = join(await scratchFolder(), 'new/state.json');
  expect(await new VersionedFile(path, 2).read()).toBeUndefined();
  await new VersionedFile(path, 2).write({ a: 1 });
  expect(await new VersionedFile(path, 2).read()).toEqual({ a: 1 });
  await expect(new VersionedFile(path, 1).read()).rejects.toThrow('Upgrade planeyard');
});

test.each(['', 'null', '[]', '{}', '\0\0', '{"formatVersion": 1, "a', '{"formatVersion": 1}'])(
  'a file that holds %j is damaged',
  async (text) => {
    const path = join(await scratchFolder(), 'state.json');
    await writeFile(path, text);
    const isWhole = ({ a }) => a !== undefined;
    await expect(new VersionedFile(path, 1, { isWhole }).read()).rejects.toThrow(DamagedFileError);
    expect(await new VersionedFile(path, 1, { isWhole, rebuildable: true }).read()).toBeUndefined();
  },
);

test('damage is an error that does not quote the file, unless the file can be made again', async () => {
  const path = join(await scratchFolder(), 'state.json');
  await writeFile(path, 'a private key');
  await expect(new VersionedFile(path, 1).read()).rejects.toThrow(/^(?!.*private key).*is damaged/);
  expect(await new VersionedFile(path, 1, { durable: false }).read()).toBeUndefined();
});

test('a folder that is never to be made again stays away once it is moved', async () => {
  const home = join(await scratchFolder(), 'home');
  await mkdir(home);
  neverMakeAgain(home);
  await writePrivateFile(join(home, 'planes/a/ports.json'), 'kept');
  await rename(home, `${home}-moved`);
  for (const file of ['state.json', 'planes/a/ports.json', 'planes/b/run/etcd/process.json'])
    await expect(writePrivateFile(join(home, file), '')).rejects.toMatchObject({ code: 'ENOENT' });
  await writePrivateFile(`${home}-moved/new/file`, '');
  expect([home, `${home}-moved/planes/a/ports.json`].map(existsSync)).toEqual([false, true]);
});
