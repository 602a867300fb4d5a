import { isIP } from 'node:net';
import * as z from 'zod';
import { sameJson } from '../../base/digest.ts';
import { factsOf } from '../../engine/facts.ts';
import { int32, openObject } from '../../kube/schema-fields.ts';
import { componentSpecOf, UserSettings } from '../../parts/settings.ts';
import { KUBERNETES_VERSION } from '../../plane/facts.ts';
import type { Feature } from '../../plane/feature.ts';
import { NETWORK_IN_USE } from '../../plane/features/workers/census.ts';
import { workerFeatures } from '../../plane/features/workers/feature.ts';
import {
  isLocalAddress,
  type Network,
  networkOf,
  networkProblems,
  nodeRangesIn,
} from '../../plane/features/workers/network.ts';
import { hasKonnectivity } from '../../plane/features/workers/spec.ts';
import { wantedVersion } from '../../plane/kubernetes/versions.ts';
import type { PlaneSpec } from '../../plane/spec.ts';
import { HOSTNAME, imageField, imageReference, strings } from '../schema/components.ts';
import type { ControlPlane } from './control-plane-schema.ts';

// `spec.nodes.workers` and `spec.network`: their fields, what CEL cannot check of them, and what they stand for.

const enabled = z
  .boolean()
  .optional()
  .describe('True when unset. False removes what planeyard made, and nothing of yours.');
const changesTo = (kind: string): z.ZodOptional<ReturnType<typeof openObject<Record<string, unknown>>>> =>
  openObject().optional().describe(`Fields of a ${kind}, laid over planeyard's.`);

export const workerFields = z.object({
  listenAddress: z
    .string()
    .max(45)
    .optional()
    .describe(
      'On the local host: an address of this machine on which the API server listens in place of loopback, so that a VM can join.',
    ),
  kubelet: z
    .object({ config: changesTo('KubeletConfiguration') })
    .optional()
    .describe('A node reads it when it joins, and in `kubeadm upgrade node`.'),
  kubeProxy: z.object({ enabled, image: imageField, config: changesTo('KubeProxyConfiguration') }).optional(),
  coreDNS: z
    .object({
      enabled,
      image: imageField,
      config: z
        .string()
        .min(1)
        .optional()
        .describe("A whole Corefile. The pods' probes need `health` and `ready` in it."),
      replicas: int32().min(1).optional().describe('Two when unset.'),
    })
    .optional(),
  konnectivity: z
    .object({
      enabled,
      image: imageReference().optional().describe('Of the server, which runs beside each API server.'),
      agentImage: imageReference().optional().describe('Of the agents, one on each node.'),
      config: z
        .object({
          serverArgs: strings().optional().describe('Flags to add or override, named without dashes.'),
          agentArgs: strings().optional().describe('The same for the agents.'),
          hostNetwork: z.boolean().optional().describe("Runs the agents on their nodes' network."),
        })
        .optional(),
    })
    .optional()
    .describe('A tunnel from the nodes, for a host that cannot reach them. There is none when unset.'),
});

