import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { kubeflex } from '../../src/apis/control-plane/group.ts';
import { planeyard } from '../../src/apis/data-store/group.ts';
import { withRegistry } from '../../src/artifacts/image-reference.ts';
import { readSettings } from '../../src/base/settings.ts';
import { parseYamlDocuments } from '../../src/base/yaml.ts';
import { Call } from '../../src/use-cases/call.ts';
import { provePull } from '../../src/use-cases/proofs/pull.ts';
import { KubeconfigEditor } from '../../src/use-cases/kubeconfig/editor.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { holds } from '../../src/kube/conditions.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../src/operator/install/install.ts';
import { POD_LABELS } from '../../src/operator/install/objects.ts';
import { OLDEST_HOST } from '../../src/operator/host-version.ts';
import { isServedByUs } from '../../src/operator/crds.ts';
import { leaseRef, namespaceRef, WEBHOOK_CONFIGURATION } from '../../src/operator/names.ts';
import { CATALOG } from '../../src/apis/catalog.ts';
import { ROOT } from '../support/bundle.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import {
  ADMIN_KUBECONFIG,
  auditSince,
  controlPlane,
  PATIENCE,
  planeRef,
  untilNamespacesRest,
} from '../support/cluster.ts';
import { untilIdle } from '../support/idle.ts';
import { withoutInjected } from '../support/conditions.ts';
import { tagImage } from '../support/containerd.ts';
import { makeOperatorImage } from '../support/images.ts';
import { admits } from '../support/network-policies.ts';
import { CLOSED_REGISTRY } from '../support/programs.ts';

const IMAGE = 'localhost/planeyard:test';
const CHART = join(ROOT, 'deploy/chart');
const NETWORK_POLICY = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
const NAMESPACE = 'planeyard-system';
const PLAIN_IMAGES = kubeflex.images(controlPlane('plain'));

let home: Home;
let client: KubeClient;
let context: string;

const run = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { maxBuffer: 2 ** 26 })).stdout;
const kubectl = async (...args: string[]) =>
  succeeded(await home.kubectl(['--context', context, ...args])).trim();
const get = (ref: Parameters<KubeClient['get']>[0]): Promise<any> => client.get(ref);
const hostingContext = () => new KubeconfigEditor([home.kubeconfig]).hostingContext();

/** A replaced pod is listed for a moment after it has ended. */
async function operatorPods() {
  const pods: any[] = await client.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: NAMESPACE });
  return pods.filter(
    ({ metadata, status }) => !(metadata.deletionTimestamp && ['Failed', 'Succeeded'].includes(status.phase)),
  );
}

/** The cluster-scoped objects that an install can leave. What it puts in namespaces goes with those. */
const census = () =>
  kubectl('get', 'ns,crd,clusterroles,clusterrolebindings,validatingwebhookconfigurations', '-o', 'name');

async function refusedToOperator(since: Date) {
  const entries: any[] = await auditSince(since);
  const own = entries.filter(({ user }) => /^system:serviceaccount:.*:planeyard$/.test(user.username));
  expect(own.length).toBeGreaterThan(0);
  return own
    .filter(({ responseStatus }) => responseStatus?.code === 403)
    .map(({ verb, requestURI }) => `${verb} ${requestURI}`);
}

async function expectAdmissionWebhook() {
  const spec = { backend: 'shared', components: { apiServer: { image: 'example.test/own:1' } } };
  await expect
    .poll(() => client.create(controlPlane('probe', spec), { dryRun: true }).catch(String), PATIENCE)
    .toMatch(/denied the request.*spec.components.apiServer.image/);
}

/** The chart's objects, by kind. */
async function render(values: object): Promise<Record<string, any>> {
  const file = join(home.folder, 'values.json');
  await writeFile(file, JSON.stringify(values));
  const objects: any[] = parseYamlDocuments(await run('helm', 'template', CHART, '-f', file));
  return Object.fromEntries(objects.map((object) => [object.kind, object]));
}

async function peerOf(namespace: string, labelSelector: string) {
  const [pod]: any[] = await client.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace, labelSelector });
  const { labels: namespaceLabels } = (await get(namespaceRef(namespace))).metadata;
  return {
    namespace,
    namespaceLabels,
    labels: pod.metadata.labels,
    port: withoutInjected(pod).spec.containers[0].ports[0].containerPort,
  };
}

