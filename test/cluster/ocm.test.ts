import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { connectionFromSecret } from '../../src/kube/kubeconfig.ts';
import { refOf } from '../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../src/kube/secrets.ts';
import { ADDON_GROUP } from '../../src/plane/features/ocm/rights.ts';
import { ROOT } from '../support/bundle.ts';
import { succeeded } from '../support/cli.ts';
import { Hosted } from '../support/cluster.ts';
import { isPlain } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import { admit, checkRefusal, checkWork, deploymentsIn, sendWork, tracesIn } from '../support/ocm-checks.ts';
import { haveOcmOperator, lacksOcm } from '../support/ocm-programs.ts';
import { clusterManager, klusterlet, secretOf } from '../support/ocm.ts';
import { haveVcluster } from '../support/vcluster.ts';

let hosted: Hosted;
let edge: KubeClient;

const reachable = { bindConfiguration: { port: 10250 } };
const PAST_FIREWALL = clusterManager('cluster-manager', {
  deployOption: {
    default: {
      registrationWebhookConfiguration: reachable,
      workWebhookConfiguration: reachable,
      addonWebhookConfiguration: reachable,
    },
  },
});

const example = (file: string) => join(ROOT, 'examples', file);
const planeyard = (line: string) => hosted.home.must([...line.split(' '), '--timeout', '500s']);
const namesIn = async (namespace: string) =>
  (await deploymentsIn(hosted.client)).flatMap(({ metadata }) =>
    metadata.namespace === namespace ? [metadata.name] : [],
  );
const kubeconfigOf = async (plane: string) =>
  textOfSecret(await hosted.get(secretRef(`${plane}-system`, 'admin-kubeconfig')))['kubeconfig-incluster'];

