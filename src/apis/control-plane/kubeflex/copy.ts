import { sealed } from '../../../backup/clone.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import { fillPrefix } from '../../../etcd/fill.ts';
import type { StoredKey } from '../../../etcd/snapshot.ts';
import { emptyKeepingMark, markData } from '../../../etcd/tenants.ts';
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

const WRITERS = 128;
const COMPACTED_EVERY = 50_000;

/**
 * A watch that resumes from a resource version beyond etcd's revision gets no event and no error. So etcd is first
 * taken past the database's, which only writes can do, and its history is dropped. Every watcher then lists again.
 */
async function raiseRevision(copy: Copy, target: number): Promise<void> {
  const { etcd, keyspace, prefix } = copy;
  for (;;) {
    const { header } = await etcd.call('KV/Range', { key: Buffer.from(prefix) });
    let writes = Math.min(target - Number(header.revision), COMPACTED_EVERY);
    if (writes <= 0) return;
    copy.onProgress(`raising etcd's revision from ${header.revision} to the database's ${target}`);
    const write = async (): Promise<void> => {
      while (writes-- > 0) await markData(etcd, { user: '', prefix });
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
    await keyspace.seal(prefix);
  }
}

/** All that can be done while KubeFlex's API server still serves. */
export async function prepareStore(copy: Copy): Promise<void> {
  const { database, access, keyspace, etcd, prefix } = copy;
  const { bytes, revision } = await readDatabase(database, access, (contents) => contents);
  await emptyKeepingMark(etcd, prefix);
  requireRoom(bytes, await keyspace.room());
  await raiseRevision(copy, revision);
}

/** Returns the number of objects. KubeFlex stores Secrets in the clear, and they arrive encrypted. */
export function copyObjects(copy: Copy, encryptionKey: string): Promise<number> {
  const { database, access, keyspace, etcd, prefix } = copy;
  return readDatabase(database, { ...access, holdWriters: true }, async (contents) => {
    await emptyKeepingMark(etcd, prefix);
    await raiseRevision(copy, contents.revision);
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
