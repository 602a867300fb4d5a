import { type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const WRITABLE_BY_OTHERS = 0o022;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function nearestStat(path: string): Stats | undefined {
  return statOf(path) ?? (dirname(path) === path ? undefined : nearestStat(dirname(path)));
}

function ownerOf(home: string, { SUDO_UID }: NodeJS.ProcessEnv, user: number): number {
  // Ours tell best, since the home itself may be a volume that all can write to.
  const made = statOf(join(home, 'host')) ?? statOf(join(home, 'planes')) ?? statOf(join(home, 'forwards'));
  if (made) return made.uid;
  const folder = statOf(home);
  if (folder && !(folder.mode & WRITABLE_BY_OTHERS)) return folder.uid;
  // `sudo -E` keeps $HOME, so root would make the home where its user's is to be.
  const above = nearestStat(home)?.uid;
  return user === 0 && above !== undefined && String(above) === SUDO_UID ? above : user;
}

/** Root could write there, and would leave files that the owner cannot read. */
export function assertOwnHome(home: string, env: NodeJS.ProcessEnv): void {
  const user = process.geteuid?.();
  const owner = user === undefined ? undefined : ownerOf(home, env, user);
  if (owner === user) return;
  const name = (uid?: number): string => (uid === 0 ? 'root' : `user ${uid}`);
  const how = String(owner) === env.SUDO_UID ? 'without sudo' : `as ${name(owner)}`;
  throw new Error(
    `The home ${home} belongs to ${name(owner)}, and this command runs as ${name(user)}. Run it ${how}, or set PLANEYARD_HOME to another folder.`,
  );
}
