import { type Bytes, toText } from './bytes.ts';
import { at, Fault } from './fault.ts';
import { callFunction } from './functions.ts';
import { type Budget, checkLevel } from './limits.ts';
import { display } from './print.ts';
import { Scope } from './scope.ts';
import type { Node, Operand, Pipeline, Template } from './syntax.ts';
import { Byte, integerOf, isTrue, typeName, type Value } from './values.ts';

type Jump = 'break' | 'continue' | undefined;
type NodeOf<Kind> = Node & { kind: Kind };

interface Frame {
  dot: Value;
  scope: Scope<Value>;
  level: number;
}

/** `onUnset` hears of each action that wrote out a variable that is not set. Go does not take that for an error. */
export function execute(
  template: Template,
  data: Value,
  budget: Budget,
  onUnset: (fault: Fault) => void,
): Bytes {
  const run = new Run(template, budget, onUnset);
  run.list(template.body, { dot: data, scope: Scope.root(data), level: 0 });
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

  list(nodes: Node[], frame: Frame): Jump {
    for (const node of nodes) {
      const jump = at(node.offset, () => this.#node(node, frame));
      if (jump) return jump;
    }
    return undefined;
  }

  #node(node: Node, frame: Frame): Jump {
    this.budget.step();
    switch (node.kind) {
      case 'text':
        return this.#write(node.text);
      case 'action':
        return this.#action(node, frame);
      case 'if':
      case 'with':
        return this.#choice(node, deeper(frame));
      case 'range':
        return this.#range(node, deeper(frame));
      case 'template':
        return this.#call(node, frame);
      default:
        return node.kind;
    }
  }

  #action({ pipeline, offset }: NodeOf<'action'>, frame: Frame): undefined {
    const value = this.#pipeline(pipeline, frame);
    if (pipeline.variables.length > 0) return undefined;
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

  #choice({ kind, branches, otherwise }: NodeOf<'if' | 'with'>, frame: Frame): Jump {
    for (const { pipeline, body } of branches) {
      const value = this.#pipeline(pipeline, frame);
      if (isTrue(value)) return this.list(body, kind === 'with' ? { ...frame, dot: value } : frame);
    }
    return this.list(otherwise, frame);
  }

  #range({ pipeline, body, otherwise }: NodeOf<'range'>, frame: Frame): Jump {
    const { variables } = pipeline;
    let empty = true;
    for (const entry of entriesOf(this.#pipeline(pipeline, frame), variables.length)) {
      this.budget.step();
      empty = false;
      const values = variables.length === 1 ? [entry[1]] : entry;
      variables.forEach((name, index) => holderOf(name, frame).set(name, values[index] ?? null));
      if (this.list(body, { dot: entry[1], scope: new Scope(frame.scope), level: frame.level }) === 'break')
        break;
    }
    // As in Go, a break in the else branch leaves this range, and a continue reaches the one around it.
    return empty && this.list(otherwise, frame) === 'continue' ? 'continue' : undefined;
  }

  #call({ name, pipeline }: NodeOf<'template'>, frame: Frame): Jump {
    const body = this.template.named.get(name);
    if (!body) throw new Fault(`template "${toText(name)}" is not defined in this string`);
    const dot = pipeline ? this.#pipeline(pipeline, frame) : null;
    return this.list(body, deeper({ dot, scope: Scope.root(dot), level: frame.level }));
  }

  #pipeline({ commands, variables, assigns }: Pipeline, frame: Frame): Value {
    let piped: Value[] = [];
    for (const { head, args } of commands) {
      if (head.kind === 'literal' && head.value === null)
        throw new Fault('nil is not a command', head.offset);
      piped = [this.#operand(head, frame, args, piped)];
    }
    const value = piped[0] ?? null;
    for (const name of variables) {
      if (assigns) holderOf(name, frame).set(name, value);
      else frame.scope.declare(name, value);
    }
    return value;
  }

  #operand(operand: Operand, frame: Frame, args: Operand[] = [], piped: Value[] = []): Value {
    return at(operand.offset, () => {
      this.budget.step();
      if (operand.kind === 'function' && operand.fields.length === 0)
        return this.#function(operand.name, args, piped, frame);
      if (args.length + piped.length > 0) throw new Fault('this is not a function, so it takes no arguments');
      return operand.fields.reduce<Value>(
        (value, name) => this.#field(value, name),
        this.#term(operand, frame),
      );
    });
  }

  #term(term: Operand, frame: Frame): Value {
    switch (term.kind) {
      case 'literal':
        return term.value;
      case 'dot':
        return frame.dot;
      case 'variable':
        return holderOf(term.name, frame).get(term.name) ?? null;
      case 'group':
        checkLevel(frame.level + 1);
        return this.#pipeline(term.pipeline, { ...frame, level: frame.level + 1 });
      default:
        return this.#function(term.name, [], [], frame);
    }
  }

  #function(name: string, args: Operand[], piped: Value[], frame: Frame): Value {
    const values: Value[] = [];
    for (const arg of args) {
      const value = this.#operand(arg, frame);
      // These two stop at the argument that decides, so a later one cannot fail.
      if ((name === 'and' || name === 'or') && isTrue(value) === (name === 'or')) return value;
      values.push(value);
    }
    return callFunction(name, values.concat(piped), this.budget);
  }
}
