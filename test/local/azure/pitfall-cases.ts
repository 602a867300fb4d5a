// Each of these is a fault that users of Azure Service Operator v1 reported.
import { expect, test } from 'vitest';
import { refOf } from '../../../src/kube/objects.ts';
import { refusal } from '../../support/azure/exchange.ts';
import { CLIENT, PRINCIPAL } from '../../support/azure/identity.ts';
import { eventsOf, inGroup, secretOf } from '../../support/azure/objects.ts';
import { UNKNOWN_PRINCIPAL } from '../../support/azure/resource-types.ts';
import { soon, type World } from './fixture.ts';

const make = inGroup('pitfalls');

export function pitfallCases(world: World) {
  test('a new SKU reaches Azure, and the database is provisioned only when it has', async () => {
    const { arm } = world.standIn;
    const database = make.database('resized', { server: 'for-sku', edition: 5 });
    await world.provision(make.group, make.server('for-sku'), database);
    arm.held.add('resized');
    await world.edit(database, { spec: { sku: { name: 'S1' } } });
    await soon(() => world.status(database)).toMatchObject({
      state: 'Updating',
      pollingUrlKind: 'CreateOrUpdate',
    });
    expect(await world.status(database)).not.toHaveProperty('provisioned');
    arm.held.delete('resized');
    await world.ready(database);
    expect(arm.find('resized')?.properties.currentServiceObjectiveName).toBe('S1');
    // Azure words the SKU otherwise, which is no drift.
    await world.moreRequests('resized');
    expect(world.puts('resized').map(({ body }) => body.sku.name)).toEqual(['GP_Gen5_2', 'S1']);
  });

  test('a failover group is polled and not sent again, and takes an added database', async () => {
    const { arm } = world.standIn;
    const needs = [
      ...['near', 'far'].map((name) => make.server(name)),
      ...['one', 'two'].map((name) => make.database(name, { server: 'near' })),
    ];
    const spec = { server: 'near', secondaryServer: 'far', databaseList: ['one'], failoverPolicy: 'Manual' };
    const failover = make.failover('pair', spec);
    arm.held.add('pair');
    await world.put(make.group, ...needs, failover);
    await soon(() => world.status(failover)).toHaveProperty('pollingUrl');
    await world.edit(failover, { spec: { databaseList: ['one', 'two'] } });
    await world.moreRequests('pair');
    expect(await world.status(failover)).toMatchObject({ message: 'Azure is creating it' });
    arm.held.delete('pair');
    await world.ready(failover);
    expect(arm.find('pair')?.properties.databases).toHaveLength(2);
    expect(world.puts('pair').map(({ status }) => status)).toEqual([202, 202]);
  });

  test("a vault's access policies follow its spec, and a bad one shows", async () => {
    const policies = () => world.standIn.arm.find('policies')?.properties.accessPolicies;
    const permissions = { secrets: ['get'] };
    const vault = make.vault('policies', {
      enableSoftDelete: false,
      accessPolicies: [{ clientID: CLIENT, permissions }],
    });
    await world.provision(make.group, vault);
    expect(policies()).toMatchObject([{ objectId: PRINCIPAL, permissions }]);

    await world.edit(vault, { spec: { accessPolicies: [{ objectID: UNKNOWN_PRINCIPAL }] } });
    const refused = { failedProvisioning: true, message: expect.stringContaining('accessPolicies') };
    await soon(() => world.status(vault)).toMatchObject(refused);
    await world.edit(vault, { spec: { accessPolicies: [{ clientID: UNKNOWN_PRINCIPAL }] } });
    await soon(() => world.status(vault)).toMatchObject({
      message: expect.stringContaining('no service principal'),
    });
    expect(await world.status(vault)).not.toHaveProperty('provisioned');

    await world.edit(vault, { spec: { accessPolicies: null } });
    await world.ready(vault);
    expect(policies()).toEqual([]);

    // A deleted vault is recovered with the policies that it had.
    await world.remove(vault);
    await world.provision(vault);
    expect(policies()).toMatchObject([{ objectId: PRINCIPAL, permissions }]);
  });

  test('success clears failedProvisioning, and deletion does not depend on it', async () => {
    const server = make.server('flagged', { location: 'nowhere' });
    await world.put(make.group, server);
    await soon(() => world.status(server)).toMatchObject({ failedProvisioning: true });
    await world.edit(server, { spec: { location: 'westus2' } });
    await world.ready(server);
    expect(await world.status(server)).not.toHaveProperty('failedProvisioning');

    await world.edit(server, { spec: { location: 'eastus' } });
    const moved = { failedProvisioning: true, message: expect.stringContaining('InvalidResourceLocation') };
    await soon(() => world.status(server)).toMatchObject(moved);
    await world.remove(server);
    expect(world.standIn.arm.find('flagged')).toBeUndefined();
  });

  test('without access, an object goes if Azure never took it, and stays if it did', async () => {
    const { standIn } = world;
    const [unread, unwritten, taken] = ['unread', 'unwritten', 'accepted'].map((name) => make.server(name));
    const forbidden = refusal(403, 'AuthorizationFailed');
    const denied = { message: expect.stringContaining('AuthorizationFailed') };
    standIn.intercept('unread', () => forbidden);
    standIn.intercept('unwritten', ({ method }, proceed) => (method === 'GET' ? proceed() : forbidden));
    await world.put(make.group, unread!, unwritten!, taken!);
    for (const server of [unread!, unwritten!]) await soon(() => world.status(server)).toMatchObject(denied);
    // One cause is one Event, however often it is tried.
    await soon(() => world.puts('unwritten').length).toBeGreaterThan(2);
    await soon(() => eventsOf(world.host, unwritten!)).toEqual(['Normal Added', 'Warning FailedReconcile']);
    await world.remove(unread!, unwritten!);

    await world.ready(taken!);
    const grant = standIn.intercept('accepted', () => forbidden);
    await world.host.delete(refOf(taken!));
    await soon(() => world.status(taken!)).toMatchObject({ ...denied, state: 'Deleting' });
    grant();
    await world.remove(taken!);
    expect(standIn.arm.find('accepted')).toBeUndefined();
  });

  test('a server whose login is in a vault with soft delete can be made again', async () => {
    const { arm, vaults } = world.standIn;
    const key = 'logins/azuresqlserver-default-again';
    const saved = () => atob(JSON.parse(vaults.live.get(key)!.value).password);
    const server = make.server('again', { keyVaultToStoreSecrets: 'logins' });
    await world.provision(make.group, server);
    const first = saved();
    expect([first, await secretOf(world.host, server)]).toEqual([arm.passwords.get('again'), {}]);

    await world.remove(server);
    expect(vaults.deleted.has(key)).toBe(true);
    await world.provision(server);
    expect(saved()).toBe(arm.passwords.get('again'));
    expect(saved()).not.toBe(first);
  });
}
