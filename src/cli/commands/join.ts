import { join, type JoinOptions, unjoin, type UnjoinOptions } from '../../use-cases/members/membership.ts';
import type { Session } from '../session.ts';

export async function runJoin(session: Session, name: string, options: JoinOptions): Promise<void> {
  session.print(`${name} is a member of ${await join(session, name, options)}, and ready.`);
}

export async function runUnjoin(
  session: Session,
  name: string,
  flags: Partial<UnjoinOptions> & { to?: string },
): Promise<void> {
  const from = flags.from ?? flags.to;
  if (from === undefined) throw new Error('Name the hub with --from HUB.');
  session.print(`${name} has left ${await unjoin(session, name, { ...flags, from })}.`);
}
