// The CLI loads this file, so it imports nothing.

export const MANAGED_CLUSTER = {
  apiVersion: 'cluster.open-cluster-management.io/v1',
  kind: 'ManagedCluster',
};
export const MANIFEST_WORK = { apiVersion: 'work.open-cluster-management.io/v1', kind: 'ManifestWork' };
export const APPLIED_WORK = { apiVersion: MANIFEST_WORK.apiVersion, kind: 'AppliedManifestWork' };

/** The condition of a ManagedCluster whose agent reports that all is well. */
export const AVAILABLE = 'ManagedClusterConditionAvailable';

export const BOOTSTRAP_SECRET = 'bootstrap-hub-kubeconfig';
/** Where the agent keeps its certificate. */
export const HUB_SECRET = 'hub-kubeconfig-secret';
export const DEFAULT_AGENT_NAMESPACE = 'open-cluster-management-agent';

/** On a namespace that was made for a hub or an agent, and so goes with the last of them. */
export const MADE_ANNOTATION = 'planeyard.dev/made-for-ocm';
/** Before a resource's id, on each namespace that it uses. */
const HOLDER_PREFIX = 'holder.planeyard.dev/';

export const holderOf = (id: string): string => HOLDER_PREFIX + id;

/** Whether a namespace with these annotations is ours to delete now. */
export function isUnused(annotations: Record<string, string> = {}): boolean {
  return (
    MADE_ANNOTATION in annotations && !Object.keys(annotations).some((key) => key.startsWith(HOLDER_PREFIX))
  );
}

/** Upstream's label for the name of the ClusterManager or Klusterlet that a thing was made for. */
export function makerLabel(kind: string): string {
  return `open-cluster-management.io/created-by-${kind.toLowerCase()}`;
}
