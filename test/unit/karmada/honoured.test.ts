import { describe, expect, test } from 'vitest';
import { honoured } from '../../../src/apis/karmada/honoured.ts';
import { withUpstreamFiles } from '../../../src/apis/karmada/upstream-files.ts';
import { UPSTREAM_PODS } from '../../../src/apis/karmada/upstream-pods.ts';
import { skewProblem } from '../../../src/plane/kubernetes/versions.ts';
import { built } from './built.ts';

const components = (more: object) => ({ components: { etcd: {}, ...more } });
const local = (settings: object) => components({ etcd: { local: settings } });
const api = (settings: object) => components({ karmadaAPIServer: settings });
const resource = (spec: object, facts = {}): any => ({
  metadata: { namespace: 'test', name: 'a' },
  spec,
  status: { record: { facts } },
});
const podOf = (made, name: string) => made.workloads[`a-karmada-${name}`].template.spec;
const commandOf = (made, name: string) => podOf(made, name).containers[0].command;

const external = { endpoints: ['e.test:2379'], secretRef: { name: 'e' } };
const volumeClaim = { spec: {} };
const secretRef = { name: 'far' };

describe('a setting that cannot be honoured', () => {
  test.for([
    ['hostCluster.apiEndpoint', { hostCluster: { apiEndpoint: 'https://a.test' } }, { hostCluster: {} }],
    [
      'hostCluster.apiEndpoint',
      { hostCluster: { apiEndpoint: 'a.test:6443', secretRef } },
      { hostCluster: { secretRef } },
    ],
    [
      'hostCluster.networking.dnsDomain',
      { hostCluster: { networking: { dnsDomain: 'a b' } } },
      { hostCluster: {} },
    ],
    ['privateRegistry.registry', { privateRegistry: { registry: 'https://mirror.test' } }, {}],
    ['etcd.local', components({ etcd: { local: {}, external } }), components({ etcd: { external } })],
    ['etcd.local.replicas', local({ replicas: 0 }), local({ replicas: 3 })],
    ['peerCertSANs[0]', local({ peerCertSANs: ['1::2::3', '::1'] }), local({ peerCertSANs: ['::1'] })],
    [
      'volumeData.emptyDir',
      local({ volumeData: { emptyDir: {}, volumeClaim } }),
      local({ volumeData: { volumeClaim } }),
    ],
    ...[{ namespace: 'other' }, { name: 'a.b' }].map((metadata) => [
      `metadata.${Object.keys(metadata)[0]}`,
      local({ volumeData: { volumeClaim: { metadata } } }),
      local({ volumeData: { volumeClaim: { metadata: {} } } }),
    ]),
    ['loadBalancerClass', api({ loadBalancerClass: 'a' }), api({})],
    ['certSANs[1]', api({ certSANs: ['*.a.test', 'a.test:443'] }), api({ certSANs: ['*.a.test'] })],
    ['extraArgs["--v"]', api({ extraArgs: { '--v': '2', 'a=b': 'c' } }), api({ extraArgs: { 'a=b': 'c' } })],
    [
      'controllers[0]',
      components({ kubeControllerManager: { controllers: ['a,b', '-job'] } }),
      components({ kubeControllerManager: { controllers: ['-job'] } }),
    ],
  ] as [string, object, object][])('%s is left out and named', ([path, written, usable]) => {
    const { spec, unsupported } = honoured(resource(written, { 'etcd.members': '3' }));
    expect(spec).toEqual(usable);
    expect(unsupported).toEqual([expect.stringContaining(`${path} is ignored: `)]);
    expect(honoured(resource(usable))).toEqual({ spec: usable, unsupported: [] });
  });

  test('an empty text is an unset field, as it is to a Go client', () => {
    const spec = {
      privateRegistry: { registry: '' },
      hostCluster: { apiEndpoint: '', networking: { dnsDomain: '' } },
    };
    expect(honoured(resource(spec))).toEqual({ spec: { hostCluster: {} }, unsupported: [] });
  });

  test('a proxy of another kind is named, and not gone around', () => {
    const spec = {
      crdTarball: { httpSource: { url: 'http://local', proxy: { proxyURL: 'socks5://a.test' } } },
    };
    expect(honoured(resource(spec))).toEqual({ spec, unsupported: [expect.stringContaining('proxyURL')] });
  });

  test('changes nothing of what is built', async () => {
    const [plain, odd] = [
      await built(api({})),
      await built(api({ extraArgs: { '--v': '2' }, imagePullPolicy: '' })),
    ];
    expect(podOf(odd, 'apiserver')).toEqual(podOf(plain, 'apiserver'));
    expect([plain.notices, odd.notices]).toEqual([[], [expect.stringContaining('"--v"')]]);
  });
});

