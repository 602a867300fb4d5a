import { IDENTITY_KEY } from '../../../backup/take.ts';
import { isRefusal } from '../../../etcd/calls.ts';
import { changesBetween } from '../../../etcd/changes.ts';
import type { EtcdClient } from '../../../etcd/etcd-client.ts';
import { type Change, fillPrefix, raiseRevision, revisionOf } from '../../../etcd/fill.ts';
import { keysAt, type StoredKey } from '../../../etcd/snapshot.ts';
import { isFenced, MARK_KEY } from '../../../etcd/tenants.ts';
import { requireRoom } from '../backups/fit.ts';
import type { JobScope } from '../backups/job.ts';
import type { Keyspace } from '../backups/keyspace.ts';
import type { StoreControl } from './control.ts';

export interface Side {
  keyspace: Keyspace;
  control: StoreControl;
  prefix: string;
}

export interface MirrorDefinition {
  source: Side;
  target: Side;
  /** The UID of the plane's kube-system, if it has answered. */
  identity?: string;
  /** What a restore has replaced, by its prefix in each store. Nothing writes to it, so it is copied once. */
  replaced?: { from: string; to: string };
  onProgress: (message: string) => void;
}

interface Clients {
  from: EtcdClient;
  to: EtcdClient;
}

/** Writes are fenced once a round of changes takes no longer than this, or gains too little on the round before. */
const SHORT_ROUND_MS = 500;
const LEAST_GAIN = 1.25;
const MOST_HELD_BYTES = 16 << 20;

// A shared store's revision goes on rising behind the fence, and the old API server tells clients of it until it stops.
const LEAST_LEAD = 1000;
const LEAD_SECONDS = 30;

const MARK = Buffer.from(MARK_KEY);

/**
 * Makes one prefix the same as another that is being written. Each version of a key arrives at a later revision than
 * it had, so that no resource version that a client holds can match another state of its object.
 */
export class Mirror {
  /** The bytes that did not fit, if that is why it failed. */
  unfit?: number;
  /** Until then the target may hold the only copy of the plane's data. */
  hasEmptiedTarget = false;
  /** Up to which the target has the source's changes. Unset before the copy. */
  private revision?: number;
  /** How far the target's revision is kept ahead of the source's. */
  private lead = LEAST_LEAD;

  constructor(readonly definition: MirrorDefinition) {}

  /**
   * Known once it is prepared. A full store cannot mark how far a watch must read, and etcd 3.4 checks nobody's rights
   * while it is full. So it is copied at the finish, and its clients must be stopped by then.
   */
  get isSourceFull(): boolean {
    return this.revision === undefined;
  }

  /** All that is done while the plane takes writes. */
  async prepare(scope: JobScope): Promise<void> {
    const { source, target, identity, replaced, onProgress } = this.definition;
    const clients = this.connect(scope);
    // Or an emptied store would replace what may be the only copy.
    if (identity && !(await clients.from.get(source.prefix + IDENTITY_KEY))?.includes(identity))
      throw new Error('its present store does not hold the data that the plane had');
    this.hasEmptiedTarget = true;
    await target.control.empty();

    onProgress('measuring the data');
    const [began, first] = [performance.now(), await revisionOf(clients.from, source.prefix)];
    let bytes = 0;
    for (const prefix of [source.prefix, replaced?.from ?? []].flat())
      for await (const { key, value } of keysAt(clients.from, prefix, first))
        bytes += key.length + value.length;
    await this.requireRoom(bytes);
    if (replaced) {
      await target.keyspace.prepare(replaced.to);
      await fillPrefix(clients.to, replaced.to, keysAt(clients.from, replaced.from, first));
    }
    await this.raise(clients, first + this.lead);

    const revision = await source.control.mark(source.prefix).catch((error: unknown) => {
      if (!isRefusal(error, /database space exceeded/)) throw error;
    });
    if (revision === undefined) return;
    await this.copy(clients, revision);
    const rate = ((await revisionOf(clients.from, source.prefix)) - first) / (performance.now() - began);
    this.lead += Math.ceil(rate * 1000 * LEAD_SECONDS);
    await this.follow(clients);
  }

