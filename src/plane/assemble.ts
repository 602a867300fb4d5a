import { httpsUrl } from '../base/address.ts';
import type { GraphResult } from '../engine/converge.ts';
import type { Part } from '../engine/graph.ts';
import { certificateStatus } from '../parts/certificate-status.ts';
import { commandNameOf } from '../parts/command-name.ts';
import { addComponent } from '../parts/components.ts';
import type { Credentials } from '../parts/credentials.ts';
import type { PlaneGraph } from '../parts/environment.ts';
import type { ComponentSpec } from '../parts/settings.ts';
import { addSources } from '../parts/sources.ts';
import { EXPOSURE_REFUSED, type Running } from '../runtime/contract.ts';
import type { Foundation, Plane } from './feature.ts';
import { addApiAccess } from './kubernetes/api-access.ts';
import { addApiAddress, apiServerOf } from './kubernetes/api-server.ts';
import { addAdminKubeconfig, addCertificates, addKubernetesRoots } from './kubernetes/certificates.ts';
import { addClientAuthorities } from './kubernetes/client-authorities.ts';
import { addClusterInfo } from './kubernetes/cluster-info.ts';
import { addControllers, aggregatesRoles } from './kubernetes/controllers.ts';
import { addExposureCheck } from './kubernetes/exposure.ts';
import { etcdProgram, type KubernetesProgram, kubernetesProgram } from './kubernetes/programs.ts';
import { minorOf, skewProblem, wantedVersion } from './kubernetes/versions.ts';
import { addBackupList } from './operations/backups/listing.ts';
import { addBackups } from './operations/backups/parts.ts';
import { Idleness } from './operations/idle/idle.ts';
import { addUseCounting } from './operations/idle/usage.ts';
import { Move } from './operations/move/move.ts';
import { addRequests } from './operations/requests.ts';
import { addRestartCheck } from './operations/restart.ts';
import { addRotation } from './operations/rotation.ts';
import { addSleep } from './operations/sleep.ts';
import { addVersion, type Product } from './operations/upgrade.ts';
import { giveBootstrapObjects } from './prepared/bootstrap.ts';
import { addPreparedStore } from './prepared/prepared-store.ts';
import type { PlaneSpec, StoreSpec } from './spec.ts';
import { addEtcd } from './stores/etcd.ts';
import { addExternalStore } from './stores/external-store.ts';
import { addSharedStore } from './stores/shared-store.ts';
import { API_SERVER_CLIENT, type Store } from './stores/store.ts';

/** What a reconcile has found out. Each API has its own fields for it. */
export interface PlaneStatus {
  /** Fields that every kind has under the same names. */
  common: Record<string, unknown>;
  /** The Service through which users come in. */
  service?: string;
  hasKubeconfig: boolean;
  /** By product. One that has not answered in this reconcile is undefined. */
  versions: Record<string, string | undefined>;
}

export interface AssembledPlane {
  adminKubeconfig: Part<Credentials>;
  /** Once these are ready, the kubeconfig is written and the API is all that its features promise. */
  usable: Part[];
  status(result: GraphResult): PlaneStatus;
}

