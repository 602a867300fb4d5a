import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Client } from 'pg';
import { IDENTITY_KEY } from '../../../backup/take.ts';
import { messageOf } from '../../../base/errors.ts';
import type { StoredKey } from '../../../etcd/snapshot.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { TCP_OPTIONS } from '../../../net/dial.ts';
import { dialService } from '../../../runtime/pods/pod-access.ts';

// Reads kine's table with plain SQL. No query compares names by order, so the database's collation does not matter.

const PREFIX = '/registry/';

/** A key's state is its row with the highest id. The health check's key is kine's own. */
const LIVE_ROWS = `
  SELECT id, substr(name, ${PREFIX.length + 1}) AS key, octet_length(value) AS bytes FROM kine
  WHERE id IN (SELECT max(id) FROM kine GROUP BY name)
    AND deleted = 0 AND starts_with(name, '${PREFIX}') AND name <> '${PREFIX}health'`;

const PAGE = { rows: 1000, bytes: 8 << 20 };
const TIMEOUTS = { connectionTimeoutMillis: 10_000, query_timeout: 120_000, lock_timeout: 20_000 };
/** etcd's default limit for a request, less the key and the framing. */
const LARGEST_VALUE = 1.5 * 2 ** 20 - 2048;

interface Row {
  id: number | string;
  key: string;
  bytes: number;
}

export interface Contents {
  objects: number;
  bytes: number;
  /** The highest resource version that a client may have seen. */
  revision: number;
  keys(): AsyncGenerator<StoredKey>;
}

export interface DatabaseAccess {
  client: KubeClient;
  /** Outside the cluster, a Service is reached by a port-forward. */
  inCluster: boolean;
  signal?: AbortSignal;
}

/** Without the password. */
export function describeDatabase({ pathname, host }: URL): string {
  return `database ${pathname.slice(1)} at ${host}`;
}

/** Gives `read` the keys as they are at one moment. With `holdWriters`, no write can land until it returns. */
export async function readDatabase<T>(
  url: URL,
  access: DatabaseAccess & { holdWriters?: boolean },
  read: (contents: Contents) => T | Promise<T>,
): Promise<T> {
  let socket: Duplex | undefined;
  const close = (): void => void socket?.destroy();
  access.signal?.addEventListener('abort', close);
  const explained = (cause: unknown): never => {
    throw new Error(`${describeDatabase(url)} cannot be read: ${messageOf(cause)}`, { cause });
  };
  try {
    const { default: pg } = await import('pg');
    socket = await dial(url, access).catch(explained);
    access.signal?.throwIfAborted();
    const database = new pg.Client({ connectionString: url.href, stream: () => socket, ...TIMEOUTS });
    // The query that is under way fails too.
    database.on('error', () => {});
    return await read(await contentsOf(database, access.holdWriters, explained).catch(explained));
  } finally {
    access.signal?.removeEventListener('abort', close);
    close();
  }
}

async function dial({ hostname, port }: URL, { client, inCluster }: DatabaseAccess): Promise<Duplex> {
  const [, service, namespace] = /^([^.]+)\.([^.]+)\.svc(\.|$)/.exec(hostname) ?? [];
  if (inCluster || !service || !namespace) {
    const socket = new Socket();
    const connect = socket.connect.bind(socket);
    return Object.assign(socket, {
      connect: (to: number, host: string) => connect({ port: to, host, ...TCP_OPTIONS }),
    });
  }
  const stream = await dialService(client, namespace, service, Number(port || 5432));
  // pg expects a socket that has yet to connect.
  return Object.assign(stream, {
    setNoDelay: () => {},
    connect: () => process.nextTick(() => stream.emit('connect')),
  });
}

async function contentsOf(
  database: Client,
  holdWriters = false,
  explained: (cause: unknown) => never,
): Promise<Contents> {
  await database.connect();
  await database.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
  // It waits for the last inserts of a kine that was just stopped, and comes before the transaction's snapshot.
  if (holdWriters) await database.query('LOCK TABLE kine IN SHARE MODE');
  const { rows } = await database.query<Row>(LIVE_ROWS);
  const newest = await database.query<Pick<Row, 'id'>>('SELECT max(id) AS id FROM kine');
  if (!rows.some(({ key }) => key === IDENTITY_KEY))
    throw new Error('it holds no plane, as the namespace kube-system is missing');
  const large = rows.find(({ bytes }) => bytes > LARGEST_VALUE);
  if (large)
    throw new Error(`${large.key} has ${large.bytes} bytes, more than etcd accepts. Shrink or delete it`);
  return {
    objects: rows.length,
    bytes: rows.reduce((sum, { key, bytes }) => sum + key.length + bytes, 0),
    revision: Number(newest.rows[0]?.id),
    async *keys() {
      for (const page of pagesOf(rows)) {
        const values = await database
          .query<{ name: string; value: Buffer; lease: number }>(
            'SELECT name, value, lease FROM kine WHERE id = ANY($1)',
            [page],
          )
          .catch(explained);
        // In kine, a lease's id is its seconds.
        for (const { name, value, lease } of values.rows)
          yield { key: Buffer.from(name.slice(PREFIX.length)), value, ttl: lease };
      }
    },
  };
}

function* pagesOf(rows: Row[]): Generator<Row['id'][]> {
  let page: Row['id'][] = [];
  let size = 0;
  for (const { id, bytes } of rows) {
    page.push(id);
    if ((size += bytes) < PAGE.bytes && page.length < PAGE.rows) continue;
    yield page;
    [page, size] = [[], 0];
  }
  if (page.length > 0) yield page;
}
