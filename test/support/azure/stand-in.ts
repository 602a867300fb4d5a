// Azure for tests, over TLS on loopback: sign-in, Resource Manager, vaults' secrets and Graph.
// scripts/replay-azure.ts compares it with recordings of the real one.
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { azureVariables } from '../../../src/azure/variables.ts';
import { selfSigned } from '../bare-server.ts';
import { listenOnLoopback } from '../free-port.ts';
import { refusal, type Request, type Response } from './exchange.ts';
import { CLIENT, CLIENT_SECRET, Identity, TENANT } from './identity.ts';
import { ResourceManagerStandIn } from './resource-manager.ts';
import { VaultSecrets } from './vault-secrets.ts';

export const SUBSCRIPTION = '00000000-0000-0000-0000-000000000000';

/** Microsoft's figures for one principal in one subscription. */
export const BUCKETS = {
  reads: { size: 250, perSecond: 25 },
  writes: { size: 200, perSecond: 10 },
  deletes: { size: 200, perSecond: 10 },
};

/** Gets a request and the way to carry it out. It may answer otherwise, late or never. */
type Interceptor = (request: Request, proceed: () => Response) => Response | Promise<Response>;

export class StandIn {
  readonly arm = new ResourceManagerStandIn();
  readonly vaults = new VaultSecrets();
  readonly requests: (Request & { status?: number })[] = [];
  /** Whether requests draw on `BUCKETS`. */
  limited = false;
  origin = '';
  private readonly identity = new Identity();
  private readonly interceptors = new Map<string, Interceptor>();
  private readonly buckets = new Map<string, { tokens: number; at: number }>();
  private readonly server = createServer({ keepAliveTimeout: 0 }, (message, reply) => {
    void this.serve(message).then(({ status, headers, body }) =>
      reply
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(typeof body === 'string' ? body : JSON.stringify(body)),
    );
  });
  private ca = '';

  static async start(): Promise<StandIn> {
    const standIn = new StandIn();
    const pair = await selfSigned('CN=azure-stand-in');
    standIn.server.setSecureContext(pair);
    standIn.ca = pair.cert;
    standIn.origin = `https://127.0.0.1:${await listenOnLoopback(standIn.server)}`;
    return standIn;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** Explicit credentials, and every endpoint on loopback. */
  get settings(): Record<string, string> {
    return {
      AZURE_TENANT_ID: TENANT,
      AZURE_SUBSCRIPTION_ID: SUBSCRIPTION,
      AZURE_CLIENT_ID: CLIENT,
      AZURE_CLIENT_SECRET: CLIENT_SECRET,
      AZURE_AUTHORITY_HOST: this.origin,
      AZURE_RESOURCE_MANAGER_ENDPOINT: this.origin,
      AZURE_GRAPH_ENDPOINT: `${this.origin}/graph`,
      AZURE_KEYVAULT_ENDPOINT: `${this.origin}/vaults/{vault}`,
      AZURE_CA_CERTIFICATE: this.ca,
    };
  }

  /** The requests about the resource of this name, and its operations. */
  requestsFor(name: string, method?: string) {
    return this.requests.filter(
      (it) => it.url.pathname.endsWith(`/${name}`) && it.method === (method ?? it.method),
    );
  }

  /** Takes the requests whose path ends in this name. Returns the way to stop. */
  intercept(name: string, interceptor: Interceptor): () => void {
    this.interceptors.set(name, interceptor);
    return () => void this.interceptors.delete(name);
  }

  /** Gives these answers, one each, to the next requests of this method. */
  inject(name: string, method: string, ...responses: Response[]): void {
    this.intercept(name, (request, proceed) => (request.method === method && responses.shift()) || proceed());
  }

  private async serve(message: IncomingMessage): Promise<Response> {
    const { method = '', url = '', headers } = message;
    const content = await text(message).catch(() => '');
    const isForm = headers['content-type']?.includes('form');
    const request: (typeof this.requests)[number] = {
      method,
      url: new URL(url, this.origin),
      body: isForm ? Object.fromEntries(new URLSearchParams(content)) : content && JSON.parse(content),
      authorization: headers.authorization,
      at: Date.now(),
    };
    this.requests.push(request);
    const proceed = () => this.route(request);
    const interceptor = this.interceptors.get(request.url.pathname.split('/').at(-1) ?? '');
    const response = await (interceptor?.(request, proceed) ?? proceed());
    request.status = response.status;
    return response;
  }

  private route(request: Request): Response {
    const [, service] = request.url.pathname.split('/');
    if (service === TENANT) return this.identity.signIn(request);
    if (service === 'managed-identity') return this.identity.managedToken(request);
    const audience =
      { vaults: 'https://vault.azure.net', graph: `${this.origin}/graph` }[service!] ?? this.origin;
    if (this.identity.audienceOf(request) !== audience)
      return refusal(401, 'InvalidAuthenticationTokenAudience');
    if (service === 'vaults') return this.vaults.answer(request);
    return service === 'graph' ? this.identity.principal(request) : this.withinLimits(request);
  }

  private withinLimits(request: Request): Response {
    const name = ({ GET: 'reads', DELETE: 'deletes' } as const)[request.method] ?? 'writes';
    const { size, perSecond } = BUCKETS[name as keyof typeof BUCKETS];
    const { tokens: before = size, at = request.at } = this.buckets.get(name) ?? {};
    const tokens = this.limited ? Math.min(size, before + ((request.at - at) / 1000) * perSecond) : size;
    const left = tokens < 1 ? tokens : tokens - 1;
    this.buckets.set(name, { tokens: left, at: request.at });
    const response: Response =
      tokens < 1 ? throttled(1, 'SubscriptionRequestsThrottled') : this.arm.answer(request);
    const remaining = { [`x-ms-ratelimit-remaining-subscription-${name}`]: `${Math.floor(left)}` };
    return { ...response, headers: { ...response.headers, ...remaining } };
  }
}

export const throttled = (seconds: number, code = 'TooManyRequests'): Response => ({
  ...refusal(429, code),
  headers: { 'retry-after': `${seconds}` },
});

/** For a child's environment: unsets the developer's own Azure settings, and keeps loopback from any proxy. */
export function withoutAzure(): NodeJS.ProcessEnv {
  const names = Object.keys(azureVariables(process.env));
  return { ...Object.fromEntries(names.map((name) => [name, undefined])), NO_PROXY: '127.0.0.1' };
}
