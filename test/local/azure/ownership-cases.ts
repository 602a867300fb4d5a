import { expect, test } from 'vitest';
import { refOf } from '../../../src/kube/objects.ts';
import { dataOfSecret, secretRef } from '../../../src/kube/secrets.ts';
import { OPERATOR_ANNOTATION } from '../../../src/apis/azure/names.ts';
import { eventsOf, inGroup, secretOf } from '../../support/azure/objects.ts';
import { soon, type World } from './fixture.ts';

const make = inGroup('owners');
const saying = (text: string) => ({ message: expect.stringContaining(text) });
const secret = (name: string, values: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  data: dataOfSecret(values),
});

export function ownershipCases(world: World) {
  test('skipreconcile leaves the server and its login, which a new object adopts', async () => {
    const { standIn, host } = world;
    const server = make.server('skipped');
    await world.provision(make.group, server);
    const login = await secretOf(host, server);
    await world.edit(server, { metadata: { annotations: { skipreconcile: 'True' }, labels: { a: 'b' } } });
    await soon(() => eventsOf(host, server)).toContain('Normal Skipping');
    const sent = standIn.requestsFor('skipped').length;
    await world.remove(server);
    expect(standIn.requestsFor('skipped')).toHaveLength(sent);

    await world.provision(server);
    expect([await secretOf(host, server), world.puts('skipped').length]).toEqual([login, 1]);
  });

  test('a server that exists is not adopted without its login', async () => {
    const { standIn, azure } = world;
    await world.provision(make.group);
    const id = `${standIn.arm.find('owners')?.id}/providers/Microsoft.Sql/servers/theirs`;
    const properties = { administratorLogin: 'boss', administratorLoginPassword: 'known' };
    await azure.resources.put({ id, apiVersion: '2021-11-01' }, { location: 'westus2', properties });
    await soon(() => standIn.arm.find('theirs')).toBeDefined();
    const server = make.server('theirs');
    await world.put(server);
    await soon(() => world.status(server)).toMatchObject(saying('does not hold its login'));
    await world.remove(server);
    expect(standIn.arm.find('theirs')).toBeDefined();

    await world.put(secret('azuresqlserver-theirs', { username: 'boss', password: 'known' }));
    await world.provision(server);
    expect(standIn.arm.passwords.get('theirs')).toBe('known');
  });

  test('a password that is edited reaches Azure, and one that is lost is replaced', async () => {
    const { standIn, host } = world;
    const [server, ref] = [make.server('rekeyed'), secretRef('default', 'azuresqlserver-rekeyed')];
    await world.provision(make.group, server);
    const { username } = await secretOf(host, server);
    await host.patch(ref, { data: dataOfSecret({ password: 'Chosen-1' }) });
    await soon(() => standIn.arm.passwords.get('rekeyed')).toBe('Chosen-1');
    await host.delete(ref);
    await soon(() => standIn.arm.passwords.get('rekeyed')).toMatch(/^Aa1/);
    expect(await secretOf(host, server)).toMatchObject({
      username,
      password: standIn.arm.passwords.get('rekeyed'),
    });
  });

  test("a user's Secret of the same name is neither changed nor deleted", async () => {
    const account = make.account('clash');
    await world.put(secret('storageaccount-clash', { mine: 'yes' }));
    await world.put(make.group, account);
    await soon(() => world.status(account)).toMatchObject(saying('was not made for this object'));
    await world.remove(account);
    expect(await secretOf(world.host, account)).toEqual({ mine: 'yes' });
  });

  test('an object in another namespace gets neither the keys of a managed resource nor its deletion', async () => {
    await world.provision(make.group, make.account('private'));
    const twin = make.account('private', { resourceGroup: 'OWNERS' }, { namespace: 'kube-public' });
    await world.put(twin);
    await soon(() => world.status(twin)).toMatchObject(saying('StorageAccount default/private manages this'));
    expect(await secretOf(world.host, twin)).toEqual({});
    await world.remove(twin);
    expect(world.standIn.arm.find('private')).toBeDefined();
  });

  test('a group that was refused, or is in another subscription, owns nothing that Azure holds', async () => {
    const { standIn, azure } = world;
    const [other, shared] = ['11111111-1111-1111-1111-111111111111', inGroup('namesake')];
    for (const subscription of [azure.settings.subscriptionId, other]) {
      const id = `/subscriptions/${subscription}/resourceGroups/namesake`;
      await azure.resources.put({ id, apiVersion: '2020-06-01' }, { location: 'eastus' });
    }
    const [here, there] = [shared.server('here'), shared.server('there', { subscriptionId: other })];
    const owners = async () => {
      await Promise.all(['here', 'there'].map((name) => world.moreRequests(name)));
      const stored = await Promise.all([here, there].map(world.read));
      return stored.map(({ metadata }) => metadata.ownerReferences?.[0].name);
    };
    await world.provision(here, there);
    await world.put(shared.group);
    await soon(() => world.status(shared.group)).toMatchObject({ failedProvisioning: true });
    expect(await owners()).toEqual([undefined, undefined]);

    await world.edit(shared.group, { spec: { location: 'eastus' } });
    await world.ready(shared.group);
    expect(await owners()).toEqual(['namesake', undefined]);
    expect(standIn.arm.find('there')?.id).toContain(other);
  });

  test("another operator's object is left alone, and taken over as it is when its mark goes", async () => {
    const { standIn, host } = world;
    await world.provision(make.group, make.vault('inherited'));
    await world.edit(make.vault('inherited'), { metadata: { annotations: { skipreconcile: 'true' } } });
    await world.remove(make.vault('inherited'));
    const vault = make.vault(
      'inherited',
      {},
      { annotations: { [OPERATOR_ANNOTATION]: 'azureoperator-system' } },
    );
    await world.put(vault);
    await soon(() => eventsOf(host, vault)).toContain('Warning Overlap');
    expect(await world.status(vault)).toBeUndefined();
    const status = { provisioned: true, specHash: 'theirs', resourceId: standIn.arm.find('inherited')?.id };
    await host.patch(refOf(vault), { status }, { subresource: 'status' });

    await world.edit(vault, { metadata: { annotations: { [OPERATOR_ANNOTATION]: null } } });
    await world.ready(vault);
    expect(world.puts('inherited')).toHaveLength(1);
  });

  test('what the spec drops is reset or removed, and a changed key reaches the Secret', async () => {
    const { arm } = world.standIn;
    const networkRule = { ipRules: [{ ipMask: '192.0.2.0/24' }] };
    const hubs = make.hubs('guarded', { networkRule }, { labels: { team: 'a' } });
    const hub = make.hub('ruled', {
      namespace: 'guarded',
      authorizationRule: { name: 'old', rights: ['Send'] },
    });
    const retention = { weeklyRetention: 'P4W', shortTermRetentionPolicy: { retentionDays: 9 } };
    const database = make.database('retained', { server: 'keeper', ...retention });
    await world.provision(make.group, hubs, hub, make.server('keeper'), database);
    const shown = async (parent: string, path: string) =>
      (await world.azure.resources.get({ id: `${arm.find(parent)?.id}/${path}/default`, apiVersion: '1' }))
        .properties;
    const settings = async () => [
      (await shown('guarded', 'networkRuleSets'))?.defaultAction,
      (await shown('retained', 'backupLongTermRetentionPolicies'))?.weeklyRetention,
      (await shown('retained', 'backupShortTermRetentionPolicies'))?.retentionDays,
    ];
    expect(await settings()).toEqual(['Deny', 'P4W', 9]);
    arm.keys.get(arm.find('old')!.id.toLowerCase()).primaryKey = 'regenerated';
    await soon(() => secretOf(world.host, hub)).toMatchObject({ primaryKey: 'regenerated' });

    arm.find('guarded')!.tags!.cost = 'set by a policy';
    arm.find('guarded')!.properties.disableLocalAuth = true;
    arm.find('ruled')!.properties.messageRetentionInDays = 2;
    await world.edit(hubs, { metadata: { labels: null }, spec: { networkRule: null } });
    await world.edit(database, { spec: { weeklyRetention: null, shortTermRetentionPolicy: null } });
    await world.edit(hub, {
      spec: { authorizationRule: { name: 'new' }, secretName: 'renamed', properties: { partitionCount: 4 } },
    });
    await world.ready(hubs, database, hub);
    expect(await settings()).toEqual(['Allow', 'PT0S', 7]);
    expect([arm.find('guarded')?.tags, arm.find('old')]).toEqual([{ cost: 'set by a policy' }, undefined]);
    expect(arm.find('guarded')?.properties.disableLocalAuth).toBe(true);
    expect([world.puts('ruled').length, arm.find('ruled')?.properties.messageRetentionInDays]).toEqual([
      2, 2,
    ]);
    expect(await secretOf(world.host, hub)).toEqual({});
    expect(await secretOf(world.host, make.hub('renamed'))).toMatchObject({ sharedaccessKey: 'new' });
  });
}
