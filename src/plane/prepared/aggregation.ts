import { sameJson } from '../../base/digest.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasLabels, type Manifest } from '../../kube/objects.ts';

const CLUSTER_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };

interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: unknown[];
}

type ClusterRole = Manifest & {
  rules?: object[] | null;
  aggregationRule?: { clusterRoleSelectors: Selector[] };
};

/**
 * Gives the roles `admin`, `edit` and `view` their rules, as the controller manager does a second or two later.
 * Until then, whoever is bound to them would be refused.
 */
export async function aggregateRoles(client: KubeClient): Promise<void> {
  const roles = await client.list<ClusterRole>(CLUSTER_ROLE, {
    labelSelector: 'kubernetes.io/bootstrapping=rbac-defaults',
  });
  const rulesOf = (role: ClusterRole, path: ClusterRole[] = []): object[] => {
    const selectors = role.aggregationRule?.clusterRoleSelectors;
    if (!selectors || path.includes(role)) return role.rules ?? [];
    const all = selectors
      .flatMap((selector) => roles.filter((other) => other !== role && selects(selector, other)))
      .flatMap((other) => rulesOf(other, [...path, role]));
    return all.filter((rule, index) => all.findIndex((other) => sameJson(rule, other)) === index);
  };
  // The controller may have begun, and takes a step for each role that includes another.
  const unfinished = roles.filter((role) => (role.rules?.length ?? 0) < rulesOf(role).length);
  // The controller's own name, so that it goes on from here.
  const options = { fieldManager: 'clusterrole-aggregation-controller', force: true };
  await Promise.all(
    unfinished.map((role) =>
      client.apply(
        { ...CLUSTER_ROLE, metadata: { name: role.metadata.name }, rules: rulesOf(role) },
        options,
      ),
    ),
  );
}

/** The default roles select by labels alone. Anything else is left to the controller. */
function selects({ matchLabels, matchExpressions }: Selector, role: Manifest): boolean {
  return matchLabels !== undefined && !matchExpressions && hasLabels(role, matchLabels);
}
