import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ocm } from '../../src/apis/ocm/group.ts';
import { conditionOf } from '../../src/kube/conditions.ts';
import { refOf } from '../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { DEFAULT_OCM_VERSION, imagesOfRelease } from '../../src/plane/features/ocm/programs.ts';
import { ROOT } from '../support/bundle.ts';
import { Hosted } from '../support/cluster.ts';
import { lift } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import { admit, checkRefusal, checkWork, deploymentsIn, sendWork } from '../support/ocm-checks.ts';
import { chartOf, CLUSTERADM, lacksInstallers, OPERATOR_NAMESPACE } from '../support/ocm-operator.ts';
import { lacksOcm } from '../support/ocm-programs.ts';
import { clusterManager, klusterlet } from '../support/ocm.ts';
import { CLOSED_REGISTRY } from '../support/programs.ts';

// The host is both the hub and its member.

const LONG = { timeout: 400_000, interval: 1000 };
const [HUB, AGENTS] = ['open-cluster-management-hub', 'open-cluster-management-agent'];
const [MANAGER, AGENT] = [refOf(clusterManager('cluster-manager')), refOf(klusterlet('klusterlet'))];

let hosted: Hosted;

async function run(program: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, KUBECONFIG: hosted.home.kubeconfig, HOME: hosted.home.folder };
  return (await promisify(execFile)(program, args, { env })).stdout;
}
const clusteradm = (...args: string[]) => run(CLUSTERADM, ...args, '--timeout=400');
const conditions = async (ref) =>
  Object.fromEntries((await hosted.get(ref)).status.conditions.map((it) => [it.type, it]));
const untilReady = (ref) =>
  eventually(async () => conditionOf(await hosted.get(ref), 'Ready'), LONG).toMatchObject({ status: 'True' });
const untilGone = (ref) => eventually(() => hosted.get(ref), LONG).toBeUndefined();
const programs = async (): Promise<any[]> =>
  (await deploymentsIn(hosted.client)).filter(({ metadata }) => [HUB, AGENTS].includes(metadata.namespace!));

async function expectOnlyOurWrites() {
  const managers = await hosted.kubectl(
    'get',
    'deployments',
    '-n',
    HUB,
    '-o',
    'jsonpath={..managedFields[*].manager}',
  );
  expect(new Set(managers.split(' '))).toEqual(new Set(['planeyard', 'kube-controller-manager']));
}

async function joinWithClusteradm(...initFlags: string[]) {
  const printed = await clusteradm('init', '--wait', ...initFlags);
  const [, token, server] = /--hub-token (\S+) --hub-apiserver (\S+)/.exec(printed)!;
  await eventually(() => checkRefusal(hosted.client), LONG).toBeUndefined();
  await clusteradm(
    'join',
    '--wait',
    `--hub-token=${token}`,
    `--hub-apiserver=${server}`,
    '--cluster-name=own',
  );
  await clusteradm('accept', '--wait', '--clusters=own');
  await untilListed();
}

const untilListed = () =>
  eventually(() => clusteradm('get', 'clusters', '-o', 'table'), LONG).toMatch(/^own +true +True/m);

async function unjoinWithClusteradm() {
  await clusteradm('unjoin', '--cluster-name=own');
  expect((await programs()).filter(({ metadata }) => metadata.namespace === AGENTS)).toEqual([]);
  await untilGone({ apiVersion: 'v1', kind: 'Namespace', name: AGENTS });
}

// OCM's installers leave the webhooks on 9443.
beforeAll(() => lift('firewall'));

