import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import type { ObjectCondition } from '../../kube/conditions.ts';
import type { Kind, KubeObject } from '../../kube/objects.ts';
import {
  type Exposure,
  EXPOSURE_REFUSED,
  type ExposureFault,
  type Front,
  type ServicePort,
} from '../contract.ts';
import { SUITS_CONTROLLER } from '../facts.ts';
import type { HostFacts, IngressClass } from './host-facts.ts';

/** A way in that passes TLS through untouched, since clients prove who they are to the API server itself. */
export interface Passthrough {
  scope: PartScope;
  host: ClusterTarget;
  facts: HostFacts;
  metadata: { name: string; namespace: string };
  service: string;
  port: ServicePort;
  exposure: Exposure;
}

interface Opened {
  /** Unset until there is one. */
  hostname?: string;
  front: Front;
}

type Balanced = KubeObject & {
  status?: { loadBalancer?: { ingress?: { hostname?: string; ip?: string }[] } };
};
type Ingress = Balanced & { spec: { ingressClassName?: string } };
type Gateway = KubeObject & {
  spec: { listeners?: { name: string; port: number; protocol: string; tls?: { mode?: string } }[] };
  status?: { addresses?: { value: string }[] };
};
interface Report {
  conditions?: (ObjectCondition & { observedGeneration?: number })[];
}

const INGRESS = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' };
const ROUTE = { apiVersion: 'route.openshift.io/v1', kind: 'Route' };
const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const TRAEFIK = 'traefik.io/ingress-controller';

/** ingress-nginx writes an Ingress's address once a minute. */
const STATUS_PATIENCE_MS = 120_000;

// Each controller ignores the others' annotations. One that is not listed takes `exposure.annotations`.
const PASSTHROUGH_ANNOTATIONS = {
  'nginx.ingress.kubernetes.io/ssl-passthrough': 'true',
  'haproxy.org/ssl-passthrough': 'true',
  'haproxy-ingress.github.io/ssl-passthrough': 'true',
  'ingress.cilium.io/tls-passthrough': 'enabled',
};

interface Controller {
  /** How an IngressClass's `spec.controller` starts. */
  prefix: string;
  fix: string;
  /** For one that ends TLS for every Ingress, and passes it through for a kind of its own. */
  own?: Kind & {
    content(
      way: Passthrough,
      className: string,
      classes: IngressClass[],
    ): { spec: object; annotations?: object };
  };
}

const CONTROLLERS: Controller[] = [
  { prefix: 'k8s.io/ingress-nginx', fix: 'Start ingress-nginx with --enable-ssl-passthrough.' },
  {
    prefix: TRAEFIK,
    fix: `Turn on Traefik's provider kubernetesCRD. If that has an ingressClass, give it as ${CLASS_ANNOTATION} in spec.exposure.annotations.`,
    own: {
      apiVersion: 'traefik.io/v1alpha1',
      kind: 'IngressRouteTCP',
      content({ service, port, exposure }, className, classes) {
        const entryPoints = exposure.annotations?.['traefik.ingress.kubernetes.io/router.entrypoints'];
        // By default Traefik takes those of no class and of `traefik`, whatever its IngressClass is called.
        const isNamed =
          className === 'traefik' || classes.filter((it) => it.controller === TRAEFIK).length > 1;
        const match = `HostSNI(\`${exposure.hostname?.toLowerCase()}\`)`;
        return {
          annotations: isNamed ? { [CLASS_ANNOTATION]: className } : {},
          spec: {
            entryPoints: entryPoints?.split(',').map((name) => name.trim()),
            routes: [{ match, services: [{ name: service, port: port.port }] }],
            tls: { passthrough: true },
          },
        };
      },
    },
  },
  {
    prefix: 'projectcontour.io/',
    fix: "See the HTTPProxy's status, and Contour's --root-namespaces.",
    own: {
      apiVersion: 'projectcontour.io/v1',
      kind: 'HTTPProxy',
      content: ({ service, port, exposure }, ingressClassName) => ({
        spec: {
          ingressClassName,
          virtualhost: { fqdn: exposure.hostname?.toLowerCase(), tls: { passthrough: true } },
          tcpproxy: { services: [{ name: service, port: port.port }] },
        },
      }),
    },
  },
  {
    prefix: 'openshift.io/ingress-to-route',
    fix: 'Set spec.exposure.type to Route.',
    own: { ...ROUTE, content: (way) => ({ spec: routeSpecOf(way) }) },
  },
];

const OTHER_CONTROLLER: Omit<Controller, 'prefix'> = {
  fix: "Add the controller's annotation for TLS passthrough to spec.exposure.annotations, or if it has none, choose another spec.exposure.type.",
};

/** By the reason for which a Gateway refuses a route. */
const GATEWAY_FIXES: Record<string, (way: Passthrough) => string> = {
  NotAllowedByListeners: ({ metadata }) =>
    `Allow TLSRoutes of namespace ${metadata.namespace} in the listener's allowedRoutes.`,
  NoMatchingListenerHostname: () => "Make spec.exposure.hostname match the listener's hostname.",
  NoMatchingParent: () =>
    "Check spec.exposure.gateway.sectionName, and the listener in the Gateway's status.",
};

