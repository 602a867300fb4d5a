import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ocm } from '../../../src/apis/ocm/group.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { crdRef } from '../../../src/operator/crds.ts';
import { ROOT } from '../../support/bundle.ts';
import { eventually } from '../../support/eventually.ts';
import { documentsIn, OPERATOR_NAMESPACE } from '../../support/ocm-operator.ts';
import { clusterManager, klusterlet, secretOf, writeStandInCrds } from '../../support/ocm.ts';
import { havePrograms } from '../../support/programs.ts';
import { type BareHost, type Operator, startBareHost } from '../operator/bare-host.ts';
import { Deployed, kubeconfigOf } from './fixture.ts';

const AGENTS = 'open-cluster-management-agent';
const PULL_SECRET = 'open-cluster-management-image-pull-credentials';
const AGENT = klusterlet('klusterlet', {
  deployOption: { mode: 'Singleton' },
  externalServerURLs: [{ url: '' }],
  registrationConfiguration: { registrationDriver: { authType: 'grpc' } },
});

const deployment = (namespace: string, name: string, container: object) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace, name },
  spec: {
    replicas: 1,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name, image: 'theirs', ...container }] },
    },
  },
});
const THEIR_OPERATOR = deployment(OPERATOR_NAMESPACE, 'klusterlet', { args: ['--enable-sync-labels'] });
const THEIR_AGENT = deployment(AGENTS, 'klusterlet-agent', { args: ['--theirs'] });

describe.skipIf(!havePrograms)("the objects of OCM's operator, on a host where no pod runs", () => {
  let host: BareHost;
  let operator: Operator;
  const agent = () => new Deployed(host.client, refOf(AGENT));
  const stored = (): Promise<any> => host.client.get(refOf(THEIR_AGENT));
  const preview = async (change = {}) =>
    ocm.previewTakeover!({ ...(await host.client.get(refOf(AGENT)))!, ...change }, host as any);

  beforeAll(async () => {
    host = await startBareHost();
    const { client, home } = host;
    home.env.PLANEYARD_ARTIFACTS = join(home.folder, 'artifacts');
    await writeStandInCrds(home.env.PLANEYARD_ARTIFACTS);
    for (const object of documentsIn(await readFile(join(ROOT, 'examples/ocm/in-charge.yaml'), 'utf8')))
      await client.create(object);
    await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: AGENTS } });
    await client.create(secretOf(AGENTS, 'bootstrap-hub-kubeconfig', { kubeconfig: kubeconfigOf(client) }));
    await client.create(secretOf(OPERATOR_NAMESPACE, PULL_SECRET, { a: 'b' }));
    for (const object of [THEIR_OPERATOR, THEIR_AGENT]) await client.create(object);
    const status = { replicas: 1, readyReplicas: 1, availableReplicas: 1 };
    await client.patch(refOf(THEIR_AGENT), { status }, { subresource: 'status' });
    operator = await host.startOperator(['--controllers', 'ocm']);
  });
  afterAll(async () => {
    await operator?.stop();
    await host?.stop();
  });

  test('with its Lease given away, their operator is no rival, and the CRD of their installer does not last', async () => {
    const { client } = host;
    await operator.logged('serving');
    const crd = crdRef(ocm.definitions[1]);
    const path = '/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/id';
    await client.patch(crd, [{ op: 'remove', path }], { type: 'json' });
    // Not a POST, which the API server holds while the CRD is new, and then fails as the CRD has changed.
    await client.apply({ ...AGENT, metadata: { ...AGENT.metadata, labels: { team: 'blue' } } });
    await eventually(async () => (await client.get<any>(crd)).spec.versions[0].schema).toHaveProperty(
      'openAPIV3Schema.properties.status.properties.id',
    );
  });

  test('an agent that ours could not stand in for is left running, and the conditions say both', async () => {
    const reason = expect.stringContaining('the grpc driver is not served');
    await agent().until({
      Stalled: { reason: 'CannotTakeOver', message: reason },
      Available: { status: 'True' },
      RegistrationDesiredDegraded: { status: 'False' },
    });
    expect(await preview()).toEqual([
      { object: `Deployment ${AGENTS}/klusterlet-agent`, action: 'leave', reason },
    ]);
    expect((await stored()).metadata).toMatchObject({ generation: 1 });
  });

  test('one that it can is rolled in place, with a way back', async () => {
    const { uid } = (await stored()).metadata;
    expect(await preview({ spec: { deployOption: { mode: 'Singleton' } } })).toMatchObject([
      { action: 'restart' },
    ]);
    await host.client.patch(refOf(AGENT), { spec: { registrationConfiguration: null } });
    await eventually(async () => (await stored()).spec.template.metadata.labels).toMatchObject({
      team: 'blue',
    });
    const { metadata, spec } = await stored();
    expect([metadata.uid, spec.strategy.rollingUpdate.maxUnavailable]).toEqual([uid, 0]);
    expect(metadata.annotations['planeyard.dev/earlier-spec']).toContain('--theirs');
    expect(JSON.stringify(spec)).not.toMatch(/theirs|external-server-urls/);
    expect(spec.template.spec.imagePullSecrets).toEqual([{ name: PULL_SECRET }]);
    for (const namespace of [AGENTS, `${AGENTS}-addon`])
      await eventually(() => host.client.get(refOf(secretOf(namespace, PULL_SECRET, {})))).toBeDefined();
    expect(await preview()).not.toContainEqual(expect.objectContaining({ action: 'restart' }));
  });

  test('a Hosted hub is left if its webhook would be called at another port', async () => {
    const { client } = host;
    await client.create(deployment('default', 'default-work-webhook', {}));
    await client.create(secretOf('default', 'external-hub-kubeconfig', { kubeconfig: kubeconfigOf(client) }));
    const steps = (port: number) => {
      const hosted = { workWebhookConfiguration: { address: 'a.test', port } };
      return ocm.previewTakeover!(
        clusterManager('default', { deployOption: { mode: 'Hosted', hosted } }),
        host as any,
      );
    };
    expect(await steps(443)).toMatchObject([
      { action: 'leave', reason: expect.stringContaining('port to 9443') },
    ]);
    expect(await steps(9443)).toMatchObject([{ action: 'restart' }]);
  });

  test('with the Lease gone, planeyard stands back', async () => {
    const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', name: 'klusterlet-lock' };
    await host.client.delete({ ...lease, namespace: OPERATOR_NAMESPACE });
    expect((await operator.logged('standing back')).detail).toContain(`${OPERATOR_NAMESPACE}/klusterlet`);
  });
});
