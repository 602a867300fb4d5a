import type { Membership } from '../../apis/membership/membership-schema.ts';
import { CLAIMED, clusterNameOf, hubRefOf, MEMBERSHIP, typedAs } from '../../apis/membership/names.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { isApiError } from '../../kube/api-error.ts';
import { refOf } from '../../kube/objects.ts';
import type { Call } from '../call.ts';
import type { Host } from '../host.ts';
import { readyMessageOf, type Resource } from '../subject.ts';

/** One member of one hub, as its Membership has it. */
export interface Tie {
  membership: string;
  /** As a command takes it. */
  hub: string;
  /** Its name in the hub. */
  member: string;
  /** Unset for a cluster that is no plane of the host. */
  plane?: string;
  ready: boolean;
  /** Why it is not ready. */
  message?: string;
}

type OtherSide = Pick<Tie, 'membership' | 'ready' | 'message'> & { name: string };

/** The fields `hubs` and `members` of `list -o json`. Each is unset if there is none. */
export interface Fleet {
  hubs?: OtherSide[];
  members?: OtherSide[];
}

/** Undefined where the host has no such kind, or the user may not see it. */
export async function listMemberships({ signal }: Call, { client }: Host): Promise<Membership[] | undefined> {
  if (!(await client.discovery.serves(MEMBERSHIP, { signal }))) return undefined;
  return client
    .list<Membership>(MEMBERSHIP, { signal })
    .catch((error: unknown) => (isApiError(error, 403) ? undefined : Promise.reject(error)));
}

export async function listTies(call: Call, host: Host): Promise<Tie[]> {
  return ((await listMemberships(call, host)) ?? []).flatMap((it) => {
    const [member, ready] = [clusterNameOf(it), isReady(it)];
    if (member === undefined || currentCondition(it, 'Ready')?.reason === CLAIMED) return [];
    const message = ready ? undefined : readyMessageOf(it);
    return {
      membership: it.metadata.name,
      hub: typedAs(hubRefOf(it.spec)),
      member,
      plane: it.spec.member.name,
      ready,
      message,
    };
  });
}

export function fleetOf(resource: Resource, ties: Tie[]): Fleet {
  const own = typedAs(refOf(resource));
  const others = (side: 'hub' | 'member', chosen: Tie[]): OtherSide[] | undefined =>
    chosen.length > 0
      ? chosen.map((it) => ({
          name: it[side],
          ready: it.ready,
          membership: it.membership,
          message: it.message,
        }))
      : undefined;
  return {
    hubs: others(
      'hub',
      ties.filter(({ plane }) => plane === own),
    ),
    members: others(
      'member',
      ties.filter(({ hub }) => hub === own),
    ),
  };
}
