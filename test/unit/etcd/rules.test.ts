import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { spanOf } from '../../../src/etcd/etcd-client.ts';
import { isWorthDefragmenting } from '../../../src/etcd/housekeeper.ts';
import { decode, encode } from '../../../src/etcd/messages.ts';
import { isolatesTenants } from '../../../src/etcd/tenants.ts';

describe("a prefix's span", () => {
  it('covers exactly the keys that start with the prefix', () => {
    const text = (minLength: number) =>
      fc.string({ unit: fc.constantFrom('a', 'b', '/', '0', '.'), minLength, maxLength: 4 });
    const property = fc.property(text(1), text(0), (name, rest) => {
      const { key, end } = spanOf(`/${name}/`);
      for (const candidate of [`/${rest}`, `/${name}${rest}`]) {
        const bytes = Buffer.from(candidate);
        expect(bytes.compare(key) >= 0 && bytes.compare(end) < 0).toBe(candidate.startsWith(`/${name}/`));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it.each(['', '/', '//', '/a', 'a/'])('is refused for "%s"', (prefix) => {
    expect(() => spanOf(prefix)).toThrow('not a key prefix');
  });
});

it('knows which versions of etcd isolate tenants', () => {
  const weak = ['3.4.16', '3.4.99', '3.5.32', '3.6.0', '3.6.13', '3.7.0', '3.7.1-rc.0', 'unknown'];
  const sound = ['3.5.33', '3.5.40', '3.6.14', '3.7.1', '3.8.0', '4.0.0'];
  expect([...weak, ...sound].filter(isolatesTenants)).toEqual(sound);
});

it.each([
  [4, 1, false],
  [40, 30, false],
  [40, 20, true],
  [85, 83, false],
  [85, 75, true],
])('defragmenting at %i%% of the quota with %i%% in use: %s', (size, inUse, worth) => {
  expect(isWorthDefragmenting({ size, inUse }, 100)).toBe(worth);
});

it("keeps every bit of a member's id", () => {
  const alarm = { member: '18446744073709551615', type: 1 };
  expect(decode('Alarm', encode('Alarm', alarm))).toEqual(alarm);
});
