import 'reflect-metadata';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { SubjectAlternativeNameExtension } from '@peculiar/x509';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { succeeded } from '../support/cli.ts';
import { Hosted } from '../support/cluster.ts';
import { Plane } from '../support/day-two/place.ts';
import { podPlace } from '../support/day-two/pods.ts';
import { eventually } from '../support/eventually.ts';
import { pemOf } from '../support/signing-request.ts';
import { deployWeb, expectNewPodsWork, podsIn } from '../support/worker-checks.ts';
import { bootWorkers, ON_THIS_MACHINE, TOOLS_IMAGE, type Worker } from '../support/workers.ts';

// The numbers of pitfalls are those of docs/workers.md.

const SLICE = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  namespace: 'default',
  name: 'kubernetes',
};
const inSystem = (apiVersion: string, kind: string, name: string) => ({
  apiVersion,
  kind,
  namespace: 'kube-system',
  name,
});

let hosted: Hosted;
let workers: Worker[];

beforeAll(async () => {
  [hosted, workers] = await Promise.all([Hosted.start(), bootWorkers(['north', 'south'])]);
});
afterAll(async () => {
  await Promise.all((workers ?? []).map((worker) => worker.down()));
  await hosted?.stop();
});

const leave = (worker: Worker) => worker.run('kubeadm reset -f');

