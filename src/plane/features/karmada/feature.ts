import { hostPort } from '../../../base/address.ts';
import { digestOfConstant } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import { asText, Fact } from '../../../engine/facts.ts';
import type { Part, Use } from '../../../engine/graph.ts';
import { PLANE } from '../../../engine/targets/targets.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { requireEstablished, withConversion } from '../../../parts/crds/manifests.ts';
import { addCredentials } from '../../../parts/credentials.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import { addObjects } from '../../../parts/objects.ts';
import { bindHost, port } from '../../../runtime/component.ts';
import type { Endpoint, Running } from '../../../runtime/contract.ts';
import { VERSIONS } from '../../facts.ts';
import type { Feature, Plane } from '../../feature.ts';
import { serverIdentity } from '../../kubernetes/certificates.ts';
import { addVersion, type Product } from '../../operations/upgrade.ts';
import { addPreparedCrds } from '../../prepared/crds.ts';
import { agentAccess, asSystem, componentAccess, lookupAccess, pingAccess, userAccess } from './access.ts';
import { addAggregatedServer } from './api-servers.ts';
import { addClusterApiCheck, addPolicyCheck } from './checks.ts';
import { addConfig, addHttpsService, addProgram, httpsPortOf, type Hub } from './components.ts';
import { addController } from './controllers.ts';
import { addFailoverPolicy, withFailover } from './failover.ts';
import { addEstimators, addMembers } from './members.ts';
import {
  componentsOf,
  DEFAULT_KARMADA_VERSION,
  HUB_API_SERVER_ARGS,
  KARMADA_NAMESPACE,
  type KarmadaDefinition,
  karmadaImages,
  karmadaProgram,
  type KarmadaSpec,
  storeClients,
  userOf,
} from './spec.ts';
import { webhookConfigurations, type WebhookServer } from './webhook-configurations.ts';

/** A digest of them. */
const APPLIED_CRDS = new Fact('karmada.appliedCrds', asText);

/** A hub's members, its credentials for them, and what it has placed on them. */
const MEMBERS_AND_WORK = [
  /^(cluster\.karmada\.io\/)?clusters\/[^/]+$/,
  /^work\.karmada\.io\//,
  /^secrets\/karmada-cluster\//,
  /^leases\/karmada-cluster\//,
  /^namespaces\/karmada-es-/,
  /^([^/]+\/)?[^/]+\/karmada-es-[^/]+\//,
];

/** Makes a plane a Karmada hub. */
export function karmadaFeature(spec: KarmadaDefinition): Feature {
  return {
    images: karmadaImages(spec),
    storeClients: storeClients(spec),
    apiServerArgs: HUB_API_SERVER_ARGS,
    clusterInfoRole: 'system:karmada:bootstrap-signer-clusterinfo',
    leftOutOfClones: MEMBERS_AND_WORK,
    ownUsers: componentsOf(spec).map(userOf),
    install: (graph, plane) => ({ karmada: addKarmada(graph, withFailover(spec), plane) }),
  };
}

/** Returns the controller manager, whose version stands for Karmada's. */
function addKarmada(graph: PlaneGraph, spec: KarmadaDefinition, plane: Plane): Part<Running> {
  const hub: Hub = {
    ...plane,
    graph,
    spec,
    leaves: plane.spec.leaves,
    workload: spec.workload,
    crdBundle: spec.crdBundle,
    beforeConfigs: [],
    keepsFirstProbe: !plane.spec.preparation,
    karmadaVersion: addVersion(graph, karmadaProduct(spec), plane.store.safeguard),
  };
  const { api, roots, karmadaVersion } = hub;

  const webhookAddress = addHttpsService(hub, 'webhook');
  const webhookServer = (use: Use): WebhookServer => ({
    url: `https://${hostPort(use(webhookAddress).internal)}`,
    caBundle: Buffer.from(use(roots).text('ca.crt')).toString('base64'),
  });
  const { crds, crdsFirst } = addCrds(hub, [roots, webhookAddress], webhookServer);

  const inHub = { target: PLANE, needs: [api] as Part[] } as const;
  const namespace = addObjects(graph, {
    ...inHub,
    name: KARMADA_NAMESPACE,
    summary: `Namespace ${KARMADA_NAMESPACE}, inside the plane`,
    holdsData: true,
    objects: () => [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: KARMADA_NAMESPACE } }],
  });
  const access = addObjects(graph, {
    ...inHub,
    name: 'component-access',
    summary: 'a role for each component',
    needs: [namespace],
    objects: () =>
      [...componentsOf(spec).flatMap(componentAccess), ...(spec.takingOver ? lookupAccess() : [])].map(
        asSystem,
      ),
  });
  // Their administrator's kubeconfig gives way only to one that works.
  if (spec.takingOver) hub.beforeConfigs.push(access);
  const webhook = addWebhook(hub, webhookAddress, crdsFirst);
  addObjects(graph, {
    ...inHub,
    name: 'access',
    summary: 'the roles for users and agents',
    // No component waits for these, so they give way to those that one does.
    needs: [access],
    objects: () =>
      [...userAccess(), ...agentAccess(), ...(hub.keepsFirstProbe ? pingAccess() : [])].map(asSystem),
  });
  const admission = addObjects(graph, {
    ...inHub,
    name: 'admission',
    summary: 'the webhook configurations',
    needs: [api, roots, webhookAddress, karmadaVersion],
    objects: (use) => webhookConfigurations(webhookServer(use), use(karmadaVersion)),
  });

  const clusterApi = addClusterApiCheck(hub, [
    addAggregatedServer(hub, 'aggregated-apiserver', [access, crdsFirst]),
  ]);
  const policies = addPolicyCheck(hub, [crds, namespace, admission, webhook]);
  if (spec.failover) addFailoverPolicy(hub, [policies]);
  const members = addMembers(hub, clusterApi);
  if (spec.estimators) addEstimators(hub, members);
  // These watch Clusters. Started earlier, they would find the API only after a back-off.
  const controllerManager = addController(hub, 'controller-manager', [crds, clusterApi, admission]);
  addController(hub, 'scheduler', [crds, clusterApi]);
  addAggregatedServer(hub, 'metrics-adapter', [access, crdsFirst]);
  if (spec.components.descheduler) addController(hub, 'descheduler', [crds, clusterApi]);
  if (spec.components.search) addAggregatedServer(hub, 'search', [clusterApi]);
  return controllerManager;
}

