import { expect, test, vi } from 'vitest';
import { Ledger } from '../../../src/engine/ledger.ts';

const entry = (name: string, apiVersion = 'apps/v1') => ({
  target: 'host',
  apiVersion,
  kind: 'Deployment',
  name,
  part: 'p',
  depth: 0,
});

test('stores what is entered together in one write', async () => {
  const store = vi.fn(async () => {});
  const ledger = new Ledger({}, store);
  await Promise.all([ledger.enter(entry('a')), ledger.enter(entry('b')), ledger.remember('fact', '1')]);
  expect(store.mock.calls).toEqual([[{ inventory: [entry('a'), entry('b')], facts: { fact: '1' } }]]);
});

test('writes nothing for what it has, under whichever version of its API', async () => {
  const store = vi.fn(async () => {});
  const ledger = new Ledger({ inventory: [entry('a')], facts: { fact: '1' } }, store);
  await Promise.all([ledger.enter(entry('a', 'apps/v2')), ledger.remember('fact', '1')]);
  expect(store).not.toHaveBeenCalled();
});

test('stores what is entered during a write with the next one', async () => {
  const finishers: (() => void)[] = [];
  const store = vi.fn(() => new Promise<void>((resolve) => finishers.push(resolve)));
  const ledger = new Ledger({}, store);
  const first = ledger.enter(entry('a'));
  await vi.waitFor(() => expect(store).toHaveBeenCalledOnce());
  const second = vi.fn();
  void ledger.enter(entry('b')).then(second);
  finishers[0]();
  await first;
  await vi.waitFor(() =>
    expect(store).toHaveBeenLastCalledWith({ inventory: [entry('a'), entry('b')], facts: {} }),
  );
  expect(second).not.toHaveBeenCalled();
  finishers[1]();
  await vi.waitFor(() => expect(second).toHaveBeenCalled());
});

test('does not pass off an entry as stored when its write failed', async () => {
  const ledger = new Ledger({}, () => Promise.reject(new Error('disk full')));
  await expect(ledger.enter(entry('a'))).rejects.toThrow('disk full');
  await expect(ledger.enter(entry('a'))).rejects.toThrow('disk full');
});
