import type { Klusterlet } from '../../../apis/ocm/klusterlet-schema.ts';
import { KLUSTERLET } from '../../../apis/ocm/names.ts';
import { isApiError } from '../../../kube/api-error.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { KubeObject, Manifest, ObjectRef } from '../../../kube/objects.ts';
import { binding, clusterRole } from '../../../kube/rbac.ts';
import { MADE_ANNOTATION } from '../../../plane/features/ocm/kinds.ts';
import { accountWithToken, idOf } from '../common.ts';
import type { Hub } from '../hub.ts';
import type { Member } from '../member.ts';

// What `join` makes, and `unjoin` finds again.

/** On a Klusterlet: the id of the hub that it was made for. */
export const HUB_LABEL = 'planeyard.dev/hub';
/** On a ManagedCluster: which cluster it stands for. */
export const MEMBER_ANNOTATION = 'planeyard.dev/member';

export const namespaceRef = (name: string): ObjectRef => ({ apiVersion: 'v1', kind: 'Namespace', name });

export function checkClusterName(name: string): void {
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) {
    throw new Error(
      `"${name}" cannot be a member's name, which is 1 to 63 lower-case letters, digits and dashes, with no dash at either end.`,
    );
  }
}

/** A plane goes by its id, since a clone has the `kube-system` of its original. */
export async function memberIdOf(member: Member): Promise<string | undefined> {
  return member.plane?.status?.id ?? idOf(member);
}

export function isRecordOf(cluster: KubeObject, id: string | undefined): boolean {
  return cluster.metadata.annotations?.[MEMBER_ANNOTATION] === id;
}

/** The one that `join` made in this cluster, for this member of this hub. */
export async function findKlusterlet(
  client: KubeClient,
  hub: Hub,
  name: string,
): Promise<Klusterlet | undefined> {
  if (!(await client.discovery.serves(KLUSTERLET))) return undefined;
  const labelSelector = `${HUB_LABEL}=${hub.resource.status?.id}`;
  return (await client.list<Klusterlet>(KLUSTERLET, { labelSelector })).find(
    ({ spec }) => spec?.clusterName === name,
  );
}

/** One that is there already is not marked as ours, and so is never deleted. */
export async function provideNamespace(client: KubeClient, name: string): Promise<void> {
  const metadata = { name, annotations: { [MADE_ANNOTATION]: 'true' } };
  await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata }).catch((error: unknown) => {
    if (!isApiError(error, 409)) throw error;
  });
}

/** In a member that is not a plane: the account through which the host's operator installs Detached agents. */
export function adminAccess(hub: Hub): { account: [Manifest, Manifest]; rights: Manifest } {
  const metadata = { namespace: 'kube-system', name: `planeyard-klusterlet-${hub.resource.status?.id}` };
  return {
    account: accountWithToken(metadata),
    rights: binding(metadata.name, clusterRole('cluster-admin', []), { kind: 'ServiceAccount', ...metadata }),
  };
}
