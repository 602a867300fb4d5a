import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Progress } from '../../../src/cli/progress.ts';

beforeEach(() => void vi.stubEnv('TERM', 'xterm'));
afterEach(() => void vi.unstubAllEnvs());

function progressOn(terminal = {}, options = { verbose: true }) {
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
  return { writes, frame, progress: new Progress(Object.assign(stream, terminal), options) };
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

describe('without --verbose', () => {
  const start = (states: Record<string, object | string>) =>
    ['sleep', 'authorities', 'etcd', 'restore', 'kube-apiserver', 'api', 'kube-controller-manager'].map(
      (name) => {
        const state = states[name] ?? 'Ready';
        return typeof state === 'string' ? { name, state } : { name, state: 'Waiting', ...state };
      },
    );
  const UNHEALTHY = { state: 'Retrying', message: '/readyz gave 403' };

  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  test('a start that goes well has a line for each step that did something, and no error', () => {
    const { progress, writes } = progressOn({}, { verbose: false });
    const blocked = { api: 'Blocked', 'kube-controller-manager': 'Blocked' };
    for (const message of ['downloading etcd, 1 MiB', 'downloading etcd, 2 MiB'])
      progress.update(
        'demo',
        start({ etcd: { reason: 'Downloading', message }, 'kube-apiserver': 'Blocked', ...blocked }),
      );
    progress.update('demo', start({ 'kube-apiserver': UNHEALTHY, ...blocked }));
    vi.advanceTimersByTime(20_000);
    progress.update('demo', start({}));
    expect(writes.join('').split('\n')).toEqual([
      'demo: download: downloading etcd, 1 MiB',
      'demo: store: ready',
      'demo: API server: ready',
      'demo: controllers: ready',
      '',
    ]);
  });

  test('what lasts is shown though nothing changes, and what needs a person at once', () => {
    const { progress, writes } = progressOn({}, { verbose: false });
    progress.update('slow', start({ api: UNHEALTHY }));
    progress.update('restored', start({ restore: { message: 'writes keys' } }));
    progress.update('broken', start({ etcd: { state: 'Stalled', message: 'it is full' } }));
    expect(writes).toEqual(['broken: store: etcd: it is full\n']);
    vi.advanceTimersByTime(50_000);
    expect(writes.slice(1)).toEqual([
      'restored: restore: writes keys\n',
      'slow: API server: api: /readyz gave 403\n',
    ]);
  });
});
