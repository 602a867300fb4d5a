import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { RequestListener, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { downloadBytes, downloadFile } from '../../../src/artifacts/download.ts';
import { NotOnOfferError } from '../../../src/artifacts/errors.ts';
import { HttpClient, type HttpOptions } from '../../../src/artifacts/http-client.ts';
import { scratchFolder, serveForTest } from './fixtures.ts';

// The pauses between tries are noted, and take no time.
vi.mock('node:timers/promises', () => ({ setTimeout: vi.fn(async () => {}) }));

const content = randomBytes(6000);
const limits = { what: 'the file', maxBytes: content.length };

function getter(url: string, options: Partial<HttpOptions> = {}, own = {}) {
  const client = new HttpClient({ proxyFor: () => undefined, ...options });
  return (headers: object) => client.get(new URL(url), { ...own, ...headers });
}

async function download(listener: RequestListener, options?: Partial<HttpOptions>) {
  const [server, path] = [await serveForTest(listener), join(await scratchFolder(), 'file')];
  await downloadFile(getter(server.url, options), path, limits);
  return readFile(path);
}

function cut(response: ServerResponse, part: Buffer) {
  response.write(part, () => response.socket?.end());
}

it('starts again where the server cannot resume', async () => {
  let requests = 0;
  const result = await download((_request, response) => {
    response.setHeader('content-length', content.length);
    if (++requests === 1) cut(response, Buffer.alloc(3000));
    else response.end(content);
  });
  expect(result).toEqual(content);
});

it('goes on for as long as each attempt gets further, and only with the same file', async () => {
  const validators = new Set();
  const result = await download(({ headers }, response) => {
    const start = Number(/\d+/.exec(headers.range ?? '0')?.[0]);
    if (start) validators.add(headers['if-range']);
    const range = `bytes ${start}-${content.length - 1}/${content.length}`;
    response.writeHead(start ? 206 : 200, {
      etag: '"one"',
      'content-range': range,
      'content-length': content.length - start,
    });
    cut(response, content.subarray(start, start + 1000));
  });
  expect(result).toEqual(content);
  expect([...validators]).toEqual(['"one"']);
});

it('tries again after a stall before or within the answer', async () => {
  let requests = 0;
  const listener: RequestListener = (_request, response) => {
    if (++requests === 2) response.write(content.subarray(0, 100));
    if (requests > 2) response.end(content);
  };
  expect(await download(listener, { stallMs: 300 })).toEqual(content);
});

it('gives up on a server that stays busy', async () => {
  const busy = download((_request, response) => response.writeHead(503).end());
  await expect(busy).rejects.toThrow('answered 503 for the file (tried 4 times)');
});

const NOON = 'Thu, 01 Jan 2026 12:00:00 GMT';

it.each([
  [429, { 'retry-after': '7200' }],
  [503, { date: NOON, 'retry-after': 'Thu, 01 Jan 2026 14:00:00 GMT' }],
  [403, { date: NOON, 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': Date.parse(NOON) / 1000 + 7200 }],
])('gives up at once on a %i with %o', async (status, headers) => {
  let requests = 0;
  await expect(
    download((_request, response) => response.writeHead(status, headers).end(String(++requests))),
  ).rejects.toMatchObject({ waitMs: 7_200_000, message: expect.stringMatching(/rate limit.* 120 min$/) });
  expect(requests).toBe(1);
});

it('waits as long as a rate limit asks, says so, and gives up if it stays', async () => {
  const [waits, said] = [['1', '0', '0', '0'], [] as string[]];
  const server = await serveForTest((_request, response) =>
    response.writeHead(429, { 'retry-after': waits.shift() }).end(),
  );
  const downloading = downloadBytes(getter(server.url), { ...limits, onWait: (it) => said.push(it) });
  await expect(downloading).rejects.toThrow(/rate limit is reached.*\(tried 4 times\)$/);
  expect(said[0]).toMatch(/^waiting, as .* 429 .* wait of 1 s$/);
  expect(
    vi
      .mocked(delay)
      .mock.calls.slice(-3)
      .map(([ms]) => ms),
  ).toEqual([1000, 0, 0]);
});

it.each([{ 'content-length': 10 ** 12 }, {}])('refuses too much, with the headers %o', async (headers) => {
  const endless = download((_request, response) =>
    response.writeHead(200, headers).write(Buffer.alloc(7000)),
  );
  await expect(endless).rejects.toThrow(new NotOnOfferError('the file is larger than 6000 bytes'));
});

it('keeps the authorization within an origin, and ends a loop of redirects', async () => {
  const seen = new Set();
  const server = await serveForTest((request, response) => {
    seen.add(request.headers.authorization);
    response.writeHead(302, { location: '/again' }).end();
  });
  const looping = downloadBytes(getter(server.url, {}, { authorization: 'Bearer x' }), limits);
  await expect(looping).rejects.toThrow('redirects more than 10 times');
  expect([...seen]).toEqual(['Bearer x']);
});

it('checks each address that it is redirected to', async () => {
  const paths: unknown[] = [];
  const checkUrl = (url: URL) => {
    if (url.pathname === '/forbidden') throw new Error('not allowed');
  };
  const redirected = download(
    (request, response) => {
      paths.push(request.url);
      response.writeHead(302, { location: '/forbidden' }).end();
    },
    { checkUrl },
  );
  await expect(redirected).rejects.toThrow('not allowed');
  expect(paths).toEqual(['/']);
});

it("uses an explicit proxy, and tells that proxy's refusal from the server's", async () => {
  const proxy = await serveForTest((request, response) => response.end(request.url));
  proxy.server.on('connect', (_request, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  const proxyFor = () => new URL(`http://me:secret@${proxy.host}`);

  const { body } = await downloadBytes(getter('http://127.0.0.1:1/crds.tar.gz', { proxyFor }), limits);
  expect(body.toString()).toBe('http://127.0.0.1:1/crds.tar.gz');
  await expect(downloadBytes(getter('https://127.0.0.1:1/', { proxyFor }), limits)).rejects.toThrow(
    `cannot reach 127.0.0.1:1 through the proxy ${proxy.host}: the proxy refused the tunnel with status 403`,
  );
});

it('stops waiting for a silent proxy when it is aborted', async () => {
  const [proxy, controller] = [await serveForTest(() => {}), new AbortController()];
  proxy.server.on('connect', (_request, socket) => {
    socket.resume().on('end', () => socket.destroy());
    controller.abort(new Error('enough'));
  });
  const get = getter('https://127.0.0.1:1/', {
    proxyFor: () => new URL(proxy.url),
    signal: controller.signal,
  });
  await expect(downloadBytes(get, limits)).rejects.toThrow('enough');
});
