import { tagOf } from '../../artifacts/image-reference.ts';
import { messageOf, sentence } from '../../base/errors.ts';
import { readerOf, type StoredFacts } from '../../engine/facts.ts';
import { Graph } from '../../engine/graph.ts';
import { isApiError } from '../../kube/api-error.ts';
import { KubeClient } from '../../kube/client.ts';
import { TENANT_LIMITS } from '../../kube/limits.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { describeRef, type KubeObject, type ObjectRef, refOf } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { dryRun } from '../../parts/dry-run.ts';
import type { PlaneEnvironment } from '../../parts/environment.ts';
import { KUBERNETES_VERSION, VERSIONS } from '../../plane/facts.ts';
import { isReleaseUrl } from '../../plane/features/karmada/crd-archives.ts';
import { ALWAYS_RUN, DEFAULT_KARMADA_VERSION, ON_REQUEST } from '../../plane/features/karmada/spec.ts';
import { minorOf } from '../../plane/kubernetes/versions.ts';
import { MEMBERS } from '../../plane/stores/etcd-members.ts';
import { factsOfPlainEtcd } from '../../plane/stores/etcd.ts';
import { EXTERNAL_STORE_KEYS } from '../../plane/stores/external-store.ts';
import type { Component } from '../../runtime/component.ts';
import { DATA_VERSION, HOST_DOMAIN } from '../../runtime/facts.ts';
import { claimRefOf } from '../../runtime/pods/claims.ts';
import { imageOf } from '../../runtime/pods/containers.ts';
import { DEPLOYMENT, type Deployment, STATEFUL_SET, type StatefulSet } from '../../runtime/pods/kinds.ts';
import { podTemplateOf } from '../../runtime/pods/pod-template.ts';
import type { Site } from '../../runtime/pods/site.ts';
import {
  deploymentOf,
  disruptionBudgetOf,
  statefulSetOf,
  volumeKindOf,
  volumeKindStored,
  withDefaults,
} from '../../runtime/pods/workloads.ts';
import type { Hosting, TakeoverStep } from '../api-group.ts';
import { oldestOf, upstreamOf, whyTooOld } from '../oldest-versions.ts';
import { allowsUrl } from '../policy.ts';
import { honoured } from './honoured.ts';
import { addInstance, isRemote } from './instance.ts';
import type { Karmada } from './karmada-schema.ts';
import { karmadaLayout } from './layout.ts';
import { checkUrl, problemsOf } from './permission.ts';
import { isUpstreams, rootsIn, TAKING_OVER, usersSecretRef } from './takeover.ts';
import { karmadaSpecOf, versionIn } from './translate.ts';
import { UPSTREAM_PODS } from './upstream-pods.ts';

// What a takeover would do, and what speaks against it. All of it is worked out before anything is touched.

type Workload = Deployment | StatefulSet;

export interface TakeoverPlan {
  /** What the instance starts with. */
  facts: StoredFacts;
  karmadaVersion: string;
  steps: TakeoverStep[];
  /** Sentences, each with its fix. With any, nothing may be touched. */
  obstacles: string[];
}

/** karmada-operator writes it into every address, whatever the spec says. */
const UPSTREAM_DOMAIN = 'cluster.local';

