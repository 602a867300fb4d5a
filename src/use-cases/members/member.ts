import type { KubeClient } from '../../kube/client.ts';
import { type Connection, parseServer } from '../../kube/connection.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import type { Call } from '../call.ts';
import { clientOf, type Host, openCluster } from '../host.ts';
import { adminKubeconfig } from '../plane-context.ts';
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
  /** Set if that is the address in the user's context, for which the context's other fields were written. */
  atContextAddress?: boolean;
  /** Set if that is the address in its plane's own kubeconfig. */
  atPlaneAddress?: boolean;
  /** Unset for a cluster that was named by its context. */
  plane?: Resource;
}

export async function planeClient(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<KubeClient> {
  const kubeconfig = await adminKubeconfig(call, host, subject, resource);
  return clientOf(call, connectionFromSecret(kubeconfig, `the kubeconfig of ${subject.label}`));
}

/** How the host's own pods or processes reach a plane. */
export async function connectionInHost(host: Host, plane: Resource): Promise<Connection | undefined> {
  const { namespace = '', name = '', inClusterKey = '' } = plane.status?.secretRef ?? {};
  const kubeconfig = textOfSecret(await host.client.get<Secret>(secretRef(namespace, name)))[inClusterKey];
  return kubeconfig
    ? connectionFromSecret(kubeconfig, `the kubeconfig of ${plane.metadata.name}`)
    : undefined;
}

export async function findMemberPlane(
  call: Call,
  name: string,
): Promise<{ host: Host; subject: Subject; plane: Resource }> {
  const subject = Subject.parse(name, {});
  const { host, resource } = await findResource(call, subject);
  const plane = await waitForApi(call, host, subject, resource);
  if (plane.spec?.sleep) throw new Error(`${name} is asleep. Wake it with: planeyard wake ${name}`);
  return { host, subject, plane };
}

/** A plane of the host, or with `--context` any cluster, which then joins under the given name. */
export async function openMember(
  call: Call,
  name: string,
  hub: { inHost: boolean },
  { context, server }: MemberOptions,
): Promise<Member> {
  const given = server === undefined ? undefined : parseServer(server).url;
  if (context !== undefined) {
    const { client } = await openCluster(call, context);
    return {
      name,
      client,
      server: given ?? parseServer(client.connection.server).url,
      atContextAddress: !given,
    };
  }
  const { host, subject, plane } = await findMemberPlane(call, name);
  const own = (hub.inHost ? await connectionInHost(host, plane) : undefined)?.server ?? plane.status?.url;
  return {
    name,
    plane,
    client: await planeClient(call, host, subject, plane),
    server: given ?? own ?? '',
    atPlaneAddress: !given && hub.inHost,
  };
}
