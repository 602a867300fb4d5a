import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { CATALOG } from '../apis/catalog.ts';
import { KLUSTERLET } from '../apis/ocm/names.ts';
import { messageOf } from '../base/errors.ts';
import { startInformer } from '../engine/targets/owned-objects.ts';
import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { connectionFromSecret } from '../kube/kubeconfig.ts';
import type { KubeObject } from '../kube/objects.ts';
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

type Cached = KubeObject & { row: Row };

function toRow(object: KubeObject): Cached {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, uid, resourceVersion },
    row: rowOf(object),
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

  get isConnected(): boolean {
    return this.host.problem === undefined;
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
          const problem = signal.aborted ? undefined : await this.explain(call, error);
          if (problem !== this.host.problem) this.send({ host: (this.host = { ...this.host, problem }) });
        });
      await delay(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }

  private async explain(call: Call, error: unknown): Promise<string> {
    const isDown = this.place.isLocal && (await localControl(call).wasStopped());
    return isDown ? 'The local host is stopped. Start it with: planeyard up' : messageOf(error);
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
    const refused: HostState['refused'] = [];
    const onChange = ({ current, previous }: { current?: KubeObject; previous?: KubeObject }): void => {
      const { row } = (current ?? previous) as Cached;
      if (current) rows.set(row.key, row);
      else rows.delete(row.key);
      if (this.rows === rows) this.note(row.key);
    };
    const options = { transform: toRow, onError: (error: unknown): void => call.fail(error) };
    const watching = KINDS.map(async (kind) => {
      if (!(await client.discovery.serves(kind, { signal }))) return;
      await startInformer(client, kind, options, signal, onChange).catch((error: unknown) => {
        if (!isApiError(error, 403)) throw error;
        refused.push({ kind: kind.kind, message: error.message });
      });
    });
    await Promise.all(watching);
    this.rows = rows;
    this.host = { ...this.host, isLoaded: true, problem: undefined, refused };
    this.send({ host: this.host, rows: [...rows.values()] });
    signal.throwIfAborted();
    return new Promise((_, reject) =>
      signal.addEventListener('abort', () => reject(signal.reason), { once: true }),
    );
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
