import { setMaxListeners } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode, messageOf } from '../base/errors.ts';
import { dialThrough } from '../net/dial.ts';
import { parseProxy } from '../net/proxy.ts';
import { ServerAgent } from './agent.ts';
import { refusalOf } from './api-error.ts';
import { type Connection, type Credentials, parseServer } from './connection.ts';
import { type CallOptions, DEFAULT_TIMEOUT_MS, onAbort, withDeadline } from './deadline.ts';
import { Allowance, Intake, LimitError, type Limits } from './limits.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export interface StreamRequest extends CallOptions {
  path: string;
  query?: Query;
  /** A media type, for another form of the answer than the usual JSON. */
  accept?: string;
}

export interface ApiRequest extends StreamRequest {
  method?: string;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
  contentType?: string;
}

/** What a library needs to open a connection of its own to the server. */
export interface Handshake {
  url: string;
  options: { agent: ServerAgent; headers: OutgoingHttpHeaders; cert?: string; key?: string };
}

export const JSON_PATCH = 'application/json-patch+json';
const MAX_REQUEST_SOCKETS = 32;
const MAX_THROTTLED_TRIES = 10;

/** A request that died on the wire may still have been carried out. */
function isRepeatable({ method, contentType }: ApiRequest): boolean {
  return method !== 'POST' && contentType !== JSON_PATCH;
}

function retryAfterMs({ statusCode, headers }: IncomingMessage): number | undefined {
  const seconds = headers['retry-after'] ?? '';
  // The door of a plane that was idle sends a request back to the same address with a 307.
  return (statusCode === 429 || statusCode === 307) && /^\d+$/.test(seconds)
    ? Number(seconds) * 1000
    : undefined;
}

