import { messageOf } from '../../base/errors.ts';
import { type Hub, openHub } from '../members/hub.ts';
import { checkMemberName, joinKarmada, unjoinKarmada } from '../members/karmada.ts';
import { type MemberOptions, openMember } from '../members/member.ts';
import { joinOcm, type OcmJoinOptions } from '../members/ocm/join.ts';
import { checkClusterName } from '../members/ocm/objects.ts';
import type { Session } from '../session.ts';

async function openHubFor(
  session: Session,
  member: string,
  name: string,
  options: MemberOptions,
): Promise<Hub> {
  checkClusterName(member);
  const hub = await openHub(session, name, options);
  if (hub.project === 'karmada') checkMemberName(member);
  return hub;
}

export async function join(
  session: Session,
  name: string,
  options: MemberOptions & OcmJoinOptions & { to: string },
): Promise<void> {
  const hub = await openHubFor(session, name, options.to, options);
  if (hub.project === 'karmada' && (options.mode ?? options.hubServer) !== undefined)
    throw new Error(`--mode and --hub-server apply only to an OCM hub, and ${hub.label} is Karmada's.`);
  const member = await openMember(session, name, hub, options);
  await (hub.project === 'karmada'
    ? joinKarmada(session, hub, member)
    : joinOcm(session, hub, member, options));
  session.print(`${name} is a member of ${hub.label}, and ready.`);
}

export async function unjoin(
  session: Session,
  name: string,
  options: MemberOptions & { from?: string; to?: string; force?: boolean },
): Promise<void> {
  const hubName = options.from ?? options.to;
  if (hubName === undefined) throw new Error('Name the hub with --from HUB.');
  const hub = await openHubFor(session, name, hubName, options);
  const member = options.force
    ? undefined
    : await openMember(session, name, hub, options).catch((error: unknown) => {
        throw new Error(
          `${messageOf(error)}\nName the member's cluster with --context, or add --force to leave it as it is.`,
          { cause: error },
        );
      });
  const leave =
    hub.project === 'karmada' ? unjoinKarmada : (await import('../members/ocm/unjoin.ts')).unjoinOcm;
  await leave(session, hub, name, member);
  session.print(`${name} has left ${hub.label}.`);
}
