import type { Part } from '../../engine/graph.ts';
import { HOST, kubeconfigTarget } from '../../engine/targets/targets.ts';
import { parseServer } from '../../kube/connection.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addCluster, type Cluster } from '../../plane/features/ocm/clusters.ts';
import type { OcmCrds } from '../../plane/features/ocm/crd-files.ts';
import { addHub } from '../../plane/features/ocm/hub.ts';
import { addSigner } from '../../plane/features/ocm/serving.ts';
import { addNamespaces, holdNamespace, inherit } from '../../plane/features/ocm/shared-objects.ts';
import type { PodSettings } from '../../runtime/component.ts';
import { type Running, unsupported } from '../../runtime/contract.ts';
import type { Reach } from './agents/hub-connection.ts';
import { addKlusterlet } from './agents/klusterlet.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import { conventionsOf, type Surroundings } from './conventions.ts';
import { addAddOnCopies, addPullSecret } from './copies.ts';
import { HOME, OPERATOR_FLAGS, RELEASED_GENERATION, TAKING_OVER } from './facts.ts';
import { gapsOf, NOT_SERVED } from './gaps.ts';
import type { Klusterlet } from './klusterlet-schema.ts';
import { kubeconfigOf } from './names.ts';
import { workloadsOf } from './takeover.ts';
import { dialling } from './reach.ts';
import {
  type Conventions,
  homeOf,
  hubSpecOf,
  isKlusterlet,
  klusterletSpecOf,
  type OcmResource,
} from './translate.ts';

/** What only a running operator has. */
export interface OcmServices {
  crds?: OcmCrds;
  reach?: Reach;
  podNamespace?: string;
  imagePullSecrets?: PodSettings['imagePullSecrets'];
  conventions?: Conventions;
  surroundings?: Surroundings;
  takingOver?: boolean;
}

function pulling<Spec extends { pod?: PodSettings }>(spec: Spec, { imagePullSecrets }: OcmServices): Spec {
  return { ...spec, pod: { ...spec.pod, imagePullSecrets } };
}

/** Returns the part whose version stands for OCM's. */
export function addOcmResource(
  graph: PlaneGraph,
  resource: OcmResource,
  services: OcmServices = { conventions: conventionsOf(resource) },
): Part<Running> {
  addSettings(graph, resource, services);
  const main = isKlusterlet(resource)
    ? addAgents(graph, resource, services)
    : addClusterManager(graph, resource, services);
  if (services.takingOver) {
    graph.add({
      name: 'inherited-pods',
      summary: "a record of the Deployments that OCM's operator made, so that deletion removes them too",
      converge: async (context) =>
        inherit(context, await context.env.targets.openCluster(HOST), Object.values(workloadsOf(resource))),
    });
    graph.add({
      name: 'takeover',
      summary: "the end of the takeover, once each pod that OCM's operator made is replaced",
      needs: graph.tagged('component'),
      converge: (context) => TAKING_OVER.clear(context),
    });
  }
  return main;
}

function addSettings(
  graph: PlaneGraph,
  resource: OcmResource,
  { conventions, surroundings, takingOver }: OcmServices,
): void {
  graph.add({
    name: 'settings',
    summary: 'warnings for unsupported settings, and a record of those that cannot change',
    async converge(context) {
      for (const { message } of gapsOf(resource))
        context.notice({ type: 'Unsupported', reason: NOT_SERVED, message });
      if (!context.env.runtime.cluster && (resource.spec?.deployOption?.replicas ?? 1) > 1)
        context.notice(unsupported('spec.deployOption.replicas: each program runs as one process.'));
      await Promise.all([
        RELEASED_GENERATION.set(context, conventions ? 0 : resource.metadata.generation),
        isKlusterlet(resource) && !kubeconfigOf(resource) && HOME.set(context, homeOf(resource)),
        surroundings?.flags && OPERATOR_FLAGS.set(context, surroundings.flags),
        takingOver && TAKING_OVER.set(context, true),
      ]);
    },
  });
}

function addOther(graph: PlaneGraph, part: string, resource: OcmResource): Cluster | undefined {
  const ref = kubeconfigOf(resource);
  return ref && addCluster(graph, part, kubeconfigTarget(ref.namespace, ref.name, ref.key));
}

function addClusterManager(graph: PlaneGraph, manager: ClusterManager, services: OcmServices): Part<Running> {
  const { conventions, surroundings = {}, takingOver } = services;
  const spec = pulling({ ...hubSpecOf(manager, conventions), takingOver }, services);
  const marks = { labels: conventions?.labels };
  const home = spec.hubNamespace;
  // With no needs, so that it is the last to go: it may hold the hub's kubeconfig.
  const namespace = graph.add({
    name: 'namespace',
    summary: `Namespace ${home}`,
    converge: async (context) =>
      holdNamespace(context, await context.env.targets.openCluster(HOST), home, marks),
  });
  addPullSecret(graph, surroundings, namespace);
  const other = addOther(graph, 'hub-cluster', manager);
  const hub = other ?? addCluster(graph, 'hub-cluster', HOST);
  const hubNamespace = other ? addNamespaces(graph, 'hub-namespace', other, [home], marks) : namespace;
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
  return addKlusterlet(graph, pulling(klusterletSpecOf(klusterlet, services.conventions), services), {
    ...services,
    host,
    managed,
    reach,
    furnish(namespace, addOnNamespace) {
      const { surroundings = {} } = services;
      addPullSecret(graph, surroundings, namespace);
      addAddOnCopies(graph, surroundings, managed, addOnNamespace);
    },
  });
}
