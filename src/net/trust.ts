import { spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import {
  createSecureContext,
  rootCertificates,
  type SecureContext,
  type SecureContextOptions,
} from 'node:tls';
import { hasCode } from '../base/errors.ts';

// Whom a TLS client trusts. Node's own defaults stay as they are, since the library runs in other people's processes.

/** Where Go looks on Linux: in the first of these files that can be read, and in all of these folders. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const textOf = (file: string): string | undefined => attempt(() => readFileSync(file, 'utf8'));

/** In one spelling, so that the same certificate from two places is seen to be the same. */
function certificatesIn(text = ''): string[] {
  return [...text.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g)].map(
    ([, body = '']) => {
      const lines = body.replace(/\s/g, '').replace(/.{1,64}/g, '$&\n');
      return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
    },
  );
}

/** The CAs in the user's and the machine's keychains. Those also hold untrusted ones, so macOS is asked about each. */
function keychainRoots(env: NodeJS.ProcessEnv): string[] {
  const options = {
    env: { ...env, PATH: `${env.PATH ?? ''}:/usr/bin` },
    timeout: 10_000,
    maxBuffer: 64 << 20,
  };
  const found = spawnSync('security', ['find-certificate', '-a', '-p'], options).stdout?.toString();
  const isAnchor = (it: X509Certificate): boolean => it.ca || it.subject === it.issuer;
  const folder = mkdtempSync(join(tmpdir(), 'planeyard-keychain-'));
  const file = join(folder, 'ca.pem');
  try {
    return certificatesIn(found).filter((pem) => {
      if (!attempt(() => isAnchor(new X509Certificate(pem)))) return false;
      writeFileSync(file, pem);
      return (
        spawnSync('security', ['verify-cert', '-c', file, '-p', 'ssl', '-l', '-L'], options).status === 0
      );
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** What Go trusts, and what Node does: a slim image has no bundle of its own. As in Go, what cannot be read is skipped. */
export function systemRoots(env: NodeJS.ProcessEnv, platform = process.platform): string[] {
  const bundle = (env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : BUNDLES)
    .map(textOf)
    .find((text) => text !== undefined);
  const files = (env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : FOLDERS).flatMap(
    (folder) => attempt(() => readdirSync(folder))?.map((name) => join(folder, name)) ?? [],
  );
  const texts = [bundle, ...[...files, env.NODE_EXTRA_CA_CERTS ?? ''].map(textOf), ...rootCertificates];
  const keychain = platform === 'darwin' ? keychainRoots(env) : [];
  return [...new Set([...texts.flatMap((text) => certificatesIn(text)), ...keychain])];
}

/** Whether every machine can be expected to trust it. */
export function isPublicRoot(pem: string): boolean {
  return certificatesIn(rootCertificates.join('\n')).includes(certificatesIn(pem)[0] ?? '');
}

let system: { places: string; roots: string[]; context?: SecureContext } | undefined;

/** A `ca` is the only root. With none, the system's roots are read at their first use, and kept. */
export function clientContext({
  ca,
  cert,
  key,
}: Pick<SecureContextOptions, 'ca' | 'cert' | 'key'>): SecureContext {
  // Like Go, trust a CA that is not itself a root.
  const create = (roots: SecureContextOptions['ca']): SecureContext =>
    createSecureContext({ ca: roots, cert, key, allowPartialTrustChain: true });
  if (ca) return create(ca);
  const { env } = process;
  const places = [env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.NODE_EXTRA_CA_CERTS].join('\n');
  if (system?.places !== places) system = { places, roots: systemRoots(env) };
  return cert || key ? create(system.roots) : (system.context ??= create(system.roots));
}

const UNTRUSTED = [
  'DEPTH_ZERO_SELF_SIGNED_CERT',
  'SELF_SIGNED_CERT_IN_CHAIN',
  'UNABLE_TO_GET_ISSUER_CERT',
  'UNABLE_TO_GET_ISSUER_CERT_LOCALLY',
  'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
  'CERT_SIGNATURE_FAILURE',
];

/** Whether a server was reached, and its certificate is from another CA or for another name. */
export function isCertificateRefusal(error: unknown): boolean {
  return hasCode(error, ...UNTRUSTED, 'ERR_TLS_CERT_ALTNAME_INVALID');
}

/** A listener that adds the fix to the error itself, which then carries it through any SDK. `caSetting` gave the only root. */
export function explainDistrust(host: string, caSetting?: string): (error: Error) => void {
  const fix = caSetting
    ? `is not from the CA in ${caSetting}. Put the server's present CA there`
    : "is from a CA that is not trusted here. Add that CA to the system's trust store, or name its file in SSL_CERT_FILE";
  return (error) => {
    if (hasCode(error, ...UNTRUSTED)) error.message = `the certificate of ${host} (${error.message}) ${fix}`;
  };
}
