import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, type PolicyRule, READ, rule, type Subject } from '../../../kube/rbac.ts';

// What the hub's and the agents' roles are written with.

export const CLUSTER_GROUP = 'cluster.open-cluster-management.io';
export const WORK_GROUP = 'work.open-cluster-management.io';
export const ADDON_GROUP = 'addon.open-cluster-management.io';
export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const EDIT = ['update', 'patch'];
export const ALL = [...READ, ...EDIT, 'create', 'delete'];

export const REVIEWS_ACCESS = rule('authorization.k8s.io', ['subjectaccessreviews'], ['create']);
export const LEASES = rule('coordination.k8s.io', ['leases'], [...READ, ...EDIT, 'create']);

/** A controller looks up its own Deployment, to record Events about it. */
export const RECORDS_EVENTS = [
  rule('', ['pods'], ['get']),
  rule('apps', ['replicasets'], ['get']),
  ...['', 'events.k8s.io'].map((group) => rule(group, ['events'], ['create', ...EDIT])),
];

/** A controller exits unless it can read this. */
export const READS_CLIENT_CAS: PolicyRule = {
  ...rule('', ['configmaps'], READ),
  resourceNames: ['extension-apiserver-authentication'],
};

export function roleName(rest: string): string {
  return `open-cluster-management:${rest}`;
}

export function account(namespace: string, name: string): Subject & { namespace: string } {
  return { kind: 'ServiceAccount', namespace, name };
}

export function accountObject({ namespace, name }: { namespace: string; name: string }): Manifest {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } };
}

/** A ClusterRole and its binding, under one name. */
export function grant(name: string, subject: Subject, rules: PolicyRule[]): Manifest[] {
  const granted = clusterRole(roleName(name), rules);
  return [granted, binding(roleName(name), granted, subject)];
}
