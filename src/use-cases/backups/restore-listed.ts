import { namespaceOf } from '../../apis/control-plane/names.ts';
import { dataOfSecret, secretRef } from '../../kube/secrets.ts';
import type { StoredPlane } from '../../plane/operations/backups/origin.ts';
import type { SecretName } from '../../plane/operations/backups/spec.ts';
import type { Call } from '../call.ts';
import { OperatedPlane } from '../operate.ts';
import { chooseBackup } from './choose.ts';
import type { ListedBackup, ListOptions } from './list.ts';
import { requireStore, sizeOf } from './options.ts';
import { seeThrough } from './outcome.ts';
import {
  type BackupSource,
  inspectBackup,
  readIdentity,
  requireUnsuspended,
  restore,
  type RestoreOptions,
} from './restore.ts';
import { Restoring } from './restoring.ts';
import { versionPatch } from './spec.ts';

// `--from` may name a backup that only the operator can read. Then it fills the store, and the command only asks.

function summaryOf({ location, time = 'an unknown time', bytes, versions }: ListedBackup): string {
  const written = Object.entries(versions ?? {}).map((pair) => pair.join(' '));
  return [
    `Backup ${location}, taken at ${time}`,
    `${sizeOf(bytes)}${versions ? `, written by ${written.join(' and ')}` : ''}`,
    'It is not verified from here. The operator reads it whole before it changes anything.',
  ].join('\n');
}

/** The dry run. */
export async function inspectChosen(
  call: Call,
  name: string,
  options: BackupSource & ListOptions,
): Promise<string> {
  const chosen = await chooseBackup(call, name, options);
  if ('from' in chosen) return (await inspectBackup(call, name, { ...options, ...chosen })).summary;
  return summaryOf(readable(chosen.forOperator));
}

export async function restoreChosen(
  call: Call,
  name: string,
  options: RestoreOptions & ListOptions,
): ReturnType<typeof restore> {
  const chosen = await chooseBackup(call, name, options);
  return 'from' in chosen
    ? restore(call, name, { ...options, ...chosen })
    : byOperator(call, name, readable(chosen.forOperator), options);
}

function readable(backup: ListedBackup): ListedBackup {
  if (backup.problem) throw new Error(`${backup.location} ${backup.problem}.`);
  return backup;
}

async function byOperator(
  call: Call,
  name: string,
  backup: ListedBackup,
  options: RestoreOptions,
): ReturnType<typeof restore> {
  const plane = await OperatedPlane.find(call, name, options, 'be restored');
  const { host, subject, resource } = plane;
  const { label } = subject;
  requireStore(subject, resource, 'be restored', false);
  requireUnsuspended(plane);
  if (options.backend) throw new Error(`${label} exists, so --backend does not apply. Leave it out.`);
  const identity = options.identity === undefined ? undefined : await readIdentity(options.identity);
  const inSpec = (resource as StoredPlane).spec?.restore?.identitySecretRef;
  if (backup.encrypted && identity === undefined && !inSpec)
    throw new Error(`${backup.location} is encrypted. Give its age key with --identity.`);
  call.note(summaryOf(backup));
  if (backup.earlierPlane) call.note(`The backup is of an earlier plane of this name.`);
  await options.confirm(`Replace all the data of ${label} with this backup?`, { replacesData: true });

  const { kubernetes, ...others } = backup.versions ?? {};
  const patch = kubernetes
    ? versionPatch(subject.kind.kind, { ...resource.spec }, { kubernetes, ...others })
    : undefined;
  const restoring = new Restoring(call, host, subject);
  options.onBegin?.();
  const lent = backup.encrypted && identity !== undefined ? await lendIdentity(plane, identity) : undefined;
  const attempt = {
    host,
    subject,
    restoring,
    takenAt: backup.time ?? backup.name,
    patch,
    spec: resource.spec,
  };
  return seeThrough(call, attempt, async () => {
    try {
      await restoring.request({ source: { from: backup.name, identitySecretRef: lent ?? inSpec }, patch });
      await restoring.done();
    } finally {
      if (lent) await host.client.delete(secretRef(lent.namespace, lent.name)).catch(() => {});
    }
  });
}

/** If the command is killed, the Secret lasts until the next such restore, or the plane's deletion. */
async function lendIdentity(
  { host, subject, resource }: OperatedPlane,
  identity: string,
): Promise<Required<SecretName>> {
  const { apiVersion, kind, name, namespace = namespaceOf(name) } = subject.ref;
  const lent = { namespace, name: `${name}-restore-identity` };
  const ownerReferences = [{ apiVersion, kind, name, uid: resource.metadata.uid ?? '' }];
  await host.client.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { ...lent, ownerReferences },
    data: dataOfSecret({ identity }),
  });
  return lent;
}
