import { spawn } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { hostPort } from '../../src/base/address.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { refOf } from '../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { succeeded } from '../support/cli.ts';
import { controlPlane, Hosted, PATIENCE, planeRef } from '../support/cluster.ts';
import { freePort } from '../support/free-port.ts';
import { startTraefik, TRAEFIK_CRDS } from '../support/traefik.ts';

const KUBECTL = `${process.env.RC_TOOLS}/bin/kubectl`;
const NAMESPACE = 'door-system';
const PLANE = planeRef('door');
const own = (apiVersion: string, kind: string) => ({ apiVersion, kind, namespace: NAMESPACE, name: 'door' });
const SERVICE = own('v1', 'Service');
const INGRESS = own('networking.k8s.io/v1', 'Ingress');
const TCP_ROUTE = own('traefik.io/v1alpha1', 'IngressRouteTCP');
const NODE = { IPv4: '10.99.0.1', IPv6: 'fd00:99::1' };
const BALANCER = { IPv4: '10.99.0.50', IPv6: 'fd00:99::50' };

let hosted: Hosted;
let stopTraefik: (() => Promise<unknown>) | undefined;
let [inside, hostname, port, notes] = ['', '', 0, 0];
/** What the test has put in the host. */
const made: any[] = [];

async function make(...objects: any[]) {
  made.push(...objects);
  for (const object of objects)
    await vi.waitFor(() => hosted.client.apply(object, { force: true }), PATIENCE);
}

/** In the cluster's DNS. One name serves every exposure, since another would restart the API server. */
async function pointHostnameAt(address: string) {
  const [name, addressType] = ['edge', 'IPv6'];
  const metadata = { namespace: 'default', name, labels: { 'kubernetes.io/service-name': name } };
  const endpoints = [{ addresses: [address], conditions: { ready: true } }];
  await make(
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { clusterIP: 'None' } },
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata,
      addressType,
      endpoints,
      ports: [{ port: 443 }],
    },
  );
  hostname = new URL(inside).hostname.replace(`door.${NAMESPACE}`, `${name}.default`);
}

function ingressClass(name: string, controller: string, isDefault = false) {
  const annotations = { 'ingressclass.kubernetes.io/is-default-class': String(isDefault) };
  const metadata = { name, annotations };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass', metadata, spec: { controller } };
}

function gateway(listener: object = {}) {
  const listeners = [{ name: 'tls', port, protocol: 'TLS', tls: { mode: 'Passthrough' }, ...listener }];
  return {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'Gateway',
    metadata: { namespace: 'default', name: 'edge' },
    spec: { gatewayClassName: 'traefik', listeners },
  };
}

const UNSET = { nodePort: null, ingressClassName: null, annotations: null };
const expose = (exposure: object) =>
  hosted.client.patch(PLANE, { spec: { exposure: { ...UNSET, ...exposure } } });

/** Ready, at this address, and with this warning or none. */
function until(url: string, warning?: { reason: string; says: string }) {
  return vi.waitFor(async () => {
    const plane = await hosted.get(PLANE);
    const { generation: observedGeneration } = plane.metadata;
    expect(conditionOf(plane, 'Ready')).toMatchObject({ status: 'True', observedGeneration });
    expect(conditionOf(plane, 'Unreachable')).toEqual(
      warning &&
        expect.objectContaining({ reason: warning.reason, message: expect.stringContaining(warning.says) }),
    );
    expect(plane.status.url).toBe(url);
  }, PATIENCE);
}

