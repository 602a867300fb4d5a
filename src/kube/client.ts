import type { Readable } from 'node:stream';
import { isApiError } from './api-error.ts';
import type { Connection } from './connection.ts';
import type { CallOptions } from './deadline.ts';
import { Discovery, UnknownKindError } from './discovery.ts';
import { Holding, type Limits, ReplyTooLargeError } from './limits.ts';
import { type Kind, type KubeObject, type Manifest, type ObjectRef, refOf } from './objects.ts';
import { collectionPath, segment } from './paths.ts';
import { type ApiRequest, JSON_PATCH, type Query, type StreamRequest, Transport } from './transport.ts';

export interface ClientOptions {
  fieldManager?: string;
  /** Gets the server's Warning headers: deprecations, unknown fields, admission warnings. */
  onWarning?: (message: string) => void;
  /** For a server that is not trusted. The operator gives them to every client but its host's. */
  limits?: Limits;
}

export interface Selection {
  /** Unset means every namespace. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListOptions<T> extends Selection, CallOptions {
  pageSize?: number;
  /** Lets the server answer from its cache: faster, but in one piece, and perhaps a little behind. */
  fromCache?: boolean;
  /** Trims each object as its page comes in. */
  transform?: (object: T) => T;
}

export interface ReadOptions extends CallOptions {
  subresource?: string;
}

export interface WriteOptions extends ReadOptions {
  dryRun?: boolean;
  /** Refuse unknown and duplicate fields rather than warn of them. */
  strict?: boolean;
  fieldManager?: string;
}

export interface ApplyOptions extends WriteOptions {
  /** Take over fields that another manager owns. */
  force?: boolean;
}

export interface PatchOptions extends WriteOptions {
  type?: keyof typeof PATCH_TYPES;
}

export interface DeleteOptions extends CallOptions {
  /** Delete only this object. Another of the same name gives a 409. */
  uid?: string;
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
}

export interface Snapshot<T> {
  items: T[];
  resourceVersion: string;
}

interface Page<T> {
  items: T[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

type PageRequest = Query & { limit?: number };

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: JSON_PATCH,
  strategic: 'application/strategic-merge-patch+json',
};

type Operation = Omit<ApiRequest, 'path'> & ReadOptions;

/** Only the API server's own word counts: a 404 from a proxy says nothing about the object. */
function unlessAbsent(error: unknown): undefined {
  if (error instanceof UnknownKindError || (isApiError(error, 404) && error.reason === 'NotFound'))
    return undefined;
  throw error;
}

/** Reads and writes objects of any kind, as they are on the wire. */
export class KubeClient {
  readonly discovery: Discovery;
  readonly transport: Transport;
  readonly #fieldManager: string;

  constructor(
    readonly connection: Connection,
    { fieldManager = 'planeyard', onWarning, limits }: ClientOptions = {},
  ) {
    this.transport = new Transport(connection, onWarning, limits);
    this.discovery = new Discovery(this.transport);
    this.#fieldManager = fieldManager;
  }

  /** Every object that is read, watched or written back passes through this. */
  decode<T extends KubeObject>(object: T): T {
    return object;
  }

  /** Undefined when there is no such object, or no such kind. */
  get<T extends KubeObject>(ref: ObjectRef, options: ReadOptions = {}): Promise<T | undefined> {
    return this.#onObject<T>(ref, options).catch(unlessAbsent);
  }

  async list<T extends KubeObject>(kind: Kind, options: ListOptions<T> = {}): Promise<T[]> {
    return (await this.snapshot<T>(kind, options)).items;
  }

  /** A list, and the version to watch it from. The deadline applies to each page. */
  async snapshot<T extends KubeObject>(kind: Kind, options: ListOptions<T> = {}): Promise<Snapshot<T>> {
    try {
      return await this.#readPages(kind, options, options.pageSize ?? 500);
    } catch (error) {
      if (!isApiError(error, 410)) throw error;
      // The store was compacted between two pages, which cannot happen to a single one.
      return this.#readPages(kind, options, undefined);
    }
  }

  create<T extends KubeObject>(object: T | Manifest, options: WriteOptions = {}): Promise<T> {
    const operation = { ...options, method: 'POST', query: this.#writeQuery(options), body: object };
    if (options.subresource) return this.#onObject(refOf(object), operation);
    const namespace = this.#namespaceOr(object.metadata.namespace);
    return this.#onCollection<T>(object, namespace, '', operation).then((reply) => this.decode(reply));
  }

  /** Server-side apply. */
  apply<T extends KubeObject>(object: T | Manifest, options: ApplyOptions = {}): Promise<T> {
    const query = { ...this.#writeQuery(options), force: options.force };
    const contentType = 'application/apply-patch+yaml';
    return this.#onObject(refOf(object), {
      ...options,
      method: 'PATCH',
      query,
      contentType,
      body: jsonAsYaml(object),
    });
  }

  replace<T extends KubeObject>(object: T | Manifest, options: WriteOptions = {}): Promise<T> {
    const query = this.#writeQuery(options);
    return this.#onObject(refOf(object), { ...options, method: 'PUT', query, body: object });
  }

  patch<T extends KubeObject>(ref: ObjectRef, patch: unknown, options: PatchOptions = {}): Promise<T> {
    const query = this.#writeQuery(options);
    const contentType = PATCH_TYPES[options.type ?? 'merge'];
    return this.#onObject(ref, { ...options, method: 'PATCH', query, contentType, body: patch });
  }

