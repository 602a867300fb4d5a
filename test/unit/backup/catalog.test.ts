import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Encrypter, generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { latestOf, listBackups } from '../../../src/backup/catalog.ts';
import { decrypted, encrypted } from '../../../src/backup/encryption.ts';
import { encodeBackup } from '../../../src/backup/format.ts';
import type { Header } from '../../../src/backup/header.ts';
import { backupName } from '../../../src/backup/retention.ts';
import { storageOf } from '../../../src/backup/storage.ts';
import { scratchFolder } from '../../support/scratch.ts';

const PLANE = { kind: 'Karmada', name: 'hub', namespace: 'blue', id: '0123456789abcdef' };
const EARLIER = 'f'.repeat(16);

const bytesOf = async (chunks: AsyncIterable<Uint8Array>) =>
  Buffer.concat(await Readable.from(chunks).toArray());
const onDay = (day: number) => new Date(Date.UTC(2027, 0, day));
const nameOf = (day: number, occasion: any = 'scheduled', id = PLANE.id, plane = 'hub') =>
  backupName({ plane, id, occasion }, onDay(day));

function headerOf(day: number, plane: object = {}): Header {
  return {
    takenAt: onDay(day).toISOString(),
    revision: 1,
    plane: { ...PLANE, apiVersion: 'v', type: 'karmada', spec: { password: 'of the spec' }, ...plane },
    versions: { kubernetes: `1.34.${day}` },
    roots: { 'ca.key': 'of the CA' },
  };
}

const plain = (header: Header) => encodeBackup(header, Readable.from([]));

async function folderWith(files: Record<string, AsyncIterable<Uint8Array> | Uint8Array | string>) {
  const folder = await scratchFolder();
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  const storage = await storageOf(folder, { env: {} }, new AbortController().signal);
  const list = (plane: typeof PLANE = PLANE, options = {}) => listBackups(storage, folder, plane, options);
  return { folder, list };
}

test("a shared folder gives one plane's backups, newest first, whether they can be read or not", async () => {
  const recipient = await identityToRecipient(await generateIdentity());
  const asReleased = new Encrypter();
  asReleased.addRecipient(recipient);
  const { folder, list } = await folderWith({
    [nameOf(1, 'upgrade', EARLIER)]: plain(headerOf(1)),
    [nameOf(2)]: await asReleased.encrypt(await bytesOf(plain(headerOf(2)))),
    [nameOf(3, 'requested')]: await encrypted(plain(headerOf(3)), [recipient], headerOf(3)),
    'hub-by-hand.backup': plain(headerOf(4)),
    [nameOf(5)]: 'planeyard-backup 1\nH',
    [`${nameOf(6)}.0123abcd.partial`]: plain(headerOf(6)),
    [nameOf(7, 'scheduled', EARLIER, 'hub-2')]: plain(headerOf(7, { name: 'hub-2' })),
    [nameOf(8, 'scheduled', 'e'.repeat(16))]: plain(headerOf(8, { namespace: 'green' })),
    'hub-2.backup': plain(headerOf(9, { name: 'hub-2' })),
    'hub-notes.backup': 'no backup',
    'hub\u001b[2J.backup': plain(headerOf(9)),
  });
  await mkdir(join(folder, nameOf(10)));
  const listed = await list();
  expect(
    listed.map(({ name, time, reason, versions }) => [name, time, reason, versions?.kubernetes]),
  ).toEqual([
    [nameOf(5), onDay(5).toISOString(), 'scheduled', undefined],
    ['hub-by-hand.backup', onDay(4).toISOString(), 'manual', '1.34.4'],
    [nameOf(3, 'requested'), onDay(3).toISOString(), 'requested', '1.34.3'],
    [nameOf(2), onDay(2).toISOString(), 'scheduled', undefined],
    [nameOf(1, 'upgrade', EARLIER), onDay(1).toISOString(), 'upgrade', '1.34.1'],
  ]);
  expect(listed).toMatchObject([
    { bytes: 20, problem: expect.stringContaining('cut short') },
    {},
    { encrypted: true },
    { encrypted: true },
    { earlierPlane: true },
  ]);
  expect(JSON.stringify(listed)).not.toContain('of the');

  await writeFile(join(folder, nameOf(1, 'upgrade', EARLIER)), '');
  expect((await list(PLANE, { known: listed })).at(-1)).toMatchObject({ bytes: 0, problem: 'is empty' });
});

test("latest is the plane's own newest, then an earlier plane's, and never what a restore replaced", async () => {
  const { list } = await folderWith({
    [nameOf(1)]: plain(headerOf(1)),
    [nameOf(2, 'manual')]: plain(headerOf(2)),
    [nameOf(3, 'scheduled', EARLIER)]: plain(headerOf(3)),
    [nameOf(4, 'replaced')]: plain(headerOf(4)),
  });
  const latest = async (id?: string) => latestOf(await list({ ...PLANE, id }))?.name;
  expect(await latest(PLANE.id)).toBe(nameOf(2, 'manual'));
  expect(await latest('a'.repeat(16))).toBe(nameOf(3, 'scheduled', EARLIER));
  expect(await latest(undefined)).toBe(nameOf(3, 'scheduled', EARLIER));
  expect(latestOf([])).toBeUndefined();
  // With no label, it may be of a plane of that name in another namespace.
  const unlabelled = await folderWith({ [nameOf(5, 'scheduled', EARLIER)]: 'unreadable' });
  expect(await unlabelled.list()).toHaveLength(1);
  expect(latestOf(await unlabelled.list())).toBeUndefined();
});

test("an encrypted backup's label has no key and no spec, and cannot be altered unnoticed", async () => {
  const [header, identity] = [headerOf(1), await generateIdentity()];
  const file = await bytesOf(await encrypted(plain(header), [await identityToRecipient(identity)], header));
  const [, label] = /label-1\n([^-]+)/.exec(file.toString('latin1'));
  expect(JSON.parse(String(Buffer.from(label, 'base64')))).toEqual({
    takenAt: header.takenAt,
    versions: header.versions,
    plane: { kind: 'Karmada', name: 'hub', namespace: 'blue' },
  });
  const open = (bytes: Buffer) => bytesOf(decrypted(Readable.from([bytes]), identity));
  expect(await open(file)).toEqual(await bytesOf(plain(header)));
  file.write('A', file.indexOf(label), 'latin1');
  await expect(open(file)).rejects.toThrow('was altered');
});
