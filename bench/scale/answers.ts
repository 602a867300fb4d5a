import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { createSecureContext, createServer, type SecureContext } from 'node:tls';
import type { KubeClient } from '../../src/kube/client.ts';
import { type Secret, secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { run } from '../measure.ts';

const ETCD_PORT = 2379;
const SERVERS = [
  { port: 443, secret: 'k8s-certs', stem: 'apiserver' },
  { port: ETCD_PORT, secret: 'etcd-certs', stem: 'etcd-server' },
];
const API_IDLE_MS = 90_000;

export const planeName = (index: number): string => `plane-${index}`;
const addressOf = (index: number): string => `127.1.${index >> 8}.${index & 255}`;

function indexOf({ localAddress = '' }: Socket): number {
  const [, , high = 0, low = 0] = localAddress.split('.').map(Number);
  return high * 256 + low;
}

/** Gives each plane's Services a loopback address of their own. It needs a mount namespace. */
export async function resolvePlanes(count: number, hostsFile: string): Promise<void> {
  const lines = Array.from({ length: count }, (_, index) => {
    const names = [planeName(index), 'etcd-client'].map(
      (it) => `${it}.${planeName(index)}-system.svc.cluster.local`,
    );
    return `${addressOf(index)} ${names.join(' ')}\n`;
  });
  await writeFile(hostsFile, `127.0.0.1 localhost\n${lines.join('')}`);
  await run('mount', ['--bind', hostsFile, '/etc/hosts']);
}

/** The one real API server and etcd that stand behind every plane. */
export interface Original {
  client: KubeClient;
  etcdUrl: string;
}

/** Answers for every plane, under that plane's own certificate, with what the original says to the same question. */
export async function answerProbes(host: KubeClient, original: Original, signal: AbortSignal): Promise<void> {
  const answers = new Map<string, Promise<unknown>>();
  const originalsAnswer = (path: string): Promise<unknown> => {
    if (!answers.has(path)) answers.set(path, original.client.request({ path }));
    return answers.get(path) as Promise<unknown>;
  };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', socket } = request;
    const asked =
      socket.localPort === ETCD_PORT ? Promise.resolve({ etcdserver: '3.6.14' }) : originalsAnswer(url);
    response.setHeader('content-type', 'application/json');
    // The original's own would name a CA that is not the plane's.
    const body = url.includes('/configmaps/') ? { metadata: {} } : await asked;
    response.end(JSON.stringify(body));
  }

  const listen = ({ port, secret, stem }: (typeof SERVERS)[number]): Server => {
    const contexts = new Map<number, Promise<SecureContext>>();
    const load = async (index: number): Promise<SecureContext> => {
      const files = textOfSecret(await host.get<Secret>(secretRef(`${planeName(index)}-system`, secret)));
      return createSecureContext({ cert: files[`${stem}.crt`], key: files[`${stem}.key`] });
    };
    // Every plane is asked for by the same name, so its address tells them apart.
    function SNICallback(this: Socket, _: string, done: (error: null, context: SecureContext) => void): void {
      const index = indexOf(this);
      if (!contexts.has(index)) contexts.set(index, load(index));
      void contexts.get(index)?.then((context) => done(null, context));
    }
    const http = createHttpServer(
      { keepAliveTimeout: API_IDLE_MS },
      (request, response) => void answer(request, response),
    );
    const ALPNProtocols = port === ETCD_PORT ? ['h2', 'http/1.1'] : undefined;
    const server = createServer({ SNICallback, ALPNProtocols, noDelay: true }, (socket) => {
      if (socket.alpnProtocol !== 'h2') return void http.emit('connection', socket);
      const etcd = connect({
        host: '127.0.0.1',
        port: Number(new URL(original.etcdUrl).port),
        noDelay: true,
      });
      pipeline(socket, etcd, socket, () => {});
    });
    return server.listen({ host: '0.0.0.0', port, signal });
  };
  await original.client.create({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { namespace: 'default', name: 'default' },
  });
  await Promise.all(SERVERS.map((server) => once(listen(server), 'listening')));
}
