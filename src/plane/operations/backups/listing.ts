import * as z from 'zod';
import { type Listed, listedSchema } from '../../../backup/catalog.ts';
import { unlessHung } from '../../../backup/queue.ts';
import type { StatusFields } from '../../../engine/handler.ts';
import { int32, timestamp } from '../../../kube/schema-fields.ts';
import type { PlaneContext, PlaneGraph } from '../../../parts/environment.ts';
import { backupRecord } from './backup-record.ts';
import { Job } from './job.ts';
import { BackupLocations } from './locations.ts';
import type { BackupDefinition, BackupServices } from './spec.ts';

// A claim or a bucket may be in the operator's reach alone, so it shows what is there in status.

/** A new value has the location read again. It is no field, since it changes nothing of the plane. */
export const LIST_ANNOTATION = 'planeyard.dev/list-backups';
export const LIST_PART = 'backup-list';

/** About 100 KB of status. */
const MOST_LISTED = 500;
export const LIST_PATIENCE_MS = 20_000;

export const backupListSchema = z.object({
  location: z.string(),
  listedAt: timestamp(),
  request: z
    .string()
    .optional()
    .describe(`The value of the annotation \`${LIST_ANNOTATION}\` that it answers.`),
  after: timestamp().optional().describe("The time of the operator's last backup before it."),
  problem: z.string().optional().describe('Why the location could not be read.'),
  total: int32(),
  items: z.array(listedSchema).describe(`The newest ${MOST_LISTED}, newest first.`),
});

export type BackupList = z.output<typeof backupListSchema>;

type Occasion = Pick<BackupList, 'location' | 'request' | 'after'>;
type Definition = Pick<BackupDefinition, 'resource' | 'services' | 'namespace'>;

/** Its part needs nothing and is always ready, so it answers for a plane that is asleep or broken. */
export function addBackupList(graph: PlaneGraph, { services, ...definition }: Definition): StatusFields {
  if (!services) return () => ({});
  const part = graph.add({
    name: LIST_PART,
    summary: "a list of the plane's backups, after each and on request",
    converge: (context) => newList(context, definition, services),
  });
  return ({ outputOf }) => ({ backupList: outputOf(part) });
}

function newList(
  context: PlaneContext,
  { resource, namespace }: Definition,
  services: BackupServices,
): BackupList | undefined {
  const { jobs } = context.env;
  const locations = new BackupLocations(resource, services, namespace);
  const { backupList: shown } = (resource.status ?? {}) as { backupList?: BackupList };
  const wanted: Occasion = {
    location: locations.folder,
    request: resource.metadata.annotations?.[LIST_ANNOTATION]?.slice(0, 64),
    after: backupRecord(context).lastSuccess?.time,
  };
  const answers = ({ location = wanted.location, request, after }: Partial<Occasion> = {}): boolean =>
    location === wanted.location && request === wanted.request && after === wanted.after;

  const job = jobs.get(LIST_PART) as Job<Listed[], Occasion> | undefined;
  if (job && !job.outcome && job.purpose.request === wanted.request) return undefined;
  // One that is under way may stand in line, or have passed what the new request is to see.
  void job?.stop();
  jobs.delete(LIST_PART);
  const kept = shown?.location === wanted.location ? shown : undefined;
  let list = shown;
  if (job?.outcome) {
    const { outcome, purpose } = job;
    const found =
      'result' in outcome
        ? { total: outcome.result.length, items: outcome.result.slice(0, MOST_LISTED) }
        : { total: 0, items: [], ...outcome };
    list = { ...purpose, listedAt: new Date().toISOString(), ...found };
  }
  if (!answers(list)) {
    const read = (signal: AbortSignal): Promise<Listed[]> =>
      unlessHung(
        wanted.location,
        (onProgress) => locations.list(signal, { known: kept?.items, onProgress }),
        LIST_PATIENCE_MS,
      );
    // A person who asks is not kept waiting by the lists that follow other planes' backups.
    const isAsked = wanted.request !== list?.request;
    jobs.set(
      LIST_PART,
      new Job(context, wanted, ({ signal }) =>
        isAsked ? read(signal) : services.queue.run('listing', signal, () => read(signal)),
      ),
    );
  }
  return list;
}
