import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { onTestFinished } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import type { Connection } from '../../../src/kube/connection.ts';
import { selfSigned } from '../../support/bare-server.ts';
import { listenOnLoopback } from '../../support/free-port.ts';

/** A plain HTTPS server for one test, for answers that a real API server cannot be made to give. */
export async function serve(listener?: RequestListener) {
  const pair = await selfSigned('CN=test');
  const server = createServer(pair, listener);
  const port = await listenOnLoopback(server);
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `https://127.0.0.1:${port}`;
  const clientOf = (overrides: Partial<Connection> = {}) => {
    const client = new KubeClient({ server: url, ca: pair.cert, ...overrides });
    onTestFinished(() => client.close());
    return client;
  };
  return { server, port, url, clientOf };
}