/** The parts of a plane, whatever API asked for it. This is the only place that knows their order. */
export function addPlane(graph: PlaneGraph, spec: PlaneSpec): AssembledPlane {
  const { features, layout, leaves } = spec;

  const { counts, ...asked } = addRequests(graph, spec.backups.resource);
  const resource = { ...spec.backups.resource, spec: { ...spec.backups.resource.spec, ...asked } };
  const generations = { generation: counts.certificates, caGeneration: counts.ca };
  const idleness = Idleness.of(graph, spec);
  const woken = idleness ? [idleness.woken] : [];
  // First, so that Ready gives sleep as the cause, and a plane that wakes starts in the same reconcile.
  addSleep(graph, {
    asleep: spec.sleep,
    after: woken,
    resource,
    async stopMore(context) {
      for (const { stop } of features) await stop?.(context);
    },
  });
  const requirements = [...woken, ...features.flatMap((feature) => feature.addRequirement?.(graph) ?? [])];
  const move = spec.move && new Move(graph, spec.move, layout);
  const namespace = spec.addNamespace(graph, move ? [...requirements, move.decided] : requirements);
  const roots = addKubernetesRoots(graph, {
    secret: layout.secrets.roots,
    needs: [namespace],
    algorithm: leaves.algorithm,
    generations,
    seed: spec.seed,
  });
  const sources =
    spec.sources.length > 0 ? addSources(graph, spec.sources, spec.usersNamespace, roots) : undefined;
  const inputs = { sources, restart: spec.restart };
  const backups = addBackups(
    graph,
    {
      ...spec.backups,
      resource,
      namespace: spec.usersNamespace,
      version: spec.version,
      leftOutOfClones: features.flatMap((feature) => feature.leftOutOfClones ?? []),
    },
    {
      store: addStore(graph, spec.store, { spec, inputs, namespace, roots }),
      component: layout.workload('etcd').name,
      roots,
      sources,
    },
  );
  const { store } = backups;
  const backupList = addBackupList(graph, { ...spec.backups, namespace: spec.usersNamespace });
  const version = addVersion(graph, kubernetesProduct(spec), store.safeguard);
  const [own] = features.flatMap((feature) => feature.addEntrance?.(graph, spec, namespace) ?? []);
  const filled = features.flatMap((feature) => feature.fillStore?.(graph, { store, roots }) ?? []);
  const endpoint = addApiAddress(
    graph,
    spec,
    [namespace, ...filled],
    own ? undefined : (spec.exposure ?? {}),
  );
  const entrance = own ?? { outside: endpoint, inside: endpoint };
  const foundation: Foundation = { spec, inputs, namespace, roots, store, version, endpoint, entrance };

  const contributions = features.flatMap((feature) => feature.prepare?.(graph, foundation) ?? []);
  if (spec.sleepAfter) contributions.push(addUseCounting(graph, namespace, features));
  const certificates = addCertificates(graph, foundation, contributions);
  const server = apiServerOf(foundation, certificates, contributions);
  const apiServer = addComponent(graph, server);
  const prepared =
    spec.preparation &&
    addPreparedStore(graph, {
      ...spec.preparation,
      apiServer: server,
      store,
      more: aggregatesRoles(spec),
      fill: giveBootstrapObjects,
    });
  const served = { ...foundation, certificates, apiServer, prepared };
  const api = addApiAccess(graph, served);
  backups.followApi(apiServer, api);
  const controllerManagerKubeconfig = addControllers(graph, { ...served, api });
  addClientAuthorities(graph, { ...served, api });
  const adminKubeconfig = addAdminKubeconfig(graph, foundation);
  const [role] = features.flatMap((feature) => feature.clusterInfoRole ?? []);
  const clusterInfo = role === undefined ? undefined : addClusterInfo(graph, role, { ...foundation, api });
  const plane: Plane = { ...served, api, controllerManagerKubeconfig, adminKubeconfig, clusterInfo };

  const usable = [api, adminKubeconfig, clusterInfo ?? []].flat();
  const programs: Record<string, Part<Running>> = {};
  const serving: Part[] = [];
  for (const feature of features) {
    const parts = graph.group(
      () => Object.assign(programs, feature.install?.(graph, plane)),
      feature.condition,
    );
    if (!feature.condition) usable.push(...parts);
    if (feature.ownUsers) serving.push(...parts);
  }

  const reachable = addExposureCheck(graph, plane, usable);

  move?.addSteps({
    ...plane,
    clients: Object.values(storeClientsOf(spec)),
    addStore: (aside, other, after) => addStore(aside, other, { ...foundation, namespace: after }),
  });
  addRestartCheck(graph, spec.restart);
  // Last, since the old CAs are dropped only once every part that carries a certificate has the new ones.
  addRotation(
    graph,
    // etcd reads its CAs only when it starts, and one with an emptyDir is never restarted.
    {
      ...spec.rotation,
      ...generations,
      roots,
      algorithm: leaves.algorithm,
      keeps: store.ephemeral ? ['etcd-ca'] : [],
      holds: features.flatMap((feature) => feature.rotationHold?.() ?? []),
    },
    graph.tagged('credentials', 'component', 'objects'),
  );
  idleness?.addSteps({ plane, contributions, serving });

  const status = (result: GraphResult): PlaneStatus => {
    const { outputOf } = result;
    const outside = outputOf(entrance.outside);
    const isRefused = result.parts.some(({ reason }) => reason === EXPOSURE_REFUSED);
    const versions = Object.entries(programs).map(
      ([product, part]) => [product, outputOf(part)?.version] as const,
    );
    return {
      common: {
        ...certificateStatus(graph, result),
        ...backups.status(result),
        ...backupList(result),
        ...Object.fromEntries(features.flatMap((feature) => Object.entries(feature.status?.(result) ?? {}))),
        usage: store.upkeep ? outputOf(store.upkeep)?.usage : null,
        url: isRefused ? null : outside && httpsUrl(outputOf(reachable) ?? outside.external),
      },
      service: outside?.spec.name,
      hasKubeconfig: outputOf(adminKubeconfig) !== undefined,
      versions: {
        kubernetes: outputOf(api)?.version,
        ...(store.version && { etcd: outputOf(store.version) }),
        ...Object.fromEntries(versions),
      },
    };
  };
  return { adminKubeconfig, usable, status };
}

