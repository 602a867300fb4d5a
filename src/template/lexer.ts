import { Fault } from './fault.ts';
import { checkTokens } from './limits.ts';

type Word = 'field' | 'variable' | 'identifier' | 'number' | 'string' | 'character' | 'sign';

export interface Token {
  kind: Word | 'text' | 'open' | 'close' | 'end of text';
  text: string;
  offset: number;
  /** Whether white space came before it, which tells `$a .b` from `$a.b`. */
  spaced: boolean;
}

const SPACE = ' \t\r\n';
const LETTER = String.raw`[\p{L}\p{Nd}_]`;
// Loose on purpose: literals.ts says what is wrong with a number.
const NUMBER = String.raw`(?:0[xX][\w.]*(?:(?<=[pP])[+-]\w*)?|[\w]*\.?\w*(?:(?<=[eE])[+-]\w*)?)`;

const WORDS: [Word, RegExp][] = [
  ['number', new RegExp(String.raw`(?:[+-]|(?=\.?\d))${NUMBER}(?:[+-]${NUMBER})?`, 'y')],
  ['field', new RegExp(String.raw`\.${LETTER}*`, 'uy')],
  ['variable', new RegExp(String.raw`\$${LETTER}*`, 'uy')],
  ['identifier', new RegExp(`${LETTER}+`, 'uy')],
  ['string', /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ['character', /'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'/y],
  ['sign', /:=|[=|(),]/y],
];
const AFTER_NAME = /[ \t\r\n.,|:()]|\}\}|$/y;
const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /[ \t\r\n]-\}\}|\}\}/y;

/** Cuts a template into tokens, with comments dropped and trim markers applied. */
export class Lexer {
  readonly #tokens: Token[] = [];
  #offset = 0;

  constructor(private readonly source: string) {}

  run(): Token[] {
    while (this.#offset < this.source.length) {
      const start = this.#offset;
      const found = this.source.indexOf('{{', start);
      let end = (this.#offset = found < 0 ? this.source.length : found);
      const open = this.#take(OPEN);
      if (open && open !== '{{') while (end > start && this.#spaceAt(end - 1)) end--;
      if (end > start) this.#emit('text', this.source.slice(start, end), start);
      if (!open) break;
      const close = this.source.startsWith('/*', this.#offset) ? this.#comment(found) : this.#action(found);
      if (close !== '}}') while (this.#spaceAt(this.#offset)) this.#offset++;
    }
    return this.#tokens;
  }

  #comment(start: number): string {
    const end = this.source.indexOf('*/', this.#offset + 2);
    if (end < 0) throw new Fault('the comment is not closed; end it with */}}', start);
    this.#offset = end + 2;
    const close = this.#take(CLOSE);
    if (!close) throw new Fault('}} must follow the end of a comment at once', this.#offset);
    return close;
  }

  #action(start: number): string {
    this.#emit('open', '{{', start);
    for (let spaced = false; ;) {
      const offset = this.#offset;
      const close = this.#take(CLOSE);
      if (close) {
        this.#emit('close', '}}', offset);
        return close;
      }
      if (offset >= this.source.length) throw new Fault('the action is not closed; end it with }}', start);
      const isSpace = this.#spaceAt(offset);
      if (isSpace) this.#offset++;
      else this.#word(spaced);
      spaced = isSpace;
    }
  }

  #word(spaced: boolean): void {
    const offset = this.#offset;
    for (const [kind, pattern] of WORDS) {
      const text = this.#take(pattern);
      if (!text) continue;
      const isName = kind === 'field' || kind === 'variable' || kind === 'identifier';
      if (isName && this.#peek(AFTER_NAME) === undefined) throw this.#stray(kind === 'field');
      return this.#emit(kind, text, offset, spaced);
    }
    throw this.#stray(false);
  }

  #stray(afterField: boolean): Fault {
    const character = String.fromCodePoint(this.source.codePointAt(this.#offset) ?? 0);
    if (!afterField && '"`\''.includes(character))
      return new Fault(`the quote ${character} is not closed, or no space comes before it`, this.#offset);
    const hint = afterField && character === '-' ? '; read a name with a dash as {{index . "a-b"}}' : '';
    return new Fault(`unexpected character ${JSON.stringify(character)}${hint}`, this.#offset);
  }

  #spaceAt(offset: number): boolean {
    return offset < this.source.length && SPACE.includes(this.source.charAt(offset));
  }

  #peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#offset;
    return pattern.exec(this.source)?.[0];
  }

  #take(pattern: RegExp): string | undefined {
    const text = this.#peek(pattern);
    this.#offset += text?.length ?? 0;
    return text;
  }

  #emit(kind: Token['kind'], text: string, offset: number, spaced = false): void {
    checkTokens(this.#tokens.push({ kind, text, offset, spaced }), offset);
  }
}
