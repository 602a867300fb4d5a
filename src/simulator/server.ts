import type { IncomingMessage, RequestListener } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { messageOf } from '../base/errors.ts';
import { ApiError, isApiError } from '../kube/api-error.ts';
import type { Cluster } from './cluster.ts';
import { answerMetrics, METRICS_PATH } from './metrics.ts';

export interface Served {
  cluster: Cluster;
  /** The common name of the aggregator's certificate. */
  frontProxy: string;
  /** Why the simulator is not ready, if it is not. */
  problem(): string | undefined;
}

const NOTHING_RUNS = 'Nothing runs in this pod: its node is simulated by planeyard';
const KUBELET_STREAMS: Record<string, string> = {
  exec: 'run a command in',
  attach: 'attach to',
  portForward: 'forward a port to',
};

/** The API server has authorized the request before it passes it on. */
function isFromAggregator({ socket }: IncomingMessage, name: string): boolean {
  const tls = socket as TLSSocket;
  return tls.authorized && tls.getPeerCertificate().subject.CN === name;
}

async function answer(request: IncomingMessage, served: Served): Promise<string | object> {
  const url = new URL(request.url ?? '/', 'https://simulator');
  const [, first = ''] = url.pathname.split('/');
  const problem = first === 'readyz' && served.problem();
  if (problem) throw new ApiError({ code: 503, message: problem });
  if (first === 'readyz' || first === 'livez') return 'ok';
  if (first === 'containerLogs') return `${NOTHING_RUNS}, so there is no log.\n`;
  if (Object.hasOwn(KUBELET_STREAMS, first))
    throw new ApiError({
      code: 400,
      reason: 'BadRequest',
      message: `${NOTHING_RUNS}, so there is nothing to ${KUBELET_STREAMS[first]}.`,
    });
  if (!url.pathname.startsWith(METRICS_PATH))
    throw new ApiError({ code: 404, reason: 'NotFound', message: 'A simulated node does not serve this.' });
  if (!isFromAggregator(request, served.frontProxy))
    throw new ApiError({ code: 401, reason: 'Unauthorized', message: "Ask the plane's API server." });
  if (request.method !== 'GET')
    throw new ApiError({ code: 405, reason: 'MethodNotAllowed', message: 'metrics can only be read' });
  return answerMetrics(served.cluster, url);
}

/** Health checks, metrics, and a kubelet's paths, whose answers are the same for every pod and so need no credential. */
export function listenerOf(served: Served): RequestListener {
  return (request, response) => {
    const send = (code: number, body: string | object): void => {
      const isText = typeof body === 'string';
      response.writeHead(code, { 'content-type': isText ? 'text/plain' : 'application/json' });
      response.end(isText ? body : JSON.stringify(body));
    };
    answer(request, served).then(
      (body) => send(200, body),
      (error: unknown) => {
        const { code, reason } = isApiError(error) ? error : { code: 500, reason: 'InternalError' };
        const message = messageOf(error);
        send(
          code,
          request.url === '/readyz'
            ? message
            : { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message },
        );
      },
    );
  };
}
