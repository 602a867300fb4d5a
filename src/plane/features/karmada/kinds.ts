import type { KubeObject } from '../../../kube/objects.ts';

// The CLI loads this file, so it imports no code.

export const CLUSTER = { apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster' };
/** Of the members' credentials in a hub, and of the hub's accounts in a member. */
export const CLUSTER_NAMESPACE = 'karmada-cluster';
/** Keeps Karmada from offering an object for propagation. */
export const SYSTEM_LABELS = { 'karmada.io/system': 'true' };

export interface Cluster extends KubeObject {
  spec: {
    id?: string;
    syncMode?: string;
    apiEndpoint?: string;
    insecureSkipTLSVerification?: boolean;
    proxyURL?: string;
    secretRef?: { namespace: string; name: string };
    taints?: { key: string; value?: string; effect: string }[];
  };
}
