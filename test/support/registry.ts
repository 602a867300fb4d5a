import { spawn } from 'node:child_process';
import { createHash, randomUUID, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { createAuthority, type KeyPair } from '../../src/pki/certificates.ts';
import { listenOnLoopback } from './free-port.ts';
import { onPath } from './programs.ts';

export const registryProgram = onPath('docker-registry');

export const LOGIN = 'reader:open-sesame';
const HTPASSWD = 'reader:$2b$04$ciFB4RRXKlxObdALEbWrtuCRpJZu/hamrSlZy.k2UjtkGQ0fVnDoe\n';
const BASIC = `Basic ${btoa(LOGIN)}`;

export function digestOf(content: Buffer) {
  return `sha256:${createHash('sha256').update(content).digest('hex')}`;
}

/** By path: a file's content, or a link. A path that ends in a slash is a folder. */
export type Files = Record<string, string | Buffer | { symlink: string } | { hardlink: string }>;

export function tarOf(files: Files) {
  const blocks = Object.entries(files).flatMap(([path, value]) => {
    const isLink = typeof value === 'object' && !Buffer.isBuffer(value);
    const content = isLink ? Buffer.alloc(0) : Buffer.from(value);
    const kind = !isLink
      ? ({ type: path.endsWith('/') ? 'Directory' : 'File' } as const)
      : 'symlink' in value
        ? ({ type: 'SymbolicLink', linkpath: value.symlink } as const)
        : ({ type: 'Link', linkpath: value.hardlink } as const);
    const header = Buffer.alloc(512);
    new Header({ path, mode: 0o755, size: content.length, mtime: new Date(0), ...kind }).encode(header);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export function gzipLayer(files: Files) {
  return { mediaType: 'application/vnd.oci.image.layer.v1.tar+gzip', content: gzipSync(tarOf(files)) };
}

/** A loopback server that drops its connections when it is closed. */
export async function serve(listener: RequestListener, tls?: KeyPair) {
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  const port = await listenOnLoopback(server);
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { server, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, close };
}

function tokenFor({ cert, key }: KeyPair, repository: string, actions: string[]) {
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
  const now = Math.floor(Date.now() / 1000);
  const access = [{ type: 'repository', name: repository, actions }];
  const signed = [
    encode({ typ: 'JWT', alg: 'ES256', x5c: [new X509Certificate(cert).raw.toString('base64')] }),
    encode({ iss: 'tests', aud: 'registry', nbf: now - 60, exp: now + 3600, jti: randomUUID(), access }),
  ].join('.');
  const signature = sign('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' });
  return `${signed}.${signature.toString('base64url')}`;
}

const TYPES = {
  oci: {
    index: 'application/vnd.oci.image.index.v1+json',
    manifest: 'application/vnd.oci.image.manifest.v1+json',
    config: 'application/vnd.oci.image.config.v1+json',
  },
  docker: {
    index: 'application/vnd.docker.distribution.manifest.list.v2+json',
    manifest: 'application/vnd.docker.distribution.manifest.v2+json',
    config: 'application/vnd.docker.container.image.v1+json',
  },
};

type Layer = { mediaType: string; content: Buffer };

/**
 * Debian's docker-registry on loopback. With tokens, anyone may pull but from `private/...`, which takes LOGIN.
 * With basic authentication, everything takes LOGIN.
 */
export async function startRegistry(authentication: 'token' | 'basic') {
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-registry-'));
  const signer = await createAuthority({ commonName: 'tokens', algorithm: 'ECDSA-P256' });
  const tokens = await serve((request, response) => {
    const query = new URL(request.url ?? '', 'http://127.0.0.1').searchParams;
    const [, repository = ''] = (query.get('scope') ?? '').split(':');
    const { authorization } = request.headers;
    if (query.get('service') !== 'registry' || (authorization && authorization !== BASIC)) {
      response.writeHead(401).end();
      return;
    }
    const allowed = authorization || !repository.startsWith('private/');
    response.end(JSON.stringify({ token: tokenFor(signer, repository, allowed ? ['pull'] : []) }));
  });

  const secrets = join(folder, 'auth');
  await writeFile(secrets, authentication === 'token' ? signer.cert : HTPASSWD);
  const auth =
    authentication === 'token'
      ? {
          token: {
            realm: `${tokens.url}/token`,
            service: 'registry',
            issuer: 'tests',
            rootcertbundle: secrets,
          },
        }
      : { htpasswd: { realm: 'tests', path: secrets } };
  const storage = { filesystem: { rootdirectory: join(folder, 'data') } };
  const config = { version: 0.1, storage, auth, http: { addr: '127.0.0.1:0' } };
  await writeFile(join(folder, 'config.yml'), JSON.stringify(config));

  const child = spawn(registryProgram ?? '', ['serve', join(folder, 'config.yml')], {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  const host = await new Promise<string>((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (chunk) => {
      const address = /listening on (127\.0\.0\.1:\d+)\D/.exec((log += chunk))?.[1];
      if (address) resolve(address);
    });
    exited.then(() => reject(new Error(`docker-registry exited: ${log}`)), reject);
  });

  function authorizationFor(repository: string) {
    return authentication === 'token' ? `Bearer ${tokenFor(signer, repository, ['pull', 'push'])}` : BASIC;
  }

  async function send(repository: string, method: string, url: string, type?: string, body?: Buffer) {
    const authorization = authorizationFor(repository);
    const response = await fetch(new URL(url, `http://${host}/v2/${repository}/`), {
      method,
      body,
      headers: { authorization, ...(type && { 'content-type': type }) },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${text}`);
    return response.headers.get('location');
  }

  async function pushBlob(repository: string, { mediaType, content }: Layer) {
    const [upload, digest] = [await send(repository, 'POST', 'blobs/uploads/'), digestOf(content)];
    await send(repository, 'PUT', `${upload}&digest=${digest}`, 'application/octet-stream', content);
    return { mediaType, digest, size: content.length };
  }

  async function pushManifest(repository: string, mediaType: string, fields: object, tag?: string) {
    const content = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, ...fields }));
    await send(repository, 'PUT', `manifests/${tag ?? digestOf(content)}`, mediaType, content);
    return { mediaType, digest: digestOf(content), size: content.length };
  }

  /** Pushes `repository:tag` with the layers of each architecture, under an index if there are several. */
  async function push(
    image: string,
    byArchitecture: Record<string, Layer[]>,
    form: keyof typeof TYPES = 'oci',
  ) {
    const [repository = '', tag] = image.split(':');
    const single = Object.keys(byArchitecture).length === 1;
    const manifests = [];
    for (const [architecture, layers] of Object.entries(byArchitecture)) {
      const platform = { os: 'linux', architecture };
      const config = { mediaType: TYPES[form].config, content: Buffer.from(JSON.stringify(platform)) };
      const [first, ...rest] = await Promise.all(
        [config, ...layers].map((blob) => pushBlob(repository, blob)),
      );
      const fields = { config: first, layers: rest };
      const manifest = await pushManifest(repository, TYPES[form].manifest, fields, single ? tag : undefined);
      if (single) return manifest.digest;
      manifests.push({ ...manifest, platform });
    }
    return (await pushManifest(repository, TYPES[form].index, { manifests }, tag)).digest;
  }

  async function stop() {
    child.kill();
    await exited;
    tokens.close();
    await rm(folder, { recursive: true, force: true });
  }

  return { host, authorizationFor, push, stop };
}
