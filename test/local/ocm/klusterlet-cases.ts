import { expect, test } from 'vitest';
import { APPLIED_WORK } from '../../../src/plane/features/ocm/kinds.ts';
import { parseServer } from '../../../src/kube/connection.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { secretRef } from '../../../src/kube/secrets.ts';
import { eventually } from '../../support/eventually.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { deploymentsIn, tracesIn } from '../../support/ocm-checks.ts';
import { klusterlet } from '../../support/ocm.ts';
import { type Clusters, crdsIn, Deployed, kubeconfigOf } from './fixture.ts';

const INPUT = 'external-managed-kubeconfig';
const AGENT_NAMESPACE = 'open-cluster-management-agent';
const MANIFEST = klusterlet('edge', { clusterName: 'edge', deployOption: { mode: 'Detached' } });
const hubFault = (reason: string) => ({ HubConnectionDegraded: { status: 'True', reason } });

export function klusterletCases(clusters: Clusters) {
  const agent = () => new Deployed(clusters.host, refOf(MANIFEST));
  const derived = () =>
    Promise.all(['registration', 'work'].map((name) => agent().connection(`${INPUT}-${name}`)));

  test('waits for its Secrets, and then puts accounts and CRDs on the managed cluster', async () => {
    const { host, edge } = clusters;
    await host.apply(MANIFEST);
    await agent().until({
      ReadyToApply: {
        status: 'False',
        reason: 'KlusterletPrepareFailed',
        message: expect.stringContaining(`edge/${INPUT}`),
      },
      ...hubFault('BootstrapSecretMissing,HubKubeConfigSecretMissing'),
    });
    await agent().supply(INPUT, { kubeconfig: kubeconfigOf(edge) });
    await agent().until({
      ReadyToApply: { status: 'True', reason: 'KlusterletPrepared' },
      Applied: { status: 'True', reason: 'KlusterletApplied' },
      Available: { status: 'False', reason: 'NoAvailablePods' },
      Ready: { status: 'False', message: expect.stringContaining('Secret edge/bootstrap-hub-kubeconfig') },
    });
    expect((await crdsIn(edge)).map(({ spec }) => spec.names.plural)).toEqual([
      'appliedmanifestworks',
      'clusterclaims',
    ]);
    expect(await deploymentsIn(edge)).toEqual([]);
    expect((await tracesIn(edge)).filter((line) => line.startsWith('Secret'))).toEqual([]);
  });

  test('gives each agent an account of its own in either cluster', async () => {
    const inManaged = ['list nodes', 'create configmaps default', 'create namespaces', 'delete nodes'];
    // The work agent's rights come by aggregation, which takes a moment.
    await eventually(() => agent().rightsOf(`${INPUT}-work`, ...inManaged)).toEqual({
      user: `system:serviceaccount:${AGENT_NAMESPACE}:edge-work-sa`,
      may: ['create configmaps default', 'create namespaces'],
    });
    expect(await agent().rightsOf(`${INPUT}-registration`, ...inManaged)).toEqual({
      user: `system:serviceaccount:${AGENT_NAMESPACE}:edge-registration-sa`,
      may: ['list nodes', 'create namespaces'],
    });
    const inHost = [`get secrets ${AGENT_NAMESPACE}`, 'get secrets edge', 'get secrets one-system'];
    expect((await agent().rightsOf('edge-registration-sa-kubeconfig', ...inHost)).may).toEqual([inHost[0]]);
    expect((await agent().rightsOf('edge-work-sa-kubeconfig', ...inHost)).may).toEqual([]);
  });

  test("rewrites their kubeconfigs when the source's tls-server-name, server or CA changes", async () => {
    const { edge, hub } = clusters;
    const changes = [
      { tlsServerName: 'kubernetes.default' },
      { server: edge.connection.server.replace('127.0.0.1', 'localhost') },
      { ca: `${edge.connection.ca}${hub.connection.ca}` },
    ];
    for (const change of changes) {
      await agent().supply(INPUT, { kubeconfig: kubeconfigOf(edge, change) });
      await eventually(derived).toMatchObject([change, change]);
    }
    expect(
      (await derived()).flatMap(({ key, insecure, tlsServerName }) => key ?? insecure ?? tlsServerName ?? []),
    ).toEqual([]);
  });

  test('replaces the token of an account that was made anew', async () => {
    const { token } = await agent().secret(`${INPUT}-work`);
    await clusters.edge.delete({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      namespace: AGENT_NAMESPACE,
      name: 'edge-work-sa',
    });
    await eventually(async () => (await agent().secret(`${INPUT}-work`)).token === token).toBe(false);
    await eventually(() => agent().rightsOf(`${INPUT}-work`, 'create namespaces')).toMatchObject({
      may: ['create namespaces'],
    });
  });

  test("says what is wrong with the way to the hub, in upstream's reasons", async () => {
    const { hub } = clusters;
    const bootstrap = (kubeconfig: string) => agent().supply('bootstrap-hub-kubeconfig', { kubeconfig });
    await bootstrap('{');
    await agent().until(hubFault('BootstrapSecretError,HubKubeConfigSecretMissing'));
    await bootstrap(kubeconfigOf(hub, { cert: undefined, key: undefined, token: 'wrong' }));
    await agent().until(hubFault('BootstrapSecretUnauthorized,HubKubeConfigSecretMissing'));
    await bootstrap(kubeconfigOf(hub));
    await agent().until(hubFault('BootstrapSecretFunctional,HubKubeConfigSecretMissing'));

    // What the registration agent would write.
    const write = (texts: Record<string, string>) =>
      agent().supply('edge-hub-kubeconfig-secret', texts, AGENT_NAMESPACE);
    await write({ 'cluster-name': 'edge' });
    await agent().until(hubFault('BootstrapSecretFunctional,HubKubeConfigMissing'));
    const { cert = '', key = '' } = hub.connection;
    await write({ 'cluster-name': 'edge', kubeconfig: kubeconfigOf(hub), 'tls.crt': cert, 'tls.key': key });
    await agent().until(hubFault('BootstrapSecretFunctional,HubKubeConfigUnauthorized'));
    // The hub has no such ManagedCluster, and that does not hold the work agent back.
    const { parts } = (await clusters.host.get(refOf(MANIFEST))).status;
    expect(parts.find(({ name }) => name === 'work-agent').state).not.toBe('Blocked');
  });

  test("leaves the managed cluster's workloads when it is deleted, and nothing of the agents", async () => {
    const { host, edge } = clusters;
    const applied = await edge.apply({
      ...APPLIED_WORK,
      metadata: {
        name: 'work',
        finalizers: ['cluster.open-cluster-management.io/applied-manifest-work-cleanup'],
      },
      spec: { agentID: (await host.get(refOf(MANIFEST))).metadata.uid },
    });
    const ownerReferences = [{ ...APPLIED_WORK, name: 'work', uid: applied.metadata.uid }];
    const workload = await edge.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace: 'default', name: 'sent', ownerReferences },
    });
    await agent().remove();
    expect(await tracesIn(edge)).toEqual([]);
    await eventually(() => edge.list(APPLIED_WORK)).toEqual([]);
    expect((await edge.get(refOf(workload))).metadata.ownerReferences).toBeUndefined();
  });
}

