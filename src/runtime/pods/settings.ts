export interface PodRuntimeSettings {
  /** Replaces the registry of every image. */
  registry?: string;
  /** The DNS domain of the hosting cluster, which is otherwise found out. */
  clusterDomain?: string;
  /** Whether the operator can reach the host's Services. If not, it forwards ports through the API server. */
  inCluster: boolean;
  /** Gives each component a NetworkPolicy. `operator` says which pods, if any of this cluster, are the operator. */
  networkPolicies?: { operator?: { namespace: string; labels: Record<string, string> } };
}
