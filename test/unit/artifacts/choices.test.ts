import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { choosePlatform } from '../../../src/artifacts/oci-documents.ts';
import { proxyFromEnv } from '../../../src/artifacts/proxy.ts';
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

describe('proxies', () => {
  it.each([
    ['https://a.example', '', true],
    ['https://a.example', '*', false],
    ['https://a.example', 'b.example, A.example', false],
    ['https://x.a.example', 'a.example', false],
    ['https://xa.example', 'a.example', true],
    ['https://a.example', '.a.example', true],
    ['https://x.a.example', '*.a.example', false],
    ['https://a.example', 'a.example:443', false],
    ['https://a.example:5000', 'a.example:443', true],
    ['https://192.0.2.7', '192.0.2.0/24', false],
    ['https://192.0.2.7', '2.7,198.51.100.0/24,192.0.2.0/99,::/0', true],
    ['https://[2001:db8::1]', '2001:db8::1', false],
    ['https://[2001:db8::1]:5000', '[2001:db8::1]:5000', false],
    ['https://localhost:5000', '', false],
    ['https://127.0.0.1.example', '', true],
    ['http://a.example', '', false],
  ])('for %s with NO_PROXY=%j, a proxy: %s', (url, no_proxy, proxied) => {
    const proxy = proxyFromEnv({ HTTPS_PROXY: 'proxy.example:3128', no_proxy })(new URL(url));
    expect(proxy?.href).toBe(proxied ? 'http://proxy.example:3128/' : undefined);
  });

  it('refuses a kind of proxy that it cannot use, without quoting it', () => {
    const choose = proxyFromEnv({ https_proxy: 'socks5://me:secret@proxy.example' });
    expect(() => choose(new URL('https://a.example'))).toThrow(/^HTTPS_PROXY must be an http.* address$/);
  });
});
