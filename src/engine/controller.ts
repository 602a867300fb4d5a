import type { Logger } from 'pino';
import { sameJson } from '../base/digest.ts';
import { messageOf } from '../base/errors.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { keyOf } from '../kube/objects.ts';
import { recordEvent } from './events.ts';
import type { Handler, ResourceEnvironment } from './handler.ts';
import type { Managed } from './managed.ts';
import type { PartState } from './part-state.ts';
import { type Next, Queue } from './queue.ts';
import { newId, reconcile } from './reconcile.ts';
import { ResourceWriter } from './resource-writer.ts';

/** A listener to the stream of part states. */
export interface Observer {
  onPart(kind: string, key: string, state: PartState, seconds: number): void;
  onPass(kind: string, outcome: 'done' | 'retry', seconds: number): void;
}

export interface ControllerOptions {
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
  observer?: Observer;
}

/** A controller, whatever its kind. */
export interface RunningController {
  readonly kind: string;
  readonly queueDepth: number;
  resources(): Managed[];
  /** Returns once every resource that exists has had a pass, so that no status is left over from an earlier run. */
  start(): Promise<void>;
  /** Returns once the passes that the signal cut short have ended. */
  stopped(): Promise<void>;
}

// Workers only wait for the network, so many are cheap, and a slow cluster holds up no other.
const WORKERS = 32;

/** Watches one kind and gives each resource a pass whenever it, or something that it owns, changes. */
export class Controller<
  Resource extends Managed,
  Environment extends ResourceEnvironment,
> implements RunningController {
  readonly kind: string;
  private readonly log: Logger;
  private readonly informer: Informer<Resource>;
  private readonly queue: Queue;
  private readonly environments = new Map<string, { uid?: string; id: string; env: Environment }>();
  private readonly awaitingFirstPass = new Map<string, () => void>();

  constructor(
    private readonly handler: Handler<Resource, Environment>,
    private readonly options: ControllerOptions,
  ) {
    this.kind = handler.kind.kind;
    this.log = options.log.child({ kind: this.kind });
    this.informer = new Informer(options.client, handler.kind, {
      onError: (error) => this.log.warn({ error: messageOf(error) }, 'watch failed'),
    });
    this.queue = new Queue({
      workers: WORKERS,
      signal: options.signal,
      work: (key) => this.pass(key),
      onError: (key, error) => {
        // A conflict, or a resource that went during its pass, is routine.
        this.log[isApiError(error, 404, 409) ? 'debug' : 'error'](
          { key, error: messageOf(error) },
          'pass failed',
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

  async start(): Promise<void> {
    await this.informer.start(this.options.signal);
    this.informer.onChange(({ current, previous }) => {
      const changed = current ?? previous;
      if (changed && !sameJson(inputsOf(current), inputsOf(previous)))
        this.queue.add(keyOf(changed.metadata));
    });
    await Promise.all(
      this.resources().map(({ metadata }) => {
        this.queue.add(keyOf(metadata));
        return new Promise<void>((resolve) => this.awaitingFirstPass.set(keyOf(metadata), resolve));
      }),
    );
  }

  async stopped(): Promise<void> {
    await this.queue.drained();
    for (const key of this.environments.keys()) this.closeEnvironment(key);
  }

  private async pass(key: string): Promise<Next> {
    const began = performance.now();
    let next: Next = { retry: true };
    try {
      next = await this.reconcile(key);
      return next;
    } finally {
      this.options.observer?.onPass(
        this.kind,
        next.retry ? 'retry' : 'done',
        (performance.now() - began) / 1000,
      );
      this.awaitingFirstPass.get(key)?.();
      this.awaitingFirstPass.delete(key);
    }
  }

  private async reconcile(key: string): Promise<Next> {
    const { client, signal, observer } = this.options;
    const resource = this.informer.get(key);
    if (!resource) {
      this.closeEnvironment(key);
      return {};
    }
    const before = new Map(resource.status?.parts?.map((part) => [part.name, part]));
    return reconcile({
      handler: this.handler,
      resource,
      signal,
      writer: new ResourceWriter(client, this.informer, resource),
      environment: (id) => this.environmentOf(key, resource, id),
      proposedId: () => this.openFor(key, resource)?.id ?? newId(),
      onPart: (state, seconds) => {
        observer?.onPart(this.kind, key, state, seconds);
        if (state.state === 'Blocked' || sameJson(state, before.get(state.name))) return;
        this.log.info({ key, part: state.name, state: state.state, detail: state.message }, 'part changed');
      },
      onEvent: (event) => {
        recordEvent(client, resource, event).catch((error: unknown) => {
          this.log.warn({ key, error: messageOf(error) }, 'event not recorded');
        });
      },
    });
  }

  private openFor(key: string, resource: Resource): { id: string; env: Environment } | undefined {
    const open = this.environments.get(key);
    return open?.uid === resource.metadata.uid ? open : undefined;
  }

  private environmentOf(key: string, resource: Resource, id: string): Environment {
    const open = this.openFor(key, resource);
    if (open?.id === id) return open.env;
    this.closeEnvironment(key);
    const env = this.handler.open(resource, id, () => this.queue.add(key));
    this.environments.set(key, { uid: resource.metadata.uid, id, env });
    return env;
  }

  private closeEnvironment(key: string): void {
    this.environments.get(key)?.env.close();
    this.environments.delete(key);
  }
}

/** What a pass depends on. Our own status writes leave it unchanged, and so cannot defeat the backoff. */
function inputsOf(resource: Managed | undefined): unknown {
  if (!resource) return undefined;
  const { uid, generation, labels, annotations, finalizers, deletionTimestamp } = resource.metadata;
  return { uid, generation, labels, annotations, finalizers, deletionTimestamp };
}
