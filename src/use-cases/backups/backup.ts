import { open, stat } from 'node:fs/promises';
import { AGE_MAGIC, recipientProblem } from '../../backup/encryption.ts';
import { MAGIC } from '../../backup/format.ts';
import { backupName, sweep } from '../../backup/retention.ts';
import { isS3, splitLocation, within } from '../../backup/storage.ts';
import { takeBackup, type Taken } from '../../backup/take.ts';
import { messageOf } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { currentCondition } from '../../engine/managed.ts';
import type { EtcdClient } from '../../etcd/etcd-client.ts';
import { until } from '../../kube/until.ts';
import { snapshotThroughStatus, type StoredPlane } from '../../plane/operations/backups/origin.ts';
import type { Call } from '../call.ts';
import { OperatedPlane } from '../operate.ts';
import { loadFactReader, requestsTo } from '../record.ts';
import type { Labelled, NamespaceOptions } from '../subject.ts';
import { startJanitor } from './janitor.ts';
import { openLocation, type LocationOptions, requireStore } from './options.ts';

export interface BackupOptions extends NamespaceOptions, LocationOptions {
  to?: string;
  recipient?: string[];
}

export async function backup(call: Call, name: string, options: BackupOptions): Promise<Taken & Labelled> {
  const { to, recipient: recipients } = options;
  if (to === undefined && (recipients ?? options.s3Endpoint ?? options.s3Region))
    throw new Error(
      "--recipient, --s3-endpoint and --s3-region go with --to. Without it, the plane's spec.backup applies.",
    );
  for (const recipient of recipients ?? []) {
    const problem = await recipientProblem(recipient);
    if (problem) throw new Error(`--recipient ${problem}.`);
  }
  const plane = await OperatedPlane.find(call, name, options, 'be backed up');
  const { subject } = plane;
  requireStore(subject, plane.resource, 'be backed up', to !== undefined);
  const taking = to === undefined ? byOperator(call, plane) : toLocation(call, plane, to, options);
  const taken = await taking.catch((cause: unknown) => {
    throw new Error(`${subject.label} was not backed up: ${messageOf(cause).replace(/\.$/, '')}.`, { cause });
  });
  call.endProgress(subject.label);
  return { ...taken, label: subject.label };
}

async function byOperator(call: Call, plane: OperatedPlane): Promise<Taken> {
  const { host, subject } = plane;
  const generation = (await requestsTo(plane.resource)).counts.backup + 1;
  const factsOf = await loadFactReader();
  await plane.request({ backup: generation }, { backup: { generation } });
  const taken = (current: StoredPlane | undefined): Taken | undefined => {
    if (!current) throw new Error('it was deleted');
    const { generation: tried = 0, failures, lastFailure, lastSuccess } = current.status?.backup ?? {};
    const hasFailed = failures || (lastFailure?.time ?? '') > (lastSuccess?.time ?? '');
    if (tried >= generation && hasFailed) throw new Error(lastFailure?.message);
    if (tried >= generation) return lastSuccess;
    const own = current.status?.parts?.find(({ name }) => name === 'backup');
    const stalled = currentCondition(current, 'Stalled');
    if (stalled && own?.state !== 'Ready') throw new Error(stalled.message);
    const holder = factsOf(current).lockHolder ?? 'backup';
    call.step(
      subject.label,
      'backup',
      holder === 'backup' ? 'the operator is taking it' : `waits for the ${holder} to end`,
    );
    return undefined;
  };
  return until(host.client, subject.ref, taken, call.signal);
}

async function toLocation(
  call: Call,
  plane: OperatedPlane,
  to: string,
  options: BackupOptions,
): Promise<Taken> {
  const { host, subject, resource } = plane;
  const { signal } = call;
  const { storage, location: given } = await openLocation(call, to, options);
  const series = { plane: subject.ref.name, id: resource.status?.id ?? '', occasion: 'manual' } as const;
  const location = (await isFolder(given)) ? within(given, backupName(series, new Date())) : given;
  if (!isS3(location)) await requireReplaceable(location);
  options.onBegin?.();
  const holding = (etcd: EtcdClient): EtcdClient => {
    signal.addEventListener('abort', () => etcd.close());
    return etcd;
  };
  const onWait = (what: string): void => call.step(subject.label, 'backup', what);
  const reading = { client: host.client, inCluster: false, signal, holding, onWait };
  // S3 cannot tell whether an upload's writer lives, and of two that write one key, one is lost anyway.
  await sweep(storage, location, (other) => isS3(location) && other === splitLocation(location)[1]);
  const { onBegun, dismiss } = startJanitor(call, location, options);
  const destination = { storage, location, recipients: options.recipient, onBegun };
  return takeBackup(() => snapshotThroughStatus(subject.ref, reading), destination).finally(dismiss);
}

async function isFolder(location: string): Promise<boolean> {
  if (location.endsWith('/')) return true;
  return isS3(location)
    ? location.split('/').length === 3
    : ((await unlessMissing(stat(location)))?.isDirectory() ?? false);
}

/** A mistyped path must not cost its file. */
async function requireReplaceable(path: string): Promise<void> {
  const existing = await unlessMissing(stat(path));
  if (!existing) return;
  if (existing.isFile()) {
    const file = await open(path);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(32)).finally(() => file.close());
    if (bytesRead === 0 || [MAGIC, AGE_MAGIC].some((magic) => buffer.toString('latin1').startsWith(magic)))
      return;
  }
  throw new Error(`${path} exists and is not a backup. Remove it, or choose another path`);
}
