import { randomBytes, randomUUID } from 'node:crypto';
import { refusal, type Request, type Response } from './exchange.ts';
import { TENANT } from './identity.ts';
import { LOCATIONS, type Resource, type ResourceType, typeOf } from './resource-types.ts';

interface Operation {
  id: string;
  dueAt: number;
  status: 'InProgress' | 'Succeeded' | 'Failed';
  error?: object;
  finish(): void;
}

const PAGE_SIZE = 2;
const lower = (text: string) => text.toLowerCase();
const nameOf = (id: string) => id.slice(id.lastIndexOf('/') + 1);
const regionOf = (location = '') => lower(location).replaceAll(' ', '');

/** The state and the protocol of Resource Manager. Its faults are set by a resource's name. */
export class ResourceManagerStandIn {
  operationMs = 100;
  retryAfterSeconds = 0;
  /** Their operations do not end. */
  readonly held = new Set<string>();
  /** The error with which the next operation ends. */
  readonly failing = new Map<string, { code: string; message: string }>();
  /** Names that another tenant has. */
  readonly taken = new Set<string>();
  /** By `<subscription>/<namespace>`. A provider that is not here is registered; a test ends a registration. */
  readonly providers = new Map<string, 'NotRegistered' | 'Registering' | 'Forbidden'>();
  readonly passwords = new Map<string, string>();
  readonly keys = new Map<string, any>();
  private readonly resources = new Map<string, Resource>();
  private readonly deletedVaults = new Map<string, Resource>();
  private readonly operations = new Map<string, Operation>();
  private readonly running = new Map<string, Operation>();

  /** The stored resource itself, so that a test can make it drift. */
  find(name: string): Resource | undefined {
    this.advance();
    return [...this.resources.values()].find((resource) => resource.name === name);
  }

  /** Ends the operations that are due. */
  advance(now = Date.now()): void {
    for (const [key, operation] of this.running) {
      const name = nameOf(operation.id);
      if (operation.dueAt > now || this.held.has(name)) continue;
      this.running.delete(key);
      operation.error = this.failing.get(name);
      operation.status = this.failing.delete(name) ? 'Failed' : 'Succeeded';
      if (!operation.error) operation.finish();
    }
  }

