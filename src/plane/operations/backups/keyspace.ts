import { clientTlsOf } from '../../../backup/store-access.ts';
import { IDENTITY_KEY } from '../../../backup/take.ts';
import { httpsUrl } from '../../../base/address.ts';
import type { Part } from '../../../engine/graph.ts';
import { isRefusal } from '../../../etcd/calls.ts';
import { type Alarm, EtcdClient } from '../../../etcd/etcd-client.ts';
import { ensureTenant, hasMarkedData, markData, removePrefix, type Tenant } from '../../../etcd/tenants.ts';
import type { Credentials } from '../../../parts/credentials.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { Endpoint } from '../../../runtime/contract.ts';

/** A plane's keys in its store, for backups and restores. */
export interface Keyspace {
  /** The prefix that the plane started with. */
  first: string;
  servers: string[];
  credentials: Credentials;
  /** With the API server's own rights. The caller closes it. */
  connect(): EtcdClient;
  /** Whether the keys under a prefix are those of a plane. */
  holdsPlane(prefix: string): Promise<boolean>;
  /** Whether a prefix that has served still has that data. */
  keepsData(prefix: string): Promise<boolean>;
  /** Lets the plane use an empty prefix. */
  prepare(prefix: string): Promise<void>;
  /** In bytes, as it was asked for. Unset for a store that is not the plane's own. */
  quota?: number;
  /** It answers only while the store has a quorum. */
  alarms(): Promise<Alarm[]>;
  /** In bytes, where that is known. */
  room(): Promise<number | undefined>;
  /** Makes a prefix fit to be served, once no API server runs. */
  seal(prefix: string): Promise<void>;
  remove(prefix: string): Promise<void>;
}

/** An etcd that holds this plane's data and no other's. */
export interface OwnStore {
  /** Of its component. */
  name: string;
  /** Its data does not outlast a stop. */
  ephemeral?: boolean;
}

export interface KeyspaceSource {
  needs: Part[];
  /** Among the needs, if the store is the plane's own: its component. The keyspace can be opened without it. */
  running?: Part;
  open(context: PlaneContext): Keyspace;
}

const KUBERNETES_PREFIX = '/registry/';

async function roomIn(etcd: EtcdClient, assumedQuota: number): Promise<number | undefined> {
  const { members } = await etcd.statuses();
  const quota = members[0]?.quota ?? assumedQuota;
  if (quota === Infinity) return undefined;
  return Math.max(0, quota - Math.max(...members.map(({ inUse }) => inUse)));
}

async function holdsPlane(etcd: EtcdClient, prefix: string): Promise<boolean> {
  return (await etcd.get(prefix + IDENTITY_KEY)) !== undefined;
}

async function dropHistory(etcd: EtcdClient): Promise<void> {
  const { header } = await etcd.call('KV/Range', { key: Buffer.of(0) });
  try {
    await etcd.call('KV/Compact', { revision: header.revision });
  } catch (error) {
    if (!isRefusal(error, /has been compacted/)) throw error;
  }
}

/**
 * The mark moves the revision past every one that a client has seen. Without the history before it, no watch can go
 * on from where it was, so each lists again.
 */
async function seal(etcd: EtcdClient, tenant: Tenant): Promise<void> {
  await markData(etcd, tenant);
  await markData(etcd, tenant);
  await dropHistory(etcd);
}

export interface OwnEtcd {
  endpoint: Part<Endpoint>;
  members: Part<Endpoint>;
  credentials: Part<Credentials>;
  running: Part;
  /** In bytes. */
  quota: number;
}

export function ownKeyspace({ endpoint, members, credentials, running, quota }: OwnEtcd): KeyspaceSource {
  return {
    needs: [endpoint, members, credentials, running],
    running,
    open({ use, env: { runtime } }) {
      const [any, each, files] = [use(endpoint), use(members), use(credentials)];
      const routes = [
        () => runtime.route(any),
        ...each.servers.map((_, member) => () => runtime.route(each, member)),
      ];
      const connect = (): EtcdClient =>
        new EtcdClient(
          routes.map((locate) => ({ name: any.spec.component.name, locate, tlsServerName: 'localhost' })),
          clientTlsOf((key) => files.text(key)),
        );
      const briefly = <T>(work: (etcd: EtcdClient) => Promise<T>): Promise<T> => {
        const etcd = connect();
        return work(etcd).finally(() => etcd.close());
      };
      return {
        first: KUBERNETES_PREFIX,
        servers: any.servers.map(httpsUrl),
        credentials: files,
        connect,
        holdsPlane: (prefix) => briefly((etcd) => holdsPlane(etcd, prefix)),
        keepsData: (prefix) => briefly((etcd) => holdsPlane(etcd, prefix)),
        prepare: (prefix) => briefly((etcd) => etcd.deletePrefix(prefix)),
        quota,
        alarms: () => briefly((etcd) => etcd.alarms()),
        room: () => briefly((etcd) => roomIn(etcd, quota)),
        seal: (prefix) => briefly((etcd) => seal(etcd, { user: '', prefix })),
        remove: (prefix) => briefly((etcd) => etcd.deletePrefix(prefix).then(() => dropHistory(etcd))),
      };
    },
  };
}

export interface Tenancy {
  store: { etcd: EtcdClient; servers: string[]; quota: number };
  /** With the prefix that it started with. */
  first: Tenant;
}

export function tenantKeyspace(tenancy: Part<Tenancy>, credentials: Part<Credentials>): KeyspaceSource {
  return {
    needs: [tenancy, credentials],
    open({ use }) {
      const { store, first } = use(tenancy);
      const { etcd: root, servers } = store;
      const [{ user }, files] = [first, use(credentials)];
      return {
        first: first.prefix,
        servers,
        credentials: files,
        connect: () => root.as(clientTlsOf((key) => files.text(key))),
        // As root, since a store that was emptied has lost the tenant's rights too.
        holdsPlane: (prefix) => holdsPlane(root, prefix),
        keepsData: async (prefix) =>
          (await hasMarkedData(root, { user, prefix })) && holdsPlane(root, prefix),
        async prepare(prefix) {
          await ensureTenant(root, { user, prefix });
          await root.deletePrefix(prefix);
        },
        alarms: () => root.alarms(),
        room: () => roomIn(root, store.quota),
        seal: (prefix) => seal(root, { user, prefix }),
        remove: (prefix) => removePrefix(root, { user, prefix }).then(() => dropHistory(root)),
      };
    },
  };
}
