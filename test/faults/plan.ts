import { createHash } from 'node:crypto';

export const RUNTIMES = ['processes', 'pods'] as const;
/** In the order of a plane's life. */
export const OPERATIONS = ['create', 'update', 'renewal', 'backup', 'restore', 'delete'] as const;
export const KINDS = [
  'kill-operator',
  'kill-etcd',
  'kill-apiserver',
  'freeze',
  'cut',
  'fill-disk',
  'delete-object',
  'edit-object',
] as const;
/** Each run of this many faults has every kind in every operation. */
export const MATRIX = OPERATIONS.length * KINDS.length;

export type Runtime = (typeof RUNTIMES)[number];
export type OperationName = (typeof OPERATIONS)[number];
export type Kind = (typeof KINDS)[number];

export interface Fault {
  seed: string;
  runtime: Runtime;
  index: number;
  operation: OperationName;
  kind: Kind;
  backend: 'dedicated' | 'shared';
  /** A program, or an object as `Kind/name`. */
  target: string;
  /** From 0 to 1: which of the operation's stages to wait for, and how far into it. */
  stage: number;
  depth: number;
  holdMs: number;
}

/** Past the timeouts of probes and requests, and the time for which the operator keeps a lease that it cannot renew. */
const LONG_HOLD_MS = 12_000;

/** From 0 to 1, and the same for the same words. */
function draw(...words: unknown[]): number {
  return createHash('sha256').update(JSON.stringify(words)).digest().readUInt32BE() / 2 ** 32;
}

export function pick<T>(items: readonly T[], share: number): T {
  return items[Math.floor(share * items.length)] as T;
}

function objectsOf({ runtime, operation, kind }: Pick<Fault, 'runtime' | 'operation' | 'kind'>): string[] {
  const lasting = ['Secret/planeyard-roots', 'Secret/k8s-certs', 'Secret/etcd-certs'];
  const passing = ['Secret/cm-kubeconfig', 'Secret/admin-kubeconfig'];
  if (runtime === 'pods') {
    lasting.push('Service/api', 'StatefulSet/etcd');
    passing.push('Deployment/kube-apiserver');
    if (kind === 'delete-object') passing.push('Pod/etcd', 'Pod/kube-apiserver');
  }
  const staging = operation === 'restore' ? ['Secret/staging', 'Secret/staging'] : [];
  // A deletion removes the others before a fault could.
  return operation === 'delete' ? lasting : [...lasting, ...passing, ...staging];
}

function targetsOf(fault: Pick<Fault, 'runtime' | 'operation' | 'kind'>): string[] {
  // Nothing would start the test cluster's own programs again.
  const withHost = (program: string): string[] =>
    fault.runtime === 'processes' ? [program, program, `host-${program}`] : [program];
  return {
    'kill-operator': ['operator'],
    'kill-etcd': withHost('etcd'),
    'kill-apiserver': withHost('kube-apiserver'),
    freeze: ['operator', 'etcd', 'kube-apiserver', 'host-kube-apiserver'],
    cut: ['etcd', 'kube-apiserver', 'host-kube-apiserver'],
    'fill-disk': ['disk'],
    'delete-object': objectsOf(fault),
    'edit-object': objectsOf(fault),
  }[fault.kind];
}

/** It depends on no other fault. After a try that came too late, the next strikes at the operation's start. */
export function faultAt(seed: string, runtime: Runtime, index: number, misses = 0): Fault {
  const operation = OPERATIONS[index % OPERATIONS.length] as OperationName;
  const [round, life] = [Math.floor(index / MATRIX), Math.floor(index / OPERATIONS.length)];
  const rank = (kind: Kind): number => draw(seed, runtime, round, operation, kind);
  const kind = KINDS.toSorted((a, b) => rank(a) - rank(b))[life % KINDS.length] as Kind;
  const chance = (what: string): number => draw(seed, runtime, index, misses, what);
  const isLong = kind === 'freeze' && chance('long') < 0.25;
  return {
    seed,
    runtime,
    index,
    operation,
    kind,
    backend: (life + round) % 2 ? 'shared' : 'dedicated',
    target: pick(targetsOf({ runtime, operation, kind }), chance('target')),
    stage: misses ? 0 : chance('stage'),
    depth: misses ? 0 : chance('depth'),
    holdMs: isLong ? LONG_HOLD_MS : Math.round(500 + 2500 * chance('hold')),
  };
}
