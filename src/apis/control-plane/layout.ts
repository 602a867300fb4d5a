import type { Layout } from '../../plane/spec.ts';

/** Where a type of plane has its admin kubeconfig. */
export interface AdminSecret {
  name: string;
  key: string;
  inClusterKey: string;
  /** The names inside it. `<plane>-cluster`, `<plane>-admin` and `<plane>` when unset. */
  names?: { cluster: string; user: string; context: string };
}

export const ADMIN_SECRET: AdminSecret = {
  name: 'admin-kubeconfig',
  key: 'kubeconfig',
  inClusterKey: 'kubeconfig-incluster',
};

/** KubeFlex's object names, and ours for what it lacks. */
export function kubeflexLayout(plane: string): Layout {
  // The API's Service is named after the plane, which may be called anything.
  const besidePlane = (name: string): string => (name === plane ? `${name}-store` : name);
  return {
    workload: (program) => ({ name: program, selector: { app: program } }),
    apiService: { name: plane, portName: 'https', port: 443, containerPort: 9444 },
    etcdServices: { client: besidePlane('etcd-client'), peers: besidePlane('etcd') },
    secrets: { roots: 'planeyard-roots', certificates: 'k8s-certs', etcd: 'etcd-certs' },
    kubeconfig: (program) => ({
      secret: program === 'kube-scheduler' ? 'scheduler-kubeconfig' : 'cm-kubeconfig',
      key: 'kubeconfig',
    }),
  };
}

export const OCM_SECRET: AdminSecret = {
  ...ADMIN_SECRET,
  name: 'multicluster-controlplane-kubeconfig',
  names: { cluster: 'multicluster-controlplane', user: 'user', context: 'multicluster-controlplane' },
};

export const VCLUSTER_SECRET: AdminSecret = {
  name: 'vc-vcluster',
  key: 'config',
  inClusterKey: 'config-incluster',
  names: { cluster: 'my-vcluster', user: 'my-vcluster', context: 'my-vcluster' },
};

export function vclusterLayout(): Layout {
  const layout = kubeflexLayout('kube-apiserver');
  return {
    ...layout,
    // Tenants' pods share the namespace and keep their labels, but the syncer renames a label `release`.
    workload: (program) => ({ name: program, selector: { app: program, release: 'vcluster' } }),
    apiService: { ...layout.apiService, hidden: true },
  };
}
