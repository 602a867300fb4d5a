import type { Part } from '../../engine/graph.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import type { Roots } from '../../parts/roots.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import type { Layout, LeafPolicy } from '../../plane/spec.ts';
import { addEtcd } from '../../plane/stores/etcd.ts';
import { addSharedStore, type SharedStores } from '../../plane/stores/shared-store.ts';
import { API_SERVER_CLIENT, type Store } from '../../plane/stores/store.ts';
import { DEFAULT_STORE } from '../data-store/names.ts';
import type { Policy } from '../policy.ts';
import { etcdSpecOf } from '../schema/etcd.ts';
import type { ControlPlane, ControlPlaneSpec } from './control-plane-schema.ts';
import { isAdopted } from './names.ts';

/** Undefined for a plane with an etcd of its own. */
export function sharedStoreOf(spec: ControlPlaneSpec): string | undefined {
  const { backend, dataStore = DEFAULT_STORE } = spec;
  return backend === 'shared' && !isAdopted(spec) ? dataStore : undefined;
}

/** The default store may have to be made for the plane. Any other is an object with images of its own. */
export function storeImages(spec: ControlPlaneSpec): string[] {
  if ((sharedStoreOf(spec) ?? DEFAULT_STORE) !== DEFAULT_STORE) return [];
  return [spec.components?.etcd?.image ?? etcdProgram().image];
}

/** For a graph that is only looked at, or whose plane has its own etcd. */
const NO_STORES: SharedStores = {
  open: (name) => Promise.reject(new Error(`DataStore ${name} cannot be reached without a host.`)),
};

export interface PlaneStoreInputs {
  layout: Layout;
  leaves: LeafPolicy;
  namespace: Part;
  roots: Part<Roots>;
  stores?: SharedStores;
  /** API servers besides the plane's own: their names, by the stem of their keys. */
  moreClients?: Record<string, string>;
}

/** The store that `spec.backend` asks for. */
export function addPlaneStore(graph: PlaneGraph, plane: ControlPlane, inputs: PlaneStoreInputs): Store {
  const { layout, leaves, namespace, roots, stores = NO_STORES } = inputs;
  const clients = { [API_SERVER_CLIENT]: 'kube-apiserver', ...inputs.moreClients };
  const common = { secret: layout.secrets.etcd, leaves, namespace };
  const store = sharedStoreOf(plane.spec);
  if (store !== undefined) {
    const owner = `${plane.kind} ${plane.metadata.name}`;
    return addSharedStore(graph, { ...common, stores, store, owner, clients: Object.keys(clients) });
  }
  return addEtcd(graph, {
    ...common,
    spec: etcdSpecOf(plane.spec.components?.etcd),
    workload: layout.workload('etcd'),
    services: layout.etcdServices,
    clients,
    roots,
  });
}

interface Overrides {
  image?: string;
  extraArgs?: Record<string, string>;
}

/** What would hand a tenant's etcd credentials to a program, or a use, that the store's owner has not chosen. */
export function sharedStoreProblems(spec: ControlPlaneSpec, policy: Policy): string[] {
  if (sharedStoreOf(spec) === undefined || policy.sharedStoreOverrides) return [];
  const paths = Object.entries<Overrides>(spec.components ?? {}).flatMap(([component, settings]) => {
    const { image, extraArgs = {} } = settings;
    // Kubernetes programs read an underscore in a flag's name as a dash.
    const flags = Object.keys(extraArgs).filter((flag) => /^etcd[-_]/.test(flag));
    return [...(image === undefined ? [] : ['image']), ...flags.map((flag) => `extraArgs.${flag}`)].map(
      (field) => `spec.components.${component}.${field}`,
    );
  });
  return paths.map(
    (path) =>
      `${path}: is not allowed on a shared store; remove it, use backend: dedicated, or, in a cluster, have the operator allow shared-store overrides`,
  );
}
