import type { Logger } from 'pino';
import { sameJson } from '../base/digest.ts';
import { messageOf } from '../base/errors.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { keyOf, type Kind } from '../kube/objects.ts';
import type { Holds } from './holds.ts';
import { type EventText, recordEvent } from './events.ts';
import type { Handler, ResourceEnvironment } from './handler.ts';
import type { Managed } from './managed.ts';
import type { PartState } from './part-state.ts';
import { type Next, Queue } from './queue.ts';
import { newId, reconcile, resyncPeriodMs } from './reconcile.ts';
import { ResourceWriter } from './resource-writer.ts';

/** A listener to the stream of part states. */
export interface Observer {
  onPart(kind: string, key: string, state: PartState, seconds: number): void;
  onReconcile(kind: string, outcome: 'done' | 'retry', seconds: number): void;
  /** For a counter that only one API has. */
  count(counter: { name: string; help: string }, labels: Record<string, string>, amount?: number): void;
}

export interface ControllerOptions {
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
  observer?: Observer;
  deletionHolds?: Holds<Managed>;
}

/** A controller, whatever its kind. */
export interface RunningController {
  readonly kind: string;
  readonly queueDepth: number;
  resources(): Managed[];
  /** Returns once every resource that exists has had a reconcile, so that no status is left over from an earlier run. */
  start(): Promise<void>;
  /** Returns once the reconciles that the signal cut short have ended. */
  stopped(): Promise<void>;
}

// Workers only wait for the network, so many are cheap, and a slow cluster holds up no other.
const WORKERS = 32;

/** Watches one kind and gives each resource a reconcile whenever it changes or is woken. */
export abstract class KindController<Resource extends Managed> implements RunningController {
  readonly kind: string;
  protected readonly informer: Informer<Resource>;
  private readonly log: Logger;
  private readonly queue: Queue;
  private readonly awaitingFirstReconcile = new Map<string, () => void>();
  private readonly reconciles = new Map<string, Promise<unknown>>();
  private readonly listeners = new Set<(resource: Resource, previous?: Resource) => void>();

  constructor(
    kind: Kind,
    protected readonly options: ControllerOptions,
  ) {
    this.kind = kind.kind;
    this.log = options.log.child({ kind: this.kind });
    this.informer = new Informer(options.client, kind, {
      onError: (error) => this.log.warn({ error: messageOf(error) }, 'watch failed'),
    });
    this.queue = new Queue({
      workers: WORKERS,
      signal: options.signal,
      work: (key) => {
        const running = this.reconcileKey(key).finally(() => this.reconciles.delete(key));
        this.reconciles.set(key, running);
        return running;
      },
      onError: (key, error) => {
        // A conflict, or a resource that went during its reconcile, is routine.
        this.log[isApiError(error, 404, 409) ? 'debug' : 'error'](
          { key, error: messageOf(error) },
          'reconcile failed',
        );
      },
    });
  }

  get queueDepth(): number {
    return this.queue.depth;
  }

  resources(): Resource[] {
    return this.informer.list();
  }

  /** Resolves once `resources` has them all. */
  get synced(): Promise<void> {
    return this.informer.start(this.options.signal);
  }

