import { expect, test } from 'vitest';
import { noticeVerdicts, stamp, verdictsOf } from '../../../src/engine/conditions.ts';
import { eventsOf } from '../../../src/engine/events.ts';
import { isReady } from '../../../src/engine/managed.ts';

const REASONS = { ready: 'Available', notReady: () => 'Unavailable' };
const partsIn = (...states) =>
  states.map((state) => ({ name: state.toLowerCase(), state, reason: 'Why', message: 'cause' }));
const after = (previous, states: string[], second = 0, generation = 1) =>
  stamp(verdictsOf(partsIn(...states), REASONS), previous, generation, new Date(second * 1000));

test.each([
  [['Ready'], 'Ready=True Synced=True', 'Every part is ready.'],
  [['Ready', 'Blocked', 'Waiting'], 'Ready=False Synced=True', 'waiting: cause'],
  [['Waiting', 'Retrying'], 'Ready=False Synced=False', 'retrying: cause'],
  [['Retrying', 'Stalled'], 'Ready=False Synced=False Stalled=True', 'stalled: cause'],
])('parts that are %j give %s', (states, expected, message) => {
  const conditions = after([], states);
  expect(conditions.map(({ type, status }) => `${type}=${status}`).join(' ')).toBe(expected);
  expect(conditions[0].message).toBe(message);
});

test('times move only with what they speak of', () => {
  const first = after([], ['Waiting']);
  expect(after(first, ['Waiting'], 5)).toEqual(first);
  const [start, later] = ['1970-01-01T00:00:00Z', '1970-01-01T00:00:05Z'];
  expect(after(first, ['Retrying'], 5)[0]).toMatchObject({
    lastTransitionTime: start,
    lastUpdateTime: later,
  });
  expect(after(first, ['Ready'], 5)[0]).toMatchObject({ lastTransitionTime: later, lastUpdateTime: later });
});

test('Ready counts only for the present generation of a resource that stays', () => {
  const status = { conditions: after([], ['Ready']) };
  const metadatas = [{ generation: 1 }, { generation: 2 }, { generation: 1, deletionTimestamp: 'now' }];
  expect(metadatas.map((metadata) => isReady({ metadata, status }))).toEqual([true, false, false]);
});

test('notices of one type are joined, and stay until every part has had its say', () => {
  const notices = ['B.', 'A.', 'B.'].map((message) => ({ type: 'Unsupported', reason: 'Why', message }));
  const joined = noticeVerdicts(notices, [], true);
  expect(joined).toEqual([{ type: 'Unsupported', status: 'True', reason: 'Why', message: 'A. B.' }]);
  expect(noticeVerdicts([], [...after([], ['Stalled']), ...joined], false)).toEqual(joined);
  expect(noticeVerdicts([], joined, true)).toEqual([]);
});

test('Events mark changes, so a resource at rest or stuck gets none', () => {
  let conditions = [];
  const reasons = ['Waiting', 'Ready', 'Ready', 'Stalled', 'Stalled', 'Ready'].map((state) => {
    const before = conditions;
    conditions = after(before, [state]);
    return eventsOf(before, conditions).map(({ reason }) => reason);
  });
  expect(reasons).toEqual([[], ['SyncSuccess'], [], ['NotReady', 'SyncFail', 'Why'], [], ['SyncSuccess']]);
});
