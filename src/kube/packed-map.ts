import { deflateRawSync, inflateRawSync } from 'node:zlib';

const KEPT_UNPACKED = 64;

/** A map of JSON values that compresses all but those in recent use. Packed, an object takes a fifth of the memory. */
export class PackedMap<T> {
  /** Bytes as Latin-1 text, since a small Buffer holds on to the large one that it was cut from. */
  readonly #packed = new Map<string, string>();
  /** The least recently used first. One that was read, and not set, is in both maps. */
  readonly #recent = new Map<string, T>();

  has(key: string): boolean {
    return this.#recent.has(key) || this.#packed.has(key);
  }

  keys(): Iterable<string> {
    return new Set([...this.#packed.keys(), ...this.#recent.keys()]);
  }

  get(key: string): T | undefined {
    const value = this.#recent.get(key) ?? this.#unpack(key);
    if (value !== undefined) this.#use(key, value);
    return value;
  }

  set(key: string, value: T): void {
    this.#packed.delete(key);
    this.#use(key, value);
  }

  delete(key: string): void {
    this.#packed.delete(key);
    this.#recent.delete(key);
  }

  #unpack(key: string): T | undefined {
    const packed = this.#packed.get(key);
    if (packed === undefined) return undefined;
    return JSON.parse(inflateRawSync(Buffer.from(packed, 'latin1')).toString()) as T;
  }

  #use(key: string, value: T): void {
    this.#recent.delete(key);
    this.#recent.set(key, value);
    for (const [oldest, content] of this.#recent) {
      if (this.#recent.size <= KEPT_UNPACKED) return;
      if (!this.#packed.has(oldest))
        this.#packed.set(oldest, deflateRawSync(JSON.stringify(content)).toString('latin1'));
      this.#recent.delete(oldest);
    }
  }
}
