import type { KubeClient } from '../../kube/client.ts';
import type { ObjectRef } from '../../kube/objects.ts';

interface Fields {
  [key: string]: Fields;
}

interface FieldsEntry {
  manager?: string;
  operation?: string;
  subresource?: string;
  fieldsV1?: Fields;
}

/** Another operator is known by the label that it wrote. */
const MANAGED_BY = ['metadata', 'labels', 'app.kubernetes.io/managed-by'];

/** An API server keeps ten managers that update. Joining costs the square of their number. */
const MOST_MANAGERS = 20;

function union(one: Fields = {}, other: Fields = {}): Fields {
  const keys = Object.keys({ ...one, ...other });
  return Object.fromEntries(keys.map((key) => [key, union(one[key], other[key])]));
}

/**
 * Makes us the owner of all fields of those who wrote the one at `path`. Otherwise what we leave out, such as a mount
 * of every key, would stay beside what we apply. It changes nothing else of the object.
 */
export async function inheritFields(client: KubeClient, ref: ObjectRef, path = MANAGED_BY): Promise<void> {
  const { resourceVersion, managedFields = [] } = (await client.get(ref))?.metadata ?? {};
  const entries = managedFields as FieldsEntry[];
  const theirs = entries.filter(
    ({ operation, subresource, fieldsV1 }) =>
      operation === 'Update' && !subresource && path.reduce((fields, key) => fields?.[`f:${key}`], fieldsV1),
  );
  if (theirs.length === 0) return;
  const ours = entries.filter(({ manager, operation }) => manager === 'planeyard' && operation === 'Apply');
  const joined = [...theirs, ...ours].slice(0, MOST_MANAGERS);
  const fieldsV1 = joined.reduce<Fields>((fields, entry) => union(fields, entry.fieldsV1), {});
  const merged = { ...theirs[0], manager: 'planeyard', operation: 'Apply', fieldsV1 };
  const others = entries.filter((entry) => !joined.includes(entry));
  await client.patch(ref, { metadata: { resourceVersion, managedFields: [merged, ...others] } });
}
