import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, type PolicyRule, READ, role, rule } from '../../../kube/rbac.ts';
import { accountOf, componentsOf, controllersOf, type HubComponent, type HubSpec } from './hub-spec.ts';
import {
  account,
  accountObject,
  ADDON_GROUP,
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
} from './rights.ts';

const CERTIFICATES = 'certificates.k8s.io';
const REGISTER = 'register.open-cluster-management.io';

const CONTROLLER = [...RECORDS_EVENTS, READS_CLIENT_CAS, REVIEWS_ACCESS];
const HANDLES_REQUESTS = [
  rule(CERTIFICATES, ['certificatesigningrequests'], [...READ, 'create']),
  rule(
    CERTIFICATES,
    ['certificatesigningrequests/approval', 'certificatesigningrequests/status'],
    ['update'],
  ),
];
const OWNS_WORKS = rule(WORK_GROUP, ['manifestworks'], [...ALL, 'deletecollection', 'execute-as']);
const RUNS_REPLICA_SETS = [
  rule(WORK_GROUP, ['manifestworkreplicasets'], [...READ, ...EDIT]),
  rule(WORK_GROUP, ['manifestworkreplicasets/status', 'manifestworkreplicasets/finalizers'], EDIT),
];

// The registration controller must itself hold whatever it grants to a cluster's agents.
const REGISTRATION = [
  ...CONTROLLER,
  ...HANDLES_REQUESTS,
  { ...rule(CERTIFICATES, ['signers'], ['approve']), resourceNames: ['kubernetes.io/kube-apiserver-client'] },
  rule('', ['namespaces', 'serviceaccounts', 'configmaps'], [...READ, 'create', 'update', 'delete']),
  rule(RBAC_GROUP, ['clusterroles', 'clusterrolebindings', 'roles', 'rolebindings'], ALL),
  rule('coordination.k8s.io', ['leases'], ALL),
  rule('authentication.k8s.io', ['tokenreviews'], ['create']),
  rule(CLUSTER_GROUP, ['managedclusters'], [...READ, ...EDIT]),
  rule(CLUSTER_GROUP, ['managedclustersets'], ALL),
  rule(CLUSTER_GROUP, ['managedclustersetbindings'], READ),
  rule(
    CLUSTER_GROUP,
    ['managedclusters/status', 'managedclustersets/status', 'managedclustersetbindings/status'],
    EDIT,
  ),
  OWNS_WORKS,
  rule(WORK_GROUP, ['manifestworks/status'], EDIT),
  ...RUNS_REPLICA_SETS,
  rule(WORK_GROUP, ['manifestworkreplicasets'], ['delete', 'deletecollection']),
  rule(ADDON_GROUP, ['managedclusteraddons'], [...READ, 'delete']),
  rule(ADDON_GROUP, ['managedclusteraddons/status'], EDIT),
  rule(REGISTER, ['managedclusters/clientcertificates'], ['renew']),
  rule(REGISTER, ['managedclusters/accept'], ['update']),
];

const PLACEMENT = [
  ...CONTROLLER,
  rule('authentication.k8s.io', ['tokenreviews'], ['create']),
  rule(
    CLUSTER_GROUP,
    [
      'managedclusters',
      'managedclustersets',
      'managedclustersetbindings',
      'addonplacementscores',
      'placements',
    ],
    READ,
  ),
  rule(CLUSTER_GROUP, ['placementdecisions'], ALL),
  rule(CLUSTER_GROUP, ['placements/status', 'placements/finalizers', 'placementdecisions/status'], EDIT),
];

const ADDON_MANAGER = [
  ...CONTROLLER,
  ...HANDLES_REQUESTS,
  rule(CERTIFICATES, ['signers'], ['approve', 'sign']),
  rule('', ['configmaps', 'events'], [...ALL, 'deletecollection']),
  rule('', ['serviceaccounts'], [...READ, 'create', 'update', 'delete']),
  rule('', ['serviceaccounts/token'], ['create', 'subscribe']),
  rule('coordination.k8s.io', ['leases'], [...READ, ...EDIT, 'create']),
  rule(RBAC_GROUP, ['roles', 'rolebindings'], [...READ, 'create', 'update', 'delete']),
  rule(CLUSTER_GROUP, ['managedclusters', 'placements', 'placementdecisions'], READ),
  rule(WORK_GROUP, ['manifestworks'], ALL),
  rule(ADDON_GROUP, ['addontemplates', 'addondeploymentconfigs'], READ),
  rule(ADDON_GROUP, ['clustermanagementaddons'], [...READ, 'patch']),
  rule(ADDON_GROUP, ['managedclusteraddons'], [...READ, 'create', 'update', 'delete']),
  rule(
    ADDON_GROUP,
    ['clustermanagementaddons', 'managedclusteraddons'].flatMap((kind) => [
      `${kind}/status`,
      `${kind}/finalizers`,
    ]),
    EDIT,
  ),
];

const RIGHTS: Record<HubComponent, PolicyRule[]> = {
  'registration-controller': REGISTRATION,
  'placement-controller': PLACEMENT,
  'addon-manager-controller': ADDON_MANAGER,
  'work-controller': [
    ...CONTROLLER,
    OWNS_WORKS,
    ...RUNS_REPLICA_SETS,
    rule(CLUSTER_GROUP, ['placements', 'placementdecisions'], READ),
  ],
  'registration-webhook': [REVIEWS_ACCESS, rule('', ['namespaces'], ['get'])],
  'work-webhook': [REVIEWS_ACCESS],
  'addon-webhook': [],
};

const PROFILES = [
  rule('multicluster.x-k8s.io', ['clusterprofiles'], ALL),
  rule('multicluster.x-k8s.io', ['clusterprofiles/status'], EDIT),
];

/** An account and a role for each component, under upstream's names. */
export function hubAccess(spec: HubSpec): Manifest[] {
  const { name, hubNamespace, gates } = spec;
  const accountFor = (component: HubComponent): ReturnType<typeof account> =>
    account(hubNamespace, accountOf(component));
  // With NilExecutorValidating, this is what it takes to write a ManifestWork that names no executor.
  const executor = clusterRole(roleName(`${name}-work-executor-admin:webhook`), [
    {
      ...rule(WORK_GROUP, ['manifestworks'], ['execute-as']),
      resourceNames: ['system:serviceaccount::klusterlet-work-sa'],
    },
  ]);
  return [
    ...componentsOf(spec).flatMap((component) => [
      accountObject(accountFor(component)),
      ...(RIGHTS[component].length > 0
        ? grant(`${name}-${component.replace(/-(?=\w+$)/, ':')}`, accountFor(component), RIGHTS[component])
        : []),
    ]),
    ...controllersOf(spec).flatMap((controller) => {
      if (!spec.upstreamPods && (spec.components?.[controller]?.replicas ?? 1) === 1) return [];
      const electing = role(hubNamespace, roleName(`${name}-${controller}:election`), [LEASES]);
      return [electing, binding(electing.metadata.name, electing, accountFor(controller))];
    }),
    executor,
    ...(gates.AddonManagement
      ? [
          binding(
            roleName(`${name}-addon-manager-work-executor:controller`),
            executor,
            accountFor('addon-manager-controller'),
          ),
        ]
      : []),
    ...(gates.ClusterProfile
      ? grant(`${name}-clusterprofile:controller`, accountFor('registration-controller'), PROFILES)
      : []),
  ];
}
