import { expect, it, onTestFinished, vi } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.ts';
import { UnknownKindError } from '../../../src/kube/discovery.ts';
import { Informer, type InformerOptions } from '../../../src/kube/informer.ts';
import { keyOf, type Kind, type KubeObject, refOf } from '../../../src/kube/objects.ts';
import { CONFIG_MAP, configMap, crdOf, type Fixture, PATIENTLY, SECRET, secret } from './fixture.ts';

function observe(client: KubeClient, kind: Kind, options: InformerOptions<KubeObject>) {
  const errors: Error[] = [];
  const changes: string[] = [];
  const informer = new Informer(client, kind, { ...options, onError: (error) => errors.push(error) });
  informer.onChange(({ current, previous }) => {
    const what = current && previous ? 'changed' : current ? 'added' : 'deleted';
    changes.push(`${what} ${(current ?? previous)?.metadata.name}`);
  });
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const lists = vi.spyOn(client, 'snapshot');
  const watches = vi.spyOn(client, 'stream');
  return {
    informer,
    errors,
    changes,
    lists,
    watches,
    stop,
    sees: (...expected: string[]) => expect.poll(() => changes, PATIENTLY).toEqual(expected),
    watching: () => vi.waitFor(() => expect(watches).toHaveResolved(), PATIENTLY),
    start: () => informer.start(stop.signal),
  };
}

