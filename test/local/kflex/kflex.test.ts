import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { toYaml } from '../../../src/base/yaml.ts';
import { writeKubeflexConfig } from '../../../src/cli/install/kubeflex-config.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { parseKubeconfig } from '../../../src/kube/kubeconfig-format.ts';
import { type Home, makeHome, type Outcome, succeeded } from '../../support/cli.ts';
import { configMap, hookOf } from '../../support/hooks.ts';
import { type Kflex, linkAsKflex } from '../../support/kflex.ts';
import { havePrograms } from '../../support/programs.ts';
import { coreRef, planeRef, untilReady } from '../plane/fixture.ts';

const refusal = (message: string) => ({ code: 1, stderr: expect.stringContaining(message) });

describe.skipIf(!havePrograms)("KubeFlex's commands", () => {
  let home: Home;
  let kflex: Kflex;
  let host: KubeClient;
  let created: Outcome;

  /** A copy of the kubeconfig for one case to change, with both CLIs on it. */
  async function copy(name: string, change = (_config: any): unknown => undefined) {
    const file = join(home.folder, `${name}.yaml`);
    const read = async (path = file) => parseKubeconfig(await readFile(path, 'utf8'), path);
    const config = await read(home.kubeconfig);
    change(config);
    await writeFile(file, toYaml(config));
    const env = { KUBECONFIG: file };
    return {
      file,
      read,
      current: async () => (await read())['current-context'],
      ours: (line: string, input?: string) => home.run(line.split(' '), { env, input }),
      theirs: (line: string, input?: string) => kflex.run(line.split(' '), { env, input }),
      whoami: async () => succeeded(await home.kubectl(['auth', 'whoami'], { env })),
    };
  }

  /** The local host, as a cluster that the user has a context of their own for. */
  function asCluster(config: any, name: string) {
    const { cluster } = config.clusters.find((entry) => entry.name === 'planeyard-local-cluster');
    const { user } = config.users.find((entry) => entry.name === 'planeyard-local-admin');
    Object.assign(config, {
      clusters: [{ name, cluster: { ...cluster, extensions: undefined } }],
      users: [{ name, user: { ...user, extensions: undefined } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    });
  }

  beforeAll(async () => {
    home = await makeHome();
    kflex = await linkAsKflex(home);
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
    const pod = { spec: { containers: [{ name: 'c', image: 'none' }], restartPolicy: 'Never' } };
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'work' }, spec: { template: pod } };
    await host.apply(hookOf('hello', [configMap('greeting', { to: '{{.Who}}' })]));
    await host.apply(hookOf('job', [job]));
    await kflex.must(['config', 'set-hosting', 'planeyard-local']);
    created = await kflex.run('create cp1 -p hello -e Who=a=b --chatty-status=false'.split(' '));
    succeeded(created);
  });
  afterAll(() => home?.dispose());

  describe.concurrent('side by side', () => {
    test("create takes kflex's defaults, and follows the hook", async () => {
      expect(created.stderr).toMatch(/^cp1: hooks: ready$/m);
      expect(await host.get(planeRef('cp1'))).toMatchObject({
        spec: { backend: 'shared', postCreateHook: 'hello' },
      });
      expect(await host.get(coreRef('ConfigMap', 'greeting', 'cp1-system'))).toMatchObject({
        data: { to: 'a=b' },
      });
      const { theirs } = await copy('defaults');
      expect(succeeded(await theirs('list'))).toMatch(
        /^Control Planes:\nNAME .*^cp1 +True +True +k8s +\w+s/ms,
      );
      expect(succeeded(await theirs('version'))).toMatch(
        /^Kubeflex version: v0\.9\.3\..*\nKubernetes version: v1\./,
      );
    });

    test.each([
      ['create x -t vcluster -p helo', 'no PostCreateHook "helo" in "planeyard-local", which has hello, job'],
      ['create x -p hello', 'Who'],
      ['create x -t external', 'planeyard adopt x'],
      ['adopt x -c cp1 -u https://me:secret@host', 'no user'],
      ['adopt cp1 -c cp1', 'exists already'],
    ])('%s makes nothing', async (line, message) => {
      expect(await home.run(line.split(' '))).toMatchObject(refusal(message));
      expect(await host.get(planeRef('x'))).toBeUndefined();
    });

    test('as kflex, create goes on without its hook, and warns of type ocm', async () => {
      const { theirs } = await copy('lenient');
      expect(await theirs('create later -t host -p to-come')).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(/warning: later is not Ready: .*no PostCreateHook to-come/),
      });
      expect((await theirs('create cp1 -t ocm')).stderr).toContain('OCM-type control plane is deprecated');
      expect((await theirs('create cp1 -t k8s')).stderr).not.toContain('deprecated');
    });

    test("a host plane means the hosting context, and create says what a hook's Job waits for", async () => {
      const { ours, current, read, file, whoami } = await copy('host');
      expect(await ours('create here -t host -p job -p hello -e Who=x')).toMatchObject({
        code: 0,
        stderr: expect.stringContaining('Hook job is applied, and not ready yet: Job'),
      });
      expect(await current()).toBe('planeyard-local');
      expect((await read()).contexts).toHaveLength(2);
      expect(await ours('create there -t host -p job --wait-for-hooks')).toMatchObject(
        refusal('never be ready'),
      );
      await writeFile(file, succeeded(await ours('kubeconfig here')));
      expect(await whoami()).toContain('system:serviceaccount:here-system:here');
    });

    test("adopt runs the user's plugin once, and ctx leads to the cluster", async () => {
      const { ours, theirs, current, whoami } = await copy('adopt', ({ users, contexts }) => {
        const { user } = users.find(({ name }) => name === 'cp1-admin');
        const apiVersion = 'client.authentication.k8s.io/v1';
        const status = {
          clientCertificateData: atob(user['client-certificate-data']),
          clientKeyData: atob(user['client-key-data']),
        };
        const args = ['%s', JSON.stringify({ apiVersion, kind: 'ExecCredential', status })];
        users.push(
          {
            name: 'plugin',
            user: { exec: { apiVersion, command: 'printf', args, interactiveMode: 'Never' } },
          },
          { name: 'nobody', user: { token: 'wrong' } },
        );
        for (const name of ['plugin', 'nobody'])
          contexts.push({ name, context: { cluster: 'cp1-cluster', user: name } });
      });
      expect(await ours('adopt ext -c nobody')).toMatchObject(refusal('cluster-admin'));
      succeeded(await theirs('adopt plugin -c plugin -x 7200'));
      expect(await current()).toBe('planeyard-local');
      await untilReady(host, 'plugin');
      expect(await host.get(planeRef('plugin'))).toMatchObject({ spec: { tokenExpirationSeconds: 7200 } });

      succeeded(await ours('ctx plugin'));
      expect(await whoami()).toContain('kubernetes-admin');
      succeeded(await ours('ctx -o plugin'));
      expect(await whoami()).toContain('system:serviceaccount:kube-system:kubeflex');
    });

    test('contexts are renamed and deleted, and a foreign one only with consent', async () => {
      const { ours, theirs, current, read } = await copy('rename', ({ contexts }) =>
        contexts.push({ name: 'mine', context: {} }),
      );
      succeeded(await theirs('ctx rename cp1 dev'));
      expect(await current()).toBe('planeyard-local');
      succeeded(await ours('ctx dev'));
      expect(succeeded(await theirs('ctx list'))).toMatch(/^\* dev +yes +cp1/m);
      succeeded(await theirs('ctx delete dev'));
      expect(await ours('ctx delete mine', 'n\n')).toMatchObject(refusal('was not deleted'));
      succeeded(await ours('ctx delete mine', 'y\n'));
      expect(await read()).toMatchObject({
        'current-context': 'planeyard-local',
        contexts: [{ name: 'planeyard-local' }],
        users: [{ name: 'planeyard-local-admin' }],
      });
    });

    test('a recorded hosting context that has gone gives way to the current one, which is recorded', async () => {
      const { ours, current, file } = await copy('stale', (config) => {
        asCluster(config, 'new-host');
        config.extensions[0].extension.data['hosting-cluster-ctx-name'] = 'kind-gone';
      });
      const diagnosis = async () => JSON.parse(succeeded(await ours('config diagnose')));
      expect(await diagnosis()).toMatchObject({ status: 'warning' });
      expect(await ours('ctx cp1')).toMatchObject({
        code: 0,
        stderr: expect.stringContaining('"kind-gone"'),
      });
      expect(await current()).toBe('cp1');
      expect(await diagnosis()).toMatchObject({
        status: 'ok',
        data: { 'hosting-cluster-ctx-name': 'new-host' },
      });

      const env = { KUBECONFIG: file };
      succeeded(await home.kubectl(['config', 'rename-context', 'new-host', 'renamed'], { env }));
      succeeded(await ours('ctx'));
      expect(await current()).toBe('renamed');
    });

    test('as kflex it prefers the current context, and starts no local host in its place', async () => {
      const { theirs, current } = await copy('current', (config) => {
        asCluster(config, 'other');
        config.contexts.push({ name: 'recorded', context: { cluster: 'other', user: 'other' } });
        config.extensions[0].extension.data['hosting-cluster-ctx-name'] = 'recorded';
      });
      succeeded(await theirs('ctx'));
      expect(await current()).toBe('other');
      const nowhere = await kflex.run(['create', 'x', '-k', join(home.folder, 'none')]);
      expect(nowhere).toMatchObject(refusal('no hosting context is recorded'));
    });
  });

  test("init's ConfigMap has kflex's defaults, and keeps what a later init does not name", async ({
    signal,
  }) => {
    expect(await kflex.run(['init', 'mine', '-c'])).toMatchObject(refusal('kind create cluster'));
    await writeKubeflexConfig(host, { domain: 'example.test' }, false, signal);
    await writeKubeflexConfig(host, { externalPort: '443' }, false, signal);
    expect((await host.get(coreRef('ConfigMap', 'kubeflex-config', 'kubeflex-system')))?.data).toEqual({
      domain: 'example.test',
      externalPort: '443',
      hostContainer: 'kubeflex-control-plane',
      isOpenShift: 'false',
    });
  });
});
