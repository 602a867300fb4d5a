import { readlink, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from './errors.ts';
import { listFolder, makePrivateFolder, unlessMissing } from './files.ts';
import { identify, isRunning, type ProcessIdentity } from './process-identity.ts';

// A lock is a folder of numbered links, and the highest names the holder. Taking over from a dead holder
// creates the next number, which only one contender can do. Removing a stale lock file has no such guarantee.

export type Release = () => Promise<void>;

const FREE = 'free';

async function turns(folder: string): Promise<number[]> {
  return (await listFolder(folder)).filter((name) => /^[1-9]\d{0,14}$/.test(name)).map(Number);
}

async function latestTurn(folder: string): Promise<{ turn: number; holder?: ProcessIdentity }> {
  const turn = Math.max(0, ...(await turns(folder)));
  if (turn === 0) return { turn };
  const text = await unlessMissing(readlink(join(folder, String(turn)))).catch((error: unknown) => {
    // An archive or a sync tool has made a plain file of the link.
    if (hasCode(error, 'EINVAL')) return FREE;
    throw error;
  });
  if (text === undefined) return latestTurn(folder);
  if (text === FREE) return { turn };
  const [pid, began = ''] = text.split('@');
  const holder = { pid: Number(pid), began };
  return isRunning(holder) ? { turn, holder } : { turn };
}

export async function lockHolder(folder: string): Promise<ProcessIdentity | undefined> {
  return (await latestTurn(folder)).holder;
}

/** Takes the lock unless a live process holds it. A holder that dies frees it. */
export async function tryLock(folder: string): Promise<Release | undefined> {
  await makePrivateFolder(folder);
  const { turn, holder } = await latestTurn(folder);
  if (holder) return undefined;
  const mine = turn + 1;
  try {
    await symlink(`${process.pid}@${identify(process.pid)?.began}`, join(folder, String(mine)));
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return tryLock(folder);
    throw error;
  }
  const all = await turns(folder);
  // We stalled for so long that our number was used and tidied away.
  if (all.some((other) => other > mine)) return tryLock(folder);
  await Promise.all(
    all.filter((old) => old < mine).map((old) => rm(join(folder, String(old)), { force: true })),
  );
  return async () => {
    await unlessMissing(symlink(FREE, join(folder, String(mine + 1))));
  };
}

export async function withLock<T>(folder: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let release = await tryLock(folder);
  while (!release) {
    await delay(25, undefined, { signal });
    release = await tryLock(folder);
  }
  try {
    return await work();
  } finally {
    await release();
  }
}