const ranges = (what: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z
    .array(z.string().max(49))
    .min(1)
    .max(2)
    .optional()
    .describe(`${what} For dual-stack, give one range of each family.`);

export const networkFields = z.object({
  serviceCIDRs: ranges('`10.96.0.0/12` when unset.'),
  podCIDRs: ranges('Each node gets a /24 or a /64 of it. `10.244.0.0/16` when unset.'),
  dnsDomain: z.string().max(200).regex(HOSTNAME).optional().describe('`cluster.local` when unset.'),
});

export const nodeCountsField = z
  .object({
    workers: int32(),
    ready: int32(),
    versions: z.record(z.string(), int32()).describe('How many, by the version of their kubelets.'),
  })
  .optional()
  .describe('The worker nodes, when the API last answered.');

/** Kubelets and pods hold addresses and names that follow from these. */
function changeProblems(plane: ControlPlane, running: ControlPlane): string[] {
  const inUse = NETWORK_IN_USE.get(factsOf(running));
  const instead = 'To change it, first delete every Node, and remove nodes.simulated';
  if (!inUse) return [];
  if (!plane.spec.nodes?.workers)
    return [`spec.nodes.workers: cannot be removed while the plane has nodes; put it back. ${instead}`];
  const asked = networkOf(plane.spec.network);
  return (Object.keys(inUse) as (keyof Network)[])
    .filter((field) => !sameJson(asked[field], inUse[field]))
    .map(
      (field) =>
        `spec.network.${field}: cannot change while the plane has nodes; keep ${JSON.stringify(inUse[field])}. ${instead}`,
    );
}

export function workerProblems(plane: ControlPlane, running: ControlPlane = plane): string[] {
  const { type, workloads, nodes, network, exposure, sleepAfter, components } = plane.spec;
  const { workers, simulated } = nodes ?? {};
  const { listenAddress: address } = workers ?? {};
  const anonymous = new UserSettings({ extraArgs: componentSpecOf(components?.apiServer).extraArgs }).flag(
    'anonymous-auth',
  );
  const problems = workers
    ? [
        type !== 'k8s' && 'spec.nodes.workers: applies only to type k8s; remove it',
        workloads === false &&
          'spec.nodes.workers: needs the scheduler and all controllers; remove workloads: false',
        exposure?.type === 'ClusterIP' &&
          'spec.exposure.type: nodes cannot reach a ClusterIP of the host; use NodePort or LoadBalancer',
        exposure &&
          ['Ingress', 'TLSRoute', 'Route'].includes(exposure.type) &&
          `spec.exposure.type: ${exposure.type} tells planes apart by name, and pods dial the API by address; use NodePort or LoadBalancer`,
        address !== undefined &&
          (!isIP(address) || address.includes('%') || isLocalAddress(address)) &&
          'spec.nodes.workers.listenAddress: must be one IP address of this machine, and not loopback, link-local or all of them',
        address !== undefined &&
          sleepAfter !== undefined &&
          'spec.sleepAfter: a plane with a listenAddress never goes idle; remove one of them',
        /^(false|f|0)$/i.test(anonymous ?? '') &&
          'spec.components.apiServer.extraArgs.anonymous-auth: kubeadm join reads kube-public/cluster-info anonymously; allow that one path in an authentication-config instead',
        simulated &&
          simulated.metrics !== false &&
          hasKonnectivity(workers) &&
          'spec.nodes.simulated.metrics: konnectivity would send its requests to the workers; set it to false',
        simulated &&
          simulated.count >= nodeRangesIn(networkOf(network)) &&
          'spec.nodes.simulated.count: each node takes a range of spec.network.podCIDRs, and none would be left for a worker; lower it, or widen that',
        ...networkProblems(network),
      ]
    : [network && 'spec.network: applies only to a plane with nodes.workers; set that, or remove this'];
  return [...problems.filter((it) => typeof it === 'string'), ...changeProblems(plane, running)];
}

/** What a plane with workers has otherwise than one without. */
export function workerSettingsOf(
  plane: ControlPlane,
): { features: Feature[] } & Pick<PlaneSpec, 'serviceRange' | 'listenAddress' | 'exposure'> {
  const { nodes: { workers, simulated } = {}, exposure, version } = plane.spec;
  if (!workers) return { features: [], exposure };
  const [network, facts] = [networkOf(plane.spec.network), factsOf(plane)];
  const spec = {
    ...workers,
    network,
    version: wantedVersion(version, KUBERNETES_VERSION.get(facts)),
    hasSimulatedNodes: simulated !== undefined,
  };
  return {
    features: workerFeatures(spec, facts),
    serviceRange: network.serviceCIDRs.join(),
    listenAddress: workers.listenAddress,
    exposure: exposure ?? { isDialledByAddress: true },
  };
}
