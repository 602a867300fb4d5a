import { digestOf } from '../../base/digest.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import type { Informer, InformerOptions } from '../../kube/informer.ts';
import {
  describeRef,
  keyOf,
  type Kind,
  type KubeObject,
  type Manifest,
  type ObjectRef,
  refOf,
} from '../../kube/objects.ts';
import { Stalled } from '../errors.ts';
import type { PartScope } from '../graph.ts';
import type { Item } from '../ledger.ts';
import { stillThere } from '../removal.ts';
import { inheritFields } from './adoption.ts';
import { blockersOf } from './blockers.ts';
import { covers } from './drift.ts';
import { endNamespace } from './namespace-end.ts';
import { type OwnedObjects, startInformer } from './owned-objects.ts';
import { type ObjectTarget, OWNER_LABEL, type WriteOptions } from './target.ts';

/** A digest of what we last applied, which shows a field that the spec has dropped. */
const APPLIED_ANNOTATION = 'planeyard.dev/applied';

export interface Owner {
  id: string;
  wake: () => void;
  /** Whether an object that exists without our label may be taken over. */
  adopts?: (object: KubeObject) => boolean | Promise<boolean>;
  /** Labels that its API puts on what it makes, besides ours. */
  labels?: (object: KubeObject) => Record<string, string>;
  /** Sees the connection to each cluster that a Secret leads to, and may amend it or throw. */
  vet?: (connection: Connection) => Connection;
}

/** With the label and the annotation that an apply gives it. */
export function marked(object: Manifest, id: string): Manifest {
  return withMetadata(object, { [OWNER_LABEL]: id }, { [APPLIED_ANNOTATION]: digestOf(object) });
}

function withMetadata(
  object: Manifest,
  labels: Record<string, string>,
  annotations?: Record<string, string>,
): Manifest {
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  };
}

type Claims = Pick<PartScope, 'own'>;

/** One resource's view of one cluster. */
export class ClusterTarget implements ObjectTarget {
  readonly client: KubeClient;
  private readonly unsubscribe: () => void;
  private readonly watches = new Map<
    string,
    { informer: Promise<Informer<KubeObject>>; stop: AbortController }
  >();
  /** Others' objects that are watched until they make way. Another part may watch an object of ours, and must go on. */
  private readonly inTheWay = new Set<string>();
  /** What the server made of our last write, where that looks like drift: `1000m` as `1`, or another's item in a list. */
  private readonly rewritten = new Map<string, string>();
  /** Saves comparing a large manifest that is kept from one reconcile to the next, such as a CRD, with an unchanged object. */
  private readonly matched = new WeakMap<Manifest, string | undefined>();

  constructor(
    readonly name: string,
    private readonly objects: OwnedObjects,
    private readonly owner: Owner,
  ) {
    this.client = objects.client;
    this.unsubscribe = objects.subscribe(owner.id, owner.wake);
  }

