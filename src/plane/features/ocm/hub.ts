import type { Part, Use } from '../../../engine/graph.ts';
import { inheritFields } from '../../../engine/targets/adoption.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { addComponent, addService, type ComponentInputs } from '../../../parts/components.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { requireEstablished, withConversion } from '../../../parts/crds/manifests.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import { bindHost, type Flags, port, type Sidecar } from '../../../runtime/component.ts';
import type { Running } from '../../../runtime/contract.ts';
import type { Cluster } from './clusters.ts';
import type { Plane } from '../../feature.ts';
import { addPreparedCrds } from '../../prepared/crds.ts';
import { addCrdFiles, type CrdRequest, crdRequest, type OcmCrds } from './crd-files.ts';
import { gatesFlag, HUB_GATES } from './feature-gates.ts';
import { hubAccess } from './hub-access.ts';
import { addAdmissionCheck, addClusterSetCheck } from './hub-checks.ts';
import {
  accountOf,
  CONTROLLERS,
  controllersOf,
  type HubComponent,
  type HubController,
  type HubSpec,
  namesOf,
  type Webhook,
} from './hub-spec.ts';
import {
  addWebhookServer,
  WEBHOOK_CONFIGURATIONS,
  webhookConfigurations,
  type WebhookServer,
} from './hub-webhooks.ts';
import { addIdentity, type Identity } from './identities.ts';
import { ocmProgram } from './programs.ts';
import { ADDON_GROUP } from './rights.ts';
import { addHealthConfig, controllerShape, listFlag, type Signer, tlsFlags } from './serving.ts';
import { addFoundCrds } from './shared-objects.ts';

const DEBUG_PORT = 9443;

/** What the caller adds first, as it differs between a ClusterManager and a plane. */
export interface HubFoundation {
  hub: Cluster;
  /** Where the programs run, in the host, and its name. */
  namespace: Part;
  home: string;
  hubNamespace: Part;
  signer: Part<Signer>;
  /** Unset in a dry run. */
  crds?: OcmCrds;
  inputs?: ComponentInputs;
  /** Set if the hub is a plane of ours. */
  plane?: Plane;
}

/** Makes a cluster a hub, with the programs in the host. Returns the registration controller. */
export function addHub(graph: PlaneGraph, spec: HubSpec, foundation: HubFoundation): Part<Running> {
  const { hub, namespace, home, signer } = foundation;
  const access = addObjects(graph, {
    name: 'hub-access',
    summary: 'a ServiceAccount and a role for each component, in the hub',
    target: hub.name,
    needs: [hub.open, foundation.hubNamespace],
    objects: () => hubAccess(spec),
  });
  const identityOf = (component: HubComponent): Part<Identity> =>
    addIdentity(graph, {
      name: `${component}-identity`,
      cluster: hub,
      access,
      account: accountOf(component),
      secret: `${accountOf(component)}-kubeconfig`,
    });

  addObjects(graph, {
    name: 'ca-bundle',
    summary: "ConfigMap ca-bundle-configmap: the webhooks' CA",
    target: HOST,
    needs: [signer],
    objects: (use) => [
      {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { namespace: home, name: 'ca-bundle-configmap' },
        data: { 'ca-bundle.crt': use(signer).authority.trusted },
      },
    ],
  });
  const serverOf = (webhook: Webhook): WebhookServer =>
    addWebhookServer(graph, spec, webhook, {
      hub,
      namespace,
      home,
      signer,
      inputs: foundation.inputs,
      identity: identityOf(`${webhook}-webhook`),
    });
  const servers = {
    registration: serverOf('registration'),
    work: serverOf('work'),
    addon: serverOf('addon'),
  };
  const handover = spec.takingOver ? [addHandover(graph, hub, Object.values(servers))] : [];
  // At once, and not when the servers run: without them, a bootstrap identity could accept its own cluster.
  const admission = addObjects(graph, {
    name: 'admission',
    summary: 'the webhook configurations',
    target: hub.name,
    needs: [hub.open, ...servers.registration.needs, ...servers.work.needs, ...handover],
    objects: (use) => webhookConfigurations(use, servers),
  });
  const crds = addCrds(graph, spec, foundation, servers.addon, handover);

  const health = addHealthConfig(graph, `${spec.name}-health`, signer, spec.tls);
  const addController = (controller: HubController): Part<Running> => {
    const { program, subcommand } = CONTROLLERS[controller];
    const [names, identity] = [namesOf(spec, controller), identityOf(controller)];
    const settings = spec.components?.[controller];
    const pod = settings?.pod ?? spec.pod;
    const debugs = controller === 'placement-controller' && spec.gates.PlacementDebugServer;
    if (debugs) {
      addService(graph, 'placement-address', [namespace], {
        name: `${spec.name}-placement`,
        component: { ...names, ports: { debug: DEBUG_PORT }, replicas: 1 },
        ports: [{ name: 'https', port: DEBUG_PORT, target: 'debug' }],
      });
    }
    return addComponent(graph, {
      name: controller,
      summary: `${program} ${subcommand}`,
      needs: [identity, health, crds, admission],
      settings,
      inputs: foundation.inputs,
      component({ use }) {
        const shape = controllerShape({
          identity: use(identity),
          health: use(health),
          namespace: spec.hubNamespace,
          flags: { ...flagsOf(controller, spec), ...tlsFlags(spec.tls) },
          replicas: settings?.replicas,
          upstreamPods: spec.upstreamPods,
        });
        const own = {
          ...names,
          program: ocmProgram(program, spec.images),
          subcommand: [subcommand],
          ...shape,
          pod,
        };
        return debugs
          ? {
              ...own,
              ports: { ...own.ports, debug: DEBUG_PORT },
              sidecars: [debugServerOf(own, pod?.resources)],
            }
          : own;
      },
    });
  };
  const registration = addController('registration-controller');
  for (const controller of controllersOf(spec))
    if (controller !== 'registration-controller') addController(controller);

  addAdmissionCheck(graph, hub, spec.hubNamespace, servers, [crds, admission]);
  if (spec.gates.DefaultClusterSet) addClusterSetCheck(graph, hub, [registration]);
  return registration;
}

