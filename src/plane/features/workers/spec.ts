import type { Network } from './network.ts';

interface AddOn<Config> {
  enabled?: boolean;
  image?: string;
  config?: Config;
}

type Json = Record<string, unknown>;

/** `spec.nodes.workers` of a plane. */
export interface Workers {
  listenAddress?: string;
  kubelet?: { config?: Json };
  kubeProxy?: AddOn<Json>;
  coreDNS?: AddOn<string> & { replicas?: number };
  konnectivity?: AddOn<{
    serverArgs?: Record<string, string>;
    agentArgs?: Record<string, string>;
    hostNetwork?: boolean;
  }> & {
    agentImage?: string;
  };
}

export interface WorkersSpec extends Workers {
  network: Network;
  /** The Kubernetes version that the spec asks for. */
  version: string;
  hasSimulatedNodes: boolean;
}

/** Unlike the other add-ons, it is off until it is named. */
export function hasKonnectivity({ konnectivity }: Workers): boolean {
  return konnectivity !== undefined && konnectivity.enabled !== false;
}