  async read<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    const cached = (await this.objects.informer(ref)).get(keyOf(ref)) as T | undefined;
    return cached ?? this.client.get<T>(ref);
  }

  /** The objects of a kind that carry this resource's label, such as the pods of its workloads. */
  async listOwned<T extends KubeObject>(kind: Kind, namespace: string): Promise<T[]> {
    // Anyone can copy a label onto an object of their own namespace.
    return (await this.objects.list<T>(kind, this.owner.id)).filter(
      ({ metadata }) => metadata.namespace === namespace,
    );
  }

  async watch<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    const only = { namespace: ref.namespace, fieldSelector: `metadata.name=${ref.name}` };
    return (await this.informerOf(ref, only)).get(keyOf(ref)) as T | undefined;
  }

  /** Every object of a kind, whoever made it, as `trim` leaves it. Each change wakes the owner. */
  async watchAll<T extends KubeObject>(
    kind: Kind,
    trim: (object: T) => T,
    labelSelector?: string,
  ): Promise<T[]> {
    const transform = (object: KubeObject): KubeObject => trim(object as T);
    return (
      await this.informerOf({ ...kind, name: `*${labelSelector ?? ''}` }, { transform, labelSelector })
    ).list() as T[];
  }

  unwatch(ref: ObjectRef): void {
    this.watches.get(describeRef(ref))?.stop.abort();
    this.watches.delete(describeRef(ref));
  }

  async apply<T extends KubeObject>(scope: Claims, object: Manifest, options?: WriteOptions): Promise<T> {
    const ref = refOf(object);
    const stored = await this.claim<T>(scope, ref, options);
    if (stored && this.matched.get(object) === stored.metadata.resourceVersion) return stored;
    const wanted = this.labelled(marked(object, this.owner.id));
    if (
      stored &&
      (covers(stored, wanted) || this.rewritten.get(describeRef(ref)) === contentDigest(stored, wanted))
    ) {
      this.matched.set(object, stored.metadata.resourceVersion);
      return stored;
    }
    if (stored && !this.isOurs(stored)) await inheritFields(this.client, ref);
    const applied = await this.write(ref, () => this.client.apply<T>(wanted, { force: true }));
    if (!covers(applied, wanted)) this.rewritten.set(describeRef(ref), contentDigest(applied, wanted));
    return applied;
  }

  async ensure<T extends KubeObject>(
    scope: Claims,
    ref: ObjectRef,
    make: () => Promise<Manifest>,
    options?: WriteOptions,
  ): Promise<T> {
    const stored = await this.claim<T>(scope, ref, options);
    if (stored) return this.isOurs(stored) ? stored : this.label<T>(ref);
    const wanted = this.labelled(await make());
    return this.write(ref, () => this.client.create<T>(wanted));
  }

  async provide(ref: ObjectRef): Promise<void> {
    if (await this.client.get(ref)) return;
    const { apiVersion, kind, ...metadata } = ref;
    await this.client.create({ apiVersion, kind, metadata }).catch((error: unknown) => {
      if (!isApiError(error, 409)) throw error;
    });
  }

  /** Applies an object that bears our label already, for a caller that keeps its own account of it. */
  overwrite(object: Manifest, fieldManager: string): Promise<Manifest> {
    return this.write(refOf(object), () =>
      this.client.apply<Manifest>(object, { force: true, fieldManager }),
    );
  }

  /** Takes an object over as it is. */
  label<T extends KubeObject>(ref: ObjectRef): Promise<T> {
    const patch = { metadata: { labels: { [OWNER_LABEL]: this.owner.id } } };
    return this.write(ref, () => this.client.patch<T>(ref, patch));
  }

  async remove(item: Item): Promise<void> {
    const ref = {
      apiVersion: item.apiVersion ?? 'v1',
      kind: item.kind,
      namespace: item.namespace,
      name: item.name,
    };
    if (!(await this.client.discovery.serves(ref))) return;
    const stored = await this.read(ref);
    if (!stored || !this.isOurs(stored)) return;
    // A workload counts as gone only when its pods are.
    const propagation = /^(apps|batch)\//.test(ref.apiVersion) ? 'Foreground' : 'Background';
    let lingering = stored.metadata.deletionTimestamp
      ? stored
      : await this.client.delete(ref, { uid: stored.metadata.uid, propagation });
    if (lingering && ref.kind === 'Namespace' && this.objects.hasOneServer)
      lingering = await endNamespace(this.client, lingering);
    if (lingering) throw stillThere(item, `is being deleted${await blockersOf(this.client, lingering)}`);
  }

  close(): void {
    this.unsubscribe();
    for (const { stop } of this.watches.values()) stop.abort();
  }

  async mayAdopt(object: KubeObject): Promise<boolean> {
    return (await this.owner.adopts?.(object)) ?? false;
  }

  private informerOf(ref: ObjectRef, options: InformerOptions<KubeObject>): Promise<Informer<KubeObject>> {
    let watch = this.watches.get(describeRef(ref));
    if (!watch) {
      const stop = new AbortController();
      watch = { stop, informer: startInformer(this.client, ref, options, stop.signal, this.owner.wake) };
      this.watches.set(describeRef(ref), watch);
      watch.informer.catch(() => this.unwatch(ref));
    }
    return watch.informer;
  }

  private isOurs(object: KubeObject): boolean {
    return object.metadata.labels?.[OWNER_LABEL] === this.owner.id;
  }

  private async claim<T extends KubeObject>(
    scope: Claims,
    ref: ObjectRef,
    options?: WriteOptions,
  ): Promise<T | undefined> {
    const stored = await this.read<T>(ref);
    if (stored && !this.isOurs(stored) && !(await this.mayAdopt(stored))) {
      this.inTheWay.add(describeRef(ref));
      await this.watch(ref);
      throw new Stalled(
        'NotOurs',
        `${describeRef(ref)} exists and was not made for this resource, so it is left alone. Delete it, or use another name.`,
      );
    }
    if (this.inTheWay.delete(describeRef(ref))) this.unwatch(ref);
    await scope.own({ target: this.name, ...ref, ...options });
    return stored;
  }

  private labelled(object: Manifest): Manifest {
    return withMetadata(object, { ...this.owner.labels?.(object), [OWNER_LABEL]: this.owner.id });
  }

  private async write<T extends KubeObject>(ref: ObjectRef, send: () => Promise<T>): Promise<T> {
    try {
      const written = await send();
      await this.objects.wrote(written);
      return written;
    } catch (error) {
      // An apply that does not fit the schema gets a 500.
      const isMisfit =
        isApiError(error, 500) && error.message.includes('failed to create typed patch object');
      if (isMisfit || isApiError(error, 400, 422)) {
        throw new Stalled('Invalid', `${describeRef(ref)} was refused: ${error.message}`, { cause: error });
      }
      throw error;
    }
  }
}

function contentDigest(stored: KubeObject, wanted: Manifest): string {
  const { uid, labels, annotations } = stored.metadata;
  return digestOf([wanted, { ...stored, metadata: { uid, labels, annotations }, status: undefined }]);
}
