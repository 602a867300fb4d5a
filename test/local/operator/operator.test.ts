import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { refOf } from '../../../src/kube/objects.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { planeyard } from '../../../src/apis/data-store/group.ts';
import { crdRef, installCrdsAhead } from '../../../src/operator/crds.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../../src/operator/install/install.ts';
import { recordInstall } from '../../../src/operator/install/record.ts';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  leaseRef,
  WEBHOOK_CONFIGURATION,
  WEBHOOK_SECRET,
} from '../../../src/operator/names.ts';
import { controlPlaneDefinition } from '../../../src/apis/control-plane/control-plane-schema.ts';
import { CONTROL_PLANE, KUBEFLEX_GROUP } from '../../../src/apis/control-plane/names.ts';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import { DATA_STORE, STORE_FINALIZER } from '../../../src/apis/data-store/names.ts';
import { tenantRecord } from '../../../src/plane/stores/tenant-record.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { idleDeployment } from '../../support/hooks.ts';
import { freePort } from '../../support/free-port.ts';
import { havePrograms } from '../../support/programs.ts';
import { type BareHost, type Operator, PATIENCE, startBareHost } from './bare-host.ts';

const OUR_CRD: any = crdOf(controlPlaneDefinition);
const UPSTREAM_CRD = {
  ...OUR_CRD,
  spec: {
    ...OUR_CRD.spec,
    names: { ...OUR_CRD.spec.names, categories: ['theirs'] },
    conversion: {
      strategy: 'Webhook',
      webhook: {
        conversionReviewVersions: ['v1'],
        clientConfig: { service: { namespace: 'default', name: 'theirs' } },
      },
    },
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};
const LEASE = leaseRef('planeyard-system');
const CA_SECRET = secretRef('planeyard-system', WEBHOOK_SECRET);

const plane = (name: string, spec = {}) => ({
  ...CONTROL_PLANE,
  metadata: { name },
  spec: { type: 'k8s', ...spec },
});
const AGAINST_POLICY = { backend: 'shared', components: { apiServer: { image: 'example.test/own:1' } } };

// The cases follow one host through its life, in order.
describe.skipIf(!havePrograms)('planeyard operator', () => {
  let host: BareHost;
  let operator: Operator;
  const get = (ref: Parameters<BareHost['client']['get']>[0]): Promise<any> => host.client.get(ref);
  const admission = (spec: object) =>
    host.client.create(plane('probe', spec), { dryRun: true }).then(
      () => 'admitted',
      (error: Error) => error.message,
    );
  const scaleUpstream = (replicas: number) => {
    const labels = { app: 'kubeflex' };
    const template = {
      metadata: { labels },
      spec: { containers: [{ name: 'manager', image: 'example.test/kubeflex' }] },
    };
    return host.client.apply({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'kubeflex-controller-manager', namespace: 'default' },
      spec: { replicas, selector: { matchLabels: labels }, template },
    });
  };
  const standsBack = (value: number) =>
    expect
      .poll(() => operator.metrics(), PATIENCE)
      .toContain(`planeyard_standing_back{group="${KUBEFLEX_GROUP}"} ${value}`);

  beforeAll(async () => {
    host = await startBareHost();
  });
  afterAll(() => host?.stop());

  it('stands back from a running upstream operator, and says so', async () => {
    await host.client.apply(UPSTREAM_CRD);
    await scaleUpstream(1);
    operator = await host.startOperator(['--lease-duration', '1h']);
    await operator.logged('running');
    await host.client.create(plane('theirs'));

    expect((await operator.logged('standing back')).detail).toContain('default/kubeflex-controller-manager');
    await standsBack(1);
    expect((await operator.get('/readyz')).status).toBe(200);
    expect((await get(refOf(OUR_CRD))).spec).toMatchObject(UPSTREAM_CRD.spec);
    expect(JSON.stringify((await get(WEBHOOK_CONFIGURATION)) ?? {})).not.toContain(KUBEFLEX_GROUP);
    expect((await host.client.delete(refOf(plane('theirs'))))?.metadata.finalizers).toBeUndefined();
  });

  it('takes over when that is scaled to zero, with exactly our CRD', async () => {
    await scaleUpstream(0);
    await standsBack(0);
    expect((await get(refOf(OUR_CRD))).spec).toEqual({ ...OUR_CRD.spec, conversion: { strategy: 'None' } });
  });

  it('refuses at admission what its policy forbids, by field', async () => {
    await expect.poll(() => admission(AGAINST_POLICY), PATIENCE).toContain('spec.components.apiServer.image');
    expect(await admission({})).toBe('admitted');
  });

  it('steps back when the upstream operator returns, and fixes the CRD after it', async () => {
    await scaleUpstream(1);
    await standsBack(1);
    await expect.poll(() => admission(AGAINST_POLICY), PATIENCE).toBe('admitted');
    await host.client.apply(UPSTREAM_CRD, { force: true });
    await scaleUpstream(0);
    await standsBack(0);
    expect((await get(refOf(OUR_CRD))).spec).toEqual({ ...OUR_CRD.spec, conversion: { strategy: 'None' } });
  });

  it('brings back a deleted CRD, CA and webhook configuration', async () => {
    for (const ref of [refOf(OUR_CRD), CA_SECRET, WEBHOOK_CONFIGURATION]) {
      const { uid } = (await get(ref)).metadata;
      await host.client.delete(ref);
      await expect.poll(async () => (await get(ref))?.metadata.uid ?? uid, PATIENCE).not.toBe(uid);
    }
    await expect.poll(() => admission(AGAINST_POLICY), PATIENCE).toContain('spec.components.apiServer.image');
  });

  it('reports reconciles, parts, its queue and planes', async () => {
    // Its namespace is someone else's, so the plane stalls and the host comes to rest.
    await host.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'stuck-system' } });
    await host.client.create(idleDeployment('stuck-system'));
    await host.client.create(plane('stuck'));
    await expect
      .poll(() => operator.metrics(), PATIENCE)
      .toContain('planeyard_planes{kind="ControlPlane",state="stalled"} 1');
    const text = await operator.metrics();
    expect(text).toMatch(/^planeyard_passes_total{kind="ControlPlane",outcome="done"} \d/m);
    expect(text).toMatch(
      /^planeyard_part_duration_seconds_count{kind="ControlPlane",part="namespace"} [1-9]/m,
    );
    expect(text).toMatch(/^planeyard_queue_depth{kind="ControlPlane"} \d/m);
    expect(text).toMatch(/^planeyard_leader 1/m);
    expect((await operator.get('/healthz')).status).toBe(200);
  });

  it('is not uninstalled while a plane exists', async () => {
    expect(await host.home.run(['uninstall'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('still has planes: stuck'),
    });
  });

  it('hands over at once on a graceful stop', async () => {
    const url = `https://localhost:${await freePort()}`;
    const standby = await host.startOperator(['--lease-duration', '1h', '--webhook-url', url]);
    await standby.logged('standing by');
    expect((await standby.get('/readyz')).status).toBe(200);
    expect(await standby.metrics()).toMatch(/^planeyard_leader 0/m);

    // The first lease would last an hour, so only its release explains the change.
    expect((await operator.stop()).code).toBe(0);
    operator = standby;
    await operator.logged('running');
    expect((await get(WEBHOOK_CONFIGURATION)).webhooks[0].clientConfig.url).toBe(`${url}/validate`);
    await expect.poll(() => admission(AGAINST_POLICY), PATIENCE).toContain('spec.components.apiServer.image');
  });

  it('is replaced after a kill, and its successor writes nothing but the lease', async () => {
    await operator.stop('SIGKILL');
    const { holderIdentity } = (await get(LEASE)).spec;
    const before = (await host.writes()).length;
    const { origin } = new URL((await get(WEBHOOK_CONFIGURATION)).webhooks[0].clientConfig.url);

    // While no operator runs, only a new spec is refused.
    expect(await admission({})).toContain('failed calling webhook');
    const stuck = refOf(plane('stuck'));
    await host.client.patch(stuck, { metadata: { finalizers: null } }, { dryRun: true });
    await host.client.patch(stuck, { status: { url: 'x' } }, { subresource: 'status', dryRun: true });

    operator = await host.startOperator(['--webhook-url', origin]);
    expect((await operator.logged('standing by')).leader).toBe(holderIdentity);
    // A lease that is short from the start would also run out under a slow but living leader.
    await host.client.patch(LEASE, { spec: { leaseDurationSeconds: 1 } });
    await operator.logged('running');
    const { renewTime } = (await get(LEASE)).spec;
    await expect.poll(async () => (await get(LEASE)).spec.renewTime, PATIENCE).not.toBe(renewTime);
    expect(new Set((await host.writes()).slice(before))).toEqual(new Set(['leases']));
  });

  it('removes its webhook configuration when it stops, and is not uninstalled before', async () => {
    await host.home.must(['delete', 'stuck', '--host', 'bare']);
    expect((await host.home.run(['uninstall'])).stderr).toContain('running outside the cluster');
    expect((await operator.stop()).code).toBe(0);
    expect(await get(WEBHOOK_CONFIGURATION)).toBeUndefined();
    expect((await get(LEASE)).spec.holderIdentity).toBeUndefined();
  });

  it('has a command that finds nothing name the host that it asked, and the current context', async () => {
    const commands = [
      ['list'],
      ['pool', 'list'],
      ['describe', 'karmada/x', '-n', 'team'],
      ['delete', 'x'],
      ['ctx', 'x'],
    ];
    const outcomes = await Promise.all(commands.map((args) => host.home.run(args)));
    expect(outcomes.map(({ code }) => code)).toEqual([0, 0, 1, 1, 1]);
    for (const { stderr } of outcomes)
      expect(stderr).toMatch(/on the local host\..*\n.*"bare" was not asked. Add --host bare/);
    expect((await host.home.run(['logs', 'x', '--host', 'bare'])).stderr).toMatch(
      /"x" in the host "bare". See what there is with: planeyard list --host bare\n$/,
    );
    expect(await host.home.run(['list', '-o', 'json'])).toEqual({ code: 0, stdout: '[]\n', stderr: '' });
  });

  it("installs CRDs ahead of an older leader, but over no later release's", async () => {
    const ref = crdRef(planeyard.definitions[0]!);
    const schemaAfter = async (release: string) => {
      const annotations = { 'planeyard.dev/release': release, 'planeyard.dev/schema': 'other' };
      await host.client.patch(ref, { metadata: { annotations } });
      await installCrdsAhead(host.client, [planeyard], AbortSignal.timeout(PATIENCE.timeout));
      return (await get(ref)).metadata.annotations['planeyard.dev/schema'];
    };
    expect(await schemaAfter('999.0.0')).toBe('other');
    expect(await schemaAfter('0.0.1')).not.toBe('other');
  });

  it('names the way on when a deletion has no operator to finish it', async () => {
    const { client, home } = host;
    const orphan = plane('orphan');
    await client.create({ ...orphan, metadata: { name: 'orphan', finalizers: ['example.test/held'] } });
    const advice = async () => (await home.run(['uninstall'])).stderr;
    expect((await home.run(['delete', 'orphan', '--host', 'bare', '--no-wait'])).stderr).toContain(
      'planeyard operator --host bare',
    );

    const install = {
      ...DEFAULT_INSTALL,
      namespace: 'ours',
      image: 'example.test/ours:1',
      settings: { controllers: 'ocm', allowUrls: '*' },
    };
    await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ours' } });
    const objects = await manifestsOf(install);
    for (const object of objects) await client.apply(object);
    expect(await advice()).toContain('planeyard init --host bare --controllers ocm,kubeflex');
    const deployment = refOf(objects.at(-1)!);
    await client.patch(deployment, { spec: { replicas: 0 } });
    expect(await advice()).toContain('kubectl scale deployment planeyard -n ours --replicas=1');

    await recordInstall(client, 'ours', [controlPlaneDefinition], AbortSignal.timeout(PATIENCE.timeout));
    await client.delete(deployment);
    const flags = "--image example.test/ours:1 --controllers ocm --allow-urls '*'";
    expect(await advice()).toContain(`planeyard init --host bare --namespace ours ${flags}`);
    await client.delete({ apiVersion: 'v1', kind: 'Namespace', name: 'ours' });
    expect(await advice()).toContain(`--namespace ours-2 ${flags}`);
    await client.patch(refOf(orphan), { metadata: { finalizers: null } });
  });

  it("is not uninstalled over a deleted plane's data, and then removes what Helm lost track of", async () => {
    const { client, home } = host;
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'planeyard-store-default' } };
    const record = tenantRecord('default', { user: 'planeyard-a', prefix: '/a/' }, 'ControlPlane kept');
    const store = { ...DATA_STORE, metadata: { name: 'default', finalizers: [STORE_FINALIZER] } };
    for (const object of [namespace, record, store])
      await client.apply(object, { fieldManager: 'planeyard' });
    expect(await home.run(['uninstall'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/retained data of ControlPlane kept.*kubectl delete configmap/),
    });

    await client.delete(refOf(record));
    for (const ref of [CLUSTER_ROLE, CLUSTER_ROLE_BINDING])
      await client.patch(ref, { metadata: { labels: { 'app.kubernetes.io/managed-by': 'Helm' } } });
    expect(await home.run(['uninstall'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('removed DataStore default'),
    });
    for (const ref of [CLUSTER_ROLE, CLUSTER_ROLE_BINDING, crdRef(planeyard.definitions[0]!)])
      expect(await get(ref)).toBeUndefined();
  });

  it('exits when it cannot renew the lease', async () => {
    const proxy = await startFaultProxy(host.server.port);
    onTestFinished(() => proxy.stop());
    operator = await host.startOperator(['--lease-duration', '3s'], proxy.port);
    // On a busy machine it may lose so short a lease with no help.
    await expect
      .poll(() => JSON.stringify(operator.lines()), PATIENCE)
      .toMatch(/"(running|operator failed)"/);
    proxy.refusing = true;
    proxy.freeze();
    await operator.logged('operator failed');
    expect((await operator.outcome).code).toBe(1);
    expect(operator.lines().at(-1).error).toContain('could not be renewed');
  });

  it.each([
    [['init', '--host', 'planeyard-local'], 'is the local host'],
    [['init', '--image', 'Not An Image'], 'is not an image reference'],
    [['init', '--webhook-port', '443'], 'takes a port from 1024'],
    [['init', '--kubeconfig', 'missing'], 'has no current context'],
  ])('%j is refused', async (args, message) => {
    expect(await host.home.run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  it('images needs no host, and follows the registry and the manifest', async () => {
    const images = async (args: string[], input?: object) => {
      const options = { input: JSON.stringify(input), env: { KUBECONFIG: 'missing' } };
      return (await host.home.must(['images', ...args], options)).trim().split('\n');
    };
    const [defaults, own] = await Promise.all([
      images(['--registry', 'mirror.test/k8s']),
      images(['-f', '-'], plane('a', { version: '1.33.1' })),
    ]);
    expect(defaults).toContain('mirror.test/k8s/kube-scheduler:v1.34.3');
    expect(defaults.filter((image) => !image.startsWith('mirror.test/k8s/'))).toEqual([]);
    expect(own).toContain('127.0.0.1:1/kube-apiserver:v1.33.1');
    expect(own.join()).not.toContain('kube-scheduler');
  });
});
