import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decrypted, encrypted } from '../../../src/backup/encryption.ts';
import { BackupDecoder, BadBackup, encodeBackup } from '../../../src/backup/format.ts';
import { checkRoots } from '../../../src/backup/source.ts';
import type { StoredKey } from '../../../src/etcd/snapshot.ts';

const HEADER = {
  takenAt: '2026-01-02T03:04:05.000Z',
  revision: 7,
  plane: { apiVersion: 'a/v1', kind: 'K', name: 'p', type: 'k8s', spec: {} },
  versions: { kubernetes: '1.34.3' },
  roots: { 'sa.key': 'TOP-SECRET' },
};
const KEYS = [
  { key: Buffer.from('a/b'), value: Buffer.from('one'), ttl: 0 },
  { key: Buffer.from('c'), value: Buffer.alloc(0), ttl: 60 },
];

const encoded = (keys: StoredKey[]) => buffer(encodeBackup(HEADER, Readable.from(keys)));

async function decoded(
  bytes: Buffer,
  { step = 4096, identities }: { step?: number; identities?: string } = {},
) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, at) =>
    bytes.subarray(at * step, (at + 1) * step),
  );
  const decoder = new BackupDecoder(decrypted(Readable.from(chunks), identities));
  return { header: await decoder.header(), keys: await Readable.from(decoder.keys()).toArray() };
}

test('any keys come back as they were, however the bytes are split', async () => {
  const bytes = fc.uint8Array({ maxLength: 80 }).map((array) => Buffer.from(array));
  const stored = fc.record({ key: bytes, value: bytes, ttl: fc.nat() }, { noNullPrototype: true });
  const roundTrip = fc.asyncProperty(
    fc.array(stored),
    fc.integer({ min: 1, max: 300 }),
    async (keys, step) => {
      expect(await decoded(await encoded(keys), { step })).toEqual({ header: HEADER, keys });
    },
  );
  await fc.assert(roundTrip, { seed: 1, numRuns: 40 });
});

test('a cut at any byte is refused as one', async () => {
  const whole = await encoded(KEYS);
  for (let length = 1; length < whole.length; length++)
    await expect(decoded(whole.subarray(0, length))).rejects.toThrow('is cut short');
});

test('a change of any byte is refused, and no key is quoted', async () => {
  const whole = await encoded(KEYS);
  for (const at of whole.keys()) {
    const changed = Buffer.from(whole);
    changed[at] ^= 1;
    const error = await decoded(changed).catch((failure) => failure);
    expect(error).toBeInstanceOf(BadBackup);
    expect(error.message).not.toContain('TOP-SECRET');
  }
});

test.for([
  ['is empty', () => Buffer.alloc(0)],
  ['is not a backup that planeyard wrote', () => Buffer.from('apiVersion: v1\nkind: Config\n')],
  ['has format version 2', () => Buffer.from('planeyard-backup 2\nanything')],
  ['something follows its end', (whole) => Buffer.concat([whole, whole])],
  ['a length in it is impossible', (whole) => Buffer.concat([whole.subarray(0, 20), Buffer.alloc(4, 255)])],
] as [string, (whole: Buffer) => Buffer][])('says that a file %s', async ([cause, change]) => {
  await expect(decoded(change(await encoded(KEYS)))).rejects.toThrow(cause);
});

test('an encrypted backup opens with the key of any recipient, and with nothing else', async () => {
  const [first, second, other] = await Promise.all([1, 2, 3].map(() => generateIdentity()));
  const keys = [{ key: Buffer.from('large'), value: Buffer.alloc(140_000, 'x'), ttl: 0 }];
  const recipients = await Promise.all([first, second].map(identityToRecipient));
  const sealed = await buffer(await encrypted(encodeBackup(HEADER, Readable.from(keys)), recipients));
  expect(sealed.includes('TOP-SECRET')).toBe(false);
  const opened = await decoded(sealed, { identities: `# created today\r\n${other}\r\n\r\n${second}\r\n` });
  expect(opened.keys[0].value.equals(keys[0].value)).toBe(true);

  await expect(decoded(sealed)).rejects.toThrow('is encrypted. Give its age key');
  await expect(decoded(sealed, { identities: other })).rejects.toThrow('for another key');
  await expect(decoded(sealed, { identities: recipients[0] })).rejects.toThrow('is not an age key');
  for (const length of [40, 70_000, sealed.length - 1])
    await expect(decoded(sealed.subarray(0, length), { identities: first })).rejects.toThrow(
      'is cut short or was altered',
    );
  await expect(encrypted(Readable.from([]), [first])).rejects.toThrow(
    /^A recipient is not an age public key/,
  );
});

test('root keys that could not run a plane are refused', () => {
  expect(() => checkRoots(HEADER.roots)).toThrow('root keys that are incomplete');
});
