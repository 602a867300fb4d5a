import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ALWAYS_RUN, ON_REQUEST } from '../../../src/plane/features/karmada/spec.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { connectionFromSecret } from '../../../src/kube/kubeconfig.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { checkPropagation, haveKarmada } from '../../support/karmada.ts';
import { startProxy } from '../../support/network.ts';
import { havePrograms } from '../../support/programs.ts';
import { coreRef, kill, PATIENTLY, planeRef, processesIn, statusOf, writesTo } from '../plane/fixture.ts';
import { eventually, Instance, NAMESPACE } from './fixture.ts';

const DEMO = ['karmada/karmada-demo', '-n', NAMESPACE];
const CLUSTERS = '/apis/cluster.karmada.io/v1alpha1/clusters';
const clusterRef = (name: string) => ({ apiVersion: 'cluster.karmada.io/v1alpha1', kind: 'Cluster', name });

// The cases build on each other: a resource and a ControlPlane are the hubs, and two planes the members.
describe.skipIf(!havePrograms || !haveKarmada)("Karmada's own programs", { timeout: 240_000 }, () => {
  let home: Home;
  let host: KubeClient;
  let demo: Instance;
  let hub: KubeClient;

  const processesOfDemo = async () => processesIn(home, (await demo.get()).status.id);
  const runningOf = async (program: string) =>
    (await processesOfDemo()).filter(({ name }) => name === program);

  beforeAll(async () => {
    home = await makeHome();
    await home.must(['up']);
    host = await home.clientOf('planeyard-local');
    await host.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
    demo = new Instance(host, 'karmada-demo');
    await Promise.all([
      home.must(['apply', '-f', '-'], { input: JSON.stringify(demo.manifest()) }),
      ...['member1', 'member2'].map((name) => home.must(['create', name, '-b', 'shared'])),
    ]);
    hub = new KubeClient(connectionFromSecret(await home.must(['kubeconfig', ...DEMO]), 'the hub'));
  }, 240_000);
  afterAll(async () => {
    hub?.close();
    await home?.dispose();
  });

  test('a resource with no spec is Ready, and says what runs', async () => {
    expect(await demo.untilReady()).toMatchObject({
      karmadaVersion: 'v1.18.2',
      kubernetesVersion: 'v1.34.3',
      url: hub.connection.server,
      apiServerService: { name: 'karmada-demo-apiserver' },
      secretRef: { namespace: NAMESPACE, name: 'karmada-demo-admin-config' },
    });
    expect(await hub.request({ path: '/apis/metrics.k8s.io/v1beta1' })).toHaveProperty('resources');
  });

  test('a settled reconcile writes nothing', async () => {
    const ours = async () =>
      Object.entries({ ...(await writesTo(hub)), host: (await writesTo(host))['APPLY secrets'] }).filter(
        ([request]) => /^(APPLY|host)/.test(request) && !/propagationpolicies|flowschemas/.test(request),
      );
    const before = await ours();
    // A new generation that asks for nothing new shows when a reconcile has run.
    await demo.change({ suspend: false });
    await demo.untilReady();
    expect(await ours()).toEqual(before);
  });

  test('a killed scheduler comes back, and Ready is False meanwhile', async () => {
    const [scheduler] = await runningOf('karmada-scheduler');
    const { metadata } = await demo.get();
    const changes = await host.stream({
      path: await host.pathOf(demo.ref, NAMESPACE),
      query: { watch: 'true', resourceVersion: metadata.resourceVersion },
    });
    let seen = '';
    changes.on('error', () => {}).on('data', (chunk) => (seen += chunk));
    await kill([scheduler]);
    await expect.poll(() => seen, PATIENTLY).toMatch(/karmada-scheduler: [^{}]*"status":"False"/);
    changes.destroy();
    await demo.untilReady();
    expect(await runningOf('karmada-scheduler')).toEqual([
      expect.not.objectContaining({ pid: scheduler.pid }),
    ]);
  });

  describe.concurrent('side by side', () => {
    test('a plane joins, gets a Deployment, and loses it when it leaves', async ({ expect }) => {
      const member = await home.clientOf('member1');
      await home.must(['join', 'member1', '--to', ...DEMO]);
      const deployment = await checkPropagation(hub, member, 'member1');
      const path = `/apis/work.karmada.io/v1alpha1/namespaces/default/resourcebindings/${deployment.name}-deployment`;
      expect(await hub.request({ path })).toMatchObject({ apiVersion: 'work.karmada.io/v1alpha1' });

      const [again, twice] = await Promise.all([
        home.run(['join', 'member1', '--to', ...DEMO]),
        home.run(['join', 'other', '--context', 'member1', '--to', ...DEMO]),
      ]);
      expect(again.code).toBe(0);
      expect(twice).toMatchObject({ code: 1, stderr: expect.stringContaining('already a member') });

      await home.must(['unjoin', 'member1', '--from', ...DEMO]);
      expect(await hub.get(clusterRef('member1'))).toBeUndefined();
      expect(await hub.get(coreRef('Secret', 'member1', 'karmada-cluster'))).toBeUndefined();
      expect(await member.get(deployment)).toBeUndefined();
      expect(await member.get(coreRef('Namespace', 'karmada-cluster'))).toBeUndefined();
    });

    test('karmadactl joins a member, which the proxy and search then reach', async ({ expect }) => {
      const hubFile = join(home.folder, 'hub.conf');
      await writeFile(hubFile, (await demo.secret('admin-config'))['karmada.config'], { mode: 0o600 });
      await promisify(execFile)(join(process.env.PLANEYARD_BIN_DIR ?? '', 'karmadactl'), [
        'join',
        'by-karmadactl',
        `--kubeconfig=${hubFile}`,
        `--cluster-kubeconfig=${home.kubeconfig}`,
        '--cluster-context=member2',
      ]);
      const { name } = await checkPropagation(hub, await home.clientOf('member2'), 'by-karmadactl');
      const path = `${CLUSTERS}/by-karmadactl/proxy/apis/apps/v1/namespaces/default/deployments/${name}`;
      expect(await eventually(() => hub.request({ path }))).toMatchObject({ metadata: { name } });

      await demo.change({ components: { karmadaSearch: {}, karmadaDescheduler: {} } });
      await demo.untilParts('search-apis', 'karmada-descheduler');
      const registry = {
        apiVersion: 'search.karmada.io/v1alpha1',
        kind: 'ResourceRegistry',
        metadata: { name: 'deployments' },
        spec: {
          targetCluster: { clusterNames: ['by-karmadactl'] },
          resourceSelectors: [{ apiVersion: 'apps/v1', kind: 'Deployment' }],
        },
      };
      await eventually(() => hub.create(registry));
      const search = '/apis/search.karmada.io/v1alpha1/search/cache/apis/apps/v1/deployments';
      await expect
        .poll(async () => JSON.stringify(await hub.request({ path: search })), PATIENTLY)
        .toContain(name);
    });

    test('a ControlPlane on a shared store is a hub too, which a context joins', async ({ expect }) => {
      await home.must(['create', 'hub', '-t', 'karmada', '-b', 'shared']);
      expect((await statusOf(host, 'hub')).versions).toMatchObject({ karmada: '1.18.2' });
      await home.must(['join', 'by-context', '--context', 'member2', '--to', 'hub']);
      await checkPropagation(await home.clientOf('hub'), await home.clientOf('member2'), 'by-context');
      await home.must(['delete', 'hub']);
      expect(await host.get(planeRef('hub'))).toBeUndefined();
    });
  });

  test("a member that only its context's proxy reaches, with no check of TLS, is Ready", async () => {
    const { port } = new URL((await home.clientOf('member1')).connection.server);
    const proxy = await startProxy('http', Number(port));
    const far = ['config', 'set-cluster', 'far', '--server=https://far.invalid', `--proxy-url=${proxy.url}`];
    await home.kubectl([...far, '--insecure-skip-tls-verify']);
    await home.kubectl(['config', 'set-context', 'far', '--cluster=far', '--user=member1-admin']);
    const specOf = async () => (await hub.get<{ spec: object }>(clusterRef('far')))?.spec;

    await home.must(['join', 'far', '--context', 'far', '--to', ...DEMO]);
    expect(await specOf()).toMatchObject({ insecureSkipTLSVerification: true, proxyURL: proxy.url });
    await home.must(['join', 'far', '--context', 'member1', '--to', ...DEMO]);
    expect(await specOf()).not.toHaveProperty('proxyURL');
    expect(await specOf()).not.toHaveProperty('insecureSkipTLSVerification');
    await home.must(['unjoin', 'far', '--context', 'member1', '--from', ...DEMO]);
  });

  test('no component was refused anything', async () => {
    for (const component of [...ALWAYS_RUN, ...ON_REQUEST]) {
      const log = await home.must(['logs', ...DEMO, `karmada-demo-${component}`]);
      expect.soft(log.match(/.*forbidden: User .*/gi), component).toBeNull();
    }
  });

  test('search and the descheduler go when the spec drops them', async () => {
    await demo.change({ components: { karmadaSearch: null, karmadaDescheduler: null } });
    await demo.untilReady();
    const service = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' };
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
    expect(await hub.get({ ...service, name: 'v1alpha1.search.karmada.io' })).toBeUndefined();
    for (const component of ON_REQUEST) {
      expect(await runningOf(`karmada-${component}`)).toEqual([]);
      expect(await demo.secret(`${component}-config`)).toEqual({});
      expect(await hub.get({ ...role, name: `system:karmada:${component}` })).toBeUndefined();
    }
  });

  test.for([
    [['member2', '--to', 'member1'], 'member1 is not a hub'],
    [['Bad_Name', '--to', ...DEMO], "cannot be a member's name"],
    [['member1-impersonator', '--to', ...DEMO], 'must not end in "impersonator"'],
  ] as const)('join %j is refused', async ([args, message]) => {
    expect(await home.run(['join', ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  });

  test('deletion stops every program', async () => {
    const { id } = (await demo.get()).status;
    await home.must(['delete', ...DEMO]);
    expect(await processesIn(home, id)).toEqual([]);
  });
});
