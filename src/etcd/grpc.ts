import { once } from 'node:events';
import { type ClientHttp2Session, connect as connectHttp2, type IncomingHttpHeaders } from 'node:http2';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect as connectTls } from 'node:tls';
import type { Address } from '../base/address.ts';
import { messageOf } from '../base/errors.ts';
import { serverNameOf, TCP_OPTIONS } from '../net/dial.ts';

export interface GrpcServer {
  /** For messages. */
  name: string;
  /** Asked for each new connection. A `dial` replaces the TCP connection to the address. */
  locate(): Promise<{ address: Address; dial?: () => Promise<Duplex> }>;
  /** The name that its certificate must have, if not the host of its address. */
  tlsServerName?: string;
}

/** All PEM. */
export interface ClientTls {
  ca: string;
  cert: string;
  key: string;
}

export const GRPC_CODES = { deadlineExceeded: 4, permissionDenied: 7, unavailable: 14 };

/** The server's own refusal. */
export class GrpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** The server gave no answer, or said that it cannot serve now. */
export class UnreachableError extends Error {}

export function overLimit(excess: string): Error {
  return new Error(`etcd sent ${excess}, which is planeyard's limit. Check that its image is etcd's.`);
}

/** A flag for compression, which we never offer, and the message's length. */
export const FRAME_HEADER_BYTES = 5;
/** For a reply that is read whole. A user may choose etcd's image. */
const MOST_REPLY_BYTES = 32 << 20;
/** HTTP/2's own 64 KiB would make a backup wait for a round trip that often. */
const WINDOW_BYTES = 4 << 20;
/** etcd hangs up on a client that pings more often than every 5 s, or with no call under way. */
const PING_MS = 10_000;
const MOST_UNANSWERED_PINGS = 2;

export function checkReplySize(bytes: number): void {
  if (bytes > MOST_REPLY_BYTES) throw overLimit(`more than ${MOST_REPLY_BYTES >> 20} MiB in one reply`);
}

/** Unary gRPC calls to one server with mutual TLS, on one connection that is made again when it fails. */
export class GrpcChannel {
  private connection?: { session: Promise<ClientHttp2Session>; stop: AbortController };
  /** The deadlines of the calls that wait for the server now. */
  private readonly waits = new Set<NodeJS.Timeout>();

  constructor(
    readonly server: GrpcServer,
    private readonly tls: ClientTls,
    private readonly signal: AbortSignal,
  ) {}

