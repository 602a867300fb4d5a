import { X509Certificate } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { succeeded } from '../support/cli.ts';
import {
  auditSince,
  controlPlane,
  Hosted,
  PATIENCE,
  planeRef,
  untilNamespacesRest,
} from '../support/cluster.ts';
import { admitCriticalPods, DOMAIN } from '../support/conditions.ts';
import { storedKind } from '../support/traefik.ts';

const NAMESPACE = 'web-system';
const SERVICE = { apiVersion: 'v1', kind: 'Service', namespace: NAMESPACE, name: 'web' };
const INGRESS = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', namespace: NAMESPACE, name: 'web' };
const TLS_ROUTE = {
  apiVersion: 'gateway.networking.k8s.io/v1alpha2',
  kind: 'TLSRoute',
  namespace: NAMESPACE,
  name: 'web',
};
const ROUTE = { apiVersion: 'route.openshift.io/v1', kind: 'Route', namespace: NAMESPACE, name: 'web' };

let hosted: Hosted;
let before: string[];

async function change(spec: object, ...flags: string[]) {
  succeeded(await hosted.apply(controlPlane('web', spec), ...flags));
  return hosted.get(planeRef('web'));
}

async function secret(name: string) {
  return textOfSecret(await hosted.get(secretRef(NAMESPACE, name)));
}

async function servingNames() {
  return new X509Certificate((await secret('k8s-certs'))['apiserver.crt']!).subjectAltName;
}

/** With the kubeconfig exactly as the Secret has it, and so with full TLS checks. */
async function readThroughSecret(key = 'kubeconfig') {
  const path = join(hosted.home.folder, 'from-secret');
  await writeFile(path, (await secret('admin-kubeconfig'))[key]!);
  const read = async () =>
    succeeded(
      await hosted.home.kubectl([
        '--kubeconfig',
        path,
        'get',
        'configmap/marker',
        '-o',
        'jsonpath={.data.a}',
      ]),
    );
  // kube-proxy takes a moment to follow a Service.
  return vi.waitFor(read, PATIENCE);
}

async function podIds() {
  return Object.fromEntries(
    (await hosted.pods(NAMESPACE)).map(({ metadata }) => [metadata.labels.app, metadata.uid]),
  );
}