beforeAll(async () => {
  context = (await loadKubeconfig([ADMIN_KUBECONFIG]))['current-context']!;
  home = await makeHome({ PLANEYARD_REGISTRY: undefined });
  await copyFile(ADMIN_KUBECONFIG, home.kubeconfig);
  client = await home.clientOf(context);
  await makeOperatorImage(IMAGE, home.folder);
  // The closed registry stands for a mirror that has only the images of a plain plane.
  for (const image of PLAIN_IMAGES) await tagImage(image, withRegistry(image, CLOSED_REGISTRY));
  // Other test files leave what their operator made.
  await home.must(['uninstall']);
  await untilNamespacesRest(client);
});
afterAll(() => home?.dispose());

describe('planeyard init', () => {
  let before: string;
  let began: Date;
  beforeAll(async () => {
    before = await census();
    began = new Date();
  });

  it('names an image that cannot be pulled, and records no host', async () => {
    const { code, stderr } = await home.run([
      'init',
      '--image',
      '127.0.0.1:1/missing:1',
      '--allow-urls',
      '*',
      '--registry',
      CLOSED_REGISTRY,
      '--webhook-port',
      '9443',
    ]);
    expect(stderr).toContain('image 127.0.0.1:1/missing:1 cannot be pulled');
    expect(code).toBe(1);
    expect(await hostingContext()).toBeUndefined();
  });

  it('keeps the webhook port, as the chart does, and names the firewall that blocks it', async () => {
    const { code, stderr } = await home.run(['init', '--image', IMAGE]);
    expect(stderr).toMatch(/^error: webhook: .*\n.*port 9443 .*firewall.*--webhook-port 10250/m);
    expect(code).toBe(1);
    expect(await hostingContext()).toBeUndefined();
    const rendered = await run(
      'helm',
      'template',
      CHART,
      '-n',
      NAMESPACE,
      '--dry-run=server',
      '--take-ownership',
    );
    expect(rendered).toContain('containerPort: 9443');
    expect(rendered).not.toContain('WEBHOOK_ADDRESS');
  });

  it('gives an operator that meets restricted, keeping the earlier settings, and proves it', async () => {
    const outcome = await home.run([
      'init',
      '--webhook-port',
      '10250',
      '--replicas',
      '2',
      '--controllers',
      'all',
    ]);
    succeeded(outcome);
    expect(outcome.stderr.match(/^(ok|warning): \w+/gm)).toEqual([
      'ok: version',
      'ok: webhook',
      'ok: storage',
      'warning: images',
    ]);
    expect(outcome.stderr).not.toMatch(/^ {2}127.0.0.1:1\/(etcd|kube)/m);
    expect(await hostingContext()).toBe(context);
    expect(await kubectl('get', 'ns', NAMESPACE, '--show-labels')).toContain('enforce=restricted');
    const pods = await operatorPods();
    expect(pods.map((pod) => holds(pod, 'Ready'))).toEqual([true, true]);
    expect(withoutInjected(pods[0]).spec.containers[0].env).toContainEqual({
      name: 'PLANEYARD_ALLOW_URLS',
      value: '*',
    });
    expect(await kubectl('get', 'pdb', '-n', NAMESPACE, '-o', 'jsonpath={..spec.maxUnavailable}')).toBe('1');
    await expectAdmissionWebhook();
  });

  it("converts Azure's versions through its Service, and with no credentials says so", async () => {
    const example = join(ROOT, 'examples/azure/sql-server.yaml');
    const field = (version: string, path: string) =>
      kubectl('get', `azuresqlservers.${version}.azure.microsoft.com`, '-o', `jsonpath={.items[0].${path}}`);
    await kubectl('apply', '-f', example);
    expect(await field('v1beta1', 'spec.resourceGroup')).toBe('sample-group');
    await expect.poll(() => field('v1alpha1', 'status.message'), PATIENCE).toContain('AZURE_TENANT_ID');
    await kubectl('delete', '-f', example);
  });

  it('changes nothing when it is run again', async () => {
    const names = async () => (await operatorPods()).map(({ metadata }) => metadata.name);
    const earlier = await names();
    await home.must(['init', '--no-pull-check']);
    expect(await names()).toEqual(earlier);
  });

  it("tries the pull with the install's secrets, and passes once the node has the images", async () => {
    const logins = new Set<string | undefined>();
    const registry = createServer((request, response) => {
      logins.add(request.headers.authorization);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="mirror"' }).end();
    }).listen(0, '127.0.0.1');
    onTestFinished(() => registry.close().closeAllConnections());
    await once(registry, 'listening');
    const mirror = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
    const login = [`--docker-server=${mirror}`, '--docker-username=me', '--docker-password=secret'];
    await kubectl('create', 'secret', 'docker-registry', 'pull', '-n', NAMESPACE, ...login);
    onTestFinished(async () => {
      await kubectl('delete', 'secret', 'pull', '-n', NAMESPACE);
    });

    // Changed only here, which spares a rollout.
    const operator = await get({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      namespace: NAMESPACE,
      name: 'planeyard',
    });
    const { spec } = operator.spec.template;
    spec.imagePullSecrets = [{ name: 'pull' }];
    spec.containers[0].env = [{ name: 'PLANEYARD_REGISTRY', value: mirror }];
    const call = new Call({ settings: readSettings({}), entry: '' });
    const prove = () => provePull(call, client, [planeyard], operator, { patienceMs: PATIENCE.timeout });
    expect(await prove()).toMatchObject({
      status: 'warning',
      message: expect.stringMatching(`\n  ${mirror}/etcd.*401 Unauthorized`),
      fix: expect.stringContaining('imagePullSecrets'),
    });
    // A kubelet that takes over a second to read a pod's Secret makes its first pull without it.
    const hasLoggedIn = () => logins.has(`Basic ${btoa('me:secret')}`);
    await expect.poll(() => hasLoggedIn() || prove().then(hasLoggedIn), PATIENCE).toBe(true);
    for (const image of planeyard.images()) await tagImage(image, withRegistry(image, mirror));
    expect(await prove()).toMatchObject({ status: 'ok', message: expect.stringContaining('do not inherit') });
  });

  it('is only delayed by the death of its leader during a create', async () => {
    const leader = (await get(leaseRef(NAMESPACE))).spec.holderIdentity;
    const pod = (await operatorPods()).find(({ metadata }) => leader.startsWith(`${metadata.name}_`));
    const container = withoutInjected(pod).status.containerStatuses[0].containerID.replace(
      'containerd://',
      '',
    );
    const creating = home.start([
      'create',
      'one',
      '--backend',
      'shared',
      '--sleep-after',
      '1h',
      '--timeout',
      '200s',
    ]);
    await expect.poll(() => get(planeRef('one')), { ...PATIENCE, interval: 20 }).toHaveProperty('status.id');
    await run('ctr', '-n', 'k8s.io', 'tasks', 'kill', '--signal', 'SIGKILL', container);
    expect(holds(await get(planeRef('one')), 'Ready')).toBe(false);

    succeeded(await creating.outcome);
    expect((await get(leaseRef(NAMESPACE))).spec.holderIdentity).not.toBe(leader);
    expect(await kubectl('--context', 'one', 'get', '--raw', '/readyz/etcd')).toBe('ok');
  });

  it('answers for an idle plane in each replica, and leaves its Service once a request has woken it', async () => {
    const place = ['-n', 'one-system', '-o', 'jsonpath={.items[*].endpoints[*].targetRef.name}'];
    const endpoints = async () =>
      [...new Set((await kubectl('get', 'endpointslices', ...place)).split(' '))].sort();
    await client.patch(planeRef('one'), { spec: { sleepAfter: '2s' } });
    expect(holds(await untilIdle(client, 'one'), 'Ready')).toBe(true);
    const replicas = (await operatorPods()).map(({ metadata }): string => metadata.name);
    await expect.poll(endpoints, PATIENCE).toEqual(replicas.sort());

    await kubectl('--context', 'one', 'create', 'configmap', 'woken');
    await client.patch(planeRef('one'), { spec: { sleepAfter: '1h' } });
    await expect.poll(endpoints, PATIENCE).toEqual([expect.stringMatching(/^kube-apiserver-/)]);
  });

  it('is not uninstalled while the plane exists', async () => {
    expect(await home.run(['uninstall'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('still has planes: one'),
    });
    await home.must(['delete', 'one']);
    expect(await refusedToOperator(began)).toEqual([]);
  });

  it('leaves the host as it was after uninstall, the default store included', async () => {
    await home.must(['uninstall']);
    expect(await census()).toBe(before);
    expect(await hostingContext()).toBeUndefined();
  });
});

describe('the Helm chart', () => {
  it.each(['default', 'all', ...CATALOG.map(({ alias }) => alias)])(
    'grants what init does for %s',
    async (controllers) => {
      const rendered = await run('helm', 'template', CHART, '--set', `controllers={${controllers}}`);
      const rules = (objects: any[]) => Object.fromEntries(objects.map(({ kind, rules }) => [kind, rules]));
      const expected = await manifestsOf({ ...DEFAULT_INSTALL, settings: { controllers } });
      expect(rules(parseYamlDocuments(rendered))).toEqual(rules(expected));
    },
  );

  it('refuses a value that it does not know', async () => {
    await expect(run('helm', 'template', CHART, '--set', 'policy.hostpaths={/}')).rejects.toThrow(
      'hostpaths',
    );
  });

  it("refuses an older host, whatever its vendor's suffix", async () => {
    const on = (version: string) => run('helm', 'template', CHART, '--kube-version', version);
    await expect(on('v1.29.8-gke.1211000')).rejects.toThrow(/1\.30.*incompatible with Kubernetes v1\.29/);
    for (const suffix of ['-eks-a737599', '+k3s1'])
      expect(await on(`v${OLDEST_HOST}.0${suffix}`)).toContain('Deployment');
  });

  it.each([
    [{}, 10_250, [':10250']],
    [{ webhookPort: 10_260 }, 10_260, [':10260']],
    [{ extraEnv: [{ name: 'PLANEYARD_WEBHOOK_ADDRESS', value: '0.0.0.0:9443' }] }, 9443, ['0.0.0.0:9443']],
  ])('with %j has its webhook on port %d', async (values, containerPort, addresses) => {
    const [{ ports, env }] = (await render(values)).Deployment.spec.template.spec.containers;
    expect(ports).toContainEqual({ name: 'webhook', containerPort });
    expect(env.flatMap(({ name, value }: any) => (name.includes('WEBHOOK') ? value : []))).toEqual(addresses);
  });

  it('puts the values for production in their places', async () => {
    const values = {
      replicas: 2,
      extraEnv: [{ name: 'A', value: 'b: "c"' }],
      proxy: { httpsProxy: 'http://proxy.test:3128', noProxy: ['a.test', 'b.test'] },
      affinity: { nodeAffinity: {} },
      priorityClassName: 'high',
      podAnnotations: { on: 'pod' },
      podLabels: { team: 'blue', 'app.kubernetes.io/name': 'other' },
      commonAnnotations: { on: 'all' },
      serviceAccount: { annotations: { on: 'account' } },
      podDisruptionBudget: { minAvailable: '50%' },
      serviceMonitor: { enabled: true, interval: '1m', labels: { release: 'prometheus' } },
    };
    const { Deployment, ServiceAccount, Service, PodDisruptionBudget, ServiceMonitor } = await render(values);
    const { metadata, spec } = Deployment.spec.template;
    expect(metadata).toEqual({ labels: { ...POD_LABELS, team: 'blue' }, annotations: { on: 'pod' } });
    expect(spec).toMatchObject({ affinity: values.affinity, priorityClassName: 'high' });
    expect(spec.containers[0].env.slice(-3)).toEqual([
      { name: 'NO_PROXY', value: 'a.test,b.test' },
      { name: 'HTTPS_PROXY', value: 'http://proxy.test:3128' },
      ...values.extraEnv,
    ]);
    expect([ServiceAccount, Service].map((it) => it.metadata.annotations.on)).toEqual(['account', 'all']);
    expect(PodDisruptionBudget.spec).toMatchObject({
      minAvailable: '50%',
      selector: Deployment.spec.selector,
    });
    expect(PodDisruptionBudget.spec.maxUnavailable).toBeUndefined();
    expect(ServiceMonitor.metadata.labels.release).toBe('prometheus');
    expect(Service.metadata.labels).toMatchObject(ServiceMonitor.spec.selector.matchLabels);
    expect(ServiceMonitor.spec.endpoints).toEqual([
      { port: Service.spec.ports[0].name, path: '/metrics', interval: '1m' },
    ]);
  });

  it('does without the values that an earlier release lacks, as with --reuse-values', async () => {
    const later = [
      'proxy',
      'extraEnv',
      'serviceAccount',
      'service',
      'podDisruptionBudget',
      'serviceMonitor',
      'networkPolicy',
      'podLabels',
      'commonLabels',
    ];
    const lacking = Object.fromEntries(later.map((name) => [name, null]));
    expect(await render({ ...lacking, replicas: 2 })).toEqual(await render({ replicas: 2 }));
  });

  it.each([
    [{ extraEnv: [{ name: 'PLANEYARD_REGISTRY', value: 'x' }] }, 'which the value registry sets'],
    [{ podDisruptionBudget: { minAvailable: 1, maxUnavailable: 1 } }, 'Remove one'],
    [{ proxy: { httpsProxy: 'socks5://proxy.test' } }, 'httpsProxy'],
  ])('refuses %j', (values, message) => expect(render(values)).rejects.toThrow(message));

  it('serves its CRDs when Helm returns, isolates etcd on request, and leaves nothing', async () => {
    const [before, began] = [await census(), new Date()];
    const release = ['ours', '--namespace', 'default'];
    const helm = (verb: string, ...values: string[]) =>
      run(
        'helm',
        verb,
        ...release,
        CHART,
        '--set',
        [`image=${IMAGE}`, ...values].join(),
        '--wait',
        '--timeout',
        '200s',
      );
    // Nothing listens at that proxy, so the operator works only if it leaves the cluster out.
    await helm(
      'install',
      'controllers={kubeflex}',
      'networkPolicy.enabled=true',
      'proxy.httpsProxy=http://127.0.0.1:1',
    );
    await expectAdmissionWebhook();
    await home.must(['create', 'two', '--backend', 'shared', '--host', context]);
    expect(await kubectl('--context', 'two', 'get', '--raw', '/readyz/etcd')).toBe('ok');

    const policies = () => client.list(NETWORK_POLICY, {});
    const [operator, etcd, server] = await Promise.all([
      peerOf('default', 'app.kubernetes.io/name=planeyard'),
      peerOf('planeyard-store-default', 'app=etcd'),
      peerOf('two-system', 'app=kube-apiserver'),
    ]);
    const made = await policies();
    const clients = [operator, server, { ...server, labels: {} }, { ...operator, labels: server.labels }];
    expect(clients.map((peer) => admits(made, peer, etcd, 2379))).toEqual([true, true, false, false]);
    expect([server.port, 1].map((port) => admits(made, undefined, server, port))).toEqual([true, false]);

    const planePods = () => kubectl('get', 'pods', '-A', '-l', 'planeyard.dev/id', '-o', 'jsonpath={..uid}');
    const pods = await planePods();
    await helm('upgrade', 'replicas=2');
    const crds: any[] = await client.list({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
    });
    expect(crds.filter(isServedByUs).map(({ spec }) => spec.names.kind)).toEqual(
      expect.arrayContaining(['Karmada', 'ClusterManager', 'Klusterlet']),
    );
    await expect.poll(policies, PATIENCE).toEqual([]);
    expect(await planePods()).toBe(pods);
    await home.must(['delete', 'two', '--host', context]);
    expect(await refusedToOperator(began)).toEqual([]);

    expect((await home.run(['init', '--host', context])).stderr).toContain('helm upgrade ours -n default');
    expect((await home.run(['uninstall', '--host', context])).stderr).toContain(
      'helm uninstall ours -n default',
    );
    await run('helm', 'uninstall', ...release, '--wait');
    await expect.poll(() => get(WEBHOOK_CONFIGURATION), PATIENCE).toBeUndefined();
    await expect
      .poll(() => kubectl('get', 'secrets,leases,pods', '-n', 'default', '-o', 'name'), PATIENCE)
      .not.toContain('planeyard');
    expect((await home.run(['uninstall', '--host', context])).stderr).toContain('removed DataStore default');
    expect(await census()).toBe(before);
  }, 600_000);
});
