import semver from 'semver';
import { isRefusal } from './calls.ts';
import { type EtcdClient, spanOf } from './etcd-client.ts';
import { GRPC_CODES, GrpcError } from './grpc.ts';

export interface Tenant {
  /** The name of its user and its role, and the common name of its certificates. */
  user: string;
  /** With a slash at each end. */
  prefix: string;
}

export const ROOT_USER = 'root';
const [READ, READ_WRITE] = [0, 2];

/** The releases that closed GHSA-rfx7-8w68-q57q and GHSA-xg4h-6gfc-h4m8, and all later ones. */
const ISOLATING_VERSIONS = '~3.5.33 || ~3.6.14 || >=3.7.1';

export function isolatesTenants(version: string): boolean {
  return semver.satisfies(version, ISOLATING_VERSIONS);
}

async function unlessRefused<T>(message: RegExp, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isRefusal(error, message)) return undefined;
    throw error;
  }
}

// Each change of a user or role fails the requests that other tenants have in flight, so these read first,
// and write only what is missing.

async function ensureRole(etcd: EtcdClient, role: string, prefix?: string): Promise<void> {
  const stored = await unlessRefused(/not found/, etcd.call('Auth/RoleGet', { name: role }));
  if (!stored) await unlessRefused(/already exists/, etcd.call('Auth/RoleAdd', { name: role }));
  if (prefix === undefined) return;
  const { key, end } = spanOf(prefix);
  if (
    stored?.permissions.some((has) => has.type === READ_WRITE && has.key.equals(key) && has.end.equals(end))
  )
    return;
  await etcd.call('Auth/RoleGrantPermission', { role, permission: { type: READ_WRITE, key, end } });
}

/** With the role of the same name, and no password: only a certificate opens it. */
async function ensureUser(etcd: EtcdClient, name: string): Promise<void> {
  const roles = await unlessRefused(/not found/, etcd.call('Auth/UserGet', { name }));
  if (!roles)
    await unlessRefused(/already exists/, etcd.call('Auth/UserAdd', { name, options: { noPassword: true } }));
  if (!roles?.names.includes(name)) await etcd.call('Auth/UserGrantRole', { user: name, role: name });
}

export async function enableAuth(etcd: EtcdClient): Promise<void> {
  await ensureRole(etcd, ROOT_USER);
  await ensureUser(etcd, ROOT_USER);
  await etcd.call('Auth/AuthEnable');
}

/** Whether etcd keeps its keys from this client. Unlike asking if auth is on, this works on etcd 3.4 too. */
export function isRefused(stranger: EtcdClient): Promise<boolean> {
  return isDenied(stranger.get('/planeyard-auth-check'));
}

async function isDenied(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return false;
  } catch (error) {
    if (error instanceof GrpcError && error.code === GRPC_CODES.permissionDenied) return true;
    throw error;
  }
}

export async function ensureTenant(etcd: EtcdClient, { user, prefix }: Tenant): Promise<void> {
  await ensureRole(etcd, user, prefix);
  await ensureUser(etcd, user);
}

/** The user goes first, so that nothing can be written behind the deletion. */
export async function removeTenant(etcd: EtcdClient, { user, prefix }: Tenant): Promise<void> {
  await unlessRefused(/not found/, etcd.call('Auth/UserDelete', { name: user }));
  await etcd.deletePrefix(prefix);
  for (const restored of await restoredPrefixesOf(etcd, { user, prefix })) await etcd.deletePrefix(restored);
  await unlessRefused(/not found/, etcd.call('Auth/RoleDelete', { name: user }));
}

/** Leaves a tenant as a new one is, whatever it had. */
export async function emptyTenant(etcd: EtcdClient, tenant: Tenant): Promise<void> {
  for (const prefix of await restoredPrefixesOf(etcd, tenant))
    await removePrefix(etcd, { ...tenant, prefix });
  await ensureTenant(etcd, tenant);
  await etcd.deletePrefix(tenant.prefix);
}

