import { type Bytes, toBytes, toText } from './bytes.ts';
import { execute } from './execute.ts';
import { Fault } from './fault.ts';
import { Budget, BYTES_BUILT_IN_A_STEP, checkLevel } from './limits.ts';
import { parse } from './parse.ts';
import { inTurns, type Work } from './turns.ts';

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

interface TemplateProblem {
  index: number;
  path: string;
  message: string;
}

export const MOST_PROBLEMS = 20;

/** The first keys and strings of these JSON values that do not parse as Go templates. */
export function templateProblems(templates: unknown[], signal?: AbortSignal): Promise<TemplateProblem[]> {
  return inTurns(problemsIn(templates), signal);
}

function* problemsIn(templates: unknown[]): Work<TemplateProblem[]> {
  const problems: TemplateProblem[] = [];
  for (const [index, template] of templates.entries()) {
    const path: Path = [];
    const note = (error: unknown, source: string): void => {
      if (!(error instanceof Fault)) throw error;
      problems.push({ index, path: pathText(path), message: error.within(source) });
    };
    const check = function* (text: string): Work<string> {
      if (!text.includes('{{') || problems.length >= MOST_PROBLEMS) return text;
      yield;
      try {
        parse(text);
      } catch (error) {
        note(error, text);
      }
      return text;
    };
    try {
      yield* mapStrings(template, path, check);
    } catch (error) {
      note(error, '');
    }
  }
  return problems.slice(0, MOST_PROBLEMS);
}

export interface RenderOptions {
  /** For all the templates together. */
  budget?: Budget;
  onUnset?: (warning: TemplateError) => void;
  signal?: AbortSignal;
}

/**
 * The objects with each key and string rendered by itself, so that no variable can reshape an object.
 * What holds no template is shared with them, and not copied. Rejects with `TemplateError`.
 */
export function renderObjects<T>(
  templates: T[],
  variables: Record<string, string>,
  options: RenderOptions = {},
): Promise<T[]> {
  return inTurns(renderEach(templates, variables, options), options.signal);
}

function* renderEach<T>(
  templates: T[],
  variables: Record<string, string>,
  { budget = new Budget(), onUnset }: RenderOptions,
): Work<T[]> {
  const objects: T[] = [];
  let data: Map<Bytes, Bytes> | undefined;
  for (const [index, template] of templates.entries()) {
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
    const render = function* (text: string): Work<string> {
      source = text;
      if (!text.includes('{{')) {
        budget.output(Buffer.byteLength(text));
        return text;
      }
      yield;
      // Parsing costs time, whether or not the text is ever run.
      budget.step(text.length / BYTES_BUILT_IN_A_STEP);
      return toText(yield* execute(parse(text), (data ??= dataOf(variables, budget)), budget, warn));
    };
    try {
      objects.push((yield* mapStrings(template, path, render)) as T);
    } catch (error) {
      throw error instanceof Fault ? located(error) : error;
    }
  }
  return objects;
}

function dataOf(variables: Record<string, string>, budget: Budget): Map<Bytes, Bytes> {
  const entries = Object.entries(variables).map(([name, value]) => [toBytes(name), toBytes(value)] as const);
  budget.step(entries.length);
  return new Map(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Keeps `path` at the place being visited, and leaves it there when something throws. */
function* mapStrings(value: unknown, path: Path, change: (text: string) => Work<string>): Work<unknown> {
  if (typeof value === 'string') return yield* change(value);
  if (typeof value !== 'object' || value === null) return value;
  checkLevel(path.length + 1);
  yield;
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    for (const [index, item] of value.entries()) {
      path.push(index);
      items.push(yield* mapStrings(item, path, change));
      path.pop();
    }
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const sources = new Map<string, string>();
  const fields: [string, unknown][] = [];
  let isSame = true;
  for (const [key, item] of Object.entries(value)) {
    path.push(key);
    const name = yield* change(key);
    const twin = sources.get(name);
    if (twin !== undefined) throw new Fault(`this key renders the same as the key ${JSON.stringify(twin)}`);
    sources.set(name, key);
    const changed = yield* mapStrings(item, path, change);
    isSame &&= name === key && changed === item;
    fields.push([name, changed]);
    path.pop();
  }
  // Unlike an assignment, fromEntries makes `__proto__` a key like any other.
  return isSame ? value : Object.fromEntries(fields);
}

function pathText(path: Path): string {
  const steps = path.map((step) =>
    typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return steps.join('').replace(/^\./, '');
}
