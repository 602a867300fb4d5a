import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Progress } from '../../../src/cli/progress.ts';

beforeEach(() => void vi.stubEnv('TERM', 'xterm'));
afterEach(() => void vi.unstubAllEnvs());

function progressOn(terminal = {}) {
  const writes: string[] = [];
  const stream = new Writable({
    write(chunk, _, done) {
      writes.push(String(chunk));
      done();
    },
  });
  const frame = () =>
    stripVTControlCharacters(writes.at(-1) ?? '')
      .trimEnd()
      .split('\n');
  return { writes, frame, progress: new Progress(Object.assign(stream, terminal)) };
}

const STARTING = [
  { name: 'keys', state: 'Ready' },
  { name: 'etcd', state: 'Waiting', message: 'starting' },
  { name: 'api', state: 'Blocked', message: 'waits for etcd' },
];
const READY = STARTING.map(({ name }) => ({ name, state: 'Ready' }));

test.each([
  ['a pipe', {}],
  ['a terminal of no size', { isTTY: true, columns: 0, rows: 0 }],
])('%s gets one plain line for each change', (_, terminal) => {
  const { progress, writes } = progressOn(terminal);
  for (const parts of [STARTING, STARTING, READY]) progress.update('demo', parts);
  expect(writes.join('')).toBe(
    'demo: keys: ready\ndemo: etcd: starting\ndemo: etcd: ready\ndemo: api: ready\n',
  );
});

test('a terminal gets every part, redrawn in place', () => {
  const { progress, frame, writes } = progressOn({ isTTY: true, columns: 80, rows: 24 });
  progress.update('demo', STARTING);
  expect(frame().join('\n')).toMatch(/^demo 1\/3\n {2}✓ keys +[\d.]+s\n {2}\S etcd +starting\n {2}· api$/);
  progress.update('demo', READY);
  expect(writes.at(-1)).toContain('\u001B[1A');
  expect(frame()[0]).toBe('demo 3/3');
  progress.settle();
});

test('only a subject that has finished stays above other output', () => {
  const { progress, frame } = progressOn({ isTTY: true, columns: 80, rows: 24 });
  progress.update('slow', STARTING);
  progress.update('quick', READY);
  progress.settle();
  expect(frame().filter((line) => !line.startsWith(' '))).toEqual(['quick 3/3']);
});

test('a frame fits a small terminal', () => {
  const { progress, frame } = progressOn({ isTTY: true, columns: 20, rows: 4 });
  progress.update('demo', STARTING.with(1, { name: 'etcd', state: 'Stalled', message: 'long '.repeat(50) }));
  expect(frame()).toEqual(['demo 1/3', '  ✗ etcd  long long…']);
  progress.settle();
});
