import type { Snapshot } from './client.ts';
import { keyOf, type KubeObject } from './objects.ts';
import { PackedMap } from './packed-map.ts';
import type { WatchEvent } from './watch.ts';

/** No `previous` for a new object, and no `current` for a deleted one. */
export interface Change<T> {
  current?: T;
  previous?: T;
}

/** Resource versions are decimal numbers of any length. */
function isNewer(version = '', than = ''): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

/**
 * What lists and watches have shown, under a layer of our own writes that they have yet to reach.
 * Changes describe the lower layer alone, so a write is reported when its event comes, like anyone else's.
 */
export class ObjectCache<T extends KubeObject> {
  readonly #observed: Map<string, T> | PackedMap<T>;
  readonly #written = new Map<string, T>();
  #version = '';

  constructor(packed = false) {
    this.#observed = packed ? new PackedMap() : new Map();
  }

  /** Everything up to this resource version has been observed. */
  get version(): string {
    return this.#version;
  }

  get(key: string): T | undefined {
    return this.#written.get(key) ?? this.#observed.get(key);
  }

  list(): T[] {
    return [...new Set([...this.#observed.keys(), ...this.#written.keys()])].flatMap(
      (key) => this.get(key) ?? [],
    );
  }

  remember(object: T): void {
    const key = keyOf(object.metadata);
    // A write that the watch has passed is already here, or was replaced or deleted since.
    const newest = this.#written.get(key)?.metadata.resourceVersion ?? this.#version;
    if (isNewer(object.metadata.resourceVersion, newest)) this.#written.set(key, object);
  }

  observe({ type, object }: WatchEvent<T>): Change<T>[] {
    const version = object.metadata.resourceVersion ?? this.#version;
    if (type === 'BOOKMARK') return this.#advance(version, []);
    const key = keyOf(object.metadata);
    const previous = this.#observed.get(key);
    if (type === 'DELETED') {
      this.#observed.delete(key);
      return this.#advance(version, [{ previous: previous ?? object }]);
    }
    this.#observed.set(key, object);
    return this.#advance(version, [{ current: object, previous }]);
  }

  replace({ items, resourceVersion }: Snapshot<T>): Change<T>[] {
    const listed = new Map(items.map((object) => [keyOf(object.metadata), object]));
    const changes: Change<T>[] = [];
    for (const key of this.#observed.keys()) {
      const previous = this.#observed.get(key);
      if (listed.get(key)?.metadata.uid === previous?.metadata.uid) continue;
      changes.push({ previous });
      this.#observed.delete(key);
    }
    for (const [key, current] of listed) {
      const previous = this.#observed.get(key);
      if (!previous) changes.push({ current });
      else if (previous.metadata.resourceVersion === current.metadata.resourceVersion) continue;
      else changes.push({ current, previous });
      this.#observed.set(key, current);
    }
    // Versions go back only when the store was restored, and then our writes are lost as well.
    if (isNewer(this.#version, resourceVersion)) this.#written.clear();
    return this.#advance(resourceVersion, changes);
  }

  /** Drops the writes that this version covers, and reports those that vanished without ever being observed. */
  #advance(version: string, changes: Change<T>[]): Change<T>[] {
    this.#version = version;
    for (const [key, written] of this.#written) {
      if (isNewer(written.metadata.resourceVersion, version)) continue;
      this.#written.delete(key);
      if (this.#observed.has(key)) continue;
      const reported = changes.some(({ previous }) => previous?.metadata.uid === written.metadata.uid);
      if (!reported) changes.push({ previous: written });
    }
    return changes;
  }
}
