import { expect, test } from 'vitest';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { checkUrl, problemsOf } from '../../../src/apis/karmada/permission.ts';
import { OPEN_POLICY } from '../../../src/apis/policy.ts';

const POLICY = {
  sharedStoreOverrides: false,
  hostPaths: ['/srv/karmada'],
  urls: ['https://a.test/crds', 'http://proxy.test:3128'],
  secretNamespaces: ['shared'],
};

const check = (spec, policy = POLICY) =>
  problemsOf({ ...KARMADA, metadata: { namespace: 'own', name: 'a' }, spec }, policy);
const etcd = (settings) => ({ components: { etcd: settings } });
const api = (settings) => ({ components: { etcd: {}, karmadaAPIServer: settings } });
const hostPath = (path) => etcd({ local: { volumeData: { hostPath: { path } } } });
const volume = (source) => api({ extraVolumes: [{ name: 'v', ...source }] });
const sidecar = (securityContext, ports?) => api({ sidecarContainers: [{ securityContext, ports }] });
const proxy = (proxyURL) => ({ crdTarball: { httpSource: { url: 'http://local', proxy: { proxyURL } } } });
const foreign = { namespace: 'other', name: 's' };
const APPARMOR = 'container.apparmor.security.beta.kubernetes.io/side';
const SECCOMP = 'container.seccomp.security.alpha.kubernetes.io/side';
const unconfined = (key) => ({ annotations: { [key]: 'unconfined' } });

const HOST_PATH = 'components.etcd.local.volumeData.hostPath.path';
const SIDECAR = 'components.karmadaAPIServer.sidecarContainers[0]';

test.for([
  ['hostCluster.secretRef.namespace', { hostCluster: { secretRef: foreign } }],
  ['customCertificate.apiServerCACert.namespace', { customCertificate: { apiServerCACert: foreign } }],
  ['components.etcd.external.secretRef.namespace', etcd({ external: { secretRef: foreign } })],
  ['hostCluster.apiEndpoint', { hostCluster: { apiEndpoint: 'https://b.test', secretRef: { name: 's' } } }],
  ['crdTarball.httpSource.proxy.proxyURL', proxy('http://proxy.test:8080')],
  [HOST_PATH, hostPath('/srv')],
  [HOST_PATH, hostPath('/srv/karmada-2')],
  [HOST_PATH, hostPath('/srv/karmada/../other')],
  ['components.karmadaAPIServer.extraVolumes[0].hostPath', volume({ hostPath: { path: '/srv' } })],
  ['components.karmadaAPIServer.extraVolumes[0].nfs', volume({ nfs: { path: '/srv/karmada' } })],
  [SIDECAR, sidecar({ privileged: true })],
  [SIDECAR, sidecar({ procMount: 'Unmasked' })],
  [SIDECAR, sidecar({ capabilities: { add: ['SYS_ADMIN'] } })],
  [SIDECAR, sidecar({ seccompProfile: { type: 'Unconfined' } })],
  [SIDECAR, sidecar({ appArmorProfile: { type: 'Unconfined' } })],
  [SIDECAR, sidecar({ seLinuxOptions: { type: 'spc_t' } })],
  [SIDECAR, sidecar({}, [{ hostPort: 80 }])],
  [SIDECAR, sidecar({ windowsOptions: { hostProcess: true } })],
  [SIDECAR, api({ sidecarContainers: [{ livenessProbe: { httpGet: { host: 'b.test' } } }] })],
  [SIDECAR, api({ sidecarContainers: [{ lifecycle: { preStop: { tcpSocket: { host: 'b.test' } } } }] })],
  [`components.karmadaAPIServer.annotations["${APPARMOR}"]`, api(unconfined(APPARMOR))],
  [`components.karmadaAPIServer.annotations["${SECCOMP}"]`, api(unconfined(SECCOMP))],
  [`components.etcd.local.annotations["${APPARMOR}"]`, etcd({ local: unconfined(APPARMOR) })],
  [
    `components.karmadaSearch.annotations["${APPARMOR}"]`,
    { components: { etcd: {}, karmadaSearch: unconfined(APPARMOR) } },
  ],
] as const)('spec.%s takes an allow-list in %j', ([path, spec]) => {
  expect(check(spec)).toEqual([expect.stringContaining(`spec.${path}: `)]);
  expect(check(spec)[0]).toContain('--allow-');
  expect(check(spec, OPEN_POLICY)).toEqual([]);
});

test.for([
  undefined,
  { hostCluster: { secretRef: { namespace: 'own', name: 's' } } },
  { hostCluster: { secretRef: { namespace: 'shared', name: 's' } } },
  hostPath('/srv/karmada'),
  hostPath('/srv/karmada/a'),
  volume({ secret: { secretName: 's' } }),
  volume({ hostPath: { path: '/srv/karmada/a' } }),
  sidecar({ capabilities: { add: ['NET_BIND_SERVICE'] } }, [{ containerPort: 80 }]),
  api({ annotations: { [APPARMOR]: 'localhost/mine', [SECCOMP]: 'runtime/default', note: 'unconfined' } }),
  api({ sidecarContainers: [{ livenessProbe: { httpGet: { port: 80 } } }] }),
  proxy('http://me:word@proxy.test:3128'),
  // None of these is used.
  proxy('socks5://other.test'),
  { hostCluster: { apiEndpoint: 'https://b.test' } },
  etcd({ local: { volumeData: { hostPath: { path: '/etc' }, volumeClaim: { spec: {} } } } }),
])('%j is allowed', (spec) => {
  expect(check(spec)).toEqual([]);
});

test.for([
  ['https://a.test/crds', true],
  ['https://A.test:443/crds/v1/crds.tar.gz?signature=1', true],
  ['https://a.test/crds/group%2Fproject', true],
  ['https://a.test/crds-old/a', false],
  ['https://a.test/crds/../a', false],
  ['https://a.test/crds/%2e%2e%2Fa', false],
  ['http://a.test/crds', false],
  ['https://a.test:8443/crds', false],
  ['https://a.test.b.test/crds', false],
  ['https://a.test@b.test/crds', false],
] as const)('%s is allowed: %s', ([url, allowed]) => {
  let refusal;
  try {
    checkUrl(POLICY, new URL(url));
  } catch (error) {
    refusal = error;
  }
  expect(refusal === undefined).toBe(allowed);
});

test('no policy allows more members than the operator can work out', () => {
  const members = (replicas) => check(etcd({ local: { replicas } }), OPEN_POLICY);
  expect(members(9)).toEqual([]);
  expect(members(2_000_000_000)).toEqual([expect.stringContaining('spec.components.etcd.local.replicas: ')]);
});
