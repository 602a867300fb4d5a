import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, READ, role, rule, type Subject } from '../../../kube/rbac.ts';
import {
  CLUSTER_NAMESPACE as NAMESPACE,
  SYSTEM_LABELS as labels,
} from '../../../plane/features/karmada/kinds.ts';
import { accountWithToken } from '../objects.ts';

// Push mode has the objects and names of `karmadactl join`.

export const WORK = { apiVersion: 'work.karmada.io/v1alpha1', kind: 'Work' };
export const IMPERSONATOR = 'karmada-impersonator';
export const NAMESPACE_OBJECT: Manifest = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: NAMESPACE, labels },
};

export const executionSpace = (member: string): string => `karmada-es-${member}`;

const subjectOf = (name: string): Subject => ({ kind: 'ServiceAccount', namespace: NAMESPACE, name });

/** An account in `karmada-cluster`, the Secret for a lasting token of it, and its rights. */
export interface Access {
  account: [Manifest, Manifest];
  rights: Manifest[];
}

function accessOf(name: string, roleName: string, rules: object[]): Access {
  const granted = clusterRole(roleName, rules, labels);
  return {
    account: accountWithToken({ namespace: NAMESPACE, name, labels }),
    rights: [granted, binding(roleName, granted, subjectOf(name))],
  };
}

const EVERYTHING = [rule('*', ['*'], ['*']), { nonResourceURLs: ['*'], verbs: ['get'] }];

// In the member.

export const pushAccess = (member: string): Access =>
  accessOf(`karmada-${member}`, `karmada-controller-manager:karmada-${member}`, EVERYTHING);

/** The hub gives it its rights. */
export const impersonatorAccount = (): [Manifest, Manifest] =>
  accountWithToken({ namespace: NAMESPACE, name: IMPERSONATOR, labels });

export const agentAccess = (hubId: string): Access =>
  accessOf(`karmada-agent-${hubId}`, `karmada-agent:${hubId}`, EVERYTHING);

/** All that the hub holds of a member in pull mode: enough for its estimator and metrics. */
export const readerAccess = (hubId: string): Access =>
  accessOf(`karmada-reader-${hubId}`, `karmada-reader:${hubId}`, [
    rule('', ['nodes', 'pods', 'resourcequotas'], READ),
    rule('apps', ['deployments', 'replicasets'], READ),
    rule('metrics.k8s.io', ['*'], READ),
  ]);

// In the hub.

/** Its Role outlasts the start of its namespace's end, since the agent needs it to finish with the Works there. */
const AGENT_FINALIZER = 'planeyard.dev/agent';

/** What karmada-agent needs of the hub. The first is its account. */
export function agentInHub(member: string): {
  objects: [Manifest, ...Manifest[]];
  inExecutionSpace: Manifest[];
} {
  const [account, name] = [`agent-${member}`, `system:karmada:${member}:planeyard-agent`];
  const own = (it: ReturnType<typeof rule>): ReturnType<typeof rule> => ({ ...it, resourceNames: [member] });
  const granted = (it: Manifest, metadata: object = {}): Manifest[] =>
    [it, binding(name, it, subjectOf(account))].map((object) => ({
      ...object,
      metadata: { ...object.metadata, labels, ...metadata },
    }));
  const everywhere = clusterRole(name, [
    rule('cluster.karmada.io', ['clusters'], READ),
    own(rule('cluster.karmada.io', ['clusters/status'], ['update', 'patch'])),
    rule(
      'config.karmada.io',
      ['resourceinterpreterwebhookconfigurations', 'resourceinterpretercustomizations'],
      READ,
    ),
    rule('', ['namespaces'], ['get']),
    rule('', ['services'], ['list', 'watch']),
    rule('', ['events'], ['create', 'patch', 'update']),
  ]);
  const leases = role(NAMESPACE, name, [
    rule('coordination.k8s.io', ['leases'], ['create']),
    own(rule('coordination.k8s.io', ['leases'], ['get', 'update'])),
  ]);
  const works = role(executionSpace(member), name, [
    rule('work.karmada.io', ['works', 'works/status'], [...READ, 'create', 'update', 'patch', 'delete']),
  ]);
  return {
    objects: [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: NAMESPACE, name: account, labels } },
      ...granted(everywhere),
      ...granted(leases),
    ],
    inExecutionSpace: granted(works, { finalizers: [AGENT_FINALIZER] }),
  };
}
