import * as z from 'zod';
import { asJson, Fact, type FactReader } from '../../../engine/facts.ts';
import type { PartScope } from '../../../engine/graph.ts';
import { int32, int64, timestamp } from '../../../kube/schema-fields.ts';
import { KUBERNETES_VERSION, RESTORED_PREFIX } from '../../facts.ts';
import type { RestoreSpec } from './spec.ts';

// A restore fills a new key prefix while the plane serves the old one. The write that records `Switching` decides it:
// before that write the old state is whole, and after it no API server runs until the new state is.

export const restoreStatusSchema = z.object({
  generation: int32(),
  phase: z.enum(['Filling', 'Switching', 'Done', 'Failed']),
  since: timestamp(),
  source: z.string().optional(),
  latest: z.string().optional().describe('The backup that the source `latest` stood for.'),
  message: z.string().optional().describe('Why it failed.'),
  // Where the keys go, the Secret that gets the header last, and the bytes that fit.
  staging: z
    .object({ prefix: z.string(), secret: z.string(), room: int64().optional() })
    .optional()
    .describe('Where the data goes while it is filling.'),
});

export const restoreRecordSchema = restoreStatusSchema.extend({
  /** While it is switching. */
  replacement: z
    .object({ prefix: z.string(), rootsDigest: z.string(), versions: z.record(z.string(), z.string()) })
    .optional(),
});

export type RestoreStatus = z.output<typeof restoreStatusSchema>;
export type RestoreRecord = z.output<typeof restoreRecordSchema>;

export const RESTORE_RECORD = new Fact('restore.record', asJson(restoreRecordSchema));

/** The key of the staging Secret whose coming says that the prefix is full. */
export const HEADER_KEY = 'header-1.json';

export function enterPhase(
  scope: PartScope,
  { generation, source }: Pick<RestoreRecord, 'generation' | 'source'>,
  phase: RestoreRecord['phase'],
  more: Partial<RestoreRecord> = {},
): Promise<void> {
  return RESTORE_RECORD.set(scope, { generation, source, phase, since: new Date().toISOString(), ...more });
}

export function isRestoring(facts: FactReader): boolean {
  return ['Filling', 'Switching'].includes(RESTORE_RECORD.get(facts)?.phase ?? '');
}

export function activePrefix(facts: FactReader, first: string): string {
  return RESTORED_PREFIX.get(facts) ?? first;
}

/** Whether the plane has served, or has been given data to serve. */
export function holdsData(facts: FactReader): boolean {
  return (KUBERNETES_VERSION.get(facts) ?? RESTORED_PREFIX.get(facts)) !== undefined;
}

export function generationOf({ generation = 1 }: RestoreSpec): number {
  return generation;
}

/** Takes up a new request, and ends one that was cancelled. A switch is past both. */
export async function recordRestore(scope: PartScope, asked: RestoreSpec | undefined): Promise<void> {
  const record = RESTORE_RECORD.get(scope);
  if (record?.phase === 'Switching') return;
  const wanted = asked && { generation: generationOf(asked), source: asked.from ?? asked.cloneOf };
  if (wanted && wanted.generation > (record?.generation ?? 0)) return enterPhase(scope, wanted, 'Filling');
  if (!record || (wanted?.generation === record.generation && wanted.source === record.source)) return;
  if (record.phase === 'Filling') await enterPhase(scope, record, 'Failed', { message: 'it was cancelled' });
  if (wanted) {
    const message = `spec.restore is not carried out, since generation ${record.generation} has been used. To restore, set its generation to ${record.generation + 1}.`;
    scope.notice({ type: 'RestoreIgnored', reason: 'GenerationUsed', message });
  }
}
