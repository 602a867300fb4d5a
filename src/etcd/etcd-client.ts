import { setMaxListeners } from 'node:events';
import { type Call, callEtcd, isRefusal, type Reply } from './calls.ts';
import { type ClientTls, GrpcChannel, type GrpcServer, UnreachableError } from './grpc.ts';
import { quotaOfFlag } from './quota.ts';

export interface Entry {
  key: Buffer;
  value: Buffer;
  modRevision: number;
}

export interface MemberStatus {
  member: number;
  version: string;
  revision: number;
  /** The bytes of its database file, which is what the quota limits. */
  size: number;
  /** What defragmenting would leave. */
  inUse: number;
  /** Reported from etcd 3.6. */
  quota?: number;
  hasAlarm: boolean;
}

export interface Alarm {
  member: string;
  type: 'NOSPACE' | 'CORRUPT';
}

const ALARM_TYPES = { NOSPACE: 1, CORRUPT: 2 };
const ALARM_ACTIONS = { list: 0, disarm: 2 };
const PAGE_SIZE = 500;
const STREAM_TIMEOUT_MS = 120_000;

/** The keys that start with a prefix, which must end in a slash so that `/a/` does not cover `/ab/`. */
export function spanOf(prefix: string): { key: Buffer; end: Buffer } {
  if (!/^\/.+\/$/.test(prefix)) throw new Error(`"${prefix}" is not a key prefix of the form /name/.`);
  // "0" is the byte after "/".
  return { key: Buffer.from(prefix), end: Buffer.from(`${prefix.slice(0, -1)}0`) };
}

/** A client of one etcd cluster, known to it by its certificate's common name. */
export class EtcdClient {
  private readonly closed = new AbortController();
  private readonly channels: GrpcChannel[];
  private lastAnswered = 0;

  constructor(
    private readonly members: GrpcServer[],
    tls: ClientTls,
  ) {
    setMaxListeners(0, this.closed.signal);
    this.channels = members.map((member) => new GrpcChannel(member, tls, this.closed.signal));
  }

  /** Another client of the same cluster, with connections of its own. */
  as(tls: ClientTls): EtcdClient {
    return new EtcdClient(this.members, tls);
  }

  /** The bytes of a reply as they arrive, from the member that last answered. */
  stream(name: Call, request: Uint8Array): AsyncGenerator<Buffer> {
    return this.channel(this.lastAnswered).stream(`/etcdserverpb.${name}`, request, STREAM_TIMEOUT_MS);
  }

  /** The frames of a watch, from the member that last answered. It fails once no event has come for `silenceMs`. */
  watch(request: Uint8Array, silenceMs: number): AsyncGenerator<Buffer> {
    return this.channel(this.lastAnswered).frames('/etcdserverpb.Watch/Watch', request, silenceMs);
  }

  /** Asks the first member that answers, so the call must be safe to repeat. */
  async call<Name extends Call>(name: Name, request: object = {}): Promise<Reply<Name>> {
    const failures: string[] = [];
    const first = this.lastAnswered;
    for (const offset of this.channels.keys()) {
      const member = (first + offset) % this.channels.length;
      try {
        const reply = await callEtcd(this.channel(member), name, request);
        this.lastAnswered = member;
        return reply;
      } catch (error) {
        if (!(error instanceof UnreachableError)) throw error;
        failures.push(error.message);
      }
    }
    throw new UnreachableError(`etcd does not answer at ${failures.sort().join('; ')}`);
  }

  async get(key: string): Promise<Buffer | undefined> {
    return (await this.call('KV/Range', { key: Buffer.from(key) })).entries[0]?.value;
  }

  async put(key: string, value: Buffer): Promise<void> {
    await this.call('KV/Put', { key: Buffer.from(key), value });
  }

  /** A page at a time, all at one revision. */
  async *entries(prefix: string): AsyncGenerator<Entry> {
    const request = { ...spanOf(prefix), limit: PAGE_SIZE, revision: '0' };
    for (;;) {
      const { header, entries, more } = await this.call('KV/Range', request);
      for (const entry of entries) yield { ...entry, modRevision: Number(entry.modRevision) };
      const last = entries.at(-1);
      if (!more || !last) return;
      request.key = Buffer.concat([last.key, Buffer.of(0)]);
      if (request.revision === '0') request.revision = header.revision;
    }
  }

  async deletePrefix(prefix: string): Promise<void> {
    await this.call('KV/DeleteRange', spanOf(prefix));
  }

  async countKeys(): Promise<number> {
    const everyKey = { key: Buffer.of(0), end: Buffer.of(0) };
    return Number((await this.call('KV/Range', { ...everyKey, countOnly: true })).count);
  }

  /** Of the members that answer, and what is wrong with the others. */
  async statuses(): Promise<{ members: MemberStatus[]; failures: string[] }> {
    const failures: string[] = [];
    const asking = this.channels.map(async (channel, member): Promise<MemberStatus[]> => {
      try {
        const status = await callEtcd(channel, 'Maintenance/Status', {});
        const { header, version, size, inUse, quota, errors } = status;
        const bytes = { size: Number(size), inUse: Number(inUse) };
        const reported = Number(quota) === 0 ? undefined : quotaOfFlag(Number(quota));
        const hasAlarm = errors.some((error) => error.includes('alarm:'));
        return [{ member, version, revision: Number(header.revision), ...bytes, quota: reported, hasAlarm }];
      } catch (error) {
        if (!(error instanceof UnreachableError)) throw error;
        failures.push(error.message);
        return [];
      }
    });
    const members = (await Promise.all(asking)).flat();
    if (members.length === 0)
      throw new UnreachableError(`etcd does not answer at ${failures.sort().join('; ')}`);
    return { members, failures: failures.sort() };
  }

  async alarms(): Promise<Alarm[]> {
    const { alarms } = await this.call('Maintenance/Alarm', { action: ALARM_ACTIONS.list });
    return alarms.map(({ member, type }) => ({
      member,
      type: type === ALARM_TYPES.NOSPACE ? 'NOSPACE' : 'CORRUPT',
    }));
  }

  async disarm({ member, type }: Alarm): Promise<void> {
    await this.call('Maintenance/Alarm', { action: ALARM_ACTIONS.disarm, member, type: ALARM_TYPES[type] });
  }

  /** Drops the history before a revision, and returns once its room is free. */
  async compact(revision: number): Promise<void> {
    try {
      await this.call('KV/Compact', { revision, physical: true });
    } catch (error) {
      if (!isRefusal(error, /has been compacted/)) throw error;
    }
  }

  /** The member answers nobody until this is done. */
  async defragment(member: number): Promise<void> {
    await callEtcd(this.channel(member), 'Maintenance/Defragment', {});
  }

  close(): void {
    this.closed.abort(new Error('the etcd client was closed'));
  }

  private channel(member: number): GrpcChannel {
    const channel = this.channels[member];
    if (!channel) throw new Error(`etcd has no member ${member}.`);
    return channel;
  }
}
