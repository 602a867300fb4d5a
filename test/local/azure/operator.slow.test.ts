import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { holds } from '../../../src/kube/conditions.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { rule } from '../../../src/kube/rbac.ts';
import { dataOfSecret, secretRef } from '../../../src/kube/secrets.ts';
import { markedCrd } from '../../../src/operator/crds.ts';
import { DEFAULT_INSTALL, manifestsOf } from '../../../src/operator/install/install.ts';
import { leaseRef, WEBHOOK_SECRET } from '../../../src/operator/names.ts';
import { operatorNamespace } from '../../../src/operator/namespace.ts';
import { azure } from '../../../src/apis/azure/group.ts';
import { SETTINGS_SECRET } from '../../../src/apis/azure/names.ts';
import { OPERATOR_NAMESPACE } from '../../../src/apis/policy.ts';
import { azureWith } from '../../support/azure/client.ts';
import { inGroup, secretOf } from '../../support/azure/objects.ts';
import { StandIn, withoutAzure } from '../../support/azure/stand-in.ts';
import { havePrograms } from '../../support/programs.ts';
import { type BareHost, type Operator, startBareHost } from '../operator/bare-host.ts';
import { faultCases } from './fault-cases.ts';
import { soon, World } from './fixture.ts';
import { ownershipCases } from './ownership-cases.ts';

const make = inGroup('operator');
const first = make.server('first');
const asOld = (object: typeof first) => ({ ...object, apiVersion: 'azure.microsoft.com/v1alpha1' });
const saying = (text: string) => ({ message: expect.stringContaining(text) });
const never = new Promise<never>(() => {});

async function tokenOfInstall(client: KubeClient): Promise<string> {
  const install = await manifestsOf({ ...DEFAULT_INSTALL, settings: { controllers: 'azure' } });
  // Outside a pod it also looks for its namespace.
  (install.find(({ kind }) => kind === 'ClusterRole')!.rules as object[]).push(
    rule('', ['namespaces'], ['get']),
  );
  for (const object of [operatorNamespace(OPERATOR_NAMESPACE), ...install]) await client.create(object);
  const path = `/api/v1/namespaces/${OPERATOR_NAMESPACE}/serviceaccounts/planeyard/token`;
  return (await client.request<any>({ method: 'POST', path, body: { spec: {} } })).status.token;
}

