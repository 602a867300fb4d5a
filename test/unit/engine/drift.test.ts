import fc from 'fast-check';
import { expect, test } from 'vitest';
import { covers } from '../../../src/engine/targets/drift.ts';

const SEEDED = { seed: 7, numRuns: 300 };
const { map: object } = fc.letrec((tie) => ({
  map: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), { maxKeys: 3 }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.array(fc.string())),
    tie('map'),
    fc.array(tie('map'), { maxLength: 3 }),
  ),
}));

function withAdditions(value) {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return typeof value[0] === 'object' ? value.map(withAdditions) : value;
  return {
    ...Object.fromEntries(Object.entries(value).map(([key, it]) => [key, withAdditions(it)])),
    other: 1,
  };
}

/** Copies of the value, each with one scalar replaced. */
function edits(value): unknown[] {
  if (typeof value !== 'object') return [Symbol('edited')];
  return Object.keys(value).flatMap((key) =>
    edits(value[key]).map((edited) => Object.assign(structuredClone(value), { [key]: edited })),
  );
}

test('fields that others add are no drift', () => {
  fc.assert(
    fc.property(object, (wanted) => covers(wanted, wanted) && covers(withAdditions(wanted), wanted)),
    SEEDED,
  );
});

test('a change to any value of ours is drift', () => {
  const named = (value) => {
    if (typeof value !== 'object') return value;
    if (Array.isArray(value))
      return value.map((it, name) => (typeof it === 'object' ? { ...named(it), name } : it));
    return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, named(it)]));
  };
  fc.assert(
    fc.property(object.map(named), (wanted) => edits(wanted).every((stored) => !covers(stored, wanted))),
    SEEDED,
  );
});

test.each([
  ['empty values that the server left out', {}, { a: '', d: [], e: {} }, true],
  ['a removed false', {}, { allowPrivilegeEscalation: false }, false],
  [
    'an added rule',
    { rules: [{ verbs: ['get'] }, { verbs: ['*'] }] },
    { rules: [{ verbs: ['get'] }] },
    false,
  ],
  ['a missing value', {}, { a: 'x' }, false],
  ['a longer command line', { args: ['a', 'b'] }, { args: ['a'] }, false],
  ['a reordered command line', { args: ['b', 'a'] }, { args: ['a', 'b'] }, false],
  ['a missing item', { ports: [{ port: 1 }] }, { ports: [{ port: 1 }, { port: 2 }] }, false],
])('%s', (_, stored, wanted, expected) => {
  expect(covers(stored, wanted)).toBe(expected);
});
