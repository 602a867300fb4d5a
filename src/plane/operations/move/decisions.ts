import { Waiting } from '../../../engine/errors.ts';
import type { FactReader } from '../../../engine/facts.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { LOCK_HOLDER, STOPPED_COMPONENTS } from '../../../parts/operation.ts';
import { HAS_DATA, STARTED } from '../../../runtime/facts.ts';
import {
  DATA_OLDER_THAN,
  ETCD_FENCED,
  PREFIXES,
  RESTORED_PREFIX,
  STORE_NAME,
  TENANT_HAS_DATA,
} from '../../facts.ts';
import { holdsData, isReplacingData, isRestoring, REPLACED } from '../backups/restore-record.ts';
import { Attempt } from './attempt.ts';
import {
  dataStoreAt,
  describePlace,
  LEFTOVERS,
  MOVE_RECORD,
  type MoveRecord,
  OWN_ETCD,
  type Place,
  STORE_GENERATION,
} from './record.ts';

// What a move decides from its record, the spec and its attempt alone, so that no store that is down can hold it up.

export interface Course {
  present: Place;
  wanted: Place;
  /** The name of the component that is the plane's own etcd. */
  etcd: string;
}

/** Those that a switch changes. */
const FACTS_OF_A_PLACE = [
  STORE_NAME,
  TENANT_HAS_DATA,
  RESTORED_PREFIX,
  PREFIXES,
  REPLACED,
  STORE_GENERATION,
].map(({ name }) => name);

/** A restore goes first. One that has failed may still have a store to put back. */
export function isHeldByRestore(facts: FactReader): boolean {
  return isRestoring(facts) || isReplacingData(facts);
}

export function isUnderWay(context: PlaneContext): boolean {
  const record = MOVE_RECORD.get(context);
  if (record?.phase !== 'Preparing') return record !== undefined;
  if (isHeldByRestore(context)) return false;
  const attempt = Attempt.of(context);
  return record.turnedBack === true || (attempt !== undefined && attempt.problem === undefined);
}

/** Throws `Waiting` if it has changed the plane's store, since the reconcile's other parts are those of the old. */
export async function decide(context: PlaneContext, course: Course): Promise<void> {
  const record = MOVE_RECORD.get(context);
  if (!record) return begin(context, course);
  const isWanted = record.other === course.wanted;
  const mayGoOn = isWanted && !isHeldByRestore(context) && LOCK_HOLDER.get(context) === 'move';
  const attempt = Attempt.of(context);
  // One that has failed stays, to say why.
  if (!isWanted || (!mayGoOn && attempt?.problem === undefined)) await Attempt.end(context);

  switch (record.phase) {
    case 'Preparing':
      if (record.isLost) return resumeOnOld(context, course, record);
      if (isWanted) return;
      if (!record.turnedBack) return endMove(context, record);
      await letClientsRun(context);
      return MOVE_RECORD.set(context, { ...record, phase: 'Switched', turnedBack: undefined });
    case 'Fenced': {
      const { isFinishing, sealedAt, problem } = attempt ?? {};
      if (mayGoOn && isFinishing) return;
      if (mayGoOn && sealedAt !== undefined) return switchStores(context, course, record, sealedAt);
      if (problem === undefined) await Attempt.end(context);
      return MOVE_RECORD.set(context, { ...record, phase: 'Resuming' });
    }
    case 'Switched':
      await Attempt.end(context);
      if (!isWanted) return;
      await MOVE_RECORD.set(context, { ...record, phase: 'Preparing', turnedBack: true });
      throw new Waiting('Moving', `going back to ${describePlace(record.other)}`);
    case 'Resuming':
    case 'Overtaken':
      return;
  }
}

async function begin(context: PlaneContext, course: Course): Promise<void> {
  const { present, wanted } = course;
  if (present === wanted) return;
  const leftovers = LEFTOVERS.get(context) ?? [];
  const isUnused = hasNeverHadData(context, course);
  // An etcd that is half removed would count as one that has lost its data.
  if (wanted === OWN_ETCD && leftovers.includes(wanted) && !isUnused) return;
  const otherGeneration = (STORE_GENERATION.get(context) ?? 0) + 1;
  const afterRestore = REPLACED.get(context)?.generation;
  const record = { phase: 'Preparing', other: wanted, otherGeneration, afterRestore } as const;
  await Promise.all([
    setLeftovers(context, leftovers, { without: wanted }),
    isUnused ? switchStores(context, course, record) : MOVE_RECORD.set(context, record),
  ]);
}

