import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CONTROL_PLANE, PLANE_POOL } from '../../src/apis/control-plane/names.ts';
import { identify } from '../../src/base/process-identity.ts';
import { toYaml } from '../../src/base/yaml.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import type * as Library from '../../src/library/index.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { haveKarmada } from '../support/karmada.ts';
import { havePrograms, programPath } from '../support/programs.ts';

const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'tabs.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Tab', plural: 'tabs' },
    versions: ['v1', 'v2'].map((name) => ({ name, served: true, storage: name === 'v1', schema })),
  },
};
const tab = (name: string) => ({
  apiVersion: 'example.com/v1',
  kind: 'Tab',
  metadata: { namespace: 'default', name },
});
const admission = (kind: string, path: string) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name: 'tabs' },
  webhooks: [
    {
      name: 'tabs.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: { namespace: 'system', name: 'webhook-service', path } },
      rules: [
        { apiGroups: ['example.com'], apiVersions: ['v1'], resources: ['tabs'], operations: ['CREATE'] },
      ],
    },
  ],
});

async function handler(incoming, outgoing) {
  const { request, ...review } = (await json(incoming)) as any;
  const patch = Buffer.from('[{"op": "add", "path": "/mutated", "value": true}]').toString('base64');
  const answers = {
    '/mutate': () => ({ allowed: true, patchType: 'JSONPatch', patch }),
    '/validate': () => ({ allowed: request.name !== 'bad' }),
    '/convert': () => ({
      result: { status: 'Success' },
      convertedObjects: request.objects.map((it) => ({
        ...it,
        apiVersion: request.desiredAPIVersion,
        converted: true,
      })),
    }),
  };
  const response = { uid: request.uid, ...answers[incoming.url.split('?')[0]]() };
  outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
}

function clientOf({ kubeconfig }: Library.Access) {
  const client = new KubeClient(connectionFromSecret(kubeconfig, 'the test'));
  onTestFinished(() => client.close());
  return client;
}

