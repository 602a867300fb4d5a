import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addObjects } from '../../parts/objects.ts';
import { poolOf } from '../plane-pool/membership.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { CONTROL_PLANE, namespaceOf } from './names.ts';
import { PLANE_LABEL, STARTED_AS_ANNOTATION, startedAs } from './plane-state.ts';

/** `name` is the one that the namespace is made of, where that is not the plane's. */
export function addPlaneNamespace(
  graph: PlaneGraph,
  plane: ControlPlane,
  {
    needs,
    part = 'namespace',
    name: home = plane.metadata.name,
  }: { needs?: Part[]; part?: string; name?: string } = {},
): Part {
  const { name, uid } = plane.metadata;
  // Users' hook Jobs run here too, and they need not meet `restricted`.
  const labels = { [PLANE_LABEL]: name, 'pod-security.kubernetes.io/enforce': 'baseline' };
  // A pool's member is deleted when it is claimed, and its namespace must stay.
  const owned = uid !== undefined && plane.spec.dataRetention !== 'Retain' && poolOf(plane) === undefined;
  const ownerReferences = owned ? [{ ...CONTROL_PLANE, name, uid, controller: true }] : undefined;
  const annotations = startedAs(plane) === home ? undefined : { [STARTED_AS_ANNOTATION]: startedAs(plane) };
  return addObjects(graph, {
    name: part,
    summary: `Namespace ${namespaceOf(home)}`,
    target: HOST,
    needs,
    holdsData: true,
    objects: () => [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: { name: namespaceOf(home), labels, annotations, ownerReferences },
      },
    ],
    check({ metadata }) {
      if (metadata.deletionTimestamp)
        throw new Waiting('Terminating', `Namespace ${metadata.name} is being deleted`);
    },
  });
}
