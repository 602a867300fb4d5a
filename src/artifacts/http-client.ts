import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { hasCode, messageOf } from '../base/errors.ts';
import { Agents } from '../net/agents.ts';
import type { ProxyChooser } from '../net/proxy.ts';
import { InterruptedError, NotOnOfferError } from './errors.ts';

const MAX_REDIRECTS = 10;
const STALL_MS = 30_000;
const MAX_TOTAL_MS = 60 * 60_000;

export interface HttpOptions {
  /** `proxyFromEnv(env)`, or `() => url` for one explicit proxy. */
  proxyFor: ProxyChooser;
  /** Throws for an address that may not be contacted. It sees every redirect too. */
  checkUrl?: (url: URL) => void;
  signal?: AbortSignal;
  /** How long a server may send nothing. */
  stallMs?: number;
}

export type Headers = Record<string, string>;

/** Read its `chunks` or `discard` it. */
export interface HttpResponse {
  /** Where the answer came from, after redirects. Its query may hold a signature: keep it out of messages. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  chunks(): AsyncGenerator<Buffer>;
  discard(): void;
}

/** GET requests for one job of downloading, which may take an hour in all. */
export class HttpClient {
  private readonly deadline = Date.now() + MAX_TOTAL_MS;
  private readonly stallMs: number;

  constructor(private readonly options: HttpOptions) {
    this.stallMs = options.stallMs ?? STALL_MS;
  }

  /** Follows redirects. `authorization` goes no further than the first origin. */
  async get(firstUrl: URL, firstHeaders: Headers = {}): Promise<HttpResponse> {
    const headers: Headers = { 'user-agent': 'planeyard', ...firstHeaders };
    let url = firstUrl;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      this.options.checkUrl?.(url);
      const response = await this.send(url, headers);
      const { location } = response.headers;
      if (![301, 302, 303, 307, 308].includes(response.status) || !location) return response;
      response.discard();
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      if (!next || ![url.protocol, 'https:'].includes(next.protocol)) {
        throw new NotOnOfferError(`${url.host} redirects to an address that is not HTTPS`);
      }
      if (next.origin !== url.origin) delete headers.authorization;
      url = next;
    }
    throw new Error(`${firstUrl.host} redirects more than ${MAX_REDIRECTS} times`);
  }

  private async send(url: URL, headers: Headers): Promise<HttpResponse> {
    const proxy = this.options.proxyFor(url);
    const peer = proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
    const stall = new AbortController();
    const signal = AbortSignal.any([stall.signal, ...(this.options.signal ? [this.options.signal] : [])]);
    const timer = setTimeout(() => stall.abort(), this.stallMs).unref();

    const explain = (error: unknown): unknown => {
      clearTimeout(timer);
      if (this.options.signal?.aborted) return this.options.signal.reason;
      if (stall.signal.aborted)
        return new InterruptedError(`${peer} sent nothing for ${this.stallMs / 1000} s`);
      if (hasCode(error, 'ECONNRESET', 'EPIPE'))
        return new InterruptedError(`the connection to ${peer} was cut`);
      return new Error(`cannot reach ${peer}: ${messageOf(error).trim()}`, { cause: error });
    };
    const message = await open(url, headers, proxy, signal).catch((error: unknown) => {
      throw explain(error);
    });

    const { deadline } = this;
    const discard = (): void => {
      clearTimeout(timer);
      message.destroy();
    };
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        for await (const chunk of message) {
          if (Date.now() > deadline) throw new Error('the download has taken an hour');
          timer.refresh();
          yield chunk as Buffer;
        }
        // A body without a length ends when its connection does, even if we closed that.
        signal.throwIfAborted();
      } catch (error) {
        throw explain(error);
      } finally {
        discard();
      }
    }
    return { url, status: message.statusCode ?? 0, headers: message.headers, chunks, discard };
  }
}

function open(
  url: URL,
  headers: Headers,
  proxy: URL | undefined,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
  const agents = new Agents({ proxyFor: () => proxy });
  const end = (): void => agents.destroy();
  signal.addEventListener('abort', end);
  return new Promise((resolve, reject) => {
    request(url, { headers, agent: agents.for(url), signal }, resolve)
      .on('error', reject)
      .on('close', () => signal.removeEventListener('abort', end))
      .end();
  });
}
