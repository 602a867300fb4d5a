import { messageOf } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { StoredFacts } from '../../../engine/facts.ts';
import type { PartState } from '../../../engine/part-state.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { type OperationContext, STOPPED_COMPONENTS } from '../../../parts/operation.ts';
import { forgetSilence, isSilent } from '../../../parts/silence.ts';
import { DATA_FOLDER, DISCARDING, FILLED_CLAIM, HAS_DATA } from '../../../runtime/facts.ts';
import { ETCD_FENCED } from '../../facts.ts';
import { MEMBER_CHANGE, MEMBERS, MEMBERS_CHANGED } from '../../stores/etcd-members.ts';
import type { BackupInputs } from './backup.ts';
import type { OwnStore } from './keyspace.ts';
import {
  enterPhase,
  holdsData,
  RESTORE_RECORD,
  type RestoreRecord,
  SET_ASIDE,
  type Trouble,
} from './restore-record.ts';

// A store is the folder of each member's volume that it runs from, and the facts that guard that folder. So one write of
// facts sets a store aside or brings it back, whatever is wrong with it, and no file is moved or removed.

export interface RestoreInputs extends BackupInputs {
  /** Unset for a store that other planes use too. `state` is that of its component, in this reconcile. */
  own?: OwnStore & { state?: PartState };
}

/** Longer than a restart or an election. A store that was only slow is no worse for being set aside. */
const PATIENCE_MS = 60_000;
const LOOK_AGAIN_MS = 1000;

export const LOSSES = ['DataMissing', 'DataAtRisk'];
const FAULTS = ['CrashLoop', 'MemberLost'];
export const BLAMES_SETTINGS = /its new settings|undo the change/;

const ALARMS = { NOSPACE: 'etcd is full', CORRUPT: 'etcd has found its data corrupt' };

/** Why the store cannot take a restore, if it cannot. Throws `Waiting` while it may yet come up. */
export async function troubleOf(
  context: PlaneContext,
  { keyspace, own }: RestoreInputs,
): Promise<Trouble | undefined> {
  const { reason = '', message = '' } = own?.state?.state === 'Stalled' ? own.state : {};
  const isNew = SET_ASIDE.get(context) !== undefined || !holdsData(context);
  if (LOSSES.includes(reason)) return { cause: "etcd's volume is lost", lost: true };
  const trouble = (cause: string): Trouble => ({ cause, lost: own?.ephemeral });
  const fault = FAULTS.includes(reason) && trouble(`etcd ${message.replace(/\. .*|\.$/s, '')}`);
  if (fault && !BLAMES_SETTINGS.test(message)) return fault;
  try {
    const [alarm] = await keyspace.alarms();
    forgetSilence(context, 'store');
    return alarm && trouble(ALARMS[alarm.type]);
  } catch (error) {
    if (fault) return fault;
    const mayHang = own && !isNew && STOPPED_COMPONENTS.get(context) !== 'all';
    const restore = String(RESTORE_RECORD.get(context)?.generation);
    if (mayHang && isSilent(context, 'store', restore, PATIENCE_MS)) return trouble('etcd does not answer');
    context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
    throw new Waiting('Restoring', `waits for etcd: ${own?.state?.message ?? messageOf(error)}`);
  }
}

export function storeFactsOf({ facts }: PlaneContext, { name }: OwnStore): StoredFacts {
  const single = [
    DATA_FOLDER.of(name),
    HAS_DATA.of(name),
    MEMBERS,
    MEMBER_CHANGE,
    MEMBERS_CHANGED,
    ETCD_FENCED,
  ];
  const others = DISCARDING.without(FILLED_CLAIM.without(facts()));
  return Object.fromEntries(
    Object.entries(facts()).filter(([key]) => !(key in others) || single.some((fact) => fact.name === key)),
  );
}

/** For a store that is stopped. The facts reach the host in one write, with any others that are set beside them. */
export function changeStore(context: PlaneContext, own: OwnStore, facts: StoredFacts): Promise<unknown> {
  return Promise.all([
    ...Object.keys(storeFactsOf(context, own)).map((name) => context.forget(name)),
    ...Object.entries(facts).map(([name, value]) => context.remember(name, value)),
  ]);
}

/** Starts the store empty, in a folder beside the data that it had. */
export async function setAside(
  context: OperationContext,
  own: OwnStore,
  record: RestoreRecord,
  trouble: Trouble,
): Promise<never> {
  const { generation, size } = record;
  await context.lock('any');
  await context.stop('all', { startsAnew: true });
  // A backup that is under way would go on in the other store.
  await context.env.jobs.get('backup')?.stop();
  forgetSilence(context, 'store');
  await Promise.all([
    SET_ASIDE.set(context, { ...trouble, generation, store: storeFactsOf(context, own) }),
    changeStore(context, own, DATA_FOLDER.of(own.name).entry(`restore-${generation}`)),
    STOPPED_COMPONENTS.set(context, 'clients'),
    enterPhase(context, record, 'Filling', { size }),
  ]);
  throw new Waiting('Restoring', `starting an empty etcd, since ${trouble.cause}`);
}

/** For a restore that has ended without its switch. */
export async function putBack(context: OperationContext, own: OwnStore, store: StoredFacts): Promise<never> {
  await context.lock('any');
  await context.stop('all', { startsAnew: true });
  await Promise.all([changeStore(context, own, store), SET_ASIDE.clear(context)]);
  throw new Waiting('Restoring', 'going back to the store that was set aside');
}
