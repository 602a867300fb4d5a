import { readFile } from 'node:fs/promises';
import { catalogKindOf } from '../../apis/catalog.ts';
import { type VerifiedBackup, verifyBackup } from '../../backup/source.ts';
import { readSecret } from '../../backup/store-access.ts';
import { messageOf } from '../../base/errors.ts';
import { incompatibility, isSameLineage } from '../../plane/operations/backups/fit.ts';
import { hasData, type StoredPlane, typeOf } from '../../plane/operations/backups/origin.ts';
import { announcement, generationOf } from '../../plane/operations/backups/restore-record.ts';
import { restoreCommand } from '../../plane/operations/backups/way-back.ts';
import type { Call } from '../call.ts';
import { openExistingHost, openHost } from '../host.ts';
import { runsElsewhere } from '../kinds.ts';
import { OperatedPlane } from '../operate.ts';
import { obtainVersion } from '../preflight.ts';
import { requestsTo } from '../record.ts';
import { type Labelled, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { checkName, createWaiting } from './new-plane.ts';
import { openLocation, type LocationOptions, requireStore } from './options.ts';
import { type Restored, seeThrough } from './outcome.ts';
import { removeRestoreField, withdrawRestore } from './restore-request.ts';
import { Restoring } from './restoring.ts';
import { hooksIn, notableFields, type Spec, specOfNewPlane, versionPatch } from './spec.ts';
import { summaryOf } from './summary.ts';

export interface BackupSource extends NamespaceOptions, LocationOptions {
  from: string;
  /** The path of an age key file. */
  identity?: string;
  backend?: string;
}

export interface RestoreOptions extends BackupSource {
  /** Throws to stop the restore. Without `replacesData`, the question is about what the backup's spec would run. */
  confirm(question: string, about: { replacesData: boolean }): Promise<void>;
}

export type UndoOptions = Pick<RestoreOptions, 'namespace' | 'confirm' | 'onBegin'>;

interface Inspected {
  subject: Subject;
  backup: VerifiedBackup;
  /** Of a new plane. */
  spec: Spec;
  leftOut: string[];
  summary: string;
}

/** The dry run: verifies the backup and says what it would run, with no word to the host. */
export async function inspectBackup(call: Call, name: string, options: BackupSource): Promise<Inspected> {
  const subject = Subject.parse(name, options);
  if (!subject.kind.plane)
    throw new Error(`${subject.label} is a ${subject.kind.kind} and not a plane, so it cannot be restored.`);
  checkName(subject);
  const identities = options.identity === undefined ? undefined : await readIdentity(options.identity);
  const backup = await verifyBackup({ ...(await openLocation(call, options.from, options)), identities });
  const { plane: original, versions } = backup.header;
  const besideOriginal = original.name !== subject.ref.name || original.namespace !== subject.ref.namespace;
  const { spec, leftOut } = specOfNewPlane(original.spec, versions, {
    ...options,
    kind: original.kind,
    besideOriginal,
  });
  return { subject, backup, spec, leftOut, summary: await summaryOf(backup, spec) };
}

export async function restore(call: Call, name: string, options: RestoreOptions): Promise<Restored> {
  const { subject, backup, spec, leftOut, summary } = await inspectBackup(call, name, options);
  const { plane: original, versions } = backup.header;
  call.note(summary);
  if (await (await openExistingHost(call))?.client.get(subject.ref, { signal: call.signal }))
    return restoreOver(call, await OperatedPlane.find(call, name, options, 'be restored'), backup, options);

  if (original.kind !== subject.kind.kind) {
    const word = catalogKindOf(original)?.words[0];
    throw new Error(
      `The backup is of a ${original.kind}. To create one from it, write ${word}/${subject.ref.name}.`,
    );
  }
  refuseIncompatible(
    subject,
    incompatibility(backup.header, { name: subject.ref.name, type: original.type }),
  );
  if (leftOut.length > 0) call.note(`The new plane goes without ${leftOut.join(', ')}.`);
  if (original.type === 'karmada')
    call.note("It will manage the original's members. If the original still runs, clone it instead.");
  const isCustom =
    hooksIn(spec).length + notableFields(spec).length > 0 || /image/i.test(JSON.stringify(spec));
  if (isCustom) await options.confirm(`Create ${subject.label} with these?`, { replacesData: false });
  const host = await openHost(call);
  await obtainVersion(call, host, versions.kubernetes);
  const created = await createWaiting(
    call,
    host,
    subject,
    { ...spec, restore: { generation: 1 } },
    announcement(1, backup),
  );
  if (hasData(created)) {
    await new Restoring(call, host, subject, 1).withdraw();
    throw new Error(
      `${subject.label} uses the data that an earlier plane of its name retained, and was not restored. To replace that data, run this command again.`,
    );
  }
  const restoring = new Restoring(call, host, subject, 1);
  options.onBegin?.();
  const { takenAt } = backup.header;
  return seeThrough(call, { host, subject, restoring, takenAt, isNew: true }, () => restoring.bring(backup));
}

export async function readIdentity(path: string): Promise<string> {
  if (path.startsWith('AGE-SECRET-KEY-'))
    throw new Error('--identity takes the path of a key file, and not the key.');
  return readFile(path, 'utf8').catch((cause: unknown) => {
    throw new Error(`--identity: ${messageOf(cause)}`, { cause });
  });
}

function refuseIncompatible({ label }: Subject, problem: string | undefined): void {
  if (problem) throw new Error(`${label} is not restored: ${problem}.`);
}

async function restoreOver(
  call: Call,
  plane: OperatedPlane,
  backup: VerifiedBackup,
  options: RestoreOptions,
): Promise<Restored> {
  const { host, subject, resource } = plane;
  const { label, ref } = subject;
  const stored: StoredPlane = resource;
  requireStore(subject, resource, 'be restored', true);
  requireUnsuspended(plane);
  const { backend = 'dedicated' } = { ...resource.spec } as { backend?: string };
  if (options.backend && options.backend !== backend)
    throw new Error(
      `${label} exists with backend ${backend}, which a restore cannot change. Leave --backend out, and afterwards run: planeyard move ${label} --to ${options.backend}`,
    );
  const isNew = !hasData(stored);
  const { store } = stored.status ?? {};
  const roots =
    !isNew && store ? await readSecret(host.client, store.namespace, store.rootsSecret) : undefined;
  refuseIncompatible(
    subject,
    incompatibility(backup.header, { name: ref.name, type: typeOf(stored), roots }),
  );
  if (!isNew) {
    call.note(`${label} keeps its own spec, with the backup's versions.`);
    if (roots && !isSameLineage(backup.header, roots))
      call.note(`The backup is of another plane of this name, whose CAs and keys replace those of ${label}.`);
    await options.confirm(`Replace all the data of ${label} with this backup?`, { replacesData: true });
  }
  await obtainVersion(call, host, backup.header.versions.kubernetes);
  const patch = versionPatch(subject.kind.kind, { ...resource.spec }, backup.header.versions);
  const restoring = new Restoring(call, host, subject);
  options.onBegin?.();
  const attempt = {
    host,
    subject,
    restoring,
    takenAt: backup.header.takenAt,
    isNew,
    patch,
    spec: resource.spec,
  };
  return seeThrough(call, attempt, async () => {
    await restoring.request({ size: backup });
    await restoring.bring(backup, patch);
  });
}

export function requireUnsuspended({ resource, subject }: OperatedPlane): void {
  if (resource.spec?.suspend)
    throw new Error(`${subject.label} is suspended. Set spec.suspend to false first.`);
}

/** Brings back what the last restore replaced. What that replaces is kept in turn. */
export async function undoRestore(call: Call, name: string, options: UndoOptions): Promise<Restored> {
  const plane = await OperatedPlane.find(call, name, options, 'have a restore undone');
  const { host, subject, resource } = plane;
  const { label } = subject;
  requireStore(subject, resource, 'have a restore undone', false);
  requireUnsuspended(plane);
  const { spec, status }: StoredPlane = resource;
  const { replaced, generation = 0, phase } = status?.restore ?? {};

  // The same command, run again after it was cut short, must not undo the undo.
  const { undo, generation: asked = 0 } = spec?.requests?.restore ?? {};
  if (undo && (asked > generation || (asked === generation && phase !== 'Failed'))) {
    call.note(`${label} was asked for an undo already, so no other is begun.`);
    const restoring = new Restoring(call, host, subject, asked);
    restoring.maySwitch = true;
    return seeThrough(call, { host, subject, restoring }, () => restoring.done());
  }
  if (phase === 'Filling' || phase === 'Switching') {
    throw new Error(
      `${label} has a restore under way, which has replaced nothing yet. Wait for it, or cancel it with: ${restoreCommand(resource, '--cancel')}`,
    );
  }
  if (!replaced)
    throw new Error(`${label} has nothing to undo, since it keeps no data that a restore replaced.`);
  if (replaced.kept === 'Lost') throw new Error(`${label} has nothing to go back to. ${replaced.message}`);
  await options.confirm(`Replace all the data of ${label} with what it had until ${replaced.time}?`, {
    replacesData: true,
  });
  const versions = { kubernetes: '', ...replaced.versions };
  if (!runsElsewhere(resource)) await obtainVersion(call, host, versions.kubernetes);
  const patch = versionPatch(subject.kind.kind, { ...spec }, versions);
  const restoring = new Restoring(call, host, subject);
  options.onBegin?.();
  return seeThrough(call, { host, subject, restoring, takenAt: replaced.time, patch, spec }, async () => {
    await restoring.request({ source: { undo: true }, patch });
    await restoring.done();
  });
}

/** Removes the request for a restore that has failed or not switched yet. Returns the plane as it then is. */
export async function cancelRestore(
  call: Call,
  name: string,
  options: NamespaceOptions,
): Promise<Labelled & { plane: Resource }> {
  for (;;) {
    const plane = await OperatedPlane.find(call, name, options, 'have a restore called off');
    const { host, subject, resource } = plane;
    const { label } = subject;
    requireUnsuspended(plane);
    const stored: StoredPlane = resource;
    const { restore: asked } = await requestsTo(stored);
    if (!asked) throw new Error(`${label} has no restore to cancel.`);
    const generation = generationOf(asked);
    const isCommands = stored.spec?.requests?.restore?.generation === generation;
    const isGone = isCommands
      ? await withdrawRestore(host, subject, stored, generation)
      : await removeRestoreField(host, subject, stored);
    if (!isGone) continue;
    if (!isCommands) call.note(`Remove spec.restore from the manifest of ${label} too.`);
    const restoring = new Restoring(call, host, subject, generation);
    restoring.maySwitch = true;
    const { generation: last = 0 } = stored.status?.restore ?? {};
    const fate = last > generation ? 'unchanged' : await restoring.fate();
    if (fate !== 'unchanged') {
      const how = fate === 'replaced' ? 'has replaced its data already' : 'may be too far along to cancel';
      throw new Error(
        `The restore of ${label} ${how}. Once it is done, bring back what it replaced with: ${restoreCommand(resource, '--undo')}`,
      );
    }
    return { label, plane: await plane.settle() };
  }
}