describe.skipIf(!havePrograms)('planes for tests', () => {
  let home: Home;
  let host: KubeClient;
  let library: typeof Library;

  const planeyard = (line: string) => home.run(line.split(' '));
  const current = async () => succeeded(await home.kubectl(['config', 'current-context'])).trim();

  beforeAll(async () => {
    home = await makeHome();
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
    for (const [name, value] of Object.entries(home.env)) vi.stubEnv(name, value);
    library = await import(join(dirname(home.build), 'index.js'));
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await home?.dispose();
  });

  describe('createPlane', () => {
    test.each([
      [{ components: {} }, /no option "components".*goes in spec/],
      [{ timeout: 'soon' }, /"timeout" of createPlane must be a duration/],
      [{ version: 1.3 }, /"version" of createPlane must be a string.*not 1\.3/],
      [{ manifests: 'crds' }, /"manifests" of createPlane must be a list/],
      [{ webhooks: { listener() {} } }, /webhooks has no option "listener"/],
      [
        { webhooks: { convert: ['x'] }, manifests: [crd] },
        /names x, and the manifests' CRDs are tabs\.example\.com/,
      ],
      [{ nodes: 5001 }, /from 0 to 5000 simulated nodes/],
      [{ nodes: { count: 1, zone: 'a' } }, /unknown field spec\.nodes\.simulated\.zone/],
      [{ spec: { sleepAfer: '1m' } }, /unknown field spec\.sleepAfer/],
      [{ version: '1.34', spec: { version: '1.33' } }, /spec\.version is given in spec, and differently/],
      [{ manifests: [{ kind: 'Secret' }] }, /manifests\[0\]:1: this Secret has no apiVersion/],
      [null, /takes an object of options/],
    ])('refuses %j by name', async (options: any, message) => {
      await expect(library.createPlane(options)).rejects.toThrow(message);
      expect(await host.list(CONTROL_PLANE)).toEqual([]);
    });

    test("installs kubebuilder's folders, with webhooks and conversion in this process", async () => {
      const files = {
        'crd/kustomization.yaml':
          'resources:\n- bases/tabs.yaml\npatches:\n# - path: patches/webhook.yaml\nconfigurations:\n- kustomizeconfig.yaml\n',
        'crd/kustomizeconfig.yaml': 'nameReference: []\n',
        'crd/bases/tabs.yaml': toYaml(crd),
        'crd/patches/webhook.yaml': 'spec: {}\n',
        'webhook/kustomization.yaml': 'resources: [manifests.yaml, service.yaml]\n',
        'webhook/manifests.yaml': [
          admission('MutatingWebhookConfiguration', '/mutate'),
          admission('ValidatingWebhookConfiguration', '/validate'),
        ]
          .map(toYaml)
          .join('---\n'),
        'webhook/service.yaml': toYaml({
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { namespace: 'system', name: 'webhook-service' },
        }),
        'samples/kustomization.yaml': 'namePrefix: built-\nresources: [tab.yaml]\n',
        'samples/tab.yaml': toYaml(tab('sample')),
      };
      const config = join(home.folder, 'config');
      for (const [name, text] of Object.entries(files)) {
        await mkdir(dirname(join(config, name)), { recursive: true });
        await writeFile(join(config, name), text);
      }
      vi.stubEnv('PATH', `${dirname(programPath('kubectl'))}:${process.env.PATH}`);
      const plane = await library.createPlane({
        manifests: [config],
        webhooks: { handler, convert: [crd.metadata.name] },
        timeout: 100_000,
      });
      onTestFinished(plane.dispose);
      const client = clientOf(plane);
      expect(
        await client.get({ apiVersion: 'example.com/v2', kind: 'Tab', name: 'built-sample' }),
      ).toMatchObject({ mutated: true, converted: true });
      await expect(plane.apply([tab('bad')])).rejects.toThrow('denied the request');
      expect(await client.list({ ...crd, ...admission('MutatingWebhookConfiguration', '') })).toHaveLength(1);
    });

    test.skipIf(!haveKarmada)('makes a hub with members, and deletes them with it', async () => {
      const hub = await library.createPlane({ type: 'karmada', members: 2, nodes: 1, timeout: 100_000 });
      const clusters = await clientOf(hub).list({
        apiVersion: 'cluster.karmada.io/v1alpha1',
        kind: 'Cluster',
      });
      const names = hub.members.map(({ name }) => name);
      expect(clusters.map(({ metadata }) => metadata.name)).toEqual([`${hub.name}-1`, `${hub.name}-2`]);
      expect(await clientOf(hub.members[1]).list({ apiVersion: 'v1', kind: 'Node' })).toHaveLength(1);
      await hub.dispose();
      await eventually(async () =>
        (await host.list(CONTROL_PLANE)).filter(({ metadata }) => names.includes(metadata.name)),
      ).toEqual([]);
    });

    test('takes flags, gates and nodes from a pool made in code, and gives users and logs', async () => {
      const pool = await library.createPool({
        nodes: { count: 2, zones: ['a'] },
        featureGates: { MutatingAdmissionPolicy: true },
        apiServerArgs: { 'runtime-config': 'admissionregistration.k8s.io/v1beta1=true' },
      });
      await expect(library.createPlane({ pool: pool.name, nodes: 3 })).rejects.toThrow(
        'spec.nodes.simulated.count: is 3, but 2',
      );
      const plane = await library.createPlane({
        pool: pool.name,
        nodes: 2,
        webhooks: true,
        manifests: [admission('ValidatingWebhookConfiguration', '/validate'), crd, tab('seed')],
      });
      await pool.dispose();
      expect(await host.list(PLANE_POOL)).toEqual([]);
      const admin = clientOf(plane);
      expect(
        await admin.discovery.serves({
          apiVersion: 'admissionregistration.k8s.io/v1beta1',
          kind: 'MutatingAdmissionPolicy',
        }),
      ).toBe(true);
      expect(await admin.list({ apiVersion: 'v1', kind: 'Node' })).toHaveLength(2);

      const server = createServer(plane.webhooks!, (...args) => void handler(...args)).listen(plane.webhooks);
      onTestFinished(() => server.close().closeAllConnections());
      await once(server, 'listening');
      await expect(admin.create(tab('bad'))).rejects.toThrow('denied the request');
      expect(await readFile(join(plane.webhooks!.certDir, 'tls.crt'), 'utf8')).toBe(plane.webhooks!.cert);

      const rules = [{ apiGroups: ['example.com'], resources: ['tabs'], verbs: ['list'] }];
      const reader = clientOf(await plane.user({ name: 'reader', rules, namespace: 'default' }));
      expect(await reader.list(tab(''), { namespace: 'default' })).toHaveLength(1);
      await expect(reader.list(tab(''))).rejects.toMatchObject({ code: 403 });
      const metadata = { namespace: 'default', name: 'robot' };
      const account = {
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata,
        automountServiceAccountToken: false,
      };
      const spec = { serviceAccountName: 'robot', containers: [{ name: 'app', image: 'nginx' }] };
      await plane.apply([{ apiVersion: 'v1', kind: 'Pod', metadata, spec }, account]);
      const robot = clientOf(await plane.user({ serviceAccount: 'default/robot', clusterRoles: ['view'] }));
      expect(await robot.get({ ...account, ...metadata })).toMatchObject(account);
      const master = clientOf(await plane.user({ name: 'root', groups: ['system:masters'] }));
      expect(await master.list({ apiVersion: 'v1', kind: 'Secret' })).toEqual([]);
      await expect(robot.list({ apiVersion: 'v1', kind: 'Secret' })).rejects.toThrow(
        'system:serviceaccount:default:robot',
      );
      await expect(plane.user({ name: 'a', clusterRoles: ['veiw'] })).rejects.toThrow(
        'no ClusterRole "veiw"',
      );

      expect(await plane.logs()).toContain('Serving securely');
      expect(await plane.logs('simulator', { tail: 1 })).toBe('Simulating 2 nodes.\n');
      await plane.dispose();
      expect(await host.list(CONTROL_PLANE)).toEqual([]);
    });
  });

  describe('exec', () => {
    const start = async (script: string) => {
      const file = join(home.folder, `said-${Math.random()}`);
      const running = home.start([
        'exec',
        '--quiet',
        '--',
        'sh',
        '-c',
        `${script}; echo "$$ $KUBECONFIG" >${file}.new; mv ${file}.new ${file}; while :; do sleep 0.2; done`,
      ]);
      await eventually(() => existsSync(file)).toBe(true);
      const [pid, kubeconfig] = (await readFile(file, 'utf8')).trim().split(' ');
      return { ...running, pid: Number(pid), kubeconfig };
    };

    test("passes on the command's output and code, and leaves the kubeconfig alone", async () => {
      const before = await readFile(home.kubeconfig, 'utf8');
      const script = `echo $USE_EXISTING_CLUSTER; ${programPath('kubectl')} get nodes -o name; exit 7`;
      expect(await home.run(['exec', '-q', '--nodes', '1', '--', 'sh', '-c', script])).toEqual({
        code: 7,
        stdout: 'true\nnode/simulated-1\n',
        stderr: '',
      });
      expect(await planeyard('exec -q no-such-program -v')).toMatchObject({
        code: 127,
        stderr: 'error: cannot run no-such-program: there is no such program\n',
      });
      expect(await readFile(home.kubeconfig, 'utf8')).toBe(before);
      expect(await host.list(CONTROL_PLANE)).toEqual([]);
    });

    test('passes a signal on while the plane still serves, and dies of one that ends the command', async () => {
      const tidy = await start(`trap '${programPath('kubectl')} get --raw /livez/ping; exit 3' INT`);
      tidy.child.kill('SIGINT');
      expect(await tidy.outcome).toMatchObject({ code: 3, stdout: 'ok' });
      const abrupt = await start('true');
      abrupt.child.kill('SIGTERM');
      expect(await once(abrupt.child, 'exit')).toEqual([null, 'SIGTERM']);
      expect(await host.list(CONTROL_PLANE)).toEqual([]);
    });

    test('cleans up after kill -9, and after a signal during the start', async () => {
      const { child, pid, kubeconfig } = await start('trap "touch heard" USR1');
      // Once it passes signals on, it has told its keeper of the command.
      child.kill('SIGUSR1');
      await eventually(() => existsSync(join(home.folder, 'heard'))).toBe(true);
      child.kill('SIGKILL');
      await eventually(() => [identify(pid), existsSync(kubeconfig)]).toEqual([undefined, false]);
      expect(await host.list(CONTROL_PLANE)).toEqual([]);

      const early = home.start(['exec', '--', 'echo', 'ran']);
      await eventually(() => host.list(CONTROL_PLANE), { timeout: 60_000, interval: 10 }).toHaveLength(1);
      early.child.kill('SIGINT');
      expect(await early.outcome).toMatchObject({ code: null, stdout: '' });
      expect(await host.list(CONTROL_PLANE)).toEqual([]);
    });
  });

  describe('create, for scripts', () => {
    test('prints JSON alone, passes flags on, and leaves the context if it is told to', async () => {
      expect(await planeyard('create dev -q')).toEqual({ code: 0, stdout: '', stderr: '' });
      const made = await planeyard(
        'create job --no-switch -q -o json --api-server-arg=--event-ttl=5m --feature-gates ImageVolume=true',
      );
      expect(JSON.parse(succeeded(made))).toMatchObject({
        name: 'job',
        ready: true,
        context: 'job',
        version: '1.34.3',
      });
      expect(await current()).toBe('dev');
      const { flags } = JSON.parse(succeeded(await planeyard('describe job -o json')));
      expect(flags.flatMap(({ fromSpec }) => fromSpec).sort()).toEqual([
        '--event-ttl=5m',
        ...Array(2).fill('--feature-gates=ImageVolume=true'),
      ]);
    });

    test('--if-missing takes only a plane that is as asked', async () => {
      succeeded(
        await planeyard('create job --if-missing --version 1.34 -b dedicated --api-server-arg event-ttl=5m'),
      );
      expect(await planeyard('create job --if-missing --version 1.33 --nodes 2')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(
          'spec.version is "1.34.3", not "1.33"; spec.nodes.simulated.count is unset, not 2',
        ),
      });
    });

    test('delete goes back to the context that create left', async () => {
      expect(await current()).toBe('job');
      succeeded(await planeyard('delete job'));
      expect(await current()).toBe('dev');
    });
  });
});