  /** Leaves the source fenced and the target fit to be served. Returns the target's revision. */
  async finish(scope: JobScope): Promise<number> {
    const { source, target, onProgress } = this.definition;
    const clients = this.connect(scope);
    await this.follow(clients);
    scope.signal.throwIfAborted();
    onProgress('writes are paused for the last changes');
    await source.control.fence(source.prefix);
    if (this.revision === undefined) await this.copy(clients, await revisionOf(clients.from, source.prefix));
    else if (await isFenced(clients.from, source.prefix))
      await this.catchUp(clients, this.revision, LEAST_LEAD / 2);
    else
      throw new Error("its current store still accepts the API server's writes, although they were blocked");
    await target.keyspace.seal(target.prefix);
    return revisionOf(clients.to, target.prefix);
  }

  private connect({ holding }: JobScope): Clients {
    const { source, target } = this.definition;
    return { from: holding(source.keyspace.connect()), to: holding(target.keyspace.connect()) };
  }

  private async *keysAt({ from }: Clients, revision: number): AsyncGenerator<StoredKey> {
    for await (const stored of keysAt(from, this.definition.source.prefix, revision))
      if (!stored.key.equals(MARK)) yield stored;
  }

  private async copy(clients: Clients, revision: number): Promise<void> {
    await this.raise(clients, revision + this.lead);
    this.definition.onProgress('copying the objects');
    await fillPrefix(clients.to, this.definition.target.prefix, this.keysAt(clients, revision));
    this.revision = revision;
  }

  private async follow(clients: Clients): Promise<void> {
    for (let lastMs = Infinity; this.revision !== undefined;) {
      this.definition.onProgress('following the changes');
      const began = performance.now();
      await this.catchUp(clients, this.revision, this.lead);
      const tookMs = performance.now() - began;
      if (tookMs < SHORT_ROUND_MS || tookMs * LEAST_GAIN > lastMs) return;
      lastMs = tookMs;
    }
  }

  private async catchUp(clients: Clients, after: number, lead: number): Promise<void> {
    const { source, target } = this.definition;
    const revision = await source.control.mark(source.prefix);
    await raiseStore(target, clients.to, revision + lead);
    // Only a key's last change is written, since the writes of one batch land in any order.
    const held = new Map<string, Change>();
    let bytes = 0;
    const write = async (): Promise<void> => {
      await this.requireRoom(bytes);
      await fillPrefix(clients.to, target.prefix, held.values());
      held.clear();
      bytes = 0;
    };
    for await (const change of changesBetween(clients.from, source.prefix, after, revision)) {
      if (change.key.equals(MARK)) continue;
      held.set(change.key.toString('latin1'), change);
      bytes += change.key.length + (change.value?.length ?? 0);
      if (bytes > MOST_HELD_BYTES) await write();
    }
    await write();
    this.revision = revision;
  }

  private raise({ to }: Clients, revision: number): Promise<void> {
    return raiseStore(this.definition.target, to, revision, (reached) =>
      this.definition.onProgress(`raising the new store's revision from ${reached} to ${revision}`),
    );
  }

  private async requireRoom(bytes: number): Promise<void> {
    const room = await this.definition.target.keyspace.room();
    if (!fits(bytes, room)) this.unfit = bytes;
    requireRoom(bytes, room);
  }
}

export function fits(bytes: number, room: number | undefined): boolean {
  try {
    requireRoom(bytes, room);
    return true;
  } catch {
    return false;
  }
}

export function raiseStore(
  { keyspace, prefix }: Pick<Side, 'keyspace' | 'prefix'>,
  etcd: EtcdClient,
  revision: number,
  onProgress: (reached: number) => void = () => {},
): Promise<void> {
  return raiseRevision(etcd, prefix, revision, { onProgress, compact: () => keyspace.seal(prefix) });
}
