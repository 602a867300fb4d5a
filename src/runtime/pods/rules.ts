import { MANAGE, type PolicyRule, READ, rule } from '../../kube/rbac.ts';

/** All that this runtime does in a host. */
export const POD_RUNTIME_RULES: PolicyRule[] = [
  rule('', ['secrets', 'services', 'persistentvolumeclaims'], MANAGE),
  // Deleting a pod ends its crash back-off once what it lacked is there.
  rule('', ['pods'], [...READ, 'delete']),
  // The cause of a crash stands above its stack trace, of which a pod's status has only the end.
  rule('', ['pods/log'], ['get']),
  rule('', ['nodes'], ['list', 'watch']),
  rule('', ['events', 'resourcequotas'], ['list']),
  rule('', ['configmaps'], READ),
  rule('storage.k8s.io', ['storageclasses'], ['get']),
  rule('apps', ['deployments', 'statefulsets'], MANAGE),
  // What it takes to name a workload as the owner of its disruption budget, where that is enforced.
  rule('apps', ['deployments/finalizers', 'statefulsets/finalizers'], ['update']),
  rule('policy', ['poddisruptionbudgets'], MANAGE),
  rule('networking.k8s.io', ['ingresses', 'networkpolicies'], MANAGE),
  rule('networking.k8s.io', ['servicecidrs'], ['get']),
  rule('networking.k8s.io', ['ingressclasses'], ['list', 'watch']),
  rule('traefik.io', ['ingressroutetcps'], MANAGE),
  rule('projectcontour.io', ['httpproxies'], MANAGE),
  rule('gateway.networking.k8s.io', ['tlsroutes'], MANAGE),
  rule('gateway.networking.k8s.io', ['gateways'], ['get']),
  rule('route.openshift.io', ['routes'], MANAGE),
  rule('route.openshift.io', ['routes/custom-host'], ['create', 'update']),
];
