import { type Header, withoutOwnRoots } from '../../../backup/header.ts';
import { verifyBackup } from '../../../backup/source.ts';
import { despiteCompaction } from '../../../backup/take.ts';
import type { FactReader } from '../../../engine/facts.ts';
import { fillPrefix } from '../../../etcd/fill.ts';
import type { StoredKey } from '../../../etcd/snapshot.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { BackupInputs } from './backup.ts';
import { incompatibility, requireRoom, type RestoreTarget } from './fit.ts';
import type { JobScope } from './job.ts';
import { locateBackup } from './latest.ts';
import { BackupLocations } from './locations.ts';
import { snapshotThroughStatus } from './origin.ts';
import { holdsData, type RestoreStatus } from './restore-record.ts';
import type { RestoreSpec } from './spec.ts';

type Staging = NonNullable<RestoreStatus['staging']>;
type Filler = (scope: JobScope) => Promise<Header>;

export function targetOf(facts: FactReader, { resource, type, version, roots }: BackupInputs): RestoreTarget {
  return { name: resource.metadata.name, type, version, roots: holdsData(facts) ? roots.entries : undefined };
}

function requireFit(header: Header, target: RestoreTarget): void {
  const problem = incompatibility(header, target);
  if (problem) throw new Error(problem);
}

/** It throws while a Secret is missing, so that the restore waits for one that is applied after it. */
export async function backupFiller(
  context: PlaneContext,
  inputs: BackupInputs,
  { from = '', generation = 1, s3, identitySecretRef }: RestoreSpec,
  { prefix, room }: Staging,
): Promise<Filler> {
  const locations = new BackupLocations(inputs.resource, inputs.services, inputs.namespace);
  const location = await locateBackup(context, locations, from, generation);
  if (!location) return () => Promise.reject(new Error(`there is no backup in ${locations.folder}`));
  const openStorage = await locations.storageAt(location, s3);
  const identities = identitySecretRef && (await locations.secret(identitySecretRef, 'identity')).identity;
  const target = targetOf(context, inputs);
  return async ({ signal, holding }) => {
    const backup = await verifyBackup({ storage: await openStorage(signal), location, identities });
    requireFit(backup.header, target);
    requireRoom(backup.bytes, room);
    await fillPrefix(holding(inputs.keyspace.connect()), prefix, backup.keys());
    return backup.header;
  };
}

export function cloneFiller(
  context: PlaneContext,
  inputs: BackupInputs,
  original: string,
  staging: Staging,
): Filler {
  const { resource, services, keyspace, roots } = inputs;
  const { apiVersion, kind, metadata } = resource;
  const ref = { apiVersion, kind, namespace: metadata.namespace, name: original };
  const target = targetOf(context, inputs);
  return async (scope) => {
    if (original === metadata.name) throw new Error('a plane cannot be a clone of itself');
    if (target.roots) throw new Error('only a new plane can be a clone, and this one has data');
    const { cloned } = await import('../../../backup/clone.ts');
    const etcd = scope.holding(keyspace.connect());
    return despiteCompaction(async () => {
      const { header, identity, keys } = await snapshotThroughStatus(ref, { ...services, ...scope });
      requireFit(header, target);
      const cloning = {
        identity,
        leftOut: inputs.leftOutOfClones,
        from: header.roots['encryption.key'] ?? '',
        to: roots.text('encryption.key'),
      };
      await etcd.deletePrefix(staging.prefix);
      await fillPrefix(etcd, staging.prefix, withinRoom(cloned(keys, cloning), staging.room));
      return { ...header, roots: withoutOwnRoots(roots.entries) };
    });
  };
}

async function* withinRoom(
  keys: AsyncIterable<StoredKey>,
  room: number | undefined,
): AsyncGenerator<StoredKey> {
  let bytes = 0;
  for await (const stored of keys) {
    requireRoom((bytes += stored.key.length + stored.value.length), room);
    yield stored;
  }
}
