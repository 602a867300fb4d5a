import type { ApiGroup } from '../../apis/api-group.ts';
import { digestOf } from '../../base/digest.ts';
import { type PolicyRule, READ, rule } from '../../kube/rbac.ts';
import { POD_RUNTIME_RULES } from '../../runtime/pods/rules.ts';
import { crdRef } from '../crds.ts';
import { OPERATOR_NAME, WEBHOOK_SECRET } from '../names.ts';

/** What the operator may do in the whole cluster, and in its own namespace. */
export interface Rules {
  cluster: PolicyRule[];
  namespace: PolicyRule[];
}

function named(names: string[], ...[group, resources, verbs]: Parameters<typeof rule>): PolicyRule {
  return { ...rule(group, resources, verbs), resourceNames: names };
}

function onWebhookConfiguration(verbs: string[]): PolicyRule {
  return named([OPERATOR_NAME], 'admissionregistration.k8s.io', ['validatingwebhookconfigurations'], verbs);
}

// RBAC cannot limit a plain create to a name, as it can an apply.
export const BASE_RULES: Rules = {
  cluster: [
    rule('', ['events'], ['create']),
    named([OPERATOR_NAME], 'rbac.authorization.k8s.io', ['clusterroles'], ['get']),
    onWebhookConfiguration(['get', 'delete']),
  ],
  namespace: [
    rule('coordination.k8s.io', ['leases'], ['create']),
    named([OPERATOR_NAME], 'coordination.k8s.io', ['leases'], [...READ, 'update']),
    named([OPERATOR_NAME], 'apps', ['deployments'], ['get']),
  ],
};

const WEBHOOK_RULES: Rules = {
  cluster: [onWebhookConfiguration(['list', 'watch', 'create', 'patch'])],
  namespace: [
    rule('', ['secrets'], ['create']),
    named([WEBHOOK_SECRET], '', ['secrets'], [...READ, 'update']),
  ],
};

/** What serving one group takes, beyond `BASE_RULES`. */
export function rulesOfGroup(api: ApiGroup): Rules {
  const crds = api.definitions.map((definition) => crdRef(definition).name);
  const webhooks = api.validate && WEBHOOK_RULES;
  return {
    cluster: [
      named(
        crds,
        'apiextensions.k8s.io',
        ['customresourcedefinitions'],
        [...READ, 'create', 'patch', 'update'],
      ),
      ...api.definitions.flatMap(({ group, plural }) => [
        rule(group, [plural], [...READ, 'patch']),
        rule(group, [`${plural}/status`, `${plural}/finalizers`], ['update']),
      ]),
      ...api.rules,
      ...(api.upstream ? [rule('apps', ['deployments'], ['list', 'watch'])] : []),
      ...(api.upstream?.lease ? [rule('coordination.k8s.io', ['leases'], ['list', 'watch'])] : []),
      // A group with no images runs no pods.
      ...(api.images().length > 0 ? POD_RUNTIME_RULES : []),
      ...(webhooks?.cluster ?? []),
    ],
    namespace: webhooks?.namespace ?? [],
  };
}

export function rulesFor(apis: ApiGroup[]): Rules {
  const all = [BASE_RULES, ...apis.map(rulesOfGroup)];
  const distinct = (scope: keyof Rules): PolicyRule[] => [
    ...new Map(all.flatMap((rules) => rules[scope]).map((it) => [digestOf(it), it])).values(),
  ];
  return { cluster: distinct('cluster'), namespace: distinct('namespace') };
}