/** Of a Service or an Ingress. */
export function addressesOf({ status }: Balanced): string[] {
  return (
    status?.loadBalancer?.ingress?.flatMap(({ hostname, ip }) => [hostname || [], ip || []].flat()) ?? []
  );
}

async function firstServed({ host }: Passthrough, kinds: Kind[]): Promise<Kind | undefined> {
  for (const kind of kinds) if (await host.client.discovery.serves(kind)) return kind;
  return undefined;
}

async function required(way: Passthrough, kinds: Kind[], fix: string): Promise<Kind> {
  const served = await firstServed(way, kinds);
  if (served) return served;
  throw new Stalled(
    'ExposureUnavailable',
    `the host has no ${kinds[0]?.kind} API. ${fix}, or choose another spec.exposure.type.`,
  );
}

function gatewayKinds(kind: string, ...versions: string[]): Kind[] {
  return versions.map((version) => ({ apiVersion: `gateway.networking.k8s.io/${version}`, kind }));
}

async function ingress(way: Passthrough): Promise<Opened> {
  const { scope, host, metadata, service, port, exposure } = way;
  const label = `Ingress ${metadata.namespace}/${metadata.name}`;
  const [classes, stored] = await Promise.all([
    way.facts.ingressClasses(),
    host.read<Ingress>({ ...INGRESS, ...metadata }),
  ]);
  // The host gives an Ingress its default class only as it is made.
  const className =
    exposure.ingressClassName ??
    exposure.annotations?.[CLASS_ANNOTATION] ??
    stored?.spec.ingressClassName ??
    classes.find(({ isDefault }) => isDefault)?.name;
  // Contour's own manifests have no IngressClass.
  const controller =
    classes.find(({ name }) => name === className)?.controller ??
    (className === 'contour' ? 'projectcontour.io/' : undefined);
  const { own, fix } = CONTROLLERS.find(({ prefix }) => controller?.startsWith(prefix)) ?? OTHER_CONTROLLER;

  const suits = SUITS_CONTROLLER.of(service);
  const hasNewClass =
    exposure.ingressClassName && exposure.ingressClassName !== stored?.spec.ingressClassName;
  if (!stored || hasNewClass) await suits.set(scope, true);
  const isOlder = own !== undefined && !suits.get(scope);
  const backend = { service: { name: service, port: { number: port.port } } };
  // Beside a controller's own kind, a path would take its connections. The host alone gets an address and a DNS record.
  const http = own && !isOlder ? undefined : { paths: [{ path: '/', pathType: 'Prefix', backend }] };
  const applied = await host.apply<Ingress>(scope, {
    ...INGRESS,
    metadata: { ...metadata, annotations: { ...PASSTHROUGH_ANNOTATIONS, ...exposure.annotations } },
    spec: {
      ingressClassName: exposure.ingressClassName,
      rules: [{ host: exposure.hostname?.toLowerCase(), http }],
    },
  });

  const front: Front = { addresses: addressesOf(applied), fix };
  if (isOlder) {
    front.fix = `Delete ${label}: it is made again, with the ${own.kind} that passes TLS through.`;
    front.silence = `The controller of class ${className} ends TLS for an Ingress. ${front.fix}`;
  } else if (own && (await firstServed(way, [own]))) {
    const { annotations, spec } = own.content(way, className ?? '', classes);
    const { apiVersion, kind } = own;
    const all = { ...annotations, ...exposure.annotations };
    await host.apply(scope, { apiVersion, kind, metadata: { ...metadata, annotations: all }, spec });
  } else if (own) {
    const message = `The controller of class ${className} passes TLS through only for kind ${own.kind} of ${own.apiVersion}, which the host lacks. Install the controller's CRDs, or choose another spec.exposure.type.`;
    front.fault = { reason: 'TlsTerminated', message };
  }
  if (front.addresses.length === 0) {
    if (controller === undefined) front.fault = noClassFault(label, className, classes);
    else if (Date.now() - Date.parse(applied.metadata.creationTimestamp ?? '') > STATUS_PATIENCE_MS)
      front.silence = `No controller has given ${label} an address. Check that ${controller} runs, and has an address of its own.`;
  }
  return { hostname: exposure.hostname, front };
}

function noClassFault(label: string, className: string | undefined, classes: IngressClass[]): ExposureFault {
  const lack = className === undefined ? 'default IngressClass' : `IngressClass ${className}`;
  const fix =
    classes.length > 0
      ? `Set spec.exposure.ingressClassName to ${classes.map(({ name }) => name).join(' or ')}.`
      : 'Install an ingress controller, or choose another spec.exposure.type.';
  return {
    reason: 'NoController',
    message: `No controller has taken ${label}: the host has no ${lack}. ${fix}`,
  };
}

