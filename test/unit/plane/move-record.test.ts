import { expect, test } from 'vitest';
import { readerOf } from '../../../src/engine/facts.ts';
import { REPLACED, SET_ASIDE } from '../../../src/plane/operations/backups/restore-record.ts';
import { presentPlace, wouldEndLaterUndo } from '../../../src/plane/operations/move/record.ts';
import { MEMBERS } from '../../../src/plane/stores/etcd-members.ts';

test('a plane stays on its own etcd while a restore has set that aside', () => {
  const aside = SET_ASIDE.entry({ cause: 'etcd is full', generation: 1, store: MEMBERS.entry(1) });
  expect([presentPlace(readerOf({})), presentPlace(readerOf(aside))]).toEqual([undefined, 'dedicated']);
});

test('a move gives up files that were set aside only if it was asked for afterwards', () => {
  const replaced = { generation: 2, time: '2027-01-01T00:00:00Z', versions: {} };
  const factsWith = (store?: Record<string, string>) =>
    readerOf({ ...MEMBERS.entry(1), ...REPLACED.entry({ ...replaced, store }) });
  const move = { phase: 'Preparing', other: 'datastore/default', otherGeneration: 1 } as const;
  expect(wouldEndLaterUndo(factsWith({}), move)).toBe(true);
  expect(wouldEndLaterUndo(factsWith({}), { ...move, afterRestore: 1 })).toBe(true);
  expect(wouldEndLaterUndo(factsWith({}), { ...move, afterRestore: 2 })).toBe(false);
  expect(wouldEndLaterUndo(factsWith(), move)).toBe(false);
});
