import { readFile } from 'node:fs/promises';
import { catalogKindOf } from '../../apis/catalog.ts';
import { type VerifiedBackup, verifyBackup } from '../../backup/source.ts';
import { readSecret } from '../../backup/store-access.ts';
import { messageOf } from '../../base/errors.ts';
import { incompatibility, isSameLineage } from '../../plane/operations/backups/fit.ts';
import { hasData, type StoredPlane, typeOf } from '../../plane/operations/backups/origin.ts';
import type { Call } from '../call.ts';
import { type Host, openExistingHost, openHost } from '../host.ts';
import { OperatedPlane } from '../operate.ts';
import { obtainVersion } from '../preflight.ts';
import { type Labelled, type NamespaceOptions, type Resource, Subject } from '../subject.ts';
import { checkName, createWaiting, enterPlane } from './new-plane.ts';
import { openLocation, type LocationOptions, requireStore } from './options.ts';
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

interface Restored extends Labelled {
  takenAt: string;
  plane: Resource;
}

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
    call.note("It will drive the original's members. If the original still runs, clone it instead.");
  const isCustom =
    hooksIn(spec).length + notableFields(spec).length > 0 || /image/i.test(JSON.stringify(spec));
  if (isCustom) await options.confirm(`Create ${subject.label} with these?`, { replacesData: false });
  const host = await openHost(call);
  await obtainVersion(call, host, versions.kubernetes);
  const created = await createWaiting(call, host, subject, { ...spec, restore: { generation: 1 } });
  if (hasData(created)) {
    await new Restoring(call, host, subject, 1).withdraw();
    throw new Error(
      `${subject.label} has taken up the data that an earlier plane of its name retained, and was not restored. To replace that data, run this command again.`,
    );
  }
  return carryOut(call, host, subject, backup, { ...options, generation: 1, isNew: true });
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
  return carryOut(call, host, subject, backup, { ...options, isNew, patch });
}

async function carryOut(
  call: Call,
  host: Host,
  subject: Subject,
  backup: VerifiedBackup,
  {
    generation,
    isNew,
    patch,
    onBegin,
  }: LocationOptions & { generation?: number; isNew: boolean; patch?: Spec },
): Promise<Restored> {
  const { label } = subject;
  const restoring = new Restoring(call, host, subject, generation);
  onBegin?.();
  try {
    if (generation === undefined) await restoring.request();
    await restoring.supply(backup, patch);
    await restoring.done();
  } catch (cause) {
    // Without its request, a new plane would start empty. The first error matters more than one of tidying up.
    if (!isNew) await restoring.withdraw().catch(() => {});
    if (restoring.maySwitch) {
      call.note(
        `${label} may yet be restored, as a switch goes on by itself. See: planeyard describe ${label}`,
      );
      throw cause;
    }
    const left = isNew ? ` It waits for its data: run this command again, or delete it.` : '';
    throw new Error(`${label} was not restored: ${messageOf(cause).replace(/\.$/, '')}.${left}`, { cause });
  }
  await restoring.withdraw();
  return { label, takenAt: backup.header.takenAt, plane: await enterPlane(call, host, subject, isNew) };
}
