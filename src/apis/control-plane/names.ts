import type { KubeObject } from '../../kube/objects.ts';

export const KUBEFLEX_GROUP = 'tenancy.kflex.kubestellar.org';
export const CONTROL_PLANE = { apiVersion: `${KUBEFLEX_GROUP}/v1alpha1`, kind: 'ControlPlane' };
export const POST_CREATE_HOOK = { ...CONTROL_PLANE, kind: 'PostCreateHook' };
export const PLANE_POOL = { apiVersion: 'planeyard.dev/v1alpha1', kind: 'PlanePool' };
export const PLANE_FINALIZER = 'kflex.kubestellar.org/finalizer';

// Its planes' names are 9 characters longer.
export const POOL_NAME_PATTERN = '^[a-z]([-a-z0-9]{0,45}[a-z0-9])?$';
export const POOL_NAME_RULE =
  'must be 1 to 47 lower-case letters, digits and dashes, start with a letter and end with a letter or digit';

// With "-system" the name becomes a namespace's, of 63 at most.
export const NAME_PATTERN = '^[a-z0-9]([-a-z0-9]{0,54}[a-z0-9])?$';
export const NAME_RULE = 'must be 1 to 56 lower-case letters, digits and dashes, with no dash at either end';

export const RESERVED_NAMES = ['kube', 'kubeflex', 'planeyard', 'planeyard-local'];
export const RESERVED_RULE = `must not be one of ${RESERVED_NAMES.join(', ')}, whose namespace or context belongs to the host`;

export function nameProblem(name: string): string | undefined {
  if (!new RegExp(NAME_PATTERN).test(name)) return NAME_RULE;
  return RESERVED_NAMES.includes(name) ? RESERVED_RULE : undefined;
}

export function namespaceOf(plane: string): string {
  return `${plane}-system`;
}

/** Whether the plane stands for a cluster that we do not run. */
export function isAdopted({ type }: { type?: string }): boolean {
  return type === 'host' || type === 'external';
}

export function isOwnedBy(plane: KubeObject, { metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === plane.metadata.uid) ?? false;
}
