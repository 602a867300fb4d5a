import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { sameJson } from '../../base/digest.ts';
import { inodeOf, samePlace } from '../../base/paths.ts';
import { identify, leadsSession, type ProcessIdentity } from '../../base/process-identity.ts';

// All that we start in the background leads a session, and has a log in its home for its standard output. The system
// knows where that file is now. So a process is found when its record is lost, and a copied record claims nothing.

export interface LogWriter {
  process: ProcessIdentity;
  home: string;
  /** Of the log, within the home: `host`, `planes/<id>/run/etcd-0`. */
  folder: string;
  /** The log has been deleted, and this is where it was. */
  deleted: boolean;
}

interface Output {
  pid: number;
  path: string;
  deleted: boolean;
}

const LOG =
  /^(.*)\/(host|forwards\/[0-9a-f]{16}|planes\/[0-9a-f]{16}\/(?:run|trials\/[^/]+)\/[^/]+)\/output\.log$/;

function outputOnLinux(pid: number): Output | undefined {
  const descriptor = `/proc/${pid}/fd/1`;
  try {
    const target = readlinkSync(descriptor);
    const path = target.replace(/ \(deleted\)$/, '');
    if (!LOG.test(path) || !leadsSession(pid)) return undefined;
    const deleted = path !== target;
    // In a container, the same path is another file.
    const isOurPath = deleted
      ? readlinkSync(`/proc/${pid}/ns/mnt`) === readlinkSync('/proc/self/ns/mnt')
      : inodeOf(descriptor) === inodeOf(path);
    return isOurPath ? { pid, path, deleted } : undefined;
  } catch {
    // It has ended, or is another user's.
    return undefined;
  }
}

function outputsOnLinux(): Output[] {
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .flatMap((pid) => outputOnLinux(pid) ?? []);
}

/** Without lsof none is found, and the records alone count. It shows the process group, which a session's leader leads too. */
function outputsByLsof(): Output[] {
  const env = { PATH: '/usr/sbin:/usr/bin:/bin', LC_ALL: 'en_US.UTF-8' };
  const args = ['-nPw', '-a', '-d', '1', '-u', String(process.geteuid?.()), '-F', 'pgfn'];
  const { error, stdout } = spawnSync('lsof', args, { encoding: 'utf8', env });
  return [...(error ? '' : stdout).matchAll(/^p(\d+)\ng\1\nf1\nn(.*?)( \(deleted\))?$/gm)].map(
    ([, pid, path = '', mark]) => ({
      pid: Number(pid),
      path,
      deleted: mark !== undefined || !existsSync(path),
    }),
  );
}

/** Of every home on this machine that we may look at. */
export function logWriters(platform = process.platform): LogWriter[] {
  return (platform === 'linux' ? outputsOnLinux() : outputsByLsof()).flatMap(({ pid, path, deleted }) => {
    const [, home, folder] = LOG.exec(path) ?? [];
    const identity = home !== undefined && pid !== process.pid && identify(pid);
    return identity && folder ? [{ process: identity, home, folder, deleted }] : [];
  });
}

/** A home's `planes` may be a link to another disk, and the system shows where that leads. */
export function isWriterIn(home: string, writer: LogWriter): boolean {
  const [top = ''] = writer.folder.split('/');
  return samePlace(writer.home, home) || samePlace(join(writer.home, top), join(home, top));
}

export function writersIn(home: string, writers = logWriters()): LogWriter[] {
  return writers.filter((writer) => isWriterIn(home, writer));
}

/** Whether a record or a lock in this home names a process that serves another, as one that was copied does. */
export function servesAnotherHome(identity: ProcessIdentity, home: string, writers = logWriters()): boolean {
  return writers.some((it) => sameJson(it.process, identity) && !it.deleted && !isWriterIn(home, it));
}
