import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { LATEST } from '../../backup/catalog.ts';
import { EXTENSION, parseName } from '../../backup/retention.ts';
import { messageOf } from '../../base/errors.ts';
import type { Call } from '../call.ts';
import { type Backups, backupsOf, type ListedBackup, type ListOptions } from './list.ts';

/** A location that this machine reads, or a backup that the operator has to. */
export type Chosen = { from: string } | { forOperator: ListedBackup };

/** What `--from` stands for. A bare word is a file in the current folder, a listed name or `latest`. */
export async function chooseBackup(
  call: Call,
  name: string,
  options: ListOptions & { from: string },
): Promise<Chosen> {
  const { from } = options;
  if (from.includes('/') && options.in !== undefined)
    throw new Error('--in goes with latest or a listed name. Leave it out for a path or a URL.');
  const file = options.in === undefined ? await stat(from).catch(() => undefined) : undefined;
  const isFile = file !== undefined && !file.isDirectory();
  const mayBeListed =
    !from.includes('/') && (from === LATEST || from.endsWith(EXTENSION) || options.in !== undefined);
  if (!mayBeListed) return { from };
  if (isFile && from !== LATEST) {
    call.note(`Reading the file ${resolve(from)}.`);
    return { from };
  }

  const listing = await backupsOf(call, name, options).catch((cause: unknown) => {
    if (from === LATEST && !isFile) throw cause;
    const here = isFile
      ? `For the file in this folder, write --from ./${from}.`
      : `${resolve(from)} does not exist.`;
    throw new Error(`${here} ${messageOf(cause)}`, { cause });
  });
  const backup = listing.backups.find((listed) => (from === LATEST ? listed.latest : listed.name === from));
  if (isFile && !backup) return { from };
  if (!backup) throw notListed(listing, options);
  if (isFile) {
    throw new Error(
      `"${LATEST}" is both a file in this folder and the newest backup of ${listing.label}. Write --from ./${LATEST} for the file, or --from ${backup.name} for the backup.`,
    );
  }
  if (from === LATEST && listing.outdated)
    throw new Error(
      `Which backup is the latest is not known. ${listing.outdated} Its newest is --from ${backup.name}`,
    );
  const ids = new Set(listing.backups.flatMap((listed) => parseName(listed.name)?.id ?? []));
  if (from === LATEST && options.in !== undefined && ids.size > 1)
    throw new Error(
      `${listing.location} has backups of ${ids.size} planes named ${listing.label}, so "${LATEST}" is ambiguous. The newest is --from ${backup.name}`,
    );
  if (from === LATEST) call.note(`The latest backup of ${listing.label} is ${backup.location}.`);
  return listing.throughOperator ? { forOperator: backup } : { from: backup.location };
}

function notListed({ label, location, backups }: Backups, options: ListOptions & { from: string }): Error {
  const { from, namespace, in: place } = options;
  const flags = (namespace ? ` -n ${namespace}` : '') + (place ? ` --in ${place}` : '');
  const lack =
    from === LATEST
      ? `There is no backup of ${label} in ${location} that "${LATEST}" could stand for.`
      : `${from} does not exist${place ? '' : ' in this folder, nor'} among the backups of ${label} in ${location}.`;
  return new Error(
    backups.length > 0 ? `${lack} See what there is with: planeyard backups ${label}${flags}` : lack,
  );
}
