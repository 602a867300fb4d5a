import { sameJson } from '../base/digest.ts';
import { inSeconds } from '../engine/conditions.ts';
import type { Next } from '../engine/queue.ts';
import { isApiError } from '../kube/api-error.ts';
import { holds } from '../kube/conditions.ts';
import { keyOf, type KubeObject, refOf } from '../kube/objects.ts';
import { AddressPool, nodeAddress, POD_RANGE } from './addresses.ts';
import { nodeBehaviourOf } from './behaviour.ts';
import type { Cluster } from './cluster.ts';
import { isFinished, type Node, type Pod } from './kinds.ts';
import { nodeNumber } from './names.ts';
import { nextStep } from './pod-status.ts';

const WORKERS = 16;

/** Ends a pod's grace period, as its kubelet does. */
export async function removePod({ client }: Cluster, pod: Pod): Promise<void> {
  await client
    .delete(refOf(pod), { uid: pod.metadata.uid, gracePeriodSeconds: 0 })
    .catch((error: unknown) => {
      // Another pod has its name by now.
      if (!isApiError(error, 409)) throw error;
    });
}

/** The controller manager does this only for a node that falls silent, which takes a minute. */
async function markUnready(cluster: Cluster, pod: Pod): Promise<void> {
  if (!holds(pod, 'Ready')) return;
  const unready = { type: 'Ready', status: 'False', lastTransitionTime: inSeconds(new Date()) };
  const conditions = pod.status.conditions?.map((it) => (it.type === 'Ready' ? unready : it));
  await cluster.setStatus(cluster.pods, pod, { conditions });
}

/** Does the kubelet's part for the pods of our nodes. On a node that is down, none starts or ends. */
export function controlPods(cluster: Cluster): void {
  const addresses = new AddressPool(POD_RANGE);
  /** By namespace, the pods that may be waiting for an object in it. */
  const hindered = new Map<string | undefined, Set<string>>();
  const isUp = (node: Node | undefined): boolean => holds(node, 'Ready');

  const queue = cluster.control(cluster.pods, WORKERS, async (key): Promise<Next | void> => {
    let pod = cluster.pods.get(key);
    const { nodeName = '' } = pod?.spec ?? {};
    const number = nodeNumber(nodeName);
    const node = cluster.nodes.get(nodeName);
    if (!pod || !number || !node) return;
    if (!isUp(node))
      return nodeBehaviourOf(node.metadata.annotations).isDown ? markUnready(cluster, pod) : undefined;
    const { namespace } = pod.metadata;
    const beside = (name: string): string => keyOf({ namespace, name });
    const placement = {
      Secret: (name: string) => cluster.secrets.get(beside(name)),
      ConfigMap: (name: string) => cluster.configMaps.get(beside(name)),
      claim: (name: string) => cluster.claims.get(beside(name)),
      hostIP: nodeAddress(number),
      newPodIP: () => addresses.take(),
    };
    const { status, warnings, wakeAt } = nextStep(pod, placement, Date.now());
    if (warnings.length > 0 || !status.podIP)
      hindered.set(namespace, (hindered.get(namespace) ?? new Set()).add(key));
    for (const { reason, message } of warnings) await cluster.warn(pod, reason, message);
    if (!sameJson(status, pod.status)) pod = await cluster.setStatus(cluster.pods, pod, status);
    if (isFinished(pod) && pod.metadata.deletionGracePeriodSeconds) await removePod(cluster, pod);
    return { wakeAt: wakeAt === undefined ? undefined : new Date(wakeAt) };
  });

  cluster.pods.onChange(({ previous, current }) =>
    addresses.follow(previous?.status.podIP, current?.status.podIP),
  );
  cluster.nodes.onChange(({ previous, current }) => {
    if (isUp(current) !== isUp(previous))
      for (const key of cluster.podKeysOn(current?.metadata.name)) queue.add(key);
  });
  const tryAgain = ({ current }: { current?: KubeObject }): void => {
    const { namespace } = current?.metadata ?? {};
    for (const key of hindered.get(namespace) ?? []) queue.add(key);
    hindered.delete(namespace);
  };
  for (const informer of [cluster.secrets, cluster.configMaps, cluster.claims]) informer.onChange(tryAgain);
}
