import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventsOf, inGroup, LOCATION } from '../../support/azure/objects.ts';
import { soon, type World } from './fixture.ts';

export function providerCases(world: World) {
  /** A new subscription with one resource group, and a maker of servers in it. */
  async function subscription() {
    const subscriptionId = randomUUID();
    const id = `/subscriptions/${subscriptionId}/resourceGroups/fresh`;
    await world.azure.resources.put({ id, apiVersion: '2020-06-01' }, { location: LOCATION });
    return {
      subscriptionId,
      sql: `${subscriptionId}/Microsoft.Sql`,
      server: (name: string) => inGroup('fresh').server(name, { subscriptionId }),
      registered: () =>
        world.standIn
          .requestsFor('register')
          .filter(({ url }) => url.pathname.includes(subscriptionId))
          .map(({ url }) => url.pathname.split('/')[4]),
    };
  }

  test('one is registered once for all that wait, and the wait is named and is no failure', async () => {
    const { providers } = world.standIn.arm;
    const { sql, server, registered } = await subscription();
    providers.set(sql, 'NotRegistered');
    const [first, second] = [server('early-1'), server('early-2')];
    await world.put(first, second);
    for (const name of ['early-1', 'early-2']) await soon(() => world.puts(name).length).toBeGreaterThan(1);
    for (const object of [first, second]) {
      await soon(() => world.status(object)).toMatchObject({
        provisioning: true,
        message: 'waits for Azure to register the resource provider Microsoft.Sql',
      });
    }
    await world.remove(second);
    expect(providers.get(sql)).toBe('Registering');
    providers.delete(sql);
    await world.ready(first);
    expect(registered()).toEqual(['Microsoft.Sql']);
    await soon(() => eventsOf(world.host, first)).toEqual(['Normal Added', 'Normal Reconciled']);
  });

  test('an identity that may not register stalls with the command, and goes on after it', async () => {
    const { providers } = world.standIn.arm;
    const { subscriptionId, sql, server, registered } = await subscription();
    providers.set(sql, 'Forbidden');
    const object = server('unentitled');
    await world.put(object);
    const command = `az provider register --namespace Microsoft.Sql --subscription ${subscriptionId}`;
    await soon(() => world.status(object)).toMatchObject({
      parts: [{ state: 'Stalled', message: expect.stringContaining(command) }],
    });
    providers.delete(sql);
    await world.ready(object);
    expect(registered()).toHaveLength(1);
  });

  test("it is the one that Azure names, or else the resource's own, also when an operation fails", async () => {
    const { server, registered } = await subscription();
    const error = { code: 'MissingSubscriptionRegistration', details: [{ target: 'Microsoft.Network' }] };
    world.standIn.inject('linked', 'PUT', { status: 409, body: { error } });
    world.standIn.arm.failing.set('linked', { code: 'SubscriptionNotRegistered', message: 'Not yet.' });
    await world.provision(server('linked'));
    expect(registered()).toEqual(['Microsoft.Network', 'Microsoft.Sql']);
  });
}