  answer(request: Request): Response {
    this.advance();
    const { method, url } = request;
    if (!url.searchParams.has('api-version')) return refusal(400, 'MissingApiVersionParameter');
    const path = decodeURIComponent(url.pathname);
    if (/\/(operationresults|azureAsyncOperation)\//.test(path)) return this.poll(path, url);
    if (/^\/subscriptions\/[^/]+$/.test(path)) return { status: 200, body: { tenantId: TENANT } };
    if (path.endsWith('/deletedVaults')) return this.page(url);
    if (method === 'POST' && path.endsWith('/register')) return this.register(path);
    const id = method === 'POST' ? path.replace(/\/listKeys$/, '') : path;
    const type = typeOf(id);
    if (!type) return refusal(400, 'InvalidResourceType');
    const orphaned = this.missingParent(id);
    if (orphaned) return orphaned;
    if (method === 'PUT') return this.put(id, type, request);
    if (method === 'DELETE') return this.delete(id, type, url);
    const builtIn = type.builtIn && { id, name: nameOf(id), type: type.name, properties: type.builtIn };
    const resource = this.resources.get(lower(id)) ?? builtIn;
    const detail = `It does not exist.\nRequestId:${randomUUID()}\nTime:${new Date().toISOString()}`;
    if (!resource) return refusal(404, type.notFound ?? 'ResourceNotFound', detail);
    if (method === 'GET') return { status: 200, body: resource };
    if (!this.keys.has(lower(id))) this.keys.set(lower(id), type.keys?.(resource.name));
    return { status: 200, body: this.keys.get(lower(id)) };
  }

  private register(path: string): Response {
    const [, , subscription, , namespace] = path.split('/');
    const key = `${subscription}/${namespace}`;
    if (this.providers.get(key) === 'Forbidden') return refusal(403, 'AuthorizationFailed');
    if (this.providers.has(key)) this.providers.set(key, 'Registering');
    return { status: 200, body: { namespace, registrationState: this.providers.get(key) ?? 'Registered' } };
  }

  private missingParent(id: string): Response | undefined {
    const segments = id.split('/');
    for (let length = 5; length < segments.length; length += 2) {
      const parent = segments.slice(0, length).join('/');
      if (!typeOf(parent) || this.resources.has(lower(parent))) continue;
      const code = length === 5 ? 'ResourceGroupNotFound' : 'ParentResourceNotFound';
      return refusal(404, code, `'${nameOf(parent)}' could not be found.`);
    }
    return undefined;
  }

  private obstacleTo(id: string, type: ResourceType, sent: any): Response | undefined {
    const [earlier, region] = [this.resources.get(lower(id)), regionOf(sent.location)];
    const kind = type.name.endsWith('resourceGroups') ? 'Group' : 'Type';
    const [, , subscription, , , , target] = id.split('/');
    if (this.providers.has(`${subscription}/${target}`)) {
      const code = 'MissingSubscriptionRegistration';
      const error = { code, message: `Register ${target} first.` };
      return { status: 409, body: { error: { ...error, details: [{ ...error, target }] } } };
    }
    if (this.running.has(lower(id))) return refusal(409, type.busy ?? 'AnotherOperationInProgress');
    if ([...this.running.keys()].some((key) => lower(id).startsWith(`${key}/`)))
      return refusal(409, 'AnotherOperationInProgress', 'Its parent is being changed or deleted.');
    if (region && !LOCATIONS.includes(region)) return refusal(400, `LocationNotAvailableForResource${kind}`);
    if (region && earlier && region !== regionOf(earlier.location))
      return refusal(409, 'InvalidResourceLocation');
    if (type.taken && this.taken.has(nameOf(id))) return refusal(409, type.taken);
    if (this.deletedVaults.has(id) !== (sent.properties?.createMode === 'recover'))
      return refusal(409, 'ConflictError', 'A vault with the same name already exists in deleted state.');
    return undefined;
  }

  private put(id: string, type: ResourceType, { body: sent, url }: Request): Response {
    const [earlier, name] = [this.resources.get(lower(id)), nameOf(id)];
    const obstacle = this.obstacleTo(id, type, sent);
    if (obstacle) return obstacle;
    let resource: Resource;
    try {
      const shaped = type.shape?.(sent, {
        id,
        name,
        earlier,
        apiVersion: url.searchParams.get('api-version')!,
        at: (it) => this.resources.get(lower(it)),
      });
      resource = { ...sent, id, name, type: type.name, ...shaped };
    } catch (thrown) {
      if (thrown instanceof Error) throw thrown;
      return thrown as Response;
    }
    // A recovered vault is as it was, whatever the request says.
    resource = this.deletedVaults.get(id) ?? resource;
    this.deletedVaults.delete(id);
    const store = () => {
      this.resources.set(lower(id), resource);
      const password = sent.properties?.administratorLoginPassword;
      if (password) this.passwords.set(name, password);
    };
    if (!type.put || (earlier && type.put !== 'both headers')) {
      store();
      return { status: earlier ? 200 : (type.created ?? 200), body: resource };
    }
    const headers = this.begin(id, url, store);
    if (type.put === 'location') return { status: 202, headers };
    if (type.put === 'both headers') {
      const asyncUrl = headers.location.replace('operationresults', 'azureAsyncOperation');
      const body = { operation: 'UpsertLogicalServer' };
      return { status: 202, headers: { ...headers, 'azure-asyncoperation': asyncUrl }, body };
    }
    const unfinished = { ...resource, properties: { ...resource.properties, ...type.put } };
    this.resources.set(lower(id), unfinished);
    return { status: 200, body: unfinished };
  }

  private delete(id: string, type: ResourceType, url: URL): Response {
    const resource = this.resources.get(lower(id));
    if (this.running.has(lower(id))) return refusal(409, type.busy ?? 'AnotherOperationInProgress');
    if (!resource) return type.name.endsWith('ConsumerGroups') ? refusal(409, 'Conflict') : { status: 204 };
    const remove = () => {
      for (const [key, each] of this.resources) {
        if (!`${key}/`.startsWith(`${lower(id)}/`)) continue;
        this.resources.delete(key);
        this.keys.delete(key);
        if (each.type.endsWith('vaults')) this.deletedVaults.set(each.id, each);
      }
    };
    if (!type.slowDelete) {
      remove();
      return { status: 200 };
    }
    if (resource.properties.provisioningState)
      resource.properties = { ...resource.properties, provisioningState: 'Deleting' };
    return { status: 202, headers: this.begin(id, url, remove) };
  }

  private begin(id: string, { origin, search }: URL, finish: () => void) {
    const operation: Operation = { id, dueAt: Date.now() + this.operationMs, status: 'InProgress', finish };
    // Azure's are signed and about 4 KB long, and work only whole.
    const signature = randomBytes(2900).toString('base64url');
    this.operations.set(signature, operation);
    this.running.set(lower(id), operation);
    // The resource's name is there for a test to aim at.
    const path = `${id.split('/', 3).join('/')}/operationresults/${encodeURIComponent(nameOf(id))}`;
    return {
      location: `${origin}${path}${search}&s=${signature}`,
      'retry-after': `${this.retryAfterSeconds}`,
    };
  }

  private poll(path: string, url: URL): Response {
    const operation = this.operations.get(url.searchParams.get('s') ?? '');
    if (!operation) return refusal(404, 'OperationIdNotFound');
    const { id, status, error } = operation;
    const headers = { 'retry-after': `${this.retryAfterSeconds}` };
    if (path.includes('/azureAsyncOperation/')) return { status: 200, headers, body: { status, error } };
    if (status === 'InProgress') return { status: 202, headers: { ...headers, location: url.href } };
    return error ? { status: 400, body: { error } } : { status: 200, body: this.resources.get(lower(id)) };
  }

  /** The first page is empty, as Azure's may be. */
  private page(url: URL): Response {
    const from = Number(url.searchParams.get('$skiptoken') ?? -PAGE_SIZE);
    const ids = from < 0 ? [] : [...this.deletedVaults.keys()].slice(from, from + PAGE_SIZE);
    const next = new URL(url);
    next.searchParams.set('$skiptoken', `${from + PAGE_SIZE}`);
    const nextLink = from + PAGE_SIZE < this.deletedVaults.size ? next.href : undefined;
    return { status: 200, body: { value: ids.map((vaultId) => ({ properties: { vaultId } })), nextLink } };
  }
}
