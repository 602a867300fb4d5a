import { type Header, versionFactOf, withoutOwnRoots } from '../../../backup/header.ts';
import { IDENTITY_FACT } from '../../../backup/take.ts';
import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { acquireLock, stopComponents } from '../../../parts/operation.ts';
import { replaceRoots, type Roots } from '../../../parts/roots.ts';
import { kubernetesProgram } from '../../kubernetes/programs.ts';
import { isSameLineage } from './fit.ts';
import type { Keyspace } from './keyspace.ts';
import { enterPhase, RESTORED_PREFIX_FACT, type RestoreRecord } from './restore-record.ts';

const switching = (): Waiting => new Waiting('Restoring', 'switching to the restored data');

/** A plane's own backup leaves its CAs alone, so that one that was rotated out stays out. */
function rootsAfter(header: Header, { entries }: Roots): Record<string, string> {
  const { 'encryption.key': encryption = '' } = header.roots;
  const brought = isSameLineage(header, entries)
    ? { 'encryption.key': encryption }
    : withoutOwnRoots(header.roots);
  return { ...entries, ...brought };
}

const digestOfRoots = (entries: Record<string, string>): string => digestOf(withoutOwnRoots(entries));

/** The last point at which a restore can wait or be taken back. */
export async function decideSwitch(
  context: PlaneContext,
  roots: Roots,
  record: RestoreRecord & { staging: { prefix: string } },
  header: Header,
): Promise<never> {
  const { versions } = header;
  const programs = ['kube-apiserver', 'kube-controller-manager'] as const;
  await Promise.all(
    programs.map((name) => context.env.runtime.obtain(kubernetesProgram(name, versions.kubernetes))),
  );
  const rootsDigest = digestOfRoots(rootsAfter(header, roots));
  if (roots.rotation.stage && rootsDigest !== digestOfRoots(roots.entries))
    throw new Waiting('TakingTurns', 'the restore waits for the CA rotation to end');
  await acquireLock(context, 'restore');
  await enterPhase(context, record, 'Switching', {
    replacement: { prefix: record.staging.prefix, rootsDigest, versions },
  });
  throw switching();
}

/** Each step can be repeated. A reconcile that changes what components run from ends, so that the next starts from it. */
export async function carryOutSwitch(
  context: PlaneContext,
  keyspace: Keyspace,
  roots: Roots,
  record: RestoreRecord,
  header: Header | 'unreadable' | undefined,
): Promise<never> {
  const { prefix = '', rootsDigest, versions = {} } = record.replacement ?? {};
  await acquireLock(context, 'restore');
  await stopComponents(context, 'clients');
  if (digestOfRoots(roots.entries) !== rootsDigest) {
    if (typeof header === 'object') await replaceRoots(context, roots.secret, rootsAfter(header, roots));
    else
      await enterPhase(context, record, 'Failed', {
        message: "the Secret with the backup's keys was removed",
      });
    throw switching();
  }
  await keyspace.seal(prefix);
  // These reach the host in one write.
  await Promise.all([
    context.remember(RESTORED_PREFIX_FACT, prefix),
    context.forget(IDENTITY_FACT),
    ...Object.entries(versions).map(([product, version]) =>
      context.remember(versionFactOf(product), version),
    ),
    enterPhase(context, record, 'Done'),
  ]);
  throw switching();
}
