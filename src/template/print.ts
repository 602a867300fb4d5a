import { type Bytes, codeOf, runeOf, runesOf } from './bytes.ts';
import { Fault } from './fault.ts';
import { type Budget, checkSize } from './limits.ts';
import { Complex, integerOf, typeName, type Value } from './values.ts';
import { type Directive, formatValue } from './verbs.ts';

export const NO_VALUE = '<no value>';
const MAX_WIDTH = 1_000_000;
// Measured against a plain step: reading a directive, and writing out a float's exact digits.
const STEPS_FOR_A_DIRECTIVE = 5;
const STEPS_FOR_A_FLOAT = 200;
const STEPS_FOR_AN_ENTRY = 4;

/** Each entry of a map is formatted, however little of it a precision lets through. */
export function chargeForMap(value: Value, budget: Budget): void {
  if (value instanceof Map) budget.step(value.size * STEPS_FOR_AN_ENTRY);
}

function plain(value: Value): Bytes {
  return typeof value === 'string' ? value : formatValue(value, { verb: 'v', flags: '' });
}

/** A value as an action writes it. */
export function display(value: Value): Bytes {
  return plain(value ?? NO_VALUE);
}

/** Joins as it goes, so that many long arguments are refused before they fill the memory. */
function joined(args: Value[], piece: (arg: Value, index: number) => Bytes): Bytes {
  return args.reduce<Bytes>((text, arg, index) => {
    const longer = text + piece(arg, index);
    checkSize(longer.length);
    return longer;
  }, '');
}

export function print(args: Value[]): Bytes {
  return joined(args, (arg, index) => {
    const spaced = index > 0 && typeof arg !== 'string' && typeof args[index - 1] !== 'string';
    return (spaced ? ' ' : '') + plain(arg);
  });
}

export function println(args: Value[]): Bytes {
  return `${joined(args, (arg, index) => (index > 0 ? ' ' : '') + plain(arg))}\n`;
}

export function printf([format = null, ...args]: Value[], budget: Budget): Bytes {
  if (typeof format !== 'string')
    throw new Fault(`printf's format is text, not a value of type ${typeName(format)}`);
  return new Formatter(format, args, budget).run();
}

/** Follows Go's `fmt`, which writes a mistake into the output, as in `%!d(MISSING)`, and never fails. */
class Formatter {
  #output: Bytes = '';
  #offset = 0;
  #next = 0;
  #reordered = false;
  #badIndex = false;

  constructor(
    private readonly format: Bytes,
    private readonly args: Value[],
    private readonly budget: Budget,
  ) {}

  run(): Bytes {
    for (this.#write(this.#take(/[^%]*/y)); this.#take(/%/y); this.#write(this.#take(/[^%]*/y)))
      this.#directive();
    const extra = this.#reordered ? [] : this.args.slice(this.#next);
    const describe = (arg: Value): Bytes => (arg === null ? plain(arg) : `${typeName(arg)}=${plain(arg)}`);
    if (extra.length > 0)
      this.#write(`%!(EXTRA ${joined(extra, (arg, index) => (index ? ', ' : '') + describe(arg))})`);
    return this.#output;
  }

  #directive(): void {
    this.budget.step(STEPS_FOR_A_DIRECTIVE);
    this.#badIndex = this.#reordered = false;
    const directive: Directive = { verb: '', flags: [...new Set(this.#take(/[#0+ -]*/y))].join('') };
    if (!this.#sizes(directive)) this.#index();
    const [verb] = runesOf(this.format.slice(this.#offset, this.#offset + 4));
    if (!verb) return this.#write('%!(NOVERB)');
    this.#offset += verb.length;
    directive.verb = codeOf(verb) === undefined ? runeOf(0xfffd) : verb;
    if (verb === '%') return this.#write('%');
    const arg = this.args[this.#next];
    if (this.#badIndex || arg === undefined)
      return this.#write(`%!${directive.verb}(${this.#badIndex ? 'BADINDEX' : 'MISSING'})`);
    this.#next++;
    if (typeof arg === 'number' || arg instanceof Complex) this.budget.step(STEPS_FOR_A_FLOAT);
    chargeForMap(arg, this.budget);
    this.#write(formatValue(arg, directive));
  }

  /** Reads the width and precision, and says whether an index such as `[2]` is still to be used by the verb. */
  #sizes(directive: Directive): boolean {
    let indexed = this.#index();
    if (this.#take(/\*/y)) {
      const width = this.#sizeArgument();
      if (width === undefined) this.#write('%!(BADWIDTH)');
      else if (width < 0) directive.flags += '-';
      directive.width = width && Math.abs(width);
      indexed = false;
    } else {
      directive.width = this.#number();
      this.#badIndex ||= indexed && directive.width !== undefined;
    }
    if (!this.#take(/\.(?!$)/y)) return indexed;
    this.#badIndex ||= indexed;
    indexed = this.#index();
    if (!this.#take(/\*/y)) {
      directive.precision = this.#number() ?? 0;
      return indexed;
    }
    const precision = this.#sizeArgument();
    if (precision === undefined || precision < 0) this.#write('%!(BADPREC)');
    else directive.precision = precision;
    return false;
  }

  #index(): boolean {
    const text = this.#take(/\[(?:[^\]]{0,100}\])?/y);
    if (!text) return false;
    this.#reordered = true;
    const position = /^\[\d+\]$/.test(text) ? Number(text.slice(1, -1)) : NaN;
    if (position >= 1 && position <= this.args.length) this.#next = position - 1;
    else this.#badIndex = true;
    return !Number.isNaN(position);
  }

  #number(): number | undefined {
    const digits = this.#take(/\d*/y);
    if (Number(digits.slice(0, -1)) <= MAX_WIDTH) return digits ? Number(digits) : undefined;
    this.#offset = this.format.length;
    return undefined;
  }

  #sizeArgument(): number | undefined {
    if (this.#next >= this.args.length) return undefined;
    const size = Number(integerOf(this.args[this.#next++]));
    return Math.abs(size) <= MAX_WIDTH ? size : undefined;
  }

  #take(pattern: RegExp): Bytes {
    pattern.lastIndex = this.#offset;
    const text = pattern.exec(this.format)?.[0] ?? '';
    this.#offset += text.length;
    return text;
  }

  #write(text: Bytes): void {
    this.#output += text;
    checkSize(this.#output.length);
  }
}
