import { setTimeout as delay } from 'node:timers/promises';
import type { ResourceDefinition } from '../../apis/schema/crd.ts';
import { stateOfFailure } from '../../engine/converge.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type KubeObject, refOf } from '../../kube/objects.ts';
import { crdRef, isServedByUs } from '../../operator/crds.ts';
import { installedDeployment } from '../../operator/install/installed.ts';
import { POD_LABELS } from '../../operator/install/objects.ts';
import { type Deployment, POD, type Pod } from '../../runtime/pods/kinds.ts';
import { isRolledOut, type Rollout, whyNotRolledOut } from '../../runtime/pods/rollout.ts';
import type { Session } from '../session.ts';

// One command waits for one rollout, over objects of five kinds: looking again is simpler than five watches.
const POLL_MS = 300;
const REVISION_ANNOTATION = 'deployment.kubernetes.io/revision';
const REPLICA_SET = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };

function selection(namespace: string): { namespace: string; labelSelector: string } {
  const labels = Object.entries(POD_LABELS).map(([name, value]) => `${name}=${value}`);
  return { namespace, labelSelector: labels.join(',') };
}

async function rolloutIn(
  client: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<Rollout | undefined> {
  const workload = await installedDeployment(client, namespace, signal);
  if (!workload) throw new Error(`The operator's Deployment in namespace ${namespace} was deleted.`);
  if (workload.status?.observedGeneration !== workload.metadata.generation) return undefined;
  const options = { ...selection(namespace), signal };
  const [sets, all] = await Promise.all([client.list(REPLICA_SET, options), client.list<Pod>(POD, options)]);
  const revisionOf = ({ metadata }: KubeObject): unknown => metadata.annotations?.[REVISION_ANNOTATION];
  const current = sets.find((set) => revisionOf(set) === revisionOf(workload))?.metadata.uid;
  const live = all.filter(({ status }) => status?.phase !== 'Failed' && status?.phase !== 'Succeeded');
  const isCurrent = ({ metadata }: Pod): boolean => metadata.ownerReferences?.[0]?.uid === current;
  const pods = live.filter((pod) => isCurrent(pod) && !pod.metadata.deletionTimestamp);
  return { workload, pods, replacing: !live.every(isCurrent), claims: [] };
}

function needsAPerson(problem: Waiting | Stalled): boolean {
  return problem instanceof Stalled || problem.reason === 'ImagePull';
}

/** What stopped an earlier `init` may have been fixed since, and the kubelet would wait minutes to find out. */
export async function retryStuckPods(
  { signal }: Session,
  client: KubeClient,
  workload: Deployment,
): Promise<void> {
  const pods = await client.list<Pod>(POD, { ...selection(workload.metadata.namespace ?? ''), signal });
  for (const pod of pods) {
    const problem = await whyNotRolledOut(client, { workload, pods: [pod], replacing: true, claims: [] });
    if (needsAPerson(problem)) await client.delete(refOf(pod), { signal });
  }
}

/** Returns once the operator's new pods are ready and these CRDs are served. Fails as soon as a person must act. */
export async function waitForOperator(
  session: Session,
  client: KubeClient,
  namespace: string,
  definitions: () => Promise<ResourceDefinition[]>,
): Promise<void> {
  const { signal } = session;
  const look = async (): Promise<Waiting | Stalled | undefined> => {
    const rollout = await rolloutIn(client, namespace, signal);
    if (!rollout) return new Waiting('Starting', 'Kubernetes has not started to roll out its Deployment yet');
    if (!isRolledOut(rollout)) return whyNotRolledOut(client, rollout);
    for (const ref of (await definitions()).map(crdRef)) {
      if (!isServedByUs(await client.get(ref, { signal })))
        return new Waiting('Starting', `it has not installed the CRD ${ref.name} yet`);
    }
    return undefined;
  };
  for (let problem = await look(); problem; problem = await look()) {
    session.progress('planeyard', [stateOfFailure('operator', problem)]);
    if (needsAPerson(problem)) {
      const fix =
        problem.reason === 'ImagePull'
          ? "Build the image from planeyard's Dockerfile, put it where the nodes can pull it, and run: planeyard init --image REF"
          : `Fix that and run planeyard init again. Its log: kubectl logs deployment/planeyard -n ${namespace}`;
      throw new Error(`The operator does not start: ${problem.message}\n${fix}`);
    }
    await delay(POLL_MS, undefined, { signal });
  }
  session.progress('planeyard', [{ name: 'operator', state: 'Ready' }]);
}
