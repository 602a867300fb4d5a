import { httpsUrl } from '../../../base/address.ts';
import { overlaid } from '../../../base/merge.ts';
import { toYaml } from '../../../base/yaml.ts';
import type { Part } from '../../../engine/graph.ts';
import { binding, clusterRole, rule, type Subject } from '../../../kube/rbac.ts';
import type { Endpoint } from '../../../runtime/contract.ts';
import { minorOf } from '../../kubernetes/versions.ts';
import { ACCOUNT_FOLDER, type Addon, CONFIG_FOLDER } from './addons.ts';
import { bindingTo, SYSTEM } from './joining.ts';
import { dnsAddressOf } from './network.ts';
import type { WorkersSpec } from './spec.ts';

// kube-proxy and CoreDNS, under kubeadm's names and labels, which charts and CNIs look for.

const accountOf = (name: string): Subject => ({ kind: 'ServiceAccount', namespace: SYSTEM, name });

export const kubeProxyImage = (version: string): string => `registry.k8s.io/kube-proxy:v${version}`;

/** The releases that go with each minor of Kubernetes. */
const CORE_DNS_VERSIONS: Record<string, string> = {
  '1.29': '1.11.1',
  '1.30': '1.11.3',
  '1.31': '1.11.3',
  '1.32': '1.11.3',
  '1.33': '1.12.0',
  '1.34': '1.12.1',
  '1.35': '1.14.1',
  '1.36': '1.14.2',
};

export const coreDnsImage = (version: string): string =>
  `registry.k8s.io/coredns/coredns:v${CORE_DNS_VERSIONS[minorOf(version)]}`;

export function kubeProxy({ kubeProxy: asked, network }: WorkersSpec, outside: Part<Endpoint>): Addon {
  const name = 'kube-proxy';
  const ours = {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    clusterCIDR: network.podCIDRs.join(),
    clientConnection: { kubeconfig: `${CONFIG_FOLDER}/kubeconfig.conf` },
  };
  // It is what makes Service `kubernetes` work, so it cannot use that.
  const kubeconfigOf = (server: string): object => ({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority': `${ACCOUNT_FOLDER}/ca.crt` } }],
    users: [{ name, user: { tokenFile: `${ACCOUNT_FOLDER}/token` } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  });
  return {
    name,
    field: 'kubeProxy',
    image: kubeProxyImage,
    ownImage: asked?.image,
    needs: [outside],
    more: [bindingTo('kubeadm:node-proxier', 'system:node-proxier', accountOf(name))],
    pod: (use) => ({
      config: {
        'config.conf': toYaml(overlaid<object>(ours, asked?.config)),
        'kubeconfig.conf': toYaml(kubeconfigOf(httpsUrl(use(outside).external))),
      },
      container: {
        command: [
          '/usr/local/bin/kube-proxy',
          `--config=${CONFIG_FOLDER}/config.conf`,
          '--hostname-override=$(NODE_NAME)',
        ],
        env: [{ name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
        securityContext: { privileged: true },
        volumeMounts: [
          { name: 'xtables-lock', mountPath: '/run/xtables.lock' },
          { name: 'modules', mountPath: '/lib/modules', readOnly: true },
        ],
      },
      spec: {
        hostNetwork: true,
        priorityClassName: 'system-node-critical',
        tolerations: [{ operator: 'Exists' }],
        volumes: [
          { name: 'xtables-lock', hostPath: { path: '/run/xtables.lock', type: 'FileOrCreate' } },
          { name: 'modules', hostPath: { path: '/lib/modules' } },
        ],
      },
    }),
  };
}

function corefileOf(domain: string): string {
  return `.:53 {
    errors
    health {
        lameduck 5s
    }
    ready
    kubernetes ${domain} in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
        ttl 30
    }
    prometheus :9153
    forward . /etc/resolv.conf {
        max_concurrent 1000
    }
    cache 30
    loop
    reload
    loadbalance
}
`;
}

export function coreDns({ coreDNS: asked, network }: WorkersSpec): Addon {
  const name = 'coredns';
  const labels = { 'k8s-app': 'kube-dns' };
  const ports = [
    { name: 'dns', port: 53, protocol: 'UDP' },
    { name: 'dns-tcp', port: 53, protocol: 'TCP' },
    { name: 'metrics', port: 9153, protocol: 'TCP' },
  ];
  const reader = clusterRole('system:coredns', [
    rule('', ['endpoints', 'services', 'pods', 'namespaces'], ['list', 'watch']),
    rule('discovery.k8s.io', ['endpointslices'], ['list', 'watch']),
  ]);
  const apart = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: labels } };
  return {
    name,
    field: 'coreDNS',
    app: labels['k8s-app'],
    image: coreDnsImage,
    ownImage: asked?.image,
    replicas: asked?.replicas ?? 2,
    more: [
      reader,
      binding('system:coredns', reader, accountOf(name)),
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: {
          namespace: SYSTEM,
          name: 'kube-dns',
          labels: { ...labels, 'kubernetes.io/name': 'CoreDNS' },
        },
        spec: { clusterIP: dnsAddressOf(network), selector: labels, ports },
      },
    ],
    pod: () => ({
      config: { Corefile: asked?.config ?? corefileOf(network.dnsDomain) },
      container: {
        args: ['-conf', `${CONFIG_FOLDER}/Corefile`],
        ports: ports.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
        resources: { requests: { cpu: '100m', memory: '70Mi' }, limits: { memory: '170Mi' } },
        readinessProbe: { httpGet: { path: '/ready', port: 8181 }, periodSeconds: 2 },
        livenessProbe: {
          httpGet: { path: '/health', port: 8080 },
          initialDelaySeconds: 60,
          timeoutSeconds: 5,
          failureThreshold: 5,
        },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
        },
      },
      spec: {
        dnsPolicy: 'Default',
        priorityClassName: 'system-cluster-critical',
        tolerations: [{ key: 'CriticalAddonsOnly', operator: 'Exists' }],
        affinity: {
          podAntiAffinity: {
            preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }],
          },
        },
      },
    }),
  };
}
