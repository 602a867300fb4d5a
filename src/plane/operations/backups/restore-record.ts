import * as z from 'zod';
import { asJson, Fact, type FactReader } from '../../../engine/facts.ts';
import type { PartScope } from '../../../engine/graph.ts';
import { int32, int64, timestamp } from '../../../kube/schema-fields.ts';
import { KUBERNETES_VERSION, PREFIXES, RESTORED_PREFIX } from '../../facts.ts';
import type { RestoreSpec } from './spec.ts';

// A plane's data is at a place: a key prefix in a store. A restore fills a new place, and one write of facts switches to
// it. The place that was left is recorded, and an undo is a restore from there. The new place is a prefix beside the old
// one while the store is sound and has room, and else a store that starts empty, beside the old one's files.

const texts = z.record(z.string(), z.string());

const replacedStatusSchema = z.object({
  time: timestamp().describe('When it was replaced.'),
  versions: texts.describe('Those that wrote it.'),
  kept: z.enum(['InStore', 'MovingToBackup', 'InBackup', 'SetAside', 'Lost']),
  location: z.string().optional().describe('Of the backup, or of the files that were set aside.'),
  message: z.string(),
});

const requestSchema = z.object({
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

export const restoreStatusSchema = requestSchema.extend({
  replaced: replacedStatusSchema
    .optional()
    .describe('The data that the last restore replaced, which `spec.restore.undo` brings back.'),
});

const sizeSchema = z.object({ bytes: z.int().min(0), count: z.int().min(0) });

/** Why a store cannot take a restore. */
const troubleSchema = z.object({ cause: z.string(), lost: z.boolean().optional() });

const replacedSchema = z.object({
  /** Of the restore that replaced it. */
  generation: z.int(),
  time: z.string(),
  versions: texts,
  /** Unset if nothing was left of it. */
  prefix: z.string().optional(),
  /** The facts of the store that has it, if that is not the one that runs. */
  store: texts.optional(),
  /** What was wrong with that store. */
  cause: z.string().optional(),
  /** Set once it is there and no longer in the store. */
  backup: z.string().optional(),
  /** Why it stays in the store. */
  stays: z.string().optional(),
  /** What took its place, until that has served. */
  untried: z.enum(['backup', 'undo']).optional(),
});

export const restoreRecordSchema = requestSchema.extend({
  /** Of what is being restored, once that is known. */
  size: sizeSchema.optional(),
  /** Until the store has been set aside. */
  trouble: troubleSchema.optional(),
  /** While it is switching. Once it is `sealed`, nothing that is left to do needs the store. */
  replacement: z
    .object({
      prefix: z.string(),
      rootsDigest: z.string(),
      versions: texts,
      sealed: z.boolean().optional(),
      leaving: replacedSchema.optional(),
    })
    .optional(),
});

export type Size = z.output<typeof sizeSchema>;
export type Trouble = z.output<typeof troubleSchema>;
export type RestoreStatus = z.output<typeof restoreStatusSchema>;
export type RestoreRecord = z.output<typeof restoreRecordSchema>;
export type Staging = NonNullable<RestoreRecord['staging']>;
export type Replaced = z.output<typeof replacedSchema>;
export type ReplacedStatus = z.output<typeof replacedStatusSchema>;

export const RESTORE_RECORD = new Fact('restore.record', asJson(restoreRecordSchema));
export const REPLACED = new Fact('restore.replaced', asJson(replacedSchema));

/** While a restore fills a store that started empty: the one that it goes back to unless it switches. */
export const SET_ASIDE = new Fact(
  'restore.setAside',
  asJson(troubleSchema.extend({ generation: z.int(), store: texts })),
);

/** The key of the staging Secret whose coming says that the prefix is full. */
export const HEADER_KEY = 'header-1.json';

/** On the staging Secret. A client touches it while it fills. */
export const BEAT_ANNOTATION = 'planeyard.dev/still-filling';

/** On the plane, with a client's request: its generation, and the bytes and the keys that it brings. */
export const SIZE_ANNOTATION = 'planeyard.dev/restore-size-1';

export function announcement(generation: number, { bytes, count }: Size): Record<string, string> {
  return { [SIZE_ANNOTATION]: `${generation} ${bytes} ${count}` };
}

export function announcedSize(
  generation: number,
  annotations: Record<string, string> = {},
): Size | undefined {
  const [of, bytes, count] = annotations[SIZE_ANNOTATION]?.split(' ').map(Number) ?? [];
  return of === generation ? sizeSchema.safeParse({ bytes, count }).data : undefined;
}

/** The source of an undo. */
export const UNDO = 'what the last restore replaced';

/** Undefined where a client brings the data. */
export function sourceOf({ from, cloneOf, undo }: RestoreSpec): string | undefined {
  return undo ? UNDO : (from ?? cloneOf);
}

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

/** Whether a restore has the plane to itself, so that no client of the store may run. */
export function isReplacingData(facts: FactReader): boolean {
  const { phase, trouble } = RESTORE_RECORD.get(facts) ?? {};
  return phase === 'Switching' || trouble !== undefined || SET_ASIDE.get(facts) !== undefined;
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

/** A move to another store takes no files that were set aside, and then forgets the prefixes of the store that it leaves. */
export async function recordLeftBehind(scope: PartScope): Promise<void> {
  const replaced = REPLACED.get(scope);
  if (!replaced?.prefix || replaced.backup || PREFIXES.get(scope)) return;
  const { generation, time, versions } = replaced;
  await REPLACED.set(scope, {
    generation,
    time,
    versions,
    cause: 'the plane has moved to another store since',
  });
}

/** Takes up a new request, and ends one that was cancelled. A switch is past both. */
export async function recordRestore(scope: PartScope, asked: RestoreSpec | undefined): Promise<void> {
  const record = RESTORE_RECORD.get(scope);
  if (record?.phase === 'Switching') return;
  const wanted = asked && { generation: generationOf(asked), source: sourceOf(asked) };
  if (wanted && wanted.generation > (record?.generation ?? 0)) return enterPhase(scope, wanted, 'Filling');
  if (!record || (wanted?.generation === record.generation && wanted.source === record.source)) return;
  if (record.phase === 'Filling') await enterPhase(scope, record, 'Failed', { message: 'it was cancelled' });
  if (wanted) {
    const message = `spec.restore is not carried out, since generation ${record.generation} has been used. To restore, set its generation to ${record.generation + 1}.`;
    scope.notice({ type: 'RestoreIgnored', reason: 'GenerationUsed', message });
  }
}
