import type { EtcdClient } from './etcd-client.ts';
import type { StoredKey } from './snapshot.ts';

// Below etcd's defaults of 128 operations and 1.5 MiB for one transaction.
const BATCH_KEYS = 120;
const BATCH_BYTES = 1 << 20;
const IN_FLIGHT = 4;

// A lease must outlast the writes that name it, so each is used for much less than its life.
const LEASE_USE_MS = 3000;
const LEAST_TTL = 15;

/** Writes keys under a prefix. No write is still under way when it returns or throws. */
export async function fillPrefix(
  etcd: EtcdClient,
  prefix: string,
  keys: AsyncIterable<StoredKey>,
): Promise<void> {
  const start = Buffer.from(prefix);
  const leases = new Leases(etcd);
  const writes: Promise<unknown>[] = [];
  let batch: object[] = [];
  let bytes = 0;
  const send = async (): Promise<void> => {
    const write = etcd.call('KV/Txn', { success: batch });
    // It is awaited below, perhaps only after it has failed.
    write.catch(() => {});
    writes.push(write);
    [batch, bytes] = [[], 0];
    if (writes.length >= IN_FLIGHT) await writes.shift();
  };
  try {
    for await (const { key, value, ttl } of keys) {
      const size = start.length + key.length + value.length;
      if (batch.length === BATCH_KEYS || (batch.length > 0 && bytes + size > BATCH_BYTES)) await send();
      const lease = ttl > 0 ? await leases.lasting(ttl) : undefined;
      batch.push({ put: { key: Buffer.concat([start, key]), value, lease } });
      bytes += size;
    }
    if (batch.length > 0) await send();
    await Promise.all(writes);
  } finally {
    await Promise.allSettled(writes);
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
