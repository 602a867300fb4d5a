import { sealed } from '../../../backup/clone.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import { fillPrefix, raiseRevision } from '../../../etcd/fill.ts';
import type { StoredKey } from '../../../etcd/snapshot.ts';
import { emptyKeepingMark } from '../../../etcd/tenants.ts';
import { requireRoom } from '../../../plane/operations/backups/fit.ts';
import type { Keyspace } from '../../../plane/operations/backups/keyspace.ts';
import { type DatabaseAccess, readDatabase } from './database.ts';

// From the database into etcd. Both steps can be cut short and repeated.

export interface Copy {
  database: URL;
  access: DatabaseAccess;
  keyspace: Keyspace;
  etcd: EtcdClient;
  prefix: string;
  onProgress(message: string): void;
}

function raiseTo(copy: Copy, target: number): Promise<void> {
  const { etcd, keyspace, prefix } = copy;
  return raiseRevision(etcd, prefix, target, {
    onProgress: (revision) =>
      copy.onProgress(`raising etcd's revision from ${revision} to the database's ${target}`),
    compact: () => keyspace.seal(prefix),
  });
}

/** All that can be done while KubeFlex's API server still serves. */
export async function prepareStore(copy: Copy): Promise<void> {
  const { database, access, keyspace, etcd, prefix } = copy;
  const { bytes, revision } = await readDatabase(database, access, (contents) => contents);
  await emptyKeepingMark(etcd, prefix);
  requireRoom(bytes, await keyspace.room());
  await raiseTo(copy, revision);
}

/** Returns the number of objects. KubeFlex stores Secrets in the clear, and they arrive encrypted. */
export function copyObjects(copy: Copy, encryptionKey: string): Promise<number> {
  const { database, access, keyspace, etcd, prefix } = copy;
  return readDatabase(database, { ...access, holdWriters: true }, async (contents) => {
    await emptyKeepingMark(etcd, prefix);
    await raiseTo(copy, contents.revision);
    copy.onProgress(`copying ${contents.objects} objects`);
    let copied = 0;
    async function* keys(): AsyncGenerator<StoredKey> {
      for await (const stored of contents.keys()) {
        copied++;
        const isSecret = stored.key.toString().startsWith('secrets/');
        yield isSecret ? { ...stored, value: sealed(stored.value, encryptionKey) } : stored;
      }
    }
    await fillPrefix(etcd, prefix, keys());
    if (copied !== contents.objects)
      throw new Error(`only ${copied} of ${contents.objects} objects were read`);
    await keyspace.seal(prefix);
    return copied;
  });
}
