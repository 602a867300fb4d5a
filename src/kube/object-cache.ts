import type { Snapshot } from './client.ts';
import { type Allowance, Holding } from './limits.ts';
import { keyOf, type KubeObject } from './objects.ts';
import { PackedMap } from './packed-map.ts';
import type { WatchEvent } from './watch.ts';

/** No `previous` for a new object, and no `current` for a deleted one. */
export interface Change<T> {
  current?: T;
  previous?: T;
}

type Layer = 'observed' | 'written';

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
  readonly #holding: Holding;
  #version = '';

  constructor(packed = false, allowance?: Allowance) {
    this.#holding = new Holding(allowance);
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
    if (isNewer(object.metadata.resourceVersion, newest)) this.#keep('written', key, object);
  }

  observe({ type, object }: WatchEvent<T>): Change<T>[] {
    const version = object.metadata.resourceVersion ?? this.#version;
    if (type === 'BOOKMARK') return this.#advance(version, []);
    const key = keyOf(object.metadata);
    const previous = this.#observed.get(key);
    if (type === 'DELETED') {
      this.#drop('observed', key);
      return this.#advance(version, [{ previous: previous ?? object }]);
    }
    this.#keep('observed', key, object);
    return this.#advance(version, [{ current: object, previous }]);
  }

  replace({ items, resourceVersion }: Snapshot<T>): Change<T>[] {
    const listed = new Map(items.map((object) => [keyOf(object.metadata), object]));
    const changes: Change<T>[] = [];
    for (const key of this.#observed.keys()) {
      const previous = this.#observed.get(key);
      if (listed.has(key) && listed.get(key)?.metadata.uid === previous?.metadata.uid) continue;
      changes.push({ previous });
      this.#drop('observed', key);
    }
    for (const [key, current] of listed) {
      const previous = this.#observed.get(key);
      if (!previous) changes.push({ current });
      else if (previous.metadata.resourceVersion === current.metadata.resourceVersion) continue;
      else changes.push({ current, previous });
      this.#keep('observed', key, current);
    }
    // Versions go back only when the store was restored, and then our writes are lost as well.
    if (isNewer(this.#version, resourceVersion))
      for (const key of this.#written.keys()) this.#drop('written', key);
    return this.#advance(resourceVersion, changes);
  }

  /** Forgets every object, as if each had been deleted. */
  clear(): Change<T>[] {
    for (const key of this.#written.keys()) this.#drop('written', key);
    return this.replace({ items: [], resourceVersion: '' });
  }

  /** Gives back its share of the client's allowance, once nothing reads it any more. */
  release(): void {
    this.#holding.clear();
  }

  #keep(layer: Layer, key: string, object: T): void {
    this.#holding.set(`${layer} ${key}`, object);
    (layer === 'written' ? this.#written : this.#observed).set(key, object);
  }

  #drop(layer: Layer, key: string): void {
    this.#holding.delete(`${layer} ${key}`);
    (layer === 'written' ? this.#written : this.#observed).delete(key);
  }

  /** Drops the writes that this version covers, and reports those that vanished without ever being observed. */
  #advance(version: string, changes: Change<T>[]): Change<T>[] {
    this.#version = version;
    for (const [key, written] of this.#written) {
      if (isNewer(written.metadata.resourceVersion, version)) continue;
      this.#drop('written', key);
      if (this.#observed.has(key)) continue;
      const reported = changes.some(({ previous }) => previous?.metadata.uid === written.metadata.uid);
      if (!reported) changes.push({ previous: written });
    }
    return changes;
  }
}
