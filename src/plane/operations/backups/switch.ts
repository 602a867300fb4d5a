import { type Header, withoutOwnRoots } from '../../../backup/header.ts';
import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { FactReader, StoredFacts } from '../../../engine/facts.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { OperationContext } from '../../../parts/operation.ts';
import { entriesOfAuthorities, replaceRoots, type Roots } from '../../../parts/roots.ts';
import { keepRestoredFiles } from '../../../parts/sources.ts';
import { DATA_OLDER_THAN, PREFIXES, RESTORED_PREFIX, STORE_IDENTITY, VERSIONS } from '../../facts.ts';
import { kubernetesProgram } from '../../kubernetes/programs.ts';
import { abandonUpgrades } from '../upgrade.ts';
import { isSameLineage } from './fit.ts';
import { keepHeader } from './replaced.ts';
import {
  activePrefix,
  enterPhase,
  holdsData,
  REPLACED,
  type Replaced,
  RESTORE_RECORD,
  type RestoreRecord,
  SET_ASIDE,
  UNDO,
} from './restore-record.ts';
import { changeStore, type RestoreInputs, storeFactsOf, troubleOf } from './set-aside.ts';

const switching = (): Waiting => new Waiting('Restoring', 'switching to the restored data');

/** A plane's own backup leaves its CAs alone, so that one that was rotated out stays out. */
function rootsAfter(header: Header, { entries, rotation }: Roots): Record<string, string> {
  const { 'encryption.key': encryption = '' } = header.roots;
  if (isSameLineage(header, entries)) return { ...entries, 'encryption.key': encryption };
  const brought = withoutOwnRoots(header.roots);
  if (!rotation.others) return { ...entries, ...brought };
  // A rotation that is under way goes on with the CAs that stay.
  const others = Object.entries(rotation.others).filter(([stem]) => !(`${stem}.crt` in brought));
  const narrowed = { signers: {}, rotation: { ...rotation, others: Object.fromEntries(others) } };
  return { ...entries, ...brought, ...entriesOfAuthorities(narrowed) };
}

const digestOfRoots = (entries: Record<string, string>): string => digestOf(withoutOwnRoots(entries));

/** The store that an undo goes back to, if that is not the one that runs. */
export function storeOfUndo(facts: FactReader, { source }: RestoreRecord): StoredFacts | undefined {
  return source === UNDO ? REPLACED.get(facts)?.store : undefined;
}

/** The last point at which a restore can be cancelled. It waits for no other operation. */
export async function decideSwitch(
  context: OperationContext,
  roots: Roots,
  record: RestoreRecord,
  prefix: string,
  header: Header,
): Promise<never> {
  const { versions } = header;
  const programs = ['kube-apiserver', 'kube-controller-manager'] as const;
  await Promise.all(
    programs.map((name) => context.env.runtime.obtain(kubernetesProgram(name, versions.kubernetes))),
  );
  const replacement = { prefix, rootsDigest: digestOfRoots(rootsAfter(header, roots)), versions };
  await Promise.all([
    context.lock('any'),
    enterPhase(context, record, 'Switching', { size: record.size, replacement }),
  ]);
  throw switching();
}

/** Each step can be repeated. A reconcile that changes what components run from ends, so that the next starts from it. */
export async function carryOutSwitch(
  context: OperationContext,
  inputs: RestoreInputs,
  record: RestoreRecord,
  staged: Header | 'unreadable' | undefined,
): Promise<never> {
  const { keyspace, roots, own } = inputs;
  const { replacement = { prefix: '', rootsDigest: '', versions: {} } } = record;
  const { prefix, versions } = replacement;
  const header = typeof staged === 'object' ? staged : undefined;
  const earlierStore = storeOfUndo(context, record);
  await context.lock('any');
  await context.stop(earlierStore ? 'all' : 'clients');
  await context.env.jobs.get(earlierStore ? 'backup' : 'replaced')?.stop();

  const wanted = header ? rootsAfter(header, roots) : roots.entries;
  // An operation that was displaced may have changed the keys since the decision.
  const rootsDigest = header ? digestOfRoots(wanted) : replacement.rootsDigest;
  if (digestOfRoots(wanted) !== rootsDigest) {
    await enterPhase(context, record, 'Failed', { message: "the Secret with the backup's keys was removed" });
    throw switching();
  }
  if (!replacement.sealed) {
    const trouble = earlierStore ? undefined : await troubleOf(context, inputs);
    if (trouble) {
      await enterPhase(context, record, 'Filling', { size: record.size, trouble });
      throw switching();
    }
    if (!earlierStore) await keyspace.seal(prefix);
    const leaving = await whatIsLeft(context, inputs, record);
    await RESTORE_RECORD.set(context, {
      ...record,
      replacement: { ...replacement, rootsDigest, sealed: true, leaving },
    });
    throw switching();
  }

  const { leaving } = replacement;
  if (leaving?.prefix && leaving.generation === record.generation)
    await keepHeader(context, inputs, record.generation);
  if (digestOfRoots(roots.entries) !== rootsDigest) {
    await replaceRoots(context, roots.secret, wanted);
    throw switching();
  }
  await keepRestoredFiles(context, roots, header?.files);
  const prefixes = new Set([...(PREFIXES.get(context) ?? []), activePrefix(context, keyspace.first), prefix]);
  // These reach the host in one write.
  await Promise.all([
    earlierStore && own && changeStore(context, own, earlierStore),
    RESTORED_PREFIX.set(context, prefix),
    PREFIXES.set(context, [...prefixes]),
    REPLACED.set(context, leaving),
    SET_ASIDE.clear(context),
    STORE_IDENTITY.clear(context),
    DATA_OLDER_THAN.clear(context),
    abandonUpgrades(context),
    ...Object.entries(versions).map(([product, version]) => VERSIONS.of(product).set(context, version)),
    enterPhase(context, record, 'Done'),
  ]);
  throw switching();
}

/** What an undo of this restore would bring back. */
async function whatIsLeft(
  context: PlaneContext,
  { keyspace, own }: RestoreInputs,
  record: RestoreRecord,
): Promise<Replaced | undefined> {
  if (!holdsData(context)) return undefined;
  const [earlier, aside] = [REPLACED.get(context), SET_ASIDE.get(context)];
  const untried = record.source === UNDO ? 'undo' : 'backup';
  const stalled = own?.state?.state === 'Stalled' ? 'etcd could not run' : undefined;
  const left =
    aside ?? (own && storeOfUndo(context, record) && { store: storeFactsOf(context, own), cause: stalled });
  // A backup that never served has nothing of its own, and must not push out the data that last did.
  if (untried === 'backup' && earlier?.untried === 'backup')
    return earlier.store || !left ? earlier : { ...earlier, store: left.store, cause: left.cause };
  const prefix = activePrefix(context, keyspace.first);
  const isLost = left ? aside?.lost : !(await keyspace.keepsData(prefix));
  return {
    generation: record.generation,
    time: new Date().toISOString(),
    versions: VERSIONS.allIn(context.facts()),
    prefix: isLost ? undefined : prefix,
    store: left?.store,
    cause: left ? left.cause : isLost ? 'its keys were gone from etcd' : undefined,
    untried,
  };
}
