import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { BlockList, isIP, isIPv6, type Socket } from 'node:net';
import { hostPort } from '../base/address.ts';
import { hostOf, parseServer, type ServerAddress } from './connection.ts';
import { DEFAULT_TIMEOUT_MS, withDeadline } from './deadline.ts';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

function inRange(address: string, range: string): boolean {
  const [network = '', bits] = range.split('/');
  const [family, width] = isIPv6(network) ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const prefix = bits === undefined ? width : Number(/^\d+$/.exec(bits)?.[0]);
  if (!isIP(address) || !isIP(network) || !(prefix <= width)) return false;
  const list = new BlockList();
  list.addSubnet(network, prefix, family);
  return list.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** One entry of NO_PROXY, by the rules of Go's httpproxy package. */
function exempts(entry: string, { host, port }: ServerAddress): boolean {
  if (entry === '*') return true;
  const [, pattern = entry, onlyPort] = /^\[(.+)]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  if (isIP(host)) return inRange(host, pattern);
  const domain = pattern.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** The proxy that kubectl would take from the environment for this server. */
export function proxyFromEnvironment(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  if (!proxy) return undefined;
  const address = parseServer(server);
  const listed = (env.NO_PROXY || env.no_proxy || '').split(',').map((entry) => entry.trim().toLowerCase());
  const entries = [...NEVER_PROXIED, ...listed.filter(Boolean)];
  if (address.host === 'localhost' || entries.some((entry) => exempts(entry, address))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

async function tunnelOverHttp(
  proxy: URL,
  { host, port }: ServerAddress,
  signal: AbortSignal,
): Promise<Socket> {
  const target = hostPort({ host, port });
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const request = (proxy.protocol === 'https:' ? secureRequest : plainRequest)({
    host: hostOf(proxy),
    port: proxy.port,
    // Node would take the name to verify from the Host header, which here names the target.
    servername: isIP(hostOf(proxy)) ? '' : proxy.hostname,
    method: 'CONNECT',
    path: target,
    headers: { host: target, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) },
    agent: false,
    signal,
  });
  const [response, socket] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket];
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy refused the tunnel with status ${response.statusCode}`);
}

async function tunnelOverSocks(proxy: URL, { host, port }: ServerAddress): Promise<Socket> {
  const { SocksClient } = await import('socks');
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    destination: { host, port },
    proxy: {
      type: 5,
      host: hostOf(proxy),
      port: Number(proxy.port || 1080),
      userId: decodeURIComponent(proxy.username),
      password: decodeURIComponent(proxy.password),
    },
    timeout: DEFAULT_TIMEOUT_MS,
  }).catch((error: Error) => {
    // The library's error carries the options above, password included.
    throw new Error(error.message);
  });
  return socket;
}

export interface ProxyRoute {
  /** Fit for messages: it has no user or password. */
  name: string;
  dial: () => Promise<Socket>;
}

export function routeThrough(proxyUrl: string, server: ServerAddress): ProxyRoute {
  const proxy = URL.parse(proxyUrl);
  if (!proxy || !['http:', 'https:', 'socks5:', 'socks5h:'].includes(proxy.protocol)) {
    throw new Error(
      `The proxy for ${server.url} is not an http, https or socks5 URL. Correct proxy-url or HTTPS_PROXY.`,
    );
  }
  const name = `${proxy.protocol}//${proxy.host}`;
  const dial = (): Promise<Socket> =>
    proxy.protocol.startsWith('socks')
      ? tunnelOverSocks(proxy, server)
      : withDeadline(name, {}, (signal) => tunnelOverHttp(proxy, server, signal));
  return { name, dial };
}