function karmadaProduct(spec: KarmadaSpec): Product {
  return {
    title: 'Karmada',
    prefix: 'karmada-',
    name: 'karmada',
    wanted: (current) => spec.version ?? current ?? DEFAULT_KARMADA_VERSION,
    problem: (from, to) =>
      Number(to.split('.')[1]) < Number(from.split('.')[1])
        ? `Karmada cannot go back from ${from} to ${to}, whose CRDs would drop fields of its objects. Ask for ${from} again.`
        : undefined,
    programs: (version) => componentsOf(spec).map((component) => karmadaProgram(component, spec, version)),
    pinned: Object.values(spec.components).some((component) => component?.imageTag),
  };
}

/** `crdsFirst` is for programs that can start without the CRDs, but must not be upgraded ahead of them. */
function addCrds(
  hub: Hub,
  needs: Part[],
  webhookServer: (use: Use) => WebhookServer,
): { crds: Part; crdsFirst: Part } {
  const { graph, karmadaVersion } = hub;
  const bundle = graph.add({
    name: 'crd-tarball',
    summary: "Karmada's CRDs, fetched and checked",
    needs: [karmadaVersion, hub.namespace],
    converge: (context) => hub.crdBundle(context, context.use(karmadaVersion)),
  });
  const wanted = (use: Use): Manifest[] => {
    const { crds, converted } = use(bundle);
    const { url, caBundle } = webhookServer(use);
    const converter = { url: `${url}/convert`, caBundle };
    return crds.map((crd) => (converted.includes(crd.metadata.name) ? withConversion(crd, converter) : crd));
  };
  const applied = addPreparedCrds(graph, hub, {
    needs: [bundle, ...needs],
    source: (use) => use(bundle).crds,
    wanted,
    addApplied: (planted) =>
      addObjects(graph, {
        name: 'crds',
        summary: 'the CRDs, with their conversion webhook',
        target: PLANE,
        needs: [hub.api, bundle, karmadaVersion, ...needs, ...planted],
        // Removing a CRD would remove users' objects with it.
        holdsData: true,
        objects: wanted,
        check: requireEstablished,
        // Until its CRDs are in, a version has changed nothing and can be taken back.
        onServing: (context) =>
          Promise.all([
            APPLIED_CRDS.set(context, digestOfConstant(context.use(bundle))),
            VERSIONS.of('karmada').set(context, context.use(karmadaVersion)),
          ]),
      }),
  });
  const crdsFirst = graph.add({
    name: 'upgrade-order',
    summary: 'on an upgrade, a wait for the new CRDs',
    needs: [bundle],
    converge(context) {
      const current = APPLIED_CRDS.get(context);
      if (current && current !== digestOfConstant(context.use(bundle)))
        throw new Waiting('Upgrading', 'waits for the new CRDs to be applied');
    },
  });
  return { crds: applied, crdsFirst };
}

function addWebhook(hub: Hub, address: Part<Endpoint>, crdsFirst: Part): Part {
  const certificate = addCredentials(hub.graph, {
    name: 'webhook-certificate',
    secret: `${hub.workload('webhook').name}-cert`,
    needs: [hub.roots, address],
    content: (use) => ({
      leaves: { tls: serverIdentity(use(hub.roots), hub.leaves, 'karmada-webhook', use(address).names) },
    }),
  });
  const { health } = hub.spec.components.webhook?.ports ?? {};
  return addProgram(hub, 'webhook', {
    config: addConfig(hub, 'webhook'),
    needs: [certificate, crdsFirst],
    ports: { https: httpsPortOf(hub, 'webhook'), metrics: 8080, ...(health && { health }) },
    // Without the last slash it answers with a redirect.
    probe: { scheme: 'https', port: 'https', path: '/readyz/' },
    flags: (use) => ({
      'bind-address': bindHost,
      'secure-port': port('https'),
      'cert-dir': {
        ref: 'folder',
        files: [use(certificate).file('tls.crt'), use(certificate).file('tls.key')],
      },
      'metrics-bind-address': [bindHost, ':', port('metrics')],
      'health-probe-bind-address': health ? [bindHost, ':', port('health')] : '0',
    }),
  });
}
