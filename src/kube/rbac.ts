import type { Manifest } from './objects.ts';

export interface PolicyRule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export const READ = ['get', 'list', 'watch'];
/** What it takes to cache, apply and remove objects. */
export const MANAGE = [...READ, 'create', 'patch', 'delete'];

export function rule(group: string, resources: string[], verbs: string[]): PolicyRule {
  return { apiGroups: [group], resources, verbs };
}

const RBAC = 'rbac.authorization.k8s.io';

export function clusterRole(name: string, rules: object[], labels?: Record<string, string>): Manifest {
  return { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name, labels }, rules };
}

export function role(namespace: string, name: string, rules: PolicyRule[]): Manifest {
  return { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata: { namespace, name }, rules };
}

export type Subject =
  { kind: 'User' | 'Group'; name: string } | { kind: 'ServiceAccount'; name: string; namespace: string };

/** Binds a Role in its namespace, and a ClusterRole everywhere. */
export function binding(name: string, { kind, metadata }: Manifest, ...subjects: Subject[]): Manifest {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: `${kind}Binding`,
    metadata: { namespace: metadata.namespace, name },
    roleRef: { apiGroup: RBAC, kind, name: metadata.name },
    subjects: subjects.map((subject) =>
      subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC, ...subject },
    ),
  };
}
