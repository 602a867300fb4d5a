// What Azure's REST specifications require of a request, and what they let a PUT reset.
import { expect, test } from 'vitest';
import type { Manifest } from '../../../src/kube/objects.ts';
import { inGroup } from '../../support/azure/objects.ts';
import { soon, type World } from './fixture.ts';

const make = inGroup('requests');
const identity = { type: 'SystemAssigned' };
const relabel = { metadata: { labels: { team: 'blue' } } };

export function requestCases(world: World) {
  const stored = ({ metadata }: Manifest) => world.standIn.arm.find(metadata.name)!;

  /** Someone sets these in Azure, and then an edit of the object must send them back. */
  async function keeps(object: Manifest, patch: object, { properties, ...others }: any) {
    await world.ready(object);
    Object.assign(Object.assign(stored(object), others).properties, properties);
    const before = await world.status(object);
    await world.edit(object, patch);
    // A label changes no generation, so Ready alone may be that of the earlier spec.
    await soon(async () => (await world.status(object)).specHash).toSatisfy((it) => it !== before.specHash);
    await world.ready(object);
    expect(world.puts(object.metadata.name).at(-1)?.body).toMatchObject({
      ...others,
      ...(properties && { properties }),
    });
  }

  test('an update of a server, database or failover group keeps what others have set', async () => {
    const [server, database] = [make.server('kept'), make.database('kept-db', { server: 'kept' })];
    const spec = { server: 'kept', secondaryServer: 'kept-far', databaseList: [] };
    const failover = make.failover('kept-pair', spec);
    await world.provision(make.group, server, make.server('kept-far'), database, failover);
    const closed = { publicNetworkAccess: 'Disabled', restrictOutboundNetworkAccess: 'Enabled', keyId: 'k' };
    const backups = { requestedBackupStorageRedundancy: 'Local' };
    const properties = { ...backups, zoneRedundant: true, maxSizeBytes: 2 ** 40 };
    await Promise.all([
      keeps(server, relabel, { identity, properties: closed }),
      keeps(database, relabel, { sku: { name: 'BC_Gen5', capacity: 8 }, properties }),
      keeps(failover, relabel, { properties: { readOnlyEndpoint: { failoverPolicy: 'Enabled' } } }),
    ]);

    // Basic has neither that size nor zones.
    await world.edit(database, { spec: { edition: 0 } });
    await world.ready(database);
    const { sku, properties: sent } = world.puts('kept-db').at(-1)!.body;
    expect([sku, sent]).toEqual([{ name: 'Basic' }, backups]);

    // After a failover an edit is refused, and takes once the group has failed back.
    stored(failover).properties.replicationRole = 'Secondary';
    await world.edit(failover, { spec: { failoverGracePeriod: 120 } });
    await soon(() => world.status(failover)).toMatchObject({ parts: [{ state: 'Stalled' }] });
    stored(failover).properties.replicationRole = 'Primary';
    await world.ready(failover);
  });

  test('a new namespace needs TLS 1.2, and an update of it, its rules or a hub opens nothing', async () => {
    const rules = (ipMask: string) => ({ networkRule: { ipRules: [{ ipMask }] } });
    const hubs = make.hubs('kept-hubs', rules('192.0.2.1'));
    const hub = make.hub('kept-hub', { namespace: 'kept-hubs', properties: { partitionCount: 1 } });
    await world.provision(make.group, hubs, hub);
    expect(stored(hubs).properties.minimumTlsVersion).toBe('1.2');
    await keeps(
      hub,
      { spec: { properties: { messageRetentionInDays: 2 } } },
      { properties: { status: 'SendDisabled' } },
    );
    const closed = { publicNetworkAccess: 'Disabled' };
    const inflating = { isAutoInflateEnabled: true, maximumThroughputUnits: 9 };
    const encryption = { keySource: 'Microsoft.KeyVault' };
    await keeps(hubs, relabel, { identity, properties: { ...closed, ...inflating, encryption } });

    const ruleSet = { id: `${stored(hubs).id}/networkRuleSets/default`, apiVersion: '2024-01-01' };
    const { resources } = world.azure;
    const trusting = { ...closed, trustedServiceAccessEnabled: true };
    await resources.put(ruleSet, {
      properties: { ...(await resources.get(ruleSet)).properties, ...trusting },
    });
    await world.edit(hubs, { spec: rules('192.0.2.2') });
    await world.ready(hubs);
    const shown = { ...trusting, ipRules: [{ ipMask: '192.0.2.2' }] };
    expect((await resources.get(ruleSet)).properties).toMatchObject(shown);

    // With public access off, it needs no rule to deny all.
    await world.edit(hubs, { spec: { networkRule: { ipRules: null } } });
    await world.ready(hubs);
  });

  test('a namespace that Azure leaves open in spite of Deny is not Ready', async () => {
    const hubs = make.hubs('still-open', { networkRule: { defaultAction: 'Deny' } });
    await world.put(make.group, hubs);
    await soon(() => world.status(hubs)).toMatchObject({
      failedProvisioning: true,
      message: expect.stringContaining('open to all'),
    });
  });

  test("a storage account's tier and rules are sent as Azure takes them, and others' settings stay", async () => {
    const ranges = ['192.0.2.1/32', '192.0.2.5/31', '192.0.2.8/30'];
    const networkRule = {
      bypass: 'Metrics,AzureServices',
      ipRules: ranges.map((ipAddressOrRange) => ({ ipAddressOrRange })),
    };
    const account = make.account('blobsonly', { kind: 'BlobStorage', networkRule });
    const container = make.container('kept-blobs', { accountName: 'blobsonly' });
    await world.provision(make.group, account, container);
    const { accessTier, networkAcls: acls } = stored(account).properties;
    expect([accessTier, ...acls.ipRules.map(({ value }) => value)]).toEqual([
      'Hot',
      '192.0.2.1',
      '192.0.2.4',
      '192.0.2.5',
      '192.0.2.8/30',
    ]);
    // Azure orders `bypass` otherwise, which is no drift.
    await world.moreRequests('blobsonly');
    expect(world.puts('blobsonly')).toHaveLength(1);

    acls.resourceAccessRules = [{ resourceId: 'backup' }];
    const properties = { accessTier: 'Cool', allowSharedKeyAccess: false, allowBlobPublicAccess: true };
    await keeps(account, relabel, { properties });
    expect(stored(account).properties.networkAcls.resourceAccessRules).toHaveLength(1);
    await keeps(
      container,
      { spec: { accessLevel: 'Blob' } },
      { properties: { metadata: { owner: 'them' } } },
    );
  });

  test('a new vault takes access policies, and a resource group keeps its manager', async () => {
    const { group, vault } = inGroup('managed');
    await world.provision(group, vault('not-rbac'));
    expect(stored(vault('not-rbac')).properties.enableRbacAuthorization).toBe(false);
    await keeps(group, relabel, { managedBy: 'another' });
  });
}
