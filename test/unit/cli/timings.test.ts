import { expect, test } from 'vitest';
import { Timings } from '../../../src/cli/timings.ts';

test('the critical path passes over a need that was ready after its part', () => {
  const needs = { keys: [], etcd: ['keys'], api: ['keys', 'etcd'], hook: ['api'] };
  const readyAt = { keys: 100, api: 2000, etcd: 3000, hook: 4000 };
  const timings = new Timings();
  for (const now of [50, ...Object.values(readyAt)]) {
    const state = (name) => (readyAt[name] <= now ? 'Ready' : 'Waiting');
    timings.see(
      Object.keys(needs).map((name) => ({ name, state: state(name), needs: needs[name] })),
      now,
    );
  }
  expect(timings.criticalPath()).toEqual([
    { name: 'keys', from: 50, to: 100 },
    { name: 'api', from: 100, to: 2000 },
    { name: 'hook', from: 2000, to: 4000 },
  ]);
  expect(timings.waterfall(4000)).toMatch(/\nhook +2.00s +2.00s +█{20}\n/);
});
