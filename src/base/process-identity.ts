import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode } from './errors.ts';

/** A process id is reused; together with the moment the process began, it names one process for good. */
export interface ProcessIdentity {
  pid: number;
  began: string;
}

/** The fields of proc_pid_stat(5) from the third on. The name before them may hold spaces and brackets. */
function statOnLinux(pid: number): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES')) return undefined;
    throw error;
  }
}

/** On Linux only. */
export function leadsSession(pid: number): boolean {
  return Number(statOnLinux(pid)?.[3]) === pid;
}

function beganOnLinux(pid: number): string | undefined {
  const fields = statOnLinux(pid);
  if (!fields) return undefined;
  const [state, threads, startTicks] = [fields[0], fields[17], fields[19]];
  // A zombie's ports and locks are free only once its last thread has gone.
  if ((state === 'Z' || state === 'X') && Number(threads) <= 1) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${startTicks}`;
}

function beganByPs(pid: number): string | undefined {
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  const args = ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)];
  const { stdout, error, signal: ending } = spawnSync('ps', args, { encoding: 'utf8', env });
  // Ctrl-C ends ps too. Taking its silence for the end of the process would break a live one's lock.
  if (ending === 'SIGINT') return beganByPs(pid);
  if (error || ending) throw new Error(`ps could not look for process ${pid}: ${error?.message ?? ending}`);
  const [state, ...date] = stdout.trim().split(/\s+/);
  return !state || state.startsWith('Z') ? undefined : date.join(' ');
}

export function identify(pid: number): ProcessIdentity | undefined {
  const began = process.platform === 'linux' ? beganOnLinux(pid) : beganByPs(pid);
  return began === undefined ? undefined : { pid, began };
}

/** For one that was read from a file. */
export function isIdentity(value: Partial<ProcessIdentity> | undefined): boolean {
  return Number.isInteger(value?.pid) && typeof value?.began === 'string';
}

export function isRunning(identity: ProcessIdentity): boolean {
  return identify(identity.pid)?.began === identity.began;
}

function signal(identity: ProcessIdentity, name: NodeJS.Signals): void {
  try {
    if (isRunning(identity)) process.kill(identity.pid, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}

/** Asks a process to stop, kills it after the grace period, and returns once it has gone. */
export async function terminate(identity: ProcessIdentity, graceMs: number): Promise<void> {
  const deadline = Date.now() + graceMs;
  signal(identity, 'SIGTERM');
  // Only a parent is told of an exit, and this process may be an adopted one.
  for (let pauseMs = 2; isRunning(identity); pauseMs = Math.min(pauseMs + 1, 15)) {
    if (Date.now() >= deadline) signal(identity, 'SIGKILL');
    await delay(pauseMs);
  }
}
