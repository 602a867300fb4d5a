import { type GrpcChannel, GrpcError } from './grpc.ts';

/** Each of etcd's calls that we make, with its request and its reply as messages.ts names them. */
const CALLS = {
  'KV/Range': ['Span', 'Page'],
  'KV/Put': ['Put', 'Revised'],
  'KV/Txn': ['Transaction', 'Verdict'],
  'Lease/LeaseGrant': ['NewLease', 'Lease'],
  'Lease/LeaseTimeToLive': ['LeaseId', 'Lease'],
  'KV/DeleteRange': ['Span', 'Nothing'],
  'KV/Compact': ['Compaction', 'Nothing'],
  'Maintenance/Status': ['Nothing', 'Status'],
  'Maintenance/Alarm': ['AlarmChange', 'Alarms'],
  'Maintenance/Defragment': ['Nothing', 'Nothing'],
  'Maintenance/MoveLeader': ['MemberChange', 'Nothing'],
  'Cluster/MemberList': ['Nothing', 'Members'],
  'Cluster/MemberAdd': ['NewMember', 'Nothing'],
  'Cluster/MemberPromote': ['MemberChange', 'Nothing'],
  'Cluster/MemberUpdate': ['MemberChange', 'Nothing'],
  'Cluster/MemberRemove': ['MemberChange', 'Nothing'],
  'Auth/AuthEnable': ['Nothing', 'Nothing'],
  'Auth/AuthDisable': ['Nothing', 'Nothing'],
  'Auth/UserAdd': ['NewUser', 'Nothing'],
  'Auth/UserGet': ['Name', 'Names'],
  'Auth/UserList': ['Nothing', 'Names'],
  'Auth/UserDelete': ['Name', 'Nothing'],
  'Auth/UserGrantRole': ['Membership', 'Nothing'],
  'Auth/RoleAdd': ['Name', 'Nothing'],
  'Auth/RoleGet': ['Name', 'Permissions'],
  'Auth/RoleDelete': ['Name', 'Nothing'],
  'Auth/RoleGrantPermission': ['Grant', 'Nothing'],
  'Auth/RoleRevokePermission': ['Revocation', 'Nothing'],
} as const;

interface Replies {
  Nothing: unknown;
  Verdict: { header: { revision: string }; succeeded: boolean };
  Revised: { header: { revision: string } };
  Lease: { id: string; ttl: string };
  Page: {
    header: { revision: string };
    entries: { key: Buffer; modRevision: string; value: Buffer }[];
    more: boolean;
    count: string;
  };
  Status: {
    header: { revision: string };
    version: string;
    size: string;
    leader: string;
    errors: string[];
    inUse: string;
    quota: string;
  };
  Alarms: { alarms: { member: string; type: number }[] };
  Members: { members: { id: string; urls: string[]; isLearner: boolean }[] };
  Names: { names: string[] };
  Permissions: { permissions: { type: number; key: Buffer; end: Buffer }[] };
}

export type Call = keyof typeof CALLS;
export type Reply<Name extends Call> = Replies[(typeof CALLS)[Name][1]];

const TIMEOUT_MS = 10_000;
/** For calls whose time grows with the store, or with what is sent. */
const LONG_TIMEOUT_MS = 600_000;
const LONG_CALLS: Call[] = ['KV/Txn', 'KV/DeleteRange', 'KV/Compact', 'Maintenance/Defragment'];

const STALE_AUTH = /revision (in header|of auth store) is old/;
const STALE_AUTH_TRIES = 10;

export function isRefusal(error: unknown, message: RegExp): boolean {
  return error instanceof GrpcError && message.test(error.message);
}

export async function callEtcd<Name extends Call>(
  channel: GrpcChannel,
  name: Name,
  request: object,
): Promise<Reply<Name>> {
  // Most commands never need the protobuf library.
  const { encode, decode } = await import('./messages.ts');
  const [requestType, replyType] = CALLS[name];
  const timeoutMs = LONG_CALLS.includes(name) ? LONG_TIMEOUT_MS : TIMEOUT_MS;
  for (let tries = 1; ; tries++) {
    try {
      const reply = await channel.call(`/etcdserverpb.${name}`, encode(requestType, request), timeoutMs);
      return decode(replyType, reply) as Reply<Name>;
    } catch (error) {
      // etcd refuses, with no effect, a request that was in flight while any user or role changed.
      if (!isRefusal(error, STALE_AUTH) || tries === STALE_AUTH_TRIES) throw error;
    }
  }
}