describe('a plane behind a node port', () => {
  const network = { serviceCIDRs: ['10.112.0.0/24'], podCIDRs: ['10.245.0.0/16'], dnsDomain: 'yard.test' };
  const spec = { network, nodes: { workers: ON_THIS_MACHINE } };
  let plane: Plane;
  let client: KubeClient;

  const kubectl = (...args: string[]) => hosted.kubectl('--context=yard', ...args);
  const invite = async (...flags: string[]) => JSON.parse(await plane.must('token', '-o', 'json', ...flags));

  beforeAll(async () => {
    await hosted.home.must(['create', 'yard', '--workers']);
    plane = new Plane(podPlace(hosted), 'yard');
    client = await plane.client();
  });
  afterAll(() => plane.must('delete'));

  test('is Ready with no node, and has no token', async () => {
    await plane.until('AddonsReady', { status: 'False', reason: 'NoNodes' });
    expect(await plane.must('token', '--list', '-o', 'json')).toMatch(/^\[\]/);
    expect((await plane.status()).nodes).toEqual({ workers: 0, ready: 0, versions: {} });
  });

  test('takes other ranges while it has no node, and refuses bad ones by field', async () => {
    const overlapping = await plane.apply({ ...spec, network: { podCIDRs: ['10.96.0.0/16'] } });
    expect(overlapping).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('spec.network.podCIDRs[0]'),
    });
    succeeded(await plane.apply(spec));
    const addresses = () => kubectl('get', 'services', '-A', '-o', 'jsonpath={.items[*].spec.clusterIP}');
    await eventually(addresses).toBe('10.112.0.1 10.112.0.10');
  });

  test('writes few kubelet settings (pitfalls 1 and 2)', async () => {
    const { data } = await client.get<any>(inSystem('v1', 'ConfigMap', 'kubelet-config'));
    expect(parse(data.kubelet)).toEqual({
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      clusterDNS: ['10.112.0.10'],
      clusterDomain: 'yard.test',
      serverTLSBootstrap: true,
    });
  });

  test('lets no expired or revoked token join', async () => {
    const [expired, revoked] = [await invite('--ttl', '5s'), await invite()];
    expect(await plane.must('token', '--list')).toContain(revoked.id);
    await plane.must('token', '--revoke', revoked.id);
    await delay(Date.parse(expired.expires) - Date.now() + 100);
    expect(await plane.must('token', '--list', '-o', 'json')).toMatch(/^\[\]/);
    const refusals = [expired, revoked].map(async ({ command, server, token }, index) => {
      // Left alone, kubeadm would go on trying for five minutes.
      const attempt = workers[index].run(`timeout 4 ${command} -v=1`);
      await expect(attempt).rejects.toThrow(/JWS signature|Unauthorized|provide credentials/);
      const asToken = `kubectl --server https://${server} --insecure-skip-tls-verify --token ${token} get --raw /api`;
      await expect(workers[index].run(asToken)).rejects.toThrow('You must be logged in');
    });
    await Promise.all(refusals);
    expect(await kubectl('get', 'nodes,csr', '-o', 'name')).toBe('');
  });

  test('is joined by the printed command, and its pods find each other and the API (pitfall 3)', async () => {
    const command = await plane.must('token');
    await Promise.all(workers.map((worker) => worker.run(command)));
    const pods = await deployWeb(client, 2);
    expect(pods.map(({ spec: { nodeName } }): string => nodeName).sort()).toEqual(['north', 'south']);
    await expectNewPodsWork(client, workers);
    await plane.until('AddonsReady', { status: 'True' });
    expect((await plane.status()).nodes).toEqual({ workers: 2, ready: 2, versions: { '1.34.3': 2 } });
    expect(await plane.must('describe')).toMatch(/Nodes: +2 of 2 .*1\.34\.3/);
  });

  test('has logs and exec, from kubelets whose certificates it checks (pitfall 8)', async () => {
    for (const { metadata } of await podsIn(client, 'default', 'app=web')) {
      expect(await kubectl('logs', metadata.name)).toBe(metadata.name);
      expect(await kubectl('exec', metadata.name, '--', 'hostname')).toBe(metadata.name);
    }
    const [{ spec: apiServer }] = await hosted
      .pods('yard-system')
      .then((pods) => pods.filter((it) => it.metadata.name.startsWith('kube-apiserver')));
    expect(JSON.stringify(apiServer.containers)).toContain('--kubelet-certificate-authority=');
  });

  test("does not let a node read the Secret of another's pod", async () => {
    const metadata = { namespace: 'default', name: 'private' };
    await client.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { a: 'b' } });
    const containers = [
      {
        name: 'reader',
        image: TOOLS_IMAGE,
        command: ['true'],
        envFrom: [{ secretRef: { name: 'private' } }],
      },
    ];
    await client.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { nodeName: 'north', restartPolicy: 'Never', containers },
    });
    const asNode = (worker: Worker, line: string) =>
      worker.run(`kubectl --kubeconfig /etc/kubernetes/kubelet.conf ${line}`);
    await eventually(() => asNode(workers[0], 'get secret private -o name')).toBe('secret/private\n');
    await expect(asNode(workers[1], 'get secret private')).rejects.toThrow('Forbidden');
    await expect(asNode(workers[1], 'get secrets -A')).rejects.toThrow('Forbidden');
  });

  test('gives a node no serving certificate for another name', async () => {
    const [north, south] = workers;
    const ask = async (name: string, user: string, names: object[]) => {
      const pem = await pemOf(`CN=system:node:${user}, O=system:nodes`, [
        new SubjectAlternativeNameExtension(names as never),
      ]);
      const request = {
        apiVersion: 'certificates.k8s.io/v1',
        kind: 'CertificateSigningRequest',
        metadata: { name },
        spec: {
          request: btoa(pem),
          signerName: 'kubernetes.io/kubelet-serving',
          usages: ['digital signature', 'server auth'],
        },
      };
      await south.run(
        `kubectl --kubeconfig /etc/kubernetes/kubelet.conf create -f - <<<'${JSON.stringify(request)}'`,
      );
    };
    const decision = (name: string) =>
      kubectl('get', 'csr', name, '-o', 'jsonpath={.status.conditions[*].type}');
    const refusal = async () =>
      conditionOf({ status: await plane.status() } as never, 'NodeCertificateRefused')?.message ?? '';

    await ask('name', 'south', [{ type: 'dns', value: 'north' }]);
    await ask('address', 'south', [{ type: 'ip', value: north.address }]);
    await ask('own', 'south', [{ type: 'ip', value: south.address }]);
    await eventually(() => decision('own')).toBe('Approved');
    await eventually(refusal).toContain('north is not an address of that Node');
    expect(await refusal()).toContain(`${north.address} is not an address of that Node`);
    expect(await Promise.all(['name', 'address'].map(decision))).toEqual(['', '']);
    await kubectl('certificate', 'deny', 'name', 'address');
    await eventually(refusal).toBe('');
  });

  test('refuses other ranges once it has nodes', async () => {
    const outcome = await plane.apply({ ...spec, network: { ...network, podCIDRs: ['10.246.0.0/16'] } });
    expect(outcome).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('spec.network.podCIDRs: cannot change'),
    });
  });

  test('has a clone with none of its nodes, which go on with the original', async () => {
    await plane.must('clone', 'copy');
    const copy = await hosted.home.clientOf('copy');
    expect(await copy.list({ apiVersion: 'v1', kind: 'Node' })).toEqual([]);
    expect(
      await copy.get({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'default', name: 'web' }),
    ).toBeDefined();
    expect((await copy.get<any>(SLICE)).ports).not.toEqual((await client.get<any>(SLICE)).ports);
    expect(await hosted.home.must(['token', 'copy', '--list', '-o', 'json'])).toMatch(/^\[\]/);
    await hosted.home.must(['delete', 'copy']);
    await expectNewPodsWork(client, workers);
  });

  test("removes an add-on that is turned off, and never a user's own (pitfall 10)", async () => {
    const DNS = inSystem('apps/v1', 'Deployment', 'coredns');
    const withDns = (enabled: boolean) =>
      plane.apply({ ...spec, nodes: { workers: { ...ON_THIS_MACHINE, coreDNS: { enabled } } } });
    succeeded(await withDns(false));
    await eventually(() => client.get(DNS)).toBeUndefined();
    await kubectl('create', 'deployment', 'coredns', '-n', 'kube-system', '--image=mine', '--replicas=0');
    const mine = await client.get<any>(DNS);

    succeeded(await withDns(true));
    await plane.until('AddonsReady', { status: 'False', reason: 'NotOurs' });
    succeeded(await withDns(false));
    await plane.until('AddonsReady', { status: 'True' });
    expect(await client.get(DNS)).toMatchObject({ metadata: { uid: mine.metadata.uid }, spec: mine.spec });

    // Nor one that the user has taken over.
    await kubectl('label', 'daemonset', 'kube-proxy', '-n', 'kube-system', 'planeyard.dev/addon-');
    await plane.until('AddonsReady', { reason: 'NotOurs' });
    const off = { enabled: false };
    succeeded(await plane.apply({ ...spec, nodes: { workers: { kubeProxy: off, coreDNS: off } } }));
    await eventually(() => client.get(inSystem('v1', 'ConfigMap', 'kube-proxy'))).toBeUndefined();
    expect(await client.get(inSystem('apps/v1', 'DaemonSet', 'kube-proxy'))).toBeDefined();
  });
});

