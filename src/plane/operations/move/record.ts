import * as z from 'zod';
import { asCount, asJson, asWords, Fact, type FactReader } from '../../../engine/facts.ts';
import { RESTORED_PREFIX, STORE_NAME } from '../../facts.ts';
import { MEMBERS } from '../../stores/etcd-members.ts';
import { REPLACED, SET_ASIDE } from '../backups/restore-record.ts';

// A move copies a plane's keys to another store while the plane serves, and pauses writes only for the last changes:
//
//   Preparing ► Fenced ► Switched ► (Overtaken) ► no record, and the old store is a leftover
//       ▲         │         │
//       ├ Resuming ◄┘         │
//       └── turned back ◄─────┘
//
// The write that records `Switched` decides it. Before that, only the old store has taken writes, and after it only
// the new one. So the way back from there is a move too, unless the new store is lost: the plane then resumes on the old.

export const OWN_ETCD = 'dedicated';
const SHARED = 'datastore/';

const place = z.union([z.literal(OWN_ETCD), z.templateLiteral([SHARED, z.string()])]);

/** Where a plane can have its data, as `planeyard move --to` takes it. */
export type Place = z.output<typeof place>;

export function placeOf(dataStore: string | undefined): Place {
  return dataStore === undefined ? OWN_ETCD : `${SHARED}${dataStore}`;
}

export function dataStoreAt(at: Place): string | undefined {
  return at === OWN_ETCD ? undefined : at.slice(SHARED.length);
}

export function describePlace(at: Place): string {
  return at === OWN_ETCD ? 'its own etcd' : `DataStore ${dataStoreAt(at)}`;
}

/** The store that the API server uses. Undefined until the plane has one. */
export function presentPlace(facts: FactReader): Place | undefined {
  const dataStore = STORE_NAME.get(facts);
  // An etcd that is set aside takes its facts along, and the restore goes into the one that starts in its place.
  const sign = dataStore ?? MEMBERS.get(facts) ?? SET_ASIDE.get(facts);
  return sign === undefined ? undefined : placeOf(dataStore);
}

const record = z.object({
  phase: z.enum(['Preparing', 'Fenced', 'Resuming', 'Switched', 'Overtaken']),
  /** The store that is not the present one: the new up to the switch, and the old after it. */
  other: place,
  otherGeneration: z.int().min(0),
  /** The new store's revision at the switch. */
  sealedAt: z.int().optional(),
  /** It goes back to a store that an API server may still be reading. */
  turnedBack: z.boolean().optional(),
  /** The facts of the old store, from the switch until a move back empties that. */
  left: z.record(z.string(), z.string()).optional(),
  /** The new store has nothing to copy back. */
  isLost: z.boolean().optional(),
  /** The last restore before the move was asked for. */
  afterRestore: z.int().optional(),
});

export type MoveRecord = z.output<typeof record>;

export const MOVE_RECORD = new Fact('move.record', asJson(record));

/** Stores that the plane has left, or has not gone to after all, until they are rid of it. */
export const LEFTOVERS = new Fact('move.leftovers', asWords(z.array(place)));

/** Of the present store, and unset for a plane's first. Each has a Secret of its own, as two are in use during a move. */
export const STORE_GENERATION = new Fact('store.generation', asCount);

/** The files that a restore has set aside go with the old etcd. Who asked for the move earlier has not agreed to that. */
export function wouldEndLaterUndo(facts: FactReader, { afterRestore }: MoveRecord): boolean {
  const { store, generation } = REPLACED.get(facts) ?? {};
  return store !== undefined && presentPlace(facts) === OWN_ETCD && generation !== afterRestore;
}

/** Whether the old store still has what the plane had at the switch, and no restore has replaced that since. */
export function mayResumeOnOld(facts: FactReader, { left }: MoveRecord): boolean {
  return left !== undefined && RESTORED_PREFIX.get(facts) === undefined;
}

export function hasSwitched(move: MoveRecord | undefined): boolean {
  return move?.phase === 'Switched' || move?.phase === 'Overtaken';
}
