import { type Bytes, toBytes, toText } from './bytes.ts';
import { at, Fault } from './fault.ts';
import { parseString } from './literals.ts';
import { parsePipeline } from './parse-pipeline.ts';
import { Scope } from './scope.ts';
import type { Branch, Node, Template } from './syntax.ts';
import { Tokens, unexpected } from './tokens.ts';

/** What is known at a place in the template. */
interface Place {
  scope: Scope<true>;
  inRange: boolean;
}

export function parse(source: string): Template {
  return new Parser(new Tokens(source)).template();
}

function isBlank(body: Node[]): boolean {
  return body.every((node) => node.kind === 'text' && toText(node.text).trim() === '');
}

function outermost(): Place {
  return { scope: Scope.root(true), inRange: false };
}

class Parser {
  readonly #named = new Map<Bytes, Node[]>();

  constructor(private readonly tokens: Tokens) {}

  template(): Template {
    const { tokens } = this;
    const place = outermost();
    const body: Node[] = [];
    while (tokens.peek().kind !== 'end of text') {
      const { offset } = tokens.peek();
      if (this.#opens('define')) {
        const name = this.#name();
        tokens.expect('}}');
        at(offset, () => this.#define(name));
      } else body.push(this.#node(place));
    }
    return { body, named: this.#named };
  }

  #ahead(keyword: string): boolean {
    return this.tokens.peek().kind === 'open' && this.tokens.peek(1).text === keyword;
  }

  #opens(keyword: string): boolean {
    return this.#ahead(keyword) && this.tokens.accept('{{') && this.tokens.accept(keyword);
  }

  /** The nodes up to the next `else` or `end`, which is left unread. */
  #list(place: Place): Node[] {
    return this.tokens.nested(() => {
      const nodes: Node[] = [];
      while (!this.#ahead('end') && !this.#ahead('else')) {
        if (this.tokens.peek().kind === 'end of text') throw new Fault('this block has no {{end}}');
        nodes.push(this.#node(place));
      }
      return nodes;
    });
  }

  #end(): void {
    if (!this.#opens('end')) throw unexpected(this.tokens.peek(1), 'end');
    this.tokens.expect('}}');
  }

  #node(place: Place): Node {
    const { kind, text, offset } = this.tokens.next();
    if (kind === 'text') return { kind, offset, text: toBytes(text) };
    return at(offset, () => this.#action(place, offset));
  }

  #action(place: Place, offset: number): Node {
    const { tokens } = this;
    const keyword = tokens.peek().text;
    switch (keyword) {
      case 'if':
      case 'with':
        tokens.next();
        return this.#choice(keyword, { ...place, scope: new Scope(place.scope) }, offset);
      case 'range':
        tokens.next();
        return this.#range({ ...place, scope: new Scope(place.scope) }, offset);
      case 'template':
      case 'block': {
        tokens.next();
        const name = this.#name();
        if (keyword === 'template' && tokens.accept('}}')) return { kind: 'template', offset, name };
        const pipeline = parsePipeline(tokens, place.scope);
        if (keyword === 'block') this.#define(name);
        return { kind: 'template', offset, name, pipeline };
      }
      case 'break':
      case 'continue':
        tokens.next();
        tokens.expect('}}');
        if (!place.inRange) throw new Fault(`{{${keyword}}} is outside any {{range}}`);
        return { kind: keyword, offset };
      case 'define':
        throw new Fault('{{define}} cannot be inside another block');
      case 'else':
      case 'end':
        throw new Fault(`{{${keyword}}} belongs to no block; a block cannot span two strings`);
      default:
        return { kind: 'action', offset, pipeline: parsePipeline(tokens, place.scope) };
    }
  }

  #choice(kind: 'if' | 'with', place: Place, offset: number): Node {
    const branches: Branch[] = [];
    let hasElse: boolean;
    do {
      branches.push({ pipeline: parsePipeline(this.tokens, place.scope), body: this.#list(place) });
      hasElse = this.#opens('else');
    } while (hasElse && this.tokens.accept(kind));
    return { kind, offset, branches, otherwise: this.#otherwise(hasElse, place) };
  }

  #range(place: Place, offset: number): Node {
    const pipeline = parsePipeline(this.tokens, place.scope, '}}', 2);
    const body = this.#list({ ...place, inRange: true });
    return { kind: 'range', offset, pipeline, body, otherwise: this.#otherwise(this.#opens('else'), place) };
  }

  #otherwise(hasElse: boolean, place: Place): Node[] {
    if (hasElse) this.tokens.expect('}}');
    const nodes = hasElse ? this.#list(place) : [];
    this.#end();
    return nodes;
  }

  #name(): Bytes {
    const token = this.tokens.next();
    if (token.kind !== 'string') throw unexpected(token, "a template's name in quotes");
    return at(token.offset, () => parseString(token.text));
  }

  #define(name: Bytes): void {
    const body = this.#list(outermost());
    this.#end();
    const earlier = this.#named.get(name);
    if (!earlier || isBlank(earlier)) this.#named.set(name, body);
    else if (!isBlank(body)) throw new Fault(`template "${toText(name)}" is defined twice`);
  }
}
