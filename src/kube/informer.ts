import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../base/errors.ts';
import { isApiError } from './api-error.ts';
import type { KubeClient, Selection } from './client.ts';
import { LimitError } from './limits.ts';
import { type Change, ObjectCache } from './object-cache.ts';
import type { Kind, KubeObject } from './objects.ts';
import { watch } from './watch.ts';

export interface InformerOptions<T> extends Selection {
  /** Trims an object before it is kept; the default drops managedFields. It must keep name, UID and version. */
  transform?: (object: T) => T;
  /** Hears of failed lists and watches, which are tried again, and of handlers that throw. */
  onError?: (error: Error) => void;
  /** A watch that is silent for this long counts as frozen. */
  idleTimeoutMs?: number;
  pageSize?: number;
  /** As for a list. The watch makes up for one that is behind. */
  fromCache?: boolean;
  /** Saves memory where there are many objects, and they are read by key. */
  packed?: boolean;
}

const IDLE_TIMEOUT_MS = 90_000;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 5000;
/** A watch that lasted this long worked, however it ended. */
const HEALTHY_WATCH_MS = 500;
/** After a limit was passed, a new watch must keep within the limits for this long, or to its end. */
const PROBATION_MS = 10_000;

export function withoutManagedFields<T extends KubeObject>(object: T): T {
  const { managedFields: _, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** Keeps a copy of the objects of one kind up to date, and says when one changes. */
export class Informer<T extends KubeObject> {
  readonly #cache: ObjectCache<T>;
  readonly #handlers: ((change: Change<T>) => void)[] = [];
  readonly #transform: (object: T) => T;
  #listed?: Promise<void>;
  /** Reads throw it, so that nobody acts on a copy that cannot be kept up to date. */
  #overLimit?: LimitError;

  constructor(
    private readonly client: KubeClient,
    private readonly kind: Kind,
    private readonly options: InformerOptions<T> = {},
  ) {
    this.#cache = new ObjectCache(options.packed, client.transport.allowance);
    this.#transform = options.transform ?? withoutManagedFields;
  }

  /** Resolves after the first list, or rejects if aborted before it. Runs until the first caller's signal aborts. */
  start(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    this.#listed ??= new Promise((resolve, reject) => {
      this.#run(signal, resolve)
        .finally(() => this.#cache.release())
        .then(() => reject(signal.reason), reject);
    });
    return this.#listed;
  }

  /** By `keyOf`. */
  get(key: string): T | undefined {
    if (this.#overLimit) throw this.#overLimit;
    return this.#cache.get(key);
  }

  list(): T[] {
    if (this.#overLimit) throw this.#overLimit;
    return this.#cache.list();
  }

  /** The first list fires it too, so add handlers before `start`. */
  onChange(handler: (change: Change<T>) => void): void {
    this.#handlers.push(handler);
  }

  /**
   * Takes the reply to our own write, so that the next read is not stale. Handlers fire when its event comes.
   * Selectors are not checked: an object outside them stays until the watch has passed its version.
   */
  remember(object: T): void {
    const { namespace } = object.metadata;
    if (namespace && this.options.namespace && namespace !== this.options.namespace) return;
    this.#cache.remember(this.#transform(object));
  }

  async #run(signal: AbortSignal, onListed: () => void): Promise<void> {
    let mustList = true;
    let backoffMs = FIRST_BACKOFF_MS;
    while (!signal.aborted) {
      let watchBegan = Infinity;
      try {
        if (mustList) await this.#list(signal);
        mustList = false;
        onListed();
        watchBegan = performance.now();
        await this.#watch(signal);
      } catch (error) {
        if (signal.aborted) return;
        // After a network failure our version still holds. After the server's refusal it may not.
        if (isApiError(error) && error.code !== 429) mustList = true;
        if (error instanceof LimitError) {
          this.#overLimit = error;
          this.#announce(this.#cache.clear());
          mustList = true;
          watchBegan = Infinity;
        }
        if (!isApiError(error, 410)) this.#report(error);
      }
      if (performance.now() - watchBegan >= HEALTHY_WATCH_MS) {
        backoffMs = FIRST_BACKOFF_MS;
      } else {
        await delay(backoffMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => {});
        backoffMs = Math.min(backoffMs * 2, MAX_BACKOFF_MS);
      }
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const options = { ...this.options, transform: this.#transform, signal };
    this.#announce(this.#cache.replace(await this.client.snapshot<T>(this.kind, options)));
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { idleTimeoutMs = IDLE_TIMEOUT_MS } = this.options;
    const options = { ...this.options, idleTimeoutMs, resourceVersion: this.#cache.version, signal };
    const probation = this.#overLimit && setTimeout(() => (this.#overLimit = undefined), PROBATION_MS);
    try {
      for await (const { type, object } of watch<T>(this.client, this.kind, options)) {
        if (signal.aborted) return;
        this.#announce(
          this.#cache.observe({ type, object: type === 'BOOKMARK' ? object : this.#transform(object) }),
        );
        this.client.transport.allowance?.check(`the watch on ${this.kind.kind}`);
      }
      this.#overLimit = undefined;
    } finally {
      clearTimeout(probation);
    }
  }

  #announce(changes: Change<T>[]): void {
    for (const change of changes) {
      for (const handler of this.#handlers) {
        try {
          handler(change);
        } catch (error) {
          this.#report(error);
        }
      }
    }
  }

  #report(error: unknown): void {
    this.options.onError?.(error instanceof Error ? error : new Error(messageOf(error)));
  }
}