function storeClientsOf({ features }: PlaneSpec): Record<string, string> {
  const clients = { [API_SERVER_CLIENT]: 'kube-apiserver' };
  for (const feature of features) Object.assign(clients, feature.storeClients);
  return clients;
}

function addStore(
  graph: PlaneGraph,
  store: StoreSpec,
  { spec, inputs, namespace, roots }: Pick<Foundation, 'spec' | 'inputs' | 'namespace' | 'roots'>,
): Store {
  const { layout, leaves } = spec;
  const secret = store.generation ? `${layout.secrets.etcd}-${store.generation}` : layout.secrets.etcd;
  const common = { secret, leaves, namespace, clients: storeClientsOf(spec) };
  switch (store.kind) {
    case 'own':
      return addEtcd(graph, {
        ...common,
        ...store,
        label: commandNameOf(spec.backups.resource),
        restorable: spec.backups.services !== undefined,
        workload: layout.workload('etcd'),
        services: layout.etcdServices,
        roots,
        inputs,
      });
    case 'shared':
      return addSharedStore(graph, { ...common, ...store });
    case 'external':
      return addExternalStore(graph, { ...store, secret: `${common.secret}-copy`, namespace });
  }
}

/** All that the plane's pods pull. */
export function imagesOf(spec: PlaneSpec): string[] {
  const { store, features } = spec;
  const kubernetes = componentsOf(spec);
  const etcd = store.kind === 'own' ? store.spec : undefined;
  const sidecars = [etcd, ...kubernetes.map(([, component]) => component)]
    .flatMap((component) => component?.pod?.sidecars ?? [])
    .flatMap(({ image }) => (typeof image === 'string' ? [image] : []));
  return [
    ...(etcd ? [etcd.pod?.image ?? etcdProgram().image] : []),
    ...kubernetes.map(
      ([program, component]) =>
        component?.pod?.image ?? kubernetesProgram(program, wantedVersion(spec.version)).image,
    ),
    ...sidecars,
    ...features.flatMap(({ images = [] }) => images),
  ];
}

function kubernetesProduct(spec: PlaneSpec): Product {
  const components = componentsOf(spec);
  return {
    title: 'Kubernetes',
    prefix: '',
    name: 'kubernetes',
    wanted: (current) => wantedVersion(spec.version, current),
    problem: (from, to) =>
      spec.revertsPatches && minorOf(from) === minorOf(to)
        ? undefined
        : (skewProblem(from, to) ??
          (from === to ? undefined : spec.features.map((it) => it.upgradeProblem?.(to)).find(Boolean))),
    programs: (version) => components.map(([program]) => kubernetesProgram(program, version)),
    pinned: components.some(([, component]) => component?.pod?.image),
  };
}

function componentsOf(spec: PlaneSpec): [KubernetesProgram, ComponentSpec | undefined][] {
  const always: ReturnType<typeof componentsOf> = [
    ['kube-apiserver', spec.apiServer],
    ['kube-controller-manager', spec.controllerManager],
  ];
  return spec.scheduler ? [...always, ['kube-scheduler', spec.scheduler]] : always;
}
