import { lstat, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import type { Release } from '../../base/lock.ts';
import { identify, isRunning, type ProcessIdentity } from '../../base/process-identity.ts';

// kubectl locks a kubeconfig by creating an empty `<path>.lock`, and fails if anything has that name.
// Ours is a link whose target names the holder, so that the lock and its holder appear in one step.

const MARK = 'planeyard-lock-v1';

/** An edit takes milliseconds. A holder that we know to be alive gets longer than one that we cannot see. */
const PATIENCE_MS = { known: 60_000, unknown: 10_000 };

/** Undefined when the lock is gone, another program's, or taken on another machine. */
async function holderOf(lock: string): Promise<ProcessIdentity | undefined> {
  const target = await readlink(lock).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT', 'EINVAL')) return '';
    throw error;
  });
  const [mark, machine, pid, began = ''] = target.split('@');
  return mark === MARK && machine === hostname() ? { pid: Number(pid), began } : undefined;
}

async function tryCreate(lock: string): Promise<boolean> {
  try {
    await symlink([MARK, hostname(), process.pid, identify(process.pid)?.began].join('@'), lock).catch(
      // Some shared folders, such as Windows's and VirtualBox's, have no links. There it is a file, as kubectl's is.
      (error: unknown) =>
        hasCode(error, 'EEXIST') ? Promise.reject(error) : writeFile(lock, '', { flag: 'wx' }),
    );
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

/** Under a lock of its own, or a slow contender could remove the lock that a quick one has just taken. */
async function removeAbandoned(lock: string, dead: ProcessIdentity, signal?: AbortSignal): Promise<void> {
  const release = await lockKubeconfig(lock, signal);
  try {
    const holder = await holderOf(lock);
    if (holder?.pid === dead.pid && holder.began === dead.began) await rm(lock, { force: true });
  } finally {
    await release();
  }
}

function stuck(file: string, holder?: ProcessIdentity): Error {
  return new Error(
    holder
      ? `${file} is locked by planeyard (process ${holder.pid}), which seems stuck or suspended. Resume or end that process.`
      : `${file} is locked by another program. If no kubectl is changing it, delete ${file}.lock and try again.`,
  );
}

/** Waits for a live holder, and takes over from a planeyard that was killed. */
export async function lockKubeconfig(file: string, signal?: AbortSignal): Promise<Release> {
  const lock = `${file}.lock`;
  let seen = { madeAt: NaN, since: NaN };
  while (!(await tryCreate(lock))) {
    const holder = await holderOf(lock);
    if (holder && !isRunning(holder)) {
      await removeAbandoned(lock, holder, signal);
      continue;
    }
    const madeAt = (await unlessMissing(lstat(lock)))?.mtimeMs;
    if (madeAt === undefined) continue;
    // A file server's clock may be ahead of ours.
    if (madeAt !== seen.madeAt) seen = { madeAt, since: Math.min(madeAt, Date.now()) };
    if (Date.now() - seen.since > PATIENCE_MS[holder ? 'known' : 'unknown']) throw stuck(file, holder);
    await delay(20, undefined, { signal });
  }
  return () => rm(lock, { force: true });
}
