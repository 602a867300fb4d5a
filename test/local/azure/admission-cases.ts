import { expect, test } from 'vitest';
import { refOf } from '../../../src/kube/objects.ts';
import { azureObject, inGroup, LOCATION } from '../../support/azure/objects.ts';
import { succeeded } from '../../support/cli.ts';
import { soon, type World } from './fixture.ts';

const OLD = 'azure.microsoft.com/v1alpha1';
const SKIPPED = { annotations: { skipreconcile: 'true' } };
const make = inGroup('admission');
const rule = (spec: object) =>
  azureObject('AzureSqlFirewallRule', 'r', {
    resourceGroup: 'g',
    server: 's',
    startIpAddress: '192.0.2.9',
    ...spec,
  });
const oldDatabase = (name: string, spec: object) => ({
  ...make.database(name, {}, SKIPPED),
  apiVersion: OLD,
  spec: { location: LOCATION, resourcegroup: 'admission', server: 's', ...spec },
});

export function admissionCases(world: World) {
  test('what Azure would refuse is refused, by field', async () => {
    const refusals = [
      [make.account('has-dash'), /metadata.name.*3 to 24 lower-case letters and digits/],
      [make.account('a'.repeat(25)), /metadata.name/],
      [make.vault('two--dashes'), /metadata.name.*single inner hyphens/],
      [make.hubs('short'), /metadata.name.*6 to 50/],
      [make.server('has.dot'), /metadata.name/],
      [make.container('ab', { accountName: 'abc' }), /metadata.name/],
      [make.server('s', { resourceGroup: '../other' }), /spec.resourceGroup/],
      [make.server('s', { subscriptionId: '../other' }), /spec.subscriptionId/],
      [make.server('s', { keyVaultToStoreSecrets: 'example.test/' }), /spec.keyVaultToStoreSecrets/],
      [make.database('d', { server: 's', dbName: 'a/b' }), /spec.dbName/],
      [make.database('d', { server: 's', edition: 1 }), /spec.edition: must be one of 0 \(Basic\)/],
      [oldDatabase('d', { edition: 1 }), /spec.edition: must be one of/],
      [make.hub('h', { namespace: 'sixsix', properties: { partitionCount: 33 } }), /partitionCount/],
      [
        make.hub('h', { namespace: 'sixsix', properties: { captureDescription: { enabled: true } } }),
        /destination/,
      ],
      [make.vault('vault', { accessPolicies: [{}] }), /accessPolicies\[0]: needs objectID or clientID/],
      [make.failover('f', { server: 's', secondaryServer: 's', databaseList: [] }), /spec.secondaryServer/],
      [rule({ endIpAddress: '192.0.2.1' }), /spec.endIpAddress/],
      [rule({ endIpAddress: 'everyone' }), /spec.endIpAddress/],
      [{ ...make.account('abc'), output: { key1: 'k' } }, /output/],
    ] as const;
    for (const [object, message] of refusals)
      await soon(() => world.host.create(object, { dryRun: true }).catch(String)).toMatch(message);
  });

  test("a resource's address cannot be changed", async () => {
    const database = make.database('fixed', { server: 's' }, SKIPPED);
    await world.put(database);
    await expect(world.edit(database, { spec: { server: 't' } })).rejects.toThrow('cannot be changed');
    await expect(world.edit(database, { spec: { dbName: 'n' } })).rejects.toThrow('cannot be added');
    const old = { ...database, apiVersion: OLD };
    await expect(world.edit(old, { spec: { resourcegroup: 'g' } })).rejects.toThrow('cannot be changed');
  });

  test('a write through v1alpha1 keeps what only v1beta1 has', async () => {
    const newer = { sku: { name: 'S1' }, maxSize: '1Gi', shortTermRetentionPolicy: { retentionDays: 9 } };
    const database = make.database('both', { server: 's', ...newer }, SKIPPED);
    await world.put(database);
    await soon(() => world.status(database)).toBeDefined();
    const old = await world.read({ ...database, apiVersion: OLD });
    expect(old.spec).toEqual({ location: LOCATION, resourcegroup: 'admission', server: 's' });

    await world.host.replace({ ...old, spec: { ...old.spec, edition: 0 } });
    await world.host.patch(refOf(old), { spec: { edition: 7 } });
    // As another manager, since one that applies again gives up the fields that it leaves out.
    const apply = ['--context=planeyard-local', 'apply', '--server-side', '--force-conflicts', '-f', '-'];
    succeeded(
      await world.home.kubectl(apply, { input: JSON.stringify(oldDatabase('both', { edition: 9 })) }),
    );
    const stored = await world.read(database);
    expect(stored.spec).toEqual({ ...(database.spec as object), edition: 9 });
    expect(Object.keys(stored.metadata.annotations)).not.toContain('azure.microsoft.com/convert-stash');
  });
}
