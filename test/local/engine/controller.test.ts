import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { currentCondition } from '../../../src/engine/managed.ts';
import { inheritFields } from '../../../src/engine/targets/adoption.ts';
import { blockersOf } from '../../../src/engine/targets/blockers.ts';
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

  test('names the objects that hold a CRD or a namespace', async () => {
    const openAPIV3Schema = { type: 'object' };
    const { metadata: crd } = await client.create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'loans.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { plural: 'loans', kind: 'Loan' },
        versions: [{ name: 'v2', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    });
    const loan = { apiVersion: 'example.com/v2', kind: 'Loan' };
    await expect.poll(() => client.discovery.serves(loan), BY_EVENT).toBe(true);
    for (const name of 'abcd')
      await client.apply({
        ...loan,
        metadata: { namespace: 'default', name, finalizers: ['example.com/due'] },
      });
    const held = ['a', 'b', 'c'].map((name) => `Loan default/${name} (finalizer example.com/due)`).join(', ');

    // As the namespace controller words it.
    const message = 'Some resources are remaining: loans.example.com has 4 resource instances';
    const namespace = {
      ...(await client.get({ apiVersion: 'v1', kind: 'Namespace', name: 'default' })),
      status: { conditions: [{ type: 'NamespaceContentRemaining', status: 'True', message }] },
    };
    expect(await blockersOf(client, namespace)).toBe(
      `; it is held by ${held}, more (kubectl get loans.example.com -n default)`,
    );
    const ref = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: crd.name };
    expect(await blockersOf(client, await client.delete(ref))).toBe(
      `; it is held by ${held}, more (kubectl get loans.example.com -A)`,
    );
  });

  test('drops the fields of an operator that came back to an object of ours', async () => {
    const ours = new KubeClient(server.connection);
    const wanted = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name: 'back' } };
    await ours.apply({ ...wanted, data: { kept: 'ours', dropped: 'ours' } });
    await client.patch(mapRef('back'), { data: { kept: 'theirs', added: 'theirs' } });
    await inheritFields(ours, mapRef('back'), ['data']);
    const { data } = await ours.apply({ ...wanted, data: { kept: 'ours' } }, { force: true });
    ours.close();
    expect(data).toEqual({ kept: 'ours' });
  });

  test('deletes a plane whose API does not answer', async () => {
    await put('broken', { maps: {}, inPlane: true });
    await ready('broken').toMatchObject({ reason: 'Down' });
    await remove('broken');
  });
});
