import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { inspect } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { proxyFromEnvironment } from '../../../src/kube/proxy.ts';
import { freePort, listenOnLoopback } from '../../support/free-port.ts';
import { serve } from './https-server.ts';

it.each([
  ['api.example.test', '', true],
  ['localhost:6443', '', false],
  ['127.0.0.9', '', false],
  ['[::1]', '', false],
  ['api.example.test', '*', false],
  ['api.example.test', 'other.test, EXAMPLE.test', false],
  ['example.test', 'example.test', false],
  ['notexample.test', 'example.test', true],
  ['example.test', '.example.test', true],
  ['api.example.test', '*.example.test', false],
  ['example.test', 'example.test:443', false],
  ['example.test:6443', 'example.test:443', true],
  ['10.96.0.1', '10.0.0.0/8', false],
  ['10.96.0.1', '10.0.0.0/16,10.0.0.0/99,10.0.0.0/,0.1', true],
  ['10.96.0.1:6443', '10.96.0.1:6443', false],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]:6443', '[fd00:0::1]:6443', false],
])('%s with NO_PROXY=%s is proxied: %s', (host, NO_PROXY, proxied) => {
  const proxy = proxyFromEnvironment(`https://${host}`, { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.test:3128' : undefined);
});

it('reads the lower-case variables, and not HTTP_PROXY', () => {
  expect(proxyFromEnvironment('https://a.test', { https_proxy: 'socks5://p.test' })).toBe('socks5://p.test');
  expect(
    proxyFromEnvironment('https://a.test', { https_proxy: 'p.test', no_proxy: 'a.test' }),
  ).toBeUndefined();
  expect(proxyFromEnvironment('https://a.test', { HTTP_PROXY: 'p.test' })).toBeUndefined();
});

function listen(server: Server) {
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

function relay(socket: Socket, port: number) {
  pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
}

it('tunnels through an HTTP proxy, with its login, and keeps the tunnel alive', async () => {
  const { port, clientOf } = await serve((_, response) => response.end('ok'));
  const targets: unknown[] = [];
  const proxy = createHttpServer().on('connect', (request, socket: Socket) => {
    if (request.headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) {
      return void socket.end('HTTP/1.1 407 No\r\n\r\n');
    }
    targets.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(socket, port);
  });
  const address = `127.0.0.1:${await listen(proxy)}`;

  const client = clientOf({ proxyUrl: `http://me:p%40ss@${address}` });
  expect([await client.request({ path: '/' }), await client.request({ path: '/' })]).toEqual(['ok', 'ok']);
  expect(targets).toEqual([`127.0.0.1:${port}`]);
  await expect(clientOf({ proxyUrl: `http://${address}` }).request({ path: '/' })).rejects.toThrow(
    `through the proxy http://${address}: the proxy refused the tunnel with status 407`,
  );
});

it('tunnels through a SOCKS5 proxy', async () => {
  const { port, clientOf } = await serve((_, response) => response.end('ok'));
  let asked: number | undefined;
  const greet = async (socket: Socket) => {
    await once(socket, 'data');
    socket.write(Buffer.of(5, 0));
    const [request] = await once(socket, 'data');
    asked = request.readUInt16BE(request.length - 2);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    relay(socket, port);
  };
  const proxyPort = await listen(createServer((socket) => void greet(socket)));
  expect(await clientOf({ proxyUrl: `socks5://127.0.0.1:${proxyPort}` }).request({ path: '/' })).toBe('ok');
  expect(asked).toBe(port);
});

it.each(['http', 'https', 'socks5'])('names a dead %s proxy, and not its password', async (scheme) => {
  const { clientOf } = await serve();
  const address = `127.0.0.1:${await freePort()}`;
  const error = await clientOf({ proxyUrl: `${scheme}://me:hunter2@${address}` })
    .request({ path: '/' })
    .catch((thrown) => inspect(thrown, { depth: null }));
  expect(error).toContain(`through the proxy ${scheme}://${address}`);
  expect(error).not.toContain('hunter2');
});

it('refuses another kind of proxy', async () => {
  const { clientOf } = await serve();
  expect(() => clientOf({ proxyUrl: 'ftp://proxy.test' })).toThrow('not an http, https or socks5 URL');
});
