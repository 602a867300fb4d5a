import { type Bytes, codeOf, hex, isPrintable, RUNE, runeOf } from './bytes.ts';
import { NAMED_ESCAPES } from './literals.ts';

const ENTITIES = new Map(
  Object.entries({
    '"': '&#34;',
    "'": '&#39;',
    '&': '&amp;',
    '<': '&lt;',
    '>': '&gt;',
    '\0': runeOf(0xfffd),
  }),
);
const ESCAPE_LETTERS = new Map([...NAMED_ESCAPES].map(([letter, character]) => [character, letter]));

export function escapeHtml(text: Bytes): Bytes {
  return text.replace(/[^\w ]/g, (character) => ENTITIES.get(character) ?? character);
}

export function escapeJs(text: Bytes): Bytes {
  return text.replace(RUNE, (rune) => {
    if ('\\\'"'.includes(rune)) return `\\${rune}`;
    const code = codeOf(rune);
    if (code === undefined || code === 0x7f || (isPrintable(code) && !'<>&='.includes(rune))) return rune;
    return `\\u${hex(code, 4).toUpperCase()}`;
  });
}

export function escapeQuery(text: Bytes): Bytes {
  return text.replace(/[^\w.~-]/g, (byte) =>
    byte === ' ' ? '+' : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`,
  );
}

/** A Go literal between two of `mark`. */
export function quote(text: Bytes, mark: string, asciiOnly: boolean): Bytes {
  const inner = text.replace(RUNE, (rune) => {
    const letter = rune === mark ? mark : ESCAPE_LETTERS.get(rune);
    if (letter) return `\\${letter}`;
    const code = codeOf(rune);
    if (code !== undefined && isPrintable(code) && !(asciiOnly && code > 0x7f)) return rune;
    if (code === undefined || code < 0x80) return `\\x${hex(rune.charCodeAt(0), 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + inner + mark;
}
