import {
  Composer,
  type CST,
  Document,
  type ErrorCode,
  isNode,
  Lexer,
  LineCounter,
  Parser,
  visit,
} from 'yaml';
import { type Refuse, YamlBudget } from './yaml-limits.ts';
import { resolvePlainScalar } from './yaml-scalars.ts';
import { MAX_DEPTH, TOO_DEEP, ValueReader } from './yaml-values.ts';

/** Says where a text is wrong without quoting it, since it may hold a key. */
export class YamlError extends Error {
  constructor(
    readonly line: number,
    readonly problem: string,
  ) {
    super(`line ${line}: ${problem}`);
  }
}

export interface YamlDocument {
  /** Null for an empty document. */
  value: unknown;
  /** The line of the value at this path, or of the nearest one around it. */
  lineOf: (path: (string | number)[]) => number;
}

const SYNTAX_PROBLEMS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'YAML cannot be indented with tabs. Use spaces.',
  BAD_INDENT: 'the indentation is wrong, or a bracket above is not closed.',
  BAD_DQ_ESCAPE: 'a backslash starts no known escape. Double it, or use single quotes.',
  BAD_SCALAR_START: 'a value starts with a reserved character. Quote it.',
  BLOCK_AS_IMPLICIT_KEY:
    'a key stands where a value should. Check the indentation, and quote values with ": ".',
  MULTILINE_IMPLICIT_KEY: 'a key runs over several lines. Check the indentation, and for a missing ": ".',
  MISSING_CHAR: 'a quote, bracket, comma, colon or space is missing, or the indentation is wrong.',
};

/** Causes that the parser's error codes hide, by what the line looks like. */
const PASTING_PROBLEMS: [RegExp, string][] = [
  [/^\s*```/, 'this is a Markdown code fence. Remove it.'],
  [/^\s*\/[/*]/, 'neither JSON nor YAML has this kind of comment. Remove it.'],
  [/\u00a0/, 'this line has a no-break space. Replace it with a plain one.'],
];

/** Some 250,000 lines. A document's syntax tree takes about 300 bytes for each lexeme. */
const MAX_LEXEMES = 2_000_000;
const TOO_MANY_LEXEMES =
  'this document has too many values: the limit is 2,000,000, counting signs. Split it up.';

/** Characters that go-yaml refuses or takes for line breaks, and that JSON's escaping leaves as they are. */
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffd-\uffff]/g;

/** A line break, and any mark after it that starts or ends a document. No scalar can hold such a line. */
const LINE_START = /(?:\r\n?|\n)((?:---|\.\.\.)(?!\S))?/g;

/** Counts lines and documents ahead of the parser, which takes a hundred times as long over each. */
function measure(text: string, budget: YamlBudget): void {
  let line = 1;
  let problem = budget.spend('characters', text.length) ?? budget.spend('documents');
  for (const [, mark] of text.matchAll(LINE_START)) {
    if (problem) break;
    line++;
    problem = budget.spend('lines') ?? (mark && budget.spend('documents'));
  }
  if (problem) throw new YamlError(line, problem);
}

function* tokensOf(text: string, parser: Parser, budget: YamlBudget, refuse: Refuse): Generator<CST.Token> {
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document') lexemes = 0;
      yield token;
    }
    if (parser.stack.length > MAX_DEPTH) refuse(parser.offset, TOO_DEEP);
    if (++lexemes > MAX_LEXEMES) refuse(parser.offset, TOO_MANY_LEXEMES);
    const problem = budget.spend('tokens');
    if (problem) refuse(parser.offset, problem);
  }
  yield* parser.end();
}

function explain(code: ErrorCode, line: string): string {
  const pasted = PASTING_PROBLEMS.find(([sign]) => sign.test(line))?.[1];
  return pasted ?? SYNTAX_PROBLEMS[code] ?? 'this is not valid YAML or JSON.';
}

type Place = number | number[] | { offset: number };

/** The library's own goes on after an error, and would make an exception for each of a million stray commas. */
function* compose(
  tokens: Iterable<CST.Token>,
  length: number,
  fail: (offset: number, code: ErrorCode) => never,
): Generator<Document.Parsed> {
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  let first: [offset: number, code: ErrorCode] | undefined;
  const onError = (place: Place, code: ErrorCode, _message: string, isWarning?: boolean): void => {
    if (isWarning) return;
    const offset = typeof place === 'number' ? place : Array.isArray(place) ? (place[0] ?? 0) : place.offset;
    // It catches what is thrown inside a collection, and reports that in turn.
    fail(...(first ??= [offset, code]));
  };
  Object.assign(composer, { onError });
  let hasDocument = false;
  for (const token of tokens) {
    hasDocument ||= token.type === 'document';
    // These two it would note without a call.
    if (token.type === 'error' || (token.type === 'doc-end' && !hasDocument))
      fail(token.offset, 'UNEXPECTED_TOKEN');
    yield* composer.next(token);
  }
  yield* composer.end(true, length);
}

/** One document at a time, so that a long text's syntax trees are never all in memory. */
export function* eachYamlDocument(source: string, budget = new YamlBudget()): Generator<YamlDocument> {
  measure(source, budget);
  // Files joined with --- keep their byte order marks.
  const text = source.replace(/\r\n?/g, '\n').replace(/(^|(?:^|\n)---.*\n)\ufeff/g, '$1');
  const lines = new LineCounter();
  lines.addNewLine(0);
  const refuse: Refuse = (offset, problem) => {
    throw new YamlError(lines.linePos(offset).line, problem);
  };
  const fail = (offset: number, code: ErrorCode): never => {
    const [written = ''] = text.slice(lines.lineStarts[lines.linePos(offset).line - 1]).split('\n', 1);
    return refuse(offset, explain(code, written));
  };
  const tokens = tokensOf(text, new Parser(lines.addNewLine), budget, refuse);
  const values = new ValueReader(refuse, budget);

  for (const tree of compose(tokens, text.length, fail)) {
    const [error] = tree.errors;
    if (error) fail(error.pos[0], error.code);
    const lineOf: YamlDocument['lineOf'] = (path) => {
      const node = tree.getIn(path, true);
      if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
      return path.length > 0 ? lineOf(path.slice(0, -1)) : 1;
    };
    yield { value: values.readDocument(tree.contents), lineOf };
  }
}

/** Every document of a text, with its values as kubectl reads them. Throws a `YamlError`. */
export function readYaml(text: string, budget?: YamlBudget): YamlDocument[] {
  return [...eachYamlDocument(text, budget)];
}

/** The values of the documents that are not empty, as kubectl reads them. Throws a `YamlError`. */
export function parseYamlDocuments(text: string, budget?: YamlBudget): unknown[] {
  return Array.from(eachYamlDocument(text, budget), ({ value }) => value).filter((value) => value !== null);
}

function needsQuotes(text: string): boolean {
  return (
    resolvePlainScalar(text) !== text ||
    // A merge key, go-yaml's signed binary numbers, and a block whose indentation readers could mistake.
    /^(<<$|0_*b|\s)/.test(text) ||
    text.search(NEEDS_ESCAPE) >= 0
  );
}

/** One document that kubectl reads back unchanged, with no anchors and no folded lines. */
export function toYaml(value: unknown): string {
  const tree = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(tree, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && needsQuotes(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return tree
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