describe('a plane behind a load balancer that has only a host name (pitfalls 4 and 5)', () => {
  const [PORT, FIRST, SECOND] = [443, '10.99.0.60', '10.99.0.61'];
  const hostname = `balancer.default.svc.${process.env.RC_DOMAIN}`;
  const service = { apiVersion: 'v1', kind: 'Service', namespace: 'far-system', name: 'far' };
  const balancers = new Map<string, { server: Server; sockets: Socket[] }>();

  /** A stand-in for a cloud's, which is found in the host's DNS and in the worker's hosts file. */
  async function balanceAt(address: string, worker: Worker) {
    const { nodePort } = (await hosted.get(service)).spec.ports[0];
    execFileSync('ip', ['address', 'replace', address, 'dev', 'lo']);
    const sockets: Socket[] = [];
    const server = createServer((socket) => {
      sockets.push(socket);
      pipeline(socket, connect(nodePort, '10.99.0.1'), socket, () => {});
    }).listen(PORT, address);
    await once(server, 'listening');
    balancers.set(address, { server, sockets });
    const metadata = {
      namespace: 'default',
      name: 'balancer',
      labels: { 'kubernetes.io/service-name': 'balancer' },
    };
    await hosted.client.apply({ apiVersion: 'v1', kind: 'Service', metadata, spec: { clusterIP: 'None' } });
    const endpoints = [{ addresses: [address], conditions: { ready: true } }];
    await hosted.client.apply({
      ...SLICE,
      namespace: undefined,
      name: undefined,
      metadata,
      addressType: 'IPv4',
      endpoints,
      ports: [{ port: PORT }],
    });
    // In place, since kube-proxy's pod has a copy that is mounted.
    await worker.run(`for file in /etc/hosts /var/lib/kubelet/pods/*/etc-hosts; do [ ! -e $file ] ||
      { kept=$(grep -v ${hostname} $file); printf '%s\\n${address} ${hostname}\\n' "$kept" >$file; }; done`);
  }

  function stopBalancer(address: string) {
    const { server, sockets = [] } = balancers.get(address) ?? {};
    server?.close();
    for (const socket of sockets) socket.destroy();
  }

  afterAll(async () => {
    [FIRST, SECOND].forEach(stopBalancer);
    await hosted.kubectl('delete', 'service,endpointslice', 'balancer', '--ignore-not-found');
  });

  test('is reached by pods, also when its address changes', async () => {
    const [worker] = workers;
    await leave(worker);
    const plane = new Plane(podPlace(hosted), 'far');
    const applied = plane.apply({ exposure: { type: 'LoadBalancer' }, nodes: { workers: ON_THIS_MACHINE } });
    await eventually(() => hosted.get(service)).toBeDefined();
    await balanceAt(FIRST, worker);
    await hosted.client.patch(
      service,
      { status: { loadBalancer: { ingress: [{ hostname }] } } },
      { subresource: 'status' },
    );
    succeeded(await applied);
    await plane.must('ctx');
    const client = await plane.client();
    const command = await plane.must('token');
    expect(command).toContain(`kubeadm join ${hostname}:${PORT} `);
    await worker.run(command);
    await deployWeb(client, 1);
    await expectNewPodsWork(client, [worker]);

    await balanceAt(SECOND, worker);
    await eventually(() => client.get(SLICE)).toMatchObject({
      endpoints: [{ addresses: [SECOND] }],
      ports: [{ port: PORT }],
    });
    stopBalancer(FIRST);
    await expectNewPodsWork(await plane.client(), [worker]);
    await plane.must('delete');
  });
});

