import type { Decrypter } from 'age-encryption';
import { ByteReader } from '../base/byte-reader.ts';
import { BadBackup } from './format.ts';

// An encrypted backup is a whole backup in an age file, so the age command opens it too.

export const AGE_MAGIC = 'age-encryption.org/';

type Chunks = AsyncIterable<Uint8Array>;

export async function recipientProblem(recipient: string): Promise<string | undefined> {
  const { Encrypter } = await import('age-encryption');
  try {
    new Encrypter().addRecipient(recipient);
    return undefined;
  } catch {
    // It is not quoted, since a secret key is easily given by mistake.
    return 'is not an age public key, such as age-keygen prints, which starts with age1';
  }
}

export async function encrypted(chunks: Chunks, recipients: string[]): Promise<Chunks> {
  if (recipients.length === 0) return chunks;
  const encrypter = new (await import('age-encryption')).Encrypter();
  for (const recipient of recipients) {
    const problem = await recipientProblem(recipient);
    if (problem) throw new Error(`A recipient ${problem}.`);
    encrypter.addRecipient(recipient);
  }
  return encrypter.encrypt(ReadableStream.from(chunks));
}

/** `identities` is the text of a key file, as age-keygen writes it. What is not encrypted passes as it is. */
export async function* decrypted(chunks: Chunks, identities: string | undefined): AsyncGenerator<Uint8Array> {
  let readFailure: unknown;
  const reader = new ByteReader(chunks);
  async function* source(): AsyncGenerator<Uint8Array> {
    try {
      yield* reader.rest();
    } catch (error) {
      throw (readFailure = error);
    }
  }
  try {
    const isEncrypted = (await reader.peek(AGE_MAGIC.length)).toString('latin1') === AGE_MAGIC;
    if (!isEncrypted) return yield* reader.rest();
    const decrypter = await decrypterOf(identities);
    try {
      yield* await decrypter.decrypt(ReadableStream.from(source()));
    } catch (error) {
      if (readFailure) throw readFailure;
      if (error instanceof Error && error.message.startsWith('no identity matched'))
        throw new BadBackup('is encrypted for another key than the one given.');
      throw new BadBackup('is cut short or was altered: it fails the check of its encryption.');
    }
  } finally {
    await reader.close();
  }
}

async function decrypterOf(identities: string | undefined): Promise<Decrypter> {
  if (identities === undefined)
    throw new BadBackup(
      'is encrypted. Give its age key with --identity, or in spec.restore.identitySecretRef.',
    );
  const decrypter = new (await import('age-encryption')).Decrypter();
  const keys = identities.split('\n').flatMap((line) => /^[^#\s]+/.exec(line.trim())?.[0] ?? []);
  try {
    for (const key of keys) decrypter.addIdentity(key);
    if (keys.length > 0) return decrypter;
  } catch {
    // The library's message may quote the key.
  }
  throw new BadBackup(
    'is encrypted, and the identity given is not an age key, which starts with AGE-SECRET-KEY-.',
  );
}