export function informerCases(fixture: Fixture) {
  it('lists in pages, then watches, and keeps both in one shape', async () => {
    const { client, namespace } = await fixture.workspace();
    for (const name of 'abc') await client.create(configMap(namespace, name));
    const { informer, changes, sees, start } = observe(client, CONFIG_MAP, { namespace, pageSize: 2 });
    await start();
    expect(changes).toEqual(['added a', 'added b', 'added c']);

    // Large enough to arrive in many chunks, split inside characters.
    const large = await client.create(configMap(namespace, 'd', { text: '€'.repeat(200_000) }));
    await client.patch({ ...CONFIG_MAP, namespace, name: 'a' }, { data: { key: 'new' } });
    await client.delete({ ...CONFIG_MAP, namespace, name: 'b' });
    await sees('added a', 'added b', 'added c', 'added d', 'changed a', 'deleted b');
    expect(informer.get(keyOf(large.metadata))).toHaveProperty('data', large.data);
    const stored = await client.list(CONFIG_MAP, { namespace });
    expect(informer.list()).toEqual(
      stored.map((it) => ({ ...it, metadata: { ...it.metadata, managedFields: undefined } })),
    );
  });

  it('follows a selector, transforms, and survives a handler that throws', async () => {
    const { client, namespace } = await fixture.workspace();
    const transform = ({ apiVersion, kind, metadata }: KubeObject) => ({ apiVersion, kind, metadata });
    const { informer, errors, sees, start } = observe(client, CONFIG_MAP, {
      namespace,
      labelSelector: 'mine',
      transform,
    });
    informer.onChange(() => {
      throw new Error('broken handler');
    });
    await start();
    const ref = refOf(await client.create(configMap(namespace, 'a', { key: 'value' })));
    await client.patch(ref, { metadata: { labels: { mine: 'yes' } } });
    await sees('added a');
    expect(informer.get(keyOf(ref))).not.toHaveProperty('data');
    await client.patch(ref, { metadata: { labels: null } });
    await sees('added a', 'deleted a');
    expect(errors.map(({ message }) => message)).toEqual(['broken handler', 'broken handler']);
  });

  it('resumes after a cut, without listing again', async () => {
    const { client: writer, namespace } = await fixture.workspace();
    const { client, proxy } = await fixture.proxied();
    const { errors, lists, sees, start, watching } = observe(client, CONFIG_MAP, { namespace });
    await start();
    await watching();
    proxy.refusing = true;
    proxy.cut();
    await writer.delete(refOf(await writer.create(configMap(namespace, 'brief'))));
    await expect.poll(() => errors.length, PATIENTLY).toBeGreaterThan(1);
    proxy.refusing = false;
    await sees('added brief', 'deleted brief');
    expect(lists).toHaveBeenCalledTimes(1);
    expect(errors[0]?.message).toContain(`127.0.0.1:${proxy.port}`);
  });

  it('notices a frozen connection, and serves its own write meanwhile', async () => {
    const { client: writer, namespace } = await fixture.workspace();
    const { client, proxy } = await fixture.proxied();
    const { informer, errors, changes, sees, start, watching } = observe(client, CONFIG_MAP, {
      namespace,
      idleTimeoutMs: 1000,
    });
    await start();
    await watching();
    proxy.freeze();
    const written = await writer.create(configMap(namespace, 'a'));
    informer.remember(written);
    informer.remember({ ...written, metadata: { ...written.metadata, namespace: 'elsewhere' } });
    expect(informer.list()).toMatchObject([{ metadata: { namespace, name: 'a' } }]);
    await sees('added a');
    expect(errors).toContainEqual(expect.objectContaining({ code: 'ETIMEDOUT' }));

    await writer.delete(refOf(written));
    await expect.poll(() => changes, PATIENTLY).toContain('deleted a');
    informer.remember(written);
    expect(informer.list()).toEqual([]);
  });

  it('asks for bookmarks, and renews a quiet watch from its last version', async () => {
    const { client, namespace } = await fixture.workspace();
    const { lists, watches, start } = observe(client, CONFIG_MAP, { namespace, idleTimeoutMs: 2000 });
    await start();
    const { resourceVersion } = (await client.create(configMap(namespace, 'a'))).metadata;
    await expect
      .poll(() => watches.mock.calls.map(([{ query }]) => query), PATIENTLY)
      .toContainEqual(
        expect.objectContaining({ resourceVersion, allowWatchBookmarks: true, timeoutSeconds: 1 }),
      );
    expect(lists).toHaveBeenCalledTimes(1);
  });

  it('lists again when its version has expired, and reports what it missed', async () => {
    const { client: writer, namespace } = await fixture.workspace();
    for (const name of ['edited', 'gone', 'reborn', 'same']) await writer.create(secret(namespace, name));
    const { client, proxy } = await fixture.proxied();
    const { changes, lists, sees, start, watching } = observe(client, SECRET, { namespace });
    await start();
    await watching();
    changes.length = 0;

    proxy.refusing = true;
    proxy.cut();
    await writer.apply(secret(namespace, 'edited', { key: 'value' }));
    for (const name of ['gone', 'reborn']) await writer.delete({ ...SECRET, namespace, name });
    await writer.create(secret(namespace, 'reborn'));
    await fixture.compact();
    proxy.refusing = false;
    await sees('deleted gone', 'deleted reborn', 'changed edited', 'added reborn');
    expect(lists.mock.calls.length).toBeGreaterThan(1);
  });

  it('lists again after any other ERROR event', async () => {
    const { client, namespace } = await fixture.workspace();
    const { errors, lists, sees, start, watching } = observe(client, SECRET, { namespace });
    await start();
    await watching();
    const key = btoa(`/registry/secrets/${namespace}/damaged`);
    await fixture.etcd('put', { key, value: btoa('not an object') });
    await expect.poll(() => errors[0], PATIENTLY).toMatchObject({ name: 'ApiError', code: 500 });
    await fixture.etcd('deleterange', { key });
    await client.create(secret(namespace, 'after'));
    await sees('added after');
    expect(lists.mock.calls.length).toBeGreaterThan(1);
  });

  it('keeps trying until its kind exists', async () => {
    const client = fixture.client();
    const kind = { apiVersion: 'informer.test/v1', kind: 'Gadget' };
    const { errors, sees, start } = observe(client, kind, {});
    const started = start();
    await expect.poll(() => errors[0], PATIENTLY).toBeInstanceOf(UnknownKindError);
    await client.create(crdOf('informer.test', 'Gadget'));
    await started;
    await client.apply({ ...kind, metadata: { name: 'a' } });
    await sees('added a');
  });

  it('rejects if aborted before the first list, and closes its watch if after', async () => {
    const { client, proxy } = await fixture.proxied();
    const early = observe(client, { apiVersion: 'absent.test/v1', kind: 'Absent' }, {});
    const started = early.start();
    await expect.poll(() => early.errors, PATIENTLY).not.toEqual([]);
    early.stop.abort(new Error('shutting down'));
    await expect(started).rejects.toThrow('shutting down');

    const late = observe(client, CONFIG_MAP, {});
    await late.start();
    await late.watching();
    const whileWatching = proxy.open;
    late.stop.abort();
    await expect.poll(() => proxy.open, PATIENTLY).toBe(whileWatching - 1);
    expect(late.errors).toEqual([]);
  });
}