/** Such a plane may be waiting for a store that will never be there, and has nothing to copy. */
function hasNeverHadData(facts: FactReader, { present, etcd }: Course): boolean {
  const signs = present === OWN_ETCD ? [HAS_DATA.of(etcd), STARTED.of(etcd)] : [TENANT_HAS_DATA];
  return !holdsData(facts) && !DATA_OLDER_THAN.get(facts) && signs.every((sign) => !sign.get(facts));
}

/** `sealedAt` is unset where nothing was copied. */
async function switchStores(
  context: PlaneContext,
  { present }: Course,
  { other, otherGeneration }: MoveRecord,
  sealedAt?: number,
): Promise<never> {
  const dataStore = dataStoreAt(other);
  const wasCopied = sealedAt !== undefined;
  const record: MoveRecord = {
    phase: 'Switched',
    other: present,
    otherGeneration: STORE_GENERATION.get(context) ?? 0,
    sealedAt,
    left: Object.fromEntries(
      Object.entries(context.facts()).filter(([name]) => FACTS_OF_A_PLACE.includes(name)),
    ),
  };
  // These reach the host in one write.
  await Promise.all([
    STORE_NAME.set(context, dataStore),
    TENANT_HAS_DATA.set(context, (dataStore !== undefined && wasCopied) || undefined),
    RESTORED_PREFIX.clear(context),
    followReplaced(context),
    ETCD_FENCED.clear(context),
    STORE_GENERATION.set(context, otherGeneration),
    letClientsRun(context),
    wasCopied ? MOVE_RECORD.set(context, record) : endMove(context, record),
  ]);
  throw new Waiting('Moving', `switching to ${describePlace(other)}`);
}

/** Takes a switch back with no copy. The next phase lifts the old store's fence. */
async function resumeOnOld(
  context: PlaneContext,
  { present }: Course,
  { other, left = {} }: MoveRecord,
): Promise<never> {
  const otherGeneration = STORE_GENERATION.get(context) ?? 0;
  // These reach the host in one write.
  await Promise.all([
    ...FACTS_OF_A_PLACE.map((name) => context.forget(name)),
    ...Object.entries(left).map(([name, value]) => context.remember(name, value)),
    letClientsRun(context),
    ETCD_FENCED.set(context, other === OWN_ETCD || undefined),
    MOVE_RECORD.set(context, { phase: 'Resuming', other: present, otherGeneration }),
  ]);
  throw new Waiting('Moving', `going back to ${describePlace(other)}`);
}

/** What a restore has replaced has gone along, or is given up with the old store's prefixes. */
function followReplaced(context: PlaneContext): Promise<unknown> {
  const recorded = REPLACED.get(context);
  const { replaced, target } = Attempt.of(context)?.mirror.definition ?? {};
  if (!recorded || !replaced || !target) return PREFIXES.clear(context);
  return Promise.all([
    PREFIXES.set(context, [target.prefix, replaced.to]),
    REPLACED.set(context, { ...recorded, prefix: replaced.to }),
  ]);
}

async function letClientsRun(context: PlaneContext): Promise<void> {
  if (LOCK_HOLDER.get(context) === 'move') await STOPPED_COMPONENTS.clear(context);
}

export async function endMove(context: PlaneContext, { other }: MoveRecord): Promise<void> {
  const leftovers = [...(LEFTOVERS.get(context) ?? []), other];
  await Promise.all([MOVE_RECORD.clear(context), setLeftovers(context, leftovers)]);
}

export function setLeftovers(
  context: PlaneContext,
  places: Place[],
  { without }: { without?: Place } = {},
): Promise<void> {
  const left = [...new Set(places)].filter((place) => place !== without);
  return LEFTOVERS.set(context, left.length > 0 ? left : undefined);
}