/** With the plane's own kubeconfig, and at its address unless another is given. */
async function useKubectl(server?: string) {
  const path = join(hosted.home.folder, 'door.conf');
  const { kubeconfig } = textOfSecret(await hosted.get(secretRef(NAMESPACE, 'admin-kubeconfig')));
  await writeFile(path, kubeconfig!);
  const flags = ['--kubeconfig', path, ...(server ? ['--server', `https://${server}`] : [])];
  const kubectl = async (...args: string[]) =>
    succeeded(await hosted.home.kubectl([...flags, '--request-timeout=10s', ...args]));
  // Proxies follow a new pod a moment after it is ready. Only the client certificate can give this group.
  const groups = () => kubectl('auth', 'whoami', '-o', 'jsonpath={.status.userInfo.groups}');
  await expect.poll(groups, PATIENCE).toContain('system:masters');
  expect(await kubectl('get', 'namespace/default', '-o', 'name')).toBe('namespace/default\n');

  const watch = spawn(KUBECTL, [...flags, 'get', 'namespaces', '--watch', '-o', 'name'], {
    env: hosted.home.env,
  });
  onTestFinished(() => void watch.kill());
  let seen = '';
  for (const stream of [watch.stdout, watch.stderr]) stream.on('data', (chunk) => (seen += chunk));
  await expect.poll(() => seen, PATIENCE).toContain('namespace/default');
  await kubectl('create', 'namespace', `note-${++notes}`);
  await expect.poll(() => seen, PATIENCE).toContain(`namespace/note-${notes}`);
  watch.kill();
}

/** An API server that is being replaced ends its watches. */
const untilOneApiServer = () =>
  expect
    .poll(async () => {
      const pods = await hosted.client.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: NAMESPACE });
      return pods.filter(({ metadata }) => metadata.name.startsWith('kube-apiserver')).length;
    }, PATIENCE)
    .toBe(1);

async function dial(...servers: (string | undefined)[]) {
  await untilOneApiServer();
  for (const server of servers.length > 0 ? servers : [undefined]) await useKubectl(server);
}

beforeAll(async () => {
  [hosted, port] = await Promise.all([Hosted.start(), freePort()]);
});

afterAll(async () => {
  await stopTraefik?.();
  await hosted.home.must(['delete', 'door', '--ignore-not-found', '--timeout', '200s']);
  for (const object of made.toReversed()) await hosted.client.delete(refOf(object));
  for (const crd of TRAEFIK_CRDS)
    await vi.waitFor(async () => expect(await hosted.get(refOf(crd))).toBeUndefined(), PATIENCE);
  await hosted.stop();
});

describe('kubectl comes in over both families', () => {
  it('by a ClusterIP', async () => {
    const exposure = { type: 'ClusterIP', ipFamilies: ['IPv4', 'IPv6'] };
    succeeded(await hosted.apply(controlPlane('door', { exposure })));
    inside = (await hosted.get(PLANE)).status.url;
    const { clusterIPs } = (await hosted.get(SERVICE)).spec;
    expect(clusterIPs).toEqual([expect.stringMatching(/^10\./), expect.stringMatching(/^fd00:/)]);
    await dial(...clusterIPs.map((host) => hostPort({ host, port: 443 })));
  });

  it('by a node port, with the first family changed', async () => {
    await expose({ type: 'NodePort', nodePort: 30_444, ipFamilies: ['IPv6', 'IPv4'] });
    await until(`https://[${NODE.IPv6}]:30444`);
    await dial(undefined, `${NODE.IPv4}:30444`);
  });

  it('by a load balancer with an address of each, or with a host name', async () => {
    await expose({ type: 'LoadBalancer', ipFamilies: ['IPv6', 'IPv4'] });
    await expect.poll(async () => (await hosted.get(SERVICE)).spec.type, PATIENCE).toBe('LoadBalancer');
    const provide = (...ingress: object[]) =>
      hosted.client.patch(SERVICE, { status: { loadBalancer: { ingress } } }, { subresource: 'status' });
    await provide({ ip: BALANCER.IPv4 }, { ip: BALANCER.IPv6 });
    await until(`https://[${BALANCER.IPv6}]`);
    await dial(undefined, BALANCER.IPv4);

    await provide();
    await hosted.untilReady(PLANE, { message: expect.stringContaining('no address from a load balancer') });
    await expose({ ipFamilies: ['IPv6'] });
    await expect.poll(async () => (await hosted.get(SERVICE)).spec.ipFamilies, PATIENCE).toEqual(['IPv6']);
    await pointHostnameAt((await hosted.get(SERVICE)).spec.clusterIP);
    await provide({ hostname });
    await until(`https://${hostname}`);
    await dial();
  });
});

