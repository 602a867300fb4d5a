import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { type Home, makeHome, succeeded } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { untilIdle } from '../../support/idle.ts';
import { podOf } from '../../support/pod-cases.ts';
import { havePrograms } from '../../support/programs.ts';
import { kill, planeRef, processesIn } from '../plane/fixture.ts';

const app = { name: 'app', image: 'nginx:1.29', resources: { requests: { cpu: '100m' } } };

// The cases build on each other.
describe.skipIf(!havePrograms)('simulated nodes, as processes', () => {
  let home: Home;
  let host: KubeClient;
  let plane: KubeClient;

  const planeyard = (line: string) => home.must(line.split(' '));
  const kubectl = async (line: string) => succeeded(await home.kubectl(line.split(' '))).trim();
  const edit = async (spec: object) => {
    await host.patch(planeRef('sim'), { spec });
    await planeyard('create sim --if-missing');
  };
  const node = (name: string) => plane.get<any>({ apiVersion: 'v1', kind: 'Node', name });
  const run = (name: string, simulate = {}, spec = {}) =>
    plane.create(podOf(name, { simulate, spec: { containers: [app], ...spec } }, 'default'));
  const statusOf = (name: string) =>
    kubectl(`get pod ${name} --no-headers`).then((line) => line.split(/ +/).slice(1, 3).join(' '));
  const readyWeb = (context = 'sim') =>
    kubectl(
      `--context ${context} get pods -l app=web -o jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`,
    );
  const simulator = async () =>
    (await processesIn(home, (await host.get<any>(planeRef('sim'))).status.id)).find(({ command }) =>
      command.includes('simulator.mjs'),
    )!;

  beforeAll(async () => {
    home = await makeHome();
    await planeyard('create sim --nodes 3');
    [host, plane] = [await home.clientOf('planeyard-local'), await home.clientOf('sim')];
  });
  afterAll(() => home?.dispose());

  test('are Ready with the plane, keep leases, and have metrics', async () => {
    expect(await kubectl('get nodes --no-headers')).toMatch(
      /^(simulated-\d +Ready .*v1\.34\.3\+simulated\n?){3}$/,
    );
    expect(await kubectl('top nodes')).toContain('simulated-3');
    await eventually(() => kubectl('get leases -n kube-node-lease -o name')).toContain('simulated-3');
    await kubectl('create deployment web --image nginx:1.29 --replicas 3');
    await kubectl('rollout status deployment/web');
    const addresses = (await kubectl('get pods -o jsonpath={.items[*].status.podIP}')).split(' ');
    expect(new Set(addresses).size).toBe(3);
  });

  describe.concurrent('side by side', () => {
    test('logs, exec and port-forward say that nothing runs, and metrics need the aggregator', async ({
      expect,
    }) => {
      expect(await kubectl('logs deployment/web')).toContain('Nothing runs in this pod');
      for (const line of ['exec deployment/web -- ls', 'port-forward deployment/web :80'])
        expect(await home.kubectl(line.split(' '))).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('Nothing runs in this pod'),
        });
      const { Port } = (await node('simulated-1')).status.daemonEndpoints.kubeletEndpoint;
      const direct = new KubeClient({ ...plane.connection, server: `https://127.0.0.1:${Port}` });
      await expect(direct.request({ path: '/apis/metrics.k8s.io/v1beta1/pods' })).rejects.toMatchObject({
        code: 401,
      });
      direct.close();
    });

    test('a Job completes, and one whose pods exit with an error fails', async () => {
      await kubectl('create job good --image busybox');
      const { metadata, spec } = podOf('', {
        simulate: { 'exit-code': '7' },
        spec: { restartPolicy: 'Never', containers: [app] },
      });
      const template = { metadata: { annotations: metadata.annotations }, spec };
      await plane.create({
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { name: 'bad' },
        spec: { backoffLimit: 0, template },
      });
      await kubectl('wait job/good --for=condition=Complete');
      await kubectl('wait job/bad --for=condition=Failed');
      await kubectl('delete job good bad --cascade=foreground');
    });

    test('a claim is bound, grows, and takes its volume with it', async () => {
      const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' } };
      const sized = (storage: string) =>
        plane.apply({
          ...claim,
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
        });
      const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
      await run(
        'claimant',
        {},
        {
          nodeName: 'simulated-1',
          volumes,
          containers: [{ ...app, volumeMounts: [{ name: 'data', mountPath: '/data' }] }],
        },
      );
      await eventually(() => kubectl('events --for pod/claimant')).toContain(
        'persistentvolumeclaims "data" not found',
      );
      await sized('1Gi');
      await kubectl('wait pod/claimant --for=condition=Ready');
      await sized('2Gi');
      await kubectl('wait pvc/data --for=jsonpath={.status.capacity.storage}=2Gi');
      await kubectl('delete pod/claimant pvc/data');
      await eventually(() => kubectl('get pv -o name')).toBe('');
    });

    test('an autoscaler follows the annotated use', async () => {
      const { metadata, spec } = podOf('', { simulate: { cpu: '300m' }, spec: { containers: [app] } });
      const labels = { app: 'busy' };
      const template = { metadata: { labels, annotations: metadata.annotations }, spec };
      await plane.create({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'busy' },
        spec: { selector: { matchLabels: labels }, template },
      });
      await kubectl('rollout status deployment/busy');
      expect(await kubectl('top pods -l app=busy --no-headers')).toMatch(/^busy\S+ +300m +1Mi$/);
      await kubectl('autoscale deployment busy --max 3 --cpu 50%');
      await eventually(() => kubectl('get deployment busy -o jsonpath={.status.readyReplicas}')).toBe('3');
      await kubectl('delete deployment/busy hpa/busy');
    });

    test('a crash ends when its annotation goes, and a wrong annotation is named in an Event', async () => {
      await run('crasher', { 'exit-code': '1', cpu: 'lots', slwo: '1s' });
      await eventually(() => statusOf('crasher')).toBe('0/1 CrashLoopBackOff');
      const events = await kubectl('events --for pod/crasher');
      expect(events).toContain('simulate.planeyard.dev/cpu is ignored: "lots" is not a quantity');
      expect(events).toContain('simulate.planeyard.dev/slwo is ignored: a pod takes ready-after');
      await kubectl('annotate pod crasher simulate.planeyard.dev/exit-code-');
      await eventually(() => statusOf('crasher')).toBe('1/1 Running');
      await kubectl('delete pod crasher');
    });

    test('a webhook that points at a simulated pod is named in a condition', async () => {
      await kubectl('expose deployment web --port 443');
      await plane.create({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'deaf' },
        webhooks: [
          {
            name: 'deaf.example.com',
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
            clientConfig: { service: { namespace: 'default', name: 'web' } },
          },
        ],
      });
      const warning = async () => conditionOf(await host.get(planeRef('sim')), 'SimulatedWebhook')?.message;
      await eventually(warning).toContain('ValidatingWebhookConfiguration deaf (Service default/web)');
      await kubectl('delete validatingwebhookconfiguration deaf');
      await eventually(warning).toBeUndefined();
    });
  });

  test('a node that is not ours is left alone, and so are its pods', async () => {
    const other = await plane.create<any>({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: 'kwok-1' },
      spec: { unschedulable: true },
    });
    await run('theirs', {}, { nodeName: 'kwok-1' });
    await run('ours', {}, { nodeName: 'simulated-1' });
    await kubectl('wait pod/ours --for=condition=Ready');
    expect(await statusOf('theirs')).toBe('0/1 Pending');
    expect((await node('kwok-1')).status).toEqual(other.status);
    await kubectl('delete pod/theirs node/kwok-1 --force');
  });

  test('a node that is annotated goes NotReady with its pods, which come back with it', async () => {
    await kubectl('annotate node simulated-1 simulate.planeyard.dev/not-ready=true');
    await kubectl('wait node/simulated-1 pod/ours --for=condition=Ready=false');
    await kubectl('annotate node simulated-1 simulate.planeyard.dev/not-ready-');
    await kubectl('wait node/simulated-1 pod/ours --for=condition=Ready');
    await kubectl('delete pod ours');
  });

  test('pods are Ready again after a killed simulator, sleep, a restore and a clone', async () => {
    // As the controller manager leaves them once a node has been silent for long.
    const markLost = async () => {
      const lost = (type: string, status: string) => ({ status: { conditions: [{ type, status }] } });
      const options = { subresource: 'status', type: 'strategic' } as const;
      for (const { metadata, spec } of await plane.list<any>(
        { apiVersion: 'v1', kind: 'Pod' },
        { labelSelector: 'app=web' },
      )) {
        await plane.patch(
          { apiVersion: 'v1', kind: 'Node', name: spec.nodeName },
          lost('Ready', 'Unknown'),
          options,
        );
        await plane.patch(
          { apiVersion: 'v1', kind: 'Pod', namespace: 'default', name: metadata.name },
          lost('Ready', 'False'),
          options,
        );
      }
    };
    const file = join(home.folder, 'sim.backup');
    const before = await kubectl('get pods -l app=web -o jsonpath={..podIP}');
    const stopped = await simulator();
    process.kill(stopped.pid, 'SIGSTOP');
    await markLost();
    expect(await readyWeb()).toBe('False False False');
    await planeyard(`backup sim --to ${file}`);
    await kill([stopped]);
    await eventually(readyWeb).toBe('True True True');

    await planeyard('sleep sim');
    expect(await simulator()).toBeUndefined();
    await planeyard('wake sim');
    await eventually(readyWeb).toBe('True True True');
    await planeyard(`restore sim --from ${file} --yes`);
    await eventually(readyWeb).toBe('True True True');
    expect(await kubectl('get pods -l app=web -o jsonpath={..podIP}')).toBe(before);

    await planeyard('clone sim twin');
    await kubectl('--context twin scale deployment web --replicas 4');
    await eventually(() => readyWeb('twin')).toBe('True True True True');
    expect(await kubectl('--context twin logs deployment/web')).toContain('Nothing runs');
    await planeyard('delete twin');
    await planeyard('ctx sim');
  });

  test('an edit reaches the nodes, and keeps what a user has added', async () => {
    await kubectl('label node simulated-1 mine=yes');
    await kubectl('taint node simulated-1 mine:PreferNoSchedule');
    const asked = {
      capacity: { cpu: '2000m', 'example.com/gpu': 2 },
      labels: { disk: 'ssd' },
      taints: [{ key: 'spot', effect: 'PreferNoSchedule' }],
      zones: ['a', 'b'],
    };
    await edit({ nodes: { simulated: asked } });
    const summary = async () => {
      const {
        metadata: { labels },
        spec,
        status: { allocatable },
      } = await node('simulated-1');
      const taints = spec.taints.map(({ key }) => key).filter((key) => !key.includes('/'));
      return [
        labels.mine,
        labels.disk,
        labels['topology.kubernetes.io/zone'],
        allocatable.cpu,
        allocatable['example.com/gpu'],
        ...taints,
      ];
    };
    expect(await summary()).toEqual(['yes', 'ssd', 'a', '2', '2', 'mine', 'spot']);
    await edit({ nodes: { simulated: { capacity: null, labels: null, taints: null, zones: null } } });
    expect(await summary()).toEqual(['yes', undefined, undefined, '8', undefined, 'mine']);
  });

  test.each([
    [{ count: 5001 }, 'count: Invalid value: 5001'],
    [{ capacity: { memory: '4GB' } }, 'capacity.memory'],
    [{ capacity: { cpu: '-1' } }, 'capacity.cpu: must be from 0'],
    [{ capacity: { gpu: 1 } }, 'capacity.gpu: is not a resource'],
    [{ labels: { 'a b': 'c' } }, 'labels.a b: is not the name of a label'],
  ])('refuses %j', async (simulated, message) => {
    await expect(host.patch(planeRef('sim'), { spec: { nodes: { simulated } } })).rejects.toThrow(message);
  });

  test('a lower count drains the nodes that go, and waits for a budget', async () => {
    await run('guarded', {}, { nodeName: 'simulated-3' });
    await kubectl('label pod guarded guarded=yes');
    await kubectl('create pdb guarded --selector guarded=yes --min-available 1');
    await kubectl('wait pdb/guarded --for=jsonpath={.status.currentHealthy}=1');
    await planeyard('resize sim --nodes 1 --no-wait');
    await eventually(() => kubectl('events --for node/simulated-3')).toContain('disruption budget');
    await eventually(async () => conditionOf(await host.get(planeRef('sim')), 'Ready')?.message).toContain(
      'drains simulated-3',
    );
    await kubectl('delete pdb guarded');
    expect(await planeyard('resize sim --nodes 1')).toBe('sim has 1 simulated node.\n');
    expect(await kubectl('get nodes -o name')).toBe('node/simulated-1');
    await eventually(() => kubectl('get pods -o jsonpath={.items[*].spec.nodeName}')).toBe(
      'simulated-1 simulated-1 simulated-1',
    );
    await eventually(readyWeb).toBe('True True True');
  });

  test('the plane goes idle with them, and its pods are Ready when it wakes', async () => {
    await edit({ sleepAfter: '2s' });
    await untilIdle(host, 'sim');
    expect(await kubectl('top pods')).toContain('web');
    await edit({ sleepAfter: null });
    expect(await readyWeb()).toBe('True True True');
  });

  test('all of it goes with the field', async () => {
    await kubectl(
      'annotate storageclass standard --overwrite storageclass.kubernetes.io/is-default-class=false',
    );
    await edit({ nodes: { simulated: { labels: { last: 'edit' } } } });
    expect(await kubectl('get storageclasses')).not.toContain('(default)');
    await edit({ nodes: null });
    // The Deployment's status is no measure, since its controller stops with the nodes.
    expect(await kubectl('get nodes -o name')).toBe('');
    expect(await kubectl('get pods -l app=web -o jsonpath={.items[*].spec.nodeName}')).toBe('');
    await eventually(simulator).toBeUndefined();
    await eventually(() => kubectl('get storageclasses -o name')).toBe('');
    await eventually(() => kubectl('get apiservices,clusterroles -o name')).toEqual(
      expect.not.stringMatching(/metrics\.k8s|planeyard/),
    );
  });
});
