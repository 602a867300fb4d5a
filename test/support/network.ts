import { once } from 'node:events';
import { createServer as createHttpServer, request as httpRequest, type RequestListener } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';
import { createAuthority, issueLeaf } from '../../src/pki/certificates.ts';
import { listenOnLoopback } from './free-port.ts';

/** A private CA, and a server's certificate from it. */
export async function privateCa(names: string[]) {
  const algorithm = 'ECDSA-P256';
  const ca = await createAuthority({ commonName: `CA of ${names[0]}`, algorithm });
  const leaf = await issueLeaf(ca, {
    commonName: 'server',
    usages: ['server'],
    names,
    algorithm,
    lifetimeMs: 3_600_000,
  });
  return { ca: ca.cert, cert: leaf.cert, key: leaf.key };
}

export function listenForTest(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return listenOnLoopback(server);
}

/** A proxy that wants the login me:p@ss, and leads to one loopback port whatever it is asked for. */
export async function startProxy(scheme: string, port: number, pair?: { cert: string; key: string }) {
  const asked: string[] = [];
  const relay = (socket: Socket) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
  const isLoggedIn = ({ headers }) => headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`;

  const forward: RequestListener = (request, response) => {
    if (!isLoggedIn(request)) return void response.writeHead(407).end();
    const { host, pathname, search } = new URL(request.url!);
    const { method, headers } = request;
    asked.push(host);
    const onward = httpRequest({
      host: '127.0.0.1',
      port,
      method,
      headers,
      path: pathname + search,
      agent: false,
    });
    request
      .pipe(onward)
      .on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
  };
  const greet = async (socket: Socket) => {
    const exchange = async (...bytes: number[]): Promise<Buffer> => {
      socket.write(Buffer.from(bytes));
      return (await once(socket, 'data'))[0];
    };
    await once(socket, 'data');
    if (!(await exchange(5, 2)).includes('me\x04p@ss')) return void socket.end(Buffer.of(1, 1));
    const request = await exchange(1, 0);
    const host = request[3] === 3 ? request.subarray(5, -2).toString() : request.subarray(4, -2).join('.');
    asked.push(`${host}:${request.readUInt16BE(request.length - 2)}`);
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    relay(socket);
  };
  const server =
    scheme === 'socks5'
      ? createServer((socket) => void greet(socket))
      : (scheme === 'https' ? createHttpsServer(pair!, forward) : createHttpServer(forward)).on(
          'connect',
          (request, socket: Socket) => {
            if (!isLoggedIn(request)) return void socket.end('HTTP/1.1 407 No\r\n\r\n');
            asked.push(request.url!);
            socket.write('HTTP/1.1 200 OK\r\n\r\n');
            relay(socket);
          },
        );
  const address = `127.0.0.1:${await listenForTest(server)}`;
  return { asked, address, url: `${scheme}://me:p%40ss@${address}` };
}
