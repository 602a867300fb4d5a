import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { ClientOptions, WebSocket } from 'ws';
import { refusalOf } from './api-error.ts';
import type { KubeClient } from './client.ts';
import { type CallOptions, withDeadline } from './deadline.ts';
import { TENANT_LIMITS } from './limits.ts';
import { collectionPath, segment } from './paths.ts';

export interface PodPort {
  namespace: string;
  name: string;
  port: number;
}

// Each message begins with its channel's number. The first on each channel only repeats the port, in two bytes.
const PROTOCOL = 'v4.channel.k8s.io';
const DATA_CHANNEL = 0;
const ERROR_CHANNEL = 1;
const PORT_BYTES = 2;

/** One forwarded TCP connection. The protocol has no half-close, so ending either side ends both. */
class PodStream extends Duplex {
  readonly #greeted = new Set<number | undefined>();

  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Socket,
    private readonly subject: string,
  ) {
    super({ allowHalfOpen: false });
    // Nothing flows, and so nothing fails, until the owner reads.
    webSocket.pause();
    webSocket.on('message', (message: Buffer) => this.#receive(message));
    webSocket.on('error', (error) => this.#fail(error.message));
    webSocket.on('close', () => this.push(null));
  }

  ref(): void {
    this.socket.ref();
  }

  unref(): void {
    this.socket.unref();
  }

  override _read(): void {
    this.webSocket.resume();
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    this.webSocket.send(Buffer.concat([Buffer.of(DATA_CHANNEL), chunk]), (error) => {
      done(error ? Object.assign(this.#failure('it was closed'), { code: 'EPIPE' }) : undefined);
    });
  }

  override _final(done: () => void): void {
    this.webSocket.close();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.webSocket.terminate();
    done(error);
  }

  #receive(message: Buffer): void {
    const channel = message[0];
    const payload = message.subarray(this.#greeted.has(channel) ? 1 : 1 + PORT_BYTES);
    this.#greeted.add(channel);
    if (payload.length === 0) return;
    if (channel === ERROR_CHANNEL) this.#fail(payload.toString());
    else if (!this.push(payload)) this.webSocket.pause();
  }

  #fail(cause: string): void {
    this.destroy(this.#failure(cause));
  }

  #failure(cause: string): Error {
    return new Error(`${this.subject} failed: ${cause.trim()}`);
  }
}

/** Opens a TCP connection to a pod through the API server. It fits `Connection.dial`. */
export async function dialPod(
  { transport }: KubeClient,
  { namespace, name, port }: PodPort,
  callOptions: CallOptions = {},
): Promise<Duplex> {
  const { WebSocket } = await import('ws');
  const subject = `The port-forward to port ${port} of Pod ${namespace}/${name}`;
  const pods = collectionPath({ apiVersion: 'v1', plural: 'pods', namespace });
  const path = `${pods}/${segment('Pod name', name)}/portforward`;

  return withDeadline(subject, callOptions, async (signal) => {
    const { url, options } = await transport.handshake({ path, query: { ports: port } });
    signal.throwIfAborted();
    const webSocket = new WebSocket(url, PROTOCOL, {
      ...(options as ClientOptions),
      perMessageDeflate: false,
      maxPayload: TENANT_LIMITS.replyBytes,
    });
    signal.addEventListener('abort', () => webSocket.terminate());

    return new Promise<Duplex>((resolve, reject) => {
      const refuse = async (response: IncomingMessage): Promise<void> => {
        const body = await transport.read(response, path, signal).catch(() => '');
        reject(refusalOf(transport.server + path, response.statusCode ?? 0, body));
        webSocket.terminate();
      };
      webSocket.on('error', (error) => reject(transport.unreachable(error)));
      webSocket.once('unexpected-response', (_, response) => void refuse(response));
      webSocket.once('upgrade', ({ socket }) => {
        webSocket.once('open', () => resolve(new PodStream(webSocket, socket, subject)));
      });
    });
  });
}
