// What the simulator, the operator and users agree on. The CLI loads this file, so it imports nothing.

/** On each simulated Node. The simulator touches no other. */
export const SIMULATED_LABEL = 'planeyard.dev/simulated';
/** On a Node that is to go. The value is when its drain began, in seconds since the epoch. */
export const DRAINING_LABEL = 'planeyard.dev/draining';
export const PROVISIONER = 'planeyard.dev/simulated';
export const METRICS_API = { group: 'metrics.k8s.io', version: 'v1beta1' };
export const MOST_NODES = 5000;

const NODE_PREFIX = 'simulated-';

/** They count from 1. */
export const nodeName = (number: number): string => NODE_PREFIX + number;

/** Undefined for a name that is not of ours. */
export function nodeNumber(name: string): number | undefined {
  const number = Number(name.slice(NODE_PREFIX.length));
  return Number.isInteger(number) && number > 0 && nodeName(number) === name ? number : undefined;
}

export interface Taint {
  key: string;
  value?: string;
  effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

/** `spec.nodes.simulated` of a plane. */
export interface SimulatedNodes {
  count: number;
  capacity?: Record<string, string | number>;
  labels?: Record<string, string>;
  taints?: Taint[];
  zones?: string[];
  metrics?: boolean;
}

/** The simulator's settings file. A simulator of an earlier release may be given it, so fields are only added. */
export interface SimulatorSettings {
  nodes: SimulatedNodes;
  kubernetesVersion: string;
  /** The plane's API server. */
  server: string;
  /** Where the API server reaches the simulator. */
  kubelet: { host: string; port: number };
  /** The common name of the aggregator's certificate. */
  frontProxy: string;
}
