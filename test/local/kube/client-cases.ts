import { text } from 'node:stream/consumers';
import { expect, it, vi } from 'vitest';
import { isApiError } from '../../../src/kube/api-error.ts';
import { UnknownKindError } from '../../../src/kube/discovery.ts';
import { refOf } from '../../../src/kube/objects.ts';
import { dialPod } from '../../../src/kube/port-forward.ts';
import { CONFIG_MAP, configMap, crdOf, type Fixture, PATIENTLY, SECRET, secret } from './fixture.ts';

export function clientCases(fixture: Fixture) {
  it('creates, reads, replaces, patches and deletes', async () => {
    const { client, namespace } = await fixture.workspace();
    const created = await client.create(configMap(namespace, 'a', { one: '1' }));
    const ref = refOf(created);
    expect(await client.get(ref)).toEqual(created);
    await expect(client.create(configMap(namespace, 'a'))).rejects.toMatchObject({
      code: 409,
      reason: 'AlreadyExists',
    });

    await client.replace({ ...created, data: { two: '2' } });
    await expect(client.replace(created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await client.patch(ref, { data: { three: '3' } });
    await client.patch(ref, { data: { four: '4' } }, { type: 'strategic' });
    await client.patch(ref, [{ op: 'remove', path: '/data/two' }], { type: 'json' });
    expect(await client.get(ref)).toHaveProperty('data', { three: '3', four: '4' });

    await expect(client.delete(ref, { uid: 'another' })).rejects.toMatchObject({ code: 409 });
    expect(await client.delete(ref, { uid: created.metadata.uid })).toBeUndefined();
    expect(await client.get(ref)).toBeUndefined();
    expect(await client.delete(ref)).toBeUndefined();
  });

  it('returns a deleted object only while it lingers', async () => {
    const { client, namespace } = await fixture.workspace();
    const held = await client.create(configMap(namespace, 'held'));
    const lingering = await client.delete(refOf(held), { propagation: 'Foreground' });
    expect(lingering?.metadata.finalizers).toEqual(['foregroundDeletion']);

    const account = await client.create({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { namespace, name: 'default' },
    });
    const spec = { containers: [{ name: 'main', image: 'localhost/none' }] };
    const pod = await client.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace, name: 'unbound' },
      spec,
    });
    // The server answers these two with the object, although it has gone.
    expect(await client.delete(refOf(pod))).toBeUndefined();
    expect(await client.delete(refOf(account))).toBeUndefined();
    // A namespace keeps its finalizer in its spec.
    expect(await client.delete({ apiVersion: 'v1', kind: 'Namespace', name: namespace })).toBeDefined();
  });

  it('applies on the server, with conflicts, force and dry runs', async () => {
    const { client, namespace } = await fixture.workspace();
    const applied = await client.apply(configMap(namespace, 'a', { key: 'ours' }));
    expect(applied.metadata.managedFields).toMatchObject([{ manager: 'planeyard', operation: 'Apply' }]);
    expect(await client.apply(configMap(namespace, 'a', { key: 'ours' }))).toEqual(applied);

    const theirs = configMap(namespace, 'a', { key: 'theirs' });
    const conflict = await client.apply(theirs, { fieldManager: 'other' }).catch((error) => error);
    expect([isApiError(conflict), isApiError(conflict, 404, 409), isApiError(conflict, 404)]).toEqual([
      true,
      true,
      false,
    ]);
    expect(conflict.causes).toMatchObject([{ field: '.data.key' }]);
    await client.apply(theirs, { fieldManager: 'other', force: true, dryRun: true });
    await client.create(configMap(namespace, 'b'), { dryRun: true });
    expect(await client.list(CONFIG_MAP, { namespace })).toEqual([applied]);
    expect(await client.apply(theirs, { fieldManager: 'other', force: true })).toHaveProperty(
      'data.key',
      'theirs',
    );
  });

  it('sends fields and text exactly as written', async () => {
    const { client, namespace } = await fixture.workspace();
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'web' } } }] }];
    const policy = {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { namespace, name: 'a' },
    };
    expect(await client.apply({ ...policy, spec: { ingress } })).toHaveProperty('spec.ingress', ingress);

    const data = { awkward: 'é 😀 \u0001 \u007f \u0085 \u2028 \ufeff \uffff </a> \\ "\t\r\n' };
    expect(await client.apply(configMap(namespace, 'a', data))).toHaveProperty('data', data);

    const role = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'Role',
      metadata: { namespace, name: 'Mixed:Case ?#' },
    };
    await client.apply(role);
    expect(await client.get(refOf(role))).toMatchObject(role);
  });

  it('warns of an unknown field, or refuses it when strict', async () => {
    const { namespace } = await fixture.workspace();
    const onWarning = vi.fn();
    const client = fixture.client({}, { onWarning });
    const misspelt = { ...configMap(namespace, 'a'), 'dáta, x': {}, other: 1 };
    await expect(client.create(misspelt, { strict: true })).rejects.toThrow('unknown field "other"');
    await client.create(misspelt);
    expect(onWarning.mock.calls).toEqual([['unknown field "dáta, x"'], ['unknown field "other"']]);
  });

  it("uses the connection's namespace for objects, and all namespaces for lists", async () => {
    const { namespace } = await fixture.workspace();
    const client = fixture.client({ namespace });
    expect((await client.apply(configMap(undefined, 'placed'))).metadata.namespace).toBe(namespace);
    await client.create(configMap('default', 'placed'));
    expect(await client.list(CONFIG_MAP, { fieldSelector: 'metadata.name=placed' })).toHaveLength(2);
    expect(
      await client.get({ apiVersion: 'v1', kind: 'Namespace', namespace, name: 'default' }),
    ).toBeDefined();
  });

  it('refuses names that would reach another path', async () => {
    const { client, namespace } = await fixture.workspace();
    await client.create(configMap(namespace, 'kept'));
    for (const name of ['', '.', '..', '../configmaps', '%2e']) {
      await expect(client.delete({ ...CONFIG_MAP, namespace, name })).rejects.toThrow(
        'not a valid ConfigMap name',
      );
    }
    await expect(client.list(CONFIG_MAP, { namespace: '..' })).rejects.toThrow('not a valid namespace');
    await expect(client.list({ apiVersion: '../v1', kind: 'Pod' })).rejects.toThrow('not a valid apiVersion');
    expect(await client.list(CONFIG_MAP, { namespace })).toHaveLength(1);
  });

  it('lists in pages, and starts again when a page has expired', async () => {
    const { client, namespace } = await fixture.workspace();
    const created = [];
    for (const name of 'abcde') created.push(await client.create(secret(namespace, name)));
    const request = vi.spyOn(client, 'request');
    expect(await client.list(SECRET, { namespace, pageSize: 2 })).toEqual(created);
    expect(request).toHaveBeenCalledTimes(3);

    request.mockClear().mockImplementationOnce(async (firstPage) => {
      const page = await client.transport.request(firstPage);
      await fixture.compact();
      return page;
    });
    expect(await client.list(SECRET, { namespace, pageSize: 2 })).toEqual(created);
    expect(request.mock.settledResults[1]).toMatchObject({ type: 'rejected', value: { code: 410 } });
  });

  it('asks discovery once for concurrent and later callers', async () => {
    const client = fixture.client();
    const request = vi.spyOn(client.transport, 'request');
    const resolved = await Promise.all([CONFIG_MAP, SECRET].map((kind) => client.discovery.resolve(kind)));
    expect(resolved).toEqual(['configmaps', 'secrets'].map((plural) => ({ plural, namespaced: true })));
    expect(await client.discovery.resolve({ apiVersion: 'v1', kind: 'Node' })).toEqual({
      plural: 'nodes',
      namespaced: false,
    });
    expect(request).toHaveBeenCalledTimes(1);
  });

  it('follows a kind as its CRD comes and goes', async () => {
    const client = fixture.client();
    const widget = { apiVersion: 'client.test/v1', kind: 'Widget', metadata: { name: 'a' } };
    expect(await client.get(refOf(widget))).toBeUndefined();
    await expect(client.apply(widget)).rejects.toThrow(UnknownKindError);

    const crd = await client.create(crdOf('client.test', 'Widget'));
    await expect.poll(() => client.discovery.serves(widget), PATIENTLY).toBe(true);
    await client.apply(widget);
    const withStatus = await client.apply({ ...widget, status: { ok: true } }, { subresource: 'status' });
    const replaced = await client.replace(
      { ...withStatus, status: { ok: false } },
      { subresource: 'status' },
    );
    expect(replaced.status).toEqual({ ok: false });

    await client.delete(refOf(crd));
    await vi.waitFor(() => expect(client.list(widget)).rejects.toThrow(UnknownKindError), PATIENTLY);
    expect(await client.get(refOf(widget))).toBeUndefined();
  });

  it('makes raw requests and streams', async () => {
    const client = fixture.client();
    expect(await client.request({ path: '/readyz' })).toBe('ok');
    expect(await client.request({ path: '/version' })).toHaveProperty('major', '1');
    expect(await text(await client.stream({ path: '/livez' }))).toBe('ok');
    await expect(client.stream({ path: '/api/v1/namespaces/default/pods/none/log' })).rejects.toMatchObject({
      code: 404,
      message: 'pods "none" not found',
    });
  });

  it("gives the server's reason for refusing a port-forward", async () => {
    const dial = () => dialPod(fixture.client(), { namespace: 'default', name: 'none', port: 443 });
    await expect(dial()).rejects.toMatchObject({ code: 404, reason: 'NotFound' });
    // The host's 404 must not read as "no such object" on the server behind the tunnel.
    const ref = { ...CONFIG_MAP, name: 'a' };
    await expect(fixture.client({ dial }).get(ref)).rejects.toThrow(/^Cannot reach .*pods "none" not found/);
  });
}
