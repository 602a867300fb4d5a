import { messageOf } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { CallOptions } from '../../../kube/deadline.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { addCheck } from '../../../parts/checks.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Cluster } from './clusters.ts';
import type { Webhook } from './hub-spec.ts';
import type { WebhookServer } from './hub-webhooks.ts';
import { MANAGED_CLUSTER, MANIFEST_WORK } from './kinds.ts';
import { CLUSTER_GROUP } from './rights.ts';

const TRIAL = 'planeyard-readiness-check';

async function requireRefusal(client: KubeClient, object: Manifest, limits: CallOptions): Promise<void> {
  try {
    // Not a POST, which the API server holds for 2 s while the CRD is new.
    await client.apply(object, { dryRun: true, force: true, ...limits });
  } catch (error) {
    if (isApiError(error) && /admission webhook .* denied the request/.test(error.message)) return;
    throw error;
  }
  throw new Error(`no webhook was called for a ${object.kind}`);
}

/** All that GKE's firewall lets the API server of a private cluster reach on pods. */
const OPEN_PORTS = [443, 10250];
/** The API server's time limit for a webhook is the same as ours for the API server, so either may end first. */
const NO_ANSWER = /gave no answer|failed calling webhook.*(deadline exceeded|timeout|timed out)/i;

/** For a webhook whose pod is ready, in a hub that is the host. */
export function firewallHint(error: unknown, webhook: Webhook, port: number): string | undefined {
  if (OPEN_PORTS.includes(port) || !NO_ANSWER.test(messageOf(error))) return undefined;
  return `the ${webhook} webhook's pod is ready, but the host's API server gets no answer from its port ${port}. A firewall may let it reach pods only on 443 and 10250, as in a private GKE cluster. Open port ${port}, or set bindConfiguration.port to 10250 in registrationWebhookConfiguration, workWebhookConfiguration and addonWebhookConfiguration of spec.deployOption.default`;
}

/** Only a refusal shows that the hub's API server reaches a webhook and trusts it. */
export function addAdmissionCheck(
  graph: PlaneGraph,
  hub: Cluster,
  namespace: string,
  servers: Record<Webhook, WebhookServer>,
  needs: Part[],
): Part {
  const invalid: [Webhook, Manifest][] = [
    [
      'registration',
      {
        ...MANAGED_CLUSTER,
        metadata: { name: TRIAL },
        spec: { managedClusterClientConfigs: [{ url: 'none' }] },
      },
    ],
    [
      'work',
      { ...MANIFEST_WORK, metadata: { namespace, name: TRIAL }, spec: { workload: { manifests: [] } } },
    ],
  ];
  return addCheck(graph, {
    name: 'admission-check',
    summary: 'the webhooks to refuse an invalid ManagedCluster and ManifestWork',
    needs: [hub.open, ...needs, ...invalid.map(([webhook]) => servers[webhook].running)],
    async ask(use, limits, { runtime }) {
      for (const [webhook, object] of invalid) {
        await requireRefusal(use(hub.open).target.client, object, limits).catch((error: unknown) => {
          const hint =
            hub.name === HOST && runtime.cluster && firewallHint(error, webhook, servers[webhook].port);
          throw hint ? new Error(hint, { cause: error }) : error;
        });
      }
    },
  });
}

const DEFAULT_SET = { apiVersion: `${CLUSTER_GROUP}/v1beta2`, kind: 'ManagedClusterSet', name: 'default' };

/** The registration controller passes its probe before it does anything. */
export function addClusterSetCheck(graph: PlaneGraph, hub: Cluster, needs: Part[]): Part {
  return graph.add({
    name: 'cluster-set',
    summary: 'ManagedClusterSet default, which the registration controller makes',
    needs: [hub.open, ...needs],
    async converge({ use }) {
      if (!(await use(hub.open).target.watch(DEFAULT_SET)))
        throw new Waiting(
          'Starting',
          'the registration controller has not made ManagedClusterSet default yet',
        );
    },
  });
}