describe.skipIf(lacksOcm())("OCM's own programs, as pods", { timeout: 600_000 }, () => {
  beforeAll(async () => {
    hosted = await Hosted.start();
    await planeyard('create member');
    edge = await hosted.home.clientOf('member');
  }, 600_000);
  afterAll(async () => {
    await hosted?.kubectl('delete', 'postcreatehooks', '--all');
    await hosted?.stop();
  }, 600_000);

  test('Detached, over three API servers', async () => {
    await hosted.home.must(['apply', '-f', example('ocm/detached.yaml'), '--no-wait']);
    const [manager, agent] = [refOf(clusterManager('hub')), refOf(klusterlet('edge'))];
    await hosted.untilReady(manager, {
      message: expect.stringContaining('Secret hub/external-hub-kubeconfig'),
    });
    await planeyard('create centre');
    const hub = await hosted.home.clientOf('centre');
    const [ofHub, ofEdge] = await Promise.all(['centre', 'member'].map(kubeconfigOf));
    await hosted.client.apply(secretOf('hub', 'external-hub-kubeconfig', { kubeconfig: ofHub }));
    await hosted.client.apply(secretOf('edge', 'external-managed-kubeconfig', { kubeconfig: ofEdge }));
    await hosted.untilReady(manager, { status: 'True' });
    await checkRefusal(hub);

    const stop = await admit(hosted.client, hub, 'edge', connectionFromSecret(ofHub, 'the hub'), 'edge');
    const { status } = await hosted.untilReady(agent, { status: 'True' }).finally(stop);
    await checkWork(hub, edge, 'edge');
    expect([...(await deploymentsIn(hub)), ...(await deploymentsIn(edge))]).toEqual([]);
    expect(status.generations.map(({ name }) => name)).toEqual([
      'edge-registration-agent',
      'edge-work-agent',
    ]);
    expect(await namesIn('hub')).toEqual(
      [
        'addon-manager-controller',
        'addon-webhook',
        'placement-controller',
        'registration-controller',
        'registration-webhook',
        'work-webhook',
      ].map((name) => `hub-${name}`),
    );

    await planeyard(
      `join second --context ${hosted.context} --mode Detached --server https://kubernetes.default.svc --to clustermanager/hub`,
    );
    await hosted.kubectl('--context=centre', 'apply', '-f', example('ocm/greeting.yaml'));
    const decided = 'jsonpath={.items[*].status.decisions[*].clusterName}';
    await eventually(() =>
      hosted.kubectl('--context=centre', 'get', 'placementdecisions', '-o', decided),
    ).toBe('edge second');
    await planeyard(`unjoin second --context ${hosted.context} --from clustermanager/hub`);

    const { sent } = await sendWork(hub, edge, 'edge', 'stays');
    await planeyard('delete klusterlet/edge');
    expect(await edge.get(sent)).toBeDefined();
    expect(await tracesIn(edge)).toEqual([]);
    await planeyard('unjoin edge --force --from clustermanager/hub');
    await planeyard('delete clustermanager/hub');
    expect(await tracesIn(hosted.client)).toEqual([]);
    await planeyard('delete centre');
  });

  test('Default, on the host itself', async () => {
    const { client, context } = hosted;
    if (!isPlain) {
      const message = expect.stringMatching(/port 9443\. A firewall.*bindConfiguration\.port to 10250/);
      await hosted.untilReady(refOf(await client.apply(clusterManager('cluster-manager'))), { message });
    }
    succeeded(await hosted.apply(PAST_FIREWALL));
    await checkRefusal(client);
    const addOn = {
      apiVersion: `${ADDON_GROUP}/v1beta1`,
      kind: 'ClusterManagementAddOn',
      metadata: { name: 'trial' },
    };
    const converted = { ...refOf(addOn), apiVersion: `${ADDON_GROUP}/v1alpha1` };
    // Ready proves only the admission webhooks, and kube-proxy follows the add-on webhook's new pod a moment later.
    await eventually(async () => {
      await client.apply({ ...addOn, spec: {} });
      return client.get(converted);
    }).toMatchObject({ apiVersion: converted.apiVersion });
    await client.delete(converted);
    await planeyard(`join own --context ${context} --to clustermanager/cluster-manager`);
    expect(await namesIn('open-cluster-management-agent')).toEqual([
      'klusterlet-registration-agent',
      'klusterlet-work-agent',
    ]);
    await checkWork(client, client, 'own');
    await planeyard(`unjoin own --context ${context} --from clustermanager/cluster-manager`);

    // The host has the member's namespace of the hub, so the agents get another.
    await planeyard('join member --to clustermanager/cluster-manager');
    expect(await namesIn('member')).toEqual([]);
    await checkWork(client, edge, 'member');
    await planeyard('unjoin member --from clustermanager/cluster-manager');
    await planeyard('delete clustermanager/cluster-manager');
    expect(await tracesIn(client)).toEqual([]);
  });

  test.skipIf(!haveOcmOperator)('Singleton, on the host itself', async () => {
    const { client } = hosted;
    succeeded(await hosted.apply(PAST_FIREWALL));
    const single = klusterlet('single', {
      clusterName: 'single',
      namespace: 'open-cluster-management-single',
      deployOption: { mode: 'Singleton' },
    });
    await client.apply(single);
    await hosted.untilReady(refOf(single), { message: expect.stringContaining('bootstrap-hub-kubeconfig') });
    const address = { ...client.connection, server: 'https://kubernetes.default.svc' };
    const stop = await admit(hosted.client, client, 'single', address, 'open-cluster-management-single');
    await hosted.untilReady(refOf(single), { status: 'True' }).finally(stop);
    expect(await namesIn('open-cluster-management-single')).toEqual(['single-agent']);
    await checkWork(client, client, 'single');
    await planeyard('delete klusterlet/single');
    await planeyard('unjoin single --force --from clustermanager/cluster-manager');
    await planeyard('delete clustermanager/cluster-manager');
    await hosted.kubectl('delete', 'namespace', 'single');
    expect(await tracesIn(client)).toEqual([]);
  });

  test.for([['ocm'], ...(haveVcluster ? [['vcluster', '-p', 'ocm-hub']] : [])])(
    'a member joins a plane of type %s, and gets a work',
    async (flags) => {
      await hosted.home.must(['apply', '-f', example('hooks/ocm-hub.yaml')]);
      await planeyard(`create its -t ${flags.join(' ')}`);
      const hub = await hosted.home.clientOf('its');
      await planeyard('join member --to its');
      await checkRefusal(hub);
      await checkWork(hub, edge, 'member');
      await planeyard('unjoin member --from its');
      await planeyard('delete its');
      expect([...(await tracesIn(edge)), ...(await tracesIn(hosted.client))]).toEqual([]);
    },
  );
});
