import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sameJson } from '../../base/digest.ts';
import { DamagedFileError, listFolder, unlessMissing, type VersionedFile } from '../../base/files.ts';
import type { PartState } from '../../engine/part-state.ts';
import { PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import type { HostFolder } from './home.ts';

// Three things of the host's cannot be made again: its state, its root keys and its etcd's data.
// A new host in their place would come up empty, and leave every plane's data without its keys.

/** The planes' backups are then the only way to their data, and a purge would delete those too. */
function startAnew({ home }: HostFolder): string {
  const backups = join(home, 'backups');
  return existsSync(backups)
    ? `move ${backups} out of the home, to restore each plane from it later, and then delete all planes with: planeyard down --purge`
    : 'delete all planes and their data with: planeyard down --purge';
}

function refusal(folder: HostFolder, path: string): string {
  const spare = folder.spare();
  const wayBack =
    spare?.state.peek() && spare.roots.peek()
      ? "Put back the spare copy that is kept beside the host's data with: planeyard up --restore-state"
      : `Put it back from a copy of the home, or ${startAnew(folder)}`;
  return `${path} is ${existsSync(path) ? 'damaged' : 'gone'}, and the host is not started anew without it. ${wayBack}`;
}

/** Whether a host has lived here, whatever is left of it. */
export async function hasHadHost(folder: HostFolder): Promise<boolean> {
  const planes = await PlaneFolder.all(folder.home);
  return (
    existsSync(folder.state.path) ||
    (await listFolder(folder.objects)).length > 0 ||
    planes.some(({ path }) => existsSync(join(path, 'data')))
  );
}

export async function assertStateIsKept(folder: HostFolder): Promise<void> {
  const state = await folder.state.read().catch((error: unknown) => {
    if (!(error instanceof DamagedFileError)) throw error;
  });
  if (!state && (await hasHadHost(folder))) throw new Error(refusal(folder, folder.state.path));
}

/** The blueprint's own words are for a plane, which has a Secret to restore and a host to be restored by. */
export function explainLoss(folder: HostFolder, part: PartState): PartState {
  if (part.reason?.startsWith('Roots')) return { ...part, message: refusal(folder, folder.roots.path) };
  const id = part.reason === 'DataMissing' && folder.hostId();
  if (!id) return part;
  const data = join(new PlaneFolder(folder.home, id).path, 'data');
  const message = `its data in ${data} is gone or was replaced. It holds every plane's keys, so the host is not started empty. Put it back from a copy of the home, or ${startAnew(folder)}`;
  return { ...part, message };
}

/** For a host that works. A file that is lost meanwhile leaves its spare as it is. */
export async function keepSpare(folder: HostFolder): Promise<void> {
  const [spare, state, roots] = [folder.spare(), folder.state.peek(), folder.roots.peek()];
  if (spare && state && roots) await Promise.all([spare.state.keep(state), spare.roots.keep(roots)]);
}

/** What it replaces stays beside it, as `*.damaged`. */
export async function restoreFromSpare(folder: HostFolder): Promise<void> {
  const spare = folder.spare();
  const [state, roots] = [await spare?.state.read(), await spare?.roots.read()];
  if (!state || !roots) throw new Error(`${folder.home} has no spare copy of its host's state to restore.`);
  const putBack = async <T extends object>(file: VersionedFile<T>, content: T): Promise<void> => {
    await unlessMissing(copyFile(file.path, `${file.path}.damaged`));
    await file.write(content);
  };
  if (!sameJson(folder.roots.peek(), roots)) await putBack(folder.roots, roots);
  // One that can be read may be newer than its spare.
  if (!folder.state.peek()) await putBack(folder.state, state);
}
