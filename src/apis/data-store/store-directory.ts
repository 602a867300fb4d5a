import { sameJson } from '../../base/digest.ts';
import { findCondition } from '../../engine/conditions.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Notice } from '../../engine/graph.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { startInformer } from '../../engine/targets/owned-objects.ts';
import type { Informer } from '../../kube/informer.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { Credentials } from '../../parts/credentials.ts';
import type { PlaneEnvironment } from '../../parts/environment.ts';
import { removeTenanciesFrom, type SharedStore, type SharedStores } from '../../plane/stores/shared-store.ts';
import type { Hosting } from '../api-group.ts';
import { type DataStore, quotaBytesOf } from './data-store-schema.ts';
import { DATA_STORE, DEFAULT_STORE, STORE_WARNINGS } from './names.ts';
import { ACCESS_SECRET, accessIn } from './store-access.ts';
import { openStore, type StoreEnvironment } from './store-environment.ts';

/** The DataStores as their tenants see them: one watch for all, and one etcd client for each. */
export class StoreDirectory implements SharedStores {
  private informer?: Promise<Informer<DataStore>>;
  private readonly wakers = new Map<() => void, string[]>();
  private readonly opened = new Map<string, StoreEnvironment>();

  constructor(private readonly hosting: Hosting) {
    hosting.signal.addEventListener('abort', () => this.opened.forEach((env) => env.close()), { once: true });
  }

  /** The plane's environment, now able to remove its tenancy. It stops following its store when it is closed. */
  host(env: PlaneEnvironment): PlaneEnvironment {
    removeTenanciesFrom(this, env);
    return {
      ...env,
      close: () => {
        this.wakers.delete(env.wake);
        env.close();
      },
    };
  }

  /** From now on, a change of one of these stores calls `wake`. */
  follow(stores: string[], wake: () => void): void {
    if (stores.length === 0) this.wakers.delete(wake);
    else this.wakers.set(wake, stores);
  }

  async open(name: string, { firstUse }: { firstUse: boolean }): Promise<SharedStore> {
    const store = (await this.watch()).get(name) ?? (await this.missing(name, firstUse));
    const { problem, version, notices } = viewOf(store);
    const env = store.status?.id === undefined ? undefined : this.environmentOf(name, store.status.id);
    const secret = await env?.targets.host.read<Secret>(secretRef(env.namespace, ACCESS_SECRET));
    if (!env || !secret || version === undefined)
      throw new Waiting('StoreNotReady', problem ?? `waits for Secret ${ACCESS_SECRET} of DataStore ${name}`);
    const files = new Credentials(ACCESS_SECRET, textOfSecret(secret));
    const { servers, ca, signer } = accessIn(files);
    const quota = quotaBytesOf(store.spec);
    return { servers, ca, signer, etcd: env.clients.as('root', files), version, quota, notices, problem };
  }

  private missing(name: string, firstUse: boolean): Promise<DataStore> {
    if (firstUse && name === DEFAULT_STORE) {
      // With no spec, this changes nothing in a store that somebody has just made.
      return this.hosting.client.apply<DataStore>({ ...DATA_STORE, metadata: { name } });
    }
    const fix = firstUse ? 'Create it.' : 'Bring it back with its data.';
    throw new Waiting('StoreMissing', `there is no DataStore ${name}. ${fix}`);
  }

  /** Only for the store's Secret and for its runtime's routes: the store's own controller does the rest. */
  private environmentOf(name: string, id: string): StoreEnvironment {
    const existing = this.opened.get(name);
    if (existing?.id === id) return existing;
    existing?.close();
    const env = openStore(this.hosting, name, { id, wake: () => {} });
    this.opened.set(name, env);
    return env;
  }

  private watch(): Promise<Informer<DataStore>> {
    if (!this.informer) {
      const { client, signal } = this.hosting;
      this.informer = startInformer(client, DATA_STORE, {}, signal, (change) => this.onChange(change));
      this.informer.catch(() => (this.informer = undefined));
    }
    return this.informer;
  }

  private onChange({ current, previous }: { current?: DataStore; previous?: DataStore }): void {
    const name = (current ?? previous)?.metadata.name ?? '';
    if (!current) {
      this.opened.get(name)?.close();
      this.opened.delete(name);
    }
    // One tenant's coming changes the store's status, and must not wake all the others.
    if (current && previous && sameJson(viewOf(current), viewOf(previous))) return;
    for (const [wake, stores] of this.wakers) if (stores.includes(name)) wake();
  }
}

function viewOf(store: DataStore): { problem?: string; version?: string; notices: Notice[] } {
  const notices = Object.values(STORE_WARNINGS).flatMap((type): Notice[] => {
    const warning = findCondition(store.status?.conditions, type);
    return warning ? [{ type, reason: warning.reason, message: warning.message }] : [];
  });
  return { problem: problemOf(store), version: store.status?.versions?.etcd, notices };
}

function problemOf(store: DataStore): string | undefined {
  const { name, deletionTimestamp } = store.metadata;
  if (isReady(store)) return undefined;
  if (deletionTimestamp) return `DataStore ${name} is being deleted`;
  const cause = currentCondition(store, 'Ready')?.message ?? 'the operator has not reconciled it yet';
  return `DataStore ${name} is not ready: ${cause}`;
}
