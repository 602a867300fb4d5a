import { type Bytes, toBytes, toText } from './bytes.ts';
import { execute } from './execute.ts';
import { Fault } from './fault.ts';
import { Budget, checkLevel } from './limits.ts';
import { parse } from './parse.ts';

type Path = (string | number)[];

export class TemplateError extends Error {
  constructor(
    /** Which of the templates, from 0. */
    readonly index: number,
    /** Where in it, such as `spec.containers[0].image`. */
    readonly path: string,
    message: string,
  ) {
    super(message);
    this.name = 'TemplateError';
  }
}

/** Each key and string of a JSON value that does not parse as a Go template. */
export function templateProblems(value: unknown): { path: string; message: string }[] {
  const problems: { path: string; message: string }[] = [];
  const path: Path = [];
  const attempt = (source: string, work: () => unknown): void => {
    try {
      work();
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      problems.push({ path: pathText(path), message: error.within(source) });
    }
  };
  const check = (text: string): string => {
    if (text.includes('{{')) attempt(text, () => parse(text));
    return text;
  };
  attempt('', () => mapStrings(value, path, check));
  return problems;
}

/**
 * Copies of the objects with each key and string rendered by itself, so that no variable can reshape an object.
 * The limits hold for all of them together. Throws `TemplateError`.
 */
export function renderObjects<T>(
  templates: T[],
  variables: Record<string, string>,
  onUnset?: (warning: TemplateError) => void,
): T[] {
  const budget = new Budget();
  let data: Map<Bytes, Bytes> | undefined;
  return templates.map((template, index) => {
    const path: Path = [];
    let source = '';
    const located = (fault: Fault): TemplateError =>
      new TemplateError(index, pathText(path), fault.within(source));
    let warned = false;
    const warn = (fault: Fault): void => {
      // Once, since a loop could repeat it a million times.
      if (!warned) onUnset?.(located(fault));
      warned = true;
    };
    const render = (text: string): string => {
      source = text;
      if (text.includes('{{'))
        return toText(execute(parse(text), (data ??= dataOf(variables)), budget, warn));
      budget.output(Buffer.byteLength(text));
      return text;
    };
    try {
      return mapStrings(template, path, render) as T;
    } catch (error) {
      throw error instanceof Fault ? located(error) : error;
    }
  });
}

function dataOf(variables: Record<string, string>): Map<Bytes, Bytes> {
  const entries = Object.entries(variables).map(([name, value]) => [toBytes(name), toBytes(value)] as const);
  return new Map(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Keeps `path` at the place being visited, and leaves it there when something throws. */
function mapStrings(value: unknown, path: Path, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (typeof value !== 'object' || value === null) return value;
  checkLevel(path.length + 1);
  if (Array.isArray(value)) {
    return value.map((item, index) => {
      path.push(index);
      const changed = mapStrings(item, path, change);
      path.pop();
      return changed;
    });
  }
  const sources = new Map<string, string>();
  // Unlike an assignment, fromEntries makes `__proto__` a key like any other.
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => {
      path.push(key);
      const name = change(key);
      const twin = sources.get(name);
      if (twin !== undefined) throw new Fault(`this key renders the same as the key ${JSON.stringify(twin)}`);
      sources.set(name, key);
      const changed = mapStrings(item, path, change);
      path.pop();
      return [name, changed];
    }),
  );
}

function pathText(path: Path): string {
  const steps = path.map((step) =>
    typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join('').replace(/^\./, '');
}
