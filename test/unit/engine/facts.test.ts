import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import {
  asCount,
  asFlag,
  asJson,
  asText,
  asTime,
  asWords,
  Fact,
  FactFamily,
  readerOf,
} from '../../../src/engine/facts.ts';

const words = asWords(z.array(z.string()));

test.each([
  [asFlag, true, 'true'],
  [asCount, 3, '3'],
  [asTime, new Date(0), '1970-01-01T00:00:00.000Z'],
  [words, ['/a/', '/a-1/'], '/a/ /a-1/'],
  [words, [], ''],
  [asJson(z.object({ size: z.int() })), { size: 1 }, '{"size":1}'],
])('a fact is stored as it always was: %# ', (encoding, value, stored) => {
  const fact = new Fact('f', encoding);
  expect(fact.entry(value)).toEqual({ f: stored });
  expect(fact.get(readerOf({ f: stored }))).toEqual(value);
});

test('any stored text gives a value or stalls', () => {
  const encodings = fc.constantFrom(asFlag, asCount, asTime, asJson(z.object({ size: z.int() })));
  fc.assert(
    fc.property(encodings, fc.oneof(fc.string(), fc.json()), (encoding, f) => {
      const outcome = (() => {
        try {
          return new Fact('f', encoding).get(readerOf({ f })) !== undefined;
        } catch (error) {
          return error.reason;
        }
      })();
      expect([true, 'StateDamaged']).toContain(outcome);
    }),
    { seed: 1 },
  );
});

test('a family has the facts that fit its pattern', () => {
  const versions = new FactFamily('*.version', asText);
  const others = { 'etcd.dataVersion': '3', 'karmada.version.cleared': '2' };
  const facts = { ...others, 'karmada.version': '1' };
  expect([versions.allIn(facts), versions.without(facts)]).toEqual([{ karmada: '1' }, others]);
});
