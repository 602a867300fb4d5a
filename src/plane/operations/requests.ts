import * as z from 'zod';
import { sameJson } from '../../base/digest.ts';
import { asJson, Fact, factsOf } from '../../engine/facts.ts';
import type { Managed, ManagedStatus } from '../../engine/managed.ts';
import type { CertificateStatus } from '../../parts/certificate-status.ts';
import { LEAF_GENERATION } from '../../parts/credentials.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { backupRecord } from './backups/backup-record.ts';
import { generationOf, holdsData, RESTORE_RECORD, sourceOf } from './backups/restore-record.ts';
import type { BackupSpec, RestoreSpec } from './backups/spec.ts';

// A manifest asks for a backup, a restore or a rotation by raising a generation, and cannot know how many commands have
// run since. So commands write `spec.requests`, and here the two become the one count that operations and status use.

/** Each is the count that a command wants its operation to reach. */
export interface Requests {
  backup?: number;
  certificates?: number;
  ca?: number;
  restore?: RestoreSpec;
}

export interface RequestingPlane extends Managed {
  spec?: {
    backup?: BackupSpec;
    restore?: RestoreSpec;
    certificates?: { generation?: number; caGeneration?: number };
    requests?: Requests;
  };
  status?: ManagedStatus & CertificateStatus;
}

const counterSchema = z.object({
  /** The requests so far, of manifests and commands together. */
  count: z.int(),
  /** The highest generation that a manifest has given, the count that it got, and what it restored. */
  generation: z.int(),
  countedAs: z.int(),
  source: z.string().optional(),
});
const countersSchema = z.partialRecord(z.enum(['backup', 'certificates', 'ca', 'restore']), counterSchema);

type Counter = z.output<typeof counterSchema>;
type Counters = z.output<typeof countersSchema>;

export const COUNTERS = new Fact('requests', asJson(countersSchema));

interface Asked {
  generation?: number;
  source?: string;
  byCommand?: number;
}

/** `reached` is what the operation itself has recorded. */
function advanced(
  known: Counter | undefined,
  reached: number,
  { generation = 0, source, byCommand = 0 }: Asked,
): Counter {
  // Release 0.1.0 kept no counter. What it has carried out is not carried out again.
  const served = Math.min(generation, reached);
  const before = known ?? { count: 0, generation: served, countedAs: served, source };
  const count = Math.max(before.count, reached, byCommand);
  if (generation <= before.generation) return { ...before, count };
  const next = Math.max(count + 1, generation);
  return { count: next, generation, countedAs: next, source };
}

function restoreCounter(plane: RequestingPlane, known: Counter | undefined): Counter {
  const { restore, requests } = plane.spec ?? {};
  const { generation: reached = 0, source } = RESTORE_RECORD.get(factsOf(plane)) ?? {};
  const asked = {
    generation: restore && generationOf(restore),
    source: restore && sourceOf(restore),
    byCommand: requests?.restore && generationOf(requests.restore),
  };
  // The plane that a command restores anew may have a manifest that still holds the restore of long ago.
  const isRestoredAnew = requests?.restore && !requests.restore.cloneOf && !holdsData(factsOf(plane));
  if (!known && reached === 0 && isRestoredAnew)
    return advanced({ count: 0, generation: 1, countedAs: 0 }, reached, asked);
  if (known || reached === 0) return advanced(known, reached, asked);
  // The command of 0.1.0 removed `spec.restore`. When Git puts an old request back, that must not replace the data.
  const generation = source !== undefined || asked.generation === reached ? reached : reached - 1;
  const earlier = { count: reached, generation, countedAs: generation };
  return advanced({ ...earlier, source: generation === reached ? source : asked.source }, reached, asked);
}

function countersOf(plane: RequestingPlane): Required<Counters> {
  const facts = factsOf(plane);
  const known = COUNTERS.get(facts) ?? {};
  const { backup, certificates, requests } = plane.spec ?? {};
  return {
    backup: advanced(known.backup, backupRecord(facts).generation ?? 0, {
      generation: backup?.generation,
      byCommand: requests?.backup,
    }),
    certificates: advanced(known.certificates, LEAF_GENERATION.get(facts) ?? 0, {
      generation: certificates?.generation,
      byCommand: requests?.certificates,
    }),
    ca: advanced(known.ca, plane.status?.rotation?.caGeneration ?? 0, {
      generation: certificates?.caGeneration,
      byCommand: requests?.ca,
    }),
    restore: restoreCounter(plane, known.restore),
  };
}

/** The later of the two requests. One of a used generation passes as it is, so that the restore says why it is ignored. */
function restoreAsked({ spec }: RequestingPlane, counter: Counter): RestoreSpec | undefined {
  const { restore, requests } = spec ?? {};
  const { count, generation, countedAs, source } = counter;
  const isHighest = restore && generationOf(restore) === generation;
  if (isHighest && countedAs === count) return { ...restore, generation: count };
  if (requests?.restore && generationOf(requests.restore) === count) return requests.restore;
  return isHighest && sourceOf(restore) === source ? undefined : restore;
}

/** What is asked of a plane, by manifests and commands together. */
export interface PlaneRequests {
  counts: Record<keyof Requests, number>;
  /** These stand in for the spec's own, with the counts as their generations. */
  backup?: BackupSpec;
  restore?: RestoreSpec;
}

export function requestsOf(plane: RequestingPlane): PlaneRequests {
  const { backup, certificates, ca, restore } = countersOf(plane);
  const { spec } = plane;
  const backsUp = spec?.backup !== undefined || backup.count > (backupRecord(factsOf(plane)).generation ?? 0);
  return {
    counts: { backup: backup.count, certificates: certificates.count, ca: ca.count, restore: restore.count },
    backup: backsUp ? { ...spec?.backup, generation: backup.count || undefined } : undefined,
    restore: restoreAsked(plane, restore),
  };
}

/**
 * Call it before adding any operation. Its part then sets the fact before another runs, so that no write records an
 * operation without the request that it serves, which would be counted again.
 */
export function addRequests(graph: PlaneGraph, plane: RequestingPlane): PlaneRequests {
  const counters = Object.fromEntries(Object.entries(countersOf(plane)).filter(([, { count }]) => count > 0));
  if (!sameJson(counters, COUNTERS.get(factsOf(plane)) ?? {})) {
    graph.add({
      name: 'requests',
      summary: 'a number for each new request for a backup, a restore or a rotation',
      converge: (context) => COUNTERS.set(context, counters),
    });
  }
  return requestsOf(plane);
}