describe.skipIf(!havePrograms)('an operator that serves Azure', () => {
  const world = new World();
  const servers = azure.definitions.find(({ kind }) => kind === 'AzureSqlServer')!;
  const placeholder = markedCrd(servers, { service: { namespace: 'system', name: 'webhook-service' } });
  let bare: BareHost;
  let operator: Operator;

  const configure = (more = {}) => {
    const data = dataOfSecret({ ...world.standIn.settings, AZURE_RESYNC_PERIOD: '1s', ...more });
    const metadata = { namespace: OPERATOR_NAMESPACE, name: SETTINGS_SECRET };
    return world.put({ apiVersion: 'v1', kind: 'Secret', metadata, data });
  };
  const start = async () => {
    operator = await bare.startOperator(['--controllers', 'azure', '--lease-duration', '2m']);
    void operator.outcome.then(({ code, stderr }) => code && console.error(stderr.slice(-2000)));
    await operator.logged('running');
  };

  beforeAll(async () => {
    [bare, world.standIn] = await Promise.all([startBareHost(), StandIn.start()]);
    Object.assign(bare.home.env, withoutAzure());
    Object.assign(world, { home: bare.home, host: bare.client, azure: azureWith(world.standIn.settings) });
    await world.host.create(placeholder);
    // The first operator has an install's rights. Its successor is the user whose writes are audited.
    const { token } = bare.server;
    bare.server.token = await tokenOfInstall(world.host);
    await start();
    bare.server.token = token;
  });
  afterAll(() => bare?.stop().finally(() => world.standIn.stop()));

  test('replaces a placeholder for the conversion webhook, and puts a new CA in every CRD', async () => {
    const converters = async () => {
      const crds = await world.host.list<any>(placeholder);
      return crds.flatMap(({ spec }) => spec.conversion.webhook?.clientConfig ?? []);
    };
    const [before] = await converters();
    expect(before).toEqual({ url: expect.stringMatching(/\/convert$/), caBundle: expect.any(String) });
    expect(await converters()).toEqual(Array(5).fill(before));
    await world.host.delete(secretRef(OPERATOR_NAMESPACE, WEBHOOK_SECRET));
    await soon(async () => (await converters()).filter((it) => it.caBundle === before.caBundle)).toEqual([]);
  });

  test('stores, converts and deletes without credentials, and names what is missing', async () => {
    const doomed = make.server('doomed');
    const old = { ...asOld(first), spec: { location: 'westus2', resourcegroup: 'operator' } };
    await soon(() => world.put(make.group, old, doomed).catch(String)).toHaveLength(3);
    const missing = 'AZURE_TENANT_ID, AZURE_SUBSCRIPTION_ID, AZURE_CLIENT_ID, AZURE_CLIENT_SECRET';
    for (const object of [first, old, doomed])
      await soon(() => world.status(object)).toMatchObject(saying(missing));
    expect((await world.read(first)).spec).toEqual(first.spec);
    await world.remove(doomed);
  });

  test('follows its settings Secret', async () => {
    await configure({ AZURE_CLOUD_ENV: 'Moon' });
    await soon(() => world.status(first)).toMatchObject(saying('AzureChinaCloud, AzureGermanCloud'));
    await configure({ AZURE_CLIENT_SECRET: 'wrong' });
    await soon(() => world.status(make.group)).toMatchObject(saying('SignInFailed'));
    await configure({ AZURE_CLOUD_ENV: 'AzureChinaCloud', AZURE_SECRET_NAMING_VERSION: '1' });
    await world.ready(first);
    expect(await world.host.get(secretRef('default', 'first'))).toBeDefined();

    // The login moves with the naming, and stays the same, though an older one lies in its new place.
    const password = world.standIn.arm.passwords.get('first');
    const { metadata, ...stale } = (await world.host.get<any>(secretRef('default', 'first')))!;
    await world.host.create({
      ...stale,
      metadata: { namespace: 'default', name: 'azuresqlserver-first', annotations: metadata.annotations },
      data: { ...stale.data, ...dataOfSecret({ password: 'Stale-1' }) },
    });
    await configure({ AZURE_CLOUD_ENV: 'AzurePubliCloud' });
    const moved = { password, fullyQualifiedServerName: 'first.database.windows.net' };
    await soon(() => secretOf(world.host, first)).toMatchObject(moved);
    await soon(() => world.host.get(secretRef('default', 'first'))).toBeUndefined();
  });

  test('sends no password that it could not save', async () => {
    const server = make.server('vaulted', { keyVaultToStoreSecrets: 'unlisted' });
    await world.put(server);
    await soon(() => world.status(server)).toMatchObject(saying('--allow-urls'));
    expect(world.puts('vaulted')).toEqual([]);
    await world.remove(server);
  });

  test("killed at each step of a server's creation, leaves one server with the Secret's password", async () => {
    const { standIn, host } = world;
    // The read, the create, the poll and the read that follows, each lost on its way there and on its way back.
    const steps = [1, 2, 3, 4].flatMap((step) => [false, true].map((arrives) => ({ step, arrives })));
    const cuts = steps.map(({ step, arrives }) => ({
      step,
      arrives,
      server: make.server(`cut-${step}-${arrives}`),
    }));
    standIn.arm.operationMs = 0;
    const reached = cuts.map(
      ({ step, arrives, server }) =>
        new Promise<void>((resolve) => {
          let count = 0;
          standIn.intercept(server.metadata.name, (_, proceed) => {
            if (++count !== step) return proceed();
            if (arrives) proceed();
            resolve();
            return never;
          });
        }),
    );
    // And one whose operation outlasts the operator.
    const slow = make.server('cut-slow');
    standIn.arm.held.add('cut-slow');
    await world.put(slow, ...cuts.map(({ server }) => server));
    await Promise.all([...reached, soon(() => world.status(slow)).toHaveProperty('pollingUrl')]);
    expect((await operator.stop('SIGKILL')).stderr).not.toContain('forbidden');
    for (const { server } of cuts.filter(({ step }) => step === 2)) {
      const sent = world.puts(server.metadata.name)[0]?.body.properties.administratorLoginPassword;
      expect(await secretOf(host, server)).toHaveProperty('password', sent);
    }

    // Its successor need not wait for the lease to run out.
    await host.delete(leaseRef(OPERATOR_NAMESPACE));
    await start();
    await world.moreRequests('cut-slow', 1);
    standIn.arm.held.delete('cut-slow');
    for (const { server, step, arrives } of [...cuts, { server: slow, step: 0, arrives: true }]) {
      const { name } = server.metadata;
      await world.ready(server);
      expect(await secretOf(host, server)).toMatchObject({
        username: standIn.arm.find(name)?.properties.administratorLogin,
        password: standIn.arm.passwords.get(name),
      });
      expect(world.puts(name), name).toHaveLength(step === 2 && !arrives ? 2 : 1);
    }
  });

  test('writes nothing to Azure or Kubernetes once settled', async () => {
    const writes = async () => [
      (await bare.writes()).filter((resource) => resource !== 'leases').length,
      world.standIn.requests.filter(({ method }) => ['PUT', 'DELETE'].includes(method)).length,
    ];
    await world.moreRequests('first');
    const before = await writes();
    await world.moreRequests('first', 3);
    expect(await writes()).toEqual(before);
    expect(holds(await world.host.get(refOf(first)), 'Ready')).toBe(true);
  });

  describe.concurrent('side by side', () => {
    describe('faults', () => faultCases(world));
    describe('ownership', () => ownershipCases(world));
  });

  test('counts requests, errors and throttling', async () => {
    const metrics = await operator.metrics();
    expect(metrics).toMatch(
      /planeyard_azure_requests_total{service="resource-manager",method="PUT",code="202"} [1-9]/,
    );
    expect(metrics).toMatch(/planeyard_azure_errors_total{service="resource-manager"} [1-9]/);
    expect(metrics).toContain('planeyard_azure_throttled_total{service="resource-manager"} 1\n');
  });
});
