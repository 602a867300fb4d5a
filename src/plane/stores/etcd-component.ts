import { asCount, asFlag, Fact, type FactReader } from '../../engine/facts.ts';
import type { PartScope } from '../../engine/graph.ts';
import { QUOTA_FLAG, QUOTA_VARIABLE, quotaOfFlag } from '../../etcd/quota.ts';
import type { Credentials } from '../../parts/credentials.ts';
import { type ComponentSpec, flagName } from '../../parts/settings.ts';
import { bindHost, type Component, type Flags, port, type Storage } from '../../runtime/component.ts';
import { DATA_FOLDER } from '../../runtime/facts.ts';
import { etcdProgram } from '../kubernetes/programs.ts';
import type { Workload } from '../spec.ts';
import { MEMBER_CHANGE, MEMBERS_CHANGED, runningSize } from './etcd-members.ts';
import { dataVersionOf } from './etcd-version.ts';

export interface EtcdSpec extends ComponentSpec {
  /** In bytes. */
  quota?: number;
  volume?: Storage['volume'];
  serverNames?: string[];
  peerNames?: string[];
}

export interface EtcdShape {
  spec: EtcdSpec;
  workload: Workload;
  services: { client: string; peers: string };
  /** Keeps a member that is out of space in service, for reads and for the deletions that make room. */
  readyWhenFull?: boolean;
  tenants?: Storage['tenants'];
}

export const PLAIN_PEERS = new Fact('etcd.plainPeers', asFlag);
/** Whether it refused writes for lack of room when it last answered. */
export const IS_FULL = new Fact('etcd.full', asFlag);
/** In bytes, as of the last rollout. Before 3.6, etcd does not say what quota it has. */
const ROLLED_OUT_QUOTA = new Fact('etcd.quota', asCount);
export const PORTS = { client: 2379, server: 2380, metrics: 2381 };

// A lone member has nobody to disagree with, and would only wait out the usual election timeout at each start.
const LONE_MEMBER_TIMING = { 'heartbeat-interval': '20', 'election-timeout': '100' };

// The two ways in which a member that starts empty finds out that it had data.
const LOST_DATA_ERROR = /has already been bootstrapped|tocommit\(\d+\) is out of range/;

// What etcd dies with when it cannot read its database, log or snapshot, unless the machine is at fault.
const SIGNS_OF_DAMAGE =
  /bbolt|invalid database|checksum|crc mismatch|failed to (open database|open WAL|read WAL|repair WAL|load snapshot|recover v3 backend|unmarshal)|wal: |snap: |none as id|data inconsistency/;
const SIGNS_OF_THE_MACHINE =
  /no space left|MiB free|disk quota|permission denied|read-only file system|too many open files|allocate memory|locked|timeout/;
export const DAMAGED_DATA_ERROR = new RegExp(
  `^(?!.*(${SIGNS_OF_THE_MACHINE.source})).*(${SIGNS_OF_DAMAGE.source})`,
);

/** Of a store's part that has stalled. A crash from any other cause leaves the data whole. */
export function meansLostData({ reason, message = '' }: { reason?: string; message?: string }): boolean {
  return reason === 'DataMissing' || (reason === 'CrashLoop' && DAMAGED_DATA_ERROR.test(message));
}

