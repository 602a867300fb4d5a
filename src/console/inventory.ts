import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { CATALOG } from '../apis/catalog.ts';
import { KLUSTERLET } from '../apis/ocm/names.ts';
import { messageOf } from '../base/errors.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { withoutManagedFields } from '../kube/informer.ts';
import { connectionFromSecret } from '../kube/kubeconfig.ts';
import type { Kind, KubeObject } from '../kube/objects.ts';
import { Call, type Caller } from '../use-cases/call.ts';
import { clientOf, localControl, openCluster } from '../use-cases/host.ts';
import type { HostState, Row, ToPage } from './protocol.ts';
import { rowOf } from './rows.ts';

const KINDS = CATALOG.flatMap(({ optIn, kinds }) => (optIn ? [] : kinds)).filter(
  ({ kind }) => kind !== KLUSTERLET.kind,
);
/** A plane that starts changes many times a second. */
const BATCH_MS = 100;
const RECONNECT_MS = 1000;
/** Discovery cannot be watched. */
const REDISCOVER_MS = 3000;

/** A start that takes too long becomes a problem, with no change to the resource. */
const REVIEW_MS = 30_000;

type Cached = KubeObject & { row: Row; starting?: KubeObject };

function toRow(object: KubeObject): Cached {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const row = rowOf(object);
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, uid, resourceVersion },
    row,
    starting: row.state === 'Starting' ? withoutManagedFields(object) : undefined,
  };
}

/** The host's resources, from one watch of each kind, for every tab. */
export class Inventory {
  private readonly listeners = new Set<(message: ToPage) => void>();
  private rows = new Map<string, Row>();
  private readonly unsent = new Set<string>();
  private host: HostState;

  constructor(
    private readonly caller: Caller,
    private readonly place: { context: string; isLocal: boolean; flags: string[] },
  ) {
    this.host = { name: place.context, flags: place.flags, isLoaded: false, refused: [] };
  }

  /** Before a use case, which would start a local host that the user has stopped, or is stopping. */
  async requireHost(call: Call): Promise<void> {
    const problem = this.host.problem ?? (await this.stopped(call));
    if (problem) throw new Error(problem);
  }

  /** The listener gets all that there is, and then each change. Returns the way to stop. */
  subscribe(listener: (message: ToPage) => void): () => void {
    listener({ host: this.host, rows: [...this.rows.values()] });
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** After a failure it begins again, with the credentials as they then are. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const call = new Call({ ...this.caller, signal, timeout: undefined });
      await call
        .run(() => this.follow(call))
        .catch(async (error: unknown) => {
          const problem = signal.aborted ? undefined : ((await this.stopped(call)) ?? messageOf(error));
          if (problem !== this.host.problem) this.send({ host: (this.host = { ...this.host, problem }) });
        });
      await delay(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }

  private async stopped(call: Call): Promise<string | undefined> {
    const isDown = this.place.isLocal && (await localControl(call).wasStopped());
    return isDown ? 'The local host is stopped. Start it with: planeyard up' : undefined;
  }

  /** It does not start a local host that was stopped. */
  private async connect(call: Call): Promise<KubeClient> {
    if (!this.place.isLocal) return (await openCluster(call, this.place.context)).client;
    const { kubeconfig } = localControl(call).folder;
    return clientOf(call, connectionFromSecret(await readFile(kubeconfig, 'utf8'), kubeconfig));
  }

  private async follow(call: Call): Promise<never> {
    const { signal } = call;
    const client = await this.connect(call);
    const rows = new Map<string, Row>();
    const starts = new Map<string, KubeObject>();
    const refused: HostState['refused'] = [];
    const onChange = ({ current, previous }: { current?: KubeObject; previous?: KubeObject }): void => {
      const { row, starting } = (current ?? previous) as Cached;
      if (current && starting) starts.set(row.key, starting);
      else starts.delete(row.key);
      if (current) rows.set(row.key, row);
      else rows.delete(row.key);
      if (this.rows === rows) this.note(row.key);
    };
    const watch = async (kind: Kind): Promise<void> => {
      // One who may list and not watch gets a new list every few seconds.
      const onError = (error: unknown): void => {
        if (!isApiError(error, 403)) return call.fail(error);
        if (refused.some((it) => it.kind === kind.kind)) return;
        refused.push({ kind: kind.kind, message: error.message });
        if (this.rows === rows) this.send({ host: this.host });
      };
      const options = { transform: toRow, onError, fromCache: true };
      await startInformer(client, kind, options, signal, onChange).catch(onError);
    };
    // A new local host answers before it has its CRDs, and `init` may add some at any time.
    const watchOnceServed = async (kind: Kind): Promise<void> => {
      do await delay(REDISCOVER_MS, undefined, { signal });
      while (!(await client.discovery.serves(kind, { signal })));
      await watch(kind);
    };
    const watching = KINDS.map(async (kind) => {
      if (await client.discovery.serves(kind, { signal })) await watch(kind);
      else watchOnceServed(kind).catch((error: unknown) => call.fail(error));
    });
    await Promise.all(watching);
    signal.throwIfAborted();
    this.rows = rows;
    this.host = { ...this.host, isLoaded: true, problem: undefined, refused };
    this.send({ host: this.host, rows: [...rows.values()] });
    for (;;) {
      await delay(REVIEW_MS, undefined, { signal });
      for (const current of [...starts.values()].map(toRow)) if (!current.starting) onChange({ current });
    }
  }

  private note(key: string): void {
    if (this.unsent.size === 0) setTimeout(() => this.flush(), BATCH_MS).unref();
    this.unsent.add(key);
  }

  private flush(): void {
    const keys = [...this.unsent];
    this.unsent.clear();
    this.send({
      changed: keys.flatMap((key) => this.rows.get(key) ?? []),
      removed: keys.filter((key) => !this.rows.has(key)),
    });
  }

  private send(message: ToPage): void {
    for (const listener of this.listeners) listener(message);
  }
}
