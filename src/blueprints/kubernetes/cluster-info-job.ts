import { Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import { holds } from '../../kube/conditions.ts';
import type { PlaneGraph } from '../../parts/environment.ts';

const NAME = 'update-cluster-info';

/** KubeFlex's scripts wait for a Job of this name. Ours asks for no completions, so it is complete without a pod. */
export function addClusterInfoJob(graph: PlaneGraph, clusterInfo: Part): Part {
  return graph.add({
    name: NAME,
    summary: `Job ${NAME}, which is complete once cluster-info is written`,
    needs: [clusterInfo],
    async converge(context) {
      const { namespace, targets, runtime } = context.env;
      if (!runtime.cluster) return;
      const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace, name: NAME };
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
      if (!holds(job, 'Complete')) throw new Waiting('Starting', `Job ${NAME} is not marked complete yet`);
    },
  });
}
