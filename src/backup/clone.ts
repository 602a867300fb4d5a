import { randomBytes, randomUUID } from 'node:crypto';
import { xsalsa20poly1305 } from '@noble/ciphers/salsa.js';
import type { StoredKey } from '../etcd/snapshot.ts';
import { BOOTSTRAP_TOKEN } from './restored-keys.ts';
import { IDENTITY_KEY } from './take.ts';

/** What would let somebody into the original, by its key in the store. */
const CREDENTIALS = [BOOTSTRAP_TOKEN, /^certificatesigningrequests\//];

const SEALED = Buffer.from('k8s:enc:secretbox:v1:key1:');
const NONCE_BYTES = 24;

export interface Cloning {
  /** The UID of the original's namespace kube-system, which tools take for the cluster's id. */
  identity: string;
  /** The keys that encrypt Secrets, in base64. */
  from: string;
  to: string;
  /** Further keys that the clone goes without. */
  leftOut?: RegExp[];
}

/** The same objects, with nothing that is the original's identity or gives power over it or its members. */
export async function* cloned(keys: AsyncIterable<StoredKey>, cloning: Cloning): AsyncGenerator<StoredKey> {
  const leftOut = [...CREDENTIALS, ...(cloning.leftOut ?? [])];
  for await (const stored of keys) {
    const key = stored.key.toString();
    if (leftOut.some((pattern) => pattern.test(key))) continue;
    if (key.startsWith('secrets/')) yield { ...stored, value: await resealed(stored.value, cloning) };
    else if (key !== IDENTITY_KEY) yield stored;
    else {
      // A UID has a fixed length, so the encoding around it holds.
      const text = stored.value.toString('latin1').replace(cloning.identity, randomUUID());
      yield { ...stored, value: Buffer.from(text, 'latin1') };
    }
  }
}

function box(key: string, nonce: Buffer): ReturnType<typeof xsalsa20poly1305> {
  return xsalsa20poly1305(Buffer.from(key, 'base64'), nonce);
}

/** A Secret as an API server with this encryption key stores it. */
export function sealed(plain: Buffer, key: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  return Buffer.concat([SEALED, nonce, box(key, nonce).encrypt(plain)]);
}

async function resealed(value: Buffer, { from, to }: Cloning): Promise<Buffer> {
  const start = SEALED.length + NONCE_BYTES;
  // It is from before the plane was taken over, or under an encryption configuration of the user's own.
  if (!value.subarray(0, SEALED.length).equals(SEALED)) return withoutToken(value);
  const plain = Buffer.from(box(from, value.subarray(SEALED.length, start)).decrypt(value.subarray(start)));
  return sealed(await withoutToken(plain), to);
}

const PROTOBUF_MAGIC = Buffer.from('k8s\0');
const TOKEN_TYPE = 'kubernetes.io/service-account-token';

/** A service account's token is signed by the original. The clone's controller fills in one of its own. */
async function withoutToken(secret: Buffer): Promise<Buffer> {
  if (!secret.subarray(0, PROTOBUF_MAGIC.length).equals(PROTOBUF_MAGIC) || !secret.includes(TOKEN_TYPE))
    return secret;
  const { decode, encode } = await import('../etcd/messages.ts');
  const envelope = decode('Envelope', secret.subarray(PROTOBUF_MAGIC.length)) as { object: Buffer };
  const { metadata, type } = decode('EmptySecret', envelope.object) as { metadata: Buffer; type: string };
  if (type !== TOKEN_TYPE) return secret;
  const object = encode('EmptySecret', { metadata, type });
  return Buffer.concat([PROTOBUF_MAGIC, encode('Envelope', { ...envelope, object })]);
}