/** It explains placements on request, in every replica, and writes nothing. */
function debugServerOf({ program, flags, requests }: Sidecar, resources: Sidecar['resources']): Sidecar {
  return {
    program,
    containerName: 'debug-server',
    subcommand: ['debug'],
    flags: {
      ...flags,
      listen: [bindHost, ':', port('debug')],
      'disable-leader-election': 'true',
      'leader-election-retry-period': undefined,
    },
    probe: { scheme: 'https', port: 'debug', path: '/healthz', livenessPath: '/healthz' },
    requests,
    resources,
  };
}

const CONVERTING_CRDS = ['clustermanagementaddons', 'managedclusteraddons'].map((plural) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  name: `${plural}.${ADDON_GROUP}`,
}));

/** The hub calls the webhooks as another operator told it to until ours run, and then changes over in one write each. */
function addHandover(graph: PlaneGraph, hub: Cluster, servers: WebhookServer[]): Part {
  return graph.add({
    name: 'handover',
    summary: "a takeover of the webhook settings that OCM's operator wrote",
    needs: [hub.open, ...servers.map(({ running }) => running)],
    async converge({ use }) {
      // In a Detached hub they call by Service and we by URL, and no object may have both.
      const { client } = use(hub.open).target;
      for (const ref of WEBHOOK_CONFIGURATIONS) await inheritFields(client, ref, ['webhooks']);
      for (const ref of CONVERTING_CRDS) await inheritFields(client, ref, ['spec', 'conversion']);
    },
  });
}

function flagsOf(controller: HubController, { gates, autoApproveUsers, clusterLabels = {} }: HubSpec): Flags {
  if (controller === 'work-controller') return { 'feature-gates': gatesFlag(HUB_GATES.work, gates) };
  if (controller !== 'registration-controller') return {};
  return {
    'feature-gates': gatesFlag(HUB_GATES.registration, gates),
    'auto-approved-csr-users': listFlag(autoApproveUsers),
    labels: listFlag(
      Object.entries(clusterLabels)
        .map((pair) => pair.join('='))
        .sort(),
    ),
  };
}

export function hubCrdRequest({ images, gates }: HubSpec): CrdRequest {
  return crdRequest('hub', ocmProgram('registration', images).version, gates);
}

function addCrds(
  graph: PlaneGraph,
  spec: HubSpec,
  { hub, namespace, crds, plane }: HubFoundation,
  converter: WebhookServer,
  handover: Part[],
): Part {
  const files = addCrdFiles(graph, {
    request: hubCrdRequest(spec),
    secret: `${spec.name}-hub-crds`,
    namespace,
    source: crds,
  });
  const wanted = (use: Use): Manifest[] =>
    use(files).map((crd) =>
      (crd.spec as { conversion?: { strategy: string } }).conversion?.strategy === 'Webhook'
        ? withConversion(crd, converter.clientConfig(use, '/convert'))
        : crd,
    );
  const needs = [files, ...converter.needs];
  const addApplied = (first: Part[]): Part =>
    addObjects(graph, {
      name: 'crds',
      summary: 'the CRDs, with their conversion webhook',
      target: hub.name,
      needs: [hub.open, ...needs, ...handover, ...first],
      // Removing a CRD would remove users' objects with it.
      holdsData: true,
      objects: wanted,
      check: requireEstablished,
    });
  // A plane's CRDs go with its store, whoever made them.
  return plane
    ? addPreparedCrds(graph, plane, { needs, source: (use) => use(files), wanted, addApplied })
    : addApplied([addFoundCrds(graph, hub, files)]);
}
