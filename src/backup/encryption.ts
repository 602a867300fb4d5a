import type { Decrypter } from 'age-encryption';
import { ByteReader } from '../base/byte-reader.ts';
import { BadBackup } from './format.ts';
import { type Label, labelSchema } from './header.ts';

// An encrypted backup is a whole backup in an age file, so the age command opens it too.

export const AGE_MAGIC = 'age-encryption.org/';

/** The first stanza of the age header. age passes over a type that it does not know, and its MAC covers it. */
const LABEL_STANZA = 'planeyard.dev/label-1';
const LABEL_START = `${AGE_MAGIC}v1\n-> ${LABEL_STANZA}\n`;
export const LONGEST_LABEL = 4096;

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

export async function encrypted(chunks: Chunks, recipients: string[], label?: Label): Promise<Chunks> {
  if (recipients.length === 0) return chunks;
  const { Encrypter, Stanza } = await import('age-encryption');
  const encrypter = new Encrypter();
  // Parsing drops all else of a header, its keys too.
  const { data: shown } = labelSchema.safeParse(label);
  if (shown)
    encrypter.addRecipient({
      wrapFileKey: () => [new Stanza([LABEL_STANZA], Buffer.from(JSON.stringify(shown)))],
    });
  for (const recipient of recipients) {
    const problem = await recipientProblem(recipient);
    if (problem) throw new Error(`A recipient ${problem}.`);
    encrypter.addRecipient(recipient);
  }
  return encrypter.encrypt(ReadableStream.from(chunks));
}

/** From the first bytes of an encrypted backup. Those of release 0.1.0 have none. */
export function labelIn(start: string): Label | undefined {
  if (!start.startsWith(LABEL_START)) return undefined;
  const [body = ''] = start.slice(LABEL_START.length).split('\n-');
  try {
    return labelSchema.parse(JSON.parse(Buffer.from(body, 'base64').toString()));
  } catch {
    throw new BadBackup('was altered or damaged: its label cannot be read.');
  }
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
