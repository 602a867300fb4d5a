import { isRefusal } from '../etcd/calls.ts';
import type { EtcdClient } from '../etcd/etcd-client.ts';
import { keysAt, type StoredKey } from '../etcd/snapshot.ts';
import { MARK_KEY } from '../etcd/tenants.ts';
import type { KubeObject } from '../kube/objects.ts';
import { encrypted } from './encryption.ts';
import { encodeBackup } from './format.ts';
import { type Header, without, withoutOwnRoots } from './header.ts';
import type { Storage } from './storage.ts';

/** The key of the namespace whose UID is the store's identity. */
export const IDENTITY_KEY = 'namespaces/kube-system';

/** A plane that has data, and the way to it. */
export interface Origin {
  resource: KubeObject & { spec?: object };
  type: string;
  /** Unset until the plane has answered. */
  identity?: string;
  /** By product. */
  versions: Record<string, string>;
  roots: Record<string, string>;
  files?: Header['files'];
  etcd: EtcdClient;
  prefix: string;
}

export interface Snapshot {
  header: Header;
  identity: string;
  keys: AsyncIterable<StoredKey>;
}

export interface Taken {
  location: string;
  revision: number;
  keys: number;
  bytes: number;
}

/** Fields that ask something of one plane at one time, and are no part of what it is. */
const REQUESTS = ['requests', 'restart', 'restore', 'sleep', 'suspend'];
const TRIES = 3;
const OTHER_DATA =
  'its store does not hold the data that the plane had. Restore it, or to go on with this data, annotate its namespace kube-system with planeyard.dev/accept-data=true';

/** Fixes the revision. Its keys can be read for as long as the store keeps history, which is five minutes or more. */
export async function snapshotOf(origin: Origin): Promise<Snapshot> {
  const { resource, type, identity, roots, etcd, prefix } = origin;
  const { header, entries } = await etcd.call('KV/Range', {
    key: Buffer.from(prefix + IDENTITY_KEY),
  });
  const { kubernetes, ...others } = origin.versions;
  // A backup of an emptied store would push the good ones out.
  if (!kubernetes || !entries[0]?.value.includes(identity ?? '')) throw new Error(OTHER_DATA);
  const { apiVersion, kind, metadata, spec } = resource;
  const revision = Number(header.revision);
  async function* keys(): AsyncGenerator<StoredKey> {
    const mark = Buffer.from(MARK_KEY);
    for await (const stored of keysAt(etcd, prefix, revision)) if (!stored.key.equals(mark)) yield stored;
  }
  const { name, namespace } = metadata;
  return {
    header: {
      takenAt: new Date().toISOString(),
      revision,
      plane: { apiVersion, kind, name, namespace, type, spec: without({ ...spec }, REQUESTS) },
      versions: { kubernetes, ...others },
      roots: withoutOwnRoots(roots),
      files: origin.files,
    },
    identity:
      identity ?? /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/.exec(String(entries[0].value))?.[0] ?? '',
    keys: keys(),
  };
}

/** Starts again at a later revision when the store drops the history that was being read. */
export async function despiteCompaction<T>(read: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      if (!isRefusal(error, /has been compacted/) || tries === TRIES) throw error;
    }
  }
}

export interface Destination {
  storage: Storage;
  location: string;
  recipients?: string[];
  /** As for `Storage.write`. */
  onBegun?: (id: string) => void;
  /** Called whenever the storage has taken more. */
  onProgress?: () => void;
}

export function takeBackup(
  snapshot: () => Promise<Snapshot>,
  { storage, location, recipients = [], onBegun, onProgress }: Destination,
): Promise<Taken> {
  return despiteCompaction(async () => {
    const { header, keys } = await snapshot();
    const taken = { location, revision: header.revision, keys: 0, bytes: 0 };
    const plain = encodeBackup(
      header,
      counted(keys, () => taken.keys++),
    );
    const chunks = await encrypted(plain, recipients, header);
    const count = ({ length }: Uint8Array): void => {
      taken.bytes += length;
      onProgress?.();
    };
    await storage.write(location, counted(chunks, count), onBegun);
    return taken;
  });
}

async function* counted<T>(items: AsyncIterable<T>, count: (item: T) => void): AsyncGenerator<T> {
  for await (const item of items) {
    count(item);
    yield item;
  }
}
