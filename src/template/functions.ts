import type { Bytes } from './bytes.ts';
import { escapeHtml, escapeJs, escapeQuery } from './escapes.ts';
import { Fault } from './fault.ts';
import { type Budget, BYTES_BUILT_IN_A_STEP, checkSize } from './limits.ts';
import { chargeForMap, NO_VALUE, print, printf, println } from './print.ts';
import { Byte, Complex, integerOf, isTrue, typeName, type Value } from './values.ts';

interface Builtin {
  least: number;
  most: number;
  /** Whether it makes new text, which costs steps by its length. */
  builds?: true;
  run: (args: Value[], budget: Budget) => Value;
}

const BYTES_READ_IN_A_STEP = 1024;

function unary(run: (value: Value) => Value): Builtin {
  return { least: 1, most: 1, run: ([value = null]) => run(value) };
}

function binary(run: (left: Value, right: Value) => Value): Builtin {
  return { least: 2, most: 2, run: ([left = null, right = null]) => run(left, right) };
}

function variadic(least: number, run: (first: Value, rest: Value[]) => Value): Builtin {
  return { least, most: Infinity, run: ([first = null, ...rest]) => run(first, rest) };
}

function builder(least: number, run: (args: Value[], budget: Budget) => Bytes): Builtin {
  return { least, most: Infinity, builds: true, run };
}

function escaper(escape: (text: Bytes) => Bytes): Builtin {
  return builder(0, (args) => escape(print(args.map((arg) => arg ?? NO_VALUE))));
}

// `and` and `or` get here only if no earlier argument decided.
const last = variadic(1, (first, rest) => (rest.length > 0 ? (rest.at(-1) ?? null) : first));

const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    and: last,
    or: last,
    not: unary((value) => !isTrue(value)),
    len: unary(length),
    index: variadic(1, index),
    slice: { ...variadic(1, slice), most: 3 },
    print: builder(0, print),
    printf: builder(1, printf),
    println: builder(0, println),
    eq: variadic(2, (first, rest) => rest.some((other) => equal(first, other))),
    ne: binary((left, right) => !equal(left, right)),
    lt: binary(less),
    le: binary((left, right) => !less(right, left)),
    gt: binary((left, right) => less(right, left)),
    ge: binary((left, right) => !less(left, right)),
    html: escaper(escapeHtml),
    js: escaper(escapeJs),
    urlquery: escaper(escapeQuery),
    call: variadic(0, () => {
      throw new Fault('call has nothing to call: every variable is text');
    }),
  }),
);

export const FUNCTION_NAMES = [...BUILTINS.keys()];

export function callFunction(name: string, args: Value[], budget: Budget): Value {
  const builtin = BUILTINS.get(name);
  if (!builtin) throw new Fault(`there is no function ${name}`);
  if (args.length < builtin.least || args.length > builtin.most)
    throw new Fault(
      `too ${args.length < builtin.least ? 'few' : 'many'} arguments for ${name}: ${args.length}`,
    );
  for (const arg of args) if (typeof arg === 'string') budget.step(arg.length / BYTES_READ_IN_A_STEP);
  if (builtin.builds) for (const arg of args) chargeForMap(arg, budget);
  const result = builtin.run(args, budget);
  if (builtin.builds && typeof result === 'string') {
    checkSize(result.length);
    budget.step(result.length / BYTES_BUILT_IN_A_STEP);
  }
  return result;
}

function length(value: Value): bigint {
  if (value instanceof Map) return BigInt(value.size);
  if (typeof value === 'string') return BigInt(value.length);
  throw new Fault(`a value of type ${typeName(value)} has no length`);
}

function position(value: Value, most: number): number {
  const found = integerOf(value);
  if (found === undefined)
    throw new Fault(`a position is a whole number, not a value of type ${typeName(value)}`);
  if (found < 0 || found > most) throw new Fault(`position ${found} is out of range`);
  return Number(found);
}

function index(whole: Value, keys: Value[]): Value {
  if (whole === null) throw new Fault('cannot index nil');
  return keys.reduce<Value>((item, key) => {
    if (typeof item === 'string') return new Byte(BigInt(item.charCodeAt(position(key, item.length - 1))));
    if (item instanceof Map && typeof key === 'string') return item.get(key) ?? '';
    throw new Fault(`cannot index a value of type ${typeName(item)} by one of type ${typeName(key)}`);
  }, whole);
}

function slice(text: Value, bounds: Value[]): Bytes {
  if (typeof text !== 'string') throw new Fault(`cannot slice a value of type ${typeName(text)}`);
  const [start = 0, end = text.length] = bounds.map((bound) => position(bound, text.length));
  if (start > end) throw new Fault(`the slice starts at ${start}, after its end at ${end}`);
  return text.slice(start, end);
}

function incomparable(left: Value, right: Value): Fault {
  return new Fault(`cannot compare a value of type ${typeName(left)} with one of type ${typeName(right)}`);
}

function equal(left: Value, right: Value): boolean {
  if (left === null || right === null) return left === right;
  const [a, b] = [integerOf(left) ?? left, integerOf(right) ?? right];
  if (a instanceof Complex && b instanceof Complex) return a.real === b.real && a.imaginary === b.imaginary;
  if (typeof a !== typeof b || typeof a === 'object') throw incomparable(left, right);
  return a === b;
}

function less(left: Value, right: Value): boolean {
  const [a, b] = [integerOf(left) ?? left, integerOf(right) ?? right];
  if (typeof a === 'string' && typeof b === 'string') return a < b;
  if (typeof a === 'bigint' && typeof b === 'bigint') return a < b;
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  throw incomparable(left, right);
}
