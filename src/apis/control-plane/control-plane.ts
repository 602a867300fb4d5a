import { parseDuration } from '../../base/duration.ts';
import { Stalled } from '../../engine/errors.ts';
import { asFlag, Fact, factsOf } from '../../engine/facts.ts';
import type { Part } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import { HOST, PLANE, type TargetName } from '../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { componentSpecOf } from '../../parts/settings.ts';
import { addPlane, imagesOf } from '../../plane/assemble.ts';
import type { Feature, Shared, TypeDefinition } from '../../plane/feature.ts';
import { clusterInfoJob } from '../../plane/features/cluster-info-job.ts';
import { poolAlias } from '../../plane/features/pool-alias/feature.ts';
import { ALL_CONTROLLERS, API_CONTROLLERS } from '../../plane/kubernetes/controllers.ts';
import { etcdProgram } from '../../plane/kubernetes/programs.ts';
import type { BackupServices } from '../../plane/operations/backups/spec.ts';
import { PreparedCache } from '../../plane/prepared/cache.ts';
import { preparationOf } from '../../plane/prepared/prepared-store.ts';
import { DEFAULT_LEAF_POLICY, type PlaneSpec } from '../../plane/spec.ts';
import type { SharedStores } from '../../plane/stores/shared-store.ts';
import { DEFAULT_STORE } from '../data-store/names.ts';
import { isBuiltForPool } from '../plane-pool/membership.ts';
import { sourcesIn } from '../schema/component-checks.ts';
import { lifetimeOf, rotationOf } from '../schema/day-two.ts';
import { addExternalPlane, adoptedTarget } from './adopted/external-plane.ts';
import { addHostPlane } from './adopted/host-plane.ts';
import { componentsOfPlane, type ControlPlane } from './control-plane-schema.ts';
import { definitionOf } from './definition.ts';
import { addExpiry } from './expiry.ts';
import { addHooks, type HookInputs } from './hooks/hooks.ts';
import { addInherited, type Inheritance } from './kubeflex/inherited.ts';
import { KUBEFLEX_RECORD } from './kubeflex/record.ts';
import { ADMIN_SECRET, kubeflexLayout } from './layout.ts';
import { CONTROL_PLANE, isAdopted, namespaceOf } from './names.ts';
import { nodeFeaturesOf, runsWorkloads } from './nodes.ts';
import { addPlaneNamespace } from './plane-namespace.ts';
import { startedAs } from './plane-state.ts';
import { addEtcdSettings, sharedStoreOf, storesOf, withOwnEtcd } from './plane-store.ts';
import { PLANE_TYPES } from './types.ts';
import { workerSettingsOf } from './workers.ts';

// From KubeFlex's API to a plane, and from that plane's status back.

/** Set on a new plane, whose workloads get KubeFlex's labels. An upgrade changes nothing in an earlier one. */
export const KUBEFLEX_LABELS = new Fact('layout.kubeflexLabels', asFlag);

/** What only a running operator has. A dry run and the local host's own plane go without. */
export interface PlaneServices {
  stores?: SharedStores;
  backups?: BackupServices;
  shared?: Shared;
  rotationHolds?: PlaneSpec['rotation']['clients'];
}

export function planeSpecOf(plane: ControlPlane, services: PlaneServices = {}): PlaneSpec {
  const { spec, metadata } = plane;
  const { components = {} } = spec;
  const name = startedAs(plane);
  const definition = definitionOf(plane, services.shared);
  if (!definition)
    throw new Stalled('UnknownType', `spec.type: ${spec.type} is not served by this planeyard.`);
  const { features: ofWorkers, ...forWorkers } = workerSettingsOf(plane);
  return {
    layout: kubeflexLayout(metadata.name, name, definition, KUBEFLEX_LABELS.get(factsOf(plane))),
    addNamespace: (graph, needs) => addPlaneNamespace(graph, plane, { name, needs }),
    version: spec.version,
    leaves: {
      ...DEFAULT_LEAF_POLICY,
      ...lifetimeOf(spec.certificates),
      algorithm: spec.certificates?.keyAlgorithm ?? DEFAULT_LEAF_POLICY.algorithm,
    },
    rotation: { ...rotationOf(spec.certificates), clients: services.rotationHolds },
    certSANs: spec.certSANs,
    ...forWorkers,
    sleep: spec.sleep,
    sleepAfter:
      spec.sleepAfter === undefined
        ? undefined
        : { ms: parseDuration(spec.sleepAfter), text: spec.sleepAfter },
    restart: spec.restart,
    sources: sourcesIn(componentsOfPlane(withOwnEtcd(plane))),
    usersNamespace: namespaceOf(metadata.name),
    ...storesOf(plane, services.stores),
    preparation: preparationOf(factsOf(plane), { cache: services.shared?.(PreparedCache) }),
    backups: {
      resource: plane,
      type: spec.type,
      services: services.backups,
    },
    apiServer: componentSpecOf(components.apiServer),
    controllerManager: componentSpecOf(components.controllerManager),
    controllers: runsWorkloads(plane) ? ALL_CONTROLLERS : (definition.controllers ?? API_CONTROLLERS),
    scheduler: runsWorkloads(plane) ? componentSpecOf(components.scheduler) : undefined,
    features: [
      KIND_CLUSTERS,
      ...definition.features,
      ...nodeFeaturesOf(plane),
      ...ofWorkers,
      ...poolFeaturesOf(plane, definition),
    ],
  };
}

