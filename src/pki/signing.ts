// @peculiar/x509 throws on import unless this comes first.
import 'reflect-metadata';
import { createPrivateKey, createPublicKey, subtle, X509Certificate, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { canonicalNames } from './names.ts';
import type { Validity } from './validity.ts';

interface LeafDraft {
  authority: { cert: string; key: string };
  usageIds: string[];
  names: string[];
}

/** A certificate to be signed. Without `leaf`, it is a self-signed CA. */
export interface Draft {
  commonName: string;
  organizations?: string[];
  validity: Validity;
  leaf?: LeafDraft;
}

/** The library parses a plain string, which would let a comma in a name add an attribute. */
function subjectOf({ commonName, organizations = [] }: Draft): x509.Name {
  return new x509.Name([
    ...organizations.map((organization) => ({ O: [{ utf8String: organization }] })),
    { CN: [{ utf8String: commonName }] },
  ]);
}

async function importSigningKey(pem: string): Promise<webcrypto.CryptoKey> {
  const jwk = createPrivateKey(pem).export({ format: 'jwk' });
  const algorithm = jwk.crv
    ? { name: 'ECDSA', namedCurve: jwk.crv }
    : { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  return subtle.importKey('jwk', jwk, algorithm, false, ['sign']);
}

function authorityExtensions(): x509.Extension[] {
  const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  return [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
  ];
}

async function authorityKeyIdentifier(issuer: x509.X509Certificate): Promise<x509.Extension> {
  // Tools derive the identifier in different ways, and a verifier compares it with the one that the CA states.
  const stated = issuer.getExtension(x509.SubjectKeyIdentifierExtension);
  return stated
    ? new x509.AuthorityKeyIdentifierExtension(stated.keyId)
    : x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey);
}

function leafExtensions({ usageIds, names }: LeafDraft, isRsa: boolean): x509.Extension[] {
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  const alternatives = names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(isRsa ? digitalSignature | keyEncipherment : digitalSignature, true),
    new x509.ExtendedKeyUsageExtension(usageIds),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(alternatives)] : []),
  ];
}

interface Issuer {
  name: x509.Name;
  signingKey: webcrypto.CryptoKey;
  keyIdentifier: x509.Extension;
}

const ISSUERS_KEPT = 8;
const issuers = new Map<string, Promise<Issuer>>();

/** Reading a CA costs as much as signing with it, and a plane's leaves are signed in one burst. */
function issuerOf({ cert, key }: LeafDraft['authority']): Promise<Issuer> {
  const read = async (): Promise<Issuer> => {
    const parsed = new x509.X509Certificate(new X509Certificate(cert).raw);
    return {
      name: parsed.subjectName,
      signingKey: await importSigningKey(key),
      keyIdentifier: await authorityKeyIdentifier(parsed),
    };
  };
  const issuer = issuers.get(cert + key) ?? read();
  if (issuers.size >= ISSUERS_KEPT) issuers.clear();
  issuers.set(cert + key, issuer);
  return issuer;
}

/** The PEM certificate for a private key. The library draws a random serial number of 128 bits. */
export async function sign(draft: Draft, keyPem: string): Promise<string> {
  const { leaf, validity } = draft;
  const key = createPublicKey(keyPem);
  const publicKey = new x509.PublicKey(key.export({ type: 'spki', format: 'der' }));
  const subject = subjectOf(draft);
  const issuer = leaf && (await issuerOf(leaf.authority));
  const certificate = await x509.X509CertificateGenerator.create({
    ...validity,
    subject,
    issuer: issuer?.name ?? subject,
    publicKey,
    signingKey: issuer?.signingKey ?? (await importSigningKey(keyPem)),
    extensions: [
      ...(leaf ? leafExtensions(leaf, key.asymmetricKeyType === 'rsa') : authorityExtensions()),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      ...(issuer ? [issuer.keyIdentifier] : []),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

export interface Asked {
  /** Every value of each attribute, by its short name or else its OID. */
  subject: Record<string, string[]>;
  hasExtensions: boolean;
  /** Set if all that it asks for besides is DNS names and addresses, which are here in their canonical form. */
  names?: string[];
}

/** The signer reads every attribute, and the library only the first, so there must be just one. */
function namesIn({ attributes, extensions }: x509.Pkcs10CertificateRequest): string[] | undefined {
  const [extension] = extensions;
  const isAlone = attributes.length === 1 && attributes[0]?.values.length === 1 && extensions.length === 1;
  if (!isAlone || !(extension instanceof x509.SubjectAlternativeNameExtension)) return undefined;
  const { items } = extension.names;
  const isPlain = items.every(({ type, value }) => type === (isIP(value) ? 'ip' : 'dns'));
  return isPlain ? canonicalNames(items.map(({ value }) => value)) : undefined;
}

/** What a certificate request asks for. Undefined unless the text is one request and nothing else. */
export function readRequest(pem: string): Asked | undefined {
  // The signer might read another block than we do.
  const [, body] =
    /^-----BEGIN CERTIFICATE REQUEST-----\r?\n([A-Za-z0-9+/=\r\n]+)-----END CERTIFICATE REQUEST-----\s*$/.exec(
      pem,
    ) ?? [];
  if (!body) return undefined;
  try {
    const request = new x509.Pkcs10CertificateRequest(new Uint8Array(Buffer.from(body, 'base64')));
    const subject: Asked['subject'] = {};
    for (const [type, values] of request.subjectName.toJSON().flatMap((part) => Object.entries(part)))
      subject[type] = [...(subject[type] ?? []), ...values];
    return { subject, hasExtensions: request.attributes.length > 0, names: namesIn(request) };
  } catch {
    return undefined;
  }
}
