import { parseServer } from '../../kube/connection.ts';
import type { KubeClient } from '../../kube/client.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { clientOf, type Host, openCluster } from '../host/host.ts';
import { adminKubeconfig } from '../plane-context.ts';
import type { Session } from '../session.ts';
import { findResource, type NamespaceOptions, type Resource, runsElsewhere, Subject } from '../subject.ts';
import { waitForApi, waitForReady } from '../wait.ts';

export interface MemberOptions extends NamespaceOptions {
  context?: string;
  server?: string;
}

export interface Hub {
  label: string;
  client: KubeClient;
  /** Whether its components run in the host, beside the other planes. */
  inHost: boolean;
}

export interface Member {
  name: string;
  client: KubeClient;
  /** Where the hub's components reach it. */
  server: string;
}

async function planeClient(
  session: Session,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<KubeClient> {
  const kubeconfig = await adminKubeconfig(session, host, subject, resource);
  return clientOf(session, connectionFromSecret(kubeconfig, `the kubeconfig of ${subject.label}`));
}

export async function openHub(session: Session, name: string, options: NamespaceOptions): Promise<Hub> {
  const subject = Subject.parse(name, options);
  const { host, resource } = await findResource(session, subject);
  if ((resource.spec?.type ?? resource.kind).toLowerCase() !== 'karmada') {
    throw new Error(`${subject.label} is not a hub. Make one with: planeyard create NAME --type karmada`);
  }
  const client = await planeClient(session, host, subject, await waitForReady(session, host, subject));
  return { label: subject.label, client, inHost: !runsElsewhere(resource) };
}

/** A plane of the host, or with `--context` any cluster, which then joins under the given name. */
export async function openMember(
  session: Session,
  name: string,
  hub: Hub,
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
  const { namespace = '', name: secret = '', inClusterKey = '' } = plane.status?.secretRef ?? {};
  const inside =
    hub.inHost && textOfSecret(await host.client.get<Secret>(secretRef(namespace, secret)))[inClusterKey];
  const own = inside ? connectionFromSecret(inside, `the kubeconfig of ${name}`).server : plane.status?.url;
  return { name, client: await planeClient(session, host, subject, plane), server: given ?? own ?? '' };
}
