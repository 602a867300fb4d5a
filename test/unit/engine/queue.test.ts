import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Queue } from '../../../src/engine/queue.ts';

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(Math, 'random').mockReturnValue(0);
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function queueOf(work, workers = 2) {
  const [passes, stop, onError] = [[] as string[], new AbortController(), vi.fn()];
  const record = (key: string) => {
    passes.push(`${key}@${Date.now()}`);
    return work(key);
  };
  return { passes, stop, onError, queue: new Queue({ work: record, workers, signal: stop.signal, onError }) };
}

const slowly = () => new Promise((resolve) => setTimeout(resolve, 100, {}));

test('merges events, and gives a key that was woken during its reconcile one more', async () => {
  const { queue, passes } = queueOf(slowly);
  queue.add('a');
  queue.add('a');
  await vi.advanceTimersByTimeAsync(50);
  queue.add('a');
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(passes).toEqual(['a@0', 'a@100']);
});

test('runs as many keys as it has workers', async () => {
  const { queue, passes } = queueOf(slowly);
  for (const key of ['a', 'b', 'c']) queue.add(key);
  await vi.runAllTimersAsync();
  expect(passes).toEqual(['a@0', 'b@0', 'c@100']);
});

test('doubles the delay after each failure up to a limit, and starts afresh after a success', async () => {
  const work = vi.fn().mockRejectedValue(new Error('boom'));
  const { queue, passes, onError } = queueOf(work);
  queue.add('a');
  await vi.advanceTimersByTimeAsync(120_000);
  const times = passes.map((pass) => Number(pass.slice(2)));
  const delays = times.slice(1).map((time, index) => time - times[index]);
  expect(delays).toEqual([50, 100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000]);
  expect(onError).toHaveBeenCalledTimes(passes.length);

  work.mockResolvedValueOnce({});
  await vi.advanceTimersToNextTimerAsync();
  const [now, earlier] = [Date.now(), passes.length];
  queue.add('a');
  await vi.advanceTimersByTimeAsync(60);
  expect(passes.slice(earlier)).toEqual([`a@${now}`, `a@${now + 50}`]);
});

test('wakes a key at its time, even one too far off for a single timer', async () => {
  const wakeAt = new Date(30 * 86_400_000 + 7);
  const { queue, passes } = queueOf(async () => (Date.now() < wakeAt.getTime() ? { wakeAt } : {}));
  queue.add('a');
  await vi.runAllTimersAsync();
  expect(passes.at(-1)).toBe(`a@${wakeAt.getTime()}`);
});

test('leaves no timer and starts no reconcile once it is stopped', async () => {
  const { queue, passes, stop } = queueOf(async () => ({ retry: true }));
  queue.add('a');
  await vi.advanceTimersByTimeAsync(1);
  stop.abort();
  queue.add('b');
  await queue.drained();
  expect([vi.getTimerCount(), passes]).toEqual([0, ['a@0']]);
});
