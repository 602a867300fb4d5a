import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { unlessAbsent } from '../../../src/azure/errors.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { KINDS } from '../../../src/apis/azure/kinds.ts';
import { azureObject, inGroup, secretOf } from '../../support/azure/objects.ts';
import { PATIENCE, soon, type World } from './fixture.ts';

interface Row {
  object: Manifest;
  /** An edit of the object, what Azure then shows, and someone's change to that. */
  edit?: [patch: object, shown: object, drift: object];
}

// Most of these names must be free in all of Azure.
const unique = `py${randomBytes(5).toString('hex')}`;
const [resourceGroup, server, spare, namespace] = [
  `${unique}-all`,
  `${unique}-a`,
  `${unique}-b`,
  `${unique}-hubs`,
];
const make = inGroup(resourceGroup);
const properties = (fields: object) => ({ properties: fields });
const tagged: Row['edit'] = [
  { metadata: { labels: { 'example.com/team': 'blue' } } },
  { tags: { 'example.com.team': 'blue' } },
  { tags: { 'example.com.team': 'red' } },
];
const range = { startIpAddress: '192.0.2.1', endIpAddress: '192.0.2.9' };
const grace = (minutes: number) =>
  properties({
    readWriteEndpoint: { failoverPolicy: 'Automatic', failoverWithDataLossGracePeriodMinutes: minutes },
  });

/** Parents come before their children. */
const ROWS = {
  group: { object: make.group, edit: tagged },
  server: { object: make.server(server), edit: tagged },
  spare: { object: make.server(spare, { location: 'eastus' }) },
  account: {
    object: make.account(unique, { allowBlobPublicAccess: true }),
    edit: [
      { spec: { accessTier: 'Cool' } },
      properties({ accessTier: 'Cool' }),
      properties({ accessTier: 'Hot' }),
    ],
  },
  vault: {
    object: make.vault(`${unique}-kv`),
    edit: [
      { spec: { sku: { name: 'Premium' } } },
      properties({ sku: { name: 'premium' } }),
      properties({ sku: { family: 'A', name: 'standard' } }),
    ],
  },
  hubs: {
    object: make.hubs(namespace),
    edit: [
      { spec: { sku: { capacity: 2 } } },
      { sku: { capacity: 2 } },
      { sku: { name: 'Standard', capacity: 1 } },
    ],
  },
  database: {
    object: make.database('all-db', { server, edition: 0 }),
    edit: [
      { spec: { maxSize: '1Gi' } },
      properties({ maxSizeBytes: 2 ** 30 }),
      properties({ maxSizeBytes: 2 ** 31 }),
    ],
  },
  rule: {
    object: azureObject('AzureSqlFirewallRule', 'all-rule', { resourceGroup, server, ...range }),
    edit: [
      { spec: { endIpAddress: '192.0.2.20' } },
      properties({ endIpAddress: '192.0.2.20' }),
      properties({ endIpAddress: '192.0.2.255' }),
    ],
  },
  container: {
    object: make.container('all-blobs', { accountName: unique }),
    edit: [
      { spec: { accessLevel: 'Blob' } },
      properties({ publicAccess: 'Blob' }),
      properties({ publicAccess: 'None' }),
    ],
  },
  hub: {
    object: make.hub('all-hub', { namespace, properties: { partitionCount: 2, messageRetentionInDays: 1 } }),
    edit: [
      { spec: properties({ messageRetentionInDays: 3 }) },
      properties({ messageRetentionInDays: 3 }),
      properties({ messageRetentionInDays: 1 }),
    ],
  },
  failover: {
    object: make.failover(`${unique}-fog`, { server, secondaryServer: spare, databaseList: ['all-db'] }),
    edit: [{ spec: { failoverGracePeriod: 120 } }, grace(120), grace(60)],
  },
  // Its spec holds nothing but its address.
  consumers: {
    object: azureObject('ConsumerGroup', 'all-cg', { resourceGroup, namespace, eventHub: 'all-hub' }),
  },
} satisfies Record<string, Row>;
const rows: Row[] = Object.values(ROWS);
const objects = rows.map(({ object }) => object);