/** A restore gives a tenant another prefix, and its role has each for as long as there may be keys under it. */
async function restoredPrefixesOf(etcd: EtcdClient, { user, prefix }: Tenant): Promise<string[]> {
  const role = await unlessRefused(/not found/, etcd.call('Auth/RoleGet', { name: user }));
  return (role?.permissions ?? []).map(({ key }) => String(key)).filter((it) => isRestoredPrefix(prefix, it));
}

// etcd checks a write's rights as it applies it, in the order of its log. So once a fence has returned, every write
// that will ever be acknowledged is in the store.

/** The tenant may only read its prefix, until `ensureTenant` is called again. */
export async function fenceTenant(etcd: EtcdClient, { user, prefix }: Tenant): Promise<void> {
  await etcd.call('Auth/RoleGrantPermission', { role: user, permission: { type: READ, ...spanOf(prefix) } });
}

/** For an etcd with authentication off. These clients may only read the prefix, until it is turned off again. */
export async function fenceClients(etcd: EtcdClient, clients: string[], prefix: string): Promise<void> {
  const { key, end } = spanOf(prefix);
  // Not an alarm, under which etcd would still take deletions.
  const permissions = [
    { type: READ_WRITE, key: Buffer.of(0), end: key },
    { type: READ, key, end },
    { type: READ_WRITE, key: end, end: Buffer.of(0xff) },
  ];
  for (const role of clients) {
    await unlessRefused(/not found/, etcd.call('Auth/RoleDelete', { name: role }));
    await ensureRole(etcd, role);
    for (const permission of permissions) await etcd.call('Auth/RoleGrantPermission', { role, permission });
    await ensureUser(etcd, role);
  }
  await enableAuth(etcd);
}

/** Asks with a deletion, which a full store takes too, of a key that nobody has. */
export async function isFenced(client: EtcdClient, prefix: string): Promise<boolean> {
  return isDenied(client.call('KV/DeleteRange', { key: Buffer.from(prefix) }));
}

/** The prefix that a restore fills, beside the one that a plane started with. */
export function restoredPrefix(first: string, generation: number): string {
  return `${first.slice(0, -1)}-${generation}/`;
}

export function isRestoredPrefix(first: string, prefix: string): boolean {
  return prefix === restoredPrefix(first, Number(/-(\d+)\/$/.exec(prefix)?.[1]));
}

/** Takes one of its prefixes from a tenant, with the keys. */
export async function removePrefix(etcd: EtcdClient, { user, prefix }: Tenant): Promise<void> {
  await etcd.deletePrefix(prefix);
  const revoking = etcd.call('Auth/RoleRevokePermission', { role: user, ...spanOf(prefix) });
  await unlessRefused(/not granted|not found/, revoking);
  // Whoever was filling it could write until now.
  await etcd.deletePrefix(prefix);
}

// An API server that outlives its data fills an empty prefix again, so only a key that it never writes
// shows that the data is the same.
export const MARK_KEY = '_planeyard';
const markOf = ({ prefix }: Tenant): string => prefix + MARK_KEY;

const MARK = Buffer.from(JSON.stringify({ formatVersion: 1 }));

/** Returns the revision of the write. */
export async function markData(etcd: EtcdClient, tenant: Tenant): Promise<number> {
  const { header } = await etcd.call('KV/Put', { key: Buffer.from(markOf(tenant)), value: MARK });
  return Number(header.revision);
}

export async function hasMarkedData(etcd: EtcdClient, tenant: Tenant): Promise<boolean> {
  return (await etcd.get(markOf(tenant))) !== undefined;
}

/** Without its mark, a tenant would count as having lost its data. */
export async function emptyKeepingMark(etcd: EtcdClient, prefix: string): Promise<void> {
  const { key, end } = spanOf(prefix);
  await etcd.call('KV/DeleteRange', { key, end: Buffer.from(prefix + MARK_KEY) });
  await etcd.call('KV/DeleteRange', { key: Buffer.from(`${prefix}${MARK_KEY}\0`), end });
}