test('a local plane opens its API server alone, on the one address that it is told', async () => {
  const [, worker] = workers;
  await leave(worker);
  // Nothing can be downloaded inside the cluster.
  const env = { PLANEYARD_HOST: 'planeyard-local', PLANEYARD_BIN_DIR: `${process.env.RC_TOOLS}/bin` };
  const planeyard = (...args: string[]) => hosted.home.must(args, { env });
  await planeyard('create', 'laptop', '--workers', '--listen', '10.99.0.1');
  const patch = JSON.stringify({ spec: { nodes: { workers: ON_THIS_MACHINE } } });
  await hosted.kubectl(
    '--context=planeyard-local',
    'patch',
    'controlplane',
    'laptop',
    '--type=merge',
    '-p',
    patch,
  );
  await worker.run(await planeyard('token', 'laptop'));
  const client = await hosted.home.clientOf('laptop');
  await deployWeb(client, 1);
  await expectNewPodsWork(client, [worker]);

  const names = new Map((await hosted.home.processes()).map(({ pid, name }) => [pid, name]));
  const open = execFileSync('ss', ['-Hltnp'], { encoding: 'utf8' })
    .split('\n')
    .map((line) => /(\S+):\d+ .*pid=(\d+)/.exec(line) ?? [])
    .filter(([, address, pid]) => names.has(Number(pid)) && address !== '127.0.0.1');
  expect(open.map(([, address, pid]) => `${names.get(Number(pid))} ${address}`)).toEqual([
    'kube-apiserver 10.99.0.1',
  ]);
  await planeyard('delete', 'laptop');
});
