import type { KubeClient } from '../../kube/client.ts';
import { type Manifest, type ObjectMeta, refOf } from '../../kube/objects.ts';
import { type Secret, textOfSecret } from '../../kube/secrets.ts';
import { until } from '../../kube/until.ts';
import type { Call } from '../call.ts';

/** The UID of `kube-system`, which tells clusters apart. */
export async function idOf({ client }: { client: KubeClient }): Promise<string | undefined> {
  return (await client.get({ apiVersion: 'v1', kind: 'Namespace', name: 'kube-system' }))?.metadata.uid;
}

export function report(call: Call, member: string, message: string): void {
  call.step(member, 'membership', message);
}

/** A ServiceAccount, and the Secret for a token of it that does not expire. */
export function accountWithToken(metadata: ObjectMeta): [Manifest, Manifest] {
  const annotations = { 'kubernetes.io/service-account.name': metadata.name };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { ...metadata, annotations },
    },
  ];
}

/** Returns the Secret's entries, once the cluster has filled them in. */
export async function obtainToken(
  client: KubeClient,
  [account, secret]: [Manifest, Manifest],
  signal: AbortSignal,
): Promise<Record<string, string>> {
  await client.apply(account, { force: true, signal });
  await client.apply(secret, { force: true, signal });
  const filled = (stored?: Secret): Record<string, string> | undefined =>
    stored?.data?.token ? textOfSecret(stored) : undefined;
  return until(client, refOf(secret), filled, signal);
}
