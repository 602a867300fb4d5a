import 'reflect-metadata';
import { createHash, createPrivateKey, KeyObject, subtle, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { afterEach, describe, expect, it, vi } from 'vitest';
import {
  checkAuthority,
  createAuthority,
  expiryOf,
  fingerprintOf,
  issueLeaf,
} from '../../../src/pki/certificates.ts';
import { generateKey, publicKeyOf } from '../../../src/pki/keys.ts';
import { renewalTime } from '../../../src/pki/renewal.ts';

const HOUR = 3_600_000;
const algorithm = 'ECDSA-P256';
const ca = await createAuthority({ commonName: 'ca', algorithm });
const serving = {
  commonName: 'server',
  usages: ['server'],
  names: ['localhost'],
  algorithm,
  lifetimeMs: HOUR,
};
const client = {
  commonName: 'alice',
  organizations: ['a', 'b'],
  usages: ['client'],
  algorithm,
  lifetimeMs: HOUR,
};

afterEach(() => vi.useRealTimers());

/** A mutual TLS handshake. Resolves to the client's subject as the server saw it. */
async function handshake(trusted, serverPair, clientPair, servername = 'localhost') {
  const server = createServer({
    ...serverPair,
    ca: trusted.cert,
    requestCert: true,
    rejectUnauthorized: false,
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const socket = connect({ ...clientPair, ca: trusted.cert, host: '127.0.0.1', port, servername });
  try {
    const [[peer]] = await Promise.all([once(server, 'secureConnection'), once(socket, 'secureConnect')]);
    if (!peer.authorized) throw new Error(peer.authorizationError);
    return { ...peer.getPeerCertificate().subject };
  } finally {
    socket.destroy();
    server.close();
  }
}

/** A CA as another tool makes it: its own key identifier, string types and key encoding. */
async function usersAuthority(parameters, type) {
  const keys = await subtle.generateKey(parameters, true, ['sign', 'verify']);
  const cert = await x509.X509CertificateGenerator.createSelfSigned({
    name: 'DC=example, O=Müller + OU=IT, CN=Root',
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.SubjectKeyIdentifierExtension('c0ffee'),
    ],
  });
  return { cert: cert.toString('pem'), key: KeyObject.from(keys.privateKey).export({ type, format: 'pem' }) };
}

describe('issueLeaf', () => {
  it.each(['ECDSA-P256', 'RSA-2048'])('makes %s pairs that complete mutual TLS', async (algorithm) => {
    const authority = await createAuthority({ commonName: 'ca', algorithm });
    const server = await issueLeaf(authority, { ...serving, algorithm });
    expect(await handshake(authority, server, await issueLeaf(authority, client))).toEqual({
      CN: 'alice',
      O: ['a', 'b'],
    });
    expect(renewalTime(authority, server, { ...serving, algorithm })).toBeInstanceOf(Date);
    for (const { cert, key } of [authority, server]) {
      expect(cert).toMatch(/-----END CERTIFICATE-----\n$/);
      expect(key).toMatch(/-----END PRIVATE KEY-----\n$/);
      expect(publicKeyOf(key)).toBe(
        new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'pem' }),
      );
    }
  });

  const rsa = {
    name: 'RSASSA-PKCS1-v1_5',
    hash: 'SHA-256',
    modulusLength: 2048,
    publicExponent: new Uint8Array([1, 0, 1]),
  };
  it.each([
    ['RSA', 'pkcs1', rsa],
    ['P-256', 'sec1', { name: 'ECDSA', namedCurve: 'P-256' }],
    ['P-384', 'pkcs8', { name: 'ECDSA', namedCurve: 'P-384' }],
    ['P-521', 'sec1', { name: 'ECDSA', namedCurve: 'P-521' }],
  ])("signs with a user's %s CA whose key is %s", async (_, type, parameters) => {
    const authority = await usersAuthority(parameters, type);
    const [server, alice] = [await issueLeaf(authority, serving), await issueLeaf(authority, client)];
    expect(await handshake(authority, server, alice)).toMatchObject({ CN: 'alice' });
    expect(renewalTime(authority, server, serving)).toBeInstanceOf(Date);
  });

  it('is good only for its usages, its names and its CA', async () => {
    const [server, alice] = [await issueLeaf(ca, serving), await issueLeaf(ca, client)];
    const stranger = await issueLeaf(await createAuthority({ commonName: 'ca', algorithm }), serving);
    await expect(handshake(ca, server, server)).rejects.toThrow('INVALID_PURPOSE');
    await expect(handshake(ca, server, alice, 'other')).rejects.toThrow('altnames');
    await expect(handshake(ca, stranger, alice)).rejects.toThrow('unable to verify');
    await expect(issueLeaf(ca, { ...client, usages: [] })).rejects.toThrow('at least one usage');
  });

  it.each(['a,O=system:masters', 'a+O=x', 'a\nO=x', 'DOMAIN\\user', '#0c0141', '"quoted"', ' é 名 '])(
    'keeps the name %j as one attribute',
    async (name) => {
      const request = { ...client, commonName: name, organizations: [name] };
      const leaf = await issueLeaf(ca, request);
      expect({ ...new X509Certificate(leaf.cert).toLegacyObject().subject }).toEqual({ CN: name, O: name });
      expect(renewalTime(ca, leaf, request)).toBeInstanceOf(Date);
    },
  );

  it('encodes DNS names, wildcards and addresses', async () => {
    const names = [
      'API.example.com',
      '*.apps.example.com',
      '10.0.0.1',
      '::1',
      '::ffff:127.0.0.1',
      '64:ff9b::1.2.3.4',
    ];
    const cert = new X509Certificate((await issueLeaf(ca, { ...serving, names })).cert);
    for (const host of ['api.example.com', 'a.apps.example.com']) expect(cert.checkHost(host)).toBeDefined();
    for (const ip of ['10.0.0.1', '::1', '127.0.0.1', '64:ff9b::102:304']) expect(cert.checkIP(ip)).toBe(ip);
  });

  it.each([
    '',
    'a b',
    'a,b',
    'https://a',
    'a:443',
    '[::1]',
    'fe80::1%eth0',
    '10.0.0.0/8',
    '256.1.1.1',
    'a..b',
    'a.*.b',
    '*',
    '-a',
    'é.com',
    'a'.repeat(64),
  ])('refuses the name %j', async (name) => {
    await expect(issueLeaf(ca, { ...serving, names: [name] })).rejects.toThrow('cannot be a name');
  });

  it('backdates, lasts as long as asked, and draws a new serial number each time', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.UTC(2045, 0, 1) });
    const authority = await createAuthority({ commonName: 'ca', algorithm });
    const [first, second] = [await issueLeaf(authority, serving), await issueLeaf(authority, serving)];
    const cert = new X509Certificate(first.cert);
    expect(expiryOf(authority.cert).getTime() - Date.now()).toBe(3650 * 24 * HOUR);
    expect(Date.parse(cert.validFrom)).toBe(Date.now() - 5 * 60_000);
    expect(expiryOf(first.cert).getTime()).toBe(Date.now() + HOUR);
    expect(cert.serialNumber).not.toBe(new X509Certificate(second.cert).serialNumber);
    expect(fingerprintOf(first.cert)).toBe(createHash('sha256').update(cert.raw).digest('hex'));
  });
});

