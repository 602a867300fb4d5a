import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { controlPlaneDefinition } from '../../../src/apis/control-plane/control-plane-schema.ts';
import { kubeflex } from '../../../src/apis/control-plane/group.ts';
import { karmadaDefinition } from '../../../src/apis/karmada/karmada-schema.ts';
import { KARMADA } from '../../../src/apis/karmada/names.ts';
import { executionRole, managedAccess, managementAccess } from '../../../src/apis/ocm/agents/agent-access.ts';
import { ocm } from '../../../src/apis/ocm/group.ts';
import { hubSpecOf, klusterletSpecOf } from '../../../src/apis/ocm/translate.ts';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { conditionOf } from '../../../src/kube/conditions.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { binding, clusterRole, MANAGE, rule } from '../../../src/kube/rbac.ts';
import { rulesFor } from '../../../src/operator/install/rules.ts';
import { currentToken } from '../../../src/parts/account-token.ts';
import { hubAccess } from '../../../src/plane/features/ocm/hub-access.ts';
import { allowPodEndpoints } from '../../../src/plane/features/vcluster/host-objects.ts';
import { SIGNING_REQUEST } from '../../../src/kube/signing-requests.ts';
import { approveRequests } from '../../../src/apis/membership/ocm/requests.ts';
import { selfSigned } from '../../support/bare-server.ts';
import { eventually } from '../../support/eventually.ts';
import { clusterManager, klusterlet } from '../../support/ocm.ts';
import { havePrograms } from '../../support/programs.ts';
import { pemOf } from '../../support/signing-request.ts';
import { manifestOf } from '../plane/fixture.ts';
import { type BareHost, PATIENCE, startBareHost } from './bare-host.ts';

const RBAC = 'rbac.authorization.k8s.io';
const CONVENTIONS = { labels: {}, syncedLabels: {}, pods: { replicas: 1 } };
const namespaceOf = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

