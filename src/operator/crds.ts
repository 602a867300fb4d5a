import { digestOf } from '../base/digest.ts';
import type { KubeClient } from '../kube/client.ts';
import { holds } from '../kube/conditions.ts';
import { refOf } from '../kube/objects.ts';
import { until } from '../kube/until.ts';
import { crdOf, type ResourceDefinition } from '../resources/schema/crd.ts';

const DIGEST_ANNOTATION = 'planeyard.dev/schema';

/** Installs or updates a CRD, writing only if it differs, and returns once it is served. */
export async function installCrd(
  client: KubeClient,
  definition: ResourceDefinition,
  signal: AbortSignal,
): Promise<void> {
  const crd = crdOf(definition);
  const digest = digestOf(crd);
  let stored = await client.get(refOf(crd), { signal });
  if (stored?.metadata.annotations?.[DIGEST_ANNOTATION] !== digest) {
    const metadata = { ...crd.metadata, annotations: { [DIGEST_ANNOTATION]: digest } };
    stored = await client.apply({ ...crd, metadata }, { force: true, signal });
  }
  if (holds(stored, 'Established')) return;
  await until(client, refOf(crd), (current) => holds(current, 'Established') || undefined, signal);
}
