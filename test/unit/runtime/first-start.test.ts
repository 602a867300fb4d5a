import { expect, test } from 'vitest';
import { isStuck } from '../../../src/runtime/pods/rollout.ts';

const NOW = Date.parse('2030-01-01T00:10:00Z');
const rollout = (status: object, replicas = 1): any => ({
  component: { program: { name: 'etcd' }, replicas },
  pods: [{ status: { containerStatuses: [{ name: 'etcd', ready: false, restartCount: 1, ...status }] } }],
});
const since = (time: string) => ({ state: { running: { startedAt: `2030-01-01T00:${time}Z` } } });

test('a lone store is stuck once it has run for minutes since an exit without getting ready', () => {
  expect(isStuck(rollout(since('07:00')), NOW)).toBe(true);
});

test.each([
  ['has just started again', rollout(since('09:30'))],
  ['has never exited', rollout({ ...since('07:00'), restartCount: 0 })],
  ['is ready', rollout({ ...since('07:00'), ready: true })],
  ['does not run', rollout({ state: { waiting: {} } })],
  ['waits for other members', rollout(since('07:00'), 3)],
])('one that %s is not', (_, stored) => expect(isStuck(stored, NOW)).toBe(false));
