import { toYaml } from '../../../base/yaml.ts';
import { pathInPod } from '../../../runtime/component.ts';
import { SYNCER_PORT } from './spec.ts';

export const SYNCER_SECRET = 'syncer-certs';
export const MAPPINGS_ADDRESS = '127.0.0.1:2379';

const path = (key: string): string => pathInPod({ secret: SYNCER_SECRET, key });

/** The keys of that Secret which the configuration names. */
export const CONFIGURED_FILES = [
  'admin.conf',
  'ca.crt',
  'ca.key',
  'front-proxy-ca.crt',
  'etcd-ca.crt',
  'mappings.crt',
  'mappings.key',
];

export interface SyncerSettings {
  serviceRange: string;
  /** For the certificate that it signs for itself. */
  names: string[];
  server: string;
  dnsImage: string;
  sizesDns?: boolean;
  /** Turns on the init container that gives a pod with a subdomain its full host name. */
  hostsImage?: string;
}

// The chart's figures. A namespace with a quota refuses a container that has none.
const DNS_RESOURCES = { requests: { cpu: '20m', memory: '64Mi' }, limits: { cpu: '1000m', memory: '170Mi' } };
const HOSTS_RESOURCES = { requests: { cpu: '30m', memory: '64Mi' }, limits: { cpu: '30m', memory: '64Mi' } };

/** vcluster takes a key that is absent for false, so whatever is not named here is off. */
export function syncerConfig(settings: SyncerSettings): string {
  const { serviceRange, names, server, dnsImage, sizesDns, hostsImage } = settings;
  const on = { enabled: true };
  const tls = { caFile: path('etcd-ca.crt'), certFile: path('mappings.crt'), keyFile: path('mappings.key') };
  return toYaml({
    telemetry: { enabled: false },
    serviceCIDR: serviceRange,
    controlPlane: {
      backingStore: { etcd: { external: { ...on, endpoint: MAPPINGS_ADDRESS, tls } } },
      proxy: { bindAddress: '0.0.0.0', port: SYNCER_PORT, extraSANs: [...new Set(names)] },
      coredns: {
        ...on,
        service: { spec: { type: 'ClusterIP' } },
        deployment: { replicas: 1, image: dnsImage, ...(sizesDns && { resources: DNS_RESOURCES }) },
        security: { podSecurityContext: { seccompProfile: { type: 'RuntimeDefault' } } },
      },
    },
    networking: { advanced: { clusterDomain: 'cluster.local' } },
    sync: {
      toHost: {
        pods: {
          ...on,
          ...(hostsImage && {
            rewriteHosts: { ...on, initContainer: { image: hostsImage, resources: HOSTS_RESOURCES } },
          }),
        },
        services: { ...on },
        endpoints: { ...on },
        endpointSlices: { ...on },
        configMaps: { ...on },
        secrets: { ...on },
        persistentVolumeClaims: { ...on },
      },
      fromHost: { events: { ...on } },
    },
    // It writes its own rendering over `config` in `vc-vcluster` at each start, so that must be a working one.
    exportKubeConfig: { server, context: 'my-vcluster' },
    experimental: {
      // Given its usual Secret instead, it would reissue every leaf that has less than 90 days left.
      virtualClusterKubeConfig: {
        kubeConfig: path('admin.conf'),
        serverCACert: path('ca.crt'),
        serverCAKey: path('ca.key'),
        clientCACert: path('ca.crt'),
        requestHeaderCACert: path('front-proxy-ca.crt'),
      },
    },
  });
}
