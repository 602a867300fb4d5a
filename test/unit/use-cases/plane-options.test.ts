import fc from 'fast-check';
import { expect, it } from 'vitest';
import { overlaid } from '../../../src/base/merge.ts';
import { planeOptionsOf } from '../../../src/cli/plane-flags.ts';
import { askedSpecOf, differences } from '../../../src/use-cases/plane-options.ts';

it('reads flags and gates as people type them', () => {
  const flags = {
    nodes: '2',
    apiServerArg: ['--v=4', 'profiling', 'a=b=c', 'a=d'],
    featureGates: ['A=true, B=False,', 'C=1'],
  };
  const featureGates = { A: true, B: false, C: true };
  expect(askedSpecOf(planeOptionsOf(flags))).toEqual({
    nodes: { simulated: { count: 2 } },
    components: {
      apiServer: { extraArgs: { v: '4', profiling: 'true', a: ['b=c', 'd'] }, featureGates },
      controllerManager: { featureGates },
      scheduler: { featureGates },
    },
  });
});

it.each([
  { nodes: 'three' },
  { nodes: '-1' },
  { apiServerArg: ['=x'] },
  { featureGates: ['A'] },
  { featureGates: ['A=yes'] },
])('refuses %j by its flag', (flags) => {
  expect(() => planeOptionsOf(flags)).toThrow(/^--[a-z-]+ takes/);
});

it('takes a version, a duration or a number in another spelling for the same', () => {
  const has = { version: '1.34.3', ttl: '1h', components: { apiServer: { extraArgs: { v: 4 } } } };
  expect(
    differences(
      {
        version: 'v1.34',
        ttl: '60m',
        workloads: false,
        components: { apiServer: { extraArgs: { v: '4' } } },
      },
      has,
    ),
  ).toEqual([]);
  expect(differences({ version: '1.3' }, has)).toEqual(['spec.version is "1.34.3", not "1.3"']);
});

it('finds no difference between what was asked and a spec that it was laid over', () => {
  const { spec } = fc.letrec((tie) => ({
    spec: fc.dictionary(
      fc.constantFrom('a', 'b', 'c'),
      fc.oneof({ maxDepth: 3 }, fc.integer(), fc.array(fc.boolean()), tie('spec')),
    ),
  }));
  fc.assert(
    fc.property(spec, spec, (base, asked) => {
      expect(differences(asked, overlaid(base, asked))).toEqual([]);
    }),
    { seed: 18 },
  );
});