/** What is to run now, which during a change of members is not yet what the spec asks for. */
export function etcdComponent(facts: FactReader, definition: EtcdShape, files: Credentials): Component {
  const { spec, workload, services } = definition;
  const replicas = runningSize(facts, spec.replicas ?? 1);
  const change = MEMBER_CHANGE.get(facts);
  return {
    ...workload,
    ports: PORTS,
    replicas,
    program: etcdProgram(dataVersionOf(facts, workload.name)),
    flags: {
      ...memberFlags(files),
      ...(replicas === 1 && LONE_MEMBER_TIMING),
      // etcd wants an election timeout of five heartbeats or more.
      ...(Number(spec.extraArgs?.['heartbeat-interval']) > 20 &&
        !spec.extraArgs?.['election-timeout'] && { 'election-timeout': undefined }),
      // An empty member must join the others, and not found a cluster of its own.
      ...(replicas > 1 && MEMBERS_CHANGED.get(facts) && { 'initial-cluster-state': 'existing' }),
      ...(PLAIN_PEERS.get(facts) && { 'listen-peer-urls': ['http://', bindHost, ':', port('server')] }),
      ...(spec.quota && { [QUOTA_FLAG]: String(spec.quota) }),
    },
    // 3.4 has no /readyz.
    probe: {
      scheme: 'http',
      port: 'metrics',
      path: definition.readyWhenFull ? '/health?exclude=NOSPACE' : '/health',
    },
    storage: {
      service: services.peers,
      volume: spec.volume,
      folder: DATA_FOLDER.of(workload.name).get(facts),
      tenants: definition.tenants,
      lostDataError: LOST_DATA_ERROR,
      damagedDataError: DAMAGED_DATA_ERROR,
      // 3.4 ignores `exclude`. A member serves this port once it has joined the others, and the operator may reach no other.
      probeWhileFull: IS_FULL.get(facts) && {
        scheme: 'https',
        port: 'client',
        path: '/version',
        client: { cert: files.file('etcd-server.crt'), key: files.file('etcd-server.key') },
      },
      change: change && { joining: change.step === 'promote' ? change.member : undefined },
    },
    // It would wait 5 s for watches that never end, and take no request meanwhile. What it has acknowledged is on disk.
    stopGraceSeconds: replicas === 1 ? 2 : undefined,
    pod: spec.pod,
  };
}

/** In bytes, however the spec gives it. */
export function askedQuota({ quota, extraArgs = {}, env = [] }: EtcdSpec): number {
  const flag = Object.entries(extraArgs).find(([name]) => flagName(name) === QUOTA_FLAG)?.[1];
  const variable = env.find(({ name }) => name === QUOTA_VARIABLE)?.value;
  return quotaOfFlag(Number([flag ?? quota ?? variable].flat().at(-1) ?? 0));
}

export function quotaInForce(facts: FactReader, asked: number): number {
  return ROLLED_OUT_QUOTA.get(facts) ?? asked;
}

export function recordQuota(scope: PartScope, asked: number): Promise<void> {
  return ROLLED_OUT_QUOTA.set(scope, Number.isSafeInteger(asked) ? asked : undefined);
}

function memberFlags(files: Credentials): Flags {
  return {
    name: { ref: 'memberName' },
    'data-dir': { ref: 'dataFolder' },
    logger: 'zap',
    'initial-cluster': { ref: 'memberList', port: 'server' },
    'listen-client-urls': ['https://', bindHost, ':', port('client')],
    'advertise-client-urls': { ref: 'memberUrl', port: 'client' },
    'listen-peer-urls': ['https://', bindHost, ':', port('server')],
    'initial-advertise-peer-urls': { ref: 'memberUrl', port: 'server' },
    // A probe has no client certificate. This listener serves health and metrics, and no keys.
    'listen-metrics-urls': ['http://', bindHost, ':', port('metrics')],
    'enable-grpc-gateway': 'false',
    'snapshot-count': '10000',
    'client-cert-auth': 'true',
    'trusted-ca-file': files.file('etcd-ca.crt'),
    'cert-file': files.file('etcd-server.crt'),
    'key-file': files.file('etcd-server.key'),
    'peer-client-cert-auth': 'true',
    // Clients' certificates come from the same CA, and a peer can read every key.
    'peer-cert-allowed-cn': 'etcd-peer',
    'peer-trusted-ca-file': files.file('etcd-ca.crt'),
    'peer-cert-file': files.file('etcd-peer.crt'),
    'peer-key-file': files.file('etcd-peer.key'),
  };
}
