import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { startInformer } from '../../engine/targets/owned-objects.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { Housekeeper } from '../../etcd/housekeeper.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import {
  storeNamespaceOf,
  TENANT_LABEL,
  TENANT_RECORD,
  type TenantRecord,
} from '../../plane/stores/tenant-record.ts';
import type { Hosting } from '../api-group.ts';
import { StoreClients } from './store-access.ts';

/** What the parts of one DataStore work with. */
export interface StoreEnvironment extends PlaneEnvironment {
  clients: StoreClients;
  housekeeper: Housekeeper;
  /** From the first call on, the store is woken when a tenant comes or goes. */
  tenants(): Promise<TenantRecord[]>;
}

export function openStore(
  { client, objects, runtime, signal }: Hosting,
  name: string,
  { id, wake }: Pick<Owner, 'id' | 'wake'>,
): StoreEnvironment {
  const namespace = storeNamespaceOf(name);
  const owner: Owner = { id, wake, adopts: (object) => object.metadata.namespace === namespace };
  const plane = openPlane(namespace, owner, new ClusterTarget(HOST, objects, owner), runtime);
  const clients = new StoreClients(plane.runtime);
  const closed = new AbortController();
  // A stopping operator waits for its reconciles, and a defragmentation may take minutes.
  signal.addEventListener('abort', () => clients.close(), { signal: closed.signal });

  const records = { namespace, labelSelector: TENANT_LABEL };
  let watching: Promise<unknown> | undefined;
  return {
    ...plane,
    clients,
    housekeeper: new Housekeeper(),
    async tenants() {
      watching ??= startInformer(client, TENANT_RECORD, records, closed.signal, wake);
      await watching.catch((error: unknown) => {
        watching = undefined;
        throw error;
      });
      // Not from the watch's cache: a deletion must not act on a stale list.
      return client.list<TenantRecord>(TENANT_RECORD, records);
    },
    close() {
      closed.abort();
      clients.close();
      plane.close();
    },
  };
}
