import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { havePrograms, programPath } from '../../support/programs.ts';

describe.skipIf(!havePrograms)('the programs from the global set-up', () => {
  it.each([
    ['etcd', ['--version'], /etcd Version: 3\.[456]\./],
    ['kube-apiserver', ['--version'], /v1\.34\.3/],
    ['kube-controller-manager', ['--version'], /v1\.34\.3/],
    ['kubectl', ['version', '--client'], /v1\.34\./],
  ])('%s runs with nothing of conda around it', (name, args, version) => {
    expect(execFileSync(programPath(name), args, { env: {}, encoding: 'utf8' })).toMatch(version);
  });
});
