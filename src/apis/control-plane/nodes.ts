import * as z from 'zod';
import { factsOf } from '../../engine/facts.ts';
import { amountOf } from '../../kube/quantity.ts';
import { LABEL_KEY, LABEL_VALUE } from '../../kube/labels.ts';
import { int32, quantity } from '../../kube/schema-fields.ts';
import { componentSpecOf } from '../../parts/settings.ts';
import type { Feature } from '../../plane/feature.ts';
import { HAS_SIMULATED_NODES, simulatedNodes } from '../../plane/features/simulated-nodes/feature.ts';
import { MOST_NODES } from '../../simulator/names.ts';
import { strings } from '../schema/components.ts';
import type { ControlPlane, ControlPlaneSpec } from './control-plane-schema.ts';
import { workerFields } from './workers.ts';

// `spec.nodes.simulated`: its fields, what CEL cannot check of them, and the features that they stand for.

const USUAL_RESOURCES = /^(cpu|memory|pods|ephemeral-storage|hugepages-.+)$/;

const simulated = z.object({
  count: int32().min(0).max(MOST_NODES).describe('How many. When it is lowered, the last ones are drained.'),
  capacity: z
    .record(z.string(), quantity())
    .optional()
    .describe(
      'Of each node, by resource. It starts from `cpu: 8`, `memory: 32Gi`, `ephemeral-storage: 100Gi` and `pods: 110`.',
    ),
  labels: strings().optional().describe('For each node.'),
  taints: z
    .array(
      z.object({
        key: z.string().max(316).regex(LABEL_KEY),
        value: z.string().regex(LABEL_VALUE).optional(),
        effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
      }),
    )
    .optional()
    .describe('For each node.'),
  zones: z
    .array(z.string().min(1).regex(LABEL_VALUE))
    .optional()
    .describe('Values of `topology.kubernetes.io/zone`, which the nodes take in turn.'),
  metrics: z.boolean().optional().describe('False leaves `metrics.k8s.io` to a metrics-server of your own.'),
});

export const nodeFields = z.object({
  simulated: simulated
    .optional()
    .describe('Nodes on which pods become Ready, though nothing runs. They turn on `workloads`.'),
  workers: workerFields
    .optional()
    .describe('Lets machines join with `kubeadm join`, even if it is `{}`. It turns on `workloads`.'),
});

/** Also while nodes are drained, so that Deployments say what they have lost. */
export function runsWorkloads(plane: ControlPlane): boolean {
  const { workloads, nodes } = plane.spec;
  return workloads ?? Boolean(nodes?.simulated ?? nodes?.workers ?? HAS_SIMULATED_NODES.get(factsOf(plane)));
}

function capacityProblem(resource: string, value: string | number): string | false {
  const amount = amountOf(value);
  if (!USUAL_RESOURCES.test(resource) && !(resource.includes('/') && LABEL_KEY.test(resource)))
    return 'is not a resource; use cpu, memory, pods, ephemeral-storage, hugepages-SIZE, or a name with a domain, such as nvidia.com/gpu';
  if (!(amount >= 0 && amount < 2 ** 63)) return 'must be from 0 to 8Ei';
  return (
    (resource === 'pods' || resource.includes('/')) && !Number.isInteger(amount) && 'must be a whole number'
  );
}

function labelProblem(key: string, value: string, hasZones: boolean): string | false {
  if (!LABEL_KEY.test(key)) return 'is not the name of a label';
  if (key.startsWith('planeyard.dev/') || key === 'kubernetes.io/hostname')
    return 'planeyard sets this label, so remove it';
  if (hasZones && key === 'topology.kubernetes.io/zone') return 'zones sets this label; remove one of them';
  return (
    !LABEL_VALUE.test(value) &&
    'must be up to 63 letters, digits and - _ ., with a letter or digit at each end'
  );
}

export function nodeProblems({ type, workloads, nodes }: ControlPlaneSpec): string[] {
  if (!nodes?.simulated) return [];
  const { capacity = {}, labels = {}, taints = [], zones = [] } = nodes.simulated;
  const problems: [path: string, problem: string | false][] = [
    // A pool's template has no rules for these two.
    ['', type !== 'k8s' && 'applies only to type k8s; remove it'],
    ['', workloads === false && 'needs the scheduler and all controllers; remove workloads: false'],
    ...Object.entries(capacity).map(([key, value]): [string, string | false] => [
      `.capacity.${key}`,
      capacityProblem(key, value),
    ]),
    ...Object.entries(labels).map(([key, value]): [string, string | false] => [
      `.labels.${key}`,
      labelProblem(key, value, zones.length > 0),
    ]),
    ...taints.map(({ key, effect }, index): [string, string | false] => [
      `.taints[${index}]`,
      taints.findIndex((it) => it.key === key && it.effect === effect) < index &&
        'has the key and effect of an earlier one; remove it',
    ]),
  ];
  return problems.flatMap(([path, problem]) => (problem ? [`spec.nodes.simulated${path}: ${problem}`] : []));
}

export function nodeFeaturesOf(plane: ControlPlane): Feature[] {
  const { nodes, components } = plane.spec;
  const simulates = nodes?.simulated ?? HAS_SIMULATED_NODES.get(factsOf(plane));
  if (!simulates) return [];
  return [
    simulatedNodes(nodes?.simulated, componentSpecOf(components?.simulator), nodes?.workers !== undefined),
  ];
}