describe('a setting that works with karmada-operator', () => {
  test('an image by digest, an etcd address with no scheme, and a value that looks like one of our files', async () => {
    const digest = 'a'.repeat(64);
    const made = await built(
      components({
        etcd: { external },
        karmadaWebhook: {
          imageRepository: 'r.test/webhook@sha256',
          imageTag: digest,
          extraArgs: { a: 'file:b' },
        },
      }),
    );
    expect(podOf(made, 'webhook').containers[0].image).toBe(`r.test/webhook@sha256:${digest}`);
    expect(commandOf(made, 'webhook')).toContain('--a=file:b');
    expect(commandOf(made, 'apiserver')).toContain('--etcd-servers=e.test:2379');
  });

  test('an earlier patch of Kubernetes, and one that lacks a flag of ours', async () => {
    expect(skewProblem('1.26.9', '1.26.8')).toBeDefined();
    const facts = { 'kubernetes.version': '1.26.9', 'kubernetes.version.cleared': '1.26.8' };
    const command = commandOf(await built(api({ imageTag: 'v1.26.8' }), 'a', facts), 'apiserver');
    expect(command.join(' ')).not.toContain('shutdown-watch-termination');
  });

  test("a flag that names a file at karmada-operator's path gets that key", () => {
    const extraArgs = {
      'tls-sni-cert-key': '/etc/karmada/pki/karmada.crt,/etc/karmada/pki/karmada.key:a.test',
      'service-account-key-file': '/etc/karmada/pki/karmada.key',
      'etcd-cafile': '/etc/karmada/pki/etcd-client/etcd-ca.crt',
      'oidc-ca-file': '/etc/karmada/pki/oidc/ca.crt',
    };
    const karmadaScheduler = { extraArgs: { kubeconfig: '/etc/karmada/config/karmada.config' } };
    const from = (name: string, key: string) => ({ secretKeyRef: { name: `a-karmada-${name}`, key } });
    expect(
      withUpstreamFiles(resource(components({ karmadaAPIServer: { extraArgs }, karmadaScheduler }))),
    ).toEqual(
      components({
        karmadaAPIServer: {
          extraArgs: {
            ...extraArgs,
            'tls-sni-cert-key': 'file:pki.karmada.crt,file:pki.karmada.key:a.test',
            'service-account-key-file': 'file:pki.sa.key',
            'etcd-cafile': 'file:etcd-client.etcd-ca.crt',
          },
          files: {
            'pki.karmada.crt': from('cert', 'karmada.crt'),
            'pki.karmada.key': from('cert', 'karmada.key'),
            'pki.sa.key': from('cert', 'sa.key'),
            'etcd-client.etcd-ca.crt': from('etcd-cert', 'etcd-ca.crt'),
          },
        },
        karmadaScheduler: {
          extraArgs: { kubeconfig: 'file:config.karmada.config' },
          files: { 'config.karmada.config': from('scheduler-config', 'karmada.config') },
        },
      }),
    );
  });

  test('but not if the user mounts something there', () => {
    const spec = api({
      extraArgs: { 'oidc-ca-file': '/etc/karmada/pki/oidc.crt' },
      extraVolumeMounts: [{ name: 'mine', mountPath: '/etc/karmada/pki/oidc.crt', subPath: 'ca.crt' }],
    });
    expect(withUpstreamFiles(resource(spec))).toEqual(spec);
  });

  test("a sidecar that runs as root, and mounts karmada-operator's volume", async () => {
    const volumeMounts = [{ name: 'apiserver-cert', mountPath: '/pki' }];
    const sidecarContainers = [{ name: 'kms', securityContext: { runAsUser: 0 }, volumeMounts }];
    const { containers, volumes } = podOf(await built(api({ sidecarContainers })), 'apiserver');
    expect(containers[1].securityContext).toEqual({ runAsUser: 0, runAsNonRoot: false });
    expect(volumes.at(-1)).toEqual({ name: 'apiserver-cert', secret: { secretName: 'a-karmada-cert' } });
  });
});

describe("a new instance's pods", () => {
  const tolerations = [{ key: 'mine', operator: 'Exists' }];
  const spec = components({ karmadaSearch: {}, karmadaDescheduler: { tolerations } });
  const made = built(spec, 'a', UPSTREAM_PODS.entry(true));

  test.for([
    ['etcd', { client: 2379, server: 2380, metrics: 2381 }],
    ['apiserver', { http: 5443 }],
    ['aggregated-apiserver', { https: 443 }],
    ['search', { https: 443 }],
    ['metrics-adapter', { https: 443, metrics: 8080 }],
    ['webhook', { https: 8443, metrics: 8080, health: 8000 }],
    ['controller-manager', { health: 10357, metrics: 8080 }],
  ] as const)("%s has karmada-operator's ports", async ([name, expected]) => {
    const { containers, securityContext } = podOf(await made, name);
    const { ports, readinessProbe } = containers[0];
    expect(Object.fromEntries(ports.map((port) => [port.name, port.containerPort]))).toEqual(expected);
    expect(expected).toHaveProperty(readinessProbe.httpGet.port);
    expect(securityContext.sysctls?.[0].value).toBe(
      Object.values(expected).includes(443) ? '443' : undefined,
    );
  });

  test.for(['kube-controller-manager', 'controller-manager', 'scheduler', 'descheduler'])(
    'a lone %s elects a leader',
    async (name) => expect(commandOf(await made, name)).toContain('--leader-elect=true'),
  );

  test('tolerate master nodes, unless the spec has tolerations of its own', async () => {
    expect(podOf(await made, 'scheduler').tolerations).toMatchObject([
      { key: 'node-role.kubernetes.io/master' },
    ]);
    expect(podOf(await made, 'descheduler').tolerations).toEqual(tolerations);
  });
});
