import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { choosePlatform } from '../../../src/artifacts/oci-documents.ts';
import { parseChallenges } from '../../../src/artifacts/registry-auth.ts';
import { bestFirst, versionIn } from '../../../src/artifacts/versions.ts';

describe('versions', () => {
  it.each([
    ['etcd Version: 3.4.16\nGo Version: go1.13.15', '3.4.16'],
    ['Kubernetes v1.34.3+k3s1', '1.34.3'],
    ['Kubernetes v1.35.0-rc.1', '1.35.0-rc.1'],
    ['unknown', undefined],
  ])('reads %j', (output, version) => {
    expect(versionIn(output)).toBe(version);
  });

  it('prefers the wanted version, then the newest in range', () => {
    const offered = ['3.4.9', '3.7.0', '3.4.16', '2024a', '3.5.1', '3.4.16'];
    expect(bestFirst({ version: '3.4.9', accepts: '<3.7' }, offered)).toEqual(['3.4.9', '3.5.1', '3.4.16']);
    expect(bestFirst({ version: '3.7.0', accepts: '3.4.x' }, offered)).toEqual(['3.4.16', '3.4.9']);
    expect(bestFirst({ version: '3.5.1' }, offered)).toEqual(['3.5.1']);
  });
});

describe('platforms', () => {
  it('takes the plain Linux build over Windows and over a newer processor', () => {
    const entries = [
      { platform: { os: 'windows', architecture: 'amd64' } },
      { platform: { os: 'linux', architecture: 'amd64', variant: 'v3' } },
      { platform: { os: 'linux', architecture: 'amd64' } },
    ];
    expect(choosePlatform(entries, 'amd64')).toBe(entries[2]);
    expect(choosePlatform(entries, 'arm64')).toBeUndefined();
  });
});

describe('challenges', () => {
  it('reads any quoted value, among several challenges', () => {
    fc.assert(
      fc.property(fc.string(), (scope) => {
        const header = `Basic realm=x, BEARER Scope="${scope.replace(/["\\]/g, '\\$&')}" , service = "s"`;
        expect(parseChallenges(header)).toEqual([
          { scheme: 'basic', parameters: new Map([['realm', 'x']]) },
          { scheme: 'bearer', parameters: new Map(Object.entries({ scope, service: 's' })) },
        ]);
      }),
      { seed: 1 },
    );
  });
});
