import type { PartScope } from '../../../engine/graph.ts';
import type { RestoreSpec } from './spec.ts';

// A restore fills a new key prefix while the plane serves the old one. The write that records `Switching` decides it:
// before that write the old state is whole, and after it no API server runs until the new state is.

export const RESTORE_PHASES = ['Filling', 'Switching', 'Done', 'Failed'] as const;

export interface RestoreStatus {
  generation: number;
  phase: (typeof RESTORE_PHASES)[number];
  /** When it entered this phase. */
  since: string;
  source?: string;
  message?: string;
  /** While it is filling: where the keys go, the Secret that gets the header last, and the bytes that fit. */
  staging?: { prefix: string; secret: string; room?: number };
}

export interface RestoreRecord extends RestoreStatus {
  /** While it is switching. */
  replacement?: { prefix: string; rootsDigest: string; versions: Record<string, string> };
}

/** The key of the staging Secret whose coming says that the prefix is full. */
export const HEADER_KEY = 'header-1.json';

const RESTORE_FACT = 'restore.record';
/** Unset for a plane that has the prefix that it started with. */
export const RESTORED_PREFIX_FACT = 'store.restoredPrefix';

type Facts = Pick<PartScope, 'recall'>;

export function restoreRecord({ recall }: Facts): RestoreRecord | undefined {
  const text = recall(RESTORE_FACT);
  return text === undefined ? undefined : (JSON.parse(text) as RestoreRecord);
}

export function writeRestoreRecord(scope: PartScope, record: RestoreRecord): Promise<void> {
  return scope.remember(RESTORE_FACT, JSON.stringify(record));
}

export function enterPhase(
  scope: PartScope,
  { generation, source }: Pick<RestoreRecord, 'generation' | 'source'>,
  phase: RestoreRecord['phase'],
  more: Partial<RestoreRecord> = {},
): Promise<void> {
  scope.wakeAt(new Date());
  return writeRestoreRecord(scope, { generation, source, phase, since: new Date().toISOString(), ...more });
}

export function isRestoring(facts: Facts): boolean {
  return ['Filling', 'Switching'].includes(restoreRecord(facts)?.phase ?? '');
}

export function activePrefix({ recall }: Facts, first: string): string {
  return recall(RESTORED_PREFIX_FACT) ?? first;
}

export function generationOf({ generation = 1 }: RestoreSpec): number {
  return generation;
}

/** Takes up a new request, and ends one that was taken back. A switch is past both. */
export async function recordRestore(scope: PartScope, asked: RestoreSpec | undefined): Promise<void> {
  const record = restoreRecord(scope);
  if (record?.phase === 'Switching') return;
  const wanted = asked && { generation: generationOf(asked), source: asked.from ?? asked.cloneOf };
  if (wanted && wanted.generation > (record?.generation ?? 0)) return enterPhase(scope, wanted, 'Filling');
  if (!record || (wanted?.generation === record.generation && wanted.source === record.source)) return;
  if (record.phase === 'Filling') await enterPhase(scope, record, 'Failed', { message: 'it was taken back' });
  if (wanted) {
    const message = `spec.restore is not carried out, since generation ${record.generation} has been used. To restore, set its generation to ${record.generation + 1}.`;
    scope.notice({ type: 'RestoreIgnored', reason: 'GenerationUsed', message });
  }
}
