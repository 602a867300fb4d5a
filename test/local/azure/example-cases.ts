import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isReady } from '../../../src/engine/managed.ts';
import { CLIENT_SECRET } from '../../support/azure/identity.ts';
import { eventsOf, inGroup, secretOf } from '../../support/azure/objects.ts';
import { SUBSCRIPTION } from '../../support/azure/stand-in.ts';
import { ROOT } from '../../support/bundle.ts';
import { succeeded } from '../../support/cli.ts';
import { hostPlane, untilHook } from '../../support/hooks.ts';
import { soon, type World } from './fixture.ts';

const example = (name: string) => join(ROOT, 'examples/azure', name);

export function exampleCases(world: World) {
  const kubectl = async (...args: string[]) =>
    succeeded(await world.home.kubectl(['--context', 'planeyard-local', ...args]));

  test('a SQL server in the old version is provisioned, read in both, and deleted', async () => {
    const { home, host, standIn } = world;
    const name = 'sqlserver-sample';
    const server = inGroup('sample-group').server(name);
    await kubectl('apply', '-f', example('sql-server.yaml'));
    await kubectl('wait', '--for=condition=Ready', '--timeout=90s', `asqls/${name}`);

    const stored = await world.read(server);
    expect(stored.spec).toEqual({ location: 'westus', resourceGroup: 'sample-group' });
    expect(stored.metadata.finalizers).toEqual(['azure.microsoft.com/finalizer']);
    expect(stored.status).toMatchObject({
      provisioned: true,
      message: 'successfully provisioned',
      resourceId: `/subscriptions/${SUBSCRIPTION}/resourceGroups/sample-group/providers/Microsoft.Sql/servers/${name}`,
    });
    expect(Object.keys(stored.status).join()).not.toMatch(/provisioning|pollingUrl/i);
    const old = await world.read({ ...server, apiVersion: 'azure.microsoft.com/v1alpha1' });
    expect([old.spec, old.status]).toEqual([
      { location: 'westus', resourcegroup: 'sample-group' },
      stored.status,
    ]);

    const username = standIn.arm.find(name)?.properties.administratorLogin;
    const password = standIn.arm.passwords.get(name)!;
    expect(await secretOf(host, server)).toEqual({
      username,
      password,
      fullyQualifiedUsername: `${username}@${name}`,
      azureSqlServerName: name,
      fullyQualifiedServerName: `${name}.database.windows.net`,
    });
    await soon(() => eventsOf(host, server)).toEqual(['Normal Added', 'Normal Reconciled']);
    expect(world.puts(name)).toHaveLength(1);

    await kubectl('delete', '-f', example('sql-server.yaml'));
    expect([standIn.arm.find(name), standIn.arm.find('sample-group')]).toEqual([undefined, undefined]);
    expect(await secretOf(host, server)).toEqual({});
    await soon(() => eventsOf(host, server)).toContain('Normal Deleted');
    const said = JSON.stringify(stored) + (await readFile(join(home.path, 'host/output.log'), 'utf8'));
    expect(said).toContain('part changed');
    for (const secret of [password, CLIENT_SECRET, 'stand-in-token']) expect(said).not.toContain(secret);
  });

  test("planeyard waits for Azure's kinds, and a deleted group takes its children along", async () => {
    const { home, standIn } = world;
    expect(await home.must(['apply', '-f', example('events.yaml')])).toContain(
      'consumergroup/billing is ready.',
    );
    const hub = world.puts('orders').find(({ url }) => url.pathname.includes('/eventhubs/'));
    expect(hub?.body.properties.captureDescription).toMatchObject({
      encoding: 'Avro',
      destination: { properties: { storageAccountResourceId: standIn.arm.find('eventsarchive')?.id } },
    });
    await home.must(['delete', 'rg/events']);
    expect(standIn.arm.find('billing')).toBeUndefined();
    await soon(() => world.read(inGroup('events').hub('orders'))).toBeUndefined();
  });

  test('a hook provisions a database for a plane, which waits for it', async () => {
    const { host, standIn } = world;
    const plane = hostPlane('shop', [{ hookName: 'database', vars: { Prefix: 'test' } }], {
      waitForPostCreateHooks: true,
    });
    standIn.arm.held.add('app');
    await kubectl('apply', '-f', example('hook.yaml'));
    await world.put(plane);
    await untilHook(host, 'shop', 'database', {
      message: expect.stringMatching(/AzureSqlDatabase.*creating it/),
    });
    expect(isReady(await world.read(plane))).toBe(false);

    standIn.arm.held.delete('app');
    await world.ready(plane);
    expect(standIn.arm.find('app')?.sku.name).toBe('Basic');
    const server = inGroup('test-shop').server('test-shop', {}, { namespace: 'shop-system' });
    expect((await secretOf(host, server)).password).toBe(standIn.arm.passwords.get('test-shop'));
    await world.remove(plane);
    expect(standIn.arm.find('test-shop')).toBeUndefined();
  });
}
