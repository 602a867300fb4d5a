import { CLUSTER_MANAGER, type Deployed, kubeconfigOf } from '../../apis/ocm/names.ts';
import { fromOutside } from '../../apis/ocm/reach.ts';
import type { KubeClient } from '../../kube/client.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import { describeRef, type KubeObject } from '../../kube/objects.ts';
import { type Secret, secretRef, textOfSecret } from '../../kube/secrets.ts';
import { MANAGED_CLUSTER } from '../../plane/features/ocm/kinds.ts';
import type { Call } from '../call.ts';
import { clientOf, type Host } from '../host.ts';
import { runsElsewhere, typeOf } from '../kinds.ts';
import { findResource, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { waitForReady } from '../wait.ts';
import { planeClient } from './member.ts';

export interface Hub {
  subject: Subject;
  project: 'karmada' | 'ocm';
  client: KubeClient;
  host: Host;
  resource: Resource;
  /** Whether its components run in the host, beside the other planes. */
  inHost: boolean;
}

export const isKarmada = (resource: Resource): boolean => typeOf(resource) === 'karmada';

/** The ClusterManager that makes a plane a hub, as a hook's does. */
export async function managerOf({ client }: Host, plane: Resource): Promise<KubeObject | undefined> {
  const own = plane.status?.secretRef;
  if (!own || !(await client.discovery.serves(CLUSTER_MANAGER))) return undefined;
  return (await client.list<KubeObject & Deployed>(CLUSTER_MANAGER)).find((manager) => {
    const source = kubeconfigOf(manager);
    return source?.namespace === own.namespace && source.name === own.name;
  });
}

export async function hubClient(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<KubeClient> {
  if (resource.kind !== CLUSTER_MANAGER.kind) return planeClient(call, host, subject, resource);
  const source = kubeconfigOf(resource as Deployed);
  if (!source) return host.client;
  const ref = secretRef(source.namespace, source.name);
  const texts = textOfSecret(await host.client.get<Secret>(ref));
  const origin = `key "${source.key}" of ${describeRef(ref)}`;
  const connection = connectionFromSecret(texts[source.key] ?? '', origin, texts);
  return clientOf(call, host.local ? connection : fromOutside(host.client, connection));
}

/** A Karmada, a ClusterManager, or any plane that has been made an OCM hub. */
export async function openHub(call: Call, name: string, options: NamespaceOptions): Promise<Hub> {
  const subject = Subject.parse(name, options);
  const notAHub = new Error(
    `${subject.label} is not a hub. Make one with: planeyard create NAME --type karmada, or --type ocm`,
  );
  const { host, resource: found } = await findResource(call, subject);
  if (!subject.kind.plane && found.kind !== CLUSTER_MANAGER.kind) throw notAHub;
  const resource = await waitForReady(call, host, subject);
  // A plane is Ready before the objects of its hooks are.
  const manager =
    isKarmada(resource) || resource.spec?.type === 'ocm' ? undefined : await managerOf(host, resource);
  if (manager) await waitForReady(call, host, Subject.parse(`clustermanager/${manager.metadata.name}`, {}));
  const client = await hubClient(call, host, subject, resource);
  const project = isKarmada(resource) ? 'karmada' : 'ocm';
  if (project === 'ocm' && !(await client.discovery.serves(MANAGED_CLUSTER))) throw notAHub;
  return { subject, project, client, host, resource, inHost: !runsElsewhere(resource) };
}
