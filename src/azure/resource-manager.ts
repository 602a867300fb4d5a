import { AzureError, type ErrorBody, unlessAbsent } from './errors.ts';
import { LIMITS, Pacer } from './pacer.ts';
import { accepted, type Method, type Reply, type Service } from './service.ts';

/** A resource as it is sent and read. */
export interface ArmBody {
  location?: string;
  kind?: string;
  identity?: object;
  managedBy?: string;
  sku?: Record<string, unknown>;
  tags?: Record<string, string>;
  properties?: Record<string, unknown>;
}

export interface ArmRef {
  /** With its names encoded, as `armPath` does. */
  id: string;
  apiVersion: string;
}

/** Work that Azure has accepted and not finished. */
export interface Operation {
  url: string;
  pollAt?: Date;
}

/** `unknown` is a 404: the record of the operation has expired, or the resource cannot be seen. */
export type Progress = { state: 'done' | 'unknown' } | { state: 'running'; pollAt?: Date };

interface Polled extends ArmBody {
  status?: unknown;
  error?: ErrorBody;
}

const BUCKETS = { GET: 'reads', PUT: 'writes', POST: 'writes', DELETE: 'deletes' } as const;
const MAX_PAGES = 1000;

/** A tag for template strings that keeps each name within its own segment. */
export function armPath(parts: TemplateStringsArray, ...names: string[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

/** A resource with no `provisioningState` is finished. */
export function phaseOf(body: Polled | undefined): 'done' | 'failed' | 'running' {
  const state = body?.status ?? body?.properties?.provisioningState;
  if (typeof state !== 'string' || /^Succeeded$/i.test(state)) return 'done';
  return /^(Failed|Cancell?ed)$/i.test(state) ? 'failed' : 'running';
}

/** The protocol of Azure Resource Manager. No call waits for an operation. */
export class ResourceManager {
  private readonly pacers = new Map<string, Pacer>();

  constructor(
    private readonly service: Service,
    private readonly signal: AbortSignal,
  ) {}

  urlOf({ id, apiVersion }: ArmRef): string {
    return `${this.service.endpoint}${id}?api-version=${apiVersion}`;
  }

  async get<Body = ArmBody>(ref: ArmRef): Promise<Body> {
    const { body } = await this.send<Body>('GET', this.urlOf(ref));
    if (!body) throw new Error(`Azure's answer for ${ref.id} is empty.`);
    return body;
  }

  async list<Item>(ref: ArmRef): Promise<Item[]> {
    const items: Item[] = [];
    let url: string | undefined = this.urlOf(ref);
    for (let pages = 0; url; pages++) {
      if (pages === MAX_PAGES) throw new Error(`The list ${ref.id} has over ${MAX_PAGES} pages.`);
      const page: Reply<{ value?: Item[]; nextLink?: string }> = await this.send('GET', url);
      items.push(...(page.body?.value ?? []));
      url = page.body?.nextLink;
    }
    return items;
  }

  async post<Body>(ref: ArmRef): Promise<Body | undefined> {
    return (await this.send<Body>('POST', this.urlOf(ref))).body;
  }

  /** Undefined if it is finished already. */
  async put(ref: ArmRef, body: ArmBody): Promise<Operation | undefined> {
    return this.operationOf(ref, await this.send('PUT', this.urlOf(ref), body));
  }

  async delete(ref: ArmRef): Promise<Operation | undefined> {
    const reply = await this.send<Polled>('DELETE', this.urlOf(ref)).catch(unlessAbsent);
    return reply && this.operationOf(ref, reply);
  }

  /** Takes any of the three kinds of polling URL. Throws Azure's error if the operation failed. */
  async poll(url: string, { ofResource }: { ofResource: boolean }): Promise<Progress> {
    if (!this.service.owns(url)) return { state: 'unknown' };
    const reply = await this.paced('GET', url);
    if (reply.status === 404) return { state: 'unknown' };
    const { error } = (reply.body ?? {}) as Polled;
    // A Location URL gives the operation's failure as its own.
    if (!ofResource && [400, 409, 422].includes(reply.status)) throw new AzureError(undefined, error);
    const { status, body, retryAt } = accepted<Polled>(reply);
    const phase = status === 202 ? 'running' : phaseOf(body);
    if (phase !== 'failed')
      return phase === 'done' ? { state: 'done' } : { state: 'running', pollAt: retryAt };
    throw new AzureError(undefined, error ?? { code: body?.status === 'Canceled' ? 'Canceled' : undefined });
  }

  private operationOf(ref: ArmRef, { status, headers, body, retryAt }: Reply<Polled>): Operation | undefined {
    const named = headers['azure-asyncoperation'] ?? (status === 202 ? headers.location : undefined);
    if (named && this.service.owns(named)) return { url: named, pollAt: retryAt };
    // A vault or an Event Hubs namespace answers 200, with no header, long before it is finished.
    const finished = !named && status !== 202 && phaseOf(body) === 'done';
    return finished ? undefined : { url: this.urlOf(ref), pollAt: retryAt };
  }

  private async send<Body>(method: Method, url: string, body?: object): Promise<Reply<Body>> {
    return accepted(await this.paced(method, url, body), body);
  }

  private async paced(method: Method, url: string, body?: object): Promise<Reply> {
    const bucket = BUCKETS[method];
    const key = `${/\/subscriptions\/([^/?]+)/i.exec(url)?.[1]?.toLowerCase()} ${bucket}`;
    const pacer = this.pacers.get(key) ?? new Pacer(LIMITS[bucket]);
    this.pacers.set(key, pacer);
    const reply = await pacer.inTurn(this.signal, () => this.service.send(method, url, body));
    const remaining = parseInt(reply.headers[`x-ms-ratelimit-remaining-subscription-${bucket}`] ?? '');
    if (remaining >= 0) pacer.correct(remaining);
    // Some providers answer 429 when one resource is busy, which need not hold up the others.
    const code = (reply.body as Polled | undefined)?.error?.code;
    if (
      reply.status === 429 &&
      reply.retryAt &&
      (remaining === 0 || code === 'SubscriptionRequestsThrottled')
    )
      pacer.close(reply.retryAt);
    return reply;
  }
}