/** The container of KubeFlex's kind cluster, through which other kind clusters reach a plane. */
const KIND_CLUSTERS: Feature = { prepare: () => ({ names: () => ['kubeflex-control-plane'] }) };

function poolFeaturesOf(plane: ControlPlane, { features }: TypeDefinition): Feature[] {
  const { name } = plane.metadata;
  if (startedAs(plane) === name) return isBuiltForPool(plane) ? [poolAlias()] : [];
  return [
    poolAlias({
      name,
      startedAs: startedAs(plane),
      namespace: namespaceOf(name),
      addNamespace: (graph) => addPlaneNamespace(graph, plane, { part: 'alias-namespace' }),
      hasClusterInfoJob: features.includes(clusterInfoJob),
    }),
  ];
}

/** With no plane, all that one may need. */
export function imagesOfControlPlane(plane?: ControlPlane): string[] {
  if (!plane) {
    const specs = PLANE_TYPES.map(({ name }) => ({
      type: name,
      nodes: { simulated: { count: 1 }, workers: { konnectivity: {} } },
    }));
    return specs.flatMap((spec) => imagesOfControlPlane({ ...CONTROL_PLANE, metadata: { name: '' }, spec }));
  }
  // The default store may have to be made for the plane. Any other is an object with images of its own.
  const store = sharedStoreOf(plane.spec) === DEFAULT_STORE ? [etcdProgram().image] : [];
  return [...store, ...imagesOf(planeSpecOf(plane))];
}

interface Base {
  usable: Part[];
  status: StatusFields;
  inside: TargetName;
}

function addOwnPlane(graph: PlaneGraph, plane: ControlPlane, spec: PlaneSpec): Base {
  const assembled = addPlane(graph, spec);
  const { name } = plane.metadata;
  const { secret, key, inClusterKey } = spec.layout.admin;
  return {
    usable: assembled.usable,
    inside: PLANE,
    status(result) {
      const { common, service, hasKubeconfig, versions } = assembled.status(result);
      const elsewhere = startedAs(plane) === name ? undefined : namespaceOf(startedAs(plane));
      return {
        ...(!plane.spec.nodes?.workers && { nodes: null }),
        ...common,
        secretRef: hasKubeconfig
          ? { namespace: namespaceOf(name), name: secret, key, inClusterKey }
          : undefined,
        apiServerService: service && { name: service, namespace: elsewhere },
        versions: Object.values(versions).every(Boolean) ? versions : undefined,
      };
    },
  };
}

function addAdopted(graph: PlaneGraph, plane: ControlPlane): Base {
  const isHost = plane.spec.type === 'host';
  const api = (isHost ? addHostPlane : addExternalPlane)(graph, plane, addPlaneNamespace(graph, plane));
  return {
    usable: [api],
    // Not PLANE, whose objects are left to go with a store.
    inside: isHost ? HOST : adoptedTarget(plane),
    status({ outputOf }) {
      const adopted = outputOf(api);
      if (!adopted) return {};
      const secretRef = { namespace: namespaceOf(plane.metadata.name), ...ADMIN_SECRET };
      return { secretRef, url: adopted.server, versions: { kubernetes: adopted.version } };
    },
  };
}

/** The type is valid, since planes of it that KubeFlex made are served. */
function addNewK3s(graph: PlaneGraph): Base {
  const message =
    'planeyard starts no k3s, which needs a privileged pod. Use vcluster for a plane that runs pods, k8s for an API alone, or external for a k3s cluster that you run.';
  const type = graph.add({
    name: 'type',
    summary: 'nothing, as k3s is not started',
    converge(context) {
      context.notice({ type: 'Unsupported', reason: 'UnknownType', message });
      throw new Stalled('UnknownType', message);
    },
  });
  return { usable: [type], inside: PLANE, status: () => ({}) };
}

function addBase(graph: PlaneGraph, plane: ControlPlane, services: PlaneServices): Base {
  if (isAdopted(plane.spec)) return addAdopted(graph, plane);
  const addOwn: Inheritance['addOwn'] = (adapt) =>
    addOwnPlane(graph, plane, adapt(planeSpecOf(plane, services)));
  const record = KUBEFLEX_RECORD.get(factsOf(plane));
  if (!record && plane.spec.type === 'k3s') return addNewK3s(graph);
  if (!record) return addOwnPlane(graph, plane, planeSpecOf(plane, services));
  const inCluster = services.backups?.inCluster ?? false;
  return { ...addInherited(graph, plane, { record, inCluster, addOwn }), inside: PLANE };
}

/** All the parts of a ControlPlane: one that we run, adopt or inherit from KubeFlex, and then its hooks. */
export function addControlPlane(
  graph: PlaneGraph,
  plane: ControlPlane,
  services: PlaneServices,
  hooks: Omit<HookInputs, 'usable' | 'inside'>,
): StatusFields {
  addExpiry(graph, plane);
  addEtcdSettings(graph, plane);
  const { usable, inside, status } = addBase(graph, plane, services);
  const hookFields = addHooks(graph, plane, { ...hooks, usable, inside });
  return (result) => ({ ...status(result), ...hookFields() });
}
