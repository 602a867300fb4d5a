import { messageOf } from '../../base/errors.ts';
import { checkMemberName, joinKarmada, unjoinKarmada } from '../members/karmada.ts';
import { type MemberOptions, openHub, openMember } from '../members/member.ts';
import type { Session } from '../session.ts';

export async function join(
  session: Session,
  name: string,
  options: MemberOptions & { to: string },
): Promise<void> {
  checkMemberName(name);
  const hub = await openHub(session, options.to, options);
  await joinKarmada(session, hub, await openMember(session, name, hub, options));
  session.print(`${name} is a member of ${hub.label}, and ready.`);
}

export async function unjoin(
  session: Session,
  name: string,
  options: MemberOptions & { from?: string; to?: string; force?: boolean },
): Promise<void> {
  const hubName = options.from ?? options.to;
  if (hubName === undefined) throw new Error('Name the hub with --from HUB.');
  checkMemberName(name);
  const hub = await openHub(session, hubName, options);
  const member = options.force
    ? undefined
    : await openMember(session, name, hub, options).catch((error: unknown) => {
        throw new Error(
          `${messageOf(error)}\nName the member's cluster with --context, or add --force to leave it as it is.`,
          { cause: error },
        );
      });
  await unjoinKarmada(session, hub, name, member);
  session.print(`${name} has left ${hub.label}.`);
}