  async call(path: string, message: Uint8Array, timeoutMs: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of this.stream(path, message, timeoutMs)) {
      bytes += chunk.length;
      checkReplySize(bytes);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  /** The bytes of a call's one reply as they arrive. The limit is on all waits for the server together. */
  async *stream(path: string, message: Uint8Array, timeoutMs: number): AsyncGenerator<Buffer> {
    let unwanted = FRAME_HEADER_BYTES;
    let leftMs = timeoutMs;
    let waitBegan = performance.now();
    for await (const chunk of this.frames(path, message, timeoutMs)) {
      leftMs -= performance.now() - waitBegan;
      if (leftMs < 0)
        throw new UnreachableError(`${this.server.name}: no whole answer in ${timeoutMs / 1000} s`);
      yield chunk.subarray(unwanted);
      unwanted = Math.max(0, unwanted - chunk.length);
      waitBegan = performance.now();
    }
  }

  /** Each reply with its header. The limit is on each wait for the server, so a slow reader does not count. */
  async *frames(path: string, message: Uint8Array, timeoutMs: number): AsyncGenerator<Buffer> {
    this.signal.throwIfAborted();
    if (!this.connection || this.connection.stop.signal.aborted) {
      const stop = new AbortController();
      this.connection = { stop, session: this.connect(stop) };
    }
    const { session, stop } = this.connection;
    // A frozen connection raises nothing by itself, so a call that is overdue takes it down.
    const watch = (): NodeJS.Timeout => {
      const deadline = setTimeout(
        () => stop.abort(new Error(`no answer in ${timeoutMs / 1000} s`)),
        timeoutMs,
      );
      this.waits.add(deadline);
      return deadline;
    };
    const unwatch = (deadline: NodeJS.Timeout): void => {
      clearTimeout(deadline);
      this.waits.delete(deadline);
    };
    let timer = watch();
    try {
      for await (const chunk of exchange(await session, path, message)) {
        unwatch(timer);
        yield chunk;
        timer = watch();
      }
    } catch (error) {
      if (error instanceof GrpcError && !meansUnavailable(error)) throw error;
      stop.abort(error);
      const cause: unknown = stop.signal.reason;
      throw new UnreachableError(`${this.server.name}: ${describeFailure(cause)}`, { cause });
    } finally {
      unwatch(timer);
    }
  }

  private async connect(stop: AbortController): Promise<ClientHttp2Session> {
    const { signal } = stop;
    this.signal.addEventListener('abort', () => stop.abort(this.signal.reason), { signal });
    const opening = this.open(stop);
    // Neither `locate` nor `dial` can be cut short, so they may outlast their caller.
    await Promise.race([opening, once(signal, 'abort')]);
    signal.throwIfAborted();
    return opening;
  }

  private async open(stop: AbortController): Promise<ClientHttp2Session> {
    const { signal } = stop;
    const endWithConnection = <T extends Duplex | ClientHttp2Session>(layer: T): T => {
      layer.on('error', (error: Error) => stop.abort(error));
      layer.on('close', () => stop.abort(new Error('the connection was closed')));
      if (signal.aborted) layer.destroy();
      signal.throwIfAborted();
      signal.addEventListener('abort', () => layer.destroy());
      return layer;
    };
    const { address, dial } = await this.server.locate();
    const name = this.server.tlsServerName ?? address.host;
    const socket = endWithConnection(
      connectTls({
        ...address,
        ...TCP_OPTIONS,
        ...this.tls,
        socket: dial && endWithConnection(await dial()),
        ALPNProtocols: ['h2'],
        allowPartialTrustChain: true,
        servername: serverNameOf(name),
        checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
      }),
    );
    await once(socket, 'secureConnect', { signal });
    const settings = { initialWindowSize: WINDOW_BYTES };
    const session = connectHttp2('https://etcd', { createConnection: () => socket, settings });
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    this.keepAsking(endWithConnection(session), stop);
    return session;
  }

  /** Node reports no reset that comes during a large write, and such a call's own deadline is minutes away. */
  private keepAsking(session: ClientHttp2Session, stop: AbortController): void {
    let unanswered = 0;
    const timer = setInterval(() => {
      if (this.waits.size === 0 || session.destroyed) return;
      if (unanswered++ < MOST_UNANSWERED_PINGS)
        session.ping((error) => (unanswered = error ? unanswered : 0));
      else stop.abort(new Error('the connection has gone silent'));
    }, PING_MS).unref();
    stop.signal.addEventListener('abort', () => clearInterval(timer));
  }
}

function meansUnavailable({ code }: GrpcError): boolean {
  return code === GRPC_CODES.unavailable || code === GRPC_CODES.deadlineExceeded;
}

/** OpenSSL's messages hold a memory address, which would make a status change at each try. */
function describeFailure(error: unknown): string {
  return (error as { library?: string; reason?: string }).library
    ? String((error as { reason?: string }).reason)
    : messageOf(error);
}

async function* exchange(
  session: ClientHttp2Session,
  path: string,
  message: Uint8Array,
): AsyncGenerator<Buffer> {
  const stream = session.request({
    ':method': 'POST',
    ':path': path,
    'content-type': 'application/grpc',
    te: 'trailers',
  });
  // The status is in the trailers, or in the headers of a reply with no body.
  const fields: IncomingHttpHeaders = {};
  stream.on('response', (headers) => Object.assign(fields, headers));
  stream.on('trailers', (trailers) => Object.assign(fields, trailers));
  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header.writeUInt32BE(message.length, 1);
  stream.end(Buffer.concat([header, message]));

  yield* stream as AsyncIterable<Buffer>;
  const status = fields['grpc-status'];
  if (status === undefined) throw new Error('the reply was cut short, or is not gRPC');
  if (status !== '0') throw new GrpcError(Number(status), unescape(String(fields['grpc-message'] ?? '')));
}
