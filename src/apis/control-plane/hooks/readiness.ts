import { currentCondition, isReady, type Managed } from '../../../engine/managed.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { conditionOf, holds } from '../../../kube/conditions.ts';
import type { Kind, KubeObject } from '../../../kube/objects.ts';

/** Empty for an object that is ready. */
export interface Health {
  waitsFor?: string;
  failure?: string;
  /** It ran to its end, so it may go. */
  succeeded?: boolean;
}

interface Workload extends KubeObject {
  spec?: { replicas?: number };
  status?: {
    observedGeneration?: number;
    readyReplicas?: number;
    numberReady?: number;
    desiredNumberScheduled?: number;
    succeeded?: number;
    phase?: string;
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

interface ContainerStatus {
  name: string;
  state?: {
    waiting?: { reason?: string; message?: string };
    terminated?: { exitCode: number };
  };
}

function counted({ metadata, status }: Workload, ready = 0, wanted = 1): Health {
  if ((status?.observedGeneration ?? 0) < (metadata.generation ?? 0))
    return { waitsFor: 'its controller has not seen it yet' };
  return ready >= wanted ? {} : { waitsFor: `${ready} of ${wanted} pods are ready` };
}

const replicated = (object: Workload): Health =>
  counted(object, object.status?.readyReplicas, object.spec?.replicas);

/** KubeFlex's rules. An object of any other kind is ready when it exists. */
const RULES: Record<string, (object: Workload) => Health> = {
  'apps/v1 Deployment': replicated,
  'apps/v1 StatefulSet': replicated,
  'apps/v1 DaemonSet': (object) =>
    counted(object, object.status?.numberReady, object.status?.desiredNumberScheduled),
  'batch/v1 Job'(job) {
    const failed = conditionOf(job, 'Failed');
    if (failed?.status === 'True') return { failure: failed.message || failed.reason || 'it gave no cause' };
    return job.status?.succeeded || holds(job, 'Complete')
      ? { succeeded: true }
      : { waitsFor: 'it has not succeeded yet' };
  },
  'v1 Pod'(pod) {
    const { phase = 'Pending' } = pod.status ?? {};
    if (phase === 'Failed') return { failure: troubleOf(pod) ?? 'its phase is Failed' };
    if (phase === 'Succeeded') return { succeeded: true };
    return phase === 'Running' ? {} : { waitsFor: troubleOf(pod) ?? `its phase is ${phase}` };
  },
  'apiextensions.k8s.io/v1 CustomResourceDefinition'(crd) {
    const names = conditionOf(crd, 'NamesAccepted');
    if (names?.status === 'False') return { failure: names.message };
    return holds(crd, 'Established') ? {} : { waitsFor: 'it is not established yet' };
  },
};

export function healthOf(object: KubeObject): Health {
  return RULES[`${object.apiVersion} ${object.kind}`]?.(object) ?? {};
}

/** For a kind that this operator serves. */
export function healthOfOurs(resource: Managed): Health {
  if (isReady(resource)) return {};
  const stalled = currentCondition(resource, 'Stalled');
  if (stalled?.status === 'True') return { failure: stalled.message };
  return { waitsFor: currentCondition(resource, 'Ready')?.message ?? 'it is not ready yet' };
}

/** These cannot be changed, only made anew. */
export function runsOnce({ apiVersion, kind }: Kind): boolean {
  return ['batch/v1 Job', 'v1 Pod'].includes(`${apiVersion} ${kind}`);
}

export function makesPods(kind: Kind): boolean {
  return (
    runsOnce(kind) ||
    /^(apps\/v1 (Deployment|StatefulSet|DaemonSet|ReplicaSet)|batch\/v1 CronJob)$/.test(
      `${kind.apiVersion} ${kind.kind}`,
    )
  );
}

function troubleOf({ status }: Workload): string | undefined {
  for (const { name, state } of [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ]) {
    if (state?.terminated?.exitCode) return `container ${name} exited with code ${state.terminated.exitCode}`;
    if (state?.waiting?.message)
      return `container ${name}: ${state.waiting.reason}: ${state.waiting.message}`;
  }
  return undefined;
}

/** A Job's own status does not say what is wrong with its pods. */
export async function troubleOfJob(
  client: KubeClient,
  { metadata }: KubeObject,
): Promise<string | undefined> {
  const labelSelector = `controller-uid=${metadata.uid}`;
  const pods = await client.list<Workload>(
    { apiVersion: 'v1', kind: 'Pod' },
    { namespace: metadata.namespace, labelSelector },
  );
  const pod = pods.findLast(troubleOf);
  return pod && `pod ${pod.metadata.name}: ${troubleOf(pod)}`;
}
