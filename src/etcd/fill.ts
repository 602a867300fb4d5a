import type { EtcdClient } from './etcd-client.ts';
import type { StoredKey } from './snapshot.ts';
import { MARK_KEY, markData } from './tenants.ts';

/** A key to write, or with no value, one to delete. */
export type Change = StoredKey | { key: Buffer; value?: undefined; ttl?: undefined };

// Below etcd's defaults of 128 operations and 1.5 MiB for one transaction.
const BATCH_KEYS = 120;
const BATCH_BYTES = 1 << 20;
const IN_FLIGHT = 4;

// A lease must outlast the writes that name it, so each is used for much less than its life.
const LEASE_USE_MS = 3000;
const LEAST_TTL = 15;

const RAISING_WRITERS = 128;
const RAISES_BETWEEN_COMPACTIONS = 50_000;

const COMPARE_VALUE = 3;

/** The prefix is no longer reserved for this writer, or another store answers at the address. */
export class NotReserved extends Error {}

// A reservation is the prefix's mark, so it ends when the prefix is sealed or removed.
const reservation = (prefix: string, writer: string): { key: Buffer; value: Buffer } => ({
  key: Buffer.from(prefix + MARK_KEY),
  value: Buffer.from(JSON.stringify({ formatVersion: 1, writer })),
});

/** For a writer that cannot be stopped from here. It gives the same name to `fillPrefix`. */
export async function reservePrefix(etcd: EtcdClient, prefix: string, writer: string): Promise<void> {
  await etcd.call('KV/Put', reservation(prefix, writer));
}

/** Writes keys under a prefix, each once and in no set order. No write is still under way when it returns or throws. */
export async function fillPrefix(
  etcd: EtcdClient,
  prefix: string,
  keys: AsyncIterable<Change> | Iterable<Change>,
  writer?: string,
): Promise<void> {
  const start = Buffer.from(prefix);
  const compare = writer === undefined ? [] : [{ ...reservation(prefix, writer), target: COMPARE_VALUE }];
  const leases = new Leases(etcd);
  const writes: Promise<unknown>[] = [];
  let batch: object[] = [];
  let bytes = 0;
  const send = async (): Promise<void> => {
    const write = etcd.call('KV/Txn', { compare, success: batch }).then(({ succeeded }) => {
      if (!succeeded) throw new NotReserved(`${prefix} is no longer to be filled`);
    });
    // It is awaited below, perhaps only after it has failed.
    write.catch(() => {});
    writes.push(write);
    [batch, bytes] = [[], 0];
    if (writes.length >= IN_FLIGHT) await writes.shift();
  };
  try {
    for await (const { key, value, ttl = 0 } of keys) {
      const size = start.length + key.length + (value?.length ?? 0);
      if (batch.length === BATCH_KEYS || (batch.length > 0 && bytes + size > BATCH_BYTES)) await send();
      const lease = ttl > 0 ? await leases.lasting(ttl) : undefined;
      const whole = Buffer.concat([start, key]);
      batch.push(value ? { put: { key: whole, value, lease } } : { remove: { key: whole } });
      bytes += size;
    }
    if (batch.length > 0) await send();
    await Promise.all(writes);
  } finally {
    await Promise.allSettled(writes);
  }
}

export async function revisionOf(etcd: EtcdClient, prefix: string): Promise<number> {
  return Number((await etcd.call('KV/Range', { key: Buffer.from(prefix) })).header.revision);
}

export interface Raising {
  onProgress(revision: number): void;
  /** Drops the history that the writes have made. */
  compact(): Promise<void>;
}

/**
 * A watch that resumes from a resource version beyond etcd's revision gets no event and no error. So a store that takes
 * another's place is first taken past that one's revision, which only writes can do.
 */
export async function raiseRevision(
  etcd: EtcdClient,
  prefix: string,
  target: number,
  raising: Raising,
): Promise<void> {
  for (;;) {
    const revision = await revisionOf(etcd, prefix);
    let writes = Math.min(target - revision, RAISES_BETWEEN_COMPACTIONS);
    if (writes <= 0) return;
    raising.onProgress(revision);
    const isMany = writes === RAISES_BETWEEN_COMPACTIONS;
    const write = async (): Promise<void> => {
      while (writes-- > 0) await markData(etcd, { user: '', prefix });
    };
    await Promise.all(Array.from({ length: RAISING_WRITERS }, write));
    if (isMany) await raising.compact();
  }
}

/** Keys with the same time left share a lease. */
class Leases {
  private readonly granted = new Map<number, { id: string; at: number }>();

  constructor(private readonly etcd: EtcdClient) {}

  async lasting(seconds: number): Promise<string> {
    const ttl = Math.max(seconds, LEAST_TTL);
    const known = this.granted.get(ttl);
    if (known && performance.now() - known.at < LEASE_USE_MS) return known.id;
    const { id } = await this.etcd.call('Lease/LeaseGrant', { ttl });
    this.granted.set(ttl, { id, at: performance.now() });
    return id;
  }
}
