import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmod, cp, readdir, readFile, stat, truncate, utimes, writeFile } from 'node:fs/promises';
import { get, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ProgramStore } from '../../../src/artifacts/program-store.ts';
import type { Program, Progress } from '../../../src/artifacts/program.ts';
import { goArchitecture } from '../../../src/base/platform.ts';
import { createAuthority, issueLeaf } from '../../../src/pki/certificates.ts';
import { lacks } from '../../support/programs.ts';
import { digestOf, gzipLayer, LOGIN, registryProgram, startRegistry, tarOf } from '../../support/registry.ts';
import { outputOf, refusalOf, scratchFolder, script, serveForTest, tool } from './fixtures.ts';

const CHILD = fileURLToPath(new URL('./obtain-in-child.ts', import.meta.url));
const HERE = goArchitecture(process.arch);
const ELSEWHERE = HERE === 's390x' ? 'amd64' : 's390x';

const binary = Buffer.concat([Buffer.from(script('1.2.3')), randomBytes(300_000)]);
const base = gzipLayer({ 'etc/motd': 'hello' });
const top = gzipLayer({ 'bin/tool': binary, 'bin/other': 'not wanted' });
const foreign = gzipLayer({ 'bin/tool': script('1.2.3', 'foreign') });

interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** What the real registry answered. */
  answer: { status: number; headers: IncomingMessage['headers']; body: Buffer };
  /** Whether it answered with the layer that holds the program. */
  isTop: boolean;
}

const available = process.platform === 'linux' && registryProgram;

