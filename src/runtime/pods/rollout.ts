import { Stalled, Waiting } from '../../engine/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { conditionOf, holds } from '../../kube/conditions.ts';
import { describeRef, type KubeObject, refOf } from '../../kube/objects.ts';
import type { Component } from '../component.ts';
import { bindsWithoutPod } from './claims.ts';
import { exitCauseOf } from './exit-cause.ts';
import {
  type Claim,
  type Deployment,
  isServing,
  mainStatusOf,
  type Pod,
  startOf,
  type StatefulSet,
} from './kinds.ts';
import { lacksPriorityQuota } from './priority.ts';
import { volumeKindOf } from './workloads.ts';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull'];
const SETUP_FAILURES = ['FailedAttachVolume', 'FailedMount', 'FailedCreatePodSandBox', 'NetworkNotReady'];
// Most pods start sooner, and their Events need not be read.
const SLOW_START_MS = 5000;
const STUCK_AFTER_MS = 120_000;
const SELECTED_NODE_ANNOTATION = 'volume.kubernetes.io/selected-node';
// The kubelet's third try comes after 10 s of back-off.
export const STALLED_AFTER_RESTARTS = 2;

export interface Rollout {
  /** Unset for a workload that is no part of a plane. */
  component?: Component;
  workload: Deployment | StatefulSet;
  /** The pods of the wanted revision. */
  pods: Pod[];
  /** Whether pods of an earlier revision are left. */
  replacing: boolean;
  claims: Claim[];
  /** A pod that is ready in its kubelet's eyes only. */
  failing?: { pod: Pod; problem: string };
  /** Pods that serve though they are not ready in their kubelets' eyes: at a first start, or as members of a full store. */
  alsoServing?: Pod[];
}

export function countServing({ pods, alsoServing = [] }: Pick<Rollout, 'pods' | 'alsoServing'>): number {
  return pods.filter((pod) => isServing(pod) || alsoServing.includes(pod)).length;
}

/** Judged by the pods themselves, which change a moment before the workload's status does. */
export function isRolledOut(rollout: Rollout): boolean {
  const { workload, replacing, failing } = rollout;
  return (
    !failing &&
    !replacing &&
    !workload.metadata.deletionTimestamp &&
    countServing(rollout) >= (workload.spec.replicas ?? 1)
  );
}

/** Whether a lone replica that was started again runs without getting ready, as an etcd that was killed in its first start. */
export function isStuck({ component, pods }: Pick<Rollout, 'component' | 'pods'>, now = Date.now()): boolean {
  const { ready, restartCount = 0 } = mainStatusOf(pods[0], component) ?? {};
  const ranMs = now - (startOf(pods[0], component) || now);
  return component?.replicas === 1 && !ready && restartCount > 0 && ranMs > STUCK_AFTER_MS;
}

/** Names the first thing that keeps a rollout from finishing. */
export async function whyNotRolledOut(client: KubeClient, rollout: Rollout): Promise<Waiting | Stalled> {
  const { component, workload, pods, replacing, claims, failing } = rollout;
  const wanted = workload.spec.replicas ?? 1;
  const serving = countServing(rollout);
  // Clients may carry on while a majority serves, whatever is wrong with the rest.
  const hasMajority = !replacing && serving > wanted / 2;

  for (const pod of pods) {
    const problem = await containerProblem(client, pod, component, hasMajority);
    if (problem) return problem;
  }
  if (failing) {
    const message = `pod ${failing.pod.metadata.name} has opened its port, and is not ready: ${failing.problem}`;
    return new Waiting('Starting', message, { underway: !replacing });
  }
  const obstacle =
    (await refusalOf(client, rollout)) ??
    (await missingVolume(client, claims)) ??
    unschedulable(pods) ??
    (await slowStart(client, rollout));
  // Others' images may come meanwhile.
  if (obstacle)
    return new Waiting(obstacle.reason, obstacle.message, {
      underway: hasMajority || (!replacing && obstacle.reason === 'Pulling'),
    });
  const message = replacing
    ? `rolling out: ${serving} of ${wanted} new pods are ready`
    : `${serving} of ${wanted} pods are ready`;
  return new Waiting('Starting', message, {
    underway: hasMajority || (!replacing && pods.some((pod) => holds(pod, 'PodScheduled'))),
  });
}

interface Obstacle {
  reason: string;
  message: string;
}

async function refusalOf(client: KubeClient, { workload, pods }: Rollout): Promise<Obstacle | undefined> {
  if (pods.length >= (workload.spec.replicas ?? 1)) return undefined;
  // A Deployment says why it cannot make a pod in a condition, and a StatefulSet only in an Event.
  const said =
    conditionOf(workload, 'ReplicaFailure') ??
    (workload.kind === 'StatefulSet' ? (await eventsOf(client, workload)).at(-1) : undefined);
  if (said?.reason !== 'FailedCreate') return undefined;
  const refusal = { reason: 'PodsRefused', message: `its pods cannot be made: ${said.message}` };
  const { namespace } = workload.metadata;
  if (lacksPriorityQuota(refusal))
    refusal.message += `. Give namespace ${namespace} a ResourceQuota with that scope, or choose another priorityClassName.`;
  // The API server does not say where a limit came from.
  else if (
    /usage per (Container|Pod)|limit to request ratio|less than or equal to \S+ limit/.test(refusal.message)
  )
    refusal.message += `. Set its resources to fit any LimitRange in namespace ${namespace}.`;
  return refusal;
}

