import type { Part, Use } from '../../../engine/graph.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import type { Manifest, ObjectRef } from '../../../kube/objects.ts';
import { secretRef } from '../../../kube/secrets.ts';
import { addComponent } from '../../../parts/components.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Cluster } from '../../../plane/features/ocm/clusters.ts';
import {
  addCrdFiles,
  type CrdRequest,
  crdRequest,
  type OcmCrds,
} from '../../../plane/features/ocm/crd-files.ts';
import { AGENT_GATES, gatesFlag } from '../../../plane/features/ocm/feature-gates.ts';
import { addIdentity } from '../../../plane/features/ocm/identities.ts';
import { BOOTSTRAP_SECRET, DEFAULT_AGENT_NAMESPACE, HUB_SECRET } from '../../../plane/features/ocm/kinds.ts';
import { ocmProgram } from '../../../plane/features/ocm/programs.ts';
import { addHealthConfig, addSigner, controllerShape } from '../../../plane/features/ocm/serving.ts';
import {
  addNamespaces,
  addSharedCrds,
  appliedWorksOf,
  holdNamespace,
  inherit,
  ownShared,
} from '../../../plane/features/ocm/shared-objects.ts';
import type { Flags, Reference, Value } from '../../../runtime/component.ts';
import type { Running } from '../../../runtime/contract.ts';
import { executionRole, managedAccess, managementAccess, upstreamsGrant } from './agent-access.ts';
import { addHubChecks, type Reach, readBootstrap, readHubCredentials } from './hub-connection.ts';
import { accountOf, ADDON_NAMESPACE, type Agent, AGENTS, type KlusterletSpec } from './klusterlet-spec.ts';

const DATA_FOLDER: Reference = { ref: 'dataFolder' };

export interface KlusterletFoundation {
  host: Cluster;
  /** The same as `host` in the modes Default and Singleton. */
  managed: Cluster;
  reach: Reach;
  /** Unset in a dry run. */
  crds?: OcmCrds;
  /** The namespace of the pod that the operator itself is in, which its processes take for their own. */
  podNamespace?: string;
  /** Adds what goes into the agents' namespace, and into the one for add-ons. */
  furnish?(namespace: Part, addOnNamespace: Part): void;
}

export function agentCrdRequest({ singleton, images, gates }: KlusterletSpec): CrdRequest {
  const { version } = ocmProgram(singleton ? 'registration-operator' : 'registration', images);
  return crdRequest('managed', version, gates);
}

