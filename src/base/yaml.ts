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
import { resolvePlainScalar } from './yaml-scalars.ts';
import { MAX_DEPTH, type Refuse, TOO_DEEP, ValueReader } from './yaml-values.ts';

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

/** Characters that go-yaml refuses or takes for line breaks, and that JSON's escaping leaves as they are. */
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffd-\uffff]/g;

function* tokensOf(text: string, parser: Parser, refuse: Refuse): Generator<CST.Token> {
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      lexemes = 0;
      yield token;
    }
    if (parser.stack.length > MAX_DEPTH) refuse(parser.offset, TOO_DEEP);
    if (++lexemes > MAX_LEXEMES) refuse(parser.offset, 'this document has too many values. Split it up.');
  }
  yield* parser.end();
}

function explain(code: ErrorCode, line: string): string {
  const pasted = PASTING_PROBLEMS.find(([sign]) => sign.test(line))?.[1];
  return pasted ?? SYNTAX_PROBLEMS[code] ?? 'this is not valid YAML or JSON.';
}

/** One document at a time, so that a long text's syntax trees are never all in memory. */
export function* eachYamlDocument(source: string): Generator<YamlDocument> {
  // Files joined with --- keep their byte order marks.
  const text = source.replace(/\r\n?/g, '\n').replace(/(^|(?:^|\n)---.*\n)\ufeff/g, '$1');
  const lines = new LineCounter();
  lines.addNewLine(0);
  const refuse: Refuse = (offset, problem) => {
    throw new YamlError(lines.linePos(offset).line, problem);
  };
  const parser = new Parser(lines.addNewLine);
  const tokens = tokensOf(text, parser, refuse);
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const values = new ValueReader(refuse);

  for (const tree of composer.compose(tokens, true, text.length)) {
    const [error] = tree.errors;
    if (error) {
      const { line } = lines.linePos(error.pos[0]);
      const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]);
      throw new YamlError(line, explain(error.code, written));
    }
    const lineOf: YamlDocument['lineOf'] = (path) => {
      const node = tree.getIn(path, true);
      if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
      return path.length > 0 ? lineOf(path.slice(0, -1)) : 1;
    };
    yield { value: values.readDocument(tree.contents), lineOf };
  }
}

/** Every document of a text, with its values as kubectl reads them. Throws a `YamlError`. */
export function readYaml(text: string): YamlDocument[] {
  return [...eachYamlDocument(text)];
}

/** The values of the documents that are not empty, as kubectl reads them. Throws a `YamlError`. */
export function parseYamlDocuments(text: string): unknown[] {
  return Array.from(eachYamlDocument(text), ({ value }) => value).filter((value) => value !== null);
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
