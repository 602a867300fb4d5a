import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { WebSocketServer } from 'ws';
import { hasCode } from '../base/errors.ts';
import { LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import { Call, type Caller } from '../use-cases/call.ts';
import { openHost } from '../use-cases/host.ts';
import { Inventory } from './inventory.ts';
import { serveTab } from './tab.ts';

const LOOPBACK = '127.0.0.1';
const MOST_MESSAGE_BYTES = 2 * 2 ** 20;

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>planeyard</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="console.css">
<script type="module" src="console.js"></script>
<body></body>
</html>
`;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  // The token is in the address.
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export interface ConsoleOptions {
  port?: number;
  /** Those of the command, for the commands that the page shows. */
  flags: string[];
  signal: AbortSignal;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Returns its address, and serves until the signal. The host is chosen once, as for any command. */
export async function serveConsole(
  caller: Caller,
  { port = 0, flags, signal }: ConsoleOptions,
): Promise<string> {
  const opening = new Call({ ...caller, signal });
  const { context, local } = await opening.run(() => openHost(opening));
  const lasting = {
    ...caller,
    settings: { ...caller.settings, host: local ? LOCAL_CONTEXT : context },
    signal,
    onProgress: undefined,
  };
  const inventory = new Inventory(lasting, { context, isLocal: local !== undefined, flags });

  const bundled = (name: string): Promise<string> => readFile(join(dirname(caller.entry), name), 'utf8');
  const files = new Map([
    ['', { type: 'text/html', body: PAGE }],
    ['console.js', { type: 'text/javascript', body: await bundled('console.js') }],
    ['console.css', { type: 'text/css', body: await bundled('console.css') }],
  ]);

  // In the path, and not in a cookie, which a browser would give to every other port of this machine.
  const token = randomBytes(24).toString('base64url');
  /** What a request asks for. Undefined unless it has the token, this very host name, and no other origin. */
  const admitted = ({ url = '', headers: { host, origin }, socket }: IncomingMessage): string | undefined => {
    const [, given = '', rest] = /^\/([^/?]*)\/([^?]*)/.exec(url) ?? [];
    // As a browser writes it, which leaves out port 80.
    const isOurs = [LOOPBACK, 'localhost'].some(
      (name) => host === new URL(`http://${name}:${socket.localPort}`).host,
    );
    return isOurs &&
      [undefined, `http://${host}`].includes(origin) &&
      timingSafeEqual(digest(given), digest(token))
      ? rest
      : undefined;
  };

  const server = createServer((request, response) => {
    const path = admitted(request);
    const file = request.method === 'GET' && path !== undefined ? files.get(path) : undefined;
    const refusal =
      path === undefined
        ? 'Open the whole address that "planeyard console" has printed.\n'
        : 'There is no such page.\n';
    const status = file ? 200 : path === undefined ? 403 : 404;
    response
      .writeHead(status, { ...HEADERS, 'content-type': `${file?.type ?? 'text/plain'}; charset=utf-8` })
      .end(file?.body ?? refusal);
  });
  // One socket for each tab, since a browser has only six plain connections to an origin.
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_MESSAGE_BYTES });
  server.on('upgrade', (request, socket, head) => {
    if (admitted(request) === 'live')
      sockets.handleUpgrade(request, socket, head, (tab) => serveTab(tab, lasting, inventory));
    else socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n');
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((cause: unknown) => {
    if (!hasCode(cause, 'EADDRINUSE') && !hasCode(cause, 'EACCES')) throw cause;
    throw new Error(
      `Port ${port} cannot be used. Name another with --port, or leave that out for a free one.`,
      { cause },
    );
  });
  signal.addEventListener('abort', () => {
    for (const tab of sockets.clients) tab.terminate();
    server.close().closeAllConnections();
  });
  void inventory.run(signal);
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}/`;
}