describe.skipIf(lacksOcm() || lacksInstallers())("OCM's installers", { timeout: 1_200_000 }, () => {
  beforeAll(async () => {
    hosted = await Hosted.start('--controllers', 'ocm');
    await hosted.kubectl('create', '-f', join(ROOT, 'examples/ocm/in-charge.yaml'));
  });
  afterAll(async () => {
    await hosted?.kubectl(
      'delete',
      'namespace',
      '--ignore-not-found',
      OPERATOR_NAMESPACE,
      HUB,
      `${AGENTS}-addon`,
      'own',
      'cluster1',
    );
    // What clusteradm leaves.
    for (const kind of ['ClusterRole', 'ClusterRoleBinding'])
      for (const object of await hosted.client.list({ apiVersion: 'rbac.authorization.k8s.io/v1', kind }))
        if (
          /open-cluster-management|^cluster-manager$|^klusterlet$|agent-registration/.test(
            object.metadata.name,
          )
        )
          await hosted.client.delete(refOf(object));
    await hosted?.stopOperator();
    await hosted?.home.dispose();
  }, 600_000);

  test("both charts' default resources get Ready", async () => {
    const { client } = hosted;
    for (const chart of ['cluster-manager', 'klusterlet'] as const)
      await run(
        'helm',
        'install',
        chart,
        chartOf(chart),
        '--skip-crds',
        '-n',
        OPERATOR_NAMESPACE,
        `--set=images.tag=v${DEFAULT_OCM_VERSION}`,
      );
    await untilReady(MANAGER);
    const stop = await admit(
      client,
      client,
      'cluster1',
      { ...client.connection, server: 'https://kubernetes.default.svc' },
      AGENTS,
    );
    await untilReady(AGENT).finally(stop);
    await checkWork(client, client, 'cluster1');
    await expectOnlyOurWrites();

    const debugServer = `/api/v1/namespaces/${HUB}/services/https:cluster-manager-placement:9443/proxy/healthz`;
    expect(await hosted.kubectl('get', '--raw', debugServer)).toBe('ok');
    await client.patch(MANAGER, { spec: { placementConfiguration: null } });
    await untilGone({ apiVersion: 'v1', kind: 'Service', namespace: HUB, name: 'cluster-manager-placement' });

    // A work whose agent is gone holds up the hub's deletion.
    const { work, sent } = await sendWork(client, client, 'cluster1', 'stranded');
    await run('helm', 'uninstall', 'klusterlet', '-n', OPERATOR_NAMESPACE);
    await untilGone(AGENT);
    await run('helm', 'uninstall', 'cluster-manager', '-n', OPERATOR_NAMESPACE);
    await eventually(async () => (await conditions(MANAGER)).Ready.message, LONG).toContain(
      'held by ManifestWork cluster1/stranded',
    );
    await client.patch(work, { metadata: { finalizers: null } });
    await client.delete(sent);
    await untilGone(MANAGER);
  });

  test('clusteradm works with planeyard in charge from the start', async () => {
    await joinWithClusteradm();
    for (const ref of [MANAGER, AGENT]) await untilReady(ref);
    await expectOnlyOurWrites();
    await checkWork(hosted.client, hosted.client, 'own');
    await unjoinWithClusteradm();
    await hosted.home.must(['unjoin', 'own', '--force', '--from', 'clustermanager/cluster-manager']);
    await hosted.home.must(['delete', 'clustermanager/cluster-manager']);
  });

  test('clusteradm works by takeover, and pods of ours that fail do no harm', async () => {
    const { client } = hosted;
    const scale = (...names: string[]) =>
      hosted.kubectl('scale', 'deployment', ...names, '-n', OPERATOR_NAMESPACE, '--replicas=0');
    await hosted.kubectl('delete', 'leases', '--all', '-n', OPERATOR_NAMESPACE);
    const values = join(hosted.home.folder, 'values.yaml');
    await writeFile(values, 'replicaCount: 1');
    await hosted.kubectl('delete', 'deployments', '--all', '-n', OPERATOR_NAMESPACE, '--cascade=foreground');
    await joinWithClusteradm('--enable-sync-labels', `--cluster-manager-values-file=${values}`);

    // A webhook with the node's ports cannot have two pods, so theirs must stop before ours starts.
    const bindConfiguration = { hostNetwork: true, port: 19443, healthProbePort: 18000, metricsPort: 0 };
    const deployOption = { default: { workWebhookConfiguration: { bindConfiguration } } };
    await client.patch(MANAGER, { metadata: { labels: { team: 'blue' } }, spec: { deployOption } });
    await eventually(async () => (await hosted.pods(HUB, 'team=blue')).length, LONG).toBe(6);
    await hosted.kubectl('rollout', 'status', 'deployment', '-n', HUB);
    // Their operator moves the Service's port before it moves the webhook's.
    const webhook =
      'validatingwebhookconfiguration/manifestworkvalidators.admission.work.open-cluster-management.io';
    await eventually(() => hosted.kubectl('get', webhook, '-o', 'jsonpath={..service.port}'), LONG).toBe(
      '19443',
    );
    await eventually(() => checkRefusal(client), LONG).toBeUndefined();
    await checkWork(client, client, 'own');
    const certificate = async () =>
      textOfSecret(await hosted.get(secretRef(AGENTS, 'hub-kubeconfig-secret')))['tls.crt'];
    const before = await certificate();
    const steps = await ocm.previewTakeover!(await hosted.get(MANAGER), hosted as any);
    expect(steps.filter(({ action }) => action !== 'adopt').map(({ action }) => action)).toEqual(
      Array(6).fill('restart'),
    );

    await scale('cluster-manager');
    await eventually(
      () =>
        hosted.kubectl('get', 'pods', '-n', OPERATOR_NAMESPACE, '-l', 'app=cluster-manager', '-o', 'name'),
      LONG,
    ).toBe('');
    const { work, placement } = imagesOfRelease();
    await client.patch(MANAGER, { spec: { workImagePullSpec: `${CLOSED_REGISTRY}/missing:1` } });
    await scale('klusterlet');
    await eventually(() => conditions(MANAGER), LONG).toMatchObject({
      Stalled: { reason: 'TakeoverFailed', message: expect.stringContaining('missing:1 cannot be pulled') },
      HubRegistrationDegraded: { status: 'False' },
      HubPlacementDegraded: { status: 'False' },
    });
    await eventually(() => checkRefusal(client), LONG).toBeUndefined();

    await client.patch(MANAGER, {
      spec: { workImagePullSpec: work, placementImagePullSpec: `${CLOSED_REGISTRY}/missing:2` },
    });
    await eventually(() => conditions(MANAGER), LONG).toMatchObject({
      Ready: { message: expect.stringMatching(/missing:2 cannot be pulled.*pods go on running/s) },
      HubPlacementDegraded: { status: 'False' },
    });
    await client.patch(MANAGER, { spec: { placementImagePullSpec: placement } });
    for (const ref of [MANAGER, AGENT]) await untilReady(ref);
    expect(
      await hosted.pods(HUB, 'planeyard.dev/id,team=blue,app=clustermanager-registration-controller'),
    ).toHaveLength(1);
    await checkRefusal(client);
    await checkWork(client, client, 'own');
    await untilListed();
    expect(await certificate()).toBe(before);

    await unjoinWithClusteradm();
    await hosted.home.must(['unjoin', 'own', '--force', '--from', 'clustermanager/cluster-manager']);
    await hosted.home.must(['delete', 'clustermanager/cluster-manager']);
    expect(await programs()).toEqual([]);
  });
});
