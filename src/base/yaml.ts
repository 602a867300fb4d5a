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
  /** The syntax tree, with its comments. Every scalar in it is the text as written. */
  tree: Document;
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

/** Characters that go-yaml refuses or takes for line breaks, and that JSON's escaping leaves as they are. */
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffd-\uffff]/g;

function* tokensOf(text: string, parser: Parser, onTooDeep: () => never): Generator<CST.Token> {
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH) onTooDeep();
  }
  yield* parser.end();
}

/** Every document of a text, with its values as kubectl reads them. Throws a `YamlError`. */
export function readYaml(source: string): YamlDocument[] {
  // Files joined with --- keep their byte order marks.
  const text = source.replace(/\r\n?/g, '\n').replace(/(^|(?:^|\n)---.*\n)\ufeff/g, '$1');
  const lines = new LineCounter();
  lines.addNewLine(0);
  const refuse = (offset: number, problem: string): never => {
    throw new YamlError(lines.linePos(offset).line, problem);
  };
  const parser = new Parser(lines.addNewLine);
  const tokens = tokensOf(text, parser, () => refuse(parser.offset, TOO_DEEP));
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const values = new ValueReader(refuse);

  return Array.from(composer.compose(tokens, true, text.length), (tree) => {
    const [error] = tree.errors;
    if (error) refuse(error.pos[0], SYNTAX_PROBLEMS[error.code] ?? 'this is not valid YAML or JSON.');
    const lineOf: YamlDocument['lineOf'] = (path) => {
      const node = tree.getIn(path, true);
      if (isNode(node) && node.range) return lines.linePos(node.range[0]).line;
      return path.length > 0 ? lineOf(path.slice(0, -1)) : 1;
    };
    return { value: values.readDocument(tree.contents), tree, lineOf };
  });
}

/** The values of the documents that are not empty, as kubectl reads them. Throws a `YamlError`. */
export function parseYamlDocuments(text: string): unknown[] {
  return readYaml(text)
    .map(({ value }) => value)
    .filter((value) => value !== null);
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
