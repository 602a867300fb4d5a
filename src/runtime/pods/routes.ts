import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { ObjectCondition } from '../../kube/conditions.ts';
import type { Kind, KubeObject } from '../../kube/objects.ts';
import type { Exposure, ServicePort } from '../contract.ts';

/** A way in that passes TLS through untouched, since clients prove who they are to the API server itself. */
export interface Passthrough {
  scope: PartScope;
  host: ClusterTarget;
  metadata: { name: string; namespace: string };
  service: string;
  port: ServicePort;
  exposure: Exposure;
}

// Each controller ignores the others' annotations. One that is not listed takes `exposure.annotations`.
const PASSTHROUGH_ANNOTATIONS = {
  'nginx.ingress.kubernetes.io/ssl-passthrough': 'true',
  'haproxy.org/ssl-passthrough': 'true',
  'haproxy-ingress.github.io/ssl-passthrough': 'true',
  'ingress.cilium.io/tls-passthrough': 'enabled',
};

async function firstServed(
  { host }: Passthrough,
  kind: string,
  apiVersions: string[],
  fix: string,
): Promise<Kind> {
  for (const apiVersion of apiVersions) {
    if (await host.client.discovery.serves({ apiVersion, kind })) return { apiVersion, kind };
  }
  throw new Stalled(
    'ExposureUnavailable',
    `the host has no ${kind} API. ${fix}, or choose another spec.exposure.type.`,
  );
}

async function ingress({
  scope,
  host,
  metadata,
  service,
  port,
  exposure,
}: Passthrough): Promise<string | undefined> {
  const backend = { service: { name: service, port: { number: port.port } } };
  await host.apply(scope, {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { ...metadata, annotations: { ...PASSTHROUGH_ANNOTATIONS, ...exposure.annotations } },
    spec: {
      ingressClassName: exposure.ingressClassName,
      rules: [
        {
          host: exposure.hostname?.toLowerCase(),
          http: { paths: [{ path: '/', pathType: 'Prefix', backend }] },
        },
      ],
    },
  });
  return exposure.hostname;
}

async function tlsRoute(way: Passthrough): Promise<string | undefined> {
  const { scope, host, metadata, service, port, exposure } = way;
  const versions = ['v1', 'v1alpha3', 'v1alpha2'].map((version) => `gateway.networking.k8s.io/${version}`);
  const route = await host.apply<
    KubeObject & { status?: { parents?: { conditions?: ObjectCondition[] }[] } }
  >(scope, {
    ...(await firstServed(way, 'TLSRoute', versions, "Install Gateway API's CRDs")),
    metadata: { ...metadata, annotations: exposure.annotations },
    spec: {
      parentRefs: [exposure.gateway],
      hostnames: [exposure.hostname?.toLowerCase()],
      rules: [{ backendRefs: [{ name: service, port: port.port }] }],
    },
  });
  throwIfRefused('TLSRoute', 'Accepted', route.status?.parents);
  return exposure.hostname;
}

async function openShiftRoute(way: Passthrough): Promise<string | undefined> {
  const { scope, host, metadata, service, port, exposure } = way;
  type Stored = KubeObject & {
    spec: { host?: string };
    status?: { ingress?: { host?: string; conditions?: ObjectCondition[] }[] };
  };
  const route = await host.apply<Stored>(scope, {
    ...(await firstServed(way, 'Route', ['route.openshift.io/v1'], 'Use OpenShift')),
    metadata: { ...metadata, annotations: exposure.annotations },
    spec: {
      host: exposure.hostname?.toLowerCase(),
      to: { kind: 'Service', name: service },
      port: { targetPort: port.name },
      tls: { termination: 'passthrough' },
    },
  });
  throwIfRefused('Route', 'Admitted', route.status?.ingress);
  return route.spec.host || route.status?.ingress?.[0]?.host;
}

function throwIfRefused(
  kind: string,
  type: string,
  reports: { conditions?: ObjectCondition[] }[] | undefined,
): void {
  const verdicts = (reports ?? []).flatMap(({ conditions = [] }) =>
    conditions.filter((condition) => condition.type === type),
  );
  const [refusal] = verdicts;
  if (refusal && verdicts.every(({ status }) => status === 'False')) {
    throw new Waiting('ExposureRefused', `its ${kind} was refused: ${refusal.message || refusal.reason}`);
  }
}

/** Each makes its object and returns the host name, if there is one yet. */
export const PASSTHROUGHS = { Ingress: ingress, TLSRoute: tlsRoute, Route: openShiftRoute };
