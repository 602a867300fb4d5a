import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { ApiGroup } from '../../../src/apis/api-group.ts';
import { CATALOG, groupOf } from '../../../src/apis/catalog.ts';
import { controlPlaneDefinition } from '../../../src/apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE } from '../../../src/apis/control-plane/names.ts';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import { readSettings } from '../../../src/base/settings.ts';
import { parseYamlDocuments } from '../../../src/base/yaml.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { OLDEST_HOST } from '../../../src/operator/host-version.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../../src/operator/install/install.ts';
import { choicesIn, moveWebhookPort } from '../../../src/operator/install/installed.ts';
import { namespaceRef, WEBHOOK_CONFIGURATION } from '../../../src/operator/names.ts';
import { DEPLOYMENT, POD, STATEFUL_SET } from '../../../src/runtime/pods/kinds.ts';
import { Call } from '../../../src/use-cases/call.ts';
import { examineHost } from '../../../src/use-cases/proofs/host.ts';
import { provePull } from '../../../src/use-cases/proofs/pull.ts';
import { proveWebhook } from '../../../src/use-cases/proofs/webhook.ts';
import { ROOT } from '../../support/bundle.ts';
import { freePort } from '../../support/free-port.ts';
import { installKubernetes } from '../../support/install-programs.ts';
import { CLOSED_REGISTRY, havePrograms, programPath } from '../../support/programs.ts';
import { type BareHost, type Operator, PATIENCE, startBareHost } from './bare-host.ts';

const { namespace } = DEFAULT_INSTALL;
const TOO_OLD = `1.${Number(OLDEST_HOST.split('.')[1]) - 1}`;
const OPERATOR = { ...DEPLOYMENT, namespace, name: 'planeyard' };

const callWith = (more: Partial<ConstructorParameters<typeof Call>[0]> = {}) =>
  new Call({ settings: readSettings({}), entry: '', ...more });

async function startHostOf(version: string) {
  const [server] = await installKubernetes(version);
  return startBareHost((name) => (name === 'etcd' ? programPath(name) : server!.path));
}

it.skipIf(!havePrograms)(`Kubernetes ${TOO_OLD} is refused, with nothing changed`, async () => {
  const host = await startHostOf(TOO_OLD);
  onTestFinished(() => host.stop());
  const stderr = expect.stringMatching(`runs Kubernetes v${TOO_OLD}.*needs ${OLDEST_HOST} or later`);
  for (const args of [['init'], ['operator', '--metrics-address', '127.0.0.1:0']])
    expect(await host.home.run(args)).toMatchObject({ code: 1, stderr });
  expect(await host.client.get(namespaceRef(namespace))).toBeUndefined();
  expect(await examineHost(callWith(), host.client)).toMatchObject([{ check: 'version', status: 'problem' }]);
  // The bound is no higher than it has to be.
  await expect(host.client.apply(crdOf(controlPlaneDefinition))).rejects.toThrow('compilation failed');
});

