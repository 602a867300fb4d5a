import { httpsUrl } from '../../base/address.ts';
import { addKubernetes, kubernetesImages } from '../../blueprints/kubernetes/blueprint.ts';
import { addKubernetesRoots, clientIdentity } from '../../blueprints/kubernetes/certificates.ts';
import { DEFAULT_LEAF_POLICY, type KubernetesSpec } from '../../blueprints/kubernetes/spec.ts';
import type { Part } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import { addCredentials, type Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { componentSpecOf } from '../schema/etcd.ts';
import type { ControlPlane, ControlPlaneSpec } from './control-plane-schema.ts';
import { ADMIN_SECRET, kubeflexLayout } from './layout.ts';
import { namespaceOf } from './names.ts';
import { addPlaneNamespace } from './plane-namespace.ts';
import { addPlaneStore, storeImages } from './plane-store.ts';
import { type PlaneServices, type PlaneType, planeTypeOf } from './plane-types.ts';

function kubernetesSpecOf(spec: ControlPlaneSpec, type: PlaneType): KubernetesSpec {
  const { components = {}, workloads } = spec;
  return {
    version: spec.version,
    leaves: {
      ...DEFAULT_LEAF_POLICY,
      algorithm: spec.certificates?.keyAlgorithm ?? DEFAULT_LEAF_POLICY.algorithm,
    },
    // The container of KubeFlex's kind cluster, through which other kind clusters reach a plane.
    certSANs: ['kubeflex-control-plane', ...(spec.certSANs ?? [])],
    exposure: spec.exposure,
    apiServer: {
      ...componentSpecOf(components.apiServer),
      extraArgs: { ...type.apiServerArgs, ...components.apiServer?.extraArgs },
    },
    controllerManager: componentSpecOf(components.controllerManager),
    controllers: type.controllers,
    scheduler: workloads ? componentSpecOf(components.scheduler) : undefined,
  };
}

/** With no spec, all that a plane may need. */
export function imagesOfControlPlane(spec: ControlPlaneSpec = { type: 'k8s', workloads: true }): string[] {
  const type = planeTypeOf(spec);
  return [...storeImages(spec), ...kubernetesImages(kubernetesSpecOf(spec, type)), ...type.images];
}

export interface ControlPlaneParts {
  adminKubeconfig: Part<Credentials>;
  status: StatusFields;
}

/** The parts of a ControlPlane: a Kubernetes plane under KubeFlex's names, and what its type adds. */
export function addControlPlane(
  graph: PlaneGraph,
  plane: ControlPlane,
  services: PlaneServices = {},
): ControlPlaneParts {
  const { name } = plane.metadata;
  const layout = kubeflexLayout(name);
  const type = planeTypeOf(plane.spec);
  const spec = kubernetesSpecOf(plane.spec, type);
  const { leaves } = spec;

  const namespace = addPlaneNamespace(graph, plane);
  const roots = addKubernetesRoots(graph, {
    secret: layout.secrets.roots,
    needs: [namespace],
    algorithm: leaves.algorithm,
  });
  const store = addPlaneStore(graph, plane, {
    layout,
    leaves,
    namespace,
    roots,
    stores: services.stores,
    moreClients: type.storeClients,
  });
  const parts = addKubernetes(graph, spec, layout, { namespace, roots, store });
  const { endpoint, api } = parts;
  const programs = type.add(graph, { ...parts, store, leaves }, services);

  const adminKubeconfig = addCredentials(graph, {
    name: 'admin-kubeconfig',
    secret: ADMIN_SECRET.name,
    needs: [roots, endpoint],
    content(use) {
      const admin = {
        identity: clientIdentity(use(roots), leaves, type.adminUser, ['system:masters']),
        names: { cluster: `${name}-cluster`, user: `${name}-admin`, context: name },
      };
      return {
        kubeconfigs: {
          [ADMIN_SECRET.key]: { ...admin, server: httpsUrl(use(endpoint).external) },
          [ADMIN_SECRET.inClusterKey]: { ...admin, server: httpsUrl(use(endpoint).internal) },
        },
      };
    },
  });

  const status: StatusFields = (result) => {
    const address = result.outputOf(endpoint)?.external;
    const versions = {
      kubernetes: result.outputOf(api)?.version,
      etcd: result.outputOf(store.version),
      ...Object.fromEntries(
        Object.entries(programs).map(([program, part]) => [program, result.outputOf(part)?.version]),
      ),
    };
    return {
      secretRef: result.outputOf(adminKubeconfig) && { namespace: namespaceOf(name), ...ADMIN_SECRET },
      apiServerService: address && { name: layout.apiService.name },
      url: address && httpsUrl(address),
      versions: Object.values(versions).every(Boolean) ? versions : undefined,
    };
  };
  return { adminKubeconfig, status };
}
