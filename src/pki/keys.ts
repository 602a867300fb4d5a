import { createPublicKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';

export type KeyAlgorithm = 'ECDSA-P256' | 'RSA-2048' | 'RSA-3072' | 'RSA-4096';

const generate = promisify(generateKeyPair);

/** A new private key, as PKCS#8 PEM. */
export async function generateKey(algorithm: KeyAlgorithm): Promise<string> {
  const { privateKey } =
    algorithm === 'ECDSA-P256'
      ? await generate('ec', { namedCurve: 'P-256' })
      : await generate('rsa', { modulusLength: Number(algorithm.slice('RSA-'.length)) });
  return privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export function publicKeyOf(keyPem: string): string {
  return createPublicKey(keyPem).export({ type: 'spki', format: 'pem' }).toString();
}

export function hasAlgorithm(key: KeyObject, algorithm: KeyAlgorithm): boolean {
  const { namedCurve, modulusLength } = key.asymmetricKeyDetails ?? {};
  return algorithm === 'ECDSA-P256' ? namedCurve === 'prime256v1' : algorithm === `RSA-${modulusLength}`;
}
