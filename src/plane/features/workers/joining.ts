import { hostPort } from '../../../base/address.ts';
import { overlaid } from '../../../base/merge.ts';
import { toYaml } from '../../../base/yaml.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, role, rule, type Subject } from '../../../kube/rbac.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Plane } from '../../feature.ts';
import { KUBELET_CLIENT } from '../../kubernetes/certificates.ts';
import { JOINING_GROUP, minorNumberOf } from './names.ts';
import { dnsAddressOf } from './network.ts';
import type { WorkersSpec } from './spec.ts';

// What `kubeadm join` reads and may do, under kubeadm's names.

export const SYSTEM = 'kube-system';
export const NODES: Subject = { kind: 'Group', name: 'system:nodes' };
const JOINING: Subject = { kind: 'Group', name: JOINING_GROUP };
const APPROVED_AS = 'system:certificates.k8s.io:certificatesigningrequests';

/** A ConfigMap, and the right to read it. */
export function readableBy(
  subjects: Subject[],
  roleName: string,
  name: string,
  data: Record<string, string>,
): Manifest[] {
  const reader = role(SYSTEM, roleName, [{ ...rule('', ['configmaps'], ['get']), resourceNames: [name] }]);
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: SYSTEM, name }, data },
    reader,
    binding(roleName, reader, ...subjects),
  ];
}

export const bindingTo = (name: string, roleName: string, subject: Subject): Manifest =>
  binding(name, clusterRole(roleName, []), subject);

/** Each kubeadm fills in the defaults of its own version, and the node's own, such as its resolv.conf. */
export function kubeletConfigOf({ network, kubelet }: WorkersSpec): Record<string, unknown> {
  const ours = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    clusterDNS: [dnsAddressOf(network)],
    clusterDomain: network.dnsDomain,
    serverTLSBootstrap: true,
  };
  return overlaid<Record<string, unknown>>(ours, kubelet?.config);
}

export function addJoining(graph: PlaneGraph, { api, version, entrance }: Plane, workers: WorkersSpec): void {
  const { serviceCIDRs, podCIDRs, dnsDomain } = workers.network;
  addObjects(graph, {
    name: 'kubeadm',
    summary: 'the ConfigMaps and roles that kubeadm join needs, inside the plane',
    target: PLANE,
    needs: [api, version, entrance.outside],
    objects(use) {
      const cluster = {
        apiVersion: `kubeadm.k8s.io/${minorNumberOf(use(version)) < 31 ? 'v1beta3' : 'v1beta4'}`,
        kind: 'ClusterConfiguration',
        kubernetesVersion: `v${use(version)}`,
        controlPlaneEndpoint: hostPort(use(entrance.outside).external),
        networking: { serviceSubnet: serviceCIDRs.join(), podSubnet: podCIDRs.join(), dnsDomain },
      };
      const getNodes = clusterRole('kubeadm:get-nodes', [rule('', ['nodes'], ['get'])]);
      return [
        ...readableBy([JOINING, NODES], 'kubeadm:nodes-kubeadm-config', 'kubeadm-config', {
          ClusterConfiguration: toYaml(cluster),
        }),
        ...readableBy([JOINING, NODES], 'kubeadm:kubelet-config', 'kubelet-config', {
          kubelet: toYaml(kubeletConfigOf(workers)),
        }),
        getNodes,
        binding('kubeadm:get-nodes', getNodes, JOINING),
        bindingTo('kubeadm:kubelet-bootstrap', 'system:node-bootstrapper', JOINING),
        bindingTo('kubeadm:node-autoapprove-bootstrap', `${APPROVED_AS}:nodeclient`, JOINING),
        bindingTo('kubeadm:node-autoapprove-certificate-rotation', `${APPROVED_AS}:selfnodeclient`, NODES),
        bindingTo('planeyard:kubelet-client', 'system:kubelet-api-admin', {
          kind: 'User',
          name: KUBELET_CLIENT,
        }),
      ];
    },
  });
}
