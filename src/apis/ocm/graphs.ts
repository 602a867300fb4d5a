import type { Part } from '../../engine/graph.ts';
import { HOST, kubeconfigTarget } from '../../engine/targets/targets.ts';
import { parseServer } from '../../kube/connection.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addCluster, type Cluster } from '../../plane/features/ocm/clusters.ts';
import type { OcmCrds } from '../../plane/features/ocm/crd-files.ts';
import { addHub } from '../../plane/features/ocm/hub.ts';
import { addSigner } from '../../plane/features/ocm/serving.ts';
import { addNamespaces, holdNamespace } from '../../plane/features/ocm/shared-objects.ts';
import type { PodSettings } from '../../runtime/component.ts';
import type { Running } from '../../runtime/contract.ts';
import type { Reach } from './agents/hub-connection.ts';
import { addKlusterlet } from './agents/klusterlet.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { kubeconfigOf } from './names.ts';
import { dialling } from './reach.ts';
import { hubSpecOf, isKlusterlet, klusterletSpecOf, type OcmResource } from './translate.ts';

/** What only a running operator has. */
export interface OcmServices {
  crds?: OcmCrds;
  reach?: Reach;
  podNamespace?: string;
  imagePullSecrets?: PodSettings['imagePullSecrets'];
}

function pulling<Spec extends { pod?: PodSettings }>(spec: Spec, { imagePullSecrets }: OcmServices): Spec {
  return { ...spec, pod: { ...spec.pod, imagePullSecrets } };
}

/** Returns the part whose version stands for OCM's. */
export function addOcmResource(
  graph: PlaneGraph,
  resource: OcmResource,
  services: OcmServices = {},
): Part<Running> {
  return isKlusterlet(resource)
    ? addAgents(graph, resource, services)
    : addClusterManager(graph, resource, services);
}

function addOther(graph: PlaneGraph, part: string, resource: OcmResource): Cluster | undefined {
  const ref = kubeconfigOf(resource);
  return ref && addCluster(graph, part, kubeconfigTarget(ref.namespace, ref.name, ref.key));
}

function addClusterManager(graph: PlaneGraph, manager: ClusterManager, services: OcmServices): Part<Running> {
  const spec = pulling(hubSpecOf(manager), services);
  const home = spec.hubNamespace;
  // With no needs, so that it is the last to go: it may hold the hub's kubeconfig.
  const namespace = graph.add({
    name: 'namespace',
    summary: `Namespace ${home}`,
    converge: async (context) => holdNamespace(context, await context.env.targets.openCluster(HOST), home),
  });
  const other = addOther(graph, 'hub-cluster', manager);
  const hub = other ?? addCluster(graph, 'hub-cluster', HOST);
  const hubNamespace = other ? addNamespaces(graph, 'hub-namespace', other, [home]) : namespace;
  const signer = addSigner(graph, 'signer-secret', namespace);
  return addHub(graph, spec, { hub, namespace, home, hubNamespace, signer, crds: services.crds });
}

function addAgents(graph: PlaneGraph, klusterlet: Klusterlet, services: OcmServices): Part<Running> {
  const host = addCluster(graph, 'host', HOST);
  const managed = addOther(graph, 'managed-cluster', klusterlet) ?? host;
  const alias = klusterlet.spec?.hubApiServerHostAlias;
  const reach: Reach = (connection) =>
    alias?.hostname === parseServer(connection.server).host
      ? dialling(connection, alias.ip)
      : (services.reach?.(connection) ?? connection);
  return addKlusterlet(graph, pulling(klusterletSpecOf(klusterlet), services), {
    ...services,
    host,
    managed,
    reach,
  });
}
