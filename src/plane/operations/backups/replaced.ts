import { join } from 'node:path';
import { type Header, headerSchema, without, withoutOwnRoots } from '../../../backup/header.ts';
import { unlessHung } from '../../../backup/queue.ts';
import { backupName, prune, sweep } from '../../../backup/retention.ts';
import { checkRoots, verifyBackup } from '../../../backup/source.ts';
import { within } from '../../../backup/storage.ts';
import { type Snapshot, snapshotOf, takeBackup } from '../../../backup/take.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { type Secret, secretOf, secretRef, textOfSecret } from '../../../kube/secrets.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { memberName } from '../../../runtime/component.ts';
import { DATA_FOLDER } from '../../../runtime/facts.ts';
import { VERSIONS } from '../../facts.ts';
import type { BackupInputs } from './backup.ts';
import { Job } from './job.ts';
import type { OwnStore } from './keyspace.ts';
import { BackupLocations } from './locations.ts';
import {
  HEADER_KEY,
  isRestoring,
  REPLACED,
  type Replaced,
  type ReplacedStatus,
  RESTORE_RECORD,
  UNDO,
} from './restore-record.ts';
import { DEFAULT_KEEP } from './spec.ts';

// What a restore has replaced stays where it was, with its root keys in a Secret. Once the new data has served, it moves
// from the store to a backup, if the operator can read one back.

const GENERATION_KEY = 'generation';
const RETRY_MS = 5 * 60_000;

/** Its purpose is the generation of the restore, and its result the backup's location. */
type MoveJob = Job<string, number>;

const secretNameOf = ({ roots }: BackupInputs): string => `${roots.secret}-replaced`;

export function headerIn(secret: Secret | undefined): Header | 'unreadable' | undefined {
  const text = textOfSecret(secret)[HEADER_KEY];
  try {
    const header = text === undefined ? undefined : headerSchema.parse(JSON.parse(text));
    if (header) checkRoots(header.roots);
    return header;
  } catch {
    return 'unreadable';
  }
}

function readKept({ env }: PlaneContext, inputs: BackupInputs): Promise<Secret | undefined> {
  return env.targets.host.read<Secret>(secretRef(env.namespace, secretNameOf(inputs)));
}

export async function replacedHeader(
  context: PlaneContext,
  inputs: BackupInputs,
): Promise<Header | undefined> {
  const header = headerIn(await readKept(context, inputs));
  return typeof header === 'object' ? header : undefined;
}

/** Once for each restore, before its switch changes the root keys. */
export async function keepHeader(
  context: PlaneContext,
  inputs: BackupInputs,
  generation: number,
): Promise<void> {
  if (textOfSecret(await readKept(context, inputs))[GENERATION_KEY] === String(generation)) return;
  const { resource, type, roots, files } = inputs;
  const { apiVersion, kind, metadata, spec } = resource;
  const { name, namespace } = metadata;
  const { kubernetes = '', ...others } = VERSIONS.allIn(context.facts());
  const header: Header = {
    takenAt: new Date().toISOString(),
    revision: 0,
    plane: { apiVersion, kind, name, namespace, type, spec: without({ ...spec }, ['restore']) },
    versions: { kubernetes, ...others },
    roots: withoutOwnRoots(roots.entries),
    files,
  };
  const entries = { [GENERATION_KEY]: String(generation), [HEADER_KEY]: JSON.stringify(header) };
  const { env } = context;
  await env.targets.host.apply(context, secretOf(env.namespace, secretNameOf(inputs), entries), {
    holdsData: true,
  });
}

/** Once a backup has those keys. */
export function dropHeader({ env }: PlaneContext, inputs: BackupInputs): Promise<void> {
  return env.targets.host.remove({ target: HOST, ...secretRef(env.namespace, secretNameOf(inputs)) });
}

/** For a plane whose API has just answered. It never waits, since the plane is no less ready meanwhile. */
export async function retireReplaced(context: PlaneContext, inputs: BackupInputs): Promise<void> {
  const recorded = REPLACED.get(context);
  if (!recorded || (isRestoring(context) && RESTORE_RECORD.get(context)?.source === UNDO)) return;
  const replaced = { ...recorded, untried: undefined };
  const isInStore = replaced.prefix && !replaced.store && !replaced.backup;
  await REPLACED.set(context, {
    ...replaced,
    ...(isInStore && (await moveToBackup(context, inputs, replaced))),
  });
}

