import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { currentCondition } from '../../../src/engine/managed.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { renderKubeconfig } from '../../../src/kube/kubeconfig.ts';
import { type BareServer, startBareServer } from '../../support/bare-server.ts';
import { havePrograms } from '../../support/programs.ts';
import { coreRef, writesTo } from '../plane/fixture.ts';
import { FINALIZER, startWidgetController, WIDGET } from './widget-controller.ts';

// Shorter than the controller's periodic reconcile, so that only an event can bring the result.
const BY_EVENT = { timeout: 25_000, interval: 20 };

describe.skipIf(!havePrograms)('a controller', () => {
  let server: BareServer;
  let client: KubeClient;
  let stop: () => Promise<void>;

  const put = (name: string, spec) => client.apply({ ...WIDGET, metadata: { name }, spec });
  const widget = (name: string) => client.get({ ...WIDGET, name });
  const mapRef = (name: string) => coreRef('ConfigMap', name);
  const ready = (name: string) =>
    expect.poll(async () => currentCondition(await widget(name), 'Ready'), BY_EVENT);
  const dataOf = (name: string) => expect.poll(async () => (await client.get(mapRef(name)))?.data, BY_EVENT);
  const remove = async (name: string) => {
    await client.delete({ ...WIDGET, name });
    await expect.poll(() => widget(name), BY_EVENT).toBeUndefined();
  };

  beforeAll(async () => {
    server = await startBareServer();
    client = new KubeClient(server.connection, { fieldManager: 'user' });
    stop = await startWidgetController(server.connection);
  });
  afterAll(async () => {
    await stop?.();
    client?.close();
    await server?.stop();
  });

  test('makes objects, and reports it in status and an Event', async () => {
    await put('main', { maps: { one: { a: '1', b: '2' }, two: { c: '3' } } });
    await ready('main').toMatchObject({ status: 'True', reason: 'Available' });
    await dataOf('one').toEqual({ a: '1', b: '2' });
    expect((await widget('main')).metadata.finalizers).toEqual([FINALIZER]);
    await expect
      .poll(
        () => client.list({ apiVersion: 'v1', kind: 'Event' }, { fieldSelector: 'involvedObject.name=main' }),
        BY_EVENT,
      )
      .toMatchObject([{ reason: 'SyncSuccess' }]);
  });

  test("repairs drift, and leaves others' fields alone", async () => {
    await client.patch(mapRef('one'), { data: { a: 'edited', theirs: 'kept' } });
    await client.delete(mapRef('two'));
    await dataOf('one').toEqual({ a: '1', b: '2', theirs: 'kept' });
    await dataOf('two').toEqual({ c: '3' });
  });

  test('removes the fields and objects that the spec drops', async () => {
    await put('main', { maps: { one: { a: '1' } } });
    await ready('main').toMatchObject({ status: 'True' });
    await dataOf('one').toEqual({ a: '1', theirs: 'kept' });
    await dataOf('two').toBeUndefined();
  });

  test('writes nothing in a reconcile over a settled resource, even after a restart', async () => {
    await stop();
    const before = await writesTo(client);
    expect(before['APPLY configmaps']).toBeGreaterThan(0);
    stop = await startWidgetController(server.connection);
    expect(await writesTo(client)).toEqual(before);
  });

  test('neither changes nor deletes an object that it did not make', async () => {
    const foreign = await client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'taken' } });
    for (const name of ['leaves', 'stays']) {
      await put(name, { maps: { taken: { a: '1' } } });
      await ready(name).toMatchObject({ status: 'False', reason: 'NotOurs' });
    }
    await remove('leaves');
    expect(await client.get(mapRef('taken'))).toEqual(foreign);
    await client.delete(mapRef('taken'));
    await ready('stays').toMatchObject({ status: 'True' });
  });

  test('stalls on an object that the server refuses', async () => {
    await put('invalid', { maps: { invalid: { 'not a key': '' } } });
    await ready('invalid').toMatchObject({
      reason: 'Invalid',
      message: expect.stringContaining('not a key'),
    });
  });

  test('follows a kubeconfig in a Secret as it comes, is refused and changes', async () => {
    const names = { cluster: 'c', user: 'u', context: 'x' };
    const withToken = (token: string) =>
      renderKubeconfig({ server: server.connection.server, ca: server.connection.ca, token, names });
    const store = (kubeconfig: string) =>
      client.apply({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'remote' },
        data: { kubeconfig: btoa(kubeconfig) },
      });
    await put('far', { secret: 'remote', maps: { far: { a: '1' } } });
    await ready('far').toMatchObject({ reason: 'KubeconfigMissing' });
    await store(withToken('/no/such/file').replace('token:', 'tokenFile:'));
    await ready('far').toMatchObject({
      reason: 'KubeconfigRefused',
      message: expect.stringContaining('tokenFile'),
    });
    await store(withToken('expired'));
    await ready('far').toMatchObject({ message: expect.stringContaining('did not accept the credentials') });
    await store(withToken(server.token));
    await ready('far').toMatchObject({ status: 'True' });
    await dataOf('far').toEqual({ a: '1' });
    await remove('far');
    expect(await client.get(mapRef('far'))).toBeUndefined();
  });

  test('names what blocks a deletion, and finishes when that lets go', async () => {
    await client.patch(mapRef('one'), { metadata: { finalizers: ['example.com/hold'] } });
    await client.delete({ ...WIDGET, name: 'main' });
    await ready('main').toMatchObject({
      reason: 'Deleting',
      message: expect.stringContaining('example.com/hold'),
    });
    await client.patch(mapRef('one'), { metadata: { finalizers: null } });
    await expect.poll(() => widget('main'), BY_EVENT).toBeUndefined();
  });

  test('deletes a plane whose API does not answer', async () => {
    await put('broken', { maps: {}, inPlane: true });
    await ready('broken').toMatchObject({ reason: 'Down' });
    await remove('broken');
  });
});
