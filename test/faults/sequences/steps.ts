import fc from 'fast-check';
import type { Runtime } from '../plan.ts';

/** Those that may run side by side. Of an undo beside a restore, nobody could say what it should bring back. */
const PAIRED = ['backup', 'restore', 'rotate', 'rotate-ca', 'restart', 'move', 'sleep'] as const;
const OPERATIONS = [...PAIRED, 'undo'] as const;
export const HARMS = ['full-store', 'lost-status', 'lost-files', 'two-at-once'] as const;

export type Operation = (typeof OPERATIONS)[number];

export type Step =
  | { kind: 'operation'; operation: Operation }
  /** With data, it is either left to the command in status, or restored. */
  | { kind: 'full-store'; target: 'history' | 'data' | 'data, restored' }
  /** Just before the operation, or this long after it was accepted. */
  | { kind: 'lost-status'; target: 'status' | 'state'; operation: Operation; afterMs?: number }
  | { kind: 'lost-files'; target: 'volume' | 'database' | 'records' | 'key copies' | 'ports' }
  | { kind: 'two-at-once'; operation: Operation; other: Operation; afterMs: number };

export interface Sequence {
  backend: 'dedicated' | 'shared';
  steps: Step[];
}

export function sequences(runtime: Runtime): fc.Arbitrary<Sequence> {
  // Not any number, which shrinking would halve a replay at a time.
  const afterMs = fc.constantFrom(0, 100, 300, 700, 1500, 2500);
  const [operation, paired] = [fc.constantFrom(...OPERATIONS), fc.constantFrom(...PAIRED)];
  const ofProcesses = runtime === 'processes' ? (['records', 'key copies', 'ports'] as const) : [];
  const step = <Kind extends Step['kind']>(kind: Kind, fields: object): fc.Arbitrary<Step> =>
    fc.record({ kind: fc.constant(kind), ...fields }) as fc.Arbitrary<Step>;
  const steps = fc.oneof(
    { withCrossShrink: true },
    step('operation', { operation }),
    step('lost-status', {
      target: fc.constantFrom('status', 'state'),
      operation,
      afterMs: fc.option(afterMs, { nil: undefined, freq: 3 }),
    }),
    step('full-store', { target: fc.constantFrom('history', 'data', 'data, restored') }),
    step('lost-files', { target: fc.constantFrom('volume', 'database', ...ofProcesses) }),
    step('two-at-once', { operation: paired, other: paired, afterMs }),
  );
  return fc.record({
    backend: fc.constantFrom('dedicated', 'shared'),
    steps: fc.array(steps, { minLength: 1, maxLength: 12, size: 'max' }),
  });
}

export function describeStep({ kind, ...details }: Step): string {
  return [kind, ...Object.values(details).filter((it) => it !== undefined)].join(' ');
}
