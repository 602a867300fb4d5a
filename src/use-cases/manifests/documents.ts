import type { YamlBudget } from '../../base/yaml-limits.ts';
import { eachYamlDocument, type YamlDocument, YamlError } from '../../base/yaml.ts';

export interface SourceText {
  /** For messages: a path, or `stdin`. */
  name: string;
  text: string;
  /** It was only come across in a subfolder, so it may be something else than manifests. */
  isIncidental?: boolean;
}

export interface SourceDocument {
  value: unknown;
  /** `file:line` of the value at this path. */
  originOf: (path: (string | number)[]) => string;
}

/** What bytes in another encoding decode to: NUL or the replacement character. */
// oxlint-disable-next-line no-control-regex
const NOT_TEXT = /[\0\ufffd]/;

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let index = 0; index < text.length; index++)
    if (text[index] === '\n' || (text[index] === '\r' && text[index + 1] !== '\n')) count++;
  return count;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** JSON is YAML, except that kubectl also takes objects that follow each other with no `---` between. */
function splitJsonObjects({ name, text }: SourceText, budget: YamlBudget): string[] {
  if (!/^\s*\{/.test(text)) return [text];
  const pieces: string[] = [];
  let start = 0;
  let depth = 0;
  let inString = false;
  const first = text.indexOf('{');
  for (let index = first; index < text.length; index++) {
    const sign = text[index];
    if (sign === '"') inString = !inString;
    else if (inString && sign === '\\') index++;
    if (inString) continue;
    if (sign === '}') depth--;
    if (sign !== '{' || depth++ > 0 || index === first) continue;
    const piece = text.slice(start, index);
    if (!isJson(piece)) break;
    pieces.push(piece);
    start = index;
    // Each is counted as it is read, but so many would take long to get through.
    const problem = pieces.length > budget.limits.documents && budget.spend('documents', pieces.length);
    if (problem) throw new Error(`${name}:${lineBreaksIn(text.slice(0, index)) + 1}: ${problem}`);
  }
  return [...pieces, text.slice(start)];
}

function* readPiece(
  piece: string,
  budget: YamlBudget,
  place: (line: number) => string,
): Generator<YamlDocument> {
  try {
    yield* eachYamlDocument(piece, budget);
  } catch (error) {
    throw error instanceof YamlError ? new Error(`${place(error.line)}: ${error.problem}`) : error;
  }
}

/** The documents of a YAML or JSON file that are not empty. */
export function* documentsOf({ name, text }: SourceText, budget: YamlBudget): Generator<SourceDocument> {
  const damage = text.search(NOT_TEXT);
  if (damage >= 0) {
    const line = lineBreaksIn(text.slice(0, damage)) + 1;
    throw new Error(`${name}:${line}: this is not UTF-8 text. Save the file as UTF-8.`);
  }
  let linesRead = 0;
  for (const piece of splitJsonObjects({ name, text }, budget)) {
    const linesBefore = linesRead;
    const place = (line: number): string => `${name}:${linesBefore + line}`;
    for (const { value, lineOf } of readPiece(piece, budget, place)) {
      if (value !== null) yield { value, originOf: (path) => place(lineOf(path)) };
    }
    linesRead += lineBreaksIn(piece);
  }
}
