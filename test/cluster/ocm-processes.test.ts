import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MANAGED_CLUSTER } from '../../src/plane/features/ocm/kinds.ts';
import { SIGNING_REQUEST } from '../../src/kube/signing-requests.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { refOf } from '../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { applyPlane, kubectl, planeRef, processesIn, writesTo } from '../local/plane/fixture.ts';
import { ROOT } from '../support/bundle.ts';
import { type Home, makeHome, succeeded } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { checkRefusal, checkWork, deploymentsIn, sendWork, tracesIn } from '../support/ocm-checks.ts';
import { lacksOcm } from '../support/ocm-programs.ts';
import { klusterlet } from '../support/ocm.ts';

const example = (file: string) => join(ROOT, 'examples', file);
const agentRef = (name: string) => refOf(klusterlet(name));

// On the local host, but among the tests on pods: OCM's webhook servers bind every interface, and these have a network
// of their own. The cases build on each other.
describe.skipIf(lacksOcm())("OCM's own programs, as processes", { timeout: 400_000 }, () => {
  let home: Home;
  let host: KubeClient;
  let hub: KubeClient;
  let edge1: KubeClient;

  const planeyard = (line: string) => home.must(line.split(' '));
  const agentsOf = async (name: string) => processesIn(home, (await host.get(agentRef(name))).status.id);
  const membersOf = async (name: string) => JSON.parse(await planeyard(`describe ${name} -o json`)).members;
  const reconnect = async (name: string) => planeyard(`ctx ${name}`).then(() => home.clientOf(name));

  beforeAll(async () => {
    if (!process.env.RC_DIR) throw new Error('Run these tests with: npm run test:cluster');
    home = await makeHome();
    await home.must(['apply', '-f', example('ocm/planes.yaml'), '-f', example('hooks/ocm-hub.yaml')]);
    host = await home.clientOf('planeyard-local');
    hub = await reconnect('hub');
    edge1 = await reconnect('edge1');
  }, 400_000);
  afterAll(() => home?.dispose());

  test("a plane of type ocm has KubeFlex's Secret, and webhooks that refuse", async () => {
    expect((await host.get(planeRef('hub'))).status).toMatchObject({
      secretRef: { name: 'multicluster-controlplane-kubeconfig', key: 'kubeconfig' },
      versions: { ocm: '1.3.1' },
    });
    await checkRefusal(hub);
    const addOn = { kind: 'ClusterManagementAddOn', metadata: { name: 'trial' }, spec: {} };
    await hub.apply({ ...addOn, apiVersion: 'addon.open-cluster-management.io/v1beta1' });
    const converted = {
      apiVersion: 'addon.open-cluster-management.io/v1alpha1',
      kind: addOn.kind,
      name: 'trial',
    };
    expect(await hub.get(converted)).toMatchObject({ apiVersion: converted.apiVersion });
    await hub.delete(converted);
  });

  test("join approves only its own agent's request, and a work arrives and goes", async () => {
    const subject = '/O=system:open-cluster-management:edge1/CN=system:open-cluster-management:edge1:other';
    const key = [
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-keyout',
      join(home.folder, 'key'),
    ];
    const request = execFileSync('openssl', ['req', '-new', ...key, '-subj', subject], {
      stdio: 'pipe',
    }).toString('base64');
    const other = await hub.create({
      ...SIGNING_REQUEST,
      metadata: { name: 'other', labels: { 'open-cluster-management.io/cluster-name': 'edge1' } },
      spec: { request, signerName: 'kubernetes.io/kube-apiserver-client', usages: ['client auth'] },
    });
    expect(await planeyard('join edge1 --to hub')).toBe('edge1 is a member of hub, and ready.\n');
    expect((await hub.get(refOf(other))).status).toEqual({});
    await checkWork(hub, edge1, 'edge1');
    expect(await deploymentsIn(edge1)).toEqual([]);
  });

  test("with simulated nodes, a work's feedback shows ready replicas", async () => {
    await planeyard('resize edge1 --nodes 1');
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx:1.29' }] } };
    const identity = { namespace: 'default', name: 'web' };
    const work = await hub.create({
      apiVersion: 'work.open-cluster-management.io/v1',
      kind: 'ManifestWork',
      metadata: { namespace: 'edge1', name: 'web' },
      spec: {
        workload: {
          manifests: [
            {
              apiVersion: 'apps/v1',
              kind: 'Deployment',
              metadata: identity,
              spec: { replicas: 3, selector: { matchLabels: labels }, template },
            },
          ],
        },
        manifestConfigs: [
          {
            resourceIdentifier: { group: 'apps', resource: 'deployments', ...identity },
            feedbackRules: [{ type: 'WellKnownStatus' }],
          },
        ],
      },
    });
    const feedback = async () =>
      (await hub.get(refOf(work))).status.resourceStatus.manifests[0].statusFeedback.values;
    await eventually(feedback).toContainEqual({
      name: 'ReadyReplicas',
      fieldValue: { type: 'Integer', integer: 3 },
    });
    await hub.delete(refOf(work));
    await eventually(() => hub.get(refOf(work))).toBeUndefined();
  });

  test('the bootstrap token is revoked, and a second join changes nothing', async () => {
    const bootstrap = async () =>
      textOfSecret(await host.get(secretRef('edge1', 'bootstrap-hub-kubeconfig')));
    const before = await bootstrap();
    expect((await tracesIn(hub)).filter((line) => line.includes('bootstrap'))).toEqual([]);
    await planeyard('join edge1 --to hub');
    expect(await bootstrap()).toEqual(before);
  });

  test('with a second member, a Placement selects both', async () => {
    await planeyard('join edge2 --to hub');
    await kubectl(home, 'hub', 'apply', '-f', example('ocm/greeting.yaml'));
    const decided = 'jsonpath={.items[*].status.decisions[*].clusterName}';
    await eventually(() => kubectl(home, 'hub', 'get', 'placementdecisions', '-o', decided)).toBe(
      'edge1 edge2',
    );
    const greeting = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'default', name: 'greeting' };
    for (const member of [edge1, await reconnect('edge2')])
      await eventually(() => member.get(greeting)).toBeDefined();
    expect(await membersOf('hub')).toEqual(
      ['edge1', 'edge2'].map((name) => ({ name, ready: true, version: 'v1.34.3' })),
    );
    expect(await planeyard('describe hub')).toMatch(/Members:\n +edge1 +Ready/);
  });

  test.for([
    ['join edge1 --to hub --mode Default', 'has joined in the mode Detached'],
    ['join third --context edge1 --to hub --mode Default', 'needs an operator in third'],
    ['join edge1 --context edge2 --to hub', 'has another member named edge1'],
    ['unjoin edge1 --context edge2 --from hub', 'is another cluster'],
    ['unjoin hub --from hub', 'has no member named hub'],
  ])('%s is refused', async ([line, cause]) => {
    expect(await home.run(line.split(' '))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  });

  test('a settled reconcile writes nothing', async () => {
    const applied = async () =>
      (await Promise.all([host, edge1].map(writesTo))).map((counts) =>
        Object.entries(counts).filter(([request]) =>
          /^APPLY (?!flowschemas)|serviceaccounts|namespaces/.test(request),
        ),
      );
    const before = await applied();
    const { metadata } = await host.patch(agentRef('edge1'), {
      spec: { deployOption: { deletionGracePeriod: '31s' } },
    });
    await eventually(async () => (await host.get(agentRef('edge1'))).status.observedGeneration).toBe(
      metadata.generation,
    );
    expect(await applied()).toEqual(before);
  });

  test("the agents are restarted with a member's new CA", async () => {
    const before = (await agentsOf('edge1')).map(({ pid }) => pid);
    await planeyard('rotate edge1 --ca');
    edge1 = await reconnect('edge1');
    await checkWork(hub, edge1, 'edge1');
    expect((await agentsOf('edge1')).filter(({ pid }) => before.includes(pid))).toEqual([]);
  });

  test('Ready turns False while the hub sleeps, and all works again when it wakes', async () => {
    await planeyard('sleep hub');
    expect(await processesIn(home, (await host.get(planeRef('hub'))).status.id)).toEqual([]);
    const connection = async () => conditionOf(await host.get(agentRef('edge1')), 'HubConnectionDegraded');
    await eventually(connection).toMatchObject({
      status: 'True',
      reason: expect.stringContaining(',HubKubeConfigError'),
    });
    await planeyard('wake hub');
    await eventually(connection).toMatchObject({ status: 'False' });
    await checkWork(hub, edge1, 'edge1');
  });

  test("after the hub's CA is rotated, a member registers again by itself and keeps its works", async () => {
    const { sent } = await sendWork(hub, edge1, 'edge1', 'kept');
    const { uid } = (await edge1.get(sent)).metadata;
    await planeyard('rotate hub --ca');
    hub = await reconnect('hub');
    await checkRefusal(hub);
    await checkWork(hub, edge1, 'edge1');
    expect((await edge1.get(sent)).metadata.uid).toBe(uid);
  });

  test('a gate that is turned off stops its controller', async () => {
    await kubectl(home, 'hub', 'delete', '-f', example('ocm/greeting.yaml'));
    succeeded(
      await applyPlane(home, 'hub', {
        type: 'ocm',
        ocm: { featureGates: { ManifestWorkReplicaSet: false } },
      }),
    );
    expect((await home.processes()).filter(({ command }) => command.includes('/work manager'))).toEqual([]);
  });

  test('a ManagedCluster or a Klusterlet that is deleted comes back', async () => {
    const edge2 = await home.clientOf('edge2');
    for (const [client, ref] of [
      [hub, { ...MANAGED_CLUSTER, name: 'edge2' }],
      [host, agentRef('edge2')],
    ] as const) {
      const { uid } = (await client.get(ref)).metadata;
      await client.delete(ref);
      await eventually(async () => ((await client.get(ref))?.metadata.uid ?? uid) === uid).toBe(false);
      await planeyard('join edge2 --to hub');
      await checkWork(hub, edge2, 'edge2');
    }
    await planeyard('unjoin edge2 --from hub');
    expect(await tracesIn(edge2)).toEqual([]);
  });

  test('unjoin --force leaves the workloads and nothing of the agent', async () => {
    const { sent } = await sendWork(hub, edge1, 'edge1', 'stays');
    const { id } = (await host.get(agentRef('edge1'))).status;
    await planeyard('unjoin edge1 --from hub --force');
    expect(await edge1.get(sent)).toBeDefined();
    expect([...(await tracesIn(edge1)), ...(await tracesIn(host)), ...(await processesIn(home, id))]).toEqual(
      [],
    );
    expect(await membersOf('hub')).toEqual([]);
    expect((await tracesIn(hub)).filter((line) => line.includes('edge'))).toEqual([]);
    await planeyard('delete hub');
  });

  test('a hook makes a plane a hub, which a cluster joins by its context and leaves again', async () => {
    await planeyard('create made -p ocm-hub');
    const made = await home.clientOf('made');
    await planeyard('join far --context edge1 --to made');
    const { sent } = await sendWork(made, edge1, 'far');
    expect(await membersOf('made')).toMatchObject([{ name: 'far', ready: true }]);
    await planeyard('unjoin far --context edge1 --from made');
    expect(await edge1.get(sent)).toBeUndefined();
    expect(await tracesIn(edge1)).toEqual([]);
  });

  test('a member plane that is deleted takes its Klusterlet along, and a hub plane its ClusterManager', async () => {
    await planeyard('join edge2 --to clustermanager/made-hub');
    await planeyard('delete edge2');
    await eventually(() => host.get(agentRef('edge2'))).toBeUndefined();
    await planeyard('delete made --timeout 2m');
    expect(await tracesIn(host)).toEqual([]);
    expect(
      (await home.processes()).filter(({ command }) => / (agent|webhook-server) /.test(command)),
    ).toEqual([]);
  });
});