describe.skipIf(!havePrograms)('Karmada, OCM and vcluster, on a host with no controllers', () => {
  let host: BareHost;
  beforeAll(async () => {
    host = await startBareHost();
  });
  afterAll(() => host?.stop());

  const mayDo = async (user: string, resourceAttributes: object) => {
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    const body = { spec: { user, resourceAttributes } };
    return (await host.client.request<any>({ method: 'POST', path, body })).status.allowed;
  };

  /** A client that has these rules and no others. */
  async function clientWith(name: string, rules: object[]) {
    const account = { namespace: 'default', name };
    const granted = clusterRole(name, rules);
    await host.client.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account });
    await host.client.apply(granted);
    await host.client.apply(binding(name, granted, { kind: 'ServiceAccount', ...account }));
    const asked = { verb: 'patch', group: RBAC, resource: 'roles' };
    await eventually(() => mayDo(`system:serviceaccount:default:${name}`, asked)).toBe(true);
    const { token } = await currentToken(host.client, account, 3600, undefined);
    const client = new KubeClient({
      server: host.server.connection.server,
      ca: host.server.connection.ca,
      token,
    });
    onTestFinished(() => client.close());
    return client;
  }

  test("an operator that serves only OCM may grant all of OCM's roles", async () => {
    const operator = await clientWith('only-ocm', rulesFor([ocm]).cluster);
    const hub = hubSpecOf(clusterManager('hub') as any, CONVENTIONS);
    const gates = Object.fromEntries(Object.keys(hub.gates).map((gate) => [gate, true]));
    const agents = ['Default', 'Singleton', 'Hosted', 'SingletonHosted'].map((mode) =>
      klusterletSpecOf(klusterlet(mode.toLowerCase() + '-k', { deployOption: { mode } }) as any, CONVENTIONS),
    );
    const objects = [
      ...[hub.hubNamespace, ...agents.map(({ home }) => home)].map(namespaceOf),
      ...hubAccess({ ...hub, gates }),
      ...agents.flatMap((it) => [
        executionRole(it),
        ...managedAccess(it),
        ...managementAccess(it, it.home, true),
      ]),
    ];
    for (const object of objects) expect(await operator.apply(object)).toHaveProperty('metadata.uid');
  });

  test("a Detached agent may remove the credentials of an add-on beside it, and no other namespace's", async () => {
    const deletesIn = (namespace: string) =>
      mayDo('system:serviceaccount:hosted-k:hosted-k-registration-sa', {
        verb: 'delete',
        resource: 'secrets',
        namespace,
      });
    await eventually(() => deletesIn('hosted-k')).toBe(true);
    expect(await deletesIn('default')).toBe(false);
  });

  test.for([
    ['lacks', [rule(RBAC, ['roles', 'rolebindings'], MANAGE)], ['NotGranted']],
    ['has', rulesFor([kubeflex]).cluster, []],
  ] as const)(
    "an operator that %s OpenShift's rights on endpoints goes on",
    async ([name, rules, reasons]) => {
      const operator = await clientWith(name, [...rules]);
      await host.client.apply(namespaceOf(name));
      const notices: string[] = [];
      const targets = { host: { apply: (_, object) => operator.apply(object) } };
      await allowPodEndpoints({
        env: { namespace: name, targets },
        notice: ({ reason }) => notices.push(reason),
      } as any);
      expect(notices).toEqual(reasons);
      const asked = { verb: 'create', resource: 'endpoints', subresource: 'restricted', namespace: name };
      await eventually(() => mayDo(`system:serviceaccount:${name}:vc-vcluster`, asked)).toBe(name === 'has');
    },
  );

  test('an approved request that stays unsigned is named, until it is signed', async () => {
    const look = (now) => approveRequests({ client: host.client }, 'edge', 'admin', now);
    const later = Date.now() + 60_000;
    const subject = 'system:open-cluster-management:edge';
    const request = await host.client.create({
      ...SIGNING_REQUEST,
      metadata: { name: 'edge-1', labels: { 'open-cluster-management.io/cluster-name': 'edge' } },
      spec: {
        request: btoa(await pemOf(`O=${subject}, CN=${subject}:a`)),
        signerName: 'kubernetes.io/kube-apiserver-client',
        usages: ['client auth'],
      },
    });
    expect([await look(Date.now()), await look(later)]).toEqual([undefined, 'edge-1']);
    const certificate = btoa((await selfSigned('CN=edge')).cert);
    await host.client.patch(refOf(request), { status: { certificate } }, { subresource: 'status' });
    expect(await look(later)).toBeUndefined();
  });

  test('a Karmada that is too old gets nothing, and one that was taken on is only told', async () => {
    const { client } = host;
    const instance = (name: string) => ({
      ...KARMADA,
      metadata: { namespace: name, name },
      // The ConfigMap is missing, so no tarball is downloaded.
      spec: {
        crdTarball: { configMapRef: { name: 'none' } },
        components: { etcd: {}, karmadaWebhook: { imageTag: 'v1.12.3' } },
      },
    });
    const refused = [instance('old'), manifestOf('old', { type: 'karmada', karmada: { version: '1.12.3' } })];
    const taken = instance('taken');
    // All are there before the operator and its webhook.
    for (const definition of [karmadaDefinition, controlPlaneDefinition])
      await client.apply(crdOf(definition));
    for (const object of [namespaceOf('old'), namespaceOf('taken'), ...refused, taken])
      await vi.waitFor(() => client.apply(object), PATIENCE);
    const status = { id: '0123456789abcdef', record: { formatVersion: 1, inventory: [], facts: {} } };
    await client.patch(refOf(taken), { status }, { subresource: 'status' });
    const operator = await host.startOperator(['--controllers', 'kubeflex,karmada']);
    onTestFinished(async () => {
      await operator.stop();
    });

    const said = (object: any, type: string) =>
      eventually(async () => conditionOf(await client.get(refOf(object)), type)?.message);
    const cause = /Karmada 1.12.3 lacks flags that we set; ask for 1.13 or later/;
    for (const object of refused) await said(object, 'Stalled').toMatch(cause);
    expect(await client.list({ apiVersion: 'v1', kind: 'Secret' }, { namespace: 'old' })).toEqual([]);
    expect(await client.get(refOf(namespaceOf('old-system')))).toBeUndefined();
    await said(taken, 'Unsupported').toMatch(cause);

    await eventually(() =>
      client.apply({ ...taken, metadata: { namespace: 'old', name: 'new' } }, { dryRun: true }).catch(String),
    ).toMatch(cause);
    await client.patch(refOf(taken), { spec: { components: { karmadaWebhook: { replicas: 2 } } } });
    for (const object of refused) {
      await client.delete(refOf(object));
      await eventually(() => client.get(refOf(object))).toBeUndefined();
    }
  });
});
