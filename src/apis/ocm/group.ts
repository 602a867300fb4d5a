import { readFile } from 'node:fs/promises';
import { parseDuration } from '../../base/duration.ts';
import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import type { Handler } from '../../engine/handler.ts';
import type { InventoryEntry, Item } from '../../engine/ledger.ts';
import { OWNER_LABEL } from '../../engine/targets/target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import { type Kind, type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { MANAGE, READ, rule } from '../../kube/rbac.ts';
import { secretRef } from '../../kube/secrets.ts';
import { CRD_NAMES, OcmCrds } from '../../plane/features/ocm/crd-files.ts';
import { hubImages } from '../../plane/features/ocm/hub-spec.ts';
import { APPLIED_WORK } from '../../plane/features/ocm/kinds.ts';
import { OCM_PROGRAMS, ocmProgram } from '../../plane/features/ocm/programs.ts';
import { CLUSTER_GROUP, RBAC_GROUP, WORK_GROUP } from '../../plane/features/ocm/rights.ts';
import { recoverState, StateSecret } from '../../plane/state.ts';
import { DEPLOYMENT } from '../../runtime/pods/kinds.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { agentImages, agentsOf } from './agents/klusterlet-spec.ts';
import { clusterManagerDefinition } from './cluster-manager-schema.ts';
import { clusterManagerVerdicts, klusterletVerdicts } from './conditions.ts';
import { type OcmEnvironment, openOcm } from './environment.ts';
import { DEFAULT_GRACE_PERIOD } from './fields.ts';
import { addOcmResource } from './graphs.ts';
import { klusterletDefinition } from './klusterlet-schema.ts';
import { CLUSTER_MANAGER, KLUSTERLET, OCM_GROUP } from './names.ts';
import { takeOver, withoutHostedFinalizer } from './takeover.ts';
import { hubSpecOf, isKlusterlet, klusterletSpecOf, type OcmResource, problemsOf } from './translate.ts';

const PULL_SECRET = 'open-cluster-management-image-pull-credentials';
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

function refuseIfBad(resource: OcmResource): void {
  // There may be no webhook to have refused it.
  const problems = problemsOf(resource);
  if (problems.length > 0) throw new Stalled('ValidationError', problems.join('. '));
}

function stateRef(resource: OcmResource, { namespace }: OcmEnvironment): ObjectRef {
  return secretRef(namespace, `${resource.metadata.name}-${isKlusterlet(resource) ? 'agent' : 'hub'}-state`);
}

function controllerOf(kind: Kind, hosting: Hosting, crds: OcmCrds): Controller<OcmResource, OcmEnvironment> {
  const podNamespace = readFile(POD_NAMESPACE_FILE, 'utf8').catch(() => undefined);
  const handler: Handler<OcmResource, OcmEnvironment> = {
    kind,
    finalizer: `${OCM_GROUP}/${kind === KLUSTERLET ? 'klusterlet' : 'cluster-manager'}-cleanup`,
    reasons: { ready: 'Available', notReady: () => 'Unavailable' },
    open: (resource, id, wake) => openOcm(hosting, resource, { id, wake }),
    async recover(resource, env) {
      const state = stateRef(resource, env);
      const id = (await hosting.client.get(state))?.metadata.labels?.[OWNER_LABEL];
      return id === undefined ? undefined : recoverState(hosting.client, { id, state });
    },
    stateStore: (resource, env) =>
      new StateSecret({
        host: () => env.targets.openCluster(HOST),
        secret: stateRef(resource, env),
        id: env.id,
        deleting: resource.metadata.deletionTimestamp !== undefined,
      }),
    async admit(resource, env) {
      refuseIfBad(resource);
      return takeOver(hosting.client, resource, env);
    },
    // Also for one that is deleted without ever having been taken on.
    async preempt(resource, writer) {
      const patch =
        (resource.status?.id ?? resource.metadata.deletionTimestamp) && withoutHostedFinalizer(resource);
      return patch ? writer.amend(patch).then(() => ({})) : undefined;
    },
    async plan(graph, resource, env) {
      refuseIfBad(resource);
      const host = await env.targets.openCluster(HOST);
      const canPull = env.runtime.cluster && (await host.watch(secretRef(env.namespace, PULL_SECRET)));
      const main = addOcmResource(graph, resource, {
        crds,
        reach: env.reach,
        podNamespace: await podNamespace,
        imagePullSecrets: canPull && [{ name: PULL_SECRET }],
      });
      // A Deployment that this reconcile changes soon changes its own status, which gives another reconcile.
      const deployments = env.runtime.cluster ? await host.listOwned(DEPLOYMENT, env.namespace) : [];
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
    upstreamStatus: (resource, parts, inventory) => ({
      verdicts: isKlusterlet(resource)
        ? klusterletVerdicts(resource, parts)
        : clusterManagerVerdicts(resource, parts),
      fields: inventory && {
        relatedResources: inventory
          .filter((entry) => entry.apiVersion && entry.kind !== APPLIED_WORK.kind)
          .map(relatedOf),
      },
    }),
    gracePeriodMs: ({ spec }) =>
      parseDuration(spec?.deployOption?.deletionGracePeriod ?? DEFAULT_GRACE_PERIOD),
    removalDepth: kind === CLUSTER_MANAGER ? hubRemovalDepth : undefined,
  };
  return new Controller(handler, hosting);
}

function imagesOf(resource: OcmResource): string[] {
  if (!isKlusterlet(resource)) return hubImages(hubSpecOf(resource).images);
  const spec = klusterletSpecOf(resource);
  return agentImages(agentsOf(spec), spec.images);
}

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
    rule(CLUSTER_GROUP, ['managedclusters'], ['create', 'patch']),
    rule(CLUSTER_GROUP, ['managedclustersets', 'clusterclaims'], READ),
    rule('about.k8s.io', ['clusterproperties'], ['list']),
    rule(WORK_GROUP, ['manifestworks'], ['create', 'patch']),
    rule(WORK_GROUP, ['appliedmanifestworks'], ['get', 'list', 'patch', 'delete']),
  ],
  validate: async (object: KubeObject) => problemsOf(object),
  upstream: { title: "OCM's operator", deployment: /^(cluster-manager|klusterlet)$/ },
};