// The cases follow one host, in order. It has no controllers, so its pods never run.
describe.skipIf(!havePrograms)(`Kubernetes ${OLDEST_HOST}, the oldest host`, () => {
  let host: BareHost;
  let operator: Operator;
  let apis: ApiGroup[];
  const get = (ref: Parameters<KubeClient['get']>[0]): Promise<any> => host.client.get(ref);
  const finding = async (check: string, client = host.client) =>
    (await examineHost(callWith(), client)).find((proof) => proof.check === check);
  const addClass = (name: string, mark?: string) =>
    host.client.apply({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name, annotations: mark ? { [`${mark}/is-default-class`]: 'true' } : {} },
      provisioner: 'example.test/none',
      volumeBindingMode: 'WaitForFirstConsumer',
    });

  beforeAll(async () => {
    host = await startHostOf(OLDEST_HOST);
    apis = await Promise.all(CATALOG.map((group) => group.load()));
    operator = await host.startOperator(['--controllers', 'all', '--network-policies']);
    await operator.logged('running');
  });
  afterAll(() => host?.stop());

  it("stores the install's objects whole", async () => {
    const settings = { controllers: 'all', registry: CLOSED_REGISTRY };
    for (const object of await manifestsOf({ ...DEFAULT_INSTALL, settings, replicas: 2 })) {
      // A field behind a feature gate is dropped without a word.
      const stored = await host.client.apply(object, { strict: true, fieldManager: 'kubectl' });
      expect(stored).toMatchObject(JSON.parse(JSON.stringify(object).replaceAll(',"value":""', '')));
    }
    expect((await get(WEBHOOK_CONFIGURATION)).webhooks[0].matchConditions).toHaveLength(1);
  });

  it('admits every example', async () => {
    const files = await readdir(join(ROOT, 'examples'), { recursive: true });
    const kinds = new Set<string>();
    // A Helm chart and a workflow are not manifests.
    for (const file of files.filter((name) => name.endsWith('.yaml') && !/^(chart|ci)\//.test(name))) {
      const objects: any[] = parseYamlDocuments(await readFile(join(ROOT, 'examples', file), 'utf8'));
      for (const object of objects.filter(groupOf)) {
        object.metadata.namespace &&= 'default';
        await host.client.create(object, { dryRun: true, strict: true });
        kinds.add(groupOf(object)!.name);
      }
    }
    expect([...kinds].sort()).toEqual(CATALOG.map(({ name }) => name).sort());
  });

  it('is told of no default storage class, of one, and of several', async () => {
    expect(await finding('storage')).toMatchObject({
      status: 'warning',
      fix: expect.stringMatching(/^Install/),
    });
    await addClass('slow');
    expect((await finding('storage'))?.fix).toContain('Make one of slow the default');
    await addClass('slow', 'storageclass.beta.kubernetes.io');
    expect(await finding('storage')).toMatchObject({
      status: 'ok',
      message: expect.stringContaining('slow'),
    });
    await addClass('fast', 'storageclass.kubernetes.io');
    expect(await finding('storage')).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('the newest, fast, not slow'),
      fix: expect.stringContaining(
        'annotate storageclass slow storageclass.beta.kubernetes.io/is-default-class-',
      ),
    });
  });

  it("has a plane's objects made, as far as they go without a node", async () => {
    const plane = {
      ...CONTROL_PLANE,
      metadata: { name: 'old' },
      spec: { type: 'k8s', components: { etcd: { replicas: 3 } } },
    };
    await host.client.create(plane, { strict: true });
    const kinds = [
      STATEFUL_SET,
      { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' },
      { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' },
    ];
    for (const kind of kinds)
      await expect.poll(() => host.client.list(kind, { namespace: 'old-system' }), PATIENCE).not.toEqual([]);
    await expect
      .poll(async () => (await get(refOf(plane))).status?.conditions, PATIENCE)
      .toContainEqual(expect.objectContaining({ type: 'Ready', message: expect.stringContaining('etcd') }));
  });

  it('has the webhook proved by each group that has one', async () => {
    for (const alias of ['planeyard', 'karmada', 'azure', 'ocm']) {
      const only = apis.filter((_, index) => CATALOG[index]?.alias === alias);
      const proof = await proveWebhook(callWith(), host.client, only, { namespace });
      expect(proof?.status, proof?.message).toBe(only[0]?.validate && 'ok');
    }
  });

  it('only warns a user who lacks the rights to check', async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'default' } };
    await host.client.create(account);
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/default/token`;
    const { status }: any = await host.client.request({ path, method: 'POST', body: { spec: {} } });
    const { server, ca } = host.server.connection;
    const client = new KubeClient({ server, ca, token: status.token });
    onTestFinished(() => client.close());
    const refused = { status: 'warning', message: expect.stringMatching(/^not checked: .*forbidden/) };
    expect(await examineHost(callWith(), client)).toMatchObject([{ status: 'ok' }, refused, refused]);
    expect(await provePull(callWith(), client, apis, await get(OPERATOR))).toMatchObject(refused);
  });

  it('stops waiting for a node at its limit or an interrupt, and leaves no pod', async () => {
    const stop = new AbortController();
    const waits = [
      [callWith(), { patienceMs: 0 }],
      [callWith({ onProgress: () => stop.abort() }), { patienceMs: Infinity, stop: stop.signal }],
    ] as const;
    for (const [call, options] of waits) {
      expect(await provePull(call, host.client, apis, await get(OPERATOR), options)).toMatchObject({
        status: 'warning',
        message: 'not checked: the pod has not been scheduled',
      });
      expect(await host.client.list(POD, { namespace })).toEqual([]);
    }
  });

  it('has its webhook port changed after kubectl applied the install', async () => {
    for (const webhookPort of [9443, 10_260, 10_250]) {
      await moveWebhookPort(host.client, await get(OPERATOR), webhookPort, callWith().signal);
      const objects = await manifestsOf({ ...DEFAULT_INSTALL, webhookPort });
      const stored: any = await host.client.apply(
        objects.find(({ kind }) => kind === 'Deployment')!,
        { force: true },
      );
      const { ports, env } = stored.spec.template.spec.containers[0];
      expect([ports.length, choicesIn(stored).webhookPort]).toEqual([2, webhookPort]);
      expect(env.find(({ name }: any) => name === 'PLANEYARD_WEBHOOK_ADDRESS')?.value).toBe(
        webhookPort === 9443 ? undefined : `:${webhookPort}`,
      );
    }
  });

  describe('with a webhook that gives no verdict', () => {
    const advice = () => expect.poll(async () => (await finding('webhook'))?.fix, PATIENCE);

    /** The API server follows an ExternalName, which is how a Service can lead to a port of this machine. */
    async function routeTo(port: number) {
      const spec = {
        type: 'ExternalName',
        externalName: 'localhost',
        selector: null,
        clusterIP: null,
        clusterIPs: null,
      };
      await host.client.patch({ apiVersion: 'v1', kind: 'Service', namespace, name: 'planeyard' }, { spec });
      const service = { namespace, name: 'planeyard', port };
      const clientConfig = { url: null, service, caBundle: btoa(host.server.connection.ca) };
      const webhooks = [{ name: 'validate.planeyard.dev', clientConfig, timeoutSeconds: 2 }];
      await host.client.patch(WEBHOOK_CONFIGURATION, { webhooks }, { type: 'strategic' });
    }

    it('names a killed operator in the foreground, in doctor, to which other commands point', async () => {
      await operator.stop('SIGKILL');
      expect(await host.home.run(['doctor', '--host', 'bare'])).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(
          /^PROBLEM +webhook .*\n.*kubectl delete validatingwebhookconfiguration/m,
        ),
      });
      expect((await host.home.run(['create', 'new', '--host', 'bare'])).stderr).toContain(
        'run: planeyard doctor',
      );
    });

    it('names the firewall, the port and the setting after a timeout', async () => {
      const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
      onTestFinished(() => void silent.close());
      await once(silent, 'listening');
      await routeTo((silent.address() as AddressInfo).port);
      await advice().toMatch(/^Let the API server reach port 10250 .*firewall.*--webhook-port/);
    });

    it("names Fargate when another program's certificate answers", async () => {
      await routeTo(host.server.port);
      await advice().toMatch(/port 10250.*Fargate.*--webhook-port 10260/);
    });

    it("names the operator's pods when nothing listens", async () => {
      await routeTo(await freePort());
      await advice().toContain(`kubectl get pods -n ${namespace}`);
    });

    it('does not take an admitted request for a proof', async () => {
      await host.client.delete(WEBHOOK_CONFIGURATION);
      await expect
        .poll(() => finding('webhook'), PATIENCE)
        .toMatchObject({ status: 'warning', message: expect.stringContaining('calls no webhook') });
    });
  });
});