/** Agents in the host, which register the managed cluster with a hub and apply its ManifestWorks. Returns the first. */
export function addKlusterlet(
  graph: PlaneGraph,
  spec: KlusterletSpec,
  foundation: KlusterletFoundation,
): Part<Running> {
  const { host, managed, reach } = foundation;
  const namespace = addHome(graph, spec, foundation);
  const { accessInHost, accessInManaged } = addAccess(graph, spec, foundation, namespace);
  const files = addCrdFiles(graph, {
    request: agentCrdRequest(spec),
    secret: `${spec.name}-agent-crds`,
    namespace,
    source: foundation.crds,
  });
  const crds = addSharedCrds(graph, managed, files);
  const signer = addSigner(graph, 'agent-signer', namespace);
  const health = addHealthConfig(graph, `${spec.name}-agent-health`, signer);
  const bootstrap = graph.add({
    name: 'bootstrap-kubeconfig',
    summary: `Secret ${spec.bootstrapSecrets.join(' and ')}, which the user supplies`,
    converge: (context) => readBootstrap(context, spec),
  });
  // Entered before the agents, so that these are removed after them.
  const traces = graph.add({
    name: 'agent-state',
    summary: 'a record of the objects that the agents create, so that deletion removes them',
    // Only one Klusterlet of a namespace gets the signer, so a second cannot take the first's certificate along.
    needs: [host.open, managed.open, namespace, signer],
    async converge(context) {
      await Promise.all([
        ownShared(context, context.use(host.open).target, context.use(namespace)),
        ownShared(context, context.use(managed.open).target, appliedWorksOf(spec.agentId)),
      ]);
      // Add-ons in the host may count on it, so it lasts as long as the Klusterlet.
      await inherit(context, context.use(host.open).target, upstreamsGrant(spec));
    },
  });

  const addAgent = (agent: Agent, needs: Part[], flags: (use: Use) => Flags): Part<Running> => {
    const { program, workload, app, container } = AGENTS[agent];
    const account = accountOf(spec, agent);
    const inHost = addIdentity(graph, {
      name: `${workload}-identity`,
      cluster: host,
      access: managed === host ? accessInManaged : accessInHost,
      account,
      secret: `${account}-kubeconfig`,
    });
    const inManaged =
      managed === host
        ? undefined
        : addIdentity(graph, {
            name: `${workload}-managed-identity`,
            cluster: managed,
            access: accessInManaged,
            account,
            secret: `external-managed-kubeconfig-${agent}`,
          });
    return addComponent(graph, {
      name: workload,
      summary: `${program} agent`,
      needs: [inHost, ...(inManaged ? [inManaged] : []), accessInHost, health, traces, ...needs],
      component: ({ use }) => ({
        name: `${spec.name}-${workload}`,
        selector: { app },
        containerName: spec.upstreamPods && container,
        program: ocmProgram(program, spec.images),
        subcommand: ['agent'],
        ...controllerShape({
          identity: use(inHost),
          health: use(health),
          namespace: spec.home,
          upstreamPods: spec.upstreamPods,
          flags: {
            'spoke-cluster-name': spec.clusterName,
            'spoke-kubeconfig': inManaged && use(inManaged).kubeconfig,
            ...flags(use),
          },
        }),
        pod: spec.pod,
      }),
    });
  };
  const registrationFlags = (use: Use): Flags => {
    const kubeconfigs = use(bootstrap).map(({ files }): Value => [{ ref: 'folder', files }, '/kubeconfig']);
    const secret = use(namespace);
    return {
      ...(spec.gates.MultipleHubs
        ? { 'bootstrap-kubeconfigs': { each: kubeconfigs } }
        : { 'bootstrap-kubeconfig': kubeconfigs[0] }),
      'hub-kubeconfig-dir': DATA_FOLDER,
      'hub-kubeconfig-secret': secret.name,
      // It exits when a Secret of this name goes from beside its own, whoever that Secret was for.
      'bootstrap-kubeconfig-secret': secret.name.replace(new RegExp(`${HUB_SECRET}$`), BOOTSTRAP_SECRET),
      'feature-gates': gatesFlag(AGENT_GATES.registration, spec.gates),
      ...spec.flags.registration,
    };
  };
  const workFlags = (hubFolder: Reference): Flags => ({
    'agent-id': spec.agentId,
    'workload-source-driver': 'kube',
    'workload-source-config': [hubFolder, '/kubeconfig'],
    'feature-gates': gatesFlag(AGENT_GATES.work, spec.gates),
    ...spec.flags.work,
  });

  const registrar = spec.singleton
    ? addAgent('agent', [namespace, bootstrap, crds], (use) => ({
        ...registrationFlags(use),
        ...workFlags(DATA_FOLDER),
        'feature-gates': gatesFlag({ ...AGENT_GATES.registration, ...AGENT_GATES.work }, spec.gates),
      }))
    : // It needs the CRDs only once it has its certificate, a second later.
      addAgent('registration', [namespace, bootstrap], registrationFlags);
  addHubChecks(graph, spec, namespace, reach);
  if (!spec.singleton) {
    // No other fault of the hub holds the work agent back: it must clean up after a deleted ManagedCluster.
    const hubKubeconfig = graph.add({
      name: 'hub-kubeconfig',
      summary: 'the certificate that the registration agent gets from the hub',
      needs: [namespace],
      converge: (context) => readHubCredentials(context, spec, context.use(namespace)),
    });
    addAgent('work', [hubKubeconfig, crds], (use) =>
      workFlags({ ref: 'folder', files: use(hubKubeconfig).files }),
    );
  }
  return registrar;
}

/** The agents' namespace in the host. Its output is the Secret in which the agent will keep its hub credentials. */
function addHome(
  graph: PlaneGraph,
  { home, marks }: KlusterletSpec,
  { podNamespace }: KlusterletFoundation,
): Part<ObjectRef> {
  return graph.add({
    name: 'namespace',
    summary: `Namespace ${home}`,
    async converge(context) {
      const { runtime, targets } = context.env;
      // No flag moves that Secret, so agents that are not pods share a namespace and need a name each.
      const namespace = runtime.cluster ? home : (podNamespace ?? DEFAULT_AGENT_NAMESPACE);
      const target = await targets.openCluster(HOST);
      for (const name of new Set([home, namespace])) await holdNamespace(context, target, name, marks);
      return secretRef(namespace, namespace === home ? HUB_SECRET : `${home}-${HUB_SECRET}`);
    },
  });
}

function addAccess(
  graph: PlaneGraph,
  spec: KlusterletSpec,
  foundation: KlusterletFoundation,
  namespace: Part<ObjectRef>,
): Record<'accessInHost' | 'accessInManaged', Part<Manifest[]>> {
  const { host, managed } = foundation;
  const names = [...(managed === host ? [] : [spec.managedNamespace]), ADDON_NAMESPACE];
  const namespaces = addNamespaces(graph, 'managed-namespaces', managed, names, spec.marks);
  foundation.furnish?.(namespace, namespaces);
  // Removed after the role that aggregates it. Kubernetes would otherwise update that one, and so make it again.
  const execution = addObjects(graph, {
    name: 'execution-role',
    summary: 'the ClusterRole with which the agent applies ManifestWorks',
    target: managed.name,
    needs: [managed.open],
    objects: () => [executionRole(spec)],
  });
  return {
    accessInHost: addObjects(graph, {
      name: 'management-access',
      summary: "the agents' roles in the host",
      target: HOST,
      needs: [namespace],
      objects: (use) => managementAccess(spec, use(namespace).namespace ?? spec.home, managed !== host),
    }),
    accessInManaged: addObjects(graph, {
      name: 'managed-access',
      summary: "the agents' ServiceAccounts and roles in the managed cluster",
      target: managed.name,
      needs: [namespaces, execution, ...(managed === host ? [namespace] : [])],
      objects: () => managedAccess(spec),
    }),
  };
}
