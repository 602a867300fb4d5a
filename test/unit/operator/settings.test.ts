import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hostPort } from '../../../src/base/address.ts';
import { parseSettings, settingTexts } from '../../../src/operator/settings.ts';

describe("the operator's settings", () => {
  it('allow nothing by default', () => {
    expect(parseSettings({})).toMatchObject({
      clusterDomain: undefined,
      policy: { sharedStoreOverrides: false, hostPaths: [], urls: [], secretNamespaces: [] },
    });
  });

  it('take a flag before its variable, and an empty variable as unset', () => {
    const env = { PLANEYARD_CLUSTER_DOMAIN: 'a.test', PLANEYARD_ALLOW_URLS: '*', PLANEYARD_REGISTRY: '' };
    expect(settingTexts({ clusterDomain: 'b.test', allowSharedStoreOverrides: true }, env)).toEqual({
      clusterDomain: 'b.test',
      allowUrls: '*',
      allowSharedStoreOverrides: 'true',
    });
  });

  it('read each field of the policy', () => {
    const { policy } = parseSettings({
      allowSharedStoreOverrides: 'true',
      allowHostPaths: '/mnt/a, /mnt/b,',
      allowUrls: 'https://example.com/crds/',
      allowSecretNamespaces: '*',
    });
    expect(policy).toEqual({
      sharedStoreOverrides: true,
      hostPaths: ['/mnt/a', '/mnt/b'],
      urls: ['https://example.com/crds/'],
      secretNamespaces: ['*'],
    });
  });

  it('read back any address', () => {
    const hosts = fc.oneof(fc.ipV4(), fc.ipV6(), fc.domain(), fc.constant(''));
    const addresses = fc.record({ host: hosts, port: fc.nat(65_535) });
    fc.assert(
      fc.property(addresses, (address) => {
        expect(parseSettings({ metricsAddress: hostPort(address) }).metricsAddress).toEqual(address);
      }),
      { seed: 1 },
    );
  });

  it.each([
    [{ controllers: 'nope' }, '--controllers'],
    [{ registry: 'https://mirror.test' }, '--registry (PLANEYARD_REGISTRY)'],
    [{ clusterDomain: 'Not a domain' }, '--cluster-domain'],
    [{ namespace: 'a/b' }, '--namespace'],
    [{ allowSharedStoreOverrides: 'yes' }, 'true or false'],
    [{ allowHostPaths: '/mnt/../etc' }, '--allow-host-paths'],
    [{ allowUrls: 'example.com' }, '--allow-urls'],
    [{ metricsAddress: '8080' }, 'HOST:PORT'],
    [{ webhookAddress: ':70000' }, '--webhook-address'],
    [{ webhookUrl: 'http://example.com' }, 'https://HOST:PORT'],
    [{ webhookUrl: 'https://example.com/path' }, 'no user, path or query'],
    [{ leaseDuration: '10ms' }, 'between 1s and 1h'],
  ])('refuse %j', (texts, message) => {
    expect(() => parseSettings(texts)).toThrow(message);
  });

  it('keep a password out of the refusal', () => {
    expect(() => parseSettings({ allowUrls: 'https://me:hunter2@example.com' })).toThrow(/^(?!.*hunter2)/);
  });
});
