import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ObjectCache } from '../../../src/kube/object-cache.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import type { WatchEvent } from '../../../src/kube/watch.ts';

function object(name: string, version: number | string, uid = name): KubeObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, uid, resourceVersion: String(version) } };
}

function cacheOf(version: number, ...items: KubeObject[]) {
  const cache = new ObjectCache();
  cache.replace({ items, resourceVersion: String(version) });
  return cache;
}

it('keeps a write over older events and lists, and still reports its event', () => {
  const cache = cacheOf(7, object('a', 7));
  cache.remember(object('a', 10));
  cache.remember(object('a', 9));
  cache.observe({ type: 'MODIFIED', object: object('a', 8) });
  cache.replace({ items: [object('a', 9)], resourceVersion: '9' });
  expect(cache.list()).toEqual([object('a', 10)]);
  expect(cache.observe({ type: 'MODIFIED', object: object('a', 10) })).toEqual([
    { current: object('a', 10), previous: object('a', 9) },
  ]);
});

it('does not bring back a deleted object, but takes a new one of its name', () => {
  const cache = cacheOf(1, object('a', 1));
  cache.observe({ type: 'DELETED', object: object('a', 3) });
  cache.remember(object('a', 2));
  expect(cache.get('a')).toBeUndefined();
  cache.remember(object('a', 4, 'reborn'));
  expect(cache.get('a')?.metadata.uid).toBe('reborn');
});

it('reports the deletion of a write that it never observed', () => {
  const cache = cacheOf(1);
  cache.remember(object('a', 2));
  expect(cache.replace({ items: [], resourceVersion: '3' })).toEqual([{ previous: object('a', 2) }]);
  expect(cache.list()).toEqual([]);
});

it('moves on with a bookmark, which is no object and no change', () => {
  const cache = cacheOf(1, object('a', 1));
  expect(cache.observe({ type: 'BOOKMARK', object: object('', 50) })).toEqual([]);
  expect([cache.version, cache.list()]).toEqual(['50', [object('a', 1)]]);
});

it('compares versions past 2^53, and ignores a reply that has none', () => {
  const cache = cacheOf(1);
  cache.remember(object('a', '9007199254740992'));
  cache.remember(object('a', '9007199254740993'));
  cache.remember(object('dry-run', ''));
  expect(cache.list()).toEqual([object('a', '9007199254740993')]);
});

it('follows a store that was restored to an earlier version', () => {
  const cache = cacheOf(100, object('a', 100));
  cache.remember(object('a', 101));
  cache.replace({ items: [object('a', 5)], resourceVersion: '6' });
  expect(cache.get('a')).toEqual(object('a', 5));
});

it('never goes back in time and ends up right, however writes, events and lists interleave', () => {
  const name = fc.constantFrom('a', 'b');
  const step = fc.record({
    action: fc.constantFrom('write', 'delete', 'reply', 'event', 'list'),
    name,
    pick: fc.nat(),
  });
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    // The event at index N has version N + 1.
    const history: WatchEvent<KubeObject>[] = [];
    const stateAt = (version: number) => {
      const last = new Map(history.slice(0, version).map((event) => [event.object.metadata.name, event]));
      return new Map(
        [...last].filter(([, { type }]) => type !== 'DELETED').map(([key, event]) => [key, event.object]),
      );
    };
    const cache = cacheOf(0);
    const told = new Map<string, KubeObject>();
    const remembered = new Map<string, number>();
    const tell = (changes: ReturnType<typeof cache.observe>) => {
      for (const { current, previous } of changes) {
        if (current) told.set(current.metadata.name, current);
        else if (previous) told.delete(previous.metadata.name);
      }
    };

    for (const { action, name, pick } of steps) {
      const [seen, next] = [Number(cache.version), history.length + 1];
      const stored = stateAt(history.length).get(name);
      const uid = stored?.metadata.uid ?? `uid-${next}`;
      const [pending, earlier] = [history[seen], history[pick % next]];
      if (action === 'write')
        history.push({ type: stored ? 'MODIFIED' : 'ADDED', object: object(name, next, uid) });
      if (action === 'delete' && stored) history.push({ type: 'DELETED', object: object(name, next, uid) });
      if (action === 'event' && pending) tell(cache.observe(pending));
      if (action === 'list') {
        const version = seen + (pick % (next - seen));
        tell(cache.replace({ items: [...stateAt(version).values()], resourceVersion: String(version) }));
      }
      if (action === 'reply' && earlier && earlier.type !== 'DELETED') {
        const { name: key, resourceVersion } = earlier.object.metadata;
        cache.remember(earlier.object);
        remembered.set(key, Math.max(remembered.get(key) ?? 0, Number(resourceVersion)));
      }
      for (const key of 'ab') {
        expect(cache.get(key)).toEqual(
          stateAt(Math.max(Number(cache.version), remembered.get(key) ?? 0)).get(key),
        );
      }
      expect(told).toEqual(stateAt(Number(cache.version)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
