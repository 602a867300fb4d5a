import { expect, test } from 'vitest';
import { havePrograms } from '../support/programs.ts';
import { faultAt, MATRIX, RUNTIMES } from './plan.ts';
import { latestOf, lineOf } from './report.ts';
import { type Result, runFaults } from './run.ts';
import { runSequences, type StepResult } from './sequences/run.ts';

test.each(RUNTIMES)('the first faults on %s are every kind in every operation', (runtime) => {
  const faults = Array.from({ length: MATRIX }, (_, index) => faultAt('any', runtime, index));
  expect(new Set(faults.map(({ kind, operation }) => `${kind} ${operation}`)).size).toBe(MATRIX);
});

// This seed gives a plane on a shared store five kinds of fault, of which none needs root.
test.skipIf(!havePrograms)(
  'a plane comes through a fault in each operation',
  { timeout: 400_000 },
  async () => {
    const results: Result[] = [];
    await runFaults({
      seed: '1072',
      runtime: 'processes',
      from: 6,
      count: 6,
      onResult: (it) => void results.push(it),
    });
    const lines = latestOf(results).map(lineOf);
    expect(lines).toEqual(Array.from({ length: 6 }, () => expect.stringMatching(/ s {2}ok/)));
  },
);

test.skipIf(!havePrograms)(
  'a tenant comes through each kind of harm, by the commands that status names',
  { timeout: 600_000 },
  async () => {
    const results: StepResult[] = [];
    await runSequences({
      seed: '',
      runtime: 'processes',
      from: 0,
      count: 1,
      shrinks: 0,
      given: {
        backend: 'shared',
        steps: [
          { kind: 'lost-status', target: 'status', operation: 'backup' },
          { kind: 'lost-files', target: 'database' },
          { kind: 'full-store', target: 'data' },
          { kind: 'two-at-once', operation: 'backup', other: 'sleep', afterMs: 0 },
        ],
      },
      onResult: (it) => void results.push(it),
    });
    expect(results.map(({ failure, followed }) => failure ?? followed)).toEqual([
      [],
      ['reset datastore/NAME', 'restore NAME --from latest'],
      ['resize datastore/NAME --quota 16Mi'],
      ['wake NAME'],
    ]);
  },
);
