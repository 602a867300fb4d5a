import { overlaid } from '../../../base/merge.ts';
import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Hub } from './components.ts';
import type { KarmadaSpec } from './spec.ts';

// Failover takes a gate and a flag of the controller manager, a flag of the webhook, and a policy.

const SETTINGS = {
  'controller-manager': {
    featureGates: { Failover: true },
    extraArgs: { 'enable-no-execute-taint-eviction': 'true' },
  },
  webhook: { extraArgs: { 'allow-no-execute-taint-policy': 'true' } },
};

/** The user's own settings come first. */
export function withFailover<Spec extends KarmadaSpec>(spec: Spec): Spec {
  return spec.failover
    ? { ...spec, components: overlaid<Spec['components']>(SETTINGS, spec.components) }
    : spec;
}

export function addFailoverPolicy(hub: Hub, needs: Part[]): void {
  const ready = (...statusValues: string[]): object[] => [
    { conditionType: 'Ready', operator: 'In', statusValues },
  ];
  const spec = {
    addOnConditions: ready('False', 'Unknown'),
    removeOnConditions: ready('True'),
    taints: [{ key: 'planeyard.dev/not-ready', effect: 'NoExecute' }],
  };
  addObjects(hub.graph, {
    name: 'failover',
    summary: 'a ClusterTaintPolicy that evicts from a member that is not Ready',
    target: PLANE,
    needs: [hub.api, ...needs],
    objects: () => [
      {
        apiVersion: 'policy.karmada.io/v1alpha1',
        kind: 'ClusterTaintPolicy',
        metadata: { name: 'planeyard-failover' },
        spec,
      },
    ],
  });
}
