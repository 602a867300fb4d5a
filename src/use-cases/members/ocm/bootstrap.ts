import { type Connection, parseServer } from '../../../kube/connection.ts';
import { parseKubeconfig } from '../../../kube/kubeconfig-format.ts';
import { type KubeObject, type Manifest, refOf } from '../../../kube/objects.ts';
import { binding, clusterRole, READ, rule } from '../../../kube/rbac.ts';
import { currentToken } from '../../../parts/account-token.ts';
import type { Hub } from '../hub.ts';
import { connectionInHost } from '../member.ts';

const ACCOUNT = 'planeyard-bootstrap';
/** It is revoked when the join ends. This bounds it if the CLI is killed. */
const TOKEN_SECONDS = 3600;

export type HubAddress = Pick<Connection, 'server' | 'tlsServerName'> & { ca: string };

/** Where an agent reaches the hub: from the host, or else at the address that the hub publishes. */
export async function hubAddress(hub: Hub, fromHost: boolean, given?: string): Promise<HubAddress> {
  const { host, resource, client } = hub;
  const { server, ca = '', tlsServerName } = client.connection;
  if (given !== undefined) return { server: parseServer(given).url, ca };
  if (fromHost) {
    if (client === host.client && !host.local)
      return { server: 'https://kubernetes.default.svc', ca: await ownCa(hub) };
    const inside = resource.status?.secretRef ? await connectionInHost(host, resource) : client.connection;
    return { server: inside?.server ?? server, ca: inside?.ca ?? ca, tlsServerName: inside?.tlsServerName };
  }
  const published = (await configMap(hub, 'cluster-info'))?.kubeconfig;
  const address =
    published && parseKubeconfig(published, 'kube-public/cluster-info').clusters[0]?.cluster.server;
  return address ? { server: address, ca } : { server: resource.status?.url ?? server, ca, tlsServerName };
}

async function configMap({ client }: Hub, name: string): Promise<Record<string, string> | undefined> {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-public', name };
  return (await client.get<KubeObject & { data?: Record<string, string> }>(ref))?.data;
}

/** A kubeconfig may reach a cluster through a proxy that has another CA. */
async function ownCa(hub: Hub): Promise<string> {
  return (await configMap(hub, 'kube-root-ca.crt'))?.['ca.crt'] ?? hub.client.connection.ca ?? '';
}

/** It may ask for a certificate and read its own ManagedCluster, and cannot accept or create one. */
function accessOf(cluster: string): Manifest[] {
  const metadata = { namespace: cluster, name: ACCOUNT };
  const rights = clusterRole(`open-cluster-management:bootstrap:${cluster}`, [
    rule('certificates.k8s.io', ['certificatesigningrequests'], [...READ, 'create']),
    { ...rule('cluster.open-cluster-management.io', ['managedclusters'], READ), resourceNames: [cluster] },
  ]);
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    rights,
    binding(rights.metadata.name, rights, { kind: 'ServiceAccount', ...metadata }),
  ];
}

export function bootstrapUser(cluster: string): string {
  return `system:serviceaccount:${cluster}:${ACCOUNT}`;
}

/** A ServiceAccount's token, since many hosted clusters take no bootstrap tokens. */
export async function issueBootstrapToken(
  { client }: Pick<Hub, 'client'>,
  cluster: string,
  signal: AbortSignal,
): Promise<string> {
  await Promise.all(accessOf(cluster).map((object) => client.apply(object, { force: true, signal })));
  return (await currentToken(client, { namespace: cluster, name: ACCOUNT }, TOKEN_SECONDS, undefined)).token;
}

/** With a limit of its own, as it also runs when the command has given up. */
export async function revokeBootstrapToken({ client }: Hub, cluster: string): Promise<void> {
  await Promise.all(accessOf(cluster).map((object) => client.delete(refOf(object), { timeoutMs: 10_000 })));
}
