import type { KubeClient } from '../../kube/client.ts';
import { Informer, type InformerOptions, withoutManagedFields } from '../../kube/informer.ts';
import { keyOf, type Kind, type KubeObject } from '../../kube/objects.ts';
import { OWNER_LABEL } from './target.ts';

/** Starts an informer, and fails with its first error where `start` alone would keep a reconcile waiting. */
export function startInformer(
  client: KubeClient,
  kind: Kind,
  options: InformerOptions<KubeObject>,
  signal: AbortSignal,
  onChange: (change: { current?: KubeObject; previous?: KubeObject }) => void,
): Promise<Informer<KubeObject>> {
  const failed = new AbortController();
  return new Promise((resolve, reject) => {
    let listed = false;
    const informer = new Informer<KubeObject>(client, kind, {
      ...options,
      onError: (error) => {
        if (listed) return options.onError?.(error);
        reject(error);
        failed.abort();
      },
    });
    informer.onChange(onChange);
    informer.start(AbortSignal.any([signal, failed.signal])).then(() => {
      listed = true;
      resolve(informer);
    }, reject);
  });
}

/** We apply no pod, so its spec is never compared, and this is all that is read of it. */
function trimPod(pod: KubeObject): KubeObject {
  const { nodeName, containers } =
    (pod as { spec?: { nodeName?: string; containers?: Record<string, unknown>[] } }).spec ?? {};
  const spec = { nodeName, containers: containers?.map(({ name, image }) => ({ name, image })) };
  return withoutManagedFields({ ...pod, spec });
}

interface KindCache {
  informer: Informer<KubeObject>;
  keysByOwner: Map<string, Set<string>>;
  /** The version that we last wrote of each object whose watch event has not come yet. */
  awaitedEchoes: Map<string, string | undefined>;
}

/** A cache of the objects that carry our label in one cluster, shared by all resources. A kind is watched from its first use. */
export class OwnedObjects {
  /** Whether the cluster is known to have only one API server, as the local host has. */
  hasOneServer = false;
  private readonly kinds = new Map<string, Promise<KindCache>>();
  private readonly wakers = new Map<string, Set<() => void>>();

  constructor(
    readonly client: KubeClient,
    private readonly signal: AbortSignal,
    private readonly onError?: (error: unknown) => void,
    /** For a cache that serves one resource, so that others' objects do not count towards its limits. */
    private readonly onlyOwner?: string,
  ) {}

  /** Calls `wake` when an object of this owner changes. Returns the way to stop. */
  subscribe(owner: string, wake: () => void): () => void {
    const wakers = this.wakers.get(owner) ?? new Set();
    this.wakers.set(owner, wakers.add(wake));
    return () => {
      wakers.delete(wake);
      if (wakers.size === 0) this.wakers.delete(owner);
    };
  }

  async informer(kind: Kind): Promise<Informer<KubeObject>> {
    return (await this.cacheOf(kind)).informer;
  }

  /** The reconcile that wrote an object has seen the result, so the event for that write wakes nobody. */
  async wrote(object: KubeObject): Promise<void> {
    if (this.onlyOwner && object.metadata.labels?.[OWNER_LABEL] !== this.onlyOwner) return;
    const { informer, awaitedEchoes } = await this.cacheOf(object);
    const { resourceVersion } = object.metadata;
    const key = keyOf(object.metadata);
    if (informer.get(key)?.metadata.resourceVersion !== resourceVersion)
      awaitedEchoes.set(key, resourceVersion);
    informer.remember(object);
  }

  async list<T extends KubeObject>(kind: Kind, owner: string): Promise<T[]> {
    const { informer, keysByOwner } = await this.cacheOf(kind);
    return [...(keysByOwner.get(owner) ?? [])].flatMap((key) => (informer.get(key) as T | undefined) ?? []);
  }

  private cacheOf({ apiVersion, kind }: Kind): Promise<KindCache> {
    const name = `${apiVersion} ${kind}`;
    let cache = this.kinds.get(name);
    if (!cache) {
      cache = this.watch({ apiVersion, kind });
      this.kinds.set(name, cache);
      cache.catch(() => this.kinds.delete(name));
    }
    return cache;
  }

  private async watch(kind: Kind): Promise<KindCache> {
    const keysByOwner = new Map<string, Set<string>>();
    const awaitedEchoes = new Map<string, string | undefined>();
    let listed = false;
    const index = (object: KubeObject | undefined, action: 'add' | 'delete', isNews: boolean): void => {
      const owner = object?.metadata.labels?.[OWNER_LABEL];
      if (!object || owner === undefined) return;
      const keys = keysByOwner.get(owner) ?? new Set();
      keys[action](keyOf(object.metadata));
      if (keys.size > 0) keysByOwner.set(owner, keys);
      else keysByOwner.delete(owner);
      if (listed && isNews) this.wakers.get(owner)?.forEach((wake) => wake());
    };
    const transform = kind.kind === 'Pod' ? trimPod : undefined;
    const labelSelector = this.onlyOwner ? `${OWNER_LABEL}=${this.onlyOwner}` : OWNER_LABEL;
    const options = { labelSelector, onError: this.onError, transform, packed: true };
    const informer = await startInformer(this.client, kind, options, this.signal, ({ current, previous }) => {
      const key = keyOf((current ?? previous)?.metadata ?? { name: '' });
      const isNews = !current || awaitedEchoes.get(key) !== current.metadata.resourceVersion;
      awaitedEchoes.delete(key);
      index(previous, 'delete', isNews);
      index(current, 'add', isNews);
    });
    listed = true;
    return { informer, keysByOwner, awaitedEchoes };
  }
}
