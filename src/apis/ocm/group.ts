import { readFile } from 'node:fs/promises';
import { parseDuration } from '../../base/duration.ts';
import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import type { Handler } from '../../engine/handler.ts';
import type { InventoryEntry, Item } from '../../engine/ledger.ts';
import { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type Kind, type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import { secretRef } from '../../kube/secrets.ts';
import { CRD_NAMES, type CrdRequest, OcmCrds } from '../../plane/features/ocm/crd-files.ts';
import { hubImages } from '../../plane/features/ocm/hub-spec.ts';
import { hubCrdRequest } from '../../plane/features/ocm/hub.ts';
import { APPLIED_WORK } from '../../plane/features/ocm/kinds.ts';
import { OCM_PROGRAMS, ocmProgram } from '../../plane/features/ocm/programs.ts';
import { ADDON_GROUP, CLUSTER_GROUP, RBAC_GROUP, WORK_GROUP } from '../../plane/features/ocm/rights.ts';
import { recoverState, StateSecret } from '../../plane/state.ts';
import { DEPLOYMENT, type Deployment } from '../../runtime/pods/kinds.ts';
import { runsOthersPods } from '../../runtime/pods/replacement.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { agentImages, agentsOf } from './agents/klusterlet-spec.ts';
import { agentCrdRequest } from './agents/klusterlet.ts';
import { clusterManagerDefinition } from './cluster-manager-schema.ts';
import { clusterManagerVerdicts, klusterletVerdicts, type Workloads } from './conditions.ts';
import {
  conventionsOf,
  keepsReleasedPods,
  PULL_SECRET,
  readSurroundings,
  replicasOf,
} from './conventions.ts';
import { type OcmEnvironment, openOcm } from './environment.ts';
import { RELEASED_GENERATION, TAKING_OVER } from './facts.ts';
import { DEFAULT_GRACE_PERIOD } from './fields.ts';
import { gapsOf, NOT_SERVED } from './gaps.ts';
import { addOcmResource } from './graphs.ts';
import { klusterletDefinition } from './klusterlet-schema.ts';
import { CLUSTER_MANAGER, KLUSTERLET, OCM_GROUP } from './names.ts';
import {
  inheritedFacts,
  previewTakeover,
  requireNoObstacles,
  withFacts,
  withoutHostedFinalizer,
  workloadsOf,
} from './takeover.ts';
import { hubSpecOf, isKlusterlet, klusterletSpecOf, type OcmResource } from './translate.ts';

const CRD_LOOK_MS = 1000;
/** The components that upstream has conditions for. */
const JUDGED = /^(registration|placement)-controller$|agent$/;
const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** These go first and one by one, while the controllers and webhooks still run to clear their finalizers. */
const FIRST_CRDS = ['managedclusteraddons', 'manifestworks', 'managedclusters', 'manifestworkreplicasets'];
const BEFORE_ALL_PARTS = 1000;

function hubRemovalDepth({ kind, name, depth }: InventoryEntry): number {
  if (kind.endsWith('WebhookConfiguration')) return BEFORE_ALL_PARTS;
  if (kind !== 'CustomResourceDefinition') return depth;
  const place = FIRST_CRDS.findIndex((plural) => name.startsWith(`${plural}.`));
  return BEFORE_ALL_PARTS + 1 + (place < 0 ? 0 : FIRST_CRDS.length - place);
}

function relatedOf({ apiVersion = '', kind, namespace = '', name }: Omit<Item, 'target'>): object {
  const [version, group = ''] = apiVersion.split('/').reverse();
  return { group, version, resource: `${kind.toLowerCase()}s`, namespace, name };
}

function requireRunnable(resource: OcmResource): void {
  const fatal = gapsOf(resource).filter(({ weight }) => weight === 'fatal');
  if (fatal.length > 0) throw new Stalled(NOT_SERVED, fatal.map(({ message }) => message).join(' '));
}

/** Upstream's installers apply their own CRD, which drops our status until the operator has put ours back. */
async function keepsOurStatus(client: KubeClient, { kind }: Kind): Promise<boolean> {
  type Schema = { properties?: Record<string, Schema | undefined> };
  const crd = await client.get<
    KubeObject & { spec: { versions: { schema: { openAPIV3Schema: Schema } }[] } }
  >({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    name: `${kind.toLowerCase()}s.${OCM_GROUP}`,
  });
  return crd?.spec.versions[0]?.schema.openAPIV3Schema.properties?.status?.properties?.id !== undefined;
}

function stateRef(resource: OcmResource, { namespace }: OcmEnvironment): ObjectRef {
  return secretRef(namespace, `${resource.metadata.name}-${isKlusterlet(resource) ? 'agent' : 'hub'}-state`);
}

function controllerOf(kind: Kind, hosting: Hosting, crds: OcmCrds): Controller<OcmResource, OcmEnvironment> {
  const podNamespace = readFile(POD_NAMESPACE_FILE, 'utf8').catch(() => undefined);
  const { client } = hosting;
  // Every resource reads the same few objects of upstream's operator, so one watch on each wakes them all.
  const wakers = new Set<() => void>();
  const shared = new ClusterTarget(HOST, hosting.objects, {
    id: '',
    wake: () => wakers.forEach((wake) => wake()),
  });
  hosting.signal.addEventListener('abort', () => shared.close(), { once: true });
  const handler: Handler<OcmResource, OcmEnvironment> = {
    kind,
    finalizer: `${OCM_GROUP}/${kind === KLUSTERLET ? 'klusterlet' : 'cluster-manager'}-cleanup`,
    reasons: { ready: 'Available', notReady: () => 'Unavailable' },
    open(resource, id, wake) {
      const env = openOcm(hosting, resource, { id, wake });
      const own = (): void => wake();
      wakers.add(own);
      return {
        ...env,
        close() {
          wakers.delete(own);
          env.close();
        },
      };
    },
    async recover(resource, env) {
      const state = stateRef(resource, env);
      const id = (await client.get(state))?.metadata.labels?.[OWNER_LABEL];
      return id === undefined ? undefined : recoverState(client, { id, state });
    },
    stateStore: (resource, env) =>
      new StateSecret({
        host: () => env.targets.openCluster(HOST),
        secret: stateRef(resource, env),
        id: env.id,
        deleting: resource.metadata.deletionTimestamp !== undefined,
      }),
    async admit(resource, env) {
      const inherited = await inheritedFacts(client, resource);
      if (inherited) {
        const asTaken = withFacts(resource, inherited);
        await requireNoObstacles(client, asTaken);
        // Their roles and Secrets are not touched before the CRDs are at hand.
        crds.get(crdRequestOf(asTaken), env.wake);
      } else requireRunnable(resource);
      return { id: env.id, facts: { ...inherited, ...RELEASED_GENERATION.entry(0) } };
    },
    async preempt(resource, writer) {
      const known = resource.status?.id !== undefined;
      if (!known && !(await keepsOurStatus(client, kind)))
        return { wakeAt: new Date(Date.now() + CRD_LOOK_MS) };
      // Also for one that is deleted without ever having been taken on.
      const patch = (known || resource.metadata.deletionTimestamp) && withoutHostedFinalizer(resource);
      return patch ? writer.amend(patch).then(() => ({})) : undefined;
    },
    async plan(graph, resource, env) {
      const host = await env.targets.openCluster(HOST);
      const onPods = env.runtime.cluster !== undefined;
      const deployments = onPods ? await host.listOwned<Deployment>(DEPLOYMENT, env.namespace) : [];
      // Their operator may also have come back for a while.
      const takingOver = TAKING_OVER.get(factsOf(resource)) ?? deployments.some(runsOthersPods);
      if (takingOver) await requireNoObstacles(client, resource);
      requireRunnable(resource);

      const surroundings = keepsReleasedPods(resource)
        ? {}
        : await readSurroundings(resource, (ref) => shared.watch(ref));
      const conventions = conventionsOf(resource, surroundings);
      if (conventions && onPods) {
        const selectors = deployments.map(
          ({ metadata, spec }) => [metadata.name, spec.selector.matchLabels] as const,
        );
        const replicas = await replicasOf(client, resource, surroundings.flags);
        conventions.pods = { replicas, selectors: Object.fromEntries(selectors) };
      } else if (conventions) conventions.pods = undefined;
      env.labelWith(conventions?.labels ?? {});
      const canPull =
        onPods && ((await host.watch(secretRef(env.namespace, PULL_SECRET))) ?? surroundings.pullSecret);
      const main = addOcmResource(graph, resource, {
        crds,
        reach: env.reach,
        podNamespace: await podNamespace,
        imagePullSecrets: canPull ? [{ name: PULL_SECRET }] : undefined,
        conventions,
        surroundings,
        takingOver,
      });
      // A Deployment that this reconcile changes soon changes its own status, which gives another reconcile.
      const generations = deployments
        .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
        .map((deployment) => ({
          ...relatedOf(refOf(deployment)),
          lastGeneration: deployment.metadata.generation,
        }));
      return ({ outputOf }) => {
        const version = outputOf(main)?.version;
        return { generations, versions: version && { ocm: version } };
      };
    },
    async upstreamStatus(resource, parts, inventory) {
      const isReady = (name: string): boolean =>
        parts.some((part) => part.name === name && part.state === 'Ready');
      const workloads: Workloads = {};
      for (const [name, ref] of Object.entries(workloadsOf(resource)))
        if (!isReady(name) && JUDGED.test(name)) workloads[name] = await client.get<Deployment>(ref);
      return {
        verdicts: isKlusterlet(resource)
          ? klusterletVerdicts(resource, parts, workloads)
          : clusterManagerVerdicts(resource, parts, workloads),
        fields: inventory && {
          relatedResources: inventory
            .filter((entry) => entry.apiVersion && entry.kind !== APPLIED_WORK.kind)
            .map(relatedOf),
        },
      };
    },
    gracePeriodMs: ({ spec }) =>
      parseDuration(spec?.deployOption?.deletionGracePeriod ?? DEFAULT_GRACE_PERIOD),
    removalDepth: kind === CLUSTER_MANAGER ? hubRemovalDepth : undefined,
  };
  return new Controller(handler, hosting);
}

function crdRequestOf(resource: OcmResource): CrdRequest {
  return isKlusterlet(resource)
    ? agentCrdRequest(klusterletSpecOf(resource))
    : hubCrdRequest(hubSpecOf(resource));
}

function imagesOf(resource: OcmResource): string[] {
  if (!isKlusterlet(resource)) return hubImages(hubSpecOf(resource).images);
  const spec = klusterletSpecOf(resource);
  return agentImages(agentsOf(spec), spec.images);
}

const pluralsIn = (group: string): string[] =>
  CRD_NAMES.filter((name) => name.endsWith(`.${group}`)).map((name) => name.slice(0, name.indexOf('.')));

export const ocm: ApiGroup = {
  definitions: [clusterManagerDefinition, klusterletDefinition],
  controllers(hosting) {
    const crds = new OcmCrds(hosting.settings, hosting.signal);
    return [CLUSTER_MANAGER, KLUSTERLET].map((kind) => controllerOf(kind, hosting, crds));
  },
  plan: (graph, object: KubeObject) => void addOcmResource(graph, object),
  images: (object?: KubeObject) =>
    object ? imagesOf(object) : OCM_PROGRAMS.map((name) => ocmProgram(name).image),
  // In the mode Default the host itself is the hub or the managed cluster, and OCM's roles are wider than ours.
  rules: [
    rule('', ['namespaces', 'serviceaccounts', 'configmaps'], MANAGE),
    rule(RBAC_GROUP, ['clusterrolebindings', 'rolebindings'], MANAGE),
    rule(RBAC_GROUP, ['clusterroles', 'roles'], [...MANAGE, 'escalate', 'bind']),
    rule('apiextensions.k8s.io', ['customresourcedefinitions'], READ),
    { ...rule('apiextensions.k8s.io', ['customresourcedefinitions'], MANAGE), resourceNames: CRD_NAMES },
    rule(
      'admissionregistration.k8s.io',
      ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
      MANAGE,
    ),
    rule(CLUSTER_GROUP, ['managedclustersets', 'clusterclaims'], READ),
    // To name what holds up the deletion of a CRD.
    ...[CLUSTER_GROUP, WORK_GROUP, ADDON_GROUP].map((group) => rule(group, pluralsIn(group), ['list'])),
    rule('multicluster.x-k8s.io', ['clusterprofiles'], ['list']),
    rule('about.k8s.io', ['clusterproperties'], ['list']),
    rule(WORK_GROUP, ['manifestworks'], MANAGE),
    // For Memberships: their Klusterlets, and a hub that is the host itself.
    rule(OCM_GROUP, ['klusterlets'], MANAGE),
    rule(CLUSTER_GROUP, ['managedclusters'], MANAGE),
    rule(CLUSTER_GROUP, ['managedclustersets/join'], ['create']),
    rule('register.open-cluster-management.io', ['managedclusters/accept'], ['update']),
    rule(ADDON_GROUP, ['managedclusteraddons'], ['patch', 'delete']),
    rule('', ['serviceaccounts/token'], ['create']),
    rule('certificates.k8s.io', ['certificatesigningrequests'], [...READ, 'delete']),
    rule('certificates.k8s.io', ['certificatesigningrequests/approval'], ['update']),
    {
      ...rule('certificates.k8s.io', ['signers'], ['approve']),
      resourceNames: ['kubernetes.io/kube-apiserver-client'],
    },
    rule(WORK_GROUP, ['appliedmanifestworks'], ['get', 'list', 'patch', 'delete']),
  ],
  previewTakeover: (object: KubeObject, { client }) => previewTakeover(client, object),
  upstream: {
    title: "OCM's operator",
    deployment: /^(cluster-manager|klusterlet)$/,
    lease: (deployment) => `${deployment.replace('-', '')}-lock`,
  },
};
