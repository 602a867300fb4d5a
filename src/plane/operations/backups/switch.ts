import { type Header, withoutOwnRoots } from '../../../backup/header.ts';
import { digestOf } from '../../../base/digest.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { OperationContext } from '../../../parts/operation.ts';
import { replaceRoots, type Roots } from '../../../parts/roots.ts';
import { keepRestoredFiles } from '../../../parts/sources.ts';
import { DATA_OLDER_THAN, RESTORED_PREFIX, STORE_IDENTITY, VERSIONS } from '../../facts.ts';
import { kubernetesProgram } from '../../kubernetes/programs.ts';
import { isSameLineage } from './fit.ts';
import type { Keyspace } from './keyspace.ts';
import { enterPhase, type RestoreRecord } from './restore-record.ts';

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

/** The last point at which a restore can wait or be cancelled. */
export async function decideSwitch(
  context: OperationContext,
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
  await context.lock();
  await enterPhase(context, record, 'Switching', {
    replacement: { prefix: record.staging.prefix, rootsDigest, versions },
  });
  throw switching();
}

/** Each step can be repeated. A reconcile that changes what components run from ends, so that the next starts from it. */
export async function carryOutSwitch(
  context: OperationContext,
  keyspace: Keyspace,
  roots: Roots,
  record: RestoreRecord,
  header: Header | 'unreadable' | undefined,
): Promise<never> {
  const { prefix = '', rootsDigest, versions = {} } = record.replacement ?? {};
  await context.lock();
  await context.stop('clients');
  if (digestOfRoots(roots.entries) !== rootsDigest) {
    if (typeof header === 'object') await replaceRoots(context, roots.secret, rootsAfter(header, roots));
    else
      await enterPhase(context, record, 'Failed', {
        message: "the Secret with the backup's keys was removed",
      });
    throw switching();
  }
  await keyspace.seal(prefix);
  if (typeof header === 'object') await keepRestoredFiles(context, roots, header.files);
  // These reach the host in one write.
  await Promise.all([
    RESTORED_PREFIX.set(context, prefix),
    STORE_IDENTITY.clear(context),
    DATA_OLDER_THAN.clear(context),
    ...Object.entries(versions).map(([product, version]) => VERSIONS.of(product).set(context, version)),
    enterPhase(context, record, 'Done'),
  ]);
  throw switching();
}
