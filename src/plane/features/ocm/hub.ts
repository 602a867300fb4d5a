import type { Part } from '../../../engine/graph.ts';
import { HOST, PLANE } from '../../../engine/targets/targets.ts';
import { addComponent, type ComponentInputs } from '../../../parts/components.ts';
import { requireEstablished, withConversion } from '../../../parts/crds/manifests.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import type { Flags } from '../../../runtime/component.ts';
import type { Running } from '../../../runtime/contract.ts';
import type { Cluster } from './clusters.ts';
import { addCrdFiles, crdRequest, type OcmCrds } from './crd-files.ts';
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
  type Webhook,
} from './hub-spec.ts';
import { addWebhookServer, webhookConfigurations, type WebhookServer } from './hub-webhooks.ts';
import { addIdentity, type Identity } from './identities.ts';
import { ocmProgram } from './programs.ts';
import { addHealthConfig, controllerShape, listFlag, type Signer } from './serving.ts';
import { addFoundCrds } from './shared-objects.ts';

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
}

/** Makes a cluster a hub, with the programs in the host. Returns the registration controller. */
export function addHub(graph: PlaneGraph, spec: HubSpec, foundation: HubFoundation): Part<Running> {
  const { hub, namespace, home, signer } = foundation;
  const access = addObjects(graph, {
    name: 'hub-access',
    summary: 'an account and a role for each component, in the hub',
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
  // At once, and not when the servers run: without them, a bootstrap identity could accept its own cluster.
  const admission = addObjects(graph, {
    name: 'admission',
    summary: 'the webhook configurations',
    target: hub.name,
    needs: [hub.open, ...servers.registration.needs, ...servers.work.needs],
    objects: (use) => webhookConfigurations(use, servers),
  });
  const crds = addCrds(graph, spec, foundation, servers.addon);

  const health = addHealthConfig(graph, `${spec.name}-health`, signer);
  const addController = (controller: HubController): Part<Running> => {
    const { program, subcommand } = CONTROLLERS[controller];
    const [name, identity] = [`${spec.name}-${controller}`, identityOf(controller)];
    const settings = spec.components?.[controller];
    return addComponent(graph, {
      name: controller,
      summary: `${program} ${subcommand}`,
      needs: [identity, health, crds, admission],
      settings,
      inputs: foundation.inputs,
      component: ({ use }) => ({
        name,
        selector: { app: name },
        program: ocmProgram(program, spec.images),
        subcommand: [subcommand],
        ...controllerShape({
          identity: use(identity),
          health: use(health),
          namespace: spec.hubNamespace,
          flags: flagsOf(controller, spec),
          replicas: settings?.replicas,
        }),
        pod: settings?.pod ?? spec.pod,
      }),
    });
  };
  const registration = addController('registration-controller');
  for (const controller of controllersOf(spec))
    if (controller !== 'registration-controller') addController(controller);

  addAdmissionCheck(graph, hub, spec.hubNamespace, [
    crds,
    admission,
    servers.registration.running,
    servers.work.running,
  ]);
  if (spec.gates.DefaultClusterSet) addClusterSetCheck(graph, hub, [registration]);
  return registration;
}

function flagsOf(controller: HubController, { gates, autoApproveUsers }: HubSpec): Flags {
  if (controller === 'work-controller') return { 'feature-gates': gatesFlag(HUB_GATES.work, gates) };
  if (controller !== 'registration-controller') return {};
  return {
    'feature-gates': gatesFlag(HUB_GATES.registration, gates),
    'auto-approved-csr-users': listFlag(autoApproveUsers),
  };
}

function addCrds(
  graph: PlaneGraph,
  spec: HubSpec,
  { hub, namespace, crds }: HubFoundation,
  converter: WebhookServer,
): Part {
  const files = addCrdFiles(graph, {
    request: crdRequest('hub', ocmProgram('registration', spec.images).version, spec.gates),
    secret: `${spec.name}-hub-crds`,
    namespace,
    source: crds,
  });
  return addObjects(graph, {
    name: 'crds',
    summary: 'the CRDs, with their conversion webhook',
    target: hub.name,
    // A plane's CRDs go with its store, whoever made them.
    needs: [
      hub.open,
      files,
      ...converter.needs,
      ...(hub.name === PLANE ? [] : [addFoundCrds(graph, hub, files)]),
    ],
    // Removing a CRD would remove users' objects with it.
    holdsData: true,
    objects: (use) =>
      use(files).map((crd) =>
        (crd.spec as { conversion?: { strategy: string } }).conversion?.strategy === 'Webhook'
          ? withConversion(crd, converter.clientConfig(use, '/convert'))
          : crd,
      ),
    check: requireEstablished,
  });
}
