import {
  bearerTokenAuthenticationPolicy,
  createHttpHeaders,
  createPipelineFromOptions,
  createPipelineRequest,
  type Pipeline,
  redirectPolicyName,
} from '@azure/core-rest-pipeline';
import type { TokenCredential } from '@azure/identity';
import { messageOf } from '../base/errors.ts';
import { withDeadline } from '../kube/deadline.ts';
import { AzureError, type ErrorBody, isAzureError } from './errors.ts';
import type { Network } from './network.ts';

export type Method = 'GET' | 'PUT' | 'POST' | 'DELETE';

export interface Reply<Body = unknown> {
  status: number;
  headers: Partial<Record<string, string>>;
  body: Body | undefined;
  /** From `Retry-After`. */
  retryAt?: Date;
}

export interface ServiceOptions {
  credential: TokenCredential;
  network: Network;
  signal: AbortSignal;
  /** The status is undefined if no answer came. */
  onRequest(method: Method, status: number | undefined): void;
}

const TIMEOUT_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

function retryTime(header: string | undefined): Date | undefined {
  if (header === undefined) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : new Date(Date.now() + Math.min(wait, LONGEST_RETRY_AFTER_MS));
}

function parsed(text: string | null | undefined, status: number): unknown {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    // A gateway refuses in HTML, and then its status is all that counts.
    if (status >= 300) return undefined;
    throw new Error(`The answer (${status}) is not JSON.`);
  }
}

/** Returns the reply if it is a success. `sent` is the request's body, whose passwords Azure may quote. */
export function accepted<Body>(reply: Reply, sent?: object): Reply<Body> {
  if (reply.status < 300) return reply as Reply<Body>;
  const { error = reply.body } = (reply.body ?? {}) as { error?: unknown };
  const passwords = JSON.stringify(sent ?? {}).matchAll(/password":"((?:[^"\\]|\\.)+)"/gi);
  const text = [...passwords].reduce(
    (rest, [, password = '']) => rest.replaceAll(password, '***'),
    JSON.stringify(error ?? {}),
  );
  throw new AzureError(reply.status, JSON.parse(text) as ErrorBody, reply.retryAt);
}

/** One of Azure's APIs, on the SDK's pipeline. Its token goes to its own endpoint and nowhere else. */
export class Service {
  private readonly pipeline: Pipeline;
  private readonly base: string;

  constructor(
    readonly endpoint: string,
    audience: string,
    private readonly options: ServiceOptions,
  ) {
    const { credential, network } = options;
    this.base = new URL(`${endpoint}/`).href;
    this.pipeline = createPipelineFromOptions({
      userAgentOptions: { userAgentPrefix: 'planeyard' },
      proxyOptions: network.proxyOptions,
    });
    this.pipeline.removePolicy({ name: redirectPolicyName });
    // The SDK would sleep between its tries. The queue retries without holding a worker.
    this.pipeline.removePolicy({ phase: 'Retry' });
    this.pipeline.addPolicy(bearerTokenAuthenticationPolicy({ credential, scopes: `${audience}/.default` }), {
      phase: 'Sign',
    });
  }

  /** Polling URLs and links to further pages come from outside. */
  owns(url: string): boolean {
    return URL.parse(url)?.href.startsWith(this.base) ?? false;
  }

  /** Throws only if there is no answer. */
  async send(method: Method, url: string, body?: object): Promise<Reply> {
    if (!this.owns(url)) throw new Error(`A request was not sent, as its URL is outside ${this.endpoint}.`);
    const { signal } = this.options;
    let status: number | undefined;
    try {
      const response = await withDeadline(this.endpoint, { signal, timeoutMs: TIMEOUT_MS }, (abortSignal) => {
        const headers = createHttpHeaders({ accept: 'application/json', 'content-type': 'application/json' });
        const request = { method, url, headers, abortSignal, body: body && JSON.stringify(body) };
        return this.pipeline.sendRequest(this.options.network.httpClient, createPipelineRequest(request));
      });
      ({ status } = response);
      const headers = response.headers.toJSON();
      const retryAt = retryTime(headers['retry-after']);
      return { status, headers, retryAt, body: parsed(response.bodyAsText, status) };
    } catch (error) {
      if (isAzureError(error)) throw error;
      // Not as a cause: the SDK's error holds the request, with its token and body.
      const { code } = error as { code?: string };
      throw Object.assign(new Error(`${method} to ${this.endpoint} failed: ${messageOf(error)}`), { code });
    } finally {
      if (!signal.aborted) this.options.onRequest(method, status);
    }
  }

  async call<Body>(method: Method, path: string, body?: object): Promise<Body | undefined> {
    return accepted<Body>(await this.send(method, this.endpoint + path, body), body).body;
  }
}
