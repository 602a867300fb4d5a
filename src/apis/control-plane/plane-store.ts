import { factsOf } from '../../engine/facts.ts';
import { flagName } from '../../parts/settings.ts';
import { STORE_NAME } from '../../plane/facts.ts';
import { MEMBERS } from '../../plane/stores/etcd-members.ts';
import { DEFAULT_STORE } from '../data-store/names.ts';
import type { Policy } from '../policy.ts';
import { componentsOfPlane, type ControlPlane, type ControlPlaneSpec } from './control-plane-schema.ts';
import { isAdopted } from './names.ts';

/** Undefined for a plane with an etcd of its own. */
export function sharedStoreOf(spec: ControlPlaneSpec): string | undefined {
  const { backend, dataStore = DEFAULT_STORE } = spec;
  return backend === 'shared' && !isAdopted(spec) ? dataStore : undefined;
}

/** KubeFlex lets `backend` change, and moves nothing. So the plane is taken to ask for the store that has its data. */
export function asBuilt(plane: ControlPlane): ControlPlane {
  const facts = factsOf(plane);
  const isShared = STORE_NAME.get(facts) !== undefined;
  const hasData = isShared || MEMBERS.get(facts) !== undefined;
  if (!hasData || isShared === (plane.spec.backend === 'shared')) return plane;
  return { ...plane, spec: { ...plane.spec, backend: isShared ? 'shared' : 'dedicated' } };
}

/** What would hand a tenant's etcd credentials to a program, or a use, that the store's owner has not chosen. */
export function sharedStoreProblems(spec: ControlPlaneSpec, policy: Policy): string[] {
  if (sharedStoreOf(spec) === undefined || policy.sharedStoreOverrides) return [];
  const paths = componentsOfPlane(spec).flatMap(({ path, fields }) => {
    const { extraArgs = {}, omitArgs = [], env = [] } = fields;
    const isEtcds = (flag: string): boolean => flagName(flag).startsWith('etcd-');
    return [
      ...(['image', 'sidecars', 'extraVolumes', 'extraVolumeMounts'] as const).filter(
        (field) => fields[field] !== undefined,
      ),
      ...Object.keys(extraArgs).flatMap((flag) => (isEtcds(flag) ? [`extraArgs.${flag}`] : [])),
      ...omitArgs.flatMap((flag, index) => (isEtcds(flag) ? [`omitArgs[${index}]`] : [])),
      // The dynamic loader would run the user's code in the API server.
      ...env.flatMap(({ name }, index) => (/^(DY)?LD_/.test(name) ? [`env[${index}]`] : [])),
    ].map((field) => `${path}.${field}`);
  });
  return paths.map(
    (path) =>
      `${path}: is not allowed on a shared store; remove it, use backend: dedicated, or, in a cluster, have the operator allow shared-store overrides`,
  );
}
