import { Waiting } from '../../../engine/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { CallOptions } from '../../../kube/deadline.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { addCheck } from '../../../parts/checks.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { Cluster } from './clusters.ts';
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

/** Only a refusal shows that the hub's API server reaches a webhook and trusts it. */
export function addAdmissionCheck(graph: PlaneGraph, hub: Cluster, namespace: string, needs: Part[]): Part {
  const invalid: Manifest[] = [
    {
      ...MANAGED_CLUSTER,
      metadata: { name: TRIAL },
      spec: { managedClusterClientConfigs: [{ url: 'none' }] },
    },
    { ...MANIFEST_WORK, metadata: { namespace, name: TRIAL }, spec: { workload: { manifests: [] } } },
  ];
  return addCheck(graph, {
    name: 'admission-check',
    summary: 'the webhooks to refuse an invalid ManagedCluster and ManifestWork',
    needs: [hub.open, ...needs],
    async ask(use, limits) {
      for (const object of invalid) await requireRefusal(use(hub.open).target.client, object, limits);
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
