import { isApiError } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Manifest } from '../kube/objects.ts';
import { MADE_BY_US, namespaceRef } from './names.ts';

export function operatorNamespace(name: string): Manifest {
  const labels = { ...MADE_BY_US, 'pod-security.kubernetes.io/enforce': 'restricted' };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

/** A namespace that exists is used as it is, and stays its owner's. */
export async function ensureNamespace(client: KubeClient, name: string, signal: AbortSignal): Promise<void> {
  const stored = await client.get(namespaceRef(name), { signal });
  if (stored?.metadata.deletionTimestamp)
    throw new Error(
      `Namespace ${name} is being deleted. Try again when it is gone, or name another with --namespace.`,
    );
  if (stored) return;
  await client.create(operatorNamespace(name), { signal }).catch((error: unknown) => {
    if (!isApiError(error, 409)) throw error;
  });
}
