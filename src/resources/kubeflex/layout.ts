import type { Layout } from '../../blueprints/kubernetes/spec.ts';

export const ADMIN_SECRET = {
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
