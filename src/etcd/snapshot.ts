import { ByteReader } from '../base/byte-reader.ts';
import { type EtcdClient, spanOf } from './etcd-client.ts';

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

const PAGE_FIELDS = { entry: 2, more: 3 };
const LENGTH_DELIMITED = 2;
const LONGEST_VARINT = 10;

/** Every key under a prefix as it was at one revision, in order. */
export async function* keysAt(etcd: EtcdClient, prefix: string, revision: number): AsyncGenerator<StoredKey> {
  const request = { ...spanOf(prefix), revision, limit: FIRST_PAGE_KEYS };
  const prefixLength = Buffer.byteLength(prefix);
  const ttlOf = leaseTimes(etcd);
  for (let more = true; more;) {
    let bytes = 0;
    more = false;
    for await (const entry of pageOf(etcd, request)) {
      if (entry === 'more') {
        more = true;
        continue;
      }
      const { key, value, lease } = entry;
      const ttl = await ttlOf(lease);
      bytes += key.length + value.length;
      request.key = key;
      yield { key: key.subarray(prefixLength), value, ttl };
    }
    request.key = Buffer.concat([request.key, Buffer.of(0)]);
    const fitting = Math.ceil((request.limit * PAGE_BYTES) / bytes);
    request.limit = Math.min(fitting, request.limit * 2, MOST_PAGE_KEYS);
  }
}

/** The seconds that each lease has left, asked once. One that has ended since the revision gives its keys a last second. */
export function leaseTimes(etcd: EtcdClient): (lease: string) => Promise<number> {
  const ttls = new Map([['0', 0]]);
  return async (id) => {
    const ttl = ttls.get(id) ?? Math.max(1, Number((await etcd.call('Lease/LeaseTimeToLive', { id })).ttl));
    ttls.set(id, ttl);
    return ttl;
  };
}

/** Decodes a reply field by field as it arrives, so that our memory does not depend on the size of a page. */
async function* pageOf(etcd: EtcdClient, request: object): AsyncGenerator<Entry | 'more'> {
  const { decode, encode } = await import('./messages.ts');
  const reply = new ByteReader(etcd.stream('KV/Range', encode('Span', request)));
  try {
    for (;;) {
      const start = await reply.peek(1 + LONGEST_VARINT);
      if (start.length === 0) return;
      const tag = start.readUInt8();
      const [number, length] = varintOf(start.subarray(1));
      reply.skip(1 + length);
      const content = (tag & 7) === LENGTH_DELIMITED ? await reply.read(number) : undefined;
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
