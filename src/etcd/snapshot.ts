import { ByteReader } from '../base/byte-reader.ts';
import { type EtcdClient, spanOf } from './etcd-client.ts';
import { overLimit } from './grpc.ts';

/** One key of a plane, with nothing that ties it to a store. */
export interface StoredKey {
  /** Without the plane's prefix. */
  key: Buffer;
  value: Buffer;
  /** The seconds that its lease has left, or 0 for a key that has none. */
  ttl: number;
}

export interface Entry {
  key: Buffer;
  value: Buffer;
  lease: string;
}

// etcd limits a page by its number of keys and builds it whole, yet walks all later keys for each page. So pages
// start short and grow while they are light.
const FIRST_PAGE_KEYS = 64;
const MOST_PAGE_KEYS = 5000;
const PAGE_BYTES = 16 << 20;

// A user may choose etcd's image.
const MOST_ENTRY_BYTES = 32 << 20;
const MOST_KNOWN_LEASES = 10_000;
/** Of waiting for etcd. The time that the caller takes does not count. */
const LONGEST_READ_MS = 30 * 60_000;
/** Besides its entries, a page has a header, a count and `more`. Later versions may add to those. */
const OTHER_FIELDS = 16;

const PAGE_FIELDS = { entry: 2, more: 3 };
const LENGTH_DELIMITED = 2;
const LONGEST_VARINT = 10;

/** Every key under a prefix as it was at one revision, in order. */
export async function* keysAt(etcd: EtcdClient, prefix: string, revision: number): AsyncGenerator<StoredKey> {
  const request = { ...spanOf(prefix), revision, limit: FIRST_PAGE_KEYS };
  const prefixLength = Buffer.byteLength(prefix);
  const ttlOf = leaseTimes(etcd);
  let deadline = performance.now() + LONGEST_READ_MS;
  for (let more = true; more;) {
    let bytes = 0;
    more = false;
    for await (const entry of pageOf(etcd, request)) {
      if (performance.now() > deadline)
        throw overLimit(`keys for more than ${LONGEST_READ_MS / 60_000} minutes`);
      if (entry === 'more') {
        more = true;
        continue;
      }
      const { key, value, lease } = entry;
      const ttl = await ttlOf(lease);
      bytes += key.length + value.length;
      request.key = key;
      const pausedAt = performance.now();
      yield { key: key.subarray(prefixLength), value, ttl };
      deadline += performance.now() - pausedAt;
    }
    if (more && bytes === 0) throw new Error('etcd says that there are more keys, and sends none');
    request.key = Buffer.concat([request.key, Buffer.of(0)]);
    const fitting = Math.ceil((request.limit * PAGE_BYTES) / bytes);
    request.limit = Math.min(fitting, request.limit * 2, MOST_PAGE_KEYS);
  }
}

/** The seconds that each lease has left, asked once. One that has ended since the revision gives its keys a last second. */
export function leaseTimes(etcd: EtcdClient): (lease: string) => Promise<number> {
  const ttls = new Map<string, number>();
  return async (id) => {
    if (id === '0') return 0;
    if (ttls.size > MOST_KNOWN_LEASES) ttls.clear();
    const ttl = ttls.get(id) ?? Math.max(1, Number((await etcd.call('Lease/LeaseTimeToLive', { id })).ttl));
    ttls.set(id, ttl);
    return ttl;
  };
}

/** Decodes a reply field by field as it arrives, so that our memory does not depend on the size of a page. */
async function* pageOf(etcd: EtcdClient, request: { limit: number }): AsyncGenerator<Entry | 'more'> {
  const { decode, encode } = await import('./messages.ts');
  const reply = new ByteReader(etcd.stream('KV/Range', encode('Span', request)));
  try {
    for (let fields = 0; ; fields++) {
      const start = await reply.peek(1 + LONGEST_VARINT);
      if (start.length === 0) return;
      if (fields > request.limit + OTHER_FIELDS) throw overLimit('more keys in a page than were asked for');
      const tag = start.readUInt8();
      const [number, length] = varintOf(start.subarray(1));
      reply.skip(1 + length);
      const hasContent = (tag & 7) === LENGTH_DELIMITED;
      if (hasContent && number > MOST_ENTRY_BYTES)
        throw overLimit(`a key of more than ${MOST_ENTRY_BYTES >> 20} MiB`);
      const content = hasContent ? await reply.read(number) : undefined;
      if (content && content.length < number) throw new Error("etcd's reply ends within a key");
      if (content && tag >> 3 === PAGE_FIELDS.entry) yield decode('Entry', content) as Entry;
      if (tag >> 3 === PAGE_FIELDS.more && number > 0) yield 'more';
    }
  } finally {
    await reply.close();
  }
}

function varintOf(bytes: Buffer): [value: number, length: number] {
  let value = 0;
  for (const [index, byte] of bytes.entries()) {
    value += (byte & 0x7f) * 2 ** (7 * index);
    if (byte < 0x80) return [value, index + 1];
  }
  throw new Error("etcd's reply ends within a number");
}