export function pitfallCases(clusters: Clusters) {
  const deploy = async (name: string, deployOption: object) =>
    new Deployed(clusters.host, refOf(await clusters.host.apply(klusterlet(name, { deployOption }))));

  test.concurrent('when its Secret never existed', async () => {
    const agent = await deploy('never', { mode: 'Hosted' });
    await agent.until({ ReadyToApply: { message: expect.stringContaining(`never/${INPUT}`) } });
    await agent.remove();
  });

  test.concurrent("when it is the second of a namespace, and leaves the first's certificate", async () => {
    const { host } = clusters;
    const namespace = 'open-cluster-management-shared';
    const [first, second] = ['first', 'second'].map((name) => klusterlet(name, { namespace }));
    const [owner, intruder] = [first, second].map((manifest) => new Deployed(host, refOf(manifest)));
    await host.apply(first);
    await owner.until({ Applied: { status: 'True' } });
    await owner.supply(`${namespace}-hub-kubeconfig-secret`, {}, AGENT_NAMESPACE);
    await host.apply(second);
    await intruder.until({ Stalled: { reason: 'NotOurs' } });
    await intruder.remove();
    expect(await host.get(secretRef(AGENT_NAMESPACE, `${namespace}-hub-kubeconfig-secret`))).toBeDefined();
    await owner.remove();
  });

  test.concurrent("when it has upstream's second finalizer", async () => {
    const { host } = clusters;
    const manifest = klusterlet('inherited', { deployOption: { mode: 'Hosted' } });
    const finalizers = ['operator.open-cluster-management.io/klusterlet-hosted-cleanup'];
    await host.create({ ...manifest, metadata: { ...manifest.metadata, finalizers } });
    await new Deployed(host, refOf(manifest)).remove();
  });

  test.concurrent(
    'after a grace period when its cluster is gone, and an Event says what is left',
    async () => {
      const { host, edge } = clusters;
      const proxy = await startFaultProxy(parseServer(edge.connection.server).port);
      const agent = await deploy('gone', { mode: 'SingletonHosted', deletionGracePeriod: '1h' });
      try {
        await agent.supply(INPUT, {
          kubeconfig: kubeconfigOf(edge, { server: `https://127.0.0.1:${proxy.port}` }),
        });
        await agent.until({ Applied: { status: 'True' } });
        expect(await agent.secret(`${INPUT}-agent`)).toMatchObject({ serviceaccount_name: 'gone-work-sa' });
      } finally {
        await proxy.stop();
      }
      await host.delete(agent.ref);
      await agent.until({
        Ready: { reason: 'Deleting', message: expect.stringContaining('left there if this lasts until') },
      });
      await host.patch(agent.ref, { spec: { deployOption: { deletionGracePeriod: '0s' } } });
      await agent.remove();
      const fieldSelector = 'involvedObject.name=gone,reason=LeftBehind';
      const events = () => host.list({ apiVersion: 'v1', kind: 'Event' }, { fieldSelector });
      // A deletion does not wait for its Event.
      await eventually(events).toHaveProperty('0');
      const [event] = await events();
      expect(event.message).toContain(`ServiceAccount ${AGENT_NAMESPACE}/gone-work-sa`);
    },
  );
}
