import { expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { manifestOf } from '../plane/fixture.ts';
import { Instance } from './fixture.ts';

const components = (more: object) => ({ components: { etcd: {}, ...more } });
const external = (more: object) =>
  components({ etcd: { external: { endpoints: ['https://e.test'], ...more } } });

export function refusalCases(shared: { host: KubeClient }) {
  const attempt = (name: string, spec?: object) =>
    shared.host.apply(new Instance(shared.host, name).manifest(spec), { dryRun: true, strict: true });

  test.for([
    ['components.karmadaAPIServer.serviceType', { hostCluster: { secretRef: { name: 'remote' } } }],
    ['crdTarball.httpSource.url', { crdTarball: { httpSource: { url: 'crds.tar.gz' } } }],
    [
      'crdTarball.httpSource.proxy.proxyURL',
      { crdTarball: { httpSource: { url: 'http://local', proxy: { proxyURL: 'nowhere' } } } },
    ],
    ['crdTarball.sha256', { crdTarball: { sha256: 'abc' } }],
    ['crdTarball', { crdTarball: { httpSource: { url: 'http://local' }, configMapRef: { name: 'a' } } }],
    ['customCertificate.leafCertValidityDays', { customCertificate: { leafCertValidityDays: 0 } }],
    [
      'certificates.lifetime',
      { certificates: { lifetime: '1h' }, customCertificate: { leafCertValidityDays: 1 } },
    ],
    [
      'certificates.caGeneration',
      { certificates: { caGeneration: 1 }, customCertificate: { apiServerCACert: { name: 'ca' } } },
    ],
    ['sleep', { sleep: true, ...components({ etcd: { local: { volumeData: { emptyDir: {} } } } }) }],
    ['components.etcd.external.secretRef', external({})],
    ['components.etcd.external.secretRef.name', external({ secretRef: {} })],
    [
      'components.etcd.local.volumeData',
      components({ etcd: { local: { volumeData: { emptyDir: {}, hostPath: { path: '/a' } } } } }),
    ],
    [
      'components.karmadaWebhook.podDisruptionBudgetConfig',
      components({ karmadaWebhook: { podDisruptionBudgetConfig: {} } }),
    ],
  ] as const)('a bad spec.%s', async ([path, spec]) => {
    await expect(attempt('bad', spec)).rejects.toThrow(`spec.${path}:`);
  });

  test('a Karmada that is too old, in either kind', async () => {
    const cause = 'Karmada 1.12.3 lacks flags that we set; ask for 1.13 or later';
    await expect(attempt('old', components({ karmadaWebhook: { imageTag: 'v1.12.3' } }))).rejects.toThrow(
      `spec.components.karmadaWebhook.imageTag: ${cause}`,
    );
    const plane = manifestOf('old', { type: 'karmada', karmada: { version: 'v1.12.3' } });
    await expect(shared.host.apply(plane, { dryRun: true })).rejects.toThrow(
      `spec.karmada.version: ${cause}`,
    );
  });

  test('a name that is too long for its Services', async () => {
    await expect(attempt('a'.repeat(35))).rejects.toThrow(/metadata\.name.*at most 34/);
  });

  test('a change of what the data hangs on', async () => {
    const { ref } = new Instance(shared.host, 'plain');
    const change = (etcd: object) =>
      shared.host.patch(ref, { spec: { components: { etcd } } }, { dryRun: true });
    await expect(
      change({ local: null, external: { endpoints: ['https://e.test'], secretRef: { name: 'a' } } }),
    ).rejects.toThrow(/etcd\.external.*cannot be changed/);
  });

  test('but not what karmada-operator accepts', async () => {
    const spec = {
      hostCluster: { apiEndpoint: '192.0.2.1:6443', networking: { dnsDomain: '' } },
      privateRegistry: { registry: 'https://mirror.test' },
      featureGates: { 'kube:Alpha': true },
      crdTarball: { httpSource: { url: 'file:///crds.tar.gz', proxy: { proxyURL: 'socks5://proxy.test' } } },
      ...components({
        etcd: {
          local: { replicas: 11, volumeData: { emptyDir: {}, volumeClaim: { spec: {} } } },
          external: { endpoints: ['e.test:2379', 'http://e.test'], secretRef: { name: 'e' } },
        },
        karmadaAPIServer: { certSANs: ['a,b'], loadBalancerClass: 'a', serviceSubnet: '' },
        kubeControllerManager: { controllers: ['a,b'], imagePullPolicy: '', tolerations: [{ operator: '' }] },
        karmadaScheduler: { extraArgs: { '--v': '2', 'feature-gates=A': 'true', b: 'file:c' } },
        karmadaWebhook: { imageRepository: 'mirror.test/webhook@sha256', imageTag: 'a'.repeat(64) },
      }),
    };
    expect(await attempt('good', spec)).toMatchObject({ spec });
  });

  test('nor what it refuses or trips over by mistake', async () => {
    const karmadaAPIServer = { serviceType: 'LoadBalancer', loadBalancerClass: 'example.com/internal-vip' };
    const spec = { crdTarball: {}, ...components({ karmadaAPIServer }) };
    expect(await attempt('good', spec)).toMatchObject({ spec });
  });
}
