import { readdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { backupName, prune, sweep } from '../../../src/backup/retention.ts';
import { nextTime, scheduleProblem } from '../../../src/backup/schedule.ts';
import { storageOf } from '../../../src/backup/storage.ts';
import { dueTime } from '../../../src/plane/operations/backups/backup.ts';
import { scratchFolder } from '../../support/scratch.ts';

// A Friday.
const NOW = '2026-01-02T03:04:05.000Z';
const files = () => storageOf('/', { env: {} }, new AbortController().signal);

test.for([
  ['30 2 * * *', undefined, '2026-01-03T02:30'],
  ['0/15 * * * *', undefined, '2026-01-02T03:15'],
  ['1,5/20  3 * * *', undefined, '2026-01-02T03:05'],
  ['10-40/20 * * * *', undefined, '2026-01-02T03:10'],
  ['0 0 * JAN-mar Mon', undefined, '2026-01-05T00:00'],
  ['0 0 * * mon/2', undefined, '2026-01-05T00:00'],
  ['0 0 * feb/3 *', undefined, '2026-02-01T00:00'],
  ['0 0 * * 7', undefined, '2026-01-04T00:00'],
  ['0 0 10 * 6', undefined, '2026-01-03T00:00'],
  ['@midnight', undefined, '2026-01-03T00:00'],
  ['@daily', 'Asia/Tokyo', '2026-01-02T15:00'],
  ['@every 1h30m', undefined, '2026-01-02T04:34'],
])('%s in %s is next at %s', ([schedule, timeZone, expected]) => {
  expect(scheduleProblem({ schedule, timeZone })).toBeUndefined();
  expect(nextTime({ schedule, timeZone }, new Date(NOW)).toISOString().slice(0, 16)).toBe(expected);
});

test.for([
  '',
  'daily',
  '* * * *',
  '* * * * * *',
  '60 * * * *',
  '* 24 * * *',
  '*/0 * * * *',
  '5-1 * * * *',
  '0 0 31 4 *',
  '@every 0s',
  '@reboot',
  NOW,
])('the schedule "%s" is refused', (schedule) =>
  expect(scheduleProblem({ schedule })).toMatch(/^schedule: /),
);

test('a failed backup is tried again with a back-off, and no later than the next is due', () => {
  const due = (schedule: string, failures: number, time = '2026-01-03T00:00:01.000Z') =>
    dueTime({ schedule }, { scheduledAfter: NOW, failures, lastFailure: { time, message: '' } })
      .toISOString()
      .slice(8, 19);
  expect([0, 1, 2, 30].map((failures) => due('@daily', failures))).toEqual([
    '03T00:00:00',
    '03T00:00:31',
    '03T00:01:01',
    '03T00:15:01',
  ]);
  expect(due('*/5 * * * *', 30)).toBe('03T00:05:00');
  expect(due('@daily', 1, '2026-01-02T12:00:00.000Z')).toBe('03T00:00:00');
});

test('planes start at times of their own, within a tenth of the period and five minutes', () => {
  const ids = Array.from({ length: 200 }, (_, index) => `plane-${index}`);
  const delays = (schedule: string, record: object = {}) =>
    ids.map((id) => {
      const [late, exact] = [id, undefined].map((it) =>
        dueTime({ schedule }, { scheduledAfter: NOW, ...record }, it),
      );
      return (late.getTime() - exact.getTime()) / 1000;
    });
  for (const [schedule, window] of [
    ['@daily', 300],
    ['* * * * *', 6],
    ['@every 10m', 60],
  ] as const) {
    const tenths = new Set(delays(schedule).map((delay) => Math.floor((delay / window) * 10)));
    expect([...tenths].sort((a, b) => a - b)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  }
  expect(delays('@daily', { scheduledAfter: '2026-03-04T00:03:00Z', served: true })).toEqual(
    delays('@daily'),
  );
  expect(new Set(delays('@every 10m', { served: true }))).toEqual(new Set([0]));
});

test("a sweep removes what dead writers left of one plane's backups, and nothing that is being written", async () => {
  const folder = await scratchFolder();
  const nameOf = (plane: string, day: number) =>
    backupName({ plane, id: '01234567', occasion: 'manual' }, new Date(Date.UTC(2026, 0, day)));
  // No process has an id above 2^22.
  const [dead, alive] = ['ffffff00', `${process.pid.toString(16).padStart(6, '0')}00`];
  const [old, vouched] = [2, 3].map((day) => `${nameOf('a', day)}.${alive}.partial`);
  const stays = [
    `${nameOf('a', 4)}.${alive}.partial`,
    `${nameOf('ab', 1)}.${dead}.partial`,
    `a.iso.${dead}.partial`,
    nameOf('a', 1),
  ];
  for (const name of [`${nameOf('a', 1)}.${dead}.partial`, old, vouched, ...stays])
    await writeFile(join(folder, name), '');
  await utimes(join(folder, old), 0, 0);
  await sweep(await files(), join(folder, nameOf('a', 5)), (name) => name === nameOf('a', 3));
  expect((await readdir(folder)).sort()).toEqual(stays.sort());
});

test("pruning keeps the newest of one series, and every file that is not that series'", async () => {
  const folder = await scratchFolder();
  const series = { plane: 'a', id: '0123456789abcdef', occasion: 'scheduled' } as const;
  const on = (day: number, more = {}) => backupName({ ...series, ...more }, new Date(Date.UTC(2026, 0, day)));
  const others = [
    on(1, { id: 'f'.repeat(16) }),
    on(1, { plane: 'ab' }),
    on(1, { occasion: 'upgrade' }),
    `${on(1)}.copy`,
  ];
  // The clock has gone back, so the latest has the oldest name.
  for (const name of [on(1), on(2), on(3), on(4), ...others]) await writeFile(join(folder, name), '');
  await prune(await files(), folder, series, { keep: 2, latest: on(1) });
  expect((await readdir(folder)).sort()).toEqual([on(1), on(4), ...others].sort());
});

test('a write that fails leaves the earlier file, and nothing else', async () => {
  const [folder, storage] = [await scratchFolder(), await files()];
  const path = join(folder, 'one');
  await storage.write(path, Readable.from([Buffer.from('good')]));
  async function* failing() {
    yield Buffer.from('half');
    throw new Error('etcd went away');
  }
  await expect(storage.write(path, failing())).rejects.toThrow('etcd went away');
  expect([await readdir(folder), String(await Readable.from(storage.read(path)).toArray())]).toEqual([
    ['one'],
    'good',
  ]);
});
