import { expect, test } from 'vitest';
import { claimantOf, poolOf } from '../../../src/apis/plane-pool/membership.ts';
import { memberOf } from '../../../src/apis/plane-pool/pool.ts';

// As release 0.1.0 wrote them.
const labels = { 'planeyard.dev/pool': 'warm' };
const annotations = { 'planeyard.dev/pool-template': '5f0c', 'planeyard.dev/claimed-by': 'uid' };
const plane = (metadata) => ({ apiVersion: 'v1', kind: 'ControlPlane', metadata });

test("a pool knows the planes that it makes, and the last release's", () => {
  const made = memberOf({ ...plane({ name: 'a-0123abcd' }), spec: { size: 1, template: { type: 'k8s' } } });
  expect(poolOf(made)).toBe('a-0123abcd');
  const earlier = plane({ name: 'warm-0123abcd', labels, annotations });
  expect([poolOf(earlier), claimantOf(earlier)]).toEqual(['warm', 'uid']);
});

test.for([
  ['the label', { name: 'prod', labels }],
  ['the label and such a name', { name: 'warm-0123abcd', labels }],
  ["a member's manifest under another name", { name: 'warm-prod', labels, annotations }],
] as const)('%s makes no member, and nothing to claim', ([, metadata]) => {
  expect([poolOf(plane(metadata)), claimantOf(plane(metadata))]).toEqual([undefined, undefined]);
});

test("a member that is given another pool's label belongs to neither", () => {
  expect(poolOf(plane({ name: 'cold-0123abcd', labels, annotations }))).toBeUndefined();
});