const behind = (exposure: object) => expose({ hostname, port, ...exposure });
const outside = () => `https://${hostname}:${port}`;

describe('an Ingress', () => {
  it('names what the host lacks, and claims only the inside address', async () => {
    await pointHostnameAt(NODE.IPv6);
    await behind({ type: 'Ingress' });
    await until(inside, { reason: 'NoController', says: 'has no default IngressClass' });
    await make(ingressClass('traefik', 'traefik.io/ingress-controller', true));
    await until(inside, { reason: 'TlsTerminated', says: "Install the controller's CRDs" });
  });

  it('leads through Traefik as its chart sets it up', async () => {
    await make(...TRAEFIK_CRDS);
    stopTraefik = startTraefik(NODE.IPv4, port);
    await until(outside());
    await dial();
  });

  it('gets an address from Traefik, and still passes TLS through', async () => {
    await behind({ type: 'Ingress', ingressClassName: 'traefik' });
    const published = async () => (await hosted.get(INGRESS)).status.loadBalancer.ingress;
    await expect.poll(published, PATIENCE).toEqual([{ ip: NODE.IPv4 }]);
    await until(outside());
    await dial();
  });

  it('warns of a controller that answers with its own certificate', async () => {
    await make(ingressClass('other', 'example.com/other'));
    await behind({ type: 'Ingress', ingressClassName: 'other' });
    await until(inside, { reason: 'TlsTerminated', says: 'TRAEFIK DEFAULT CERT' });
    // Unchanged, since a new exposure has no warning until a dial has had an answer.
    const { exposure } = (await hosted.get(PLANE)).spec;
    const { code, stderr } = await hosted.apply(controlPlane('door', { exposure }));
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringMatching(/warning: .* does not lead to the plane/),
    });
    expect(await hosted.get(TCP_ROUTE)).toBeUndefined();
  });

  it("leads through Traefik's stand-in for ingress-nginx, in KubeFlex's form", async () => {
    await make(ingressClass('nginx', 'k8s.io/ingress-nginx'));
    await behind({ type: 'Ingress', ingressClassName: 'nginx' });
    await until(outside());
    await dial();
    expect((await hosted.get(INGRESS)).spec.rules[0].http.paths).toHaveLength(1);
  });
});

describe('a TLSRoute', () => {
  const route = { type: 'TLSRoute', gateway: { namespace: 'default', name: 'edge' } };
  const allowedRoutes = { namespaces: { from: 'All' } };

  it('names a Gateway that is missing, that has no controller, or that refuses it', async () => {
    await behind(route);
    await until(inside, { reason: 'NoController', says: 'Gateway default/edge does not exist' });
    await make(gateway());
    await until(inside, { reason: 'NoController', says: 'No controller has taken its TLSRoute' });
    await make({
      apiVersion: 'gateway.networking.k8s.io/v1',
      kind: 'GatewayClass',
      metadata: { name: 'traefik' },
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
    const { status } = await hosted.untilReady(PLANE, {
      status: 'False',
      message: expect.stringContaining(
        `Allow TLSRoutes of namespace ${NAMESPACE} in the listener's allowedRoutes`,
      ),
    });
    expect(status.url).toBeUndefined();
  });

  it('leads through the Gateway', async () => {
    await make(gateway({ allowedRoutes }));
    await until(outside());
    await dial();
    expect(await hosted.get(INGRESS)).toBeUndefined();
  });

  it("names the listener's port where 443 leads nowhere", async () => {
    await behind({ ...route, port: null });
    await until(inside, { reason: 'WrongPort', says: `Set spec.exposure.port to ${port}` });
  });
});
