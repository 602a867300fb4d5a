import { bodiesOf, entryNames, hasUsualNames } from './entries.ts';
import type { FileList } from './file-list.ts';
import { controlPlaneNameOf, hasKubeflexExtension, hostingContextOf } from './kubeflex.ts';
import { isMarked, markAsOwned, type Owner, ownerOf } from './ownership.ts';

// KubeFlex's CLI writes a plane's entries under the same names as we do, but without our mark.

/** Why entries without an owner's mark may be taken as that owner's all the same. */
export interface Claim {
  /** The plane's CA, in PEM. */
  ca?: string;
  /** The context of the plane's host. */
  hostContext?: string;
  /**
   * `planes` takes what either CLI wrote for a plane of this name on any host, and entries that no context uses.
   * `all` takes whatever has the names.
   */
  overwrite?: 'planes' | 'all';
}

function leadsToPlane(list: FileList, name: string, { plane }: Owner, { ca, hostContext }: Claim): boolean {
  const entry = list.find('contexts', name);
  if ((entry && !hasUsualNames(entry)) || bodiesOf(list, name).some(isMarked)) return false;
  const trusted = list.find('clusters', entryNames(name).clusters)?.cluster['certificate-authority-data'];
  if (trusted && Buffer.from(trusted, 'base64').toString() === ca) return true;
  // kflex names the plane but not its host, since it knows of one only.
  const isKflexHost = hostContext !== undefined && hostingContextOf(list) === hostContext;
  return isKflexHost && entry !== undefined && controlPlaneNameOf(entry.context) === plane;
}

function isLeftOver(list: FileList, name: string, { plane }: Owner): boolean {
  const entry = list.find('contexts', name);
  if (entry) return hasUsualNames(entry) && controlPlaneNameOf(entry.context) === plane;
  const { clusters, users } = entryNames(name);
  return !list.all('contexts').some(({ context }) => context.cluster === clusters || context.user === users);
}

/** Marks the entries that the claim covers: those of the context `name`, and those that kflex has renamed. */
export function takeOver(list: FileList, name: string, owner: Owner, claim: Claim): void {
  const labelled = list.all('contexts').filter(({ context }) => controlPlaneNameOf(context) === owner.plane);
  const taken = [name, ...labelled.map((entry) => entry.name)].filter((candidate) =>
    leadsToPlane(list, candidate, owner, claim),
  );
  if (claim.overwrite === 'all' || (claim.overwrite && isLeftOver(list, name, owner))) taken.push(name);
  for (const body of taken.flatMap((candidate) => bodiesOf(list, candidate))) markAsOwned(body, owner);
}

/** kflex drops other tools' extensions from a context that it records as the host. Its cluster and user keep ours. */
export function restoreMarks(list: FileList): FileList {
  for (const entry of list.all('contexts')) {
    if (isMarked(entry.context) || !hasKubeflexExtension(entry.context) || !hasUsualNames(entry)) continue;
    const owner = ownerOf(list.find('clusters', entry.context.cluster)?.cluster ?? {});
    if (owner) markAsOwned(entry.context, owner);
  }
  return list;
}
