import { expect, test } from 'vitest';
import { holds } from '../../../src/kube/conditions.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { refusal } from '../../support/azure/exchange.ts';
import { eventsOf, inGroup } from '../../support/azure/objects.ts';
import { StandIn, throttled } from '../../support/azure/stand-in.ts';
import { soon, type World } from './fixture.ts';

const make = inGroup('faults');

export function faultCases(world: World) {
  test('a 429 is sent again only after Retry-After, and is no failure', async () => {
    const account = make.account('throttled');
    world.standIn.inject('throttled', 'PUT', throttled(2));
    await world.provision(make.group, account);
    const [refused, accepted] = world.puts('throttled');
    expect(accepted!.at - refused!.at).toBeGreaterThanOrEqual(2000);
    await soon(() => eventsOf(world.host, account)).toEqual(['Normal Added', 'Normal Reconciled']);
  });

  test('a 5xx, a poll that fails and an operation that fails in passing are all outlasted', async () => {
    const { standIn } = world;
    standIn.inject('putfails', 'PUT', { status: 502, body: '<html>' }, refusal(500, 'InternalServerError'));
    const failures = [refusal(503, 'ServiceUnavailable'), { status: 200, body: '<html>' }];
    standIn.intercept(
      'pollfails',
      ({ url }, proceed) => (url.searchParams.has('s') && failures.shift()) || proceed(),
    );
    standIn.arm.failing.set('workfails', { code: 'InternalServerError', message: 'Try again.' });
    const names = ['putfails', 'pollfails', 'workfails'];
    await world.provision(make.group, ...names.map((name) => make.account(name)));
    expect(names.map((name) => world.puts(name).length)).toEqual([3, 1, 2]);
    expect(failures).toEqual([]);
  });

  test("a permanent error shows Azure's code, and nothing is sent until the spec changes", async () => {
    const { standIn } = world;
    const [server, clock] = [make.server('over-quota'), make.vault('clock')];
    standIn.arm.failing.set('over-quota', { code: 'QuotaExceeded', message: 'No more. Tracking id: 1-2-3' });
    await world.put(make.group, server, clock);
    await soon(() => world.status(server)).toMatchObject({
      failedProvisioning: true,
      message: 'QuotaExceeded: No more.',
    });
    const sent = standIn.requestsFor('over-quota').length;
    await world.edit(server, { metadata: { annotations: { note: 'not the spec' } } });
    await world.ready(clock);
    await world.moreRequests('clock');
    expect(standIn.requestsFor('over-quota')).toHaveLength(sent);
    await soon(() => eventsOf(world.host, server)).toEqual(['Normal Added', 'Warning FailedReconcile']);

    await world.edit(server, { spec: { location: 'eastus' } });
    await world.ready(server);
  });

  test("a name that is someone else's is refused for good, and deletes nothing", async () => {
    const account = make.account('popular');
    world.standIn.arm.taken.add('popular');
    await world.put(make.group, account);
    await soon(() => world.status(account)).toMatchObject({ failedProvisioning: true, state: 'Failed' });
    await world.remove(account);
    expect(world.standIn.requestsFor('popular').map(({ method }) => method)).toEqual(['GET', 'PUT']);
  });

  test('a new server that answers 404 for a while is neither made twice nor taken for deleted', async () => {
    const { standIn } = world;
    const [kept, dropped] = [make.server('late-kept'), make.server('late-dropped')];
    const reveal = ['late-kept', 'late-dropped'].map((name) =>
      standIn.intercept(name, ({ method, url }, proceed) =>
        method === 'GET' && !url.searchParams.has('s') ? refusal(404, 'ResourceNotFound') : proceed(),
      ),
    );
    await world.put(make.group, kept, dropped);
    const unseen = { message: expect.stringContaining('does not show it yet') };
    for (const server of [kept, dropped]) await soon(() => world.status(server)).toMatchObject(unseen);
    await world.host.delete(refOf(dropped));
    await soon(() => world.status(dropped)).toMatchObject({ ...unseen, state: 'Deleting' });
    for (const stop of reveal) stop();
    await Promise.all([world.ready(kept), world.remove(dropped)]);
    expect([world.puts('late-kept').length, standIn.arm.find('late-dropped')]).toEqual([1, undefined]);
  });

  test('a create whose answer was lost is not left behind by a deletion', async () => {
    const { standIn } = world;
    const account = make.account('unanswered');
    standIn.arm.held.add('unanswered');
    standIn.intercept('unanswered', ({ method }, proceed) => {
      const answer = proceed();
      return method === 'PUT' ? refusal(504, 'GatewayTimeout') : answer;
    });
    await world.put(make.group, account);
    await soon(() => world.puts('unanswered').length).toBeGreaterThan(0);
    await world.host.delete(refOf(account));
    await soon(async () => (await world.status(account))?.state ?? 'Gone').toMatch(/Deleting|Gone/);
    standIn.arm.held.delete('unanswered');
    await world.remove(account);
    expect(standIn.requestsFor('unanswered', 'DELETE')).toHaveLength(1);
  });

  test('a failed read is never taken for gone', async () => {
    const { standIn } = world;
    const vault = make.vault('unreadable');
    await world.provision(make.group, vault);
    const fix = standIn.intercept('unreadable', () => refusal(500, 'InternalServerError'));
    await soon(() => world.status(vault)).toMatchObject({
      message: expect.stringContaining('InternalServerError'),
    });
    expect(holds(await world.read(vault), 'Ready')).toBe(true);
    await world.host.delete(refOf(vault));
    await soon(() => world.status(vault)).toMatchObject({ state: 'Deleting' });
    await soon(() => eventsOf(world.host, vault)).toContain('Warning FailedDelete');
    // As Azure answers a principal of another tenant.
    standIn.intercept('unreadable', () => refusal(404, 'SubscriptionNotFound'));
    await soon(() => world.status(vault)).toMatchObject({
      message: expect.stringContaining('SubscriptionNotFound'),
    });
    expect(world.puts('unreadable')).toHaveLength(1);
    fix();
    await world.remove(vault);
    expect(standIn.arm.find('unreadable')).toBeUndefined();
  });

  test('a polling URL in status that leads elsewhere is dropped', async ({ onTestFinished }) => {
    const other = await StandIn.start();
    onTestFinished(() => other.stop());
    const vault = make.vault('misled');
    await world.provision(make.group, vault);
    const status = { pollingUrl: `${other.origin}/operation`, pollingUrlKind: 'CreateOrUpdate' };
    await world.host.patch(refOf(vault), { status }, { subresource: 'status' });
    await soon(() => world.status(vault)).toSatisfy((it) => it.provisioned && !it.pollingUrl);
    expect(other.requests).toEqual([]);
  });

  test('slow operations hold no worker, and a child asks Azure nothing until its parent wakes it', async () => {
    const { standIn } = world;
    // More than a kind has workers.
    const names = Array.from({ length: 34 }, (_, index) => `slow${index}`);
    const child = make.container('patient', { accountName: 'slow0' });
    standIn.arm.held.add('slow0');
    for (const name of names.slice(1))
      standIn.intercept(name, (_, proceed) => {
        const { status, headers, body } = proceed();
        return { status, body, headers: { ...headers, ...(status === 202 && { 'retry-after': '600' }) } };
      });
    await world.put(make.group, ...names.map((name) => make.account(name)));
    await soon(() => names.filter((name) => world.puts(name).length !== 1)).toEqual([]);
    await world.put(child);
    await world.provision(make.account('quick'));
    await soon(() => world.status(child)).toMatchObject({
      message: expect.stringContaining('waits for StorageAccount'),
    });
    expect(standIn.requestsFor('patient')).toEqual([]);
    standIn.arm.held.delete('slow0');
    await world.ready(child);
    expect(standIn.requestsFor('slow1').map(({ method }) => method)).toEqual(['GET', 'PUT']);
  });

  test('a child waits for a parent that no object stands for', async () => {
    const vault = inGroup('outside').vault('orphan');
    await world.put(vault);
    await soon(() => world.status(vault)).toMatchObject({
      message: expect.stringContaining('ResourceGroupNotFound'),
    });
    const id = `/subscriptions/${world.azure.settings.subscriptionId}/resourceGroups/outside`;
    await world.azure.resources.put({ id, apiVersion: '2020-06-01' }, { location: 'westus2' });
    await world.ready(vault);
  });
}
