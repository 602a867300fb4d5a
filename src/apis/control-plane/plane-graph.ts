import type { Part } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import { HOST, PLANE, type TargetName } from '../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addExternalPlane, adoptedTarget } from './adopted/external-plane.ts';
import { addHostPlane } from './adopted/host-plane.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { addControlPlane } from './control-plane.ts';
import { addExpiry } from './expiry.ts';
import { addHooks, type HookInputs } from './hooks/hooks.ts';
import { ADMIN_SECRET } from './layout.ts';
import { isAdopted, namespaceOf } from './names.ts';
import { addPlaneNamespace } from './plane-namespace.ts';
import type { PlaneServices } from './plane-types.ts';

interface Base {
  usable: Part[];
  status: StatusFields;
  inside: TargetName;
}

function addAdopted(graph: PlaneGraph, plane: ControlPlane): Base {
  const isHost = plane.spec.type === 'host';
  const api = (isHost ? addHostPlane : addExternalPlane)(graph, plane, addPlaneNamespace(graph, plane));
  return {
    usable: [api],
    // Not PLANE, whose objects are left to go with a store.
    inside: isHost ? HOST : adoptedTarget(plane),
    status({ outputOf }) {
      const adopted = outputOf(api);
      if (!adopted) return {};
      const secretRef = { namespace: namespaceOf(plane.metadata.name), ...ADMIN_SECRET };
      return { secretRef, url: adopted.server, versions: { kubernetes: adopted.version } };
    },
  };
}

/** All the parts of a ControlPlane: one that we run or one that we adopt, and then its hooks. */
export function addPlaneGraph(
  graph: PlaneGraph,
  plane: ControlPlane,
  services: PlaneServices,
  hooks: Omit<HookInputs, 'usable' | 'inside'>,
): StatusFields {
  addExpiry(graph, plane);
  const { usable, inside, status }: Base = isAdopted(plane.spec)
    ? addAdopted(graph, plane)
    : { ...addControlPlane(graph, plane, services), inside: PLANE };
  const hookFields = addHooks(graph, plane, { ...hooks, usable, inside });
  return (result) => ({ ...status(result), ...hookFields() });
}
