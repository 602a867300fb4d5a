import { type Bytes, toText } from './bytes.ts';
import { Fault, placed } from './fault.ts';
import { callFunction } from './functions.ts';
import { type Budget, checkLevel } from './limits.ts';
import { chargeForMap, display } from './print.ts';
import { Scope } from './scope.ts';
import type { Node, Operand, Pipeline, Template } from './syntax.ts';
import type { Work } from './turns.ts';
import { Byte, integerOf, isTrue, typeName, type Value } from './values.ts';

type Jump = 'break' | 'continue' | undefined;
type NodeOf<Kind> = Node & { kind: Kind };

interface Frame {
  dot: Value;
  scope: Scope<Value>;
  level: number;
}

/** `onUnset` hears of each action that wrote out a variable that is not set. Go does not take that for an error. */
export function* execute(
  template: Template,
  data: Value,
  budget: Budget,
  onUnset: (fault: Fault) => void,
): Work<Bytes> {
  const run = new Run(template, budget, onUnset);
  yield* run.list(template.body, { dot: data, scope: Scope.root(data), level: 0 });
  return run.output;
}

function deeper({ dot, scope, level }: Frame): Frame {
  checkLevel(level + 1);
  return { dot, scope: new Scope(scope), level: level + 1 };
}

function holderOf(name: string, { scope }: Frame): Map<string, Value> {
  const holder = scope.holder(name);
  if (!holder) throw new Fault(`${name} is not declared`);
  return holder;
}

function* entriesOf(value: Value, variables: number): Generator<[Value, Value]> {
  if (value === null) return;
  if (value instanceof Map) return yield* value;
  const count = integerOf(value);
  if (count === undefined)
    throw new Fault(`range takes a number or the dot, not a value of type ${typeName(value)}`);
  if (variables > 1) throw new Fault('range over a number sets one variable only');
  for (let index = 0n; index < count; index++) yield [null, value instanceof Byte ? new Byte(index) : index];
}

class Run {
  output: Bytes = '';
  /** The last variable that was read, and that is not set. */
  #unset?: Bytes;

  constructor(
    private readonly template: Template,
    private readonly budget: Budget,
    private readonly onUnset: (fault: Fault) => void,
  ) {}

  *list(nodes: Node[], frame: Frame): Work<Jump> {
    for (const node of nodes) {
      if (this.budget.isPauseDue()) yield;
      try {
        const jump = yield* this.#node(node, frame);
        if (jump) return jump;
      } catch (error) {
        throw placed(error, node.offset);
      }
    }
    return undefined;
  }