describe('a plane on pods', () => {
  beforeAll(async () => {
    hosted = await Hosted.start();
    await untilNamespacesRest(hosted.client);
    before = await hosted.census();
  });
  afterAll(() => hosted?.stop());

  it('is reached through a node port by default', async () => {
    await hosted.home.must(['create', 'web']);
    await hosted.kubectl('--context', 'web', 'create', 'configmap', 'marker', '--from-literal=a=kept');
    const [{ status }, service] = await Promise.all([hosted.get(planeRef('web')), hosted.get(SERVICE)]);
    expect(status.url).toBe(`https://10.99.0.1:${service.spec.ports[0].nodePort}`);
    expect(status.apiServerService).toEqual({ name: 'web' });
    expect(status.versions.kubernetes).toBe('1.34.3');
    expect(await readThroughSecret()).toBe('kept');
    expect(await readThroughSecret('kubeconfig-incluster')).toBe('kept');
    expect(await hosted.home.must(['logs', 'web', 'etcd'])).toContain(status.versions.etcd);
    expect(await hosted.home.must(['describe', 'web', '--verbose'])).toMatch(
      /^ {2}kube-apiserver \(kube-apiserver-[-\w]+\), with FILES=\/etc\/planeyard$.*--secure-port=9444/ms,
    );
  });

  it('runs pods that meet the restricted profile and mount only their own keys', async () => {
    const label = 'pod-security.kubernetes.io/enforce=restricted';
    const trial = await hosted.home.kubectl([
      '--context',
      hosted.context,
      'label',
      '--dry-run=server',
      '--overwrite',
      'namespace',
      NAMESPACE,
      label,
    ]);
    expect(trial).toMatchObject({ code: 0, stderr: '' });
    const keys = Object.fromEntries(
      (await hosted.pods(NAMESPACE)).map(({ metadata, spec }) => [
        metadata.labels.app,
        spec.volumes
          .flatMap(({ projected }: any) => projected?.sources ?? [])
          .flatMap(({ secret: { items } }: any) => items.map(({ key }: any) => key))
          .filter((key: string) => key.endsWith('.key'))
          .sort(),
      ]),
    );
    expect(keys).toEqual({
      etcd: ['etcd-peer.key', 'etcd-server.key'],
      'kube-apiserver': [
        'apiserver-kubelet-client.key',
        'apiserver.key',
        'etcd-client.key',
        'front-proxy-client.key',
        'sa.key',
      ],
      'kube-controller-manager': ['ca.key', 'sa.key', 'serving.key'],
    });
  });

  it('writes nothing but the lease in 30 quiet seconds, which hold a restart of the operator', async () => {
    await hosted.stopOperator();
    await hosted.startOperator();
    const since = new Date();
    await delay(37_000);
    const ours = (await auditSince(since)).filter(({ userAgent }) => userAgent?.startsWith('planeyard'));
    expect(ours.map(({ requestURI }) => requestURI).join()).toContain('/leases');
    const writes = ours.filter(
      ({ verb, objectRef }) => !['get', 'list', 'watch'].includes(verb) && objectRef?.resource !== 'leases',
    );
    expect(writes.map(({ verb, requestURI }) => `${verb} ${requestURI}`)).toEqual([]);
  });

  it("gives its Deployments KubeFlex's labels", async () => {
    const selector = 'tier=control-plane,component in (kube-apiserver,kube-controller-manager)';
    const found = await hosted.kubectl('-n', NAMESPACE, 'get', 'deployments', '-l', selector, '-o', 'name');
    expect(found.split('\n')).toHaveLength(2);
  });

  it('brings back a deleted Deployment, Service and kubeconfig Secret, at the same address', async () => {
    const { url } = (await hosted.get(planeRef('web'))).status;
    const objects = ['deployment/kube-controller-manager', 'service/web', 'secret/admin-kubeconfig'];
    // It may be Ready again before kubectl exits.
    await Promise.all([
      hosted.untilReady(planeRef('web'), { status: 'False' }),
      hosted.kubectl('-n', NAMESPACE, 'delete', ...objects),
    ]);
    expect((await hosted.untilReady(planeRef('web'), { status: 'True' })).status.url).toBe(url);
    expect((await hosted.kubectl('-n', NAMESPACE, 'get', '-o', 'name', ...objects)).split('\n')).toHaveLength(
      3,
    );
    expect(await readThroughSecret()).toBe('kept');
  });

  it('gives a component its pod settings, and rolls no other', async () => {
    await admitCriticalPods(hosted.client, NAMESPACE);
    const others = await podIds();
    const settings = {
      resources: { requests: { cpu: '1000m', memory: '32Mi' } },
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      tolerations: [{ key: 'planes', operator: 'Exists' }],
      affinity: {
        podAntiAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 1, podAffinityTerm: { topologyKey: 'zone' } },
          ],
        },
      },
      topologySpreadConstraints: [{ topologyKey: 'zone', maxSkew: 2, whenUnsatisfiable: 'ScheduleAnyway' }],
      priorityClassName: 'system-cluster-critical',
      imagePullSecrets: [{ name: 'registry' }],
    };
    await change({
      components: {
        controllerManager: {
          ...settings,
          labels: { team: 'a' },
          annotations: { note: 'b' },
          extraArgs: { v: '1' },
        },
      },
    });
    const [pod] = await hosted.pods(NAMESPACE, 'team=a');
    const { resources: _, tolerations, ...onPod } = settings;
    expect(pod.spec).toMatchObject({ ...onPod, tolerations: expect.arrayContaining(tolerations) });
    expect(pod.spec.containers[0]).toMatchObject({
      resources: { requests: { cpu: '1' } },
      command: expect.arrayContaining(['--v=1']),
    });
    expect(pod.metadata.annotations.note).toBe('b');
    expect(await podIds()).toEqual({ ...others, 'kube-controller-manager': pod.metadata.uid });
  });

  it('waits for a load balancer, and follows its address', async () => {
    await change(
      {
        exposure: {
          type: 'LoadBalancer',
          loadBalancerClass: 'example.com/vip',
          annotations: { pool: 'inner' },
        },
      },
      '--no-wait',
    );
    await hosted.untilReady(planeRef('web'), {
      status: 'False',
      message: expect.stringContaining('no address from a load balancer'),
    });
    expect(await hosted.get(SERVICE)).toMatchObject({
      metadata: { annotations: { pool: 'inner' } },
      spec: { loadBalancerClass: 'example.com/vip' },
    });
    const provide = async (ip: string, url: string, ipMode = 'VIP') => {
      await hosted.client.patch(
        SERVICE,
        { status: { loadBalancer: { ingress: [{ ip, ipMode }] } } },
        { subresource: 'status' },
      );
      await expect.poll(async () => (await hosted.get(planeRef('web'))).status.url, PATIENCE).toBe(url);
      await hosted.untilReady(planeRef('web'), { status: 'True' });
    };
    await provide('10.99.0.50', 'https://10.99.0.50');
    expect(await readThroughSecret()).toBe('kept');
    await provide('fd00::50', 'https://[fd00::50]', 'Proxy');
    expect(await servingNames()).toContain('IP Address:FD00:0:0:0:0:0:0:50');
    expect(await servingNames()).not.toContain('10.99.0.50');
  });

  it('forwards a port where the address cannot be reached from the CLI', async () => {
    // kube-proxy leaves an address of the mode Proxy to the load balancer, and there is none.
    const { stderr } = await hosted.home.run(['ctx', 'web']);
    expect(stderr).toContain('forwarded');
    expect(
      await hosted.kubectl('--context', 'web', 'get', 'configmap/marker', '-o', 'jsonpath={.data.a}'),
    ).toBe('kept');
    expect(await hosted.home.must(['kubeconfig', 'web'])).toMatch(/server: https:\/\/127\.0\.0\.1:\d+/);
  });

  it('changes to ClusterIP', async () => {
    const { status } = await change({ exposure: { type: 'ClusterIP' } });
    expect(status.url).toBe(`https://web.web-system.svc.${DOMAIN}`);
    expect((await hosted.get(SERVICE)).spec.type).toBe('ClusterIP');
    expect(await readThroughSecret()).toBe('kept');
  });

  it('changes between Ingress, TLSRoute and Route, and removes the one before', async () => {
    const hostname = 'web.example.test';
    for (const name of ['haproxy', 'nginx']) {
      const spec = { controller: `example.com/${name}` };
      await hosted.client.create({
        apiVersion: INGRESS.apiVersion,
        kind: 'IngressClass',
        metadata: { name },
        spec,
      });
    }
    const { status } = await change({
      exposure: { type: 'Ingress', ingressClassName: 'haproxy', hostname, port: 8443 },
    });
    expect(status.url).toBe('https://web.example.test:8443');
    expect(await servingNames()).toContain(`DNS:${hostname}`);
    expect((await secret('admin-kubeconfig')).kubeconfig).toContain(status.url);
    expect(await hosted.get(INGRESS)).toMatchObject({
      metadata: { annotations: { 'haproxy.org/ssl-passthrough': 'true' } },
      spec: { ingressClassName: 'haproxy', rules: [{ host: hostname }] },
    });

    const gateway = { name: 'edge', namespace: 'gateways' };
    const refused = await hosted.apply(
      controlPlane('web', { exposure: { type: 'TLSRoute', hostname, gateway } }),
    );
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('the host has no TLSRoute API'),
    });
    succeeded(
      await hosted.apply({
        apiVersion: 'v1',
        kind: 'List',
        items: [storedKind(TLS_ROUTE), storedKind(ROUTE)],
      }),
    );
    await change({ exposure: { type: 'TLSRoute', hostname, gateway, port: 8443 } });
    expect((await hosted.get(TLS_ROUTE)).spec).toEqual({
      parentRefs: [gateway],
      hostnames: [hostname],
      rules: [{ backendRefs: [{ name: 'web', port: 443 }] }],
    });
    expect(await hosted.get(INGRESS)).toBeUndefined();

    await change({ exposure: { type: 'Route' } }, '--no-wait');
    await hosted.untilReady(planeRef('web'), {
      status: 'False',
      message: expect.stringContaining('has no host name yet'),
    });
    await hosted.client.patch(ROUTE, { spec: { host: hostname } });
    expect((await hosted.untilReady(planeRef('web'), { status: 'True' })).status.url).toBe(
      'https://web.example.test',
    );
    expect((await hosted.get(ROUTE)).spec.tls).toEqual({ termination: 'passthrough' });
    expect(await hosted.get(TLS_ROUTE)).toBeUndefined();
  });

  it("gives KubeFlex's Ingress where kubeflex-config exists, and a fixed node port when asked", async () => {
    await hosted.kubectl('create', 'namespace', 'kubeflex-system');
    await hosted.kubectl(
      '-n',
      'kubeflex-system',
      'create',
      'configmap',
      'kubeflex-config',
      '--from-literal=domain=example.test',
      '--from-literal=externalPort=9443',
    );
    expect((await change({})).status.url).toBe('https://web.example.test:9443');
    expect(await hosted.get(INGRESS)).toMatchObject({
      metadata: { annotations: { 'nginx.ingress.kubernetes.io/ssl-passthrough': 'true' } },
      spec: { ingressClassName: 'nginx' },
    });
    expect((await change({ exposure: { type: 'NodePort', nodePort: 30443 } })).status.url).toBe(
      'https://10.99.0.1:30443',
    );
    expect(await readThroughSecret()).toBe('kept');
    await hosted.kubectl(
      'delete',
      'namespace/kubeflex-system',
      'ingressclass/haproxy',
      'ingressclass/nginx',
      'crd/tlsroutes.gateway.networking.k8s.io',
      'crd/routes.route.openshift.io',
    );
  });

  it('leaves the host as it was when it is deleted', async () => {
    await hosted.home.must(['delete', 'web']);
    expect(await hosted.census()).toEqual(before);
    expect(await hosted.kubectl('config', 'get-contexts', '-o', 'name')).toBe(hosted.context);
  });
});
