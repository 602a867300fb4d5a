import { DATA_STORE, DEFAULT_STORE, STORE_FINALIZER, STORE_LABEL } from '../../apis/data-store/names.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { refOf } from '../../kube/objects.ts';
import { until } from '../../kube/until.ts';
import { namespaceRef } from '../../operator/names.ts';
import {
  storeNamespaceOf,
  TENANT_LABEL,
  TENANT_RECORD,
  type TenantRecord,
} from '../../plane/stores/tenant-record.ts';
import type { Host } from '../../use-cases/host.ts';
import type { Resource } from '../../use-cases/subject.ts';
import { listed } from './leftovers.ts';

/** A store that is being deleted, or the default one if nobody has edited it since the operator made it. */
export function goesWithOperator({ kind, metadata }: Resource): boolean {
  const { name, generation, deletionTimestamp, managedFields = [] } = metadata;
  const untouched = (managedFields as { manager: string }[]).every(({ manager }) => manager === 'planeyard');
  const isOurs = name === DEFAULT_STORE && generation === 1 && untouched;
  return kind === DATA_STORE.kind && (isOurs || deletionTimestamp !== undefined);
}

/** With no plane left, a store's tenants are planes that were deleted and kept their data. */
export async function requireNoTenants(
  { client, context }: Host,
  { metadata: { name } }: Resource,
  signal: AbortSignal,
): Promise<void> {
  const namespace = storeNamespaceOf(name);
  const records = await client.list<TenantRecord>(TENANT_RECORD, {
    namespace,
    labelSelector: TENANT_LABEL,
    signal,
  });
  if (records.length === 0) return;
  const owners = records.map(({ metadata, data }) => data?.owner ?? metadata.name);
  throw new Error(
    `DataStore ${name} holds the retained data of ${listed(owners)}, so it is not removed. To keep the data, create each plane again while the operator runs, and back it up. ` +
      `To give it up: kubectl delete configmap -l ${TENANT_LABEL} -n ${namespace} --context ${context}`,
  );
}

/** Does the finalizer's work, since Helm may have removed the operator. All that a store has is in its namespace. */
export async function removeEmptyStore(host: Host, store: Resource, signal: AbortSignal): Promise<void> {
  const { client } = host;
  const { name, uid } = store.metadata;
  await requireNoTenants(host, store, signal);
  await client.delete(refOf(store), { uid, signal });
  const ref = namespaceRef(storeNamespaceOf(name));
  const { labels = {}, uid: namespaceUid } = (await client.get(ref, { signal }))?.metadata ?? {};
  if (labels[STORE_LABEL] === name && labels[OWNER_LABEL] !== undefined) {
    await client.delete(ref, { uid: namespaceUid, signal });
    await until(client, ref, (current) => !current || undefined, signal);
  }
  const { finalizers, resourceVersion } = (await client.get(refOf(store), { signal }))?.metadata ?? {};
  if (!finalizers?.includes(STORE_FINALIZER)) return;
  const metadata = { resourceVersion, finalizers: finalizers.filter((it) => it !== STORE_FINALIZER) };
  await client.patch(refOf(store), { metadata }, { signal });
}
