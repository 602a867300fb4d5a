import { createToken, listTokens, revokeToken } from '../../use-cases/tokens.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import type { Session } from '../session.ts';

interface TokenFlags extends OutputOptions {
  ttl?: string;
  list?: boolean;
  revoke?: string;
}

export async function run(
  session: Session,
  name: string,
  { ttl, list, revoke, output }: TokenFlags,
): Promise<void> {
  if (revoke !== undefined)
    return session.print(
      `Token ${await revokeToken(session, name, revoke)} is revoked. Nodes that have joined with it stay.`,
    );
  if (list) {
    const tokens = await listTokens(session, name);
    if (output) return session.print(asData(tokens, output));
    if (tokens.length === 0)
      return session.note(`${name} has no token. Make one with: planeyard token ${name}`);
    const rows = tokens.map(({ id, expires = 'never', description = '' }) => [id, expires, description]);
    return session.print(table([['ID', 'EXPIRES', 'DESCRIPTION'], ...rows]));
  }
  const invitation = await createToken(session, name, ttl);
  if (output) return session.print(asData(invitation, output));
  session.note(`Run this as root on each machine, before ${invitation.expires}:`);
  session.print(invitation.command);
}
