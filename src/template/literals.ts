import { type Bytes, isCodePoint, runeOf, toBytes } from './bytes.ts';
import { Fault } from './fault.ts';
import { Complex, type Value } from './values.ts';

const INTEGER = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/;
const DECIMAL = /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;
const HEX_FLOAT = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/;
const MAX_NUMBER_LENGTH = 1000;

export function parseNumber(literal: string): Value {
  const value = literal.length > MAX_NUMBER_LENGTH ? undefined : numberOf(literal.toLowerCase());
  if (value === undefined) throw new Fault(`${literal.slice(0, 40)} is not a number that Go can hold`);
  return value;
}

function numberOf(text: string): Value | undefined {
  if (text.endsWith('i')) {
    const [, first = '0', second = ''] = /^(.*?[^ep](?=[+-]))?(.*)i$/.exec(text) ?? [];
    const [real, imaginary] = [floatOf(first), floatOf(second)];
    return real === undefined || imaginary === undefined ? undefined : new Complex(real, imaginary);
  }
  const digits = digitsOf(text);
  if (!INTEGER.test(digits)) return /[.ep]/.test(digits) ? floatOf(text) : undefined;
  const value = BigInt(digits.replace(/^0(?=\d)/, '0o')) * (text.startsWith('-') ? -1n : 1n);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

/** Drops the sign, and each underscore that stands where Go allows one. */
function digitsOf(text: string): string {
  const digits = text.replace(/^[+-]/, '');
  return digits.replace(digits.startsWith('0x') ? /(?<=[\da-fx])_(?=[\da-f])/g : /(?<=[\dob])_(?=\d)/g, '');
}

function floatOf(text: string): number | undefined {
  const digits = digitsOf(text);
  const [, whole, fraction = '', exponent] = HEX_FLOAT.exec(digits) ?? [];
  let size = DECIMAL.test(digits) ? Number(digits) : NaN;
  if (exponent) size = Number(`0x${whole}${fraction}`) * 2 ** (Number(exponent) - 4 * fraction.length);
  if (!Number.isFinite(size)) return undefined;
  return text.startsWith('-') ? -size : size;
}

/** The character that each letter stands for after a backslash. */
export const NAMED_ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|[^])/g;

function codeOfEscape(escape: string, quote: string): number {
  const letter = escape.charAt(1);
  let code = (letter === quote ? quote : NAMED_ESCAPES.get(letter))?.charCodeAt(0);
  if (escape.length > 2)
    code = /\d/.test(letter) ? parseInt(escape.slice(1), 8) : parseInt(escape.slice(2), 16);
  if (code === undefined || !isCodePoint(code)) throw new Fault(`${escape} is not an escape that Go knows`);
  return code;
}

export function parseString(literal: string): Bytes {
  const inner = toBytes(literal.slice(1, -1));
  if (literal.startsWith('`')) return inner.replaceAll('\r', '');
  return inner.replace(ESCAPE, (escape) => {
    const code = codeOfEscape(escape, '"');
    return /^\\u/i.test(escape) ? runeOf(code) : String.fromCharCode(code);
  });
}

export function parseCharacter(literal: string): bigint {
  const inner = literal.slice(1, -1);
  if (inner.match(ESCAPE)?.[0] === inner) return BigInt(codeOfEscape(inner, "'"));
  if (!/^[^]$/u.test(inner)) throw new Fault('single quotes hold one character; put text in double quotes');
  return BigInt(inner.codePointAt(0) ?? 0);
}
