import { digestOf } from '../base/digest.ts';
import { messageOf } from '../base/errors.ts';
import { type Next, Queue } from '../engine/queue.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { Informer, type InformerOptions } from '../kube/informer.ts';
import { keyOf, type KubeObject, refOf } from '../kube/objects.ts';
import {
  type Claim,
  type KeyHolder,
  type Node,
  type Pod,
  type Service,
  trimKeyHolder,
  trimPod,
  type Volume,
} from './kinds.ts';
import { SIMULATED_LABEL } from './names.ts';

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const MOST_REMEMBERED_EVENTS = 50_000;
const LOG_PAUSE_MS = 1000;

/** The plane as the simulator sees it, and what all its controllers do to it. */
export class Cluster {
  readonly nodes: Informer<Node>;
  /** Those that have a node, ours or not. */
  readonly pods: Informer<Pod>;
  readonly services: Informer<Service>;
  readonly claims: Informer<Claim>;
  readonly volumes: Informer<Volume>;
  readonly secrets: Informer<KeyHolder>;
  readonly configMaps: Informer<KeyHolder>;
  /** For the health check. */
  lastError?: string;
  private readonly informers: Pick<Informer<KubeObject>, 'start'>[] = [];
  private readonly podKeysByNode = new Map<string, Set<string>>();
  private readonly reported = new Set<string>();
  private readonly listed: Promise<void>;
  private onListed = (): void => {};
  private loggedAt = 0;

  constructor(
    readonly client: KubeClient,
    private readonly signal: AbortSignal,
  ) {
    this.nodes = this.watch('Node', { labelSelector: SIMULATED_LABEL });
    this.pods = this.watch('Pod', { fieldSelector: 'spec.nodeName!=', transform: trimPod, pageSize: 250 });
    this.services = this.watch('Service');
    this.claims = this.watch('PersistentVolumeClaim');
    this.volumes = this.watch('PersistentVolume');
    this.secrets = this.watch('Secret', { transform: trimKeyHolder, pageSize: 50 });
    this.configMaps = this.watch('ConfigMap', { transform: trimKeyHolder, pageSize: 50 });
    this.listed = new Promise((resolve) => (this.onListed = resolve));
    this.pods.onChange(({ previous, current }) => {
      if (previous) this.podKeysOn(previous.spec.nodeName).delete(keyOf(previous.metadata));
      if (current) this.podKeysOn(current.spec.nodeName).add(keyOf(current.metadata));
    });
  }

  /** Call it once the controllers have their handlers. Their queues wait for it. */
  async start(): Promise<void> {
    await Promise.all(this.informers.map((informer) => informer.start(this.signal)));
    this.onListed();
  }

  podKeysOn(node = ''): Set<string> {
    const keys = this.podKeysByNode.get(node) ?? new Set();
    this.podKeysByNode.set(node, keys);
    return keys;
  }

  podsOn(node: string): Pod[] {
    return [...this.podKeysOn(node)].flatMap((key) => this.pods.get(key) ?? []);
  }

  /** A queue that gets the key of each object of the informer that changes. */
  control<T extends KubeObject>(
    informer: Informer<T> | undefined,
    workers: number,
    work: (key: string) => Promise<Next | void>,
  ): Queue {
    const queue = new Queue({
      workers,
      signal: this.signal,
      work: async (key) => {
        await this.listed;
        return (await work(key)) ?? {};
      },
      onError: (key, error) => {
        // Someone else wrote first, and the next try starts from that.
        if (!isApiError(error, 404, 409)) this.log(`${key}: ${messageOf(error)}`);
      },
    });
    informer?.onChange(({ previous, current = previous }) => current && queue.add(keyOf(current.metadata)));
    return queue;
  }

  /** Only if nobody has written the object since. Fields that `status` lacks stay. */
  async setStatus<T extends KubeObject & { status: object }>(
    informer: Informer<T>,
    object: T,
    status: T['status'],
  ): Promise<T> {
    const { namespace, name, resourceVersion } = object.metadata;
    const { metadata } = await this.client.request<KubeObject>({
      method: 'PATCH',
      path: `${await this.client.pathOf(object, namespace)}/${name}/status`,
      contentType: 'application/merge-patch+json',
      accept: METADATA_ONLY,
      body: { metadata: { resourceVersion }, status },
    });
    const written = {
      ...object,
      metadata: { ...object.metadata, resourceVersion: metadata.resourceVersion },
      status: { ...object.status, ...status },
    };
    informer.remember(written);
    return written;
  }

  /** One Event for an object and a message, also across restarts, since its name follows from them. */
  async warn(subject: KubeObject, reason: string, message: string): Promise<void> {
    const { name, uid, namespace = 'default' } = subject.metadata;
    const id = digestOf([uid, reason, message]).slice(0, 16);
    if (this.reported.has(id)) return;
    if (this.reported.size >= MOST_REMEMBERED_EVENTS) this.reported.clear();
    this.reported.add(id);
    const now = new Date().toISOString();
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace, name: `${name.slice(0, 200).replace(/\W+$/, '')}.${id}` },
      involvedObject: { ...refOf(subject), uid },
      source: { component: 'planeyard-simulator' },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
      type: 'Warning',
      reason,
      message,
    };
    await this.client.create(event).catch((error: unknown) => {
      if (!isApiError(error)) this.reported.delete(id);
    });
  }

  /** While the API server is away, every node and pod would have a line. */
  private log(message: string): void {
    this.lastError = message;
    if (Date.now() < this.loggedAt + LOG_PAUSE_MS) return;
    this.loggedAt = Date.now();
    process.stderr.write(`${new Date().toISOString()} ${message}\n`);
  }

  private watch<T extends KubeObject>(kind: string, options: InformerOptions<T> = {}): Informer<T> {
    const onError = (error: Error): void => this.log(`watching ${kind}: ${error.message}`);
    const informer = new Informer<T>(this.client, { apiVersion: 'v1', kind }, { ...options, onError });
    this.informers.push(informer);
    return informer;
  }
}
