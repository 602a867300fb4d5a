import { Stalled, Waiting } from '../../engine/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { conditionOf, holds } from '../../kube/conditions.ts';
import { describeRef, type KubeObject, refOf } from '../../kube/objects.ts';
import type { Component } from '../component.ts';
import { exitCauseOf } from './exit-cause.ts';
import { type Claim, type Deployment, mainStatusOf, type Pod, type StatefulSet } from './kinds.ts';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull'];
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
  /** Members of a full store, which serve though they are not ready in their kubelets' eyes. */
  full?: Pod[];
}

export function isServing(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && holds(pod, 'Ready');
}

export function countServing({ pods, full = [] }: Pick<Rollout, 'pods' | 'full'>): number {
  return pods.filter((pod) => isServing(pod) || full.includes(pod)).length;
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
  const unbound = claims.find((claim) => claim.status?.phase !== 'Bound');
  if (unbound) return whyUnbound(client, unbound, hasMajority);
  for (const pod of pods) {
    const { status, message } = conditionOf(pod, 'PodScheduled') ?? {};
    if (status === 'False')
      return new Waiting('Unschedulable', `pod ${pod.metadata.name} cannot be scheduled: ${message}`, {
        underway: hasMajority,
      });
  }
  // Only an Event says that a user's volume names something that is not there.
  const pending = component?.pod?.volumes && pods.find(({ status }) => status?.phase === 'Pending');
  const event = pending && (await latestEvent(client, pending));
  if (event?.reason === 'FailedMount')
    return new Waiting('FailedMount', `pod ${pending?.metadata.name}: ${event.message}`, {
      underway: hasMajority,
    });
  if (pods.length < wanted) {
    // A Deployment says why it cannot make a pod in a condition, and a StatefulSet only in an Event.
    const refusal =
      conditionOf(workload, 'ReplicaFailure') ??
      (workload.kind === 'StatefulSet' ? await latestEvent(client, workload) : undefined);
    if (refusal?.reason === 'FailedCreate') {
      return new Waiting('PodsRefused', `its pods cannot be made: ${refusal.message}`, {
        underway: hasMajority,
      });
    }
  }
  const message = replacing
    ? `rolling out: ${serving} of ${wanted} new pods are ready`
    : `${serving} of ${wanted} pods are ready`;
  return new Waiting('Starting', message, {
    underway: hasMajority || (!replacing && pods.some((pod) => holds(pod, 'PodScheduled'))),
  });
}

export async function whyUnbound(client: KubeClient, claim: Claim, underway: boolean): Promise<Waiting> {
  const cause = await latestEvent(client, claim);
  return new Waiting(
    'ClaimUnbound',
    `${describeRef(refOf(claim))} is not bound${cause ? `: ${cause.message}` : ''}`,
    { underway },
  );
}

async function containerProblem(
  client: KubeClient,
  pod: Pod,
  component: Component | undefined,
  underway: boolean,
): Promise<Waiting | Stalled | undefined> {
  // A sidecar may fail only because the component does.
  const statuses = new Set([mainStatusOf(pod, component) ?? [], pod.status?.containerStatuses ?? []].flat());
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

async function latestEvent(
  client: KubeClient,
  { metadata }: KubeObject,
): Promise<{ reason?: string; message?: string } | undefined> {
  const events = await client.list<KubeObject & { reason?: string; message?: string }>(
    { apiVersion: 'v1', kind: 'Event' },
    { namespace: metadata.namespace, fieldSelector: `involvedObject.uid=${metadata.uid}` },
  );
  return events
    .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
    .at(-1);
}

/**
 * Pods in crash back-off that last ran before another of the plane's pods got ready. That one may be what they
 * lacked, and the kubelet would keep them waiting for up to five minutes.
 */
export function worthAnotherTry({ component, pods }: Rollout, others: Pod[]): Pod[] {
  const readyTimes = others
    .filter(isServing)
    .map((pod) => pod.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime ?? '');
  return pods.filter((pod) => {
    const { state, lastState } = mainStatusOf(pod, component) ?? {};
    const lastStart = lastState?.terminated?.startedAt;
    return (
      state?.waiting?.reason === 'CrashLoopBackOff' &&
      lastStart &&
      readyTimes.some((time) => time > lastStart)
    );
  });
}
