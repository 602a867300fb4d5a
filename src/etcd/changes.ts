import { ByteReader } from '../base/byte-reader.ts';
import { type EtcdClient, spanOf } from './etcd-client.ts';
import type { Change } from './fill.ts';
import { checkReplySize, FRAME_HEADER_BYTES } from './grpc.ts';
import { type Entry, leaseTimes } from './snapshot.ts';

interface Event {
  isDeletion: boolean;
  entry: Entry & { modRevision: string };
}

interface Events {
  canceled: boolean;
  compactedAt: string;
  reason: string;
  events: Event[];
}

/** All the events that are waited for have happened, so a watch that is silent has broken. */
const SILENCE_MS = 20_000;

/**
 * What happened under a prefix after one revision and before another, in order. The later must be that of a write under
 * the prefix, since a watch has no other sure sign that it has caught up.
 */
export async function* changesBetween(
  etcd: EtcdClient,
  prefix: string,
  after: number,
  before: number,
): AsyncGenerator<Change> {
  const prefixLength = Buffer.byteLength(prefix);
  const ttlOf = leaseTimes(etcd);
  // Not from the next revision: if the store was compacted at just that one, etcd may leave out its deletions.
  for await (const { isDeletion, entry } of eventsFrom(etcd, prefix, after)) {
    const revision = Number(entry.modRevision);
    if (revision >= before) return;
    if (revision <= after) continue;
    const key = entry.key.subarray(prefixLength);
    yield isDeletion ? { key } : { key, value: entry.value, ttl: await ttlOf(entry.lease) };
  }
}

/** It ends only by throwing. */
async function* eventsFrom(etcd: EtcdClient, prefix: string, revision: number): AsyncGenerator<Event> {
  const { decode, encode } = await import('./messages.ts');
  // Without fragments, one reply may hold a thousand revisions of any size.
  const request = encode('Watch', { start: { ...spanOf(prefix), revision, fragment: true } });
  const frames = new ByteReader(etcd.watch(request, SILENCE_MS));
  try {
    for (;;) {
      const header = await frames.read(FRAME_HEADER_BYTES);
      const length = header.length === FRAME_HEADER_BYTES ? header.readUInt32BE(1) : undefined;
      checkReplySize(length ?? 0);
      const message = await frames.read(length ?? 0);
      if (message.length !== length) throw new Error('etcd ended the watch');
      const { canceled, compactedAt, reason, events } = decode('Events', message) as Events;
      if (Number(compactedAt) > 0) throw new Error(`revision ${revision} has been compacted`);
      if (canceled) throw new Error(`etcd ended the watch: ${reason}`);
      yield* events;
    }
  } finally {
    await frames.close();
  }
}
