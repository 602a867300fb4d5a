import { CLUSTER_MANAGER } from '../../apis/ocm/names.ts';
import { messageOf } from '../../base/errors.ts';
import { conditionOf } from '../../kube/conditions.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { CLUSTER } from '../../plane/features/karmada/kinds.ts';
import { AVAILABLE, MANAGED_CLUSTER } from '../../plane/features/ocm/kinds.ts';
import type { Call } from '../call.ts';
import type { Host } from '../host.ts';
import type { Resource, Subject } from '../subject.ts';
import { hubClient, isKarmada, managerOf } from './hub.ts';
import type { Fleet } from './ties.ts';

const PATIENCE_MS = 5000;

export interface MemberSummary {
  name: string;
  ready: boolean;
  version?: string;
  /** Why it is not ready. */
  message?: string;
}

type Registered = KubeObject & { status?: { kubernetesVersion?: string; version?: { kubernetes?: string } } };

async function isOcmHub(host: Host, resource: Resource): Promise<boolean> {
  if (resource.kind === CLUSTER_MANAGER.kind || resource.spec?.type === 'ocm') return true;
  return (await managerOf(host, resource)) !== undefined;
}

/** Undefined for what is not a hub, and for a hub that cannot be asked now. */
export async function membersOf(
  call: Call,
  host: Host,
  subject: Subject,
  resource: Resource,
): Promise<MemberSummary[] | undefined> {
  const answers = resource.status?.parts?.some(
    ({ name, state }) => ['api', 'hub-cluster'].includes(name) && state === 'Ready',
  );
  const [kind, ready] = isKarmada(resource) ? [CLUSTER, 'Ready'] : [MANAGED_CLUSTER, AVAILABLE];
  try {
    if (!answers || !(isKarmada(resource) || (await isOcmHub(host, resource)))) return undefined;
    const client = await hubClient(call, host, subject, resource);
    const members = await client.list<Registered>(kind, { timeoutMs: PATIENCE_MS, signal: call.signal });
    return members.map((member) => {
      const { status, message = 'it has not reported yet' } = conditionOf(member, ready) ?? {};
      return {
        name: member.metadata.name,
        ready: status === 'True',
        version: member.status?.kubernetesVersion ?? member.status?.version?.kubernetes,
        message: status === 'True' ? undefined : message,
      };
    });
  } catch (error) {
    call.note(`warning: the members of ${subject.label} cannot be listed: ${messageOf(error)}`);
    return undefined;
  }
}

/** A Membership knows more than the hub, which calls a member Ready as long as that answers, and knows none that has not joined. */
export function withMemberships(
  registered: MemberSummary[] | undefined,
  wanted: Fleet['members'],
): MemberSummary[] | undefined {
  if (!wanted) return registered;
  const byName = new Map(registered?.map((it) => [it.name, it]));
  for (const { name, ready, message } of wanted)
    if (!ready || !byName.has(name)) byName.set(name, { ...byName.get(name), name, ready, message });
  return [...byName.values()];
}