async function moveToBackup(
  context: PlaneContext,
  inputs: BackupInputs,
  { generation, prefix = '' }: Replaced,
): Promise<Partial<Replaced>> {
  const { resource, type, services, keyspace } = inputs;
  const { recipients, keep = DEFAULT_KEEP } = resource.spec?.backup ?? {};
  const locations = new BackupLocations(resource, services, inputs.namespace);
  if (!locations.lasting) return { stays: 'the operator has no persistent folder for a backup' };
  if (recipients) return { stays: 'the operator could not read an encrypted backup back' };

  const { id, jobs } = context.env;
  const job = jobs.get('replaced') as MoveJob | undefined;
  if (job?.purpose === generation) {
    if (!job.outcome) return {};
    if ('result' in job.outcome) return { backup: job.outcome.result, stays: undefined };
    job.recordedAt ??= Date.now();
    if (Date.now() < job.recordedAt + RETRY_MS) return { stays: `its backup failed: ${job.outcome.problem}` };
  }
  await job?.stop();
  const header = await replacedHeader(context, inputs);
  if (!header) return { stays: `Secret ${secretNameOf(inputs)} has lost its keys` };
  const { folder } = locations;
  const series = { plane: resource.metadata.name, id, occasion: 'replaced' } as const;
  const name = backupName(series, new Date(header.takenAt));
  const next: MoveJob = new Job(context, generation, async ({ signal, holding }) => {
    const storage = await (await locations.storageAt(folder))(signal);
    const place = { storage, location: within(folder, name) };
    const then = { ...resource, spec: header.plane.spec };
    const origin = { ...header, resource: then, type, prefix, etcd: holding(keyspace.connect()) };
    const snapshot = async (): Promise<Snapshot> => {
      const taken = await snapshotOf(origin);
      return { ...taken, header: { ...taken.header, takenAt: header.takenAt } };
    };
    await unlessHung(folder, async (onProgress) => {
      await sweep(storage, place.location, (other) => other.includes(`-${series.occasion}-`));
      await takeBackup(snapshot, { ...place, onProgress });
    });
    // The other copy is about to go.
    await verifyBackup(place);
    // One too many harms nothing, and the next restore prunes again.
    await prune(storage, folder, series, { keep, latest: name }).catch(() => {});
    return place.location;
  });
  jobs.set('replaced', next);
  return {};
}

export function replacedStatusOf(
  context: PlaneContext,
  own: OwnStore | undefined,
): ReplacedStatus | undefined {
  const replaced = REPLACED.get(context);
  if (!replaced) return undefined;
  const { time, versions, prefix, store, cause, backup, stays, untried } = replaced;
  const status = (kept: ReplacedStatus['kept'], message: string, location?: string): ReplacedStatus => ({
    time,
    versions,
    kept,
    location,
    message,
  });
  const anew = store ? ' Restart clients that watch the plane, since its revisions are new.' : '';
  if (!prefix) return status('Lost', `Nothing is left of the data that was replaced: ${cause}.${anew}`);
  if (backup) return status('InBackup', `The data that was replaced is in the backup ${backup}.`, backup);
  if (store && own) {
    const folder = join(store[DATA_FOLDER.of(own.name).name] ?? '', 'member');
    const volume = context.env.runtime.pathOf?.(memberName(own.name, 0));
    const location = volume ? join(volume, folder) : `the folder ${folder} of etcd's volumes`;
    const why = cause ? `, since ${cause}` : '';
    return status(
      'SetAside',
      `The earlier store was set aside${why}. Its files stay in ${location}.${anew}`,
      location,
    );
  }
  if (stays)
    return status(
      'InStore',
      `The data that was replaced stays in etcd until the next restore, since ${stays}.`,
    );
  if (untried) return status('InStore', 'The data that was replaced stays in etcd until the new has served.');
  return status('MovingToBackup', 'The data that was replaced is being moved from etcd to a backup.');
}
