import { DEFAULT_STORE } from '../data-store/names.ts';
import type { Policy } from '../policy.ts';
import type { ControlPlaneSpec } from './control-plane-schema.ts';
import { isAdopted } from './names.ts';

/** Undefined for a plane with an etcd of its own. */
export function sharedStoreOf(spec: ControlPlaneSpec): string | undefined {
  const { backend, dataStore = DEFAULT_STORE } = spec;
  return backend === 'shared' && !isAdopted(spec) ? dataStore : undefined;
}

interface Overrides {
  image?: string;
  extraArgs?: Record<string, string>;
}

/** What would hand a tenant's etcd credentials to a program, or a use, that the store's owner has not chosen. */
export function sharedStoreProblems(spec: ControlPlaneSpec, policy: Policy): string[] {
  if (sharedStoreOf(spec) === undefined || policy.sharedStoreOverrides) return [];
  const paths = Object.entries<Overrides>(spec.components ?? {}).flatMap(([component, settings]) => {
    const { image, extraArgs = {} } = settings;
    // Kubernetes programs read an underscore in a flag's name as a dash.
    const flags = Object.keys(extraArgs).filter((flag) => /^etcd[-_]/.test(flag));
    return [...(image === undefined ? [] : ['image']), ...flags.map((flag) => `extraArgs.${flag}`)].map(
      (field) => `spec.components.${component}.${field}`,
    );
  });
  return paths.map(
    (path) =>
      `${path}: is not allowed on a shared store; remove it, use backend: dedicated, or, in a cluster, have the operator allow shared-store overrides`,
  );
}
