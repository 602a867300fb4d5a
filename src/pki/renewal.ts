import { createPrivateKey, X509Certificate } from 'node:crypto';
import { type KeyPair, type LeafRequest, USAGE_IDS } from './certificates.ts';
import { hasAlgorithm } from './keys.ts';
import { canonicalNames } from './names.ts';
import { BACKDATING_MS, validityOf } from './validity.ts';

function sameSet(left: string[], right: string[]): boolean {
  return left.every((item) => right.includes(item)) && right.every((item) => left.includes(item));
}

function hasSubject(cert: X509Certificate, { commonName, organizations = [] }: LeafRequest): boolean {
  // Unlike `cert.subject`, this form is not escaped.
  const { CN, O = [], ...others } = cert.toLegacyObject().subject;
  return CN === commonName && sameSet([O].flat(), organizations) && Object.keys(others).length === 0;
}

export function namesOf(cert: X509Certificate): string[] {
  const entries = cert.subjectAltName?.split(', ') ?? [];
  return canonicalNames(entries.map((entry) => entry.replace(/^(DNS|IP Address):/, '')));
}

function readMatching(ca: X509Certificate, leaf: KeyPair, request: LeafRequest): X509Certificate | undefined {
  try {
    const cert = new X509Certificate(leaf.cert);
    const usageIds = request.usages.map((usage) => USAGE_IDS[usage]);
    const matches =
      hasSubject(cert, request) &&
      sameSet(cert.keyUsage ?? [], usageIds) &&
      sameSet(namesOf(cert), canonicalNames(request.names)) &&
      hasAlgorithm(cert.publicKey, request.algorithm) &&
      cert.checkIssued(ca) &&
      cert.verify(ca.publicKey) &&
      cert.checkPrivateKey(createPrivateKey(leaf.key));
    return matches ? cert : undefined;
  } catch {
    // A leaf that cannot be read is replaced like any other wrong one.
    return undefined;
  }
}

/** When to replace a leaf, or undefined if it is not what the request asks for and must be replaced now. */
export function renewalTime(authority: KeyPair, leaf: KeyPair, request: LeafRequest): Date | undefined {
  const ca = new X509Certificate(authority.cert);
  const cert = readMatching(ca, leaf, request);
  if (!cert) return undefined;
  const authorityExpiry = new Date(ca.validTo);
  const issuedAt = Date.parse(cert.validFrom) + BACKDATING_MS;
  const expiry = Date.parse(cert.validTo);
  if (expiry !== validityOf(issuedAt, request.lifetimeMs, authorityExpiry).notAfter.getTime())
    return undefined;
  // A leaf that ends with its CA gains nothing from renewal: its successor would end at the same moment.
  if (expiry === authorityExpiry.getTime()) return authorityExpiry;
  return new Date(issuedAt + ((expiry - issuedAt) * 2) / 3);
}