async function tlsRoute(way: Passthrough): Promise<Opened> {
  const { scope, host, metadata, service, port, exposure } = way;
  const route = await host.apply<KubeObject & { status?: { parents?: Report[] } }>(scope, {
    ...(await required(
      way,
      gatewayKinds('TLSRoute', 'v1', 'v1alpha3', 'v1alpha2'),
      "Install Gateway API's CRDs, of 1.5 or later or of the experimental channel",
    )),
    metadata: { ...metadata, annotations: exposure.annotations },
    spec: {
      parentRefs: [exposure.gateway],
      hostnames: [exposure.hostname?.toLowerCase()],
      rules: [{ backendRefs: [{ name: service, port: port.port }] }],
    },
  });
  const { name = '', namespace = metadata.namespace, sectionName } = exposure.gateway ?? {};
  const kind = await firstServed(way, gatewayKinds('Gateway', 'v1', 'v1beta1'));
  const gateway = kind && (await host.client.get<Gateway>({ ...kind, namespace, name }));
  const label = `Gateway ${namespace}/${name}`;
  const listeners = (gateway?.spec.listeners ?? []).filter(
    (it) => it.name === (sectionName ?? it.name) && it.protocol === 'TLS' && it.tls?.mode === 'Passthrough',
  );
  const fix = `Give ${label} a listener${sectionName ? ` ${sectionName}` : ''} with protocol TLS and tls.mode Passthrough.`;

  const [accepted, resolved] = ['Accepted', 'ResolvedRefs'].map((type) =>
    verdictOf(route, route.status?.parents, type),
  );
  if (accepted?.status === 'False') {
    const own = listeners.length === 0 ? fix : GATEWAY_FIXES[accepted.reason ?? '']?.(way);
    throw refusal('TLSRoute', accepted, own ?? `See the status of ${label}.`);
  }
  const faultOf = (): ExposureFault | undefined => {
    if (!gateway) {
      const message = `${label} does not exist. Make it, or correct spec.exposure.gateway, whose namespace is the plane's when unset.`;
      return { reason: 'NoController', message };
    }
    if (listeners.length === 0)
      return { reason: 'TlsTerminated', message: `No listener passes TLS through. ${fix}` };
    if (!accepted) {
      const message = `No controller has taken its TLSRoute. Check that the controller of ${label} runs, and serves TLSRoutes.`;
      return { reason: 'NoController', message };
    }
    const message = `${label} cannot use its Service: ${resolved?.message || resolved?.reason}. See the log of its controller.`;
    return resolved?.status === 'False' ? { reason: 'BackendRefused', message } : undefined;
  };
  const front = {
    addresses: gateway?.status?.addresses?.map(({ value }) => value) ?? [],
    ports: exposure.port ? undefined : listeners.map((it) => it.port),
    fix: `Set spec.exposure.port to one that leads to the Passthrough listener of ${label}, and remove any other route for this host name.`,
    fault: faultOf(),
  };
  return { hostname: exposure.hostname, front };
}

function routeSpecOf({ service, port, exposure }: Passthrough): object {
  return {
    host: exposure.hostname?.toLowerCase(),
    to: { kind: 'Service', name: service },
    port: { targetPort: port.name },
    tls: { termination: 'passthrough' },
  };
}

async function openShiftRoute(way: Passthrough): Promise<Opened> {
  const { scope, host, metadata, exposure } = way;
  type Stored = KubeObject & {
    spec: { host?: string };
    status?: { ingress?: (Report & { host?: string; routerCanonicalHostname?: string })[] };
  };
  const route = await host.apply<Stored>(scope, {
    ...(await required(way, [ROUTE], 'Use OpenShift')),
    metadata: { ...metadata, annotations: exposure.annotations },
    spec: routeSpecOf(way),
  });
  const routers = route.status?.ingress ?? [];
  const admitted = verdictOf(route, routers, 'Admitted');
  if (admitted?.status === 'False')
    throw refusal(
      'Route',
      admitted,
      'Choose a spec.exposure.hostname that is free, and that the router allows.',
    );
  const message = "No router has admitted its Route. Check the routers' namespaceSelector and routeSelector.";
  const front = {
    addresses: routers.flatMap(({ routerCanonicalHostname }) => routerCanonicalHostname || []),
    fix: 'Have whatever stands before the router forward TCP, with no certificate of its own.',
    silence: admitted ? undefined : message,
  };
  return { hostname: route.spec.host || routers[0]?.host, front };
}

/** The best that any controller says of the route as it is now. One that lost the route leaves its last word there. */
function verdictOf(
  { metadata }: KubeObject,
  reports: Report[] = [],
  type: string,
): ObjectCondition | undefined {
  const verdicts = reports
    .flatMap(({ conditions = [] }) => conditions)
    .filter(
      (it) => it.type === type && (it.observedGeneration ?? metadata.generation) === metadata.generation,
    );
  return verdicts.find(({ status }) => status !== 'False') ?? verdicts[0];
}

function refusal(kind: string, { message, reason }: ObjectCondition, fix: string): Waiting {
  const cause = (message || reason)?.replace(/\.$/, '');
  return new Waiting(EXPOSURE_REFUSED, `its ${kind} was refused: ${cause}. ${fix}`);
}

/** Each makes its objects. */
export const PASSTHROUGHS = { Ingress: ingress, TLSRoute: tlsRoute, Route: openShiftRoute };
