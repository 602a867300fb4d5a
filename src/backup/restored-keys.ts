import type { StoredKey } from '../etcd/snapshot.ts';
import type { Header } from './header.ts';

export const BOOTSTRAP_TOKEN = /^secrets\/kube-system\/bootstrap-token-/;

/** What a restore writes. A token that lets a machine join as a node may have been revoked since, so none comes back. */
export async function* restoredKeys(backup: {
  header: Header;
  keys(): AsyncIterable<StoredKey>;
}): AsyncGenerator<StoredKey> {
  const hasWorkers =
    (backup.header.plane.spec.nodes as { workers?: object } | undefined)?.workers !== undefined;
  for await (const stored of backup.keys())
    if (!(hasWorkers && BOOTSTRAP_TOKEN.test(stored.key.toString()))) yield stored;
}
