import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PackedMap } from '../../../src/kube/packed-map.ts';

it('holds what a Map holds, past the size at which it packs', () => {
  const step = fc.tuple(
    fc.constantFrom('set', 'set', 'get', 'delete'),
    fc.nat(200),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(fc.array(step, { minLength: 600, maxLength: 800 }), (steps) => {
    const [packed, plain] = [new PackedMap(), new Map()];
    for (const [action, key, text] of steps) {
      if (action === 'get') expect(packed.get(`${key}`)).toEqual(plain.get(`${key}`));
      else for (const map of [packed, plain]) map[action](`${key}`, { text });
      expect(packed.has(`${key}`)).toBe(plain.has(`${key}`));
    }
    expect(new Map([...packed.keys()].map((key) => [key, packed.get(key)]))).toEqual(plain);
  });
  fc.assert(property, { seed: 9, numRuns: 10 });
});
