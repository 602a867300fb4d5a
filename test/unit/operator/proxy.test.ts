import { expect, it } from 'vitest';
import { proxyFromEnv } from '../../../src/net/proxy.ts';
import { ClusterTarget } from '../../../src/engine/targets/cluster-target.ts';
import { OwnedObjects } from '../../../src/engine/targets/owned-objects.ts';
import { HOST, kubeconfigTarget, PLANE, Targets } from '../../../src/engine/targets/targets.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { noProxyInCluster, proxyForCluster } from '../../../src/operator/proxy.ts';

const PROXY = 'http://proxy.example.test:3128/';
const given = { HTTPS_PROXY: PROXY, no_proxy: '.corp.test', KUBERNETES_SERVICE_HOST: '192.0.2.1' };
const env = { ...given, NO_PROXY: noProxyInCluster(given, 'own.domain') };

it.each([
  ['charts.example.test', PROXY],
  ['198.51.100.7', PROXY],
  ['files.corp.test', undefined],
  ['192.0.2.1', undefined],
  ['10.43.0.9:9000', undefined],
  ['[fd00::9]', undefined],
  ['minio.backups.svc', undefined],
  ['minio.backups.svc.own.domain', undefined],
])('an operator in a pod reaches %s through %s', (host, proxy) => {
  expect(proxyFromEnv(env)(new URL(`https://${host}`))?.href).toBe(proxy);
  expect(proxyForCluster(`https://${host}`, env)).toBe(proxy);
});

it("takes the proxy to another cluster, and not to a Service's short name or to a plane", () => {
  const proxyFor = (server: string) => proxyForCluster(server, env);
  const owner = { id: 'id', wake: () => {} };
  const objects = new OwnedObjects(
    new KubeClient({ server: 'https://192.0.2.1', proxyFor }),
    AbortSignal.abort(),
  );
  const targets = new Targets(new ClusterTarget(HOST, objects, owner), owner);
  const other = kubeconfigTarget('ns', 'secret', 'key');
  const proxyOf = (name: typeof other, server: string) =>
    targets.connect(name, { server }).client.connection.proxyUrl;
  expect(proxyOf(other, 'https://api.example.test')).toBe(PROXY);
  expect(proxyOf(other, 'https://hub.hub-system')).toBeUndefined();
  expect(proxyOf(PLANE, 'https://api.example.test')).toBeUndefined();
  targets.close();
});
