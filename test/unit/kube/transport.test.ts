import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseServer } from '../../../src/kube/connection.ts';
import { serve } from './https-server.ts';

it.each([
  ['https://[::1]:6443/a/b/', { host: '::1', port: 6443, url: 'https://[::1]:6443/a/b' }],
  ['example.test:6443', { host: 'example.test', port: 6443, url: 'https://example.test:6443' }],
  ['https://me:hunter2@example.test', { host: 'example.test', port: 443, url: 'https://example.test' }],
])('reads the server address %s', (server, expected) => {
  expect(parseServer(server)).toEqual(expected);
});

it('refuses an address with no TLS, and one that is no URL', () => {
  expect(() => parseServer('http://localhost:8080')).toThrow('does not use TLS');
  expect(() => parseServer('')).toThrow('not a URL');
});

it('keeps a path prefix and escapes the query', async () => {
  const { url, clientOf } = await serve((request, response) => response.end(request.url));
  const query = { labelSelector: 'a in (b,c)&d', unset: undefined };
  expect(await clientOf({ server: `${url}/clusters/one/` }).request({ path: '/api', query })).toBe(
    '/clusters/one/api?labelSelector=a+in+%28b%2Cc%29%26d',
  );
});

it('addresses and verifies a server by IPv6 address', async () => {
  const { port, clientOf } = await serve((request, response) => response.end(request.headers.host));
  // Many containers have no IPv6, so the bytes travel over IPv4.
  const client = clientOf({ server: `https://[::1]:${port}`, dial: async () => connect(port, '127.0.0.1') });
  expect(await client.request({ path: '/' })).toBe(`[::1]:${port}`);
});

it('sends no token that the connection does not hold', async () => {
  const { clientOf } = await serve((request, response) =>
    response.end(request.headers.authorization ?? 'none'),
  );
  expect(await clientOf({ token: 'mine' }).request({ path: '/' })).toBe('Bearer mine');
  expect(await clientOf().request({ path: '/' })).toBe('none');
});

it('repeats a throttled request, body and all', async () => {
  const bodies: string[] = [];
  const { clientOf } = await serve((request, response) => {
    void text(request).then((body) => {
      bodies.push(body);
      response.writeHead(bodies.length < 3 ? 429 : 200, { 'retry-after': '0' }).end('done');
    });
  });
  expect(await clientOf().request({ method: 'POST', path: '/', body: { a: 1 } })).toBe('done');
  expect(bodies).toEqual(Array(3).fill('{"a":1}'));
});

it.each([
  ['for ever', { 'retry-after': '0' }, 10],
  ['past the deadline', { 'retry-after': '3600' }, 1],
  ['with no Retry-After', {}, 1],
])('gives the 429 when throttled %s', async (_, headers, tries) => {
  const listener = vi.fn((_request, response) => response.writeHead(429, headers).end());
  const { clientOf } = await serve(listener);
  await expect(clientOf().request({ path: '/' })).rejects.toMatchObject({ code: 429 });
  expect(listener).toHaveBeenCalledTimes(tries);
});

it('applies the deadline to a body that never ends, and reports one that is cut', async () => {
  const { url, clientOf } = await serve((request, response) => {
    response.write('part', () => request.url === '/cut' && response.destroy());
  });
  await expect(clientOf().request({ path: '/', timeoutMs: 200 })).rejects.toMatchObject({
    code: 'ETIMEDOUT',
  });
  await expect(clientOf().request({ path: '/cut' })).rejects.toThrow(`Cannot reach the API server ${url}`);
});

it('applies the deadline to a dial that never ends', async () => {
  const { clientOf } = await serve();
  const client = clientOf({ dial: () => new Promise(() => {}) });
  await expect(client.request({ path: '/', timeoutMs: 10 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
});

it('does not quote broken JSON, and quotes only the failed health checks', async () => {
  const { clientOf } = await serve((request, response) => {
    if (request.url === '/readyz') response.writeHead(500).end('[+]ping ok\n[-]etcd failed\n[+]log ok\n');
    else response.setHeader('content-type', 'application/json').end('{"token": hunter2');
  });
  const error = await clientOf().request({ path: '/' }).catch(inspect);
  expect(error).toContain('broken JSON');
  expect(error).not.toContain('hunter2');
  await expect(clientOf().request({ path: '/readyz' })).rejects.toThrow(/answered 500: \[-]etcd failed$/);
});

it('shares one signal among many requests with no leak warning', async () => {
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  const client = (await serve((_, response) => response.end('ok'))).clientOf();
  const { signal } = new AbortController();
  const replies = await Promise.all(Array.from({ length: 50 }, () => client.request({ path: '/', signal })));
  expect(replies).toEqual(Array(50).fill('ok'));
  expect(warn).not.toHaveBeenCalled();
});
