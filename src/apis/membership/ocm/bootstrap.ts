import { Stalled } from '../../../engine/errors.ts';
import { parseKubeconfig } from '../../../kube/kubeconfig-format.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { binding, clusterRole, READ, rule } from '../../../kube/rbac.ts';
import { currentToken } from '../../../parts/account-token.ts';
import { caFor, hubCa, publicConfig } from '../addresses.ts';
import type { Address, Link, Side } from '../link.ts';
import { keep, removeAll, together } from '../objects.ts';

const ACCOUNT = 'planeyard-bootstrap';
/** It is revoked once the link is proven. This bounds it if that never happens. */
const TOKEN_SECONDS = 3600;

/** Where an agent reaches the hub: from the host, or else at the address that the hub publishes. */
export async function hubAddress({ hub, spec }: Link, isInHost: boolean): Promise<Address> {
  const { client } = hub;
  if (spec.hubServer !== undefined) return { server: spec.hubServer, ca: await hubCa(client) };
  if (isInHost) return hub.inside;
  const [ca, info] = await Promise.all([hubCa(client), publicConfig(client, 'cluster-info')]);
  const published =
    info?.kubeconfig &&
    parseKubeconfig(info.kubeconfig, 'kube-public/cluster-info').clusters[0]?.cluster.server;
  if (published) return { server: published, ca: ca || (await caFor(client)) };
  if (hub.outside) return hub.outside;
  throw new Stalled(
    'NoHubAddress',
    `${hub.label} publishes no address for agents in other clusters. Set spec.hub.server.`,
  );
}

/** It may ask for a certificate and read its own ManagedCluster, and cannot accept or create one. */
function accessOf(cluster: string): [Manifest, ...Manifest[]] {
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

/** A ServiceAccount's token, since many hosted clusters take no bootstrap tokens. One that still works is kept. */
export async function issueBootstrapToken(hub: Side, cluster: string, held?: string): Promise<string> {
  const [account, ...rights] = accessOf(cluster);
  const [{ metadata }] = await together(keep(hub, account), ...rights.map((object) => keep(hub, object)));
  return (
    await currentToken(
      hub.client,
      { namespace: cluster, name: ACCOUNT, uid: metadata.uid },
      TOKEN_SECONDS,
      held,
    )
  ).token;
}

export async function revokeBootstrapToken(hub: Side, cluster: string): Promise<void> {
  await removeAll(hub, accessOf(cluster));
}
