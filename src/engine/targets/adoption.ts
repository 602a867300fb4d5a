import type { KubeClient } from '../../kube/client.ts';
import type { ObjectRef } from '../../kube/objects.ts';

interface FieldsEntry {
  manager?: string;
  operation?: string;
  subresource?: string;
  fieldsV1?: { 'f:metadata'?: { 'f:labels'?: Record<string, unknown> } };
}

/**
 * Makes us the owner of the fields that another operator wrote, known by its `managed-by` label. Otherwise what
 * we leave out, such as a mount of every key, would stay beside what we apply.
 */
export async function inheritFields(client: KubeClient, ref: ObjectRef): Promise<void> {
  const { resourceVersion, managedFields = [] } = (await client.get(ref))?.metadata ?? {};
  const entries = managedFields as FieldsEntry[];
  const theirs = entries.find(
    ({ operation, subresource, fieldsV1 }) =>
      operation === 'Update' &&
      !subresource &&
      fieldsV1?.['f:metadata']?.['f:labels']?.['f:app.kubernetes.io/managed-by'],
  );
  if (!theirs || entries.some(({ manager, operation }) => manager === 'planeyard' && operation === 'Apply'))
    return;
  const renamed = entries.map((entry) =>
    entry === theirs ? { ...entry, manager: 'planeyard', operation: 'Apply' } : entry,
  );
  await client.patch(ref, { metadata: { resourceVersion, managedFields: renamed } });
}
