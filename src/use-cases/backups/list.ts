import { join } from 'node:path';
import { latestOf, type Listed, listBackups, ownFolder } from '../../backup/catalog.ts';
import { isS3, within } from '../../backup/storage.ts';
import { messageOf } from '../../base/errors.ts';
import { isApiError } from '../../kube/api-error.ts';
import { until } from '../../kube/until.ts';
import {
  type BackupList,
  LIST_ANNOTATION,
  LIST_PART,
  LIST_PATIENCE_MS,
} from '../../plane/operations/backups/listing.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import type { Call } from '../call.ts';
import { chooseHost, type Host, localControl, openExistingHost } from '../host.ts';
import { runsElsewhere } from '../kinds.ts';
import { type Labelled, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { checkName } from './new-plane.ts';
import { type LocationOptions, openLocation } from './options.ts';

export interface ListOptions extends NamespaceOptions, LocationOptions {
  /** A folder or an S3 prefix to look in, with no word to the host. */
  in?: string;
}

export interface ListedBackup extends Listed {
  location: string;
  /** Of Kubernetes. */
  version?: string;
  /** It is the one that `latest` stands for. */
  latest: boolean;
}

export interface Backups extends Labelled {
  location: string;
  /** Newest first. */
  backups: ListedBackup[];
  /** They are where the operator runs, or take its credentials. */
  throughOperator: boolean;
  /** Set if the operator did not answer, and the list is an earlier one. */
  outdated?: string;
}

type Found = Pick<Backups, 'location' | 'outdated'> & { items: Listed[]; throughOperator?: boolean };
type Plane = Resource & StoredPlane & { status?: { backupList?: BackupList } };

/** An answer that comes later than the operator's own patience is that of a long list. */
const ANSWER_MS = LIST_PATIENCE_MS + 10_000;

export async function backupsOf(call: Call, name: string, options: ListOptions): Promise<Backups> {
  const subject = Subject.parse(name, options);
  const { label, kind } = subject;
  if (!kind.plane) throw new Error(`${label} is a ${kind.kind} and not a plane, so it has no backups.`);
  checkName(subject);
  if (options.in === undefined && (options.s3Endpoint ?? options.s3Region))
    throw new Error(
      "--s3-endpoint and --s3-region go with an s3:// URL. Without one, the plane's spec.backup applies.",
    );
  const {
    items,
    throughOperator = false,
    ...found
  } = options.in === undefined
    ? await inOwnLocation(call, subject)
    : await readHere(call, subject, options.in, { options });
  const latest = latestOf(items);
  const backups = items.map((item) => ({
    ...item,
    version: item.versions?.kubernetes,
    location: within(found.location, item.name),
    latest: item === latest,
  }));
  return { ...found, label, backups, throughOperator };
}

async function readHere(
  call: Call,
  { ref, label }: Subject,
  place: string,
  { id, isOwnFolder, options = {} }: { id?: string; isOwnFolder?: boolean; options?: LocationOptions },
): Promise<Found> {
  const { storage, location } = await openLocation(call, place, options);
  const items = await listBackups(storage, location, { ...ref, id }, { isOwnFolder }).catch(
    (cause: unknown) => {
      throw new Error(`The backups of ${label} in ${location} cannot be listed: ${messageOf(cause)}`, {
        cause,
      });
    },
  );
  return { location, items };
}

async function inOwnLocation(call: Call, subject: Subject): Promise<Found> {
  const isLocal = (await chooseHost(call)) === undefined;
  const host = await openExistingHost(call).catch((error: unknown) => {
    // Its backups are wanted most when a host does not start.
    if (!isLocal || call.signal.aborted) throw error;
    call.note(`warning: only the host's own folder is read. ${messageOf(error)}`);
    return undefined;
  });
  const plane = await host?.client.get<Plane>(subject.ref, { signal: call.signal });
  const [to, id] = [plane?.spec?.backup?.to, plane?.status?.id];
  if (host && !host.local && !plane) {
    const { message } = await subject.notFound(call, host);
    throw new Error(
      `${message}\nFor the backups of a deleted plane, name their folder or bucket with --in. If only the operator can reach them, apply the plane's manifest with spec.restore.from set to latest.`,
    );
  }
  if (host && plane && (!host.local || isS3(to ?? '') || runsElsewhere(plane)))
    return askOperator(call, host, subject, plane);
  if (to !== undefined) return readHere(call, subject, to, { id });
  const setup =
    host?.local?.setup ??
    (
      await localControl(call)
        .folder.status.read()
        .catch(() => undefined)
    )?.setup;
  const root =
    (host ? undefined : call.settings.backupDir) ?? setup?.backupDir ?? join(call.settings.home, 'backups');
  return readHere(call, subject, ownFolder(root, subject.ref), { id, isOwnFolder: true });
}

async function askOperator(call: Call, host: Host, subject: Subject, plane: Plane): Promise<Found> {
  const { label } = subject;
  const answer = await freshList(call, host, subject, plane);
  const list = typeof answer === 'string' ? plane.status?.backupList : answer;
  const cause = typeof answer === 'string' ? answer : undefined;
  if (!list || list.problem) {
    const place = list?.location ?? plane.spec?.backup?.to;
    const otherWay = isS3(place ?? '')
      ? ` To read the bucket from here: planeyard backups ${label} --in ${place}`
      : '';
    throw new Error(`The backups of ${label} cannot be listed: ${cause ?? list?.problem}.${otherWay}`);
  }
  const { location, items, total, listedAt } = list;
  if (total > items.length) call.note(`${total - items.length} older backups are not shown.`);
  return {
    location,
    items,
    throughOperator: true,
    outdated: cause && `The list is from ${listedAt}, since ${cause}.`,
  };
}

/** Or why there is none. */
async function freshList(
  call: Call,
  { client }: Host,
  { ref, label }: Subject,
  plane: Plane,
): Promise<BackupList | string> {
  if (plane.spec?.suspend) return 'it is suspended';
  if (plane.metadata.deletionTimestamp) return 'it is being deleted';
  // Another client may ask at the same time, and another machine's clock may be ahead of ours.
  const request = Math.max(Date.now(), Number(plane.metadata.annotations?.[LIST_ANNOTATION]) + 1 || 0);
  try {
    await client.patch(
      ref,
      { metadata: { annotations: { [LIST_ANNOTATION]: String(request) } } },
      { signal: call.signal },
    );
  } catch (error) {
    if (isApiError(error, 403)) return 'asking the operator to look takes the right to patch the plane';
    throw error;
  }
  const answer = (current: Plane | undefined): BackupList | string | undefined => {
    if (!current) throw new Error(`${label} was deleted.`);
    const { backupList, parts, observedGeneration } = current.status ?? {};
    const newest = current.metadata.annotations?.[LIST_ANNOTATION];
    if (backupList?.request !== undefined && [String(request), newest].includes(backupList.request))
      return backupList;
    if (observedGeneration !== current.metadata.generation || parts?.some(({ name }) => name === LIST_PART))
      return undefined;
    const stop = parts?.find(({ name }) => name === 'plan');
    if (stop)
      return stop.state === 'Stalled'
        ? `the operator does not manage it now: ${stop.message?.replace(/\.$/, '')}`
        : undefined;
    return 'planeyard does not run it, or the operator is older than this CLI';
  };
  call.step(label, 'backups', 'the operator reads their location');
  const patience = AbortSignal.timeout(ANSWER_MS);
  try {
    return await until(client, ref, answer, AbortSignal.any([call.signal, patience]));
  } catch (error) {
    if (!patience.aborted) throw error;
    return `the operator has not answered within ${ANSWER_MS / 1000} s`;
  } finally {
    call.endProgress(label);
  }
}
