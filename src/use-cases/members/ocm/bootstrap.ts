import type { KubeClient } from '../../../kube/client.ts';
import { type Connection, parseServer } from '../../../kube/connection.ts';
import { parseKubeconfig } from '../../../kube/kubeconfig-format.ts';
import { type Manifest, refOf } from '../../../kube/objects.ts';
import { binding, clusterRole, READ, rule } from '../../../kube/rbac.ts';
import { isPublicRoot } from '../../../net/trust.ts';
import { currentToken } from '../../../parts/account-token.ts';
import type { Call } from '../../call.ts';
import { caFor, checkHandover, clusterCa, type Handover, publicConfig, systemRootOf } from '../access.ts';
import type { Hub } from '../hub.ts';
import { connectionInHost } from '../member.ts';

const ACCOUNT = 'planeyard-bootstrap';
/** It is revoked when the join ends. This bounds it if the CLI is killed. */
const TOKEN_SECONDS = 3600;

export type HubAddress = Pick<Connection, 'server' | 'tlsServerName'> & { ca: string };

/** Where an agent reaches the hub: from the host, or else at the address that the hub publishes. */
export async function hubAddress(
  call: Call,
  hub: Hub,
  fromHost: boolean,
  given?: string,
): Promise<HubAddress> {
  const { host, resource, client } = hub;
  const { server, tlsServerName } = client.connection;
  if (given !== undefined) return { server: parseServer(given).url, ca: await hubCa(client) };
  if (fromHost && client === host.client && !host.local)
    return {
      server: 'https://kubernetes.default.svc',
      ca: (await clusterCa(client)) ?? (await hubCa(client)),
    };
  if (fromHost) {
    const inside = resource.status?.secretRef ? await connectionInHost(host, resource) : client.connection;
    const ca = inside?.ca ?? (await hubCa(client));
    return { server: inside?.server ?? server, ca, tlsServerName: inside?.tlsServerName };
  }
  const [ca, info] = await Promise.all([hubCa(client), publicConfig(client, 'cluster-info')]);
  const published =
    info?.kubeconfig &&
    parseKubeconfig(info.kubeconfig, 'kube-public/cluster-info').clusters[0]?.cluster.server;
  if (published) return { server: published, ca: ca || (await caFor(client)) };
  // Of the bootstrap kubeconfig, the agent keeps no server name for the one that it then writes.
  const dropped: Handover['dropped'] = ['tls-server-name', 'insecure-skip-tls-verify', 'proxy-url'];
  if (client === host.client)
    await checkHandover(call, client, { to: "OCM's agents", dropped, ca, flag: '--hub-server' });
  return { server: resource.status?.url ?? server, ca, tlsServerName };
}

/** Empty for a public CA, which the agents know, and which the hub may then change for another. */
async function hubCa(client: KubeClient): Promise<string> {
  const root = await systemRootOf(client);
  return root && isPublicRoot(root) ? '' : caFor(client);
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
