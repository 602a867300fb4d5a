import type { Manifest, ObjectRef } from '../../../kube/objects.ts';
import { binding, clusterRole, type PolicyRule, READ, role, rule } from '../../../kube/rbac.ts';
import {
  account,
  accountObject,
  ALL,
  CLUSTER_GROUP,
  EDIT,
  grant,
  LEASES,
  RBAC_GROUP,
  READS_CLIENT_CAS,
  RECORDS_EVENTS,
  REVIEWS_ACCESS,
  roleName,
  WORK_GROUP,
} from '../../../plane/features/ocm/rights.ts';
import { accountOf, agentsOf, type KlusterletSpec } from './klusterlet-spec.ts';

/** The rules of every ClusterRole with this label become the work agent's. */
const AGGREGATE = { 'open-cluster-management.io/aggregate-to-work': 'true' };

const REGISTRATION = [
  rule('', ['nodes'], READ),
  rule('', ['namespaces'], [...READ, ...EDIT, 'create']),
  rule(CLUSTER_GROUP, ['clusterclaims'], READ),
  rule('about.k8s.io', ['clusterproperties'], READ),
];

const WORK = [
  rule(WORK_GROUP, ['appliedmanifestworks'], ALL),
  rule(WORK_GROUP, ['appliedmanifestworks/status'], EDIT),
  rule(WORK_GROUP, ['appliedmanifestworks/finalizers'], ['update']),
  REVIEWS_ACCESS,
  rule('', ['serviceaccounts'], ['impersonate']),
];

/** What a ManifestWork may hold, besides all that `admin` may write. */
const EXECUTION = [
  rule('', ['namespaces'], [...EDIT, 'create', 'delete']),
  rule('apiextensions.k8s.io', ['customresourcedefinitions'], [...READ, 'create', 'update', 'delete']),
  rule(RBAC_GROUP, ['clusterrolebindings', 'rolebindings'], ALL),
  rule(RBAC_GROUP, ['clusterroles', 'roles'], [...ALL, 'escalate', 'bind']),
  rule(
    'admissionregistration.k8s.io',
    ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
    [...READ, ...EDIT, 'create'],
  ),
  rule('scheduling.k8s.io', ['priorityclasses'], ALL),
  rule('monitoring.coreos.com', ['servicemonitors'], ALL),
  rule('oauth.openshift.io', ['oauthclients'], ALL),
];

function accountsIn(namespace: string, spec: KlusterletSpec): Manifest[] {
  return agentsOf(spec).map((agent) => accountObject({ namespace, name: accountOf(spec, agent) }));
}

export function executionRole({ name }: KlusterletSpec): Manifest {
  return clusterRole(roleName(`${name}-work:execution`), EXECUTION, AGGREGATE);
}

/** What the agents may do in the managed cluster, under upstream's names. */
export function managedAccess(spec: KlusterletSpec): Manifest[] {
  const { name, managedNamespace, gates } = spec;
  const registration = account(managedNamespace, accountOf(spec, 'registration'));
  const work = account(managedNamespace, accountOf(spec, 'work'));
  // It has no rules of its own: the cluster's controller fills them in.
  const { rules: _, ...aggregate } = {
    ...clusterRole(roleName(`${name}-work:aggregate`), []),
    rules: [],
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: AGGREGATE }] },
  };
  return [
    ...accountsIn(managedNamespace, spec),
    ...grant(`${name}-registration:agent`, registration, REGISTRATION),
    // It writes each add-on's hub credentials into whichever namespace the add-on asks for.
    ...(gates.AddonManagement
      ? grant(`${name}-registration:addon-management`, registration, [rule('', ['secrets'], ALL), LEASES])
      : []),
    ...grant(`${name}-work:agent`, work, WORK),
    aggregate,
    binding(aggregate.metadata.name, aggregate, work),
    binding(roleName(`${name}-work:execution-admin`), clusterRole('admin', []), work),
  ];
}

/** Upstream's operator lets the registration agent manage every Secret of the host, which we never grant. */
export function upstreamsGrant({ name }: KlusterletSpec): ObjectRef[] {
  return ['ClusterRole', 'ClusterRoleBinding'].map((kind) => ({
    apiVersion: `${RBAC_GROUP}/v1`,
    kind,
    name: roleName(`management:${name}-registration:addon-management`),
  }));
}

/** For an add-on whose agent runs beside ours: its credentials go when it does, and its Lease says that it is available. */
const HOSTED_ADD_ONS = [rule('', ['secrets'], ['delete']), rule('coordination.k8s.io', ['leases'], ['get'])];

/** What they may do where they run. The registration agent watches every Secret of `secretNamespace`. */
export function managementAccess(
  spec: KlusterletSpec,
  secretNamespace: string,
  withAccounts: boolean,
): Manifest[] {
  const { name, home } = spec;
  const named = (rest: string): string => roleName(`management:${name}${rest}`);
  const clientCas = role('kube-system', named(':extension-apiserver'), [READS_CLIENT_CAS]);
  const allow = (
    namespace: string,
    agent: 'registration' | 'work',
    suffix: string,
    rules: PolicyRule[],
  ): Manifest[] => {
    const granted = role(namespace, named(`-${agent}:${suffix}`), rules);
    return [granted, binding(granted.metadata.name, granted, account(home, accountOf(spec, agent)))];
  };
  return [
    ...(withAccounts ? accountsIn(home, spec) : []),
    clientCas,
    ...(['registration', 'work'] as const).flatMap((agent) => [
      ...allow(home, agent, 'agent', [...RECORDS_EVENTS, ...(spec.upstreamPods ? [LEASES] : [])]),
      binding(named(`-${agent}:agent`), clientCas, account(home, accountOf(spec, agent))),
    ]),
    ...allow(secretNamespace, 'registration', 'secrets', [
      rule('', ['secrets'], [...READ, 'create', 'update']),
      ...(spec.gates.AddonManagement && secretNamespace === home ? HOSTED_ADD_ONS : []),
    ]),
  ];
}
