import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { lockHolder } from '../../base/lock.ts';
import { canonicalPath, inodeOf, samePlace } from '../../base/paths.ts';
import { shellWord } from '../../base/shell.ts';
import { homeOfLaunch } from '../../runtime/processes/found-processes.ts';
import { recordFile } from '../../runtime/processes/launch.ts';
import { isWriterIn, type LogWriter, logWriters, writersIn } from '../../runtime/processes/log-writers.ts';
import { PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import { Ports } from '../../runtime/processes/ports.ts';
import { HostFolder } from './home.ts';

// A copy of a home has the original's keys, and its etcd's data names the original's ports: members of the two would
// take each other for peers. So a host lives in one folder at a time. Which one is told by its running processes,
// else by the claims on its ports, else by its own record.

export interface HomeLocation {
  /** The one spelling that all commands use, since a process is replaced when a path in its arguments changes. */
  path: string;
  /** Where it was moved from. Entries of a kubeconfig may still be marked with these. */
  formerPaths: string[];
  /** If this is a copy, the folder in which the host lives. */
  original?: string;
  /** What runs was started on other paths or other files, and must be started again. */
  moved: boolean;
}

/** Undefined if it is another user's, and closed to us. */
function holdsHost(home: string, id: string): boolean | undefined {
  try {
    statSync(join(new PlaneFolder(home, id).path, 'data'));
    return true;
  } catch (error) {
    return hasCode(error, 'EACCES') ? undefined : new HostFolder(home).hostId() === id;
  }
}

function homesRunning(here: string, id: string, writers: LogWriter[]): string[] {
  const live = writers.filter(({ deleted }) => !deleted);
  const runs = ({ home, folder }: LogWriter): boolean =>
    folder === 'host' ? new HostFolder(home).hostId() === id : folder.startsWith(`planes/${id}/`);
  return live.filter(runs).map((writer) => (isWriterIn(here, writer) ? here : writer.home));
}

/** It only reads, and never throws. */
export function locateHome(given: string): HomeLocation {
  const here = canonicalPath(given);
  const folder = new HostFolder(here);
  // With its state lost, any of its planes may be the host's.
  const known = folder.hostId();
  const found = (known ? [known] : PlaneFolder.ids(here)).map((id) => locateHost(folder, id));
  return found.find(({ original }) => original) ?? found[0] ?? { path: here, formerPaths: [], moved: false };
}

function locateHost(folder: HostFolder, id: string): HomeLocation {
  const here = folder.home;
  const isHere = (path: string): boolean => samePlace(path, here);
  const plane = new PlaneFolder(here, id);
  const record = folder.location.peek();
  const claimant = new Ports(plane.portsFile).claimant();
  const claimed = claimant && dirname(dirname(dirname(claimant)));
  // Release 0.1.0 kept no record.
  const launch = record ? undefined : recordFile(plane.runFolder('etcd-0')).peek()?.launch;
  const last = record?.path ?? (launch && homeOfLaunch(launch, id)) ?? claimed ?? here;
  const isSameFolder = record?.inode === inodeOf(folder.path);

  const writers = isSameFolder && claimed === last && isHere(last) ? [] : logWriters();
  const running = homesRunning(here, id, writers);
  // Release 0.1.0 never renewed a claim, so that of a copy which it ran still names the original.
  const recorded = record ? [claimed ?? [], last] : [last, claimed ?? []];
  const candidates = [...running.filter(isHere), ...running, ...recorded].flat();
  const living = candidates.find(
    (home) => isHere(home) || (holdsHost(home, id) ?? !record?.formerPaths.includes(home)),
  );
  if (living !== undefined && !isHere(living))
    return { path: here, formerPaths: [], original: living, moved: false };

  const isReplaced =
    record !== undefined && !isSameFolder && writersIn(here, writers).some((it) => it.deleted);
  const formerPaths = [...new Set([...(record?.formerPaths ?? []), last])].filter(
    (path) => !isHere(path) && (new HostFolder(path).hostId() ?? id) === id,
  );
  return { path: isHere(last) ? last : here, formerPaths, moved: isReplaced || !isHere(last) };
}

/** Records that the host lives here, in the home and in the claims on all its ports. */
export async function settleHome({ path, formerPaths }: HomeLocation): Promise<void> {
  const folder = new HostFolder(path);
  await folder.location.keep({ id: folder.hostId(), path, inode: inodeOf(folder.path), formerPaths });
  for (const plane of await PlaneFolder.all(path)) await new Ports(plane.portsFile).renewClaims();
}

function isInUse(home: string): boolean {
  return writersIn(home).some(({ folder }) => !folder.startsWith('forwards/'));
}

export function refusalOfCopy(path: string, original: string, runs = isInUse(original)): Error {
  const copy = `${path} is a copy of the home ${original}, with the same keys and ports, so only one of them can be used.`;
  return new Error(
    runs
      ? `${copy} The original is running. Before this copy can take its place, stop it with: PLANEYARD_HOME=${shellWord(original)} planeyard down`
      : `${copy} Set PLANEYARD_HOME to the original, or let this copy take its place with: planeyard up --take-over`,
  );
}

/** Makes a copy the host. The original is not written to, and counts as the copy from then on. */
export async function takeOverHome({ path, original }: HomeLocation): Promise<void> {
  if (original === undefined) return;
  // Another user's processes are not found, but the lock that was copied still names their daemon.
  if (isInUse(original) || (await lockHolder(new HostFolder(path).lock)))
    throw refusalOfCopy(path, original, true);
  await settleHome({ path, formerPaths: [original], moved: true });
}
