import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DamagedFileError, VersionedFile } from '../../../src/base/files.ts';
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