  /** Returns the object if finalizers or a grace period keep it for now, and undefined once it is gone. */
  async delete(ref: ObjectRef, options: DeleteOptions = {}): Promise<KubeObject | undefined> {
    // As kubectl does. The server's own default leaves a Job's pods behind.
    const { uid, propagation = 'Background', gracePeriodSeconds } = options;
    const preconditions = uid ? { uid } : undefined;
    const body = { propagationPolicy: propagation, gracePeriodSeconds, preconditions };
    const reply = await this.#onObject(ref, {
      ...options,
      method: 'DELETE',
      body,
    }).catch(unlessAbsent);
    if (!reply?.metadata?.deletionTimestamp) return undefined;
    if (reply.metadata.finalizers?.length) return reply;
    // Some kinds answer with the object whether it went or not.
    const current = await this.get(ref, options);
    return current?.metadata.uid === reply.metadata.uid ? current : undefined;
  }

  /** Any path. A JSON reply is parsed, and any other is returned as text. */
  request<T>(request: ApiRequest): Promise<T> {
    return this.transport.request(request);
  }

  /** For watches and logs. */
  stream(request: StreamRequest): Promise<Readable> {
    return this.transport.stream(request);
  }

  /** The path of a kind's objects in one namespace, or in all. */
  async pathOf(kind: Kind, namespace: string | undefined, options?: CallOptions): Promise<string> {
    const { plural, namespaced } = await this.discovery.resolve(kind, options);
    return collectionPath({
      apiVersion: kind.apiVersion,
      plural,
      namespace: namespaced ? namespace : undefined,
    });
  }

  /** Ends every request and stream. The client cannot be used again. */
  close(): void {
    this.transport.close();
  }

  async #readPages<T extends KubeObject>(
    kind: Kind,
    options: ListOptions<T>,
    pageSize: number | undefined,
  ): Promise<Snapshot<T>> {
    const { allowance } = this.transport;
    const subject = `the list of ${kind.kind}`;
    const began = performance.now();
    const holding = new Holding(allowance);
    const { labelSelector, fieldSelector, transform = (object: T): T => object } = options;
    const items: T[] = [];
    let next: PageRequest = { labelSelector, fieldSelector, limit: pageSize };
    if (options.fromCache) next.resourceVersion = '0';
    try {
      for (;;) {
        const { page, limit } = await this.#readPage<T>(kind, options, next);
        allowance?.checkList(subject, items.length + (page.items?.length ?? 0), performance.now() - began);
        for (const item of page.items ?? []) {
          // The server leaves these two out of listed items, but not out of watched ones.
          const typed = Object.assign({ apiVersion: kind.apiVersion, kind: kind.kind }, item);
          const kept = transform(this.decode(typed));
          holding.set(items.length, kept);
          items.push(kept);
        }
        allowance?.check(subject);
        if (!page.metadata.continue) return { items, resourceVersion: page.metadata.resourceVersion };
        next = { ...next, limit, continue: page.metadata.continue };
      }
    } finally {
      holding.clear();
    }
  }

  /** Asks for fewer objects while the page is too large, and says how many that came to. */
  async #readPage<T>(
    kind: Kind,
    options: Selection & CallOptions,
    query: PageRequest,
  ): Promise<{ page: Page<T>; limit?: number }> {
    const { limit } = query;
    try {
      const page = await this.#onCollection<Page<T>>(kind, options.namespace, '', { ...options, query });
      return { page, limit };
    } catch (error) {
      if (!(error instanceof ReplyTooLargeError) || !limit || limit === 1) throw error;
      return this.#readPage(kind, options, { ...query, limit: Math.ceil(limit / 10) });
    }
  }

  async #onObject<T extends KubeObject>(ref: ObjectRef, operation: Operation): Promise<T> {
    const name = segment(`${ref.kind} name`, ref.name);
    const suffix = operation.subresource ? `/${name}/${operation.subresource}` : `/${name}`;
    return this.decode(await this.#onCollection<T>(ref, this.#namespaceOr(ref.namespace), suffix, operation));
  }

  async #onCollection<T>(
    kind: Kind,
    namespace: string | undefined,
    suffix: string,
    operation: Operation,
  ): Promise<T> {
    const path = (await this.pathOf(kind, namespace, operation)) + suffix;
    try {
      return await this.request<T>({ ...operation, path });
    } catch (error) {
      if (isApiError(error, 404) && error.reason !== 'NotFound') {
        // The path itself is unknown. If the kind's CRD has gone, this throws the better error.
        this.discovery.forget(kind);
        await this.discovery.resolve(kind, operation);
      }
      throw error;
    }
  }

  #namespaceOr(namespace: string | undefined): string {
    return namespace || this.connection.namespace || 'default';
  }

  #writeQuery({ dryRun, strict, fieldManager = this.#fieldManager }: WriteOptions): Query {
    return {
      fieldManager,
      dryRun: dryRun ? 'All' : undefined,
      fieldValidation: strict ? 'Strict' : undefined,
    };
  }
}

/** The server reads an apply as YAML, which refuses or folds a few characters that JSON leaves bare. */
function jsonAsYaml(object: KubeObject): string {
  return JSON.stringify(object).replace(
    /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
