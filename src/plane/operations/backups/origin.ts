import { connectStore, filesSecretOf, readSecret, type StoreStatus } from '../../../backup/store-access.ts';
import { type Origin, type Snapshot, snapshotOf } from '../../../backup/take.ts';
import { factsOf, readerOf, type StoredFacts } from '../../../engine/facts.ts';
import type { Managed, ManagedStatus } from '../../../engine/managed.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { ObjectRef } from '../../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import { until } from '../../../kube/until.ts';
import { LOCK_HOLDER } from '../../../parts/operation.ts';
import { KUBERNETES_VERSION, STORE_IDENTITY, VERSIONS } from '../../facts.ts';
import type { Requests } from '../requests.ts';
import type { BackupStatus } from './backup-record.ts';
import type { RestoreStatus } from './restore-record.ts';
import type { BackupSpec, RestoreSpec } from './spec.ts';

/** Any kind of plane, as backups see it from outside its own reconciles. */
export interface StoredPlane extends Managed {
  spec?: { type?: string; sleep?: boolean; backup?: BackupSpec; restore?: RestoreSpec; requests?: Requests };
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

/** A snapshot of a plane by way of its status, once no operation is changing its data. */
export async function snapshotThroughStatus(ref: ObjectRef, reading: Reading): Promise<Snapshot> {
  const { client, inCluster, signal, holding, onWait } = reading;
  const settled = (resource: StoredPlane | undefined): [StoredPlane, StoreStatus] | undefined => {
    if (!resource || resource.metadata.deletionTimestamp)
      throw new Error(`there is no ${ref.kind} ${ref.name}`);
    if (resource.spec?.sleep) throw new Error(`${ref.name} is asleep`);
    const { store } = resource.status ?? {};
    const holder = UNSETTLING.find((operation) => operation === LOCK_HOLDER.get(factsOf(resource)));
    if (store && hasData(resource) && !holder) return [resource, store];
    onWait?.(holder ? `waits for the ${holder} to end` : 'waits for the plane to start');
    return undefined;
  };
  for (;;) {
    const [resource, store] = await until(client, ref, settled, signal);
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
