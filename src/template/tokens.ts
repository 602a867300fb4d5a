import { Fault } from './fault.ts';
import { Lexer, type Token } from './lexer.ts';
import { checkLevel } from './limits.ts';

/** The parsers' place in a template, and how deep they are. */
export class Tokens {
  readonly #tokens: Token[];
  readonly #last: Token;
  #position = 0;
  #level = 0;

  constructor(source: string) {
    this.#tokens = new Lexer(source).run();
    this.#last = { kind: 'end of text', text: '', offset: source.length, spaced: false };
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#last;
  }

  next(): Token {
    const token = this.peek();
    this.#position++;
    return token;
  }

  /** Takes the next token if it is this keyword, sign or delimiter. */
  accept(text: string): boolean {
    const token = this.peek();
    const matches = token.text === text && token.kind !== 'text';
    if (matches) this.#position++;
    return matches;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw unexpected(this.peek(), text);
  }

  nested<T>(parse: () => T): T {
    checkLevel(++this.#level);
    const result = parse();
    this.#level--;
    return result;
  }
}

export function unexpected(token: Token, wanted: string): Fault {
  return new Fault(`expected ${wanted}, found ${token.text.slice(0, 40) || token.kind}`, token.offset);
}
