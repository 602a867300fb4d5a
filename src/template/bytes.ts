/**
 * A Go string: UTF-8, one byte to a character. `len`, `index`, `slice` and comparisons all count in bytes,
 * and a slice may cut a character in two.
 */
export type Bytes = string;

export function toBytes(text: string): Bytes {
  return Buffer.from(text).toString('latin1');
}

export function toText(bytes: Bytes): string {
  return Buffer.from(bytes, 'latin1').toString();
}

const TAIL = '[\\x80-\\xbf]';

/** Matches one well-formed character, or else one byte. */
export const RUNE = new RegExp(
  [
    `[\\xc2-\\xdf]${TAIL}`,
    `(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${TAIL})${TAIL}`,
    `(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3]${TAIL})${TAIL}{2}`,
    '[^]',
  ].join('|'),
  'g',
);

export function runesOf(bytes: Bytes): Bytes[] {
  return bytes.match(RUNE) ?? [];
}

/** The code point of a match of `RUNE`; nothing for a stray byte. */
export function codeOf(rune: Bytes): number | undefined {
  const first = rune.charCodeAt(0);
  if (rune.length === 1) return first < 0x80 ? first : undefined;
  let code = first & (0xff >> (rune.length + 1));
  for (let next = 1; next < rune.length; next++) code = (code << 6) | (rune.charCodeAt(next) & 0x3f);
  return code;
}

export function isCodePoint(code: number): boolean {
  return code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

export function runeOf(code: number): Bytes {
  return toBytes(String.fromCodePoint(isCodePoint(code) ? code : 0xfffd));
}

export function isPrintable(code: number): boolean {
  return isCodePoint(code) && /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(String.fromCodePoint(code));
}

export function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, '0');
}