describe('renewalTime', async () => {
  const request = { ...serving, organizations: ['a'], names: ['a.example', '2001:db8::1'] };
  const leaf = await issueLeaf(ca, request);

  it('is two thirds into the life, not counting the backdating', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: Math.floor(Date.now() / 1000) * 1000 });
    const brief = { ...serving, lifetimeMs: 120_000 };
    expect(renewalTime(ca, await issueLeaf(ca, brief), brief)).toEqual(new Date(Date.now() + 80_000));
  });

  it('takes names as a set, in any spelling', () => {
    const names = ['2001:DB8:0:0:0:0:0:1', 'A.Example', 'a.example'];
    expect(renewalTime(ca, leaf, { ...request, names })).toBeInstanceOf(Date);
  });

  it.each([
    { commonName: 'other' },
    { organizations: [] },
    { organizations: ['a', 'b'] },
    { usages: ['server', 'client'] },
    { names: ['a.example'] },
    { names: [...request.names, 'b.example'] },
    { algorithm: 'RSA-2048' },
    { lifetimeMs: HOUR - 1000 },
    { lifetimeMs: HOUR + 1000 },
  ])('is undefined once the request has %j', (change) => {
    expect(renewalTime(ca, leaf, { ...request, ...change })).toBeUndefined();
  });

  it('is undefined for a damaged leaf, a wrong key or another CA of the same name', async () => {
    const twin = await createAuthority({ commonName: 'ca', algorithm });
    expect(renewalTime(ca, { ...leaf, cert: leaf.cert.slice(0, 200) }, request)).toBeUndefined();
    expect(renewalTime(ca, { ...leaf, key: '' }, request)).toBeUndefined();
    expect(renewalTime(ca, { ...leaf, key: ca.key }, request)).toBeUndefined();
    expect(renewalTime(twin, leaf, request)).toBeUndefined();
  });

  it('leaves a leaf that ends with its CA until then, when issuing fails', async () => {
    const ending = await createAuthority({ commonName: 'ca', algorithm, lifetimeMs: HOUR / 2 });
    const capped = await issueLeaf(ending, serving);
    expect(expiryOf(capped.cert)).toEqual(expiryOf(ending.cert));
    expect(renewalTime(ending, capped, serving)).toEqual(expiryOf(ending.cert));
    vi.useFakeTimers({ toFake: ['Date'], now: expiryOf(ending.cert) });
    await expect(issueLeaf(ending, serving)).rejects.toThrow('its CA expired');
  });
});

it('checkAuthority says what is wrong with a CA', async () => {
  const locked = createPrivateKey(ca.key).export({
    type: 'pkcs8',
    format: 'pem',
    cipher: 'aes-128-cbc',
    passphrase: 'pass',
  });
  const [leaf, key] = [await issueLeaf(ca, serving), await generateKey(algorithm)];
  expect(() => checkAuthority(ca)).not.toThrow();
  expect(() => checkAuthority({ ...ca, cert: 'text' })).toThrow('certificate cannot be read');
  expect(() => checkAuthority({ ...ca, key: locked })).toThrow('no passphrase');
  expect(() => checkAuthority({ ...ca, key })).toThrow('does not belong');
  expect(() => checkAuthority(leaf)).toThrow('"CN=server" is not a CA');
});
