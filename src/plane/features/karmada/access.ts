import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, type PolicyRule, READ, role, rule } from '../../../kube/rbac.ts';
import { SYSTEM_LABELS } from './kinds.ts';
import { KARMADA_ADMIN, KARMADA_NAMESPACE, type KarmadaComponent, userOf } from './spec.ts';

const WRITE = ['create', 'delete', 'deletecollection', 'patch', 'update'];
const BINDINGS = ['resourcebindings', 'clusterresourcebindings'];

const withStatus = (...resources: string[]): string[] =>
  resources.flatMap((resource) => [resource, `${resource}/status`]);

const readClusters = rule('cluster.karmada.io', ['clusters'], READ);
// Members' credentials may be in any namespace.
const readSecrets = rule('', ['secrets'], READ);
const reviewCallers = [
  rule('authentication.k8s.io', ['tokenreviews'], ['create']),
  rule('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
];
const scheduling = [
  readClusters,
  rule('work.karmada.io', withStatus(...BINDINGS), [...READ, 'patch', 'update']),
  rule('', ['events'], ['create', 'patch']),
  rule('events.k8s.io', ['events'], ['create', 'patch']),
];
const EVERYTHING = [rule('*', ['*'], ['*']), { nonResourceURLs: ['*'], verbs: ['*'] }];

const RULES: Record<KarmadaComponent, object[]> = {
  'aggregated-apiserver': [...reviewCallers, readSecrets],
  'metrics-adapter': [...reviewCallers, readSecrets, readClusters],
  scheduler: [
    ...scheduling,
    rule('policy.karmada.io', ['propagationpolicies', 'clusterpropagationpolicies'], READ),
  ],
  descheduler: scheduling,
  webhook: [
    rule('config.karmada.io', ['resourceinterpretercustomizations'], READ),
    rule('policy.karmada.io', ['federatedresourcequotas'], READ),
    rule('policy.karmada.io', ['federatedresourcequotas/status'], ['update', 'patch']),
  ],
  // It watches every kind, and updates any template.
  'controller-manager': EVERYTHING,
  // Its proxy passes any request on to the hub as its own.
  search: EVERYTHING,
};

/** For their leases, and for the Services of the members' estimators. */
const SCHEDULING_IN_OWN_NAMESPACE = [
  rule('coordination.k8s.io', ['leases'], ['get', 'create', 'update']),
  rule('', ['services'], ['get']),
];

export function componentAccess(component: KarmadaComponent): Manifest[] {
  const name = userOf(component);
  const subject = { kind: 'User', name } as const;
  const roles = [
    clusterRole(name, RULES[component]),
    ...(component.endsWith('scheduler') ? [role(KARMADA_NAMESPACE, name, SCHEDULING_IN_OWN_NAMESPACE)] : []),
  ];
  return roles.flatMap((granted) => [granted, binding(name, granted, subject)]);
}

/** karmada-operator's servers read from the hub whom to trust, where ours are told by flags. */
export function lookupAccess(): Manifest[] {
  const reader = role('kube-system', 'extension-apiserver-authentication-reader', []);
  return (['aggregated-apiserver', 'metrics-adapter'] as const)
    .map(userOf)
    .map((name) => binding(name, reader, { kind: 'User', name }));
}

export const PING_PATH = '/livez/ping';

/** An aggregated server lets anyone ask for `/livez`, but asks the hub about a path below that. A kubelet is nobody there. */
export function pingAccess(): Manifest[] {
  const name = 'system:karmada:liveness-probe';
  const granted = clusterRole(name, [{ nonResourceURLs: [PING_PATH], verbs: ['get'] }]);
  return [granted, binding(name, granted, { kind: 'Group', name: 'system:unauthenticated' })];
}

/** What `view` and `edit` gain, and the administrator's way to the members. */
export function userAccess(): Manifest[] {
  const namespaced = (verbs: string[]): PolicyRule[] => [
    rule('autoscaling.karmada.io', withStatus('cronfederatedhpas', 'federatedhpas'), verbs),
    rule('multicluster.x-k8s.io', withStatus('serviceexports', 'serviceimports'), verbs),
    rule('networking.karmada.io', withStatus('multiclusteringresses', 'multiclusterservices'), verbs),
    rule('policy.karmada.io', ['overridepolicies', 'propagationpolicies'], verbs),
    rule('work.karmada.io', withStatus('resourcebindings', 'works'), verbs),
  ];
  const proxy = clusterRole('cluster-proxy-admin', [rule('cluster.karmada.io', ['clusters/proxy'], ['*'])]);
  return [
    clusterRole('karmada-view', namespaced(READ), { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' }),
    clusterRole('karmada-edit', namespaced(WRITE), { 'rbac.authorization.k8s.io/aggregate-to-edit': 'true' }),
    proxy,
    binding('cluster-proxy-admin', proxy, { kind: 'User', name: KARMADA_ADMIN }),
  ];
}

/** What `karmadactl register` needs to turn a bootstrap token into an agent's certificate and rights. */
export function agentAccess(): Manifest[] {
  const bootstrappers = {
    kind: 'Group',
    name: 'system:bootstrappers:karmada:default-cluster-token',
  } as const;
  const approving = (name: string, subresource: string): Manifest =>
    clusterRole(`system:karmada:certificatesigningrequest:${name}`, [
      rule('certificates.k8s.io', [`certificatesigningrequests/${subresource}`], ['create']),
    ]);
  const [first, renewal] = [
    approving('autoapprover', 'clusteragent'),
    approving('selfautoapprover', 'selfclusteragent'),
  ];
  const generator = clusterRole('system:karmada:agent-rbac-generator', [rule('*', ['*'], ['*'])]);
  return [
    first,
    renewal,
    generator,
    binding('system:karmada:agent-bootstrap', clusterRole('system:node-bootstrapper', []), bootstrappers),
    binding('system:karmada:agent-autoapprove-bootstrap', first, bootstrappers),
    binding('system:karmada:agent-autoapprove-certificate-rotation', renewal, {
      kind: 'Group',
      name: 'system:karmada:agents',
    }),
    binding(generator.metadata.name, generator, {
      kind: 'User',
      name: 'system:karmada:agent:rbac-generator',
    }),
  ];
}

/** Keeps Karmada from offering an object of its own for propagation. */
export function asSystem(object: Manifest): Manifest {
  return {
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...SYSTEM_LABELS } },
  };
}