describe.skipIf(lacks(available, "Linux and Debian's docker-registry"))('images', () => {
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  let indexDigest: string;

  beforeAll(async () => {
    registry = await startRegistry('token');
    indexDigest = await registry.push('tools/tool:v1.2.3', { [ELSEWHERE]: [foreign], [HERE]: [base, top] });
  });
  afterAll(() => registry.stop());

  async function newStore(env = {}) {
    const cache = await scratchFolder();
    const store = new ProgramStore({ cache, env });
    const leftovers = async () => readdir(join(store.folder, 'work'));
    return { cache, store, leftovers };
  }

  const from = (image: string, fields = {}) => tool({ image: `${registry.host}/${image}`, ...fields });

  /** A proxy in front of the registry. `meddle` may change the answer, or return true if it has sent its own. */
  async function inFront(meddle: (exchange: Exchange) => unknown = () => false) {
    const requests: IncomingMessage[] = [];
    const front = await serveForTest((request, response) => {
      requests.push(request);
      get(`http://${registry.host}${request.url}`, { headers: request.headers }, (real) => {
        void buffer(real).then((body) => {
          const answer = { status: real.statusCode ?? 0, headers: real.headers, body };
          const isTop = answer.status < 300 && String(request.url).endsWith(digestOf(top.content));
          if (meddle({ request, response, answer, isTop }) === true) return;
          response.writeHead(answer.status, answer.headers).end(answer.body);
        });
      });
    });
    const requestsFor = ({ content }: { content: Buffer }) =>
      requests.filter(({ url }) => url?.endsWith(digestOf(content)));
    return { ...front, requests, requestsFor, program: tool({ image: `${front.host}/tools/tool:v1.2.3` }) };
  }

  function obtainInChild(program: Program, env: object) {
    const args = ['--import', 'tsx', CHILD, JSON.stringify(program)];
    const running = promisify(execFile)(process.execPath, args, { env: { ...env } });
    onTestFinished(() => void running.child.kill('SIGKILL'));
    return running;
  }

  async function expectBinary({ path }: { path: string }) {
    expect(digestOf(await readFile(path))).toBe(digestOf(binary));
  }

  describe('pulling', () => {
    it("takes one program from this architecture's top layer, with an anonymous token", async () => {
      const [{ store, leftovers }, front] = [await newStore(), await inFront()];
      const progress: Progress[] = [];
      const installed = await store.obtain(front.program, { onProgress: (it) => progress.push(it) });
      expect(installed).toMatchObject({ version: '1.2.3', source: 'image' });
      await expectBinary(installed);
      expect(await readdir(dirname(installed.path))).toEqual(['tool']);
      expect(front.requestsFor(base)).toEqual([]);
      expect(front.requestsFor(top)[0]?.headers.authorization).toMatch(/^Bearer /);
      expect(progress.at(-1)).toMatchObject({ done: top.content.length, total: top.content.length });
      expect(await leftovers()).toEqual([]);
    });

    it("reads Docker's manifest list, a plain layer, an empty layer and links across layers", async () => {
      const plain = { mediaType: 'application/vnd.docker.image.rootfs.diff.tar' };
      const layers = [
        { ...plain, content: tarOf({ 'opt/real': binary, 'opt/hard': { hardlink: 'opt/real' } }) },
        gzipLayer({ bin: { symlink: 'usr/bin' }, 'usr/bin/tool': { symlink: '../../opt/hard' } }),
        gzipLayer({}),
      ];
      await registry.push('listed:v1', { [ELSEWHERE]: [foreign], [HERE]: layers }, 'docker');
      await expectBinary(await (await newStore()).store.obtain(from('listed:v1')));
    });

    it('goes by the digest where a reference has one', async () => {
      await expectBinary(await (await newStore()).store.obtain(from(`tools/tool:gone@${indexDigest}`)));
    });

    it('reads a zstd layer where Node can, and says so where it cannot', async () => {
      const compress = (zlib as { zstdCompressSync?: (input: Buffer) => Buffer }).zstdCompressSync;
      const content = compress?.(tarOf({ 'bin/tool': binary })) ?? Buffer.from('never read');
      await registry.push('zstd:v1', {
        [HERE]: [{ mediaType: 'application/vnd.oci.image.layer.v1.tar+zstd', content }],
      });
      const obtaining = (await newStore()).store.obtain(from('zstd:v1'));
      if (compress) await expectBinary(await obtaining);
      else expect((await refusalOf(obtaining)).message).toContain('zstd, which takes Node 22.15');
    });

    it.each([
      ['another architecture', { [ELSEWHERE]: [foreign] }, `built for linux/${ELSEWHERE}, not linux/${HERE}`],
      ['an index of others', { [ELSEWHERE]: [foreign], mips: [foreign] }, `linux/mips, not linux/${HERE}`],
      ['a deleted program', { [HERE]: [top, gzipLayer({ 'bin/.wh.tool': '' })] }, 'it holds no /bin/tool'],
      [
        'a program that needs its image',
        { [HERE]: [gzipLayer({ 'bin/tool': '#!/no/loader' })] },
        'needs the interpreter /no/loader',
      ],
      [
        'a layer that is no archive',
        { [HERE]: [{ ...top, content: Buffer.alloc(2048, 'x') }] },
        'cannot be read',
      ],
    ])('refuses %s for good', async (_case, layers, reason) => {
      await registry.push('refused:v1', layers);
      const { store, leftovers } = await newStore();
      const error = await refusalOf(store.obtain(from('refused:v1')));
      expect(error.message).toContain(reason);
      expect(error.permanent).toBe(true);
      expect(await leftovers()).toEqual([]);
    });

    it('tries a program that does not know its version, and does not soon download a misfit again', async () => {
      const old = `#!/bin/sh\necho "$0: /lib64/libc.so.6: version \\\`GLIBC_2.34' not found" >&2\nexit 1\n`;
      await registry.push('dynamic:v1', { [HERE]: [gzipLayer({ 'bin/tool': old })] });
      const [{ store }, front] = [await newStore(), await inFront()];
      const program = tool({ image: `${front.host}/dynamic:v1`, versionArgs: undefined });
      const { message } = await refusalOf(store.obtain(program));
      expect(message).toMatch(/tool needs glibc 2\.34 or later.*\nTo fix it, .*static build/);
      expect(await store.find(program)).toBeUndefined();
      const asked = front.requests.length;
      expect((await refusalOf(store.obtain(program))).message).toBe(message);
      expect(front.requests).toHaveLength(asked);
      await expectBinary(await store.obtain({ ...front.program, versionArgs: undefined }));
    });

    it.each([
      ['tools/tool:v9', 'answered 404 for the manifest'],
      ['Tools/tool:v1', 'is not an image reference'],
    ])('refuses %s for good', async (image, reason) => {
      const error = await refusalOf((await newStore()).store.obtain(from(image)));
      expect(error.message).toContain(reason);
      expect(error.permanent).toBe(true);
    });
  });

  describe('logins', () => {
    async function storeWithConfig(config: string) {
      const folder = await scratchFolder();
      await writeFile(join(folder, 'config.json'), config);
      return (await newStore({ DOCKER_CONFIG: folder })).store;
    }
    const loginFor = (key: string, login: string) =>
      JSON.stringify({ auths: { [key]: { auth: btoa(login) } } });

    it.each(['token', 'basic'] as const)(
      "uses Docker's stored login with %s authentication",
      async (kind) => {
        const own = kind === 'token' ? registry : await startRegistry(kind);
        if (own !== registry) onTestFinished(own.stop);
        await own.push('private/tool:v1', { [HERE]: [top] });
        const program = tool({ image: `${own.host}/private/tool:v1` });
        await expectBinary(
          await (await storeWithConfig(loginFor(`https://${own.host}/v1/`, LOGIN))).obtain(program),
        );

        for (const [config, reason] of [
          [loginFor('other.example.com', LOGIN), 'has no login'],
          [loginFor(own.host, 'reader:mistyped'), 'with the login in'],
          ['{"auths": reader:mistyped', 'is not valid'],
        ] as const) {
          const error = await refusalOf((await storeWithConfig(config)).obtain(program));
          expect(error.message).toContain('access is denied');
          expect(error.message).toContain(reason);
          expect(error.message).not.toMatch(/mistyped|cmVhZGVy/);
          expect(error.permanent).toBe(true);
        }
      },
    );

    it('gets a new token when one has expired', async () => {
      let expired = false;
      const front = await inFront(({ isTop, response }) => {
        if (!isTop || expired) return false;
        expired = true;
        response.writeHead(401, { 'www-authenticate': challenge }).end();
        return true;
      });
      const challenge = (await fetch(`http://${registry.host}/v2/`)).headers.get('www-authenticate') ?? '';
      await expectBinary(await (await newStore()).store.obtain(front.program));
      expect(new Set(front.requestsFor(top).map(({ headers }) => headers.authorization)).size).toBe(2);
    });
  });

  describe('on a bad network', () => {
    async function redirectingTo(listener: Parameters<typeof serveForTest>[0]) {
      const storage = await serveForTest(listener);
      return inFront(({ isTop, response }) => {
        if (isTop) response.writeHead(307, { location: `${storage.url}/blob?signature=secret` }).end();
        return isTop;
      });
    }

    it('follows a redirect to another origin without the token', async () => {
      const seen: unknown[] = [];
      const front = await redirectingTo((request, response) => {
        seen.push(request.headers.authorization);
        response.end(top.content);
      });
      await expectBinary(await (await newStore()).store.obtain(front.program));
      expect(seen).toEqual([undefined]);
    });

    it("does not answer that origin's challenge, or quote its signed address", async () => {
      const paths: unknown[] = [];
      const front = await redirectingTo((request, response) => {
        paths.push(request.url);
        response
          .writeHead(401, { 'www-authenticate': `Bearer realm="http://${request.headers.host}/token"` })
          .end();
      });
      const error = await refusalOf((await newStore()).store.obtain(front.program));
      expect(paths).toEqual(['/blob?signature=secret']);
      expect(error.message).not.toContain('secret');
    });

    it.each([
      ['a layer', (url: string) => url.endsWith(digestOf(top.content))],
      ['the index', (url: string) => url.endsWith('/manifests/v1.2.3')],
      ['the manifest', (url: string) => url.includes('/manifests/sha256:')],
    ])('refuses %s with a wrong digest, and caches nothing', async (_what, matches) => {
      const front = await inFront(({ request, answer }) => {
        if (answer.status !== 200 || !matches(String(request.url))) return;
        answer.body.write('9', 20);
        // Where the reference is a digest, a header that agrees with the altered body must not help.
        if (request.url?.includes('sha256:')) answer.headers['docker-content-digest'] = digestOf(answer.body);
      });
      const { store, leftovers } = await newStore();
      const error = await refusalOf(store.obtain(front.program));
      expect(error.message).toContain('has the wrong digest');
      expect(error.permanent).toBe(false);
      expect(await store.find(front.program)).toBeUndefined();
      expect(await leftovers()).toEqual([]);
    });

    it('names a rate limit and the ways round it, and leaves the registry alone meanwhile', async () => {
      const front = await inFront(
        ({ response }) => !!response.writeHead(429, { 'retry-after': 21_600 }).end(),
      );
      const { store } = await newStore();
      for (let tries = 0; tries < 2; tries++) {
        const error = await refusalOf(store.obtain(front.program));
        expect(error.message).toMatch(/rate limit is reached.* 360 min\n.*docker login.*PLANEYARD_REGISTRY/);
        expect(error.permanent).toBe(false);
      }
      expect(front.requests).toHaveLength(1);
    });

    it('resumes a cut download where it stopped', async () => {
      const statuses: number[] = [];
      const front = await inFront(({ isTop, response, answer }) => {
        if (!isTop || statuses.push(answer.status) > 2) return false;
        response.writeHead(answer.status, answer.headers);
        response.write(answer.body.subarray(0, 120_000), () => response.socket?.end());
        return true;
      });
      await expectBinary(await (await newStore()).store.obtain(front.program));
      expect(statuses).toEqual([200, 206, 206]);
    });

    it('tunnels through HTTPS_PROXY, and refuses a redirect from there to plain HTTP', async () => {
      const algorithm = 'ECDSA-P256';
      const ca = await createAuthority({ commonName: 'tests', algorithm });
      const names = ['registry.invalid'];
      const leaf = await issueLeaf(ca, {
        commonName: 'front',
        usages: ['server'],
        names,
        algorithm,
        lifetimeMs: 3_600_000,
      });
      let redirect = false;
      const tls = await serveForTest((request, response) => {
        if (redirect)
          return void response.writeHead(307, { location: `http://${registry.host}${request.url}` }).end();
        // This stands for an open registry: a remote one may not send us to a token server on loopback.
        const headers = { ...request.headers, authorization: registry.authorizationFor('tools/tool') };
        get(`http://${registry.host}${request.url}`, { headers }, (real) =>
          real.pipe(response.writeHead(real.statusCode ?? 0, real.headers)),
        );
      }, leaf);
      const tunnels = new Set<string>();
      const proxy = await serveForTest((_request, response) => response.writeHead(405).end());
      proxy.server.on('connect', (request, socket) => {
        tunnels.add(`${request.url} ${request.headers['proxy-authorization']}`);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        pipeline(socket, connect(tls.port, '127.0.0.1'), socket, () => {});
      });
      const cache = await scratchFolder();
      await writeFile(join(cache, 'ca.pem'), ca.cert);
      const env = {
        PLANEYARD_CACHE: cache,
        HTTPS_PROXY: `me:pw@${proxy.host}`,
        NODE_EXTRA_CA_CERTS: join(cache, 'ca.pem'),
      };
      const program = tool({ image: 'registry.invalid/tools/tool:v1.2.3' });

      await expectBinary(JSON.parse((await obtainInChild(program, env)).stdout));
      expect([...tunnels]).toEqual([`registry.invalid:443 Basic ${btoa('me:pw')}`]);
      const untrusting = await refusalOf((await newStore(env)).store.obtain(program));
      expect(untrusting.message).toContain('certificate');
      redirect = true;
      await expect(obtainInChild({ ...program, name: 'again' }, env)).rejects.toThrow('that is not HTTPS');
    });
  });

  describe('the cache', () => {
    it('downloads once for many callers, and then not at all', async () => {
      const [{ cache, store }, front] = [await newStore(), await inFront()];
      expect(await store.find(front.program)).toBeUndefined();
      const all = await Promise.all(
        [1, 2, 3].map(() => new ProgramStore({ cache, env: {} }).obtain(front.program)),
      );
      expect(front.requestsFor(top)).toHaveLength(1);
      front.close();
      expect([...all, await store.obtain(front.program)]).toEqual(
        Array(4).fill(await store.find(front.program)),
      );
    });

    it.each([
      ['truncated', (path: string) => truncate(path, 100)],
      ['not executable', (path: string) => chmod(path, 0o644)],
      ['without its record', (path: string) => writeFile(join(path, '../../entry.json'), '{')],
      [
        'altered with its size and time kept',
        async (path: string) => {
          const before = await stat(path);
          // The kernel's clock for files ticks coarsely.
          while ((await stat(path)).ctimeMs === before.ctimeMs) {
            await writeFile(path, Buffer.from(binary).fill(0, 1000, 2000));
            await utimes(path, before.atimeMs / 1000, before.mtimeMs / 1000);
          }
        },
      ],
    ])('fetches a program again that is %s', async (_case, damage) => {
      const [{ store }, program] = [await newStore(), from('tools/tool:v1.2.3')];
      await damage((await store.obtain(program)).path);
      expect(await store.find(program)).toBeUndefined();
      await expectBinary(await store.obtain(program));
    });

    it('still serves after it is copied elsewhere', async () => {
      const [original, copy, program] = [await newStore(), await newStore(), from('tools/tool:v1.2.3')];
      await original.store.obtain(program);
      await cp(original.cache, copy.cache, { recursive: true });
      expect((await copy.store.find(program))?.path).toContain(copy.cache);
    });

    it('keeps serving the version that a range pins, and never one outside it', async () => {
      const { store } = await newStore();
      await registry.push('tools/tool:v2.0.0', { [HERE]: [gzipLayer({ 'bin/tool': script('2.0.0') })] });
      const pinned = from('tools/tool:v2.0.0', { version: '2.0.0', accepts: '1.2.x' });
      const error = await refusalOf(store.obtain(pinned));
      expect(error.message).toContain('it holds 2.0.0');
      expect(error.permanent).toBe(true);

      await store.obtain(from('tools/tool:v1.2.3'));
      expect(outputOf(await store.obtain({ ...pinned, accepts: undefined }))).toBe('tool v2.0.0');
      expect(outputOf(await store.obtain(pinned))).toBe('tool v1.2.3');
    });

    /** Sends half of the first request for the layer, and then nothing. */
    async function freezingOnce() {
      let frozen = false;
      const front = await inFront(({ isTop, response, answer }) => {
        if (!isTop || frozen) return false;
        response.writeHead(200, answer.headers).write(answer.body.subarray(0, 150_000));
        return (frozen = true);
      });
      return { ...front, untilFrozen: () => expect.poll(() => frozen, { timeout: 60_000 }).toBe(true) };
    }

    it('waits for another process, and takes over when that is killed', async () => {
      const [{ cache, store, leftovers }, front] = [await newStore(), await freezingOnce()];
      const other = obtainInChild(front.program, { PLANEYARD_CACHE: cache });
      const killed = other.catch((error: { signal: string }) => error.signal);
      await front.untilFrozen();
      expect(await store.find(front.program)).toBeUndefined();
      expect(await leftovers()).toHaveLength(1);

      const onProgress = ({ message }: Progress) =>
        message.startsWith('waiting') && other.child.kill('SIGKILL');
      await expectBinary(await store.obtain(front.program, { onProgress }));
      expect(await killed).toBe('SIGKILL');
      expect(await leftovers()).toEqual([]);
    });

    it("clears up after a killed process at any program's install", async () => {
      const [{ cache, store, leftovers }, front] = [await newStore(), await freezingOnce()];
      const other = obtainInChild(front.program, { PLANEYARD_CACHE: cache });
      await front.untilFrozen();
      other.child.kill('SIGKILL');
      await other.catch(() => {});
      await store.obtain(from('tools/tool:v1.2.3', { name: 'another' }));
      expect(await leftovers()).toEqual([]);
    });

    it('stops one caller that aborts, and lets the next finish', async () => {
      const [{ store }, front, controller] = [await newStore(), await freezingOnce(), new AbortController()];
      const aborted = store.obtain(front.program, { signal: controller.signal });
      await front.untilFrozen();
      const patient = store.obtain(front.program);
      controller.abort(new Error('enough'));
      await expect(aborted).rejects.toBe(controller.signal.reason);
      await expectBinary(await patient);
    });
  });
});
