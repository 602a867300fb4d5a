import * as z from 'zod';
import { asJson, asWords, Fact } from '../../../engine/facts.ts';
import type { Part } from '../../../engine/graph.ts';
import { holds } from '../../../kube/conditions.ts';
import type { KubeObject } from '../../../kube/objects.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { SIMULATED_LABEL } from '../../../simulator/names.ts';
import type { Plane } from '../../feature.ts';
import { minorNumberOf, type NodeCounts } from './names.ts';
import type { Network } from './network.ts';

/** Set while the plane has nodes, whose pods and kubelets hold addresses from it. */
export const NETWORK_IN_USE = new Fact(
  'nodes.network',
  asJson(
    z.object({ serviceCIDRs: z.array(z.string()), podCIDRs: z.array(z.string()), dnsDomain: z.string() }),
  ),
);
/** For the check before an upgrade, which must not wait for the API. */
export const KUBELET_VERSIONS = new Fact('nodes.kubelets', asWords(z.array(z.string())));

/** A node sets it to say which CA has signed its certificates. */
export const CA_ANNOTATION = 'planeyard.dev/ca';

/** All that is kept of a Node. */
export interface Worker extends KubeObject {
  status?: {
    addresses?: { type: string; address: string }[];
    conditions?: { type: string; status: string }[];
    nodeInfo?: { kubeletVersion: string };
  };
}

const MOST_VERSIONS = 20;

function trim({
  apiVersion,
  kind,
  metadata: { name, uid, resourceVersion, annotations = {} },
  status = {},
}: Worker): Worker {
  const { addresses, conditions = [], nodeInfo } = status;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      uid,
      resourceVersion,
      annotations: { [CA_ANNOTATION]: annotations[CA_ANNOTATION] ?? '' },
    },
    status: {
      addresses,
      conditions: conditions
        .filter(({ type }) => type === 'Ready')
        .map(({ type, status: value }) => ({ type, status: value })),
      // A node says what it likes here, and this goes into the host's status.
      nodeInfo: {
        kubeletVersion:
          /^v(\d{1,3}\.\d{1,3}\.\d{1,3})/.exec(nodeInfo?.kubeletVersion ?? '')?.[1] ?? 'unknown',
      },
    },
  };
}

export function countsOf(workers: Worker[]): NodeCounts {
  const versions = new Map<string, number>();
  for (const { status } of workers) {
    const version = status?.nodeInfo?.kubeletVersion ?? '';
    versions.set(version, (versions.get(version) ?? 0) + 1);
  }
  const oldestFirst = [...versions].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return {
    workers: workers.length,
    ready: workers.filter((it) => holds(it, 'Ready')).length,
    versions: Object.fromEntries(oldestFirst.slice(0, MOST_VERSIONS)),
  };
}

/** The Nodes that are not simulated, by name. */
export function addCensus(
  graph: PlaneGraph,
  { api }: Plane,
  network: Network,
  hasSimulatedNodes: boolean,
): Part<Worker[]> {
  return graph.add({
    name: 'nodes',
    summary: 'a count of the worker nodes, and their versions',
    needs: [api],
    async converge(context) {
      const { plane, version } = context.use(api);
      const workers = await plane.watchAll({ apiVersion: 'v1', kind: 'Node' }, trim, `!${SIMULATED_LABEL}`);
      const kubelets = Object.keys(countsOf(workers).versions);
      await Promise.all([
        // A simulated node is given a pod range too, and the controller manager would not start with one that is outside its own.
        NETWORK_IN_USE.set(context, workers.length > 0 || hasSimulatedNodes ? network : undefined),
        KUBELET_VERSIONS.set(context, kubelets.length > 0 ? kubelets : undefined),
      ]);
      const newer = kubelets.filter((it) => minorNumberOf(it) > minorNumberOf(version));
      if (newer.length > 0) {
        const message = `Kubelets of ${newer.join(', ')} are newer than the plane's ${version}, which Kubernetes does not support. Upgrade the plane.`;
        context.notice({ type: 'NodeSkew', reason: 'KubeletTooNew', message });
      }
      return workers.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
    },
  });
}
