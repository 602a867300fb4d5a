import type { Part } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { requireAvailable } from '../../../parts/api-services.ts';
import { addObjects } from '../../../parts/objects.ts';
import { bindHost, excluding, type Flags, port } from '../../../runtime/component.ts';
import { authenticationFlags, servingFlags } from '../../kubernetes/api-server.ts';
import { serverIdentity } from '../../kubernetes/certificates.ts';
import { PING_PATH } from './access.ts';
import { addConfig, addHttpsService, addProgram, httpsPortOf, type Hub } from './components.ts';
import { KARMADA_NAMESPACE, KUBECONFIG_KEY, storeClientOf } from './spec.ts';

interface Server {
  /** As `version.group`. */
  apis: string[];
  priority: { groupPriorityMinimum: number; versionPriority: number };
  stores: boolean;
  ports?: Record<string, number>;
  flags?: Flags;
  /** Start-up hooks that read the server's own API through the aggregator, and so cannot end before it is ready. */
  lateHooks?: string[];
}

const OWN_API = { groupPriorityMinimum: 2000, versionPriority: 10 };

const SERVERS = {
  'aggregated-apiserver': { apis: ['v1alpha1.cluster.karmada.io'], priority: OWN_API, stores: true },
  search: {
    apis: ['v1alpha1.search.karmada.io'],
    priority: OWN_API,
    stores: true,
    lateHooks: ['start-karmada-informers', 'start-karmada-search-controller'],
  },
  'metrics-adapter': {
    apis: ['v1beta1.metrics.k8s.io', 'v1beta1.custom.metrics.k8s.io', 'v1beta2.custom.metrics.k8s.io'],
    priority: { groupPriorityMinimum: 100, versionPriority: 200 },
    stores: false,
    ports: { metrics: 8080 },
    flags: { 'metrics-bind-address': [bindHost, ':', port('metrics')] },
  },
} satisfies Record<string, Server>;

/** A server behind the aggregator. The part is ready when its APIServices are Available. */
export function addAggregatedServer(hub: Hub, component: keyof typeof SERVERS, needs: Part[]): Part {
  const { roots, certificates, store, api } = hub;
  const server: Server = SERVERS[component];
  const service = hub.workload(component).name;
  const endpoint = addHttpsService(hub, component);
  const config = addConfig(hub, component, {
    needs: [endpoint],
    leaves(use) {
      // The aggregator checks the name of the Service inside the hub, wherever that leads.
      const names = [
        `${service}.${KARMADA_NAMESPACE}.svc`,
        ...use(endpoint).names,
        ...(hub.spec.components[component]?.certSANs ?? []),
      ];
      return { tls: serverIdentity(use(roots), hub.leaves, `karmada-${component}`, names) };
    },
  });
  const lateChecks = server.lateHooks?.map((hook) => `poststarthook/${hook}`) ?? [];
  const path = excluding('/readyz', lateChecks);
  // A restart does not bring the store back.
  const livenessPath = hub.keepsFirstProbe ? PING_PATH : excluding('/livez', ['etcd', ...lateChecks]);
  const running = addProgram(hub, component, {
    config,
    needs: [certificates, ...(server.stores ? store.needs : []), ...needs],
    ports: { https: httpsPortOf(hub, component), ...server.ports },
    stopGraceSeconds: 2,
    probe: { scheme: 'https', port: 'https', path, livenessPath, askedEarly: true },
    flags: (use) => ({
      'authentication-kubeconfig': use(config).file(KUBECONFIG_KEY),
      'authorization-kubeconfig': use(config).file(KUBECONFIG_KEY),
      'authentication-skip-lookup': 'true',
      ...authenticationFlags(use(certificates)),
      ...servingFlags(use(config), 'tls'),
      'tls-min-version': 'VersionTLS13',
      ...(server.stores && store.flags(use, storeClientOf(component))),
      ...server.flags,
    }),
  });

  return addObjects(hub.graph, {
    name: `${component}-apis`,
    summary: `APIService ${server.apis.join(', ')}`,
    target: PLANE,
    // One that is registered before its server listens is looked at again only after a back-off.
    needs: [api, roots, endpoint, running],
    objects(use) {
      const { host, port: number } = use(endpoint).internal;
      const inHub = { namespace: KARMADA_NAMESPACE, name: service };
      const caBundle = Buffer.from(use(roots).text('ca.crt')).toString('base64');
      return [
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: inHub,
          spec: { type: 'ExternalName', externalName: host },
        },
        ...server.apis.map((name): Manifest => {
          const [version, ...group] = name.split('.');
          return {
            apiVersion: 'apiregistration.k8s.io/v1',
            kind: 'APIService',
            metadata: { name, labels: { app: `karmada-${component}`, apiserver: 'true' } },
            spec: {
              group: group.join('.'),
              version,
              caBundle,
              service: { ...inHub, port: number },
              ...server.priority,
            },
          };
        }),
      ];
    },
    check: requireAvailable,
  });
}
