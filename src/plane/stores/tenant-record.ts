import type { Tenant } from '../../etcd/tenants.ts';
import type { KubeObject, Manifest, ObjectRef } from '../../kube/objects.ts';

// Each tenant has a ConfigMap in its store's namespace. It tells the store who lives in it, also while etcd is down
// and after a plane that retains its data has been deleted.

export const TENANT_RECORD = { apiVersion: 'v1', kind: 'ConfigMap' };
export const TENANT_LABEL = 'planeyard.dev/tenant-of';

export interface TenantRecord extends KubeObject {
  data?: { owner?: string; prefix?: string };
}

export function storeNamespaceOf(store: string): string {
  return `planeyard-store-${store}`;
}

export function tenantRecordRef(store: string, { user }: Tenant): ObjectRef {
  return { ...TENANT_RECORD, namespace: storeNamespaceOf(store), name: user };
}

export function tenantRecord(store: string, tenant: Tenant, owner: string): Manifest {
  const { namespace, name } = tenantRecordRef(store, tenant);
  return {
    ...TENANT_RECORD,
    metadata: { namespace, name, labels: { [TENANT_LABEL]: store } },
    data: { formatVersion: '1', owner, ...tenant },
  };
}