  *#node(node: Node, frame: Frame): Work<Jump> {
    this.budget.step();
    switch (node.kind) {
      case 'text':
        return this.#write(node.text);
      case 'action':
        return yield* this.#action(node, frame);
      case 'if':
      case 'with':
        return yield* this.#choice(node, deeper(frame));
      case 'range':
        return yield* this.#range(node, deeper(frame));
      case 'template':
        return yield* this.#call(node, frame);
      default:
        return node.kind;
    }
  }

  *#action({ pipeline, offset }: NodeOf<'action'>, frame: Frame): Work<undefined> {
    const value = yield* this.#pipeline(pipeline, frame);
    if (pipeline.variables.length > 0) return undefined;
    chargeForMap(value, this.budget);
    const text = display(value);
    if (this.#unset !== undefined && /<no value>|<nil>/.test(text))
      this.onUnset(new Fault(`variable ${toText(this.#unset)} is not set`, offset));
    return this.#write(text);
  }

  #field(value: Value, name: Bytes): Value {
    if (value === null) return null;
    if (!(value instanceof Map))
      throw new Fault(`cannot read .${toText(name)} of a value of type ${typeName(value)}`);
    if (!value.has(name)) this.#unset = name;
    return value.get(name) ?? null;
  }

  #write(text: Bytes): undefined {
    this.budget.output(text.length);
    this.output += text;
  }

  *#choice({ kind, branches, otherwise }: NodeOf<'if' | 'with'>, frame: Frame): Work<Jump> {
    for (const { pipeline, body } of branches) {
      const value = yield* this.#pipeline(pipeline, frame);
      if (isTrue(value)) return yield* this.list(body, kind === 'with' ? { ...frame, dot: value } : frame);
    }
    return yield* this.list(otherwise, frame);
  }

  *#range({ pipeline, body, otherwise }: NodeOf<'range'>, frame: Frame): Work<Jump> {
    const { variables } = pipeline;
    let empty = true;
    for (const entry of entriesOf(yield* this.#pipeline(pipeline, frame), variables.length)) {
      this.budget.step();
      if (this.budget.isPauseDue()) yield;
      empty = false;
      const values = variables.length === 1 ? [entry[1]] : entry;
      variables.forEach((name, index) => holderOf(name, frame).set(name, values[index] ?? null));
      const inner = { dot: entry[1], scope: new Scope(frame.scope), level: frame.level };
      if ((yield* this.list(body, inner)) === 'break') break;
    }
    // As in Go, a break in the else branch leaves this range, and a continue reaches the one around it.
    return empty && (yield* this.list(otherwise, frame)) === 'continue' ? 'continue' : undefined;
  }

  *#call({ name, pipeline }: NodeOf<'template'>, frame: Frame): Work<Jump> {
    const body = this.template.named.get(name);
    if (!body) throw new Fault(`template "${toText(name)}" is not defined in this string`);
    const dot = pipeline ? yield* this.#pipeline(pipeline, frame) : null;
    return yield* this.list(body, deeper({ dot, scope: Scope.root(dot), level: frame.level }));
  }

  *#pipeline({ commands, variables, assigns }: Pipeline, frame: Frame): Work<Value> {
    let piped: Value[] = [];
    for (const { head, args } of commands) {
      if (head.kind === 'literal' && head.value === null)
        throw new Fault('nil is not a command', head.offset);
      piped = [yield* this.#operand(head, frame, args, piped)];
    }
    const value = piped[0] ?? null;
    for (const name of variables) {
      if (assigns) holderOf(name, frame).set(name, value);
      else frame.scope.declare(name, value);
    }
    return value;
  }

  *#operand(operand: Operand, frame: Frame, args: Operand[] = [], piped: Value[] = []): Work<Value> {
    if (this.budget.isPauseDue()) yield;
    try {
      this.budget.step(Math.max(1, operand.fields.length));
      if (operand.kind === 'function' && operand.fields.length === 0)
        return yield* this.#function(operand.name, args, piped, frame);
      if (args.length + piped.length > 0) throw new Fault('this is not a function, so it takes no arguments');
      return operand.fields.reduce<Value>(
        (value, name) => this.#field(value, name),
        yield* this.#term(operand, frame),
      );
    } catch (error) {
      throw placed(error, operand.offset);
    }
  }

  *#term(term: Operand, frame: Frame): Work<Value> {
    switch (term.kind) {
      case 'literal':
        return term.value;
      case 'dot':
        return frame.dot;
      case 'variable':
        return holderOf(term.name, frame).get(term.name) ?? null;
      case 'group':
        checkLevel(frame.level + 1);
        return yield* this.#pipeline(term.pipeline, { ...frame, level: frame.level + 1 });
      default:
        return yield* this.#function(term.name, [], [], frame);
    }
  }

  *#function(name: string, args: Operand[], piped: Value[], frame: Frame): Work<Value> {
    const values: Value[] = [];
    for (const arg of args) {
      const value = yield* this.#operand(arg, frame);
      // These two stop at the argument that decides, so a later one cannot fail.
      if ((name === 'and' || name === 'or') && isTrue(value) === (name === 'or')) return value;
      values.push(value);
    }
    return callFunction(name, values.concat(piped), this.budget);
  }
}
