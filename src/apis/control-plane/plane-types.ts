import type { Part } from '../../engine/graph.ts';
import { keptBundle } from '../../parts/crds/kept-bundle.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { type CrdArchives, releaseUrl } from '../../plane/features/karmada/crd-archives.ts';
import { addKarmada } from '../../plane/features/karmada/feature.ts';
import {
  HUB_API_SERVER_ARGS,
  KARMADA_ADMIN,
  karmadaImages,
  type KarmadaSpec,
  kubeControllersOf,
  storeClients,
} from '../../plane/features/karmada/spec.ts';
import type { OcmCrds } from '../../plane/features/ocm/crd-files.ts';
import { addHubToPlane } from '../../plane/features/ocm/feature.ts';
import { hubImages } from '../../plane/features/ocm/hub-spec.ts';
import { imagesOfRelease } from '../../plane/features/ocm/programs.ts';
import { addEntrance, addServiceRange, addVcluster } from '../../plane/features/vcluster/feature.ts';
import { stopSyncedPods } from '../../plane/features/vcluster/host-objects.ts';
import { VCLUSTER_CONTROLLERS, vclusterImages } from '../../plane/features/vcluster/spec.ts';
import { addDefaultAccount } from '../../plane/kubernetes/api-access.ts';
import { ALL_CONTROLLERS, API_CONTROLLERS } from '../../plane/kubernetes/controllers.ts';
import type { Entrance, KubernetesParts } from '../../plane/kubernetes/parts.ts';
import type { BackupServices } from '../../plane/operations/backups/spec.ts';
import type { Layout, LeafPolicy } from '../../plane/spec.ts';
import type { SharedStores } from '../../plane/stores/shared-store.ts';
import type { Store } from '../../plane/stores/store.ts';
import type { Running } from '../../runtime/contract.ts';
import { componentSpecOf } from '../schema/etcd.ts';
import type { ControlPlaneSpec } from './control-plane-schema.ts';
import { type AdminSecret, OCM_SECRET, VCLUSTER_SECRET, vclusterLayout } from './layout.ts';
import { namespaceOf } from './names.ts';

/** What only a running operator has. A dry run and the local host's own plane go without. */
export interface PlaneServices {
  stores?: SharedStores;
  backups?: BackupServices;
  archives?: CrdArchives;
  ocmCrds?: OcmCrds;
}

/** How one `spec.type` differs from a bare API server. */
export interface PlaneType {
  adminUser: string;
  controllers: string[];
  apiServerArgs?: Record<string, string>;
  /** API servers besides the plane's own: their names, by the stem of their keys. */
  storeClients?: Record<string, string>;
  images: string[];
  adminSecret?: AdminSecret;
  layout?: Layout;
  /** For a type whose Services are the host's. Nothing of the plane is made until it is known. */
  addServiceRange?(graph: PlaneGraph): Part<string>;
  /** For a type whose users come in through a component of its own. */
  addEntrance?(graph: PlaneGraph, namespace: Part): Entrance;
  /** For a type that runs its users' pods in the host. Throws `Waiting` until they are gone. */
  stopWorkloads?: (context: PlaneContext) => Promise<void>;
  /** Adds its parts, which hooks wait for, and returns those whose versions go in status. */
  add(
    graph: PlaneGraph,
    base: KubernetesParts & { store: Store; leaves: LeafPolicy; entrance: Entrance },
    services: PlaneServices,
  ): Record<string, Part<Running>>;
}

function k8s({ workloads }: ControlPlaneSpec): PlaneType {
  return {
    adminUser: 'kubernetes-admin',
    controllers: workloads ? ALL_CONTROLLERS : API_CONTROLLERS,
    images: [],
    add(graph, { api }) {
      addDefaultAccount(graph, api);
      return {};
    },
  };
}

function karmada({ karmada: { version, descheduler, search } = {} }: ControlPlaneSpec): PlaneType {
  const spec: KarmadaSpec = {
    version: version?.replace(/^v/, ''),
    components: { descheduler: descheduler ? {} : undefined, search: search ? {} : undefined },
  };
  return {
    adminUser: KARMADA_ADMIN,
    controllers: kubeControllersOf(),
    apiServerArgs: HUB_API_SERVER_ARGS,
    storeClients: storeClients(spec),
    images: karmadaImages(spec),
    add: (graph, base, { archives }) => ({
      karmada: addKarmada(graph, spec, {
        ...base,
        workload: (component) => ({
          name: `karmada-${component}`,
          selector: { app: `karmada-${component}` },
        }),
        crdBundle(context, release) {
          if (!archives) throw new Error("Karmada's CRDs cannot be fetched without a host.");
          const request = { url: releaseUrl(release) };
          return keptBundle(context, 'karmada-crds', request, () =>
            archives.fromUrl(request, context.env.wake),
          );
        },
      }),
    }),
  };
}

function ocm({ ocm: { version, featureGates } = {} }: ControlPlaneSpec, name: string): PlaneType {
  const hub = { gates: featureGates, images: imagesOfRelease(version), home: namespaceOf(name) };
  return {
    adminUser: 'kubernetes-admin',
    controllers: API_CONTROLLERS,
    images: hubImages(hub.images),
    adminSecret: OCM_SECRET,
    add: (graph, base, { ocmCrds }) => ({ ocm: addHubToPlane(graph, { ...hub, crds: ocmCrds }, base) }),
  };
}

function vcluster(
  { vcluster = {}, components, exposure, certSANs }: ControlPlaneSpec,
  name: string,
): PlaneType {
  const spec = {
    ...vcluster,
    exposure,
    certSANs,
    publicName: name,
    syncer: componentSpecOf(components?.syncer).pod,
  };
  return {
    adminUser: 'kubernetes-admin',
    controllers: VCLUSTER_CONTROLLERS,
    images: vclusterImages(spec),
    adminSecret: VCLUSTER_SECRET,
    layout: vclusterLayout(),
    addServiceRange,
    stopWorkloads: stopSyncedPods,
    addEntrance: (graph, namespace) => addEntrance(graph, spec, namespace),
    add: (graph, base) => ({ vcluster: addVcluster(graph, spec, base) }),
  };
}

const TYPES: Record<string, (spec: ControlPlaneSpec, name: string) => PlaneType> = { karmada, ocm, vcluster };

export function planeTypeOf(spec: ControlPlaneSpec, name = ''): PlaneType {
  return (TYPES[spec.type] ?? k8s)(spec, name);
}
