import type { KubeClient } from '../../kube/client.ts';
import { type Connection, parseServer } from '../../kube/connection.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { clientOf, type Host, openCluster } from '../host/host.ts';
import { adminKubeconfig } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { waitForApi } from '../wait.ts';

export interface MemberOptions extends NamespaceOptions {
  context?: string;
  server?: string;
}

export interface Member {
  name: string;
  client: KubeClient;
  /** Where the hub's components reach it. */
  server: string;
  /** Unset for a cluster that was named by its context. */
  plane?: Resource;
}

export async function planeClient(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<KubeClient> {
  const kubeconfig = await adminKubeconfig(session, host, subject, resource);
  return clientOf(session, connectionFromSecret(kubeconfig, `the kubeconfig of ${subject.label}`));
}

/** How the host's own pods or processes reach a plane. */
export async function connectionInHost(host: Host, plane: Resource): Promise<Connection | undefined> {
  const { namespace = '', name = '', inClusterKey = '' } = plane.status?.secretRef ?? {};
  const kubeconfig = textOfSecret(await host.client.get<Secret>(secretRef(namespace, name)))[inClusterKey];
  return kubeconfig
    ? connectionFromSecret(kubeconfig, `the kubeconfig of ${plane.metadata.name}`)
    : undefined;
}

/** A plane of the host, or with `--context` any cluster, which then joins under the given name. */
export async function openMember(
  session: Session,
  name: string,
  hub: { inHost: boolean },
  { context, server }: MemberOptions,
): Promise<Member> {
  const given = server === undefined ? undefined : parseServer(server).url;
  if (context !== undefined) {
    const { client } = await openCluster(session, context);
    return { name, client, server: given ?? parseServer(client.connection.server).url };
  }
  const subject = Subject.parse(name, {});
  const { host, resource } = await findResource(session, subject);
  const plane = await waitForApi(session, host, subject, resource);
  if (plane.spec?.sleep) throw new Error(`${name} is asleep. Wake it with: planeyard wake ${name}`);
  const own = (hub.inHost ? await connectionInHost(host, plane) : undefined)?.server ?? plane.status?.url;
  return {
    name,
    plane,
    client: await planeClient(session, host, subject, plane),
    server: given ?? own ?? '',
  };
}
