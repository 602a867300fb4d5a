import { messageOf } from '../../base/errors.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { CallOptions } from '../../kube/deadline.ts';
import type { Hub } from './components.ts';
import { KARMADA_NAMESPACE } from './spec.ts';

// A webhook configuration or a Service takes effect a moment after it is written, and nothing announces that.
const FIRST_RECHECK_MS = 100;
const LAST_RECHECK_MS = 5000;
const ANSWER_TIMEOUT_MS = 10_000;

function addCheck(
  hub: Hub,
  name: string,
  summary: string,
  needs: Part[],
  ask: (client: KubeClient, limits: CallOptions) => Promise<unknown>,
): Part {
  return hub.graph.add({
    name,
    summary,
    needs: [hub.api, ...needs],
    async converge(context) {
      const { use, signal, env } = context;
      try {
        await ask(use(hub.api).plane.client, { timeoutMs: ANSWER_TIMEOUT_MS, signal });
        env.failedChecks.delete(name);
      } catch (error) {
        const failures = env.failedChecks.get(name) ?? 0;
        env.failedChecks.set(name, failures + 1);
        context.wakeAt(new Date(Date.now() + Math.min(FIRST_RECHECK_MS * 1.2 ** failures, LAST_RECHECK_MS)));
        throw new Waiting('CheckFails', `waits for ${summary}: ${messageOf(error)}`);
      }
    },
  });
}

/** A wrong name in the server's certificate leaves its APIService Available, so the API itself is asked. */
export function addClusterApiCheck(hub: Hub, needs: Part[]): Part {
  return addCheck(hub, 'cluster-api', 'an answer from the Cluster API', needs, (client, limits) =>
    client.request({ path: '/apis/cluster.karmada.io/v1alpha1/clusters', query: { limit: '1' }, ...limits }),
  );
}

const TRIAL_POLICY = {
  apiVersion: 'policy.karmada.io/v1alpha1',
  kind: 'PropagationPolicy',
  metadata: { namespace: KARMADA_NAMESPACE, name: 'planeyard-readiness-check' },
  spec: { resourceSelectors: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'none' }], placement: {} },
};

export function addPolicyCheck(hub: Hub, needs: Part[]): Part {
  return addCheck(
    hub,
    'policies',
    'a PropagationPolicy to pass its webhooks',
    needs,
    async (client, limits) => {
      // Not a POST, which the API server holds for 2 s while the CRD is new.
      const { metadata } = await client.apply(TRIAL_POLICY, { dryRun: true, force: true, ...limits });
      const labels: Record<string, string> = (metadata as { labels?: Record<string, string> }).labels ?? {};
      if (!labels['propagationpolicy.karmada.io/permanent-id'])
        throw new Error('the mutating webhook was not called');
    },
  );
}
