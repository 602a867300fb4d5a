import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { proxyForServer } from '../../../src/kube/connection.ts';
import { proxyFromEnv } from '../../../src/net/proxy.ts';
import { freePort } from '../../support/free-port.ts';
import { startProxy } from '../../support/network.ts';
import { serve } from '../kube/https-server.ts';
import { NO_PROXY_CASES } from './no-proxy-cases.ts';

const proxyOf = (url: string, env: NodeJS.ProcessEnv) => proxyFromEnv(env)(new URL(url))?.href;

it.each(NO_PROXY_CASES)('%s with NO_PROXY=%s is proxied: %s', (host, NO_PROXY, proxied) => {
  const proxy = proxyForServer(`https://${host}`, { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.test:3128/' : undefined);
});

it.each([
  ['https://a.test', { https_proxy: 'socks5://p.test' }, 'socks5://p.test'],
  ['https://a.test', { HTTPS_PROXY: 'upper.test', https_proxy: 'lower.test' }, 'http://upper.test/'],
  ['https://a.test', { HTTPS_PROXY: '', https_proxy: 'me:pw@10.0.0.1:8080' }, 'http://me:pw@10.0.0.1:8080/'],
  ['https://a.test', { https_proxy: 'p.test', no_proxy: 'a.test' }, undefined],
  ['https://a.test', { https_proxy: 'p.test', NO_PROXY: 'b.test', no_proxy: 'a.test' }, 'http://p.test/'],
  ['https://a.test', { https_proxy: 'p.test', no_proxy: 'b.test a.test' }, undefined],
  ['https://a.test', { HTTP_PROXY: 'p.test', ALL_PROXY: 'p.test' }, undefined],
  ['http://a.test', { HTTPS_PROXY: 'p.test' }, undefined],
  ['http://a.test', { http_proxy: 'p.test', NO_PROXY: 'a.test:443' }, 'http://p.test/'],
  ['http://a.test', { http_proxy: 'p.test', NO_PROXY: 'a.test:80' }, undefined],
])('%s with %j goes through %s', (url, env, proxy) => {
  expect(proxyOf(url, env)).toBe(proxy);
});

it('refuses another kind of proxy, without quoting it', async () => {
  expect(() => proxyOf('https://a.test', { https_proxy: 'ftp://me:secret@p.test' })).toThrow(
    /^HTTPS_PROXY is not an http, https or socks5 URL\. Write it as http:\/\/HOST:PORT\.$/,
  );
  const { clientOf } = await serve();
  expect(() => clientOf({ proxyUrl: 'ftp://proxy.test' })).toThrow('not an http, https or socks5 URL');
});

it('keeps a tunnel alive, and says when the proxy wants a login', async () => {
  const { port, clientOf } = await serve((_, response) => response.end('ok'));
  const { url, address, asked } = await startProxy('http', port);
  const client = clientOf({ proxyUrl: url });
  expect([await client.request({ path: '/' }), await client.request({ path: '/' })]).toEqual(['ok', 'ok']);
  expect(asked).toEqual([`127.0.0.1:${port}`]);
  await expect(clientOf({ proxyUrl: `http://${address}` }).request({ path: '/' })).rejects.toThrow(
    `through the proxy http://${address}: the proxy refused the tunnel with status 407. Give its URL a user`,
  );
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
