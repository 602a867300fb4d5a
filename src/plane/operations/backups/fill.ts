import { setTimeout as delay } from 'node:timers/promises';
import { restoredKeys } from '../../../backup/restored-keys.ts';
import { sameJson } from '../../../base/digest.ts';
import { type Header, withoutOwnRoots } from '../../../backup/header.ts';
import { verifyBackup } from '../../../backup/source.ts';
import { despiteCompaction } from '../../../backup/take.ts';
import type { FactReader } from '../../../engine/facts.ts';
import { UnreachableError } from '../../../etcd/grpc.ts';
import { isRefusal } from '../../../etcd/calls.ts';
import { fillPrefix, NotReserved } from '../../../etcd/fill.ts';
import type { StoredKey } from '../../../etcd/snapshot.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { BackupInputs } from './backup.ts';
import { incompatibility, lackOfRoom, type RestoreTarget } from './fit.ts';
import type { JobScope } from './job.ts';
import { locateBackup } from './latest.ts';
import { BackupLocations } from './locations.ts';
import { snapshotThroughStatus } from './origin.ts';
import { holdsData, type Size, type Staging } from './restore-record.ts';
import type { RestoreSpec } from './spec.ts';

type Place = Staging & { isEmptyAndOwn: boolean };

/** With no header, the keys are yet to be written, and the store must be looked at again first. */
export interface Filled {
  header?: Header;
  size?: Size;
}

type Filler = (scope: JobScope) => Promise<Filled>;

export function targetOf(facts: FactReader, { resource, type, version, roots }: BackupInputs): RestoreTarget {
  return { name: resource.metadata.name, type, version, roots: holdsData(facts) ? roots.entries : undefined };
}

function requireFit(header: Header, target: RestoreTarget): void {
  const problem = incompatibility(header, target);
  if (problem) throw new Error(problem);
}

export const REFILL_AFTER_MS = 1000;

/** A fill that fails so is begun again, in this store or the next. A move that gives way lifts its fence. */
export function isStoresFault(error: unknown): boolean {
  return (
    error instanceof UnreachableError ||
    error instanceof NotReserved ||
    isRefusal(error, /space exceeded|corrupt|permission denied/)
  );
}

/** It throws while a Secret is missing, so that the restore waits for one that is applied after it. */
export async function backupFiller(
  context: PlaneContext,
  inputs: BackupInputs,
  { from = '', generation = 1, s3, identitySecretRef }: RestoreSpec,
  place: Place | undefined,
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
    const size = { bytes: backup.bytes, count: backup.count };
    if (!place || lackOfRoom(size, place.room, place.isEmptyAndOwn)) return { size };
    try {
      // An operator that was killed may have filled some of it.
      await inputs.keyspace.prepare(place.prefix);
      await fillPrefix(holding(inputs.keyspace.connect()), place.prefix, restoredKeys(backup));
    } catch (error) {
      if (!isStoresFault(error)) throw error;
      await delay(REFILL_AFTER_MS, undefined, { signal });
      return { size };
    }
    return { header: backup.header };
  };
}

export function cloneFiller(
  context: PlaneContext,
  inputs: BackupInputs,
  original: string,
  place: Place,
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
      requireSameNetwork(header.plane.spec, (resource as { spec?: object }).spec);
      const cloning = {
        identity,
        leftOut: inputs.leftOutOfClones,
        from: header.roots['encryption.key'] ?? '',
        to: roots.text('encryption.key'),
      };
      await etcd.deletePrefix(place.prefix);
      await fillPrefix(etcd, place.prefix, withinRoom(cloned(keys, cloning), place));
      return { header: { ...header, roots: withoutOwnRoots(roots.entries) } };
    });
  };
}

/** A clone holds its original's Nodes and Services, which only a plane with the same settings can deal with. */
function requireSameNetwork(original: object, clone: object = {}): void {
  const networkOf = ({ nodes, network }: { nodes?: { workers?: object }; network?: object }): unknown =>
    nodes?.workers && (network ?? {});
  if (networkOf(original) && !sameJson(networkOf(original), networkOf(clone)))
    throw new Error(
      'the original has workers, so its clone needs spec.nodes.workers and the same spec.network',
    );
}

async function* withinRoom(
  keys: AsyncIterable<StoredKey>,
  { room, isEmptyAndOwn }: Place,
): AsyncGenerator<StoredKey> {
  const size = { bytes: 0, count: 0 };
  for await (const stored of keys) {
    size.bytes += stored.key.length + stored.value.length;
    size.count++;
    const problem = lackOfRoom(size, room, isEmptyAndOwn);
    if (problem) throw new Error(`${problem}. Raise the quota`);
    yield stored;
  }
}