/** Undefined if karmada-operator has nothing running for this resource. It changes nothing in the host. */
export async function planTakeover(host: KubeClient, karmada: Karmada): Promise<TakeoverPlan | undefined> {
  const theirs = await upstreamWorkloads(host, karmada);
  if (theirs.length === 0) return undefined;
  const { namespace = '', name } = karmada.metadata;
  const site: Site = { id: 'id', namespace, clusterDomain: UPSTREAM_DOMAIN, assignsUserIds: false };
  const facts = startingFacts(name, theirs);
  const { spec } = honoured(karmada);
  const karmadaVersion =
    karmadaSpecOf(spec).version ?? VERSIONS.of('karmada').get(readerOf(facts)) ?? DEFAULT_KARMADA_VERSION;
  const obstacles = await credentialProblems(host, karmada);
  const domain = spec.hostCluster?.networking?.dnsDomain ?? UPSTREAM_DOMAIN;
  if (domain !== UPSTREAM_DOMAIN)
    obstacles.push(
      `spec.hostCluster.networking.dnsDomain is ${domain}, and the instance runs in ${UPSTREAM_DOMAIN}. Ask for that.`,
    );

  const members = MEMBERS.get(readerOf(facts));
  const wanted = spec.components?.etcd?.local?.replicas ?? 1;
  if (members && members !== wanted && !spec.components?.etcd?.external)
    obstacles.push(
      `spec.components.etcd?.local.replicas is ${wanted}, and etcd has ${members}. Ask for ${members}.`,
    );

  const { components, refs, problems } = await ourParts(karmada, facts);
  obstacles.push(...problems);
  const steps: TakeoverStep[] = [];
  for (const asked of components) {
    const stored = theirs.find(({ metadata }) => metadata.name === asked.name);
    const component = withDefaults(asked, stored);
    const ref = { ...(component.storage ? STATEFUL_SET : DEPLOYMENT), namespace, name: component.name };
    const problem = await workloadProblem(host, component, site, stored).catch((error: unknown) =>
      isApiError(error) && !isApiError(error, 400, 422) ? Promise.reject(error) : messageOf(error),
    );
    if (problem) obstacles.push(`${describeRef(ref)}: ${sentence(problem)}`);
    if (!stored) refs.push(ref);
    else steps.push(stepOf(component, stored));
    if (stored && disruptionBudgetOf(component, stored))
      refs.push({ ...ref, apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' });
    if (volumeKindOf(component) === 'claim')
      refs.push(
        ...Array.from({ length: component.replicas }, (_, index) => claimRefOf(component, site, index)),
      );
  }
  for (const stored of theirs) {
    if (components.some((component) => component.name === stored.metadata.name)) continue;
    steps.push({
      object: describeRef(refOf(stored)),
      action: 'leave',
      reason: 'the spec does not ask for it',
    });
    if (stored.kind === STATEFUL_SET.kind && spec.components?.etcd?.external)
      obstacles.push(
        `spec.components.etcd?.external would leave the data in ${describeRef(refOf(stored))} behind. Remove it, or delete that StatefulSet if nothing uses it.`,
      );
  }
  for (const object of await Promise.all(refs.map((ref) => host.get(ref)))) {
    if (!object) continue;
    const described = describeRef(refOf(object));
    if (isUpstreams(object, name)) steps.push({ object: described, action: 'adopt' });
    else
      obstacles.push(
        `${described} was not made by karmada-operator, and planeyard needs its name. Delete it.`,
      );
  }
  return { facts, karmadaVersion, steps, obstacles };
}

async function upstreamWorkloads(
  host: KubeClient,
  { metadata: { namespace, name } }: Karmada,
): Promise<Workload[]> {
  const layout = karmadaLayout(name);
  const find = async (refs: ObjectRef[]): Promise<Workload[]> =>
    (await Promise.all(refs.map((ref) => host.get<Workload>(ref)))).flatMap((found) =>
      found && isUpstreams(found, name) ? [found] : [],
    );
  const deployment = (workload: { name: string }): ObjectRef => ({
    ...DEPLOYMENT,
    namespace,
    name: workload.name,
  });
  const first = await find([
    { ...STATEFUL_SET, namespace, name: layout.workload('etcd').name },
    deployment(layout.workload('kube-apiserver')),
  ]);
  if (first.length === 0) return [];
  const others = [
    layout.workload('kube-controller-manager'),
    ...[...ALWAYS_RUN, ...ON_REQUEST].map(layout.component),
  ];
  return [...first, ...(await find(others.map(deployment)))];
}

/** karmada-operator puts sidecars after the component, but a policy engine may put one before it. */
function runningImage({ spec }: Workload): string {
  const containers = spec.template.spec?.containers ?? [];
  return (containers.find(({ name }) => /^(etcd$|kube-|karmada-)/.test(name)) ?? containers[0])?.image ?? '';
}

function versionOf(image: string): string | undefined {
  return versionIn(/:([^:/@]+)(@|$)/.exec(image)?.[1]);
}

/** The versions that have written the data stay, though the spec may name none. */
function startingFacts(instance: string, theirs: Workload[]): StoredFacts {
  const layout = karmadaLayout(instance);
  const find = ({ name }: { name: string }): Workload | undefined =>
    theirs.find(({ metadata }) => metadata.name === name);
  const etcd = find(layout.workload('etcd'));
  const versions = [
    [KUBERNETES_VERSION, find(layout.workload('kube-apiserver'))],
    [VERSIONS.of('karmada'), find(layout.component('controller-manager'))],
    [DATA_VERSION.of(layout.workload('etcd').name), etcd],
  ] as const;
  const facts = {
    ...UPSTREAM_PODS.entry(true),
    ...TAKING_OVER.entry(true),
    ...HOST_DOMAIN.entry(UPSTREAM_DOMAIN),
  };
  for (const [fact, workload] of versions) {
    const version = workload && versionOf(runningImage(workload));
    if (version) Object.assign(facts, fact.entry(version));
  }
  return { ...facts, ...(etcd?.spec.replicas && factsOfPlainEtcd(etcd.spec.replicas)) };
}

async function credentialProblems(host: KubeClient, karmada: Karmada): Promise<string[]> {
  const { namespace = '', name } = karmada.metadata;
  const problems: string[] = [];
  const ref = secretRef(namespace, karmadaLayout(name).secrets.certificates);
  const certificates = await host.get<Secret>(ref);
  try {
    if (certificates) rootsIn(certificates);
    else
      problems.push(
        `${describeRef(ref)}, which holds the CAs of this running instance, is gone. Restore it.`,
      );
  } catch (error) {
    problems.push(messageOf(error));
  }
  const external = karmada.spec?.components?.etcd?.external;
  if (external) {
    const source = usersSecretRef(karmada, external.secretRef);
    const texts = textOfSecret(await host.get<Secret>(source));
    const missing = EXTERNAL_STORE_KEYS.filter((key) => !texts[key]);
    if (missing.length > 0) problems.push(`${describeRef(source)} lacks ${missing.join(', ')}. Supply it.`);
  }
  return problems;
}

/** What the instance would ask of the host. */
async function ourParts(
  karmada: Karmada,
  facts: StoredFacts,
): Promise<{ components: Component[]; refs: ObjectRef[]; problems: string[] }> {
  const graph = new Graph<PlaneEnvironment>();
  try {
    addInstance(graph, { ...karmada, status: { record: { formatVersion: 1, inventory: [], facts } } });
  } catch (error) {
    return { components: [], refs: [], problems: [messageOf(error)] };
  }
  const { components, objects, stalls } = await dryRun(graph, { facts, onPods: true });
  const refs = [...objects.keys()].map((key) => {
    const [kind = '', name = ''] = key.split(' ');
    return { apiVersion: 'v1', kind, namespace: karmada.metadata.namespace, name };
  });
  const unbuilt = graph.tagged('component').filter(({ name }) => !components.has(name));
  const problems =
    stalls.length > 0 ? stalls : unbuilt.map(({ name }) => `${name} cannot be built from this spec.`);
  return { components: [...components.values()], refs, problems };
}

/** Throws too, for what cannot be built and for what the host refuses. */
async function workloadProblem(
  host: KubeClient,
  component: Component,
  site: Site,
  stored: Workload | undefined,
): Promise<string | undefined> {
  const [runs, asked] = [
    stored && versionOf(runningImage(stored)),
    versionIn(tagOf(imageOf(component, site))),
  ];
  const upstream = upstreamOf(component.program.name);
  const tooOld = upstream && (whyTooOld(upstream, runs) ?? whyTooOld(upstream, asked));
  if (tooOld) return `${tooOld}. Upgrade to ${oldestOf(upstream)} or later with karmada-operator first`;
  // The way back to their pods would lead to an older program, on newer data.
  if (runs && asked && minorOf(runs) !== minorOf(asked))
    return `it runs ${runs}, and the spec asks for ${asked}. Ask for ${runs}, and change the version after the takeover`;
  const has = stored && component.storage && volumeKindStored(stored as StatefulSet, component);
  if (has && has !== volumeKindOf(component))
    return `its data is in a volume of type ${has}, and the spec asks for ${volumeKindOf(component)}. Ask for ${has}`;

  const template = podTemplateOf(component, site, false);
  const workload = component.storage
    ? statefulSetOf(component, site, template, stored as StatefulSet)
    : deploymentOf(component, site, template, stored as Deployment, undefined);
  // Under its own name it would be merged with theirs, and pass with what only theirs has.
  const metadata = { ...workload.metadata, name: `${component.name}-check` };
  await host.create({ ...workload, metadata }, { dryRun: true }).catch((error: unknown) => {
    // A quota with no room for one more, or a caller who may only read.
    if (!isApiError(error, 403)) throw error;
  });
  return undefined;
}

function stepOf(component: Component, stored: KubeObject): TakeoverStep {
  const object = describeRef(refOf(stored));
  if (volumeKindOf(component) === 'emptyDir')
    return {
      object,
      action: 'adopt',
      reason: 'its pod holds the only copy of the data, and is not replaced',
    };
  const stopsFirst = component.exclusive || (component.storage && component.replicas === 1);
  return {
    object,
    action: 'restart',
    reason: stopsFirst ? "its pod stops before planeyard's starts" : undefined,
  };
}

export async function previewTakeover(
  karmada: Karmada,
  { client, policy }: Pick<Hosting, 'client' | 'policy'>,
): Promise<TakeoverStep[]> {
  const leave = (reasons: string[]): TakeoverStep[] => [
    { object: describeRef(refOf(karmada)), action: 'leave', reason: reasons.join(' ') },
  ];
  const { spec, unsupported } = honoured(karmada);
  if (spec.suspend) return leave(['spec.suspend is true.']);
  const refusals = problemsOf(karmada, policy);
  if (refusals.length > 0) return leave(refusals.map((problem) => `${problem}.`));

  let host = client;
  try {
    if (isRemote(karmada)) {
      const ref = usersSecretRef(karmada, spec.hostCluster?.secretRef ?? {});
      const texts = textOfSecret(await client.get<Secret>(ref));
      const connection = connectionFromSecret(texts.kubeconfig ?? '', describeRef(ref), texts);
      const server = spec.hostCluster?.apiEndpoint ?? connection.server;
      checkUrl(policy, new URL(server));
      host = new KubeClient({ ...connection, server }, { limits: TENANT_LIMITS });
    }
    const plan = await planTakeover(host, karmada);
    if (!plan) return [];
    const { httpSource } = spec.crdTarball ?? {};
    const url = URL.parse(httpSource?.url.trim() ?? '');
    if (url && !isReleaseUrl(url.href) && !allowsUrl(policy, url))
      plan.obstacles.push(
        "spec.crdTarball.httpSource.url must be in the operator's --allow-urls, unless it has that tarball cached.",
      );
    if (plan.obstacles.length > 0) return leave(plan.obstacles);
    const reason = unsupported.join(' ') || undefined;
    return [{ object: describeRef(refOf(karmada)), action: 'adopt', reason }, ...plan.steps];
  } catch (error) {
    if (!isRemote(karmada)) throw error;
    return leave([`spec.hostCluster.secretRef: ${messageOf(error)}`]);
  } finally {
    if (host !== client) host.close();
  }
}
