import type { Part } from '../../../engine/graph.ts';
import { addCheck } from '../../../parts/checks.ts';
import type { Hub } from './components.ts';
import { KARMADA_NAMESPACE } from './spec.ts';

/** A wrong name in the server's certificate leaves its APIService Available, so the API itself is asked. */
export function addClusterApiCheck(hub: Hub, needs: Part[]): Part {
  const request = { path: '/apis/cluster.karmada.io/v1alpha1/clusters', query: { limit: '1' } };
  return addCheck(hub.graph, {
    name: 'cluster-api',
    summary: 'an answer from the Cluster API',
    needs: [hub.api, ...needs],
    ask: (use, limits) => use(hub.api).plane.client.request({ ...request, ...limits }),
  });
}

const TRIAL_POLICY = {
  apiVersion: 'policy.karmada.io/v1alpha1',
  kind: 'PropagationPolicy',
  metadata: { namespace: KARMADA_NAMESPACE, name: 'planeyard-readiness-check' },
  spec: { resourceSelectors: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'none' }], placement: {} },
};

export function addPolicyCheck(hub: Hub, needs: Part[]): Part {
  return addCheck(hub.graph, {
    name: 'policies',
    summary: 'a PropagationPolicy to pass its webhooks',
    needs: [hub.api, ...needs],
    async ask(use, limits) {
      const { client } = use(hub.api).plane;
      // Not a POST, which the API server holds for 2 s while the CRD is new.
      const { metadata } = await client.apply(TRIAL_POLICY, { dryRun: true, force: true, ...limits });
      const labels: Record<string, string> = (metadata as { labels?: Record<string, string> }).labels ?? {};
      if (!labels['propagationpolicy.karmada.io/permanent-id'])
        throw new Error('the mutating webhook was not called');
    },
  });
}
