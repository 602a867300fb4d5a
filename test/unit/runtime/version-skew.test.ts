import { expect, test } from 'vitest';
import { etcdProgram } from '../../../src/plane/kubernetes/programs.ts';
import { fullVersion, skewProblem, wantedVersion } from '../../../src/plane/kubernetes/versions.ts';

test('Kubernetes moves forward, by patches or by one minor', () => {
  expect(['1.33.4', '1.33.10', '1.34.0'].map((to) => skewProblem('1.33.4', to))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(skewProblem('1.33.4', '1.32.3')).toMatch(/cannot go back.*Ask for 1\.33/);
  expect(skewProblem('1.33.4', '1.33.1')).toMatch(/cannot go back/);
  expect(skewProblem('1.33.4', '1.35.2')).toMatch(/cannot skip.*Go to 1\.34 first/);
});

test('a minor stands for one of its releases', () => {
  expect(fullVersion('v1.33')).toMatch(/^1\.33\.\d+$/);
  expect(fullVersion('v1.33.1')).toBe('1.33.1');
});

test('a plane keeps its patch while the spec names only its minor', () => {
  expect([undefined, '1.33', 'v1.33'].map((asked) => wantedVersion(asked, '1.33.9'))).toEqual(
    Array(3).fill('1.33.9'),
  );
  expect(wantedVersion('1.34', '1.33.9')).toBe(fullVersion('1.34'));
});

test('a store keeps the etcd minor that wrote its data', () => {
  expect(etcdProgram('3.4.16')).toMatchObject({ version: '3.4.16', accepts: '3.4.x' });
  expect(etcdProgram('3.6.0')).toMatchObject({ version: etcdProgram().version, accepts: '3.6.x' });
});
