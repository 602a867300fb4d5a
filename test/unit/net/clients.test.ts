import { mkdir, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer, globalAgent } from 'node:https';
import { getDefaultAutoSelectFamilyAttemptTimeout, Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { HttpClient } from '../../../src/artifacts/http-client.ts';
import { credentialOf } from '../../../src/azure/credential.ts';
import { networkOf } from '../../../src/azure/network.ts';
import { Service } from '../../../src/azure/service.ts';
import { parseAzureSettings } from '../../../src/azure/settings.ts';
import { S3Storage } from '../../../src/backup/s3.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { proxyForServer } from '../../../src/kube/connection.ts';
import { proxyFromEnv } from '../../../src/net/proxy.ts';
import { systemRoots } from '../../../src/net/trust.ts';
import { listenForTest, privateCa, startProxy } from '../../support/network.ts';

// Every client that leaves the machine, against the same servers and proxies.

const folder = mkdtempSync(join(tmpdir(), 'planeyard-trust-'));
const caFile = join(folder, 'certs/ca.pem');
const [pair, stranger] = await Promise.all([
  privateCa(['far.invalid', '127.0.0.1']),
  privateCa(['stranger.invalid']),
]);

beforeAll(async () => {
  await mkdir(join(folder, 'certs'));
  const broken = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
  await writeFile(caFile, `\ufeff# Our CA\n${broken}${pair.ca}`.replaceAll('\n', '\r\n'));
});
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function ending() {
  const over = new AbortController();
  onTestFinished(() => over.abort());
  return over.signal;
}

/** Each gets the word "ok" from the server. */
const CLIENTS: Record<string, (url: string, env: NodeJS.ProcessEnv, ca?: string) => Promise<unknown>> = {
  kubernetes(server, env, ca) {
    const client = new KubeClient({ server, ca, proxyUrl: proxyForServer(server, env) });
    onTestFinished(() => client.close());
    return client.request({ path: '/' }).then((body) => JSON.parse(body as string).access_token);
  },
  async downloads(url, env) {
    const response = await new HttpClient({ proxyFor: proxyFromEnv(env) }).get(new URL(url));
    return JSON.parse(await text(response.chunks())).access_token;
  },
  async s3(endpoint, env) {
    const credentials = { accessKeyId: 'key', secretAccessKey: 'secret' };
    const storage = new S3Storage({ endpoint, credentials, env }, ending());
    return JSON.parse(await text(storage.read('s3://bucket/key'))).access_token;
  },
  async azure(url, env, ca) {
    const signal = ending();
    const credential = { getToken: async () => ({ token: 't', expiresOnTimestamp: Infinity }) };
    const service = new Service(url, url, {
      credential,
      network: networkOf(ca, env, signal),
      signal,
      onRequest() {},
    });
    return (await service.call<{ access_token: string }>('GET', '/'))?.access_token;
  },
  async "azure's sign-in"(url, env, ca) {
    const settings = parseAzureSettings({
      AZURE_TENANT_ID: 'tenant',
      AZURE_SUBSCRIPTION_ID: '00000000-0000-0000-0000-000000000000',
      AZURE_CLIENT_ID: crypto.randomUUID(),
      AZURE_CLIENT_SECRET: 'secret',
      AZURE_AUTHORITY_HOST: url,
    });
    const signal = ending();
    const credential = credentialOf(settings, networkOf(ca, env, signal), signal, () => {});
    return (await credential.getToken(`${url}/.default`))?.token;
  },
};

const answer: RequestListener = ({ headers }, response) => {
  const tenant = `https://${headers.host}/tenant`;
  const discovery = {
    issuer: tenant,
    token_endpoint: `${tenant}/token`,
    authorization_endpoint: tenant,
    jwks_uri: tenant,
  };
  response.end(JSON.stringify({ ...discovery, access_token: 'ok', token_type: 'Bearer', expires_in: 3600 }));
};
const serve = () => listenForTest(createServer(pair, answer));

describe.each(Object.entries(CLIENTS))('%s', (_, get) => {
  it("trusts the system's CAs, gives an address 2 s, and takes no proxy to loopback", async () => {
    vi.stubEnv('SSL_CERT_FILE', caFile);
    const url = `https://127.0.0.1:${await serve()}`;
    const dials = vi.spyOn(Socket.prototype, 'connect');
    expect(await get(url, { HTTPS_PROXY: '127.0.0.1:1' })).toBe('ok');
    expect(dials.mock.calls.flat(2)).toContainEqual(
      expect.objectContaining({ autoSelectFamilyAttemptTimeout: 2000 }),
    );
  });

  it.each(['http', 'https', 'socks5'])(
    'goes through a proxy of the kind %s, with its login',
    async (scheme) => {
      vi.stubEnv('SSL_CERT_FILE', caFile);
      const { url, asked } = await startProxy(scheme, await serve(), pair);
      // Azure's SDK looks here too.
      vi.stubEnv('HTTPS_PROXY', '127.0.0.1:1');
      expect(await get('https://far.invalid', { https_proxy: url.replace('http://', '') })).toBe('ok');
      expect(new Set(asked)).toEqual(new Set(['far.invalid:443']));
    },
  );
});

it.each(Object.entries(CLIENTS))('%s gives the fix for a CA that is not trusted', async (_, get) => {
  await expect(get(`https://127.0.0.1:${await serve()}`, {})).rejects.toThrow(
    /the certificate of 127\.0\.0\.1 .* not trusted here.* SSL_CERT_FILE/,
  );
});

it.each([
  ['kubernetes', 'the kubeconfig'],
  ['azure', 'AZURE_CA_CERTIFICATE'],
])('for %s, the CA in %s is the only root, also through a proxy', async (client, setting) => {
  vi.stubEnv('SSL_CERT_FILE', caFile);
  const env = { HTTPS_PROXY: (await startProxy('https', await serve(), pair)).url };
  expect(await CLIENTS[client]!('https://far.invalid', env, pair.ca)).toBe('ok');
  await expect(CLIENTS[client]!('https://far.invalid', env, stranger.ca)).rejects.toThrow(
    `is not from the CA in ${setting}`,
  );
});

it("names a proxy's own certificate, and checks the server's name through it", async () => {
  const env = { HTTPS_PROXY: (await startProxy('https', await serve(), pair)).url };
  await expect(CLIENTS.kubernetes!('https://far.invalid', env, pair.ca)).rejects.toThrow(
    /certificate of 127\.0\.0\.1 .*SSL_CERT_FILE/,
  );
  vi.stubEnv('SSL_CERT_FILE', caFile);
  for (const host of ['other.invalid', '192.0.2.1'])
    await expect(CLIENTS.downloads!(`https://${host}`, env)).rejects.toThrow(
      "does not match certificate's altnames",
    );
});

it.each(['http', 'https', 'socks5'])('plain HTTP goes through a proxy of the kind %s', async (scheme) => {
  vi.stubEnv('SSL_CERT_FILE', caFile);
  const { url, asked } = await startProxy(scheme, await listenForTest(createHttpServer(answer)), pair);
  for (const client of ['downloads', 's3'])
    expect(await CLIENTS[client]!('http://far.invalid:9000', { HTTP_PROXY: url })).toBe('ok');
  expect(asked).toEqual(['far.invalid:9000', 'far.invalid:9000']);
});

it("leaves the process's own defaults as they were", async () => {
  const defaults = () => [getDefaultAutoSelectFamilyAttemptTimeout(), { ...globalAgent.options }];
  const [before, port] = [defaults(), await serve()];
  vi.stubEnv('SSL_CERT_FILE', caFile);
  await CLIENTS.kubernetes!(`https://127.0.0.1:${port}`, {});
  await expect(once(connect(port, '127.0.0.1'), 'secureConnect')).rejects.toThrow('self-signed');
  expect(defaults()).toEqual(before);
});

describe('the roots', () => {
  const squeezed = (pem: string) => pem.replace(/\s/g, '');
  const has = (roots: string[], pem: string) => roots.map(squeezed).includes(squeezed(pem));

  it.each([
    [{ SSL_CERT_FILE: caFile }, true],
    [{ SSL_CERT_DIR: `${folder}/missing:${folder}:${folder}/certs` }, true],
    [{ SSL_CERT_FILE: `${folder}/missing`, NODE_EXTRA_CA_CERTS: caFile }, true],
    [{ SSL_CERT_FILE: folder, SSL_CERT_DIR: folder }, false],
  ])('with %j have the CA: %s, and always the public ones', (env, found) => {
    const roots = systemRoots(env, 'linux');
    expect(has(roots, pair.ca)).toBe(found);
    expect(roots.length).toBeGreaterThan(100);
  });

  it('on macOS have the CAs of the keychains that it vouches for', async () => {
    await writeFile(join(folder, 'trusted'), pair.ca.split('\n')[2]!);
    await writeFile(join(folder, 'keychain'), [stranger.ca, pair.cert, pair.ca].join('\n'));
    const script = `case $1 in find-certificate) cat ${folder}/keychain;; verify-cert) grep -qFf ${folder}/trusted "$3";; esac`;
    await writeFile(join(folder, 'security'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const roots = systemRoots({ PATH: `${folder}:/bin` }, 'darwin');
    expect([pair.ca, stranger.ca, pair.cert].map((pem) => has(roots, pem))).toEqual([true, false, false]);
  });
});
