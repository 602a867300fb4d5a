import type { Bytes } from './bytes.ts';
import type { Value } from './values.ts';

export type Term =
  | { kind: 'literal'; value: Value }
  | { kind: 'dot' }
  | { kind: 'variable' | 'function'; name: string }
  | { kind: 'group'; pipeline: Pipeline };

/** A term and the fields read from it: `.Name` is the dot with one field. */
export type Operand = Term & { offset: number; fields: Bytes[] };

export interface Command {
  head: Operand;
  args: Operand[];
}

export interface Pipeline {
  offset: number;
  /** The variables before `:=`, or before `=` if `assigns`. */
  variables: string[];
  assigns: boolean;
  commands: Command[];
}

export interface Branch {
  pipeline: Pipeline;
  body: Node[];
}

export type Node = { offset: number } & (
  | { kind: 'text'; text: Bytes }
  | { kind: 'action'; pipeline: Pipeline }
  /** The branches after the first are those of `else if` or `else with`. */
  | { kind: 'if' | 'with'; branches: Branch[]; otherwise: Node[] }
  | ({ kind: 'range'; otherwise: Node[] } & Branch)
  | { kind: 'template'; name: Bytes; pipeline?: Pipeline }
  | { kind: 'break' | 'continue' }
);

export interface Template {
  body: Node[];
  /** What `define` and `block` named. */
  named: Map<Bytes, Node[]>;
}
