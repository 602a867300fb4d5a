import type { Legacy } from '../engine/handler.ts';
import { OWNER_LABEL } from '../engine/targets/target.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, ObjectRef } from '../kube/objects.ts';

/** The facts of a deleted plane whose data was retained, as JSON. The 1 is the version of that format. */
const FACTS_ANNOTATION = 'planeyard.dev/retained-facts-1';

/** Writes a deleted plane's facts on an object that it kept, and frees that from the garbage collector. */
export async function leaveFacts(
  client: KubeClient,
  keeper: ObjectRef,
  { id, facts }: Legacy,
): Promise<void> {
  if ((await client.get(keeper))?.metadata.labels?.[OWNER_LABEL] !== id) return;
  await client.patch(keeper, {
    metadata: { ownerReferences: null, annotations: { [FACTS_ANNOTATION]: JSON.stringify(facts) } },
  });
}

export function legacyOf({
  metadata: { labels, annotations, deletionTimestamp },
}: KubeObject): Legacy | undefined {
  const id = labels?.[OWNER_LABEL];
  if (id === undefined || deletionTimestamp) return undefined;
  return { id, facts: JSON.parse(annotations?.[FACTS_ANNOTATION] ?? '{}') as Record<string, string> };
}
