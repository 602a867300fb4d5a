import { createPrivateKey, X509Certificate } from 'node:crypto';
import { generateKey, type KeyAlgorithm } from './keys.ts';
import { canonicalNames } from './names.ts';
import type { Draft } from './signing.ts';
import { validityOf } from './validity.ts';

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface AuthorityRequest {
  commonName: string;
  algorithm: KeyAlgorithm;
  /** Ten years by default. */
  lifetimeMs?: number;
}

export interface LeafRequest {
  commonName: string;
  organizations?: string[];
  usages: ('server' | 'client')[];
  /** DNS names, wildcards among them, and IP addresses. */
  names?: string[];
  algorithm: KeyAlgorithm;
  lifetimeMs: number;
}

const TEN_YEARS_MS = 3650 * 24 * 3_600_000;

/** The object identifiers of the extended key usages. */
export const USAGE_IDS = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' };

async function withNewKey(algorithm: KeyAlgorithm, draft: Draft): Promise<KeyPair> {
  // The X.509 library is large, and a process whose certificates are all in order never needs it.
  const [key, { sign }] = await Promise.all([generateKey(algorithm), import('./signing.ts')]);
  return { cert: await sign(draft, key), key };
}

export async function createAuthority({
  commonName,
  algorithm,
  lifetimeMs = TEN_YEARS_MS,
}: AuthorityRequest): Promise<KeyPair> {
  return withNewKey(algorithm, { commonName, validity: validityOf(Date.now(), lifetimeMs) });
}

export async function issueLeaf(authority: KeyPair, request: LeafRequest): Promise<KeyPair> {
  const { commonName, organizations, usages, names, algorithm, lifetimeMs } = request;
  checkAuthority(authority);
  const authorityExpiry = expiryOf(authority.cert);
  if (authorityExpiry.getTime() <= Date.now()) {
    throw new Error(
      `Cannot issue a certificate for ${commonName}: its CA expired at ${authorityExpiry.toISOString()}. Replace the CA, as planeyard rotate --ca does.`,
    );
  }
  // A certificate that lists no usage is good for all of them.
  if (usages.length === 0) throw new Error(`The certificate for ${commonName} needs at least one usage.`);
  return withNewKey(algorithm, {
    commonName,
    organizations,
    validity: validityOf(Date.now(), lifetimeMs, authorityExpiry),
    leaf: {
      authority,
      usageIds: [...new Set(usages)].map((usage) => USAGE_IDS[usage]),
      names: canonicalNames(names),
    },
  });
}

/** The PEM certificates of a bundle, in its order. */
export function certificatesIn(bundle: string): string[] {
  return bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?/g) ?? [];
}

export function expiryOf(cert: string): Date {
  return new Date(new X509Certificate(cert).validTo);
}

/** The certificate's SHA-256, as 64 lower-case hexadecimal digits. */
export function fingerprintOf(cert: string): string {
  return new X509Certificate(cert).fingerprint256.replaceAll(':', '').toLowerCase();
}

function readOr<T>(read: () => T, problem: string): T {
  try {
    return read();
  } catch (cause) {
    throw new Error(problem, { cause });
  }
}

/** Throws unless the pair is a CA that can sign. Of a bundle, the first certificate counts. */
export function checkAuthority(pair: KeyPair): void {
  const cert = readOr(
    () => new X509Certificate(pair.cert),
    'The CA certificate cannot be read. Give it as PEM, starting with "-----BEGIN CERTIFICATE-----".',
  );
  const key = readOr(
    () => createPrivateKey(pair.key),
    'The CA key cannot be read. Give it as PEM (PKCS#8, PKCS#1 or SEC1), with no passphrase.',
  );
  const subject = JSON.stringify(cert.subject?.replaceAll('\n', ', ') ?? '');
  if (!cert.ca) {
    throw new Error(
      `The certificate ${subject} is not a CA. Give one that has CA:TRUE and may sign certificates.`,
    );
  }
  if (!cert.checkPrivateKey(key)) {
    throw new Error(
      `The CA key does not belong to the certificate ${subject}. Give the key it was made with.`,
    );
  }
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? 'unknown';
  if (!['rsa', 'prime256v1', 'secp384r1', 'secp521r1'].includes(kind)) {
    throw new Error(
      `The CA ${subject} has a key of type ${kind}. Give a CA with an RSA key, or an ECDSA key on P-256, P-384 or P-521.`,
    );
  }
}
