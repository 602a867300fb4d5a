import { type Bytes, codeOf, isPrintable, runeOf, runesOf } from './bytes.ts';
import { quote } from './escapes.ts';
import { formatFloat, keepPoint } from './floats.ts';
import { checkSize } from './limits.ts';
import { Byte, Complex, typeName, type Value } from './values.ts';

/** One `%` directive of `printf`. */
export interface Directive {
  verb: Bytes;
  flags: string;
  width?: number;
  precision?: number;
}

const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));
const PREFIXES = new Map(Object.entries({ b: '0b', x: '0x', X: '0X' }));

/** A value as Go's `fmt` writes it, with `%!d(string=a)` for a verb that does not fit. */
export function formatValue(value: Value, given: Directive): Bytes {
  const directive = given.verb === 'v' ? { ...given, flags: given.flags.replaceAll('+', '') } : given;
  if (directive.verb === 'T' && value !== null)
    return formatString(typeName(value), { ...directive, verb: 's' }) ?? '';
  const text = formatFitting(value, directive);
  if (text !== undefined) return text;
  if (value === null) return `%!${directive.verb}(<nil>)`;
  // The value is written plainly, though still with the directive's width and sign.
  return `%!${directive.verb}(${typeName(value)}=${formatFitting(value, plainly(value, directive))})`;
}

function plainly(value: Value, directive: Directive): Directive {
  if (typeof value === 'string') return { ...directive, verb: 's' };
  if (typeof value === 'boolean') return { ...directive, verb: 't' };
  return { ...directive, verb: typeof value === 'number' || value instanceof Complex ? 'g' : 'd' };
}

function formatFitting(value: Value, directive: Directive): Bytes | undefined {
  const { verb, flags } = directive;
  if (value === null) return verb === 'v' || verb === 'T' ? pad('<nil>', directive) : undefined;
  if (value instanceof Map) return formatMap(value, directive);
  if (value instanceof Byte)
    return formatInteger(value.value, isGoSyntax(directive) ? { ...directive, verb: 'x' } : directive);
  if (value instanceof Complex) {
    const real = formatReal(value.real, directive);
    return real && `(${real}${formatReal(value.imaginary, { ...directive, flags: `${flags}+` })}i)`;
  }
  if (typeof value === 'string') return formatString(value, directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (typeof value === 'number') return formatReal(value, directive);
  return 'tv'.includes(verb) ? pad(String(value), directive) : undefined;
}

function isGoSyntax({ verb, flags }: Directive): boolean {
  return verb === 'v' && flags.includes('#');
}

function fillsWithZeros({ flags }: Directive): boolean {
  return flags.includes('0') && !flags.includes('-');
}

function pad(text: Bytes, directive: Directive, fill = fillsWithZeros(directive) ? '0' : ' '): Bytes {
  const { width, flags } = directive;
  if (!width) return text;
  const padding = fill.repeat(Math.max(width - runesOf(text.slice(0, 4 * width)).length, 0));
  return flags.includes('-') ? text + padding : padding + text;
}

function signOf(negative: boolean, { flags }: Directive): string {
  if (negative) return '-';
  return ['+', ' '].find((sign) => flags.includes(sign)) ?? '';
}

function formatMap(map: Map<Bytes, Bytes>, directive: Directive): Bytes {
  let size = 0;
  const entries = [...map].map((entry) => {
    const text = entry.map((part) => formatValue(part, directive)).join(':');
    checkSize((size += text.length));
    return text;
  });
  return isGoSyntax(directive) ? `${typeName(map)}{${entries.join(', ')}}` : `map[${entries.join(' ')}]`;
}

function fitsBackquotes(text: Bytes): boolean {
  return runesOf(text).every((rune) => {
    const code = codeOf(rune) ?? 0;
    return rune === '\t' || (code >= 0x20 && rune !== '`' && code !== 0x7f && code !== 0xfeff);
  });
}

function formatString(whole: Bytes, directive: Directive): Bytes | undefined {
  const { verb, flags, precision } = directive;
  if ('xX'.includes(verb)) {
    const prefix = flags.includes('#') && whole && precision !== 0 ? '0x' : '';
    const digits = Buffer.from(whole.slice(0, precision), 'latin1').toString('hex');
    const text = prefix + (flags.includes(' ') ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits);
    return pad(verb === 'X' ? text.toUpperCase() : text, directive);
  }
  const text =
    precision === undefined
      ? whole
      : runesOf(whole.slice(0, 4 * precision))
          .slice(0, precision)
          .join('');
  if (verb === 'q' && flags.includes('#') && fitsBackquotes(text)) return pad(`\`${text}\``, directive);
  if (verb === 'q' || isGoSyntax(directive)) return pad(quote(text, '"', flags.includes('+')), directive);
  return 'sv'.includes(verb) ? pad(text, directive) : undefined;
}

function formatCharacter(value: bigint, directive: Directive): Bytes {
  const { verb, flags, precision = 0 } = directive;
  const rune = runeOf(Number(value));
  if (verb === 'c') return pad(rune, directive);
  if (verb === 'q') return pad(quote(rune, "'", flags.includes('+')), directive);
  const digits = BigInt.asUintN(64, value).toString(16);
  const shown = flags.includes('#') && isPrintable(Number(value)) ? ` '${rune}'` : '';
  return pad(`U+${digits.toUpperCase().padStart(Math.max(precision, 4), '0')}${shown}`, directive, ' ');
}

function formatInteger(value: bigint, directive: Directive): Bytes | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if ('cqU'.includes(verb)) return formatCharacter(value, directive);
  const base = BASES.get(verb);
  if (!base) return undefined;
  if (precision === 0 && value === 0n) return pad('', directive, ' ');
  const sign = signOf(value < 0n, directive);
  const least = precision ?? (fillsWithZeros(directive) ? width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(base).padStart(least, '0');
  const octalMark = base === 8 && !digits.startsWith('0') ? '0' : '';
  const prefix = (verb === 'O' ? '0o' : '') + (flags.includes('#') ? (PREFIXES.get(verb) ?? octalMark) : '');
  return pad(sign + prefix + (verb === 'X' ? digits.toUpperCase() : digits), directive, ' ');
}

function formatReal(value: number, directive: Directive): Bytes | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if (!'vbeEfFgGxX'.includes(verb)) return undefined;
  let text = formatFloat(Math.abs(value), verb === 'v' ? 'g' : verb.toLowerCase(), precision);
  if (flags.includes('#') && !'vb'.includes(verb))
    text = keepPoint(text, 'gGx'.includes(verb) ? (precision ?? 6) : 0);
  if ('EGX'.includes(verb)) text = text.toUpperCase();
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  return fillsWithZeros(directive)
    ? sign + text.padStart(width - sign.length, '0')
    : pad(sign + text, directive);
}
