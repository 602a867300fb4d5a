import { withRegistry } from '../../../artifacts/image-reference.ts';
import type { Program } from '../../../artifacts/program.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { ComponentSpec } from '../../../parts/settings.ts';
import type { Workload } from '../../spec.ts';
import type { CrdBundle } from './crd-bundle.ts';

export const DEFAULT_KARMADA_VERSION = '1.18.2';
export const KARMADA_NAMESPACE = 'karmada-system';
export const KUBECONFIG_KEY = 'karmada.config';
/** The user whom Karmada's own tools and bindings expect the administrator to be. */
export const KARMADA_ADMIN = 'system:admin';

export const ALWAYS_RUN = [
  'aggregated-apiserver',
  'controller-manager',
  'scheduler',
  'webhook',
  'metrics-adapter',
] as const;
export const ON_REQUEST = ['descheduler', 'search'] as const;

/** A program's name without `karmada-`. */
export type KarmadaComponent = (typeof ALWAYS_RUN)[number] | (typeof ON_REQUEST)[number];

export interface KarmadaComponentSpec extends ComponentSpec {
  imageRepository?: string;
  imageTag?: string;
  certSANs?: string[];
  /** Other numbers for its ports on pods. The webhook opens `health` only if it is here. */
  ports?: { https?: number; health?: number };
}

export interface KarmadaSpec {
  /** When unset, a plane keeps the version that it has, and a new one gets the default. */
  version?: string;
  /** Replaces the registry of Karmada's images. */
  registry?: string;
  /** Moves workloads off a member that is not Ready. */
  failover?: boolean;
  /** Runs a scheduler estimator for each member. */
  estimators?: boolean;
  /** The descheduler and search run only if they are here. */
  components: Partial<Record<KarmadaComponent, KarmadaComponentSpec>>;
}

export interface KarmadaDefinition extends KarmadaSpec {
  /** The name of a component's workload is also its Service's, and the start of its Secrets'. */
  workload: (component: KarmadaComponent) => Workload;
  /** Another operator's pods still run, and read each component's kubeconfig when they restart. */
  takingOver?: true;
  /** Throws `Waiting` until it has them. */
  crdBundle: (context: PlaneContext, version: string) => CrdBundle | Promise<CrdBundle>;
}

export function componentsOf({ components }: KarmadaSpec): KarmadaComponent[] {
  return [...ALWAYS_RUN, ...ON_REQUEST.filter((component) => components[component])];
}

export function userOf(component: KarmadaComponent): string {
  return `system:karmada:${component}`;
}

/** The stem of a component's keys among the store's clients. */
export function storeClientOf(component: KarmadaComponent): string {
  return `${component}-etcd-client`;
}

export function storeClients(spec: KarmadaSpec): Record<string, string> {
  const clients = componentsOf(spec).filter((component) =>
    ['aggregated-apiserver', 'search'].includes(component),
  );
  return Object.fromEntries(clients.map((component) => [storeClientOf(component), `karmada-${component}`]));
}

export function karmadaProgram(component: KarmadaComponent, spec: KarmadaSpec, version: string): Program {
  const name = `karmada-${component}`;
  const { imageRepository = `docker.io/karmada/${name}`, imageTag = `v${version}` } =
    spec.components[component] ?? {};
  const image = withRegistry(`${imageRepository}:${imageTag}`, spec.registry);
  // No `versionArgs`: a program that was built without a stamp calls itself v0.0.0-master.
  return { name, version: imageTag.replace(/^v(?=\d)/, ''), image, pathInImage: `/bin/${name}` };
}

export function estimatorProgram({ registry }: KarmadaSpec, version: string): Program {
  const name = 'karmada-scheduler-estimator';
  const image = withRegistry(`docker.io/karmada/${name}:v${version}`, registry);
  return { name, version, image, pathInImage: `/bin/${name}` };
}

export function karmadaImages(spec: KarmadaSpec): string[] {
  const { version = DEFAULT_KARMADA_VERSION } = spec;
  const programs = componentsOf(spec).map((component) => karmadaProgram(component, spec, version));
  return [...programs, ...(spec.estimators ? [estimatorProgram(spec, version)] : [])].map(
    ({ image }) => image,
  );
}

const KUBE_CONTROLLERS = [
  'bootstrapsigner',
  'clusterrole-aggregation',
  'csrcleaner',
  'csrsigning',
  'garbagecollector',
  'namespace',
  'serviceaccount-token',
  'tokencleaner',
  'ttl-after-finished',
];

/** A hub holds Deployments only as templates, so here `*` must not mean the controllers that would act on them. */
export function kubeControllersOf(asked: string[] = []): string[] {
  const namesSome = asked.some((name) => !name.startsWith('-'));
  const named = (namesSome ? asked : ['*', ...asked]).flatMap((name) =>
    name === '*' ? KUBE_CONTROLLERS : [name],
  );
  return [...new Set(named)].filter((name) => !name.startsWith('-') && !named.includes(`-${name}`));
}

/** A hub's pods are templates too, and must reach members as they were written. */
export const HUB_API_SERVER_ARGS = {
  'disable-admission-plugins': 'StorageObjectInUseProtection,ServiceAccount',
  'max-requests-inflight': '1500',
  'max-mutating-requests-inflight': '500',
  'tls-min-version': 'VersionTLS13',
};
