import type { ObjectRef } from '../../kube/objects.ts';
import { CONTROL_PLANE } from '../control-plane/names.ts';
import { PLANEYARD_GROUP } from '../data-store/names.ts';
import { KARMADA } from '../karmada/names.ts';
import { CLUSTER_MANAGER } from '../ocm/names.ts';
import type { Membership, MembershipSpec } from './membership-schema.ts';

// The CLI loads this file, so it imports no schema.

export const MEMBERSHIP = { apiVersion: `${PLANEYARD_GROUP}/v1alpha1`, kind: 'Membership' };
/** As `--controllers` takes it. Every group with a hub brings it. */
export const FLEET_GROUP = `memberships.${PLANEYARD_GROUP}`;

/** On a Membership that `join` made for a context: the ClusterRoleBinding, in the member, of the account that it gave the operator. */
export const ACCOUNT_ANNOTATION = 'planeyard.dev/member-account';

/** On the planes and the Membership that `create --members` has made: the name of their hub. */
export const FLEET_LABEL = 'planeyard.dev/fleet';
export const fleetNameOf = (hub: string): string => `${hub}-fleet`;

/** Why a Membership does nothing: another has the same member and hub. */
export const CLAIMED = 'Claimed';

export type Project = 'karmada' | 'ocm';
export const MODES = { karmada: ['Push', 'Pull'], ocm: ['Detached', 'Default'] } as const;
export type Mode = (typeof MODES)[Project][number];

const HUB_KINDS = { ControlPlane: CONTROL_PLANE, Karmada: KARMADA, ClusterManager: CLUSTER_MANAGER };

export function hubRefOf({
  hub: { kind = 'ControlPlane', namespace, name },
}: Pick<MembershipSpec, 'hub'>): ObjectRef {
  return { ...HUB_KINDS[kind], namespace, name };
}

/** As a command takes it. */
export function typedAs({ kind, namespace, name }: ObjectRef): string {
  if (kind === CONTROL_PLANE.kind) return name;
  return `${kind.toLowerCase()}/${name}${namespace ? ` -n ${namespace}` : ''}`;
}

/** The member's name in the hub. Undefined with a selector. */
export function clusterNameOf({ metadata, spec }: Membership): string | undefined {
  return spec.member.selector ? undefined : (spec.clusterName ?? spec.member.name ?? metadata.name);
}

/** The Membership with a selector that made this one. */
export function selectorOf({ metadata }: Membership): string | undefined {
  return metadata.ownerReferences?.find(({ kind }) => kind === MEMBERSHIP.kind)?.name;
}

export function nameProblem(name: string, project: Project): string | undefined {
  const longest = project === 'karmada' ? 48 : 63;
  if (name.length > longest || !/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(name))
    return `"${name}" cannot be a member's name, which is 1 to ${longest} lower-case letters, digits and dashes, with no dash at either end.`;
  // Its account or Secret would have the name of the one that impersonates users on a member.
  return project === 'karmada' && /(^|-)impersonator$/.test(name)
    ? `"${name}" cannot be a member's name, which must not end in "impersonator".`
    : undefined;
}
