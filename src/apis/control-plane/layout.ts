import type { TypeDefinition } from '../../plane/feature.ts';
import type { Layout } from '../../plane/spec.ts';

export const ADMIN_SECRET = {
  name: 'admin-kubeconfig',
  key: 'kubeconfig',
  inClusterKey: 'kubeconfig-incluster',
};

export const SECRETS = {
  roots: 'planeyard-roots',
  state: 'planeyard-state',
  certificates: 'k8s-certs',
  etcd: 'etcd-certs',
};

/** KubeFlex's object names, and ours for what it lacks. */
export function kubeflexLayout(
  name: string,
  startedAs: string,
  type: TypeDefinition,
  labelled = false,
): Layout {
  // A Service's name cannot start with a digit.
  const { apiService = /^\d/.test(startedAs) ? 'kube-apiserver' : startedAs, selector, admin } = type;
  // The API's Service is named after the plane, which may be called anything.
  const besideApi = (service: string): string => (service === apiService ? `${service}-store` : service);
  const { name: secret, ...keys } = ADMIN_SECRET;
  const names = { cluster: `${name}-cluster`, user: `${name}-admin`, context: name };
  return {
    workload: (program) => ({
      name: program,
      selector: { app: program, ...selector },
      ...(labelled && { labels: { component: program, tier: 'control-plane' } }),
    }),
    apiService: { name: apiService, portName: 'https', port: 443, containerPort: 9444 },
    etcdServices: { client: besideApi('etcd-client'), peers: besideApi('etcd') },
    secrets: SECRETS,
    admin: { secret, ...keys, user: 'kubernetes-admin', names, ...admin },
    kubeconfig: (program) => ({
      secret: program === 'kube-scheduler' ? 'scheduler-kubeconfig' : 'cm-kubeconfig',
      key: 'kubeconfig',
    }),
  };
}
