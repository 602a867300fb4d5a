import { componentSpecOf } from '../../parts/settings.ts';
import type { Shared, TypeDefinition } from '../../plane/feature.ts';
import type { ControlPlane } from './control-plane-schema.ts';
import { namespaceOf } from './names.ts';
import { startedAs } from './plane-state.ts';
import { PLANE_TYPES } from './types.ts';

/** Undefined for a cluster that we do not run. */
export function definitionOf(plane: ControlPlane, shared?: Shared): TypeDefinition | undefined {
  const { type, components: { etcd: _, ...fields } = {} } = plane.spec;
  const name = startedAs(plane);
  const components = Object.fromEntries(
    Object.entries(fields).map(([field, settings]) => [field, componentSpecOf(settings)]),
  );
  const settings = (plane.spec as Record<string, unknown>)[type];
  return PLANE_TYPES.find((it) => it.name === type)?.define(settings, {
    name,
    namespace: namespaceOf(name),
    components,
    shared,
  });
}
