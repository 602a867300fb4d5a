import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { BackupQueue, type Lane, unlessHung } from '../../../src/backup/queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function lineOf(queue: BackupQueue, names: string, lane: Lane = 'scheduled') {
  const woken: string[] = [];
  const turns = names.split('').map((name) => queue.join(lane, () => woken.push(name)));
  return {
    woken,
    turns,
    running: () =>
      names
        .split('')
        .filter((_, index) => turns[index].take())
        .join(''),
  };
}

test('no more than the limit run, in the order of asking, and one that leaves the line frees no slot', async () => {
  const { woken, turns, running } = lineOf(new BackupQueue(2), 'abcde');
  expect(running()).toBe('ab');
  await turns[2].stop();
  expect([running(), woken]).toEqual(['ab', []]);
  await turns[0].stop();
  await turns[0].stop();
  expect([running(), woken]).toEqual(['bd', ['d']]);
  vi.advanceTimersByTime(3_600_000);
  expect(running()).toBe('bd');
});

test('a backup that somebody waits for passes every scheduled one', () => {
  const queue = new BackupQueue(1);
  expect([lineOf(queue, 'abc').running(), lineOf(queue, 'xy', 'awaited').running()]).toEqual(['a', 'x']);
});

test('a slot that its plane does not come for goes to the next', async () => {
  const { woken, turns } = lineOf(new BackupQueue(1), 'abc');
  await turns[0].stop();
  vi.advanceTimersToNextTimer();
  expect([woken, turns[1].isOver, turns[1].take(), turns[2].take()]).toEqual([['b', 'c'], true, false, true]);
});

test('work that is stopped in line never runs, and failed work frees its slot', async () => {
  const [queue, stop, work] = [new BackupQueue(1), new AbortController(), vi.fn(async () => 'done')];
  const { signal } = new AbortController();
  const runs = [
    queue.run('listing', signal, () => Promise.reject(new Error('no bucket'))),
    queue.run('listing', stop.signal, work),
    queue.run('listing', signal, work),
  ];
  stop.abort();
  expect((await Promise.allSettled(runs)).map(({ status }) => status)).toEqual([
    'rejected',
    'rejected',
    'fulfilled',
  ]);
  expect(work).toHaveBeenCalledOnce();
});

test('work that never returns is given up once it stops making progress, and not before', async () => {
  let progress: () => void;
  let problem: string | undefined;
  const never = (onProgress: () => void) => new Promise(() => (progress = onProgress));
  void unlessHung('/mnt/backups', never).catch((error) => (problem = error.message));
  for (let minute = 0; minute < 10; minute++) {
    await vi.advanceTimersByTimeAsync(60_000);
    progress();
  }
  expect(problem).toBeUndefined();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(problem).toBe('no data went to or from /mnt/backups for 120 s');
});