function warningsOf({ headers }: IncomingMessage): string[] {
  const warnings = (headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  // Node reads headers as Latin-1, and the server writes UTF-8.
  return [...warnings].map(([, quoted = '']) =>
    Buffer.from(quoted.replace(/\\(.)/g, '$1'), 'latin1').toString(),
  );
}

/** HTTP to one API server: pools, credentials, deadlines and retries. It knows nothing of kinds. */
export class Transport {
  /** The server's URL, fit for messages. */
  readonly server: string;
  /** Undefined for a server that is trusted. */
  readonly allowance?: Allowance;
  readonly #route: string;
  readonly #requests: ServerAgent;
  /** Each watch holds a socket, so in a capped pool they would starve requests. */
  readonly #streams: ServerAgent;
  readonly #closing = new AbortController();

  constructor(
    private readonly connection: Connection,
    private readonly onWarning?: (message: string) => void,
    limits?: Limits,
  ) {
    const address = parseServer(connection.server);
    const { proxyUrl, dial } = connection;
    const proxy = proxyUrl && !dial ? parseProxy(proxyUrl, `The proxy-url for ${address.url}`) : undefined;
    const routed = proxy
      ? { ...connection, dial: () => dialThrough(proxy, address, this.#closing.signal) }
      : connection;
    if (proxy) setMaxListeners(0, this.#closing.signal);
    this.server = address.url;
    this.allowance = limits && new Allowance(limits, address.url);
    this.#route = proxy ? `${address.url} through the proxy ${proxy.protocol}//${proxy.host}` : address.url;
    this.#requests = new ServerAgent(address, routed, MAX_REQUEST_SOCKETS);
    this.#streams = new ServerAgent(address, routed, Infinity);
  }

  request<T>(request: ApiRequest): Promise<T> {
    return this.#exchange(this.#requests, request, async (response, signal) => {
      const body = await this.read(response, request.path, signal);
      if (!body || !response.headers['content-type']?.startsWith('application/json')) return body as T;
      try {
        return JSON.parse(body) as T;
      } catch {
        // The parser's message quotes the body, which may be a Secret.
        throw new Error(
          `${this.server}${request.path} answered with broken JSON. Check any proxy before it.`,
        );
      }
    });
  }

  /** The deadline covers the wait for the headers; after that only the signal ends the stream. */
  async stream(request: StreamRequest): Promise<Readable> {
    const response = await this.#exchange(this.#streams, request, (opened) => opened);
    const stopListening = onAbort(request.signal, () => response.destroy(request.signal?.reason as Error));
    return response.once('close', stopListening);
  }

  async handshake(request: StreamRequest): Promise<Handshake> {
    return this.#prepare(this.#streams, request, await this.#credentials());
  }

  /** A reply's body. We ask for no compression and undo none, so its size is what was sent. */
  async read(response: IncomingMessage, path: string, signal?: AbortSignal): Promise<string> {
    const intake = new Intake(`its reply to ${path}`, this.allowance, signal);
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) await intake.add(chunk);
      return intake.take();
    } catch (error) {
      intake.drop();
      throw error instanceof LimitError ? error : this.unreachable(error);
    }
  }

  /** Names the server in a failure of the network or of TLS, and keeps its code. */
  unreachable(cause: unknown): Error {
    const error = new Error(`Cannot reach the API server ${this.#route}: ${messageOf(cause).trim()}`, {
      cause,
    });
    return Object.assign(error, { code: (cause as NodeJS.ErrnoException).code });
  }

  close(): void {
    this.#closing.abort();
    this.#requests.destroy();
    this.#streams.destroy();
  }

  async #exchange<T>(
    agent: ServerAgent,
    request: ApiRequest,
    consume: (response: IncomingMessage, signal: AbortSignal) => T | Promise<T>,
  ): Promise<T> {
    try {
      return await withDeadline(`The API server ${this.#route}`, request, async (signal) =>
        consume(await this.#sendUntilAccepted(agent, request, signal), signal),
      );
    } catch (error) {
      if (!hasCode(error, 'ETIMEDOUT')) throw error;
      agent.dropIdleSockets();
      throw this.allowance?.isSlowed ? this.allowance.tooFast() : error;
    }
  }

  async #sendUntilAccepted(
    agent: ServerAgent,
    request: ApiRequest,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const deadline = Date.now() + (request.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    let renewed = false;
    for (let tries = 1; ; tries++) {
      const credentials = await this.#credentials();
      const response = await this.#send(agent, request, credentials, signal, isRepeatable(request));
      if ((response.headers['content-encoding'] ?? 'identity') !== 'identity') {
        response.destroy();
        throw new Error(
          `${this.server}${request.path} answered with compression, which was not asked for. Check any proxy before it.`,
        );
      }
      for (const warning of warningsOf(response)) this.onWarning?.(warning);
      const code = response.statusCode ?? 0;
      if (code >= 200 && code < 300) return response;

      const refusal = refusalOf(
        this.server + request.path,
        code,
        await this.read(response, request.path, signal),
      );
      const pause = retryAfterMs(response);
      if (code === 401 && this.connection.credentials && !renewed) {
        this.connection.credentials.reject(credentials);
        renewed = true;
      } else if (pause !== undefined && tries < MAX_THROTTLED_TRIES && Date.now() + pause < deadline) {
        await delay(pause, undefined, { signal });
      } else {
        throw refusal;
      }
    }
  }

  #send(
    agent: ServerAgent,
    request: ApiRequest,
    credentials: Credentials,
    signal: AbortSignal,
    mayRepeat: boolean,
  ): Promise<IncomingMessage> {
    const { method = 'GET', body, contentType = 'application/json' } = request;
    const { url, options } = this.#prepare(agent, request, credentials);
    // Bytes, since Node would write the headers in the encoding of a text body.
    const payload =
      body === undefined ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
    // Without a length, Node sends the body of a DELETE unframed.
    const headers = {
      ...options.headers,
      ...(payload && { 'content-type': contentType, 'content-length': payload.length }),
    };
    return new Promise((resolve, reject) => {
      let answered = false;
      const outgoing = httpsRequest(url, { ...options, headers, method, signal }, (response) => {
        answered = true;
        resolve(response);
      });
      outgoing.end(payload).on('error', (error) => {
        const stale = !answered && outgoing.reusedSocket && hasCode(error, 'ECONNRESET', 'EPIPE');
        if (stale) agent.dropIdleSockets();
        if (stale && mayRepeat && !this.#closing.signal.aborted)
          resolve(this.#send(agent, request, credentials, signal, false));
        else reject(this.unreachable(error));
      });
    });
  }

  #prepare(
    agent: ServerAgent,
    { path, query = {}, accept }: StreamRequest,
    credentials: Credentials,
  ): Handshake {
    if (this.#closing.signal.aborted) throw new Error(`The client of ${this.server} is closed.`);
    if (!path.startsWith('/')) throw new Error(`The request path "${path}" must begin with a slash.`);
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const { token, cert, key } = { ...this.connection, ...credentials };
    const headers = {
      accept: accept ?? 'application/json, */*',
      'user-agent': 'planeyard',
      ...this.connection.headers,
      ...(token && { authorization: `Bearer ${token}` }),
    };
    // The pool is keyed by certificate, so a renewed one gets connections of its own.
    return { url: url.href, options: { agent, headers, cert, key } };
  }

  async #credentials(): Promise<Credentials> {
    return (await this.connection.credentials?.get()) ?? {};
  }
}
