import { createServer } from 'node:http';
import type { Address } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { listen } from './listen.ts';
import type { Metrics } from './metrics.ts';

type Reply = [code: number, text: string, contentType?: string];

/** Serves `/healthz`, `/readyz` and `/metrics` until the signal, and returns the port. */
export function serveProbes(
  address: Address,
  metrics: Metrics,
  whyUnready: () => string | undefined,
  signal: AbortSignal,
): Promise<number> {
  const answer = async (path: string | undefined): Promise<Reply> => {
    if (path === '/metrics') return [200, await metrics.render(), metrics.contentType];
    if (path === '/healthz') return [200, 'ok\n'];
    if (path !== '/readyz') return [404, 'Ask for /healthz, /readyz or /metrics.\n'];
    const cause = whyUnready();
    return cause ? [503, `${cause}\n`] : [200, 'ok\n'];
  };
  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0])
      .catch((error: unknown): Reply => [500, `${messageOf(error)}\n`])
      .then(([code, text, type = 'text/plain']) =>
        response.writeHead(code, { 'content-type': type }).end(text),
      );
  });
  return listen(server, address, '--metrics-address', signal);
}