export function kindCases(world: World) {
  const armRef = ({ kind, spec, metadata }: Manifest) => {
    const known = KINDS.find((it) => it.kind === kind)!;
    return {
      id: `/subscriptions/${world.azure.settings.subscriptionId}${known.path(spec, metadata.name)}`,
      apiVersion: known.apiVersion,
    };
  };
  const inAzure = (object: Manifest) => world.azure.resources.get(armRef(object)).catch(unlessAbsent);
  const finished = async (operation?: { url: string }) => {
    if (!operation) return;
    const poll = () => world.azure.resources.poll(operation.url, { ofResource: false });
    await soon(poll).toEqual({ state: 'done' });
  };

  async function created() {
    expect(new Set(objects.map(({ kind }) => kind)).size).toBe(KINDS.length);
    await world.provision(...objects.toReversed());
    for (const object of objects) expect(await inAzure(object)).toMatchObject({ name: object.metadata.name });
    const owners = {
      consumers: 'all-hub',
      hub: namespace,
      hubs: resourceGroup,
      failover: server,
      container: unique,
    };
    for (const [row, name] of Object.entries(owners)) {
      const owner = async () => (await world.read(ROWS[row].object)).metadata.ownerReferences;
      await soon(owner).toMatchObject([{ name, controller: true }]);
    }

    const keys = await world.azure.resources.post<any>({
      ...armRef(ROWS.account.object),
      id: `${armRef(ROWS.account.object).id}/listKeys`,
    });
    const { storageSuffix, sqlSuffix } = world.azure.settings.cloud;
    const [key0, key1] = keys.keys.map(({ value }) => value);
    const connection = (key: string) =>
      `DefaultEndpointsProtocol=https;AccountName=${unique};AccountKey=${key};EndpointSuffix=${storageSuffix}`;
    expect(await secretOf(world.host, ROWS.account.object)).toEqual({
      StorageAccountName: unique,
      key0,
      key1,
      connectionString0: connection(key0),
      connectionString1: connection(key1),
    });
    const hub = await secretOf(world.host, ROWS.hub.object);
    expect(hub).toEqual({
      primaryKey: expect.stringMatching(/.{20}/),
      secondaryKey: expect.stringMatching(/.{20}/),
      primaryConnectionString: expect.stringContaining(hub.primaryKey!),
      secondaryConnectionString: expect.stringContaining(hub.secondaryKey!),
      sharedaccessKey: 'RootManageSharedAccessKey',
      eventhubNamespace: namespace,
      eventhubName: 'all-hub',
    });
    expect(await secretOf(world.host, ROWS.failover.object)).toEqual({
      azureSqlPrimaryServer: server,
      azureSqlSecondaryServer: spare,
      readWriteListenerEndpoint: `${unique}-fog.${sqlSuffix}`,
      readOnlyListenerEndpoint: `${unique}-fog.secondary.${sqlSuffix}`,
    });
  }

  async function updatedAndRepaired({ object, edit }: Row) {
    if (!edit) return;
    const [patch, shown, drift] = edit as [object, object, any];
    await world.edit(object, patch);
    await soon(() => inAzure(object)).toMatchObject(shown);
    await world.ready(object);

    const before = await inAzure(object);
    const changed = { ...before, ...drift, properties: { ...before?.properties, ...drift.properties } };
    // Azure refuses it while a parent is being changed.
    await finished(await vi.waitFor(() => world.azure.resources.put(armRef(object), changed), PATIENCE));
    await soon(() => inAzure(object)).toMatchObject(shown);
    await world.ready(object);
  }

  async function madeAgain() {
    const [login, keys] = await Promise.all(
      [ROWS.server, ROWS.account].map((it) => secretOf(world.host, it.object)),
    );
    await finished(await world.azure.resources.delete(armRef(make.group)));
    for (const { object, edit } of rows)
      await soon(() => inAzure(object)).toMatchObject(edit?.[1] ?? { name: object.metadata.name });
    await soon(async () => (await secretOf(world.host, ROWS.account.object)).key0).toSatisfy(
      (it) => it !== keys?.key0,
    );
    await world.ready(...objects);
    expect(await secretOf(world.host, ROWS.server.object)).toEqual(login);
  }

  async function deleted() {
    const generations = [objects.slice(-2), objects.slice(6, -2), objects.slice(1, 6), [make.group]];
    for (const generation of generations) {
      await world.remove(...generation);
      for (const object of generation) {
        expect(await inAzure(object), object.kind).toBeUndefined();
        expect(await secretOf(world.host, object)).toEqual({});
      }
    }
  }

  test('is created, updated, repaired, made again when Azure loses it, and deleted', async ({
    onTestFailed,
  }) => {
    onTestFailed(() => console.error(`The resource group ${resourceGroup} may be left in Azure.`));
    await created();
    await Promise.all(rows.map(updatedAndRepaired));
    await madeAgain();
    await deleted();
  });
}
