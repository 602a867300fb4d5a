export const OCM_GROUP = 'operator.open-cluster-management.io';
export const CLUSTER_MANAGER = { apiVersion: `${OCM_GROUP}/v1`, kind: 'ClusterManager' };
export const KLUSTERLET = { apiVersion: `${OCM_GROUP}/v1`, kind: 'Klusterlet' };

/** The modes in which the programs run in the host and work on another cluster. */
export const DETACHED_MODES = ['Detached', 'Hosted', 'SingletonHosted'];

export interface KubeconfigRef {
  namespace: string;
  name: string;
  key: string;
}

export interface Deployed {
  kind: string;
  metadata: { name: string };
  spec?: {
    deployOption?: { mode?: string; kubeconfigSecretRef?: Omit<KubeconfigRef, 'key'> & { key?: string } };
  };
}

/** Where the admin kubeconfig of a resource's other cluster is. Undefined if it works on the host itself. */
export function kubeconfigOf({ kind, metadata, spec }: Deployed): KubeconfigRef | undefined {
  const { mode = '', kubeconfigSecretRef } = spec?.deployOption ?? {};
  if (!DETACHED_MODES.includes(mode)) return undefined;
  const name = `external-${kind === KLUSTERLET.kind ? 'managed' : 'hub'}-kubeconfig`;
  return { namespace: metadata.name, name, key: 'kubeconfig', ...kubeconfigSecretRef };
}
