import type { Part } from '../engine/graph.ts';
import { addComponent, addService } from '../parts/components.ts';
import type { PlaneGraph } from '../parts/environment.ts';
import type { Roots } from '../parts/roots.ts';
import type { Endpoint } from '../runtime/contract.ts';
import { addAliasCertificate, aliasFlags } from './kubernetes/alias.ts';
import { addApiAccess } from './kubernetes/api-access.ts';
import { apiServerFlags } from './kubernetes/api-server.ts';
import { addCertificates, type MoreCertificates } from './kubernetes/certificates.ts';
import { addClientAuthorities } from './kubernetes/client-authorities.ts';
import { addControllers } from './kubernetes/controllers.ts';
import type { KubernetesParts } from './kubernetes/parts.ts';
import { type KubernetesProgram, kubernetesProgram } from './kubernetes/programs.ts';
import { skewProblem, VERSION_FACT, wantedVersion } from './kubernetes/versions.ts';
import { addVersion, type Product } from './operations/upgrade.ts';
import { type ComponentSpec, type KubernetesSpec, type Layout, userFlags } from './spec.ts';
import { API_SERVER_CLIENT, type Store } from './stores/store.ts';

/** While a lone etcd restarts, every replica fails its probe. Requests should wait for it, and not be refused. */
const STORE_RESTART_SECONDS = 20;

/** What the caller adds first, as it differs by API. */
export interface Foundation {
  namespace: Part;
  roots: Part<Roots>;
  store: Omit<Store, 'version'>;
  moreCertificates?: MoreCertificates;
  /** Replaces the spec's. */
  serviceRange?: Part<string>;
  /** More names for the API server, which may change while it runs. */
  aliases?: (endpoint: Endpoint) => string[];
}

/** An API server with its controllers. Every other type of plane is this plus more parts. */
export function addKubernetes(
  graph: PlaneGraph,
  spec: KubernetesSpec,
  layout: Layout,
  foundation: Foundation,
): KubernetesParts {
  const { namespace, roots, store, serviceRange } = foundation;
  const version = addVersion(graph, kubernetesProduct(spec), store.safeguard);

  const { name, portName, port, containerPort } = layout.apiService;
  const replicas = spec.apiServer?.replicas ?? 1;
  const component = { ...layout.workload('kube-apiserver'), ports: { https: containerPort }, replicas };
  const endpoint = addService(graph, 'address', [namespace], {
    name,
    component,
    ports: [{ name: portName, port, target: 'https' }],
    exposure: layout.apiService.hidden ? undefined : (spec.exposure ?? {}),
  });
  const certificates = addCertificates(graph, layout.secrets.certificates, spec, {
    roots,
    endpoint,
    more: foundation.moreCertificates,
  });
  const alias =
    foundation.aliases && addAliasCertificate(graph, spec.leaves, foundation.aliases, { roots, endpoint });

  const apiServer = addComponent(graph, {
    name: 'kube-apiserver',
    summary: `kube-apiserver, ${replicas} ${replicas === 1 ? 'replica' : 'replicas'}`,
    needs: [version, endpoint, certificates, ...store.needs, ...[serviceRange ?? [], alias ?? []].flat()],
    overlaps: store.overlaps,
    component: ({ use }) => ({
      ...component,
      program: kubernetesProgram('kube-apiserver', use(version)),
      flags: {
        ...apiServerFlags(use(certificates), replicas, serviceRange ? use(serviceRange) : spec.serviceRange),
        ...(alias && use(endpoint).inClusterDns && aliasFlags(use(alias))),
        ...store.flags(use, API_SERVER_CLIENT),
        ...userFlags(spec.apiServer),
      },
      // A restart does not bring the store back.
      probe: {
        scheme: 'https',
        port: 'https',
        path: '/readyz',
        livenessPath: '/livez?exclude=etcd',
        patienceSeconds: STORE_RESTART_SECONDS,
      },
      requests: { cpu: '50m', memory: '256Mi' },
      holdsBindCapability: true,
      pod: spec.apiServer?.pod,
    }),
    // Only a version that has served may have written data, so one that never started can be taken back.
    records: ({ use }) => ({ [VERSION_FACT]: use(version) }),
  });

  const parts = { namespace, roots, version, endpoint, certificates, apiServer };
  const api = addApiAccess(graph, parts, store.ephemeral);
  addControllers(graph, spec, layout, parts);
  addClientAuthorities(graph, { api, certificates }, spec.apiServer);
  return { ...parts, api };
}

export function kubernetesImages(spec: KubernetesSpec): string[] {
  return componentsOf(spec).map(
    ([program, component]) =>
      component?.pod?.image ?? kubernetesProgram(program, wantedVersion(spec.version)).image,
  );
}

function kubernetesProduct(spec: KubernetesSpec): Product {
  const components = componentsOf(spec);
  return {
    title: 'Kubernetes',
    prefix: '',
    fact: VERSION_FACT,
    wanted: (current) => wantedVersion(spec.version, current),
    problem: skewProblem,
    programs: (version) => components.map(([program]) => kubernetesProgram(program, version)),
    pinned: components.some(([, component]) => component?.pod?.image),
  };
}

function componentsOf(spec: KubernetesSpec): [KubernetesProgram, ComponentSpec | undefined][] {
  const always: ReturnType<typeof componentsOf> = [
    ['kube-apiserver', spec.apiServer],
    ['kube-controller-manager', spec.controllerManager],
  ];
  return spec.scheduler ? [...always, ['kube-scheduler', spec.scheduler]] : always;
}
