import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAge, parseDuration } from '../../../src/base/duration.ts';

test('adds up hours, minutes, seconds and milliseconds', () => {
  const amount = fc.nat(999);
  const adds = (h, m, s, ms) =>
    parseDuration(`${h}h${m}m${s}s${ms}ms`) === ((h * 60 + m) * 60 + s) * 1000 + ms;
  fc.assert(fc.property(amount, amount, amount, amount, adds), { seed: 1 });
});

test('reads bare seconds, fractions and days', () => {
  expect(['0', ' 90 ', '1.5m', '2d'].map(parseDuration)).toEqual([0, 90_000, 90_000, 172_800_000]);
});

test.each(['', 'soon', '-5s', '5 m', '1m30', '1w', 's'])('refuses "%s"', (text) => {
  expect(() => parseDuration(text)).toThrow('is not a duration');
});

test('gives an age in the largest unit that has two', () => {
  const ages = [-5, 119, 120, 7200, 172_800].map((seconds) => formatAge(seconds * 1000));
  expect(ages).toEqual(['0s', '119s', '2m', '2h', '2d']);
});
