import { httpsUrl } from '../../base/address.ts';
import type { Part } from '../../engine/graph.ts';
import type { StatusFields } from '../../engine/handler.ts';
import { certificateStatus } from '../../parts/certificate-status.ts';
import { addCredentials, type Credentials } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { addKubernetes, kubernetesImages } from '../../plane/assemble.ts';
import { addKubernetesRoots, clientIdentity } from '../../plane/kubernetes/certificates.ts';
import { addBackups } from '../../plane/operations/backups/parts.ts';
import { addRotation } from '../../plane/operations/rotation.ts';
import { addSleep } from '../../plane/operations/sleep.ts';
import { DEFAULT_LEAF_POLICY, type KubernetesSpec } from '../../plane/spec.ts';
import type { Endpoint } from '../../runtime/contract.ts';
import { addAliasCheck, addFront, aliasesOf } from '../plane-pool/alias.ts';
import { homeOf, poolOf } from '../plane-pool/membership.ts';
import { lifetimeOf, rotationOf } from '../schema/day-two.ts';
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
      ...lifetimeOf(spec.certificates),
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

/** Besides the admin's, those that KubeFlex has in a plane's namespace. */
const SECRETS_FOR_HOOKS = ['k8s-certs', 'cm-kubeconfig'];

const BETWEEN_THEM_ALL: ControlPlaneSpec[] = [{ type: 'k8s', workloads: true }, { type: 'vcluster' }];

/** With no spec, all that a plane may need. */
export function imagesOfControlPlane(spec?: ControlPlaneSpec): string[] {
  if (!spec) return BETWEEN_THEM_ALL.flatMap((each) => imagesOfControlPlane(each));
  const type = planeTypeOf(spec);
  return [...storeImages(spec), ...kubernetesImages(kubernetesSpecOf(spec, type)), ...type.images];
}

export interface ControlPlaneParts {
  adminKubeconfig: Part<Credentials>;
  /** Once these are ready, the kubeconfig is written and the API is all that its type promises. */
  usable: Part[];
  status: StatusFields;
}

/** The parts of a ControlPlane: a Kubernetes plane under KubeFlex's names, and what its type adds. */
export function addControlPlane(
  graph: PlaneGraph,
  plane: ControlPlane,
  services: PlaneServices = {},
): ControlPlaneParts {
  const { name } = plane.metadata;
  const home = homeOf(plane);
  const isClaimed = home !== name;
  const type = planeTypeOf(plane.spec, home);
  const { layout = kubeflexLayout(home), adminSecret = ADMIN_SECRET } = type;
  const spec = kubernetesSpecOf(plane.spec, type);
  const { leaves } = spec;

  addSleep(graph, plane.spec.sleep, type.stopWorkloads);
  const serviceRange = type.addServiceRange?.(graph);
  const namespace = addPlaneNamespace(graph, plane, { home, needs: serviceRange && [serviceRange] });
  const roots = addKubernetesRoots(graph, {
    secret: layout.secrets.roots,
    needs: [namespace],
    algorithm: leaves.algorithm,
    generations: plane.spec.certificates,
  });
  const bare = addPlaneStore(graph, plane, {
    layout,
    leaves,
    namespace,
    roots,
    stores: services.stores,
    moreClients: type.storeClients,
  });
  const { store, status: backupStatus } = addBackups(
    graph,
    {
      resource: plane,
      namespace: namespaceOf(name),
      type: plane.spec.type,
      version: spec.version,
      services: services.backups,
    },
    { store: bare, roots },
  );
  const hasAliases = (isClaimed || poolOf(plane) !== undefined) && !type.addEntrance;
  const aliases = (endpoint: Endpoint): string[] => (isClaimed ? aliasesOf(name, endpoint) : []);
  const parts = addKubernetes(graph, spec, layout, {
    namespace,
    roots,
    store,
    serviceRange,
    aliases: hasAliases ? aliases : undefined,
  });
  const { endpoint, api } = parts;
  const entrance = type.addEntrance?.(graph, namespace) ?? { outside: endpoint, inside: endpoint };
  const { outside, inside } = entrance;
  const partsBefore = graph.parts.size;
  const programs = type.add(graph, { ...parts, store, leaves, entrance }, services);

  const adminKubeconfig = addCredentials(graph, {
    name: 'admin-kubeconfig',
    secret: adminSecret.name,
    needs: [roots, outside, inside],
    content(use) {
      const admin = {
        identity: clientIdentity(use(roots), leaves, type.adminUser, ['system:masters']),
        names: adminSecret.names ?? { cluster: `${name}-cluster`, user: `${name}-admin`, context: name },
      };
      return {
        kubeconfigs: {
          [adminSecret.key]: { ...admin, server: httpsUrl(use(outside).external) },
          [adminSecret.inClusterKey]: { ...admin, server: httpsUrl(use(inside).internal) },
        },
      };
    },
  });

  if (isClaimed) {
    addFront(graph, plane, { endpoint: inside, secrets: [adminSecret.name, ...SECRETS_FOR_HOOKS] });
    if (hasAliases) addAliasCheck(graph, name, parts);
  }

  const usable = [api, ...[...graph.parts.values()].slice(partsBefore)];
  addRotation(graph, { roots, algorithm: leaves.algorithm, ...rotationOf(plane.spec.certificates) });

  const status: StatusFields = (result) => {
    const exposed = result.outputOf(outside);
    const { names: _, ...secretRef } = adminSecret;
    const versions = {
      kubernetes: result.outputOf(api)?.version,
      etcd: result.outputOf(store.version),
      ...Object.fromEntries(
        Object.entries(programs).map(([program, part]) => [program, result.outputOf(part)?.version]),
      ),
    };
    return {
      ...certificateStatus(graph, result),
      ...backupStatus(result),
      secretRef: result.outputOf(adminKubeconfig) && { namespace: namespaceOf(name), ...secretRef },
      apiServerService: exposed && {
        name: exposed.spec.name,
        namespace: isClaimed ? namespaceOf(home) : undefined,
      },
      url: exposed && httpsUrl(exposed.external),
      versions: Object.values(versions).every(Boolean) ? versions : undefined,
    };
  };
  return { adminKubeconfig, usable, status };
}
