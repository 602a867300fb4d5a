import { messageOf } from '../../base/errors.ts';
import { Stalled } from '../../engine/errors.ts';
import type { StoredFacts } from '../../engine/facts.ts';
import type { KubeClient } from '../../kube/client.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import {
  describeRef,
  hasLabels,
  type KubeObject,
  type Manifest,
  type ObjectRef,
  refOf,
} from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { componentsOf, WEBHOOKS } from '../../plane/features/ocm/hub-spec.ts';
import { HUB_SECRET } from '../../plane/features/ocm/kinds.ts';
import { INHERITED } from '../../plane/features/ocm/shared-objects.ts';
import { DEPLOYMENT, type Deployment, SERVICE, type Service } from '../../runtime/pods/kinds.ts';
import { runsOthersPods } from '../../runtime/pods/replacement.ts';
import type { TakeoverStep } from '../api-group.ts';
import { AGENTS, agentsOf } from './agents/klusterlet-spec.ts';
import type { ClusterManager } from './cluster-manager-schema.ts';
import {
  argumentsIn,
  conventionsOf,
  DEFAULT_TLS_VERSION,
  ownLabelsOf,
  readSurroundings,
  TLS_PROFILE,
} from './conventions.ts';
import { INHERITED_NAME, OPERATOR_FLAGS, TAKING_OVER } from './facts.ts';
import { gapsOf } from './gaps.ts';
import { kubeconfigOf, OCM_GROUP } from './names.ts';
import {
  homeOf,
  hubSpecOf,
  isKlusterlet,
  klusterletSpecOf,
  type OcmResource,
  webhookSettingsOf,
} from './translate.ts';

// Upstream's accounts, roles, CRDs, Secrets and Services are adopted, and the runtime rolls its Deployments in place.

const HOSTED_FINALIZER = `${OCM_GROUP}/klusterlet-hosted-cleanup`;

/** The Deployments of its programs, by the names of their parts. */
export function workloadsOf(resource: OcmResource): Record<string, ObjectRef> {
  const parts = isKlusterlet(resource)
    ? agentsOf(klusterletSpecOf(resource)).map((agent) => AGENTS[agent].workload)
    : componentsOf(hubSpecOf(resource));
  const [namespace, { name }] = [homeOf(resource), resource.metadata];
  return Object.fromEntries(
    parts.map((part) => [part, { ...DEPLOYMENT, namespace, name: `${name}-${part}` }]),
  );
}

async function deploymentsOf(host: KubeClient, resource: OcmResource): Promise<Deployment[]> {
  const found = await Promise.all(
    Object.values(workloadsOf(resource)).map((ref) => host.get<Deployment>(ref)),
  );
  return found.filter((deployment) => deployment !== undefined);
}

/** The facts to start with, if upstream's operator has looked after the resource. */
export async function inheritedFacts(
  host: KubeClient,
  resource: OcmResource,
): Promise<StoredFacts | undefined> {
  const running = (await deploymentsOf(host, resource)).find(runsOthersPods);
  if (!running && !resource.status?.relatedResources?.length) return undefined;
  const { 'cluster-name': name } = textOfSecret(
    await host.get<Secret>(secretRef(homeOf(resource), HUB_SECRET)),
  );
  // Its operator may be in a namespace where we do not look, or be gone.
  const own = ownLabelsOf(resource);
  const { replicas = 1 } = running?.spec ?? {};
  const flags = {
    replicas: replicas > 1 ? replicas : undefined,
    syncLabels: running !== undefined && Object.keys(own).length > 0 && hasLabels(running, own),
  };
  return {
    ...INHERITED.entry(true),
    ...TAKING_OVER.entry(true),
    ...OPERATOR_FLAGS.entry(flags),
    ...(name && INHERITED_NAME.entry(name)),
  };
}

/** The resource as it would be once taken on. */
export function withFacts(resource: OcmResource, facts: StoredFacts): OcmResource {
  return { ...resource, status: { record: { formatVersion: 1, facts } } };
}

/** Why ours would not do all that their programs do now. It only reads. */
async function obstaclesTo(host: KubeClient, resource: OcmResource): Promise<string[]> {
  const gaps = gapsOf(resource).filter(({ weight }) => weight !== 'harmless');
  const found = await Promise.all([
    kubeconfigObstacles(host, resource),
    isKlusterlet(resource) ? [] : hubObstacles(host, resource),
  ]);
  return [...gaps.map(({ message }) => message), ...found.flat()];
}

