import { beforeAll, expect, test } from 'vitest';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { planTakeover, previewTakeover } from '../../../src/apis/karmada/takeover-plan.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { CLAIM, makeRemains } from '../../support/karmada-remains.ts';

const namespace = 'remains';
const local = { volumeData: { volumeClaim: CLAIM } };
const resource = (components = {}, more = {}, name = 'karmada'): any => ({
  ...KARMADA,
  metadata: { namespace, name },
  spec: { components: { etcd: { local }, ...components }, ...more },
});

export function takeoverCases(shared: { host: KubeClient }) {
  const preview = (karmada, policy = OPEN_POLICY) =>
    previewTakeover(karmada, { client: shared.host, policy });

  beforeAll(async () => {
    await makeRemains(shared.host, namespace, 'karmada', {
      etcd: 'r.test/etcd:3.5.21-0',
      'kube-apiserver': 'r.test/kube-apiserver:v1.35.2',
      'karmada-controller-manager': 'r.test/karmada-controller-manager:v1.17.1',
      'karmada-search': 'r.test/karmada-search:v1.17.1',
    });
  });

  test('lists what is adopted, restarted and left', async () => {
    const steps = await preview(resource({ karmadaAPIServer: { loadBalancerClass: 'a' } }));
    expect(steps.map(({ action, object }) => `${action} ${object}`)).toEqual([
      'adopt Karmada remains/karmada',
      'restart StatefulSet remains/karmada-etcd',
      'restart Deployment remains/karmada-apiserver',
      'restart Deployment remains/karmada-controller-manager',
      'leave Deployment remains/karmada-search',
      'adopt Secret remains/karmada-cert',
    ]);
    expect(steps[0].reason).toContain('loadBalancerClass is ignored');
    expect(await preview(resource({}, {}, 'another'))).toEqual([]);
  });

  test('keeps the versions that run, though the spec names none', async () => {
    expect((await planTakeover(shared.host, resource())).facts).toMatchObject({
      'kubernetes.version': '1.35.2',
      'karmada.version': '1.17.1',
      'karmada-etcd.dataVersion': '3.5.21',
    });
  });

  test('leaves an instance that runs programs that are too old, whatever its spec asks for', async () => {
    await makeRemains(shared.host, 'aged', 'karmada', {
      etcd: 'r.test/etcd:3.5.21-0',
      'kube-apiserver': 'r.test/kube-apiserver:v1.22.4',
      'karmada-controller-manager': 'r.test/karmada-controller-manager:v1.8.0',
    });
    const asked = resource({ karmadaControllerManager: { imageTag: 'v1.13.0' } });
    const [step] = await preview({ ...asked, metadata: { namespace: 'aged', name: 'karmada' } });
    expect(step.action).toBe('leave');
    expect(step.reason).toMatch(/kube-apiserver 1.22.4 lacks flags that we set. Upgrade to 1.23/i);
    expect(step.reason).toMatch(/Karmada 1.8.0 lacks flags that we set. Upgrade to 1.13/);
  });

  const external = { endpoints: ['https://e.test'], secretRef: { name: 'none' } };
  test.for([
    [/runs 1.35.2, and the spec asks for 1.36.2/, resource({ karmadaAPIServer: { imageTag: 'v1.36.2' } })],
    [
      /runs 3.5.21, and the spec asks for 3.6.6/,
      resource({ etcd: { local: { ...local, imageTag: '3.6.6-0' } } }),
    ],
    [
      /metrics-adapter: Karmada 1.12.0 lacks flags/,
      resource({ karmadaMetricsAdapter: { imageTag: 'v1.12.0' } }),
    ],
    [
      /type claim, and the spec asks for emptyDir/,
      resource({ etcd: { local: { volumeData: { emptyDir: {} } } } }),
    ],
    [/replicas is 3, and etcd has 1/, resource({ etcd: { local: { ...local, replicas: 3 } } })],
    [/remains\/none lacks ca.crt.*leave the data/, resource({ etcd: { external } })],
    [/dnsDomain is other.test/, resource({}, { hostCluster: { networking: { dnsDomain: 'other.test' } } })],
    [/scheduler: .*not an image reference/, resource({ karmadaScheduler: { imageRepository: 'a/B' } })],
    [/webhook: .*imagePullPolicy/, resource({ karmadaWebhook: { imagePullPolicy: 'Often' } })],
    [
      /"planeyard-tmp", which planeyard uses/,
      resource({ karmadaAPIServer: { extraVolumes: [{ name: 'planeyard-tmp' }] } }),
    ],
    [/spec.suspend/, resource({}, { suspend: true })],
  ] as const)('leaves everything for %s', async ([cause, karmada]) => {
    expect(await preview(karmada)).toEqual([
      { object: 'Karmada remains/karmada', action: 'leave', reason: expect.stringMatching(cause) },
    ]);
  });

  test.for([
    ['--allow-urls', resource({}, { crdTarball: { httpSource: { url: 'http://local' } } })],
    [
      '--allow-host-paths',
      resource({ karmadaAPIServer: { extraVolumes: [{ name: 'a', hostPath: { path: '/a' } }] } }),
    ],
  ] as const)('leaves everything for want of %s', async ([flag, karmada]) => {
    expect(await preview(karmada, { ...OPEN_POLICY, urls: [], hostPaths: [] })).toMatchObject([
      { action: 'leave', reason: expect.stringContaining(flag) },
    ]);
  });

  test("leaves everything if a name that we need is the user's", async () => {
    await shared.host.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace, name: 'karmada-roots' },
    });
    expect(await preview(resource())).toMatchObject([
      { action: 'leave', reason: expect.stringContaining('Secret remains/karmada-roots was not made') },
    ]);
  });
}
