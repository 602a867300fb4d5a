import type { Bytes } from './bytes.ts';

/** Go's `uint8`, which `index` takes out of a string. */
export class Byte {
  constructor(readonly value: bigint) {}
}

export class Complex {
  constructor(
    readonly real: number,
    readonly imaginary: number,
  ) {}
}

/** Every value that a template can hold: `bigint` is Go's `int`, `null` its `nil`, and the map is sorted by key. */
export type Value = Bytes | bigint | number | boolean | null | Byte | Complex | Map<Bytes, Bytes>;

export function typeName(value: Value): string {
  if (value === null) return '<nil>';
  if (value instanceof Byte) return 'uint8';
  if (value instanceof Complex) return 'complex128';
  if (value instanceof Map) return 'map[string]string';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float64';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

export function integerOf(value: Value | undefined): bigint | undefined {
  if (value instanceof Byte) return value.value;
  return typeof value === 'bigint' ? value : undefined;
}

export function isTrue(value: Value): boolean {
  if (value instanceof Byte) return value.value !== 0n;
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return value instanceof Map ? value.size > 0 : Boolean(value);
}
