import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { KubeClient } from '../../src/kube/client.ts';
import { ROOT } from './bundle.ts';
import { eventually } from './eventually.ts';

// What scripts/realcluster has in common with people's clusters, unless it was started with RC_PLAIN=1.

export const DOMAIN = process.env.RC_DOMAIN ?? 'cluster.local';
export const isPlain = DOMAIN === 'cluster.local';
export const INJECTED = 'a-proxy';

type Condition = 'firewall' | 'domain' | 'injection' | 'dual-stack';

/** For a test whose subject cannot live with these. With `domain`, cluster.local resolves too. Returns the way back. */
export async function lift(...conditions: Condition[]) {
  const turn = async (verb: string) => {
    for (const condition of conditions)
      await promisify(execFile)(join(ROOT, 'scripts/realcluster'), ['_condition', verb, condition]);
  };
  await turn('lift');
  return () => turn('impose');
}

/** As GKE has it in kube-system. */
export async function admitCriticalPods(client: KubeClient, namespace: string) {
  const ref = { apiVersion: 'v1', kind: 'ResourceQuota', namespace, name: 'critical-pods' };
  const values = ['system-node-critical', 'system-cluster-critical'];
  await client.apply({
    apiVersion: ref.apiVersion,
    kind: ref.kind,
    metadata: { namespace, name: ref.name },
    spec: {
      hard: { pods: '1G' },
      scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values }] },
    },
  });
  await eventually(() => client.get(ref)).toHaveProperty('status.used.pods');
  return async () => {
    await client.delete(ref);
  };
}

/** A pod with only the containers that its workload gave it. */
export function withoutInjected(pod: any): any {
  const own = (list?: { name: string }[]) => list?.filter(({ name }) => name !== INJECTED);
  return {
    ...pod,
    spec: { ...pod.spec, containers: own(pod.spec.containers) },
    status: { ...pod.status, containerStatuses: own(pod.status?.containerStatuses) },
  };
}
