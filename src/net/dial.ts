import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { connect as connectTls, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { type Address, addressOf, hostPort } from '../base/address.ts';
import { clientContext, explainDistrust } from './trust.ts';

/**
 * For every connection to a name. Node gives each of its addresses but the last 250 ms and then drops it, which is
 * less than a round trip on a far link. This is the least that Go gives one.
 */
export const TCP_OPTIONS = { autoSelectFamilyAttemptTimeout: 2000, noDelay: true };

const TUNNEL_MS = 30_000;

export async function dialTcp({ host, port }: Address): Promise<Socket> {
  const socket = connect({ host, port, ...TCP_OPTIONS });
  await once(socket, 'connect');
  return socket;
}

/** An address may not be sent as the server name, though it is still verified. */
export function serverNameOf(host: string): string | undefined {
  return isIP(host) ? undefined : host;
}

/** Trusts the system's roots, unless `options` has a `secureContext` with the CA of `caSetting`. */
export function openTls(options: ConnectionOptions & Address, caSetting?: string): TLSSocket {
  const { host, socket: tunnel, secureContext = clientContext({}) } = options;
  return connectTls({ servername: serverNameOf(host), ...TCP_OPTIONS, ...options, secureContext })
    .setNoDelay()
    .prependListener('error', explainDistrust(host, caSetting))
    .once('close', () => tunnel?.destroy());
}

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith('socks');
}

async function askHttp(socket: Socket, proxy: URL, target: Address): Promise<void> {
  const path = hostPort(target);
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const hasLogin = proxy.username !== '' || proxy.password !== '';
  const headers = { host: path, ...(hasLogin && { 'proxy-authorization': `Basic ${login}` }) };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket });
  const [{ statusCode }] = (await once(asking.end(), 'connect')) as [IncomingMessage];
  if (statusCode === 200) return;
  const fix = statusCode === 407 ? '. Give its URL a user and password that it accepts' : '';
  throw new Error(`the proxy refused the tunnel with status ${statusCode}${fix}`);
}

/** As in Go, the proxy resolves the name, with socks5 as with socks5h. */
async function askSocks(socket: Socket, proxy: URL, destination: Address): Promise<void> {
  // The bundle gives a CommonJS package that is loaded late only as its default.
  const [{ default: socks }] = await Promise.all([import('socks'), once(socket, 'connect')]);
  const login = { userId: unescape(proxy.username), password: unescape(proxy.password) };
  await socks.SocksClient.createConnection({
    command: 'connect',
    destination,
    proxy: { type: 5, ...addressOf(proxy), ...login },
    existing_socket: socket,
  }).catch((error: Error) => {
    // The library's error carries the options above, password included.
    throw new Error(error.message);
  });
}

/** A connection to `target` through an http, https or socks5 proxy. The signal ends only the wait for it. */
export async function dialThrough(proxy: URL, target: Address, signal?: AbortSignal): Promise<Socket> {
  signal?.throwIfAborted();
  const address = addressOf(proxy);
  const socket = proxy.protocol === 'https:' ? openTls(address) : connect({ ...address, ...TCP_OPTIONS });
  // Whoever is waiting on the socket hears of its errors, and between two of them nobody is.
  socket.on('error', () => {});
  const giveUp = (message: string, code: string) => (): void =>
    void socket.destroy(Object.assign(new Error(message), { code }));
  const timer = setTimeout(
    giveUp(`the proxy gave no answer in ${TUNNEL_MS / 1000} s`, 'ETIMEDOUT'),
    TUNNEL_MS,
  );
  const abort = giveUp('the wait for the proxy was ended', 'ABORT_ERR');
  signal?.addEventListener('abort', abort);
  try {
    await (isSocks(proxy) ? askSocks : askHttp)(socket, proxy, target);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
