import { expect } from 'vitest';
import { MANAGED_CLUSTER, MANIFEST_WORK } from '../../src/plane/features/ocm/kinds.ts';
import { bootstrapUser, issueBootstrapToken } from '../../src/apis/membership/ocm/bootstrap.ts';
import { approveRequests } from '../../src/apis/membership/ocm/requests.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { renderKubeconfig } from '../../src/kube/kubeconfig.ts';
import { refOf } from '../../src/kube/objects.ts';
import { eventually } from './eventually.ts';
import { secretOf } from './ocm.ts';

const workOf = (cluster: string, name: string, manifests: object[]) => ({
  ...MANIFEST_WORK,
  metadata: { namespace: cluster, name },
  spec: { workload: { manifests } },
});

/** Sends a ConfigMap, and waits for it on the member. */
export async function sendWork(hub: KubeClient, member: KubeClient, cluster: string, name = 'sent') {
  const sent = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'default', name },
    data: { to: cluster },
  };
  const work = await hub.apply(workOf(cluster, name, [sent]));
  await eventually(() => member.get(refOf(sent))).toMatchObject({ data: sent.data });
  return { work: refOf(work), sent: refOf(sent) };
}

export async function checkWork(hub: KubeClient, member: KubeClient, cluster: string) {
  const { work, sent } = await sendWork(hub, member, cluster);
  await hub.delete(work);
  await eventually(() => member.get(sent)).toBeUndefined();
  await eventually(() => hub.get(work)).toBeUndefined();
}

export async function checkRefusal(hub: KubeClient) {
  const nameless = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default' } };
  await expect(hub.apply(workOf('default', 'invalid', [nameless]))).rejects.toThrow(
    /admission webhook "manifestworkvalidators.*denied the request.*name must be set/,
  );
}

/** Whatever of OCM's or a join's is in a cluster, but for CRDs. */
export async function tracesIn(client: KubeClient) {
  const rbac = 'rbac.authorization.k8s.io/v1';
  const kinds = [
    ...['Namespace', 'ServiceAccount', 'Secret'].map((kind) => ({ apiVersion: 'v1', kind })),
    ...['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'].map((kind) => ({
      apiVersion: rbac,
      kind,
    })),
    ...['Validating', 'Mutating'].map((verb) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${verb}WebhookConfiguration`,
    })),
  ];
  const objects = (await Promise.all(kinds.map((kind) => client.list(kind)))).flat();
  return objects
    .map(({ kind, metadata: { namespace = '', name } }) => `${kind} ${namespace}/${name}`)
    .filter((line) => /open-cluster-management|klusterlet|hub-kubeconfig/.test(line));
}

export const deploymentsIn = (client: KubeClient) =>
  client.list({ apiVersion: 'apps/v1', kind: 'Deployment' });

/** What a user does by hand, on the hub, for a Klusterlet of their own. Returns the way to stop approving. */
export async function admit(
  host: KubeClient,
  hub: KubeClient,
  cluster: string,
  address: { server: string; ca?: string },
  namespace: string,
) {
  await hub.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: cluster } });
  await hub.apply({ ...MANAGED_CLUSTER, metadata: { name: cluster }, spec: { hubAcceptsClient: true } });
  const token = await issueBootstrapToken({ client: hub }, cluster);
  const names = { cluster: 'hub', user: 'bootstrap', context: 'hub' };
  const kubeconfig = renderKubeconfig({ server: address.server, ca: address.ca ?? '', token, names });
  await host.apply(secretOf(namespace, 'bootstrap-hub-kubeconfig', { kubeconfig }));
  const requester = bootstrapUser(cluster);
  const approving = setInterval(
    () => void approveRequests({ client: hub }, cluster, requester).catch(console.error),
    250,
  );
  return () => clearInterval(approving);
}