/** A claim that waits for its first consumer is no cause of anything until the scheduler has chosen a node. */
async function missingVolume(client: KubeClient, claims: Claim[]): Promise<Obstacle | undefined> {
  for (const claim of claims.filter(({ status }) => status?.phase !== 'Bound')) {
    const isDue = claim.status?.phase === 'Lost' || claim.metadata.annotations?.[SELECTED_NODE_ANNOTATION];
    if (isDue || (await bindsWithoutPod(client, claim))) return whyUnbound(client, claim);
  }
  return undefined;
}

export async function whyUnbound(client: KubeClient, claim: Claim): Promise<Waiting> {
  const events = await eventsOf(client, claim);
  // A provisioner's failure is followed again and again by the word that it is being waited for.
  const cause = events.findLast(({ reason }) => reason === 'ProvisioningFailed') ?? events.at(-1);
  return new Waiting(
    'ClaimUnbound',
    `${describeRef(refOf(claim))} is not bound${cause ? `: ${cause.message}` : ''}`,
  );
}

function unschedulable(pods: Pod[]): Obstacle | undefined {
  for (const pod of pods) {
    const { status, message } = conditionOf(pod, 'PodScheduled') ?? {};
    if (status === 'False')
      return { reason: 'Unschedulable', message: `pod ${pod.metadata.name} cannot be scheduled: ${message}` };
  }
  return undefined;
}

/** What a node does for a pod before its containers run is told only in Events. */
async function slowStart(client: KubeClient, { pods, claims }: Rollout): Promise<Obstacle | undefined> {
  const pod = pods.find(
    ({ metadata, spec, status }) =>
      spec.nodeName &&
      status?.phase === 'Pending' &&
      Date.now() - Date.parse(metadata.creationTimestamp ?? '') >= SLOW_START_MS,
  );
  if (!pod) return undefined;
  const { name } = pod.metadata;
  const { reason = '', message } =
    (await eventsOf(client, pod)).findLast((it) => !/Schedul/.test(it.reason ?? '')) ?? {};
  if (reason === 'Pulling' || SETUP_FAILURES.includes(reason))
    return { reason, message: `pod ${name}: ${message}` };
  // An attachment says nothing until it is done or has failed.
  const claim = !reason && claims.find(({ metadata }) => metadata.name.endsWith(`-${name}`));
  return claim
    ? {
        reason: 'Attaching',
        message: `pod ${name} waits for ${describeRef(refOf(claim))} to be attached to node ${pod.spec.nodeName}`,
      }
    : undefined;
}

async function containerProblem(
  client: KubeClient,
  pod: Pod,
  component: Component | undefined,
  underway: boolean,
): Promise<Waiting | Stalled | undefined> {
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  // A service mesh's init container holds up all others, while a sidecar may fail only because the component does.
  const statuses = new Set(
    [initContainerStatuses, mainStatusOf(pod, component) ?? [], containerStatuses].flat(),
  );
  for (const status of statuses) {
    const { name, image, ready, state, lastState, restartCount } = status;
    if (ready) continue;
    const { reason = '', message = '' } = state?.waiting ?? {};
    if (PULL_FAILURES.includes(reason)) {
      // The kubelet words one failure in two ways by turns.
      const cause = message.replace(/^Back-off pulling image "[^"]*"(: ErrImagePull)?(: )?/, '');
      return new Waiting('ImagePull', `image ${image} cannot be pulled${cause ? `: ${cause}` : ''}`, {
        underway,
      });
    }
    if (reason === 'InvalidImageName' || reason.startsWith('CreateContainer'))
      return new Stalled(reason, `container ${name}: ${message}`);
    const exit = state?.terminated ?? lastState?.terminated;
    if (!exit || state?.running) continue;
    const cause = await exitCauseOf(client, pod, status);
    const text = `container ${name} exited with code ${exit.exitCode}${cause ? `: ${cause}` : ''}`;
    return restartCount >= STALLED_AFTER_RESTARTS && !underway
      ? new Stalled('CrashLoop', text)
      : new Waiting('Restarting', text, { underway });
  }
  return undefined;
}

/** The latest last. */
async function eventsOf(client: KubeClient, { metadata }: KubeObject): Promise<Partial<Obstacle>[]> {
  const events = await client.list<KubeObject & Partial<Obstacle>>(
    { apiVersion: 'v1', kind: 'Event' },
    { namespace: metadata.namespace, fieldSelector: `involvedObject.uid=${metadata.uid}` },
  );
  return events.sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
}

/**
 * Pods that keep crashing, and were last started before another of the plane's pods got ready. That one may be what they
 * lacked, and the kubelet would keep them waiting for up to five minutes.
 */
export function worthAnotherTry({ component, pods }: Rollout, others: Pod[]): Pod[] {
  // An emptyDir outlasts its containers, but not its pod.
  if (component && volumeKindOf(component) === 'emptyDir') return [];
  const readyTimes = others
    .filter(isServing)
    .map((pod) => pod.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime ?? '');
  return pods.filter((pod) => {
    const { state, lastState, restartCount = 0 } = mainStatusOf(pod, component) ?? {};
    const lastStart = (state?.terminated ?? lastState?.terminated)?.startedAt;
    const isHeldBack =
      state?.waiting?.reason === 'CrashLoopBackOff' ||
      (!state?.running && restartCount >= STALLED_AFTER_RESTARTS);
    return isHeldBack && lastStart && readyTimes.some((time) => time > lastStart);
  });
}
