import { KARMADA_ADMIN, type KarmadaComponent, KUBECONFIG_KEY } from '../../plane/features/karmada/spec.ts';
import type { Layout, Workload } from '../../plane/spec.ts';
import { prefixOf } from './names.ts';

export const INSTANCE_LABEL = 'app.kubernetes.io/instance';
export const MANAGED_BY = { 'app.kubernetes.io/managed-by': 'karmada-operator' };

export interface KarmadaLayout extends Layout {
  stateSecret: string;
  component: (component: KarmadaComponent) => Workload;
}

/** karmada-operator's names and selectors. A selector cannot change, so they must match to take an instance over. */
export function karmadaLayout(instance: string): KarmadaLayout {
  const prefix = prefixOf(instance);
  const workload = (suffix: string, label: string): Workload => ({
    name: `${prefix}-${suffix}`,
    selector: {
      'app.kubernetes.io/name': label,
      [INSTANCE_LABEL]: instance,
      ...(suffix === 'search' && { apiserver: 'true' }),
    },
  });
  return {
    workload: (program) =>
      program === 'kube-apiserver' ? workload('apiserver', 'karmada-apiserver') : workload(program, program),
    component: (component) => workload(component, `karmada-${component}`),
    apiService: { name: `${prefix}-apiserver`, portName: 'client', port: 5443, containerPort: 5443 },
    etcdServices: { client: `${prefix}-etcd-client`, peers: `${prefix}-etcd` },
    secrets: { roots: `${prefix}-roots`, certificates: `${prefix}-cert`, etcd: `${prefix}-etcd-cert` },
    stateSecret: `${prefix}-state`,
    admin: {
      secret: `${prefix}-admin-config`,
      key: KUBECONFIG_KEY,
      user: KARMADA_ADMIN,
      names: {
        cluster: 'karmada-apiserver',
        user: 'karmada-admin',
        context: 'karmada-admin@karmada-apiserver',
      },
    },
    kubeconfig: (program) => ({ secret: `${prefix}-${program}-config`, key: KUBECONFIG_KEY }),
  };
}
