import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { holds } from '../../kube/conditions.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Feature, Plane } from '../feature.ts';

const CLUSTER_INFO_JOB = 'update-cluster-info';

export const clusterInfoJob: Feature = {
  clusterInfoRole: 'planeyard:cluster-info',
  install: (graph, plane) => void addClusterInfoJob(graph, plane),
};

/** KubeFlex's scripts wait for a Job of this name. Ours asks for no completions, so it is complete without a pod. */
export function addClusterInfoJob(
  graph: PlaneGraph,
  { clusterInfo }: Plane,
  elsewhere?: { namespace: string; made: Part },
): Part {
  return graph.add({
    name: elsewhere ? `alias-${CLUSTER_INFO_JOB}` : CLUSTER_INFO_JOB,
    summary: `Job ${CLUSTER_INFO_JOB}, which is complete once cluster-info is written`,
    needs: [clusterInfo ?? [], elsewhere?.made ?? []].flat(),
    async converge(context) {
      const { targets, runtime } = context.env;
      const { namespace } = elsewhere ?? context.env;
      if (!runtime.cluster) return;
      const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace, name: CLUSTER_INFO_JOB };
      const { apiVersion, kind, ...metadata } = ref;
      const template = {
        spec: { restartPolicy: 'Never', containers: [{ name: 'none', image: 'none.invalid/none' }] },
      };
      const job = await targets.host.ensure(context, ref, async () => ({
        apiVersion,
        kind,
        metadata,
        spec: { completions: 0, template },
      }));
      if (!holds(job, 'Complete'))
        throw new Waiting('Starting', `Job ${CLUSTER_INFO_JOB} is not marked complete yet`);
    },
  });
}