  /** Hears of every change, of status too, and of one that has gone. Returns the way to stop. */
  onChange(listener: (resource: Resource, previous?: Resource) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Marks a resource, if it is still as the caller saw it. Returns it once no reconcile can be unaware of the mark. */
  async withdraw(resource: Resource, metadata: object): Promise<Resource> {
    const key = keyOf(resource.metadata);
    const writer = this.writerOf(resource);
    await writer.amend({ metadata });
    await Promise.allSettled([this.reconciles.get(key)]);
    this.forget(key);
    return this.informer.get(key) ?? writer.resource;
  }

  async start(): Promise<void> {
    await this.synced;
    this.informer.onChange(({ current, previous }) => {
      const changed = current ?? previous;
      if (!changed) return;
      const lostStatus = previous?.status?.record !== undefined && current?.status?.record === undefined;
      if (lostStatus || !sameJson(inputsOf(current), inputsOf(previous)))
        this.queue.add(keyOf(changed.metadata));
      for (const listener of this.listeners) listener(changed, previous);
    });
    await Promise.all(
      this.resources().map(({ metadata }) => {
        this.queue.add(keyOf(metadata));
        return new Promise<void>((resolve) => this.awaitingFirstReconcile.set(keyOf(metadata), resolve));
      }),
    );
  }

  async stopped(): Promise<void> {
    await this.queue.drained();
    for (const { metadata } of this.resources()) this.forget(keyOf(metadata));
  }

  protected abstract reconcile(key: string, resource: Resource): Promise<Next>;

  /** The resource has gone, or the controller has stopped. */
  protected abstract forget(key: string): void;

  protected wake(key: string): void {
    this.queue.add(key);
  }

  protected writerOf(resource: Resource): ResourceWriter<Resource> {
    return new ResourceWriter(this.options.client, this.informer, resource);
  }

  /** `resource` is as the reconcile found it. */
  protected notePart(key: string, resource: Resource, state: PartState, seconds: number): void {
    this.options.observer?.onPart(this.kind, key, state, seconds);
    const before = resource.status?.parts?.find(({ name }) => name === state.name);
    if (state.state === 'Blocked' || sameJson(state, before)) return;
    this.log.info({ key, part: state.name, state: state.state, detail: state.message }, 'part changed');
  }

  protected announce(key: string, resource: Resource, event: EventText): void {
    recordEvent(this.options.client, resource, event).catch((error: unknown) => {
      this.log.warn({ key, error: messageOf(error) }, 'event not recorded');
    });
  }

  private async reconcileKey(key: string): Promise<Next> {
    const began = performance.now();
    let next: Next = { retry: true };
    try {
      const resource = this.informer.get(key);
      if (!resource) this.forget(key);
      next = resource ? await this.reconcile(key, resource) : {};
      return next;
    } finally {
      this.options.observer?.onReconcile(
        this.kind,
        next.retry ? 'retry' : 'done',
        (performance.now() - began) / 1000,
      );
      this.awaitingFirstReconcile.get(key)?.();
      this.awaitingFirstReconcile.delete(key);
    }
  }
}

/** The controller of a kind whose resources are graphs of parts. */
export class Controller<
  Resource extends Managed,
  Environment extends ResourceEnvironment,
> extends KindController<Resource> {
  private readonly environments = new Map<string, { uid?: string; id: string; env: Environment }>();

  constructor(
    private readonly handler: Handler<Resource, Environment>,
    options: ControllerOptions,
  ) {
    super(handler.kind, options);
  }

  override async stopped(): Promise<void> {
    await super.stopped();
    // Those of resources that went after their last reconcile.
    for (const key of this.environments.keys()) this.forget(key);
  }

  protected reconcile(key: string, resource: Resource): Promise<Next> {
    const writer = this.writerOf(resource);
    return reconcile({
      handler: this.handler,
      resource,
      signal: this.options.signal,
      resyncMs: resyncPeriodMs(this.environments.size),
      writer,
      environment: (id) => this.environmentOf(key, writer.resource, id),
      heldBy: () => this.options.deletionHolds?.on(resource.metadata.uid, resource, () => this.wake(key)),
      proposedId: () => this.openFor(key, resource)?.id ?? newId(),
      onPart: (state, seconds) => this.notePart(key, resource, state, seconds),
      onEvent: (event) => this.announce(key, resource, event),
    });
  }

  private openFor(key: string, resource: Resource): { id: string; env: Environment } | undefined {
    const open = this.environments.get(key);
    return open?.uid === resource.metadata.uid ? open : undefined;
  }

  private environmentOf(key: string, resource: Resource, id: string): Environment {
    const open = this.openFor(key, resource);
    if (open?.id === id) return open.env;
    this.forget(key);
    const env = this.handler.open(resource, id, () => this.wake(key));
    this.environments.set(key, { uid: resource.metadata.uid, id, env });
    return env;
  }

  protected forget(key: string): void {
    this.environments.get(key)?.env.close();
    this.environments.delete(key);
  }
}

/** What a reconcile depends on. Our own status writes leave it unchanged, and so cannot defeat the backoff. */
function inputsOf(resource: Managed | undefined): unknown {
  if (!resource) return undefined;
  const { uid, generation, labels, annotations, finalizers, deletionTimestamp } = resource.metadata;
  return { uid, generation, labels, annotations, finalizers, deletionTimestamp };
}
