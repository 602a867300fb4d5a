// The CLI loads this file, so it imports nothing.

/** kubeadm's, so that `kubeadm token create` makes tokens that work too. */
export const JOINING_GROUP = 'system:bootstrappers:kubeadm:default-node-token';

/** The reason of `RotatingCA` while a person must visit nodes. */
export const WAITING_FOR_NODES = 'WaitingForNodes';

/** `status.nodes`. */
export interface NodeCounts {
  workers: number;
  ready: number;
  /** By the version of their kubelets. */
  versions: Record<string, number>;
}

const MOST_MINORS_BEHIND = 3;

export const minorNumberOf = (version: string): number => Number(version.split('.')[1]);

/** Why a plane with kubelets of these versions must not run this one, if it must not. */
export function kubeletSkewProblem(kubelets: string[], version: string): string | undefined {
  const oldest = minorNumberOf(version) - MOST_MINORS_BEHIND;
  const behind = kubelets.filter((kubelet) => minorNumberOf(kubelet) < oldest);
  return behind.length > 0
    ? `Kubernetes ${version} needs kubelets of 1.${oldest} or later, and the plane has ${behind.join(', ')}. Upgrade or delete those nodes first.`
    : undefined;
}
