import { connectStore, filesSecretOf, readSecret, type StoreStatus } from '../../../backup/store-access.ts';
import { type Origin, type Snapshot, snapshotOf } from '../../../backup/take.ts';
import { factsOf, readerOf, type StoredFacts } from '../../../engine/facts.ts';
import type { Managed, ManagedStatus } from '../../../engine/managed.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { conditionOf } from '../../../kube/conditions.ts';
import type { ObjectRef } from '../../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { until } from '../../../kube/until.ts';
import { LOCK_HOLDER } from '../../../parts/operation.ts';
import { IDLE, WAKING } from '../idle/names.ts';
import { KUBERNETES_VERSION, STORE_IDENTITY, VERSIONS } from '../../facts.ts';
import type { Requests } from '../requests.ts';
import type { BackupStatus } from './backup-record.ts';
import { Reader, READERS } from './readers.ts';
import type { RestoreStatus } from './restore-record.ts';
import type { BackupSpec, RestoreSpec } from './spec.ts';

/** Any kind of plane, as backups see it from outside its own reconciles. */
export interface StoredPlane extends Managed {
  spec?: {
    type?: string;
    sleep?: boolean;
    sleepAfter?: string;
    backup?: BackupSpec;
    restore?: RestoreSpec;
    requests?: Requests;
  };
  status?: ManagedStatus & { store?: StoreStatus; backup?: BackupStatus; restore?: RestoreStatus };
}

/** The Karmada kind has no such field. */
export function typeOf({ spec, kind }: StoredPlane): string {
  return spec?.type ?? kind.toLowerCase();
}

export function hasData(plane: StoredPlane): boolean {
  return KUBERNETES_VERSION.get(factsOf(plane)) !== undefined;
}

/** What a snapshot is checked against and stamped with. */
export function dataFactsOf(facts: StoredFacts = {}): Pick<Origin, 'identity' | 'versions'> {
  return { identity: STORE_IDENTITY.get(readerOf(facts)), versions: VERSIONS.allIn(facts) };
}

/** The operations during which a plane's data may not go with its recorded versions and keys. */
const UNSETTLING = ['restore', 'upgrade'];

export interface Reading {
  client: KubeClient;
  inCluster: boolean;
  signal: AbortSignal;
  holding: (etcd: EtcdClient) => EtcdClient;
  onWait?: (what: string) => void;
}

/** The parts that show a store to be up, of which a plane has one. */
const STORE_PARTS = ['etcd', 'tenancy'];

/** What a reader of a sleeping plane still waits for. */
function lackOfStore(resource: StoredPlane, reader?: Reader): string | undefined {
  const store = resource.status?.parts?.find(({ name }) => STORE_PARTS.includes(name));
  if (reader && !READERS.get(factsOf(resource))?.includes(reader.name))
    return 'waits for the operator to start its store';
  if (store?.state === 'Stalled') throw new Error(`${store.name}: ${store.message}`);
  return store?.state === 'Ready' ? undefined : 'waits for its store to start';
}

/** A snapshot of a plane by way of its status, once no operation is changing its data. */
export async function snapshotThroughStatus(ref: ObjectRef, reading: Reading): Promise<Snapshot> {
  const reader = new Reader(reading.client, reading.signal);
  const snapshot = await snapshotFor(reader, ref, reading).catch(async (error: unknown) => {
    await reader.leave();
    throw error;
  });
  async function* keys(): Snapshot['keys'] {
    try {
      yield* snapshot.keys;
    } finally {
      await reader.leave();
    }
  }
  return { ...snapshot, keys: keys() };
}

async function snapshotFor(reader: Reader, ref: ObjectRef, reading: Reading): Promise<Snapshot> {
  const { client, inCluster, signal, holding, onWait } = reading;
  /** With no store, it is asleep and does not know of the reader yet. */
  const settled = (resource: StoredPlane | undefined): [StoredPlane, StoreStatus?] | undefined => {
    if (!resource || resource.metadata.deletionTimestamp)
      throw new Error(`there is no ${ref.kind} ${ref.name}`);
    const isAsleep = resource.spec?.sleep || LOCK_HOLDER.get(factsOf(resource)) === 'sleep';
    if (isAsleep && !hasData(resource))
      throw new Error(`${ref.name} was put to sleep before it had any data`);
    // A plane does not go idle under a reader that it knows of.
    const mayStop = isAsleep || resource.spec?.sleepAfter !== undefined;
    if (mayStop && !reader.isAnnounced) return [resource];
    const { store } = resource.status ?? {};
    const holder = UNSETTLING.find((operation) => operation === LOCK_HOLDER.get(factsOf(resource)));
    const lack = holder
      ? `waits for the ${holder} to end`
      : (isAsleep || conditionOf(resource, IDLE)?.reason === WAKING) &&
        lackOfStore(resource, isAsleep ? reader : undefined);
    if (store && hasData(resource) && !lack) return [resource, store];
    onWait?.(lack || 'waits for the plane to start');
    return undefined;
  };
  for (;;) {
    const [resource, store] = await until(client, ref, settled, signal);
    if (!store) {
      await reader.announce(resource);
      continue;
    }
    const roots = await readSecret(client, store.namespace, store.rootsSecret);
    const copies = await client.get<Secret>(secretRef(store.namespace, filesSecretOf(store.rootsSecret)));
    const etcd = holding(await connectStore(client, store, inCluster));
    const snapshot = await snapshotOf({
      resource,
      type: typeOf(resource),
      ...dataFactsOf(resource.status?.record?.facts),
      roots,
      files: copies && textOfSecret(copies),
      etcd,
      prefix: store.prefix,
    });
    const [, after] = settled(await client.get<StoredPlane>(ref, { signal })) ?? [];
    if (after?.prefix === store.prefix) return snapshot;
  }
}
