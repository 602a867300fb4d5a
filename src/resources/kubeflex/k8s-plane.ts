import { httpsUrl } from '../../base/address.ts';
import { addDefaultAccountWait } from '../../blueprints/kubernetes/api-access.ts';
import { addKubernetes, kubernetesImages } from '../../blueprints/kubernetes/blueprint.ts';
import { addKubernetesRoots, clientIdentity } from '../../blueprints/kubernetes/certificates.ts';
import { ALL_CONTROLLERS, API_CONTROLLERS } from '../../blueprints/kubernetes/controllers.ts';
import type { SharedStores } from '../../blueprints/kubernetes/shared-store.ts';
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

function kubernetesSpecOf(spec: ControlPlaneSpec): KubernetesSpec {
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
    apiServer: componentSpecOf(components.apiServer),
    controllerManager: componentSpecOf(components.controllerManager),
    controllers: workloads ? ALL_CONTROLLERS : API_CONTROLLERS,
    scheduler: workloads ? componentSpecOf(components.scheduler) : undefined,
  };
}

/** With no spec, all that a plane may need. */
export function imagesOfK8sPlane(spec: ControlPlaneSpec = { type: 'k8s', workloads: true }): string[] {
  return [...storeImages(spec), ...kubernetesImages(kubernetesSpecOf(spec))];
}

export interface K8sPlane {
  adminKubeconfig: Part<Credentials>;
  status: StatusFields;
}

/** A ControlPlane of `type: k8s`. */
export function addK8sPlane(graph: PlaneGraph, plane: ControlPlane, stores?: SharedStores): K8sPlane {
  const { name } = plane.metadata;
  const layout = kubeflexLayout(name);
  const spec = kubernetesSpecOf(plane.spec);
  const { leaves } = spec;

  const namespace = addPlaneNamespace(graph, plane);
  const roots = addKubernetesRoots(graph, {
    secret: layout.secrets.roots,
    needs: [namespace],
    algorithm: leaves.algorithm,
  });
  const store = addPlaneStore(graph, plane, { layout, leaves, namespace, roots, stores });
  const { endpoint, api, controllerManager } = addKubernetes(graph, spec, layout, {
    namespace,
    roots,
    store,
  });
  if (!spec.controllerManager?.extraArgs?.controllers) addDefaultAccountWait(graph, api, controllerManager);

  const adminKubeconfig = addCredentials(graph, {
    name: 'admin-kubeconfig',
    secret: ADMIN_SECRET.name,
    needs: [roots, endpoint],
    content(use) {
      const admin = {
        identity: clientIdentity(use(roots), leaves, 'kubernetes-admin', ['system:masters']),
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
    const [kubernetes, etcd] = [result.outputOf(api)?.version, result.outputOf(store.version)];
    return {
      secretRef: result.outputOf(adminKubeconfig) && { namespace: namespaceOf(name), ...ADMIN_SECRET },
      apiServerService: address && { name: layout.apiService.name },
      url: address && httpsUrl(address),
      versions: kubernetes && etcd && { kubernetes, etcd },
    };
  };
  return { adminKubeconfig, status };
}