async function kubeconfigObstacles(host: KubeClient, resource: OcmResource): Promise<string[]> {
  const bootstrap = isKlusterlet(resource)
    ? klusterletSpecOf(resource, conventionsOf(resource)).bootstrapSecrets
    : [];
  const needed = [
    ...bootstrap.map((name) => ({ namespace: homeOf(resource), name, key: 'kubeconfig' })),
    ...[kubeconfigOf(resource) ?? []].flat(),
  ];
  const obstacles: string[] = [];
  for (const { namespace, name, key } of needed) {
    const ref = secretRef(namespace, name);
    const texts = textOfSecret(await host.get<Secret>(ref));
    try {
      if (!texts[key]) throw new Error(`${describeRef(ref)} must have a kubeconfig in its key "${key}".`);
      connectionFromSecret(texts[key], `key "${key}" of ${describeRef(ref)}`, texts);
    } catch (error) {
      obstacles.push(messageOf(error));
    }
  }
  return obstacles;
}

async function hubObstacles(host: KubeClient, manager: ClusterManager): Promise<string[]> {
  const obstacles: string[] = [];
  const surroundings = await readSurroundings(manager, (ref) => host.get<Manifest>(ref));
  try {
    conventionsOf(manager, surroundings);
  } catch (error) {
    obstacles.push(messageOf(error));
  }
  const hasProfile = (await deploymentsOf(host, manager)).some((deployment) => {
    const { 'tls-min-version': version = DEFAULT_TLS_VERSION, 'tls-cipher-suites': suites } =
      argumentsIn(deployment);
    return suites !== undefined || version !== DEFAULT_TLS_VERSION;
  });
  if (hasProfile && !surroundings.tlsProfile)
    obstacles.push(
      `Its pods have a TLS profile, and there is no ${describeRef(TLS_PROFILE)}. Copy the operator's there.`,
    );
  for (const webhook of WEBHOOKS) {
    // Upstream has the hub call the port that the pod binds, so a `port` that is only the default may lead nowhere.
    const { address, port, bind: { port: called = 9443 } = {} } = webhookSettingsOf(manager, webhook);
    if (address && port === 443 && called !== port)
      obstacles.push(
        `The hub calls ${address}:${called}, and planeyard would have it call ${port}. Set spec.deployOption.hosted.${webhook}WebhookConfiguration.port to ${called}.`,
      );
    const ref = { ...SERVICE, namespace: homeOf(manager), name: `cluster-manager-${webhook}-webhook` };
    const { type = 'ClusterIP' } = (await host.get<Service>(ref))?.spec ?? {};
    if (type !== 'ClusterIP')
      obstacles.push(
        `${describeRef(ref)} is of type ${type}, and planeyard would make it a ClusterIP. Give yours another name.`,
      );
  }
  return obstacles;
}

export async function requireNoObstacles(host: KubeClient, resource: OcmResource): Promise<void> {
  const obstacles = await obstaclesTo(host, resource);
  if (obstacles.length > 0)
    throw new Stalled(
      'CannotTakeOver',
      `${obstacles.join(' ')} The pods of OCM's operator are left running.`,
    );
}

const KINDS = [
  'Namespace',
  'Service',
  'ServiceAccount',
  'Deployment',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'CustomResourceDefinition',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
];

export async function previewTakeover(host: KubeClient, stored: OcmResource): Promise<TakeoverStep[]> {
  const resource = withFacts(stored, (await inheritedFacts(host, stored)) ?? {});
  const reason = (await obstaclesTo(host, resource)).join(' ');
  const rolled = (await deploymentsOf(host, resource))
    .filter(runsOthersPods)
    .map((deployment) => describeRef(refOf(deployment)));
  const related = (stored.status?.relatedResources ?? []).map(({ resource: plural, namespace, name }) => {
    const kind = KINDS.find((known) => `${known.toLowerCase()}s` === plural) ?? plural;
    return describeRef({ apiVersion: '', kind, namespace: namespace || undefined, name });
  });
  const certificate = secretRef(homeOf(resource), HUB_SECRET);
  if (isKlusterlet(resource) && (await host.get(certificate))) related.push(describeRef(certificate));
  return [...new Set([...rolled, ...related])].map((object): TakeoverStep => {
    // The reason is said once for each program, and not for each of its roles.
    if (!rolled.includes(object)) return { object, action: reason ? 'leave' : 'adopt' };
    return reason
      ? { object, action: 'leave', reason }
      : { object, action: 'restart', reason: "its pods are replaced, and come back if planeyard's fail" };
  });
}

/** A merge patch that drops the second finalizer of upstream's operator, which nobody else would remove. */
export function withoutHostedFinalizer({ metadata: { finalizers = [] } }: KubeObject): object | undefined {
  if (!finalizers.includes(HOSTED_FINALIZER)) return undefined;
  return { metadata: { finalizers: finalizers.filter((finalizer) => finalizer !== HOSTED_FINALIZER) } };
}
