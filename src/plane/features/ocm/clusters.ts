import { messageOf } from '../../../base/errors.ts';
import type { Part } from '../../../engine/graph.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { HOST, type TargetName } from '../../../engine/targets/targets.ts';
import type { Connection } from '../../../kube/connection.ts';
import { ANSWER_TIMEOUT_MS } from '../../../parts/checks.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';

export interface OpenCluster {
  target: ClusterTarget;
  /** Where our programs reach it. */
  address: Pick<Connection, 'server' | 'ca' | 'tlsServerName'>;
}

/** A cluster that OCM's programs work on. */
export interface Cluster {
  name: TargetName;
  /** Ready while it answers. */
  open: Part<OpenCluster>;
}

/** The host, or the cluster of a kubeconfig. Our watches of one that has died say nothing, so it is asked. */
export function addCluster(graph: PlaneGraph, part: string, name: TargetName): Cluster {
  const open = graph.add({
    name: part,
    summary: name === HOST ? 'the host itself' : `an answer from the cluster of ${name.replace(':', ' ')}`,
    async converge({ env, signal }) {
      const target = await env.targets.openCluster(name);
      const { server, ca, tlsServerName } = target.client.connection;
      if (name !== HOST) {
        await target.client
          .request({ path: '/api/v1/namespaces/kube-system', timeoutMs: ANSWER_TIMEOUT_MS, signal })
          .catch((error: unknown) => {
            throw new Error(`the cluster of ${name.replace(':', ' ')} cannot be used: ${messageOf(error)}`, {
              cause: error,
            });
          });
      }
      return { target, address: { server, ca, tlsServerName } };
    },
  });
  return { name, open };
}
