import { readFile } from 'node:fs/promises';
import { catalogKindOf } from '../../apis/catalog.ts';
import { type VerifiedBackup, verifyBackup } from '../../backup/source.ts';
import { readSecret } from '../../backup/store-access.ts';
import { messageOf } from '../../base/errors.ts';
import { incompatibility, isSameLineage } from '../../plane/operations/backups/fit.ts';
import { hasData, type StoredPlane, typeOf } from '../../plane/operations/backups/origin.ts';
import { checkName, createWaiting, enterPlane } from '../backups/new-plane.ts';
import { failOnInterrupt, openPlace, type PlaceOptions, requireStore } from '../backups/options.ts';
import { Restoring } from '../backups/restoring.ts';
import { hooksIn, notableFields, specOfNewPlane, versionPatch } from '../backups/spec.ts';
import { summaryOf } from '../backups/summary.ts';
import { confirms } from '../confirm.ts';
import { type Host, openExistingHost, openHost } from '../host/host.ts';
import { OperatedPlane } from '../operate.ts';
import { obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { type NamespaceOptions, Subject } from '../subject.ts';

interface RestoreOptions extends NamespaceOptions, PlaceOptions {
  from: string;
  identity?: string;
  backend?: string;
  yes?: boolean;
  dryRun?: boolean;
}

export async function restore(session: Session, name: string, options: RestoreOptions): Promise<void> {
  const subject = Subject.parse(name, options);
  if (!subject.kind.plane)
    throw new Error(`${subject.label} is a ${subject.kind.kind} and not a plane, so it cannot be restored.`);
  checkName(subject);
  const identities = options.identity === undefined ? undefined : await readIdentity(options.identity);
  const backup = await verifyBackup({ ...(await openPlace(session, options.from, options)), identities });
  const { plane: original, versions } = backup.header;
  const besideOriginal = original.name !== subject.ref.name || original.namespace !== subject.ref.namespace;
  const { spec, leftOut } = specOfNewPlane(original.spec, versions, {
    ...options,
    kind: original.kind,
    besideOriginal,
  });
  const summary = await summaryOf(backup, spec);
  if (options.dryRun) return session.print(summary);
  session.note(summary);

  const exists = await (await openExistingHost(session))?.client.get(subject.ref, { signal: session.signal });
  if (exists)
    return restoreOver(
      session,
      await OperatedPlane.find(session, name, options, 'be restored'),
      backup,
      options,
    );

  if (original.kind !== subject.kind.kind) {
    const word = catalogKindOf(original)?.words[0];
    throw new Error(
      `The backup is of a ${original.kind}. To create one from it, write ${word}/${subject.ref.name}.`,
    );
  }
  refuseMisfit(subject, incompatibility(backup.header, { name: subject.ref.name, type: original.type }));
  if (leftOut.length > 0) session.note(`The new plane goes without ${leftOut.join(', ')}.`);
  if (original.type === 'karmada')
    session.note("It will drive the original's members. If the original still runs, clone it instead.");
  const isCustom =
    hooksIn(spec).length + notableFields(spec).length > 0 || /image/i.test(JSON.stringify(spec));
  if (isCustom && process.stdin.isTTY) await confirm(session, `Create ${subject.label} with these?`, options);
  const host = await openHost(session);
  await obtainVersion(session, host, versions.kubernetes);
  const created = await createWaiting(session, host, subject, { ...spec, restore: { generation: 1 } });
  if (hasData(created)) {
    await new Restoring(session, host, subject, 1).withdraw();
    throw new Error(
      `${subject.label} has taken up the data that an earlier plane of its name retained, and was not restored. To replace that data, run this command again.`,
    );
  }
  await carryOut(session, host, subject, backup, { generation: 1, isNew: true });
}

async function readIdentity(path: string): Promise<string> {
  if (path.startsWith('AGE-SECRET-KEY-'))
    throw new Error('--identity takes the path of a key file, and not the key.');
  return readFile(path, 'utf8').catch((cause: unknown) => {
    throw new Error(`--identity: ${messageOf(cause)}`, { cause });
  });
}

function refuseMisfit({ label }: Subject, problem: string | undefined): void {
  if (problem) throw new Error(`${label} is not restored: ${problem}.`);
}

async function confirm(session: Session, question: string, { yes }: RestoreOptions): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new Error(`${question} There is no terminal to ask on, so add --yes.`);
  if (!(await confirms(session, question))) throw new Error('Nothing was restored.');
}

async function restoreOver(
  session: Session,
  plane: OperatedPlane,
  backup: VerifiedBackup,
  options: RestoreOptions,
): Promise<void> {
  const { host, subject, resource } = plane;
  const { label, ref } = subject;
  const stored: StoredPlane = resource;
  requireStore(subject, resource, 'be restored', true);
  plane.requireAwake();
  if (resource.spec?.suspend) throw new Error(`${label} is suspended. Set spec.suspend to false first.`);
  const { backend = 'dedicated' } = { ...resource.spec } as { backend?: string };
  if (options.backend && options.backend !== backend)
    throw new Error(
      `${label} exists with backend ${backend}, which cannot change. Leave --backend out, or restore under a new name.`,
    );
  const isNew = !hasData(stored);
  const { store } = stored.status ?? {};
  const roots =
    !isNew && store ? await readSecret(host.client, store.namespace, store.rootsSecret) : undefined;
  refuseMisfit(subject, incompatibility(backup.header, { name: ref.name, type: typeOf(stored), roots }));
  if (!isNew) {
    session.note(`${label} keeps its own spec, with the backup's versions.`);
    if (roots && !isSameLineage(backup.header, roots))
      session.note(
        `The backup is of another plane of this name, whose CAs and keys replace those of ${label}.`,
      );
    await confirm(session, `Replace all the data of ${label} with this backup?`, options);
  }
  await obtainVersion(session, host, backup.header.versions.kubernetes);
  const patch = versionPatch(subject.kind.kind, { ...resource.spec }, backup.header.versions);
  await carryOut(session, host, subject, backup, { isNew, patch });
}

async function carryOut(
  session: Session,
  host: Host,
  subject: Subject,
  backup: VerifiedBackup,
  { generation, isNew, patch }: { generation?: number; isNew: boolean; patch?: Record<string, unknown> },
): Promise<void> {
  const { label } = subject;
  const restoring = new Restoring(session, host, subject, generation);
  failOnInterrupt(session);
  try {
    if (generation === undefined) await restoring.request();
    await restoring.supply(backup, patch);
    await restoring.done();
  } catch (cause) {
    // Without its request, a new plane would start empty. The first error matters more than one of tidying up.
    if (!isNew) await restoring.withdraw().catch(() => {});
    if (restoring.maySwitch) {
      session.note(
        `${label} may yet be restored, as a switch goes on by itself. See: planeyard describe ${label}`,
      );
      throw cause;
    }
    const left = isNew ? ` It waits for its data: run this command again, or delete it.` : '';
    throw new Error(`${label} was not restored: ${messageOf(cause).replace(/\.$/, '')}.${left}`, { cause });
  }
  await restoring.withdraw();
  const { status } = await enterPlane(session, host, subject, isNew);
  session.print(`${label} is restored to ${backup.header.takenAt} and ready at ${status?.url}.`);
}
