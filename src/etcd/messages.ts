import protobuf from 'protobufjs';
import { overLimit } from './grpc.ts';

// Only the fields that we use, by their numbers in etcd's v3 API. Calls of one shape share a message.
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Nothing {}
  message Header { int64 revision = 3; }
  message Entry { bytes key = 1; int64 modRevision = 3; bytes value = 5; int64 lease = 6; }
  message Span { bytes key = 1; bytes end = 2; int64 limit = 3; int64 revision = 4; bool countOnly = 9; }
  message Page { Header header = 1; repeated Entry entries = 2; bool more = 3; int64 count = 4; }
  message Put { bytes key = 1; bytes value = 2; int64 lease = 3; }
  message Operation { Put put = 2; Span remove = 3; }
  message Comparison { int32 target = 2; bytes key = 3; bytes value = 7; }
  message Transaction { repeated Comparison compare = 1; repeated Operation success = 2; }
  message Verdict { Header header = 1; bool succeeded = 2; }
  message Revised { Header header = 1; }
  message WatchStart { bytes key = 1; bytes end = 2; int64 revision = 3; bool fragment = 8; }
  message Watch { WatchStart start = 1; }
  message Event { bool isDeletion = 1; Entry entry = 2; }
  message Events { bool canceled = 4; int64 compactedAt = 5; string reason = 6; repeated Event events = 11; }
  message NewLease { int64 ttl = 1; }
  message LeaseId { int64 id = 1; }
  message Lease { int64 id = 2; int64 ttl = 3; }
  message Compaction { int64 revision = 1; bool physical = 2; }
  message Status { Header header = 1; string version = 2; int64 size = 3; uint64 leader = 4; repeated string errors = 8; int64 inUse = 9; int64 quota = 12; }
  message Member { uint64 id = 1; repeated string urls = 3; bool isLearner = 5; }
  message Members { repeated Member members = 2; }
  message NewMember { repeated string urls = 1; bool isLearner = 2; }
  message MemberChange { uint64 id = 1; repeated string urls = 2; }
  message Alarm { uint64 member = 1; int32 type = 2; }
  message AlarmChange { int32 action = 1; uint64 member = 2; int32 type = 3; }
  message Alarms { repeated Alarm alarms = 2; }
  message Name { string name = 1; }
  message Names { repeated string names = 2; }
  message UserOptions { bool noPassword = 1; }
  message NewUser { string name = 1; UserOptions options = 3; }
  message Membership { string user = 1; string role = 2; }
  message Permission { int32 type = 1; bytes key = 2; bytes end = 3; }
  message Grant { string role = 1; Permission permission = 2; }
  message Permissions { repeated Permission permissions = 2; }
  message Revocation { string role = 1; bytes key = 2; bytes end = 3; }

  // How Kubernetes stores an object, and a Secret without its data.
  message Envelope { bytes type = 1; bytes object = 2; }
  message EmptySecret { bytes metadata = 1; string type = 3; }
`);

export function encode(type: string, value: object): Uint8Array {
  const message = root.lookupType(type);
  return message.encode(message.fromObject(value)).finish();
}

/** An empty entry is two bytes on the wire, and hundreds in memory. */
const MOST_FIELDS = 250_000;

function countingReader(bytes: Uint8Array): protobuf.Reader {
  const reader = protobuf.Reader.create(bytes);
  const read = reader.uint32.bind(reader);
  // It reads each field's tag, and the length of those that have one.
  let reads = 0;
  reader.uint32 = () => {
    if (++reads > 2 * MOST_FIELDS)
      throw overLimit(`more than ${MOST_FIELDS.toLocaleString('en')} fields in one reply`);
    return read();
  };
  return reader;
}

/** 64-bit numbers come as decimal strings, since a member's id does not fit a number. */
export function decode(type: string, bytes: Uint8Array): unknown {
  const message = root.lookupType(type);
  const decoded = message.decode(bytes.length > MOST_FIELDS ? countingReader(bytes) : bytes);
  return message.toObject(decoded, { longs: String, defaults: true });
}
