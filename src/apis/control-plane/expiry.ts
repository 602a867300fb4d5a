import { parseDuration } from '../../base/duration.ts';
import type { Next } from '../../engine/queue.ts';
import type { KubeClient } from '../../kube/client.ts';
import { refOf } from '../../kube/objects.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { ControlPlane } from './control-plane-schema.ts';

function expiryOf({ metadata, spec }: ControlPlane): Date | undefined {
  if (spec.ttl === undefined) return undefined;
  const created = metadata.creationTimestamp ? Date.parse(metadata.creationTimestamp) : Date.now();
  return new Date(created + parseDuration(spec.ttl));
}

export function addExpiry(graph: PlaneGraph, plane: ControlPlane): void {
  const expiry = expiryOf(plane);
  if (!expiry) return;
  graph.add({
    name: 'ttl',
    summary: `its deletion, ${plane.spec.ttl} after its creation`,
    converge: (context) => Promise.resolve(context.wakeAt(expiry)),
  });
}

/** Not a part, since a plane that is refused or cannot be planned must go too. */
export async function deleteIfExpired(client: KubeClient, plane: ControlPlane): Promise<Next | undefined> {
  const expiry = expiryOf(plane);
  if (!expiry || expiry > new Date() || plane.metadata.deletionTimestamp) return undefined;
  await client.delete(refOf(plane), { uid: plane.metadata.uid });
  return {};
}
