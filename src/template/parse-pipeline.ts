import { toBytes } from './bytes.ts';
import { at, Fault } from './fault.ts';
import { FUNCTION_NAMES } from './functions.ts';
import type { Token } from './lexer.ts';
import { parseCharacter, parseNumber, parseString } from './literals.ts';
import type { Scope } from './scope.ts';
import type { Command, Operand, Pipeline, Term } from './syntax.ts';
import { type Tokens, unexpected } from './tokens.ts';

const CONSTANTS = new Map(Object.entries({ true: true, false: false, nil: null }));

/** Reads a pipeline and the `closer` after it. Only `range` may declare two variables. */
export function parsePipeline(tokens: Tokens, scope: Scope<true>, closer = '}}', maxVariables = 1): Pipeline {
  const { offset } = tokens.peek();
  const variables: string[] = [];
  let assigns = false;
  while (tokens.peek().kind === 'variable' && [':=', '=', ','].includes(tokens.peek(1).text)) {
    const { text: name } = tokens.next();
    const sign = tokens.next();
    variables.push(name);
    scope.declare(name, true);
    assigns = sign.text === '=';
    if (sign.text !== ',') break;
    if (variables.length === maxVariables)
      throw new Fault('too many variables are declared at once', sign.offset);
    if (tokens.peek().kind !== 'variable') throw unexpected(tokens.peek(), 'a variable');
  }
  const commands: Command[] = [];
  do {
    const command = parseCommand(tokens, scope, closer);
    if (commands.length > 0 && isConstant(command.head))
      throw new Fault('only a function can follow |', command.head.offset);
    commands.push(command);
  } while (tokens.accept('|') && tokens.peek().text !== closer);
  tokens.expect(closer);
  return { offset, variables, assigns, commands };
}

function isConstant({ kind, fields }: Operand): boolean {
  return kind === 'literal' || (kind === 'dot' && fields.length === 0);
}

function parseCommand(tokens: Tokens, scope: Scope<true>, closer: string): Command {
  const head = parseOperand(tokens, scope);
  const args: Operand[] = [];
  while (!['|', ')', '}}'].includes(tokens.peek().text)) {
    if (!tokens.peek().spaced) throw unexpected(tokens.peek(), `a space or ${closer}`);
    args.push(parseOperand(tokens, scope));
  }
  return { head, args };
}

function isField({ kind, text }: Token): boolean {
  return kind === 'field' && text !== '.';
}

function parseOperand(tokens: Tokens, scope: Scope<true>): Operand {
  const token = tokens.next();
  const term = at(token.offset, () => parseTerm(token, tokens, scope));
  const operand = {
    ...term,
    offset: token.offset,
    fields: isField(token) ? [toBytes(token.text.slice(1))] : [],
  };
  while (isField(tokens.peek()) && !tokens.peek().spaced) {
    if (isConstant(operand)) throw unexpected(tokens.peek(), 'a space');
    operand.fields.push(toBytes(tokens.next().text.slice(1)));
  }
  return operand;
}

function parseTerm(token: Token, tokens: Tokens, scope: Scope<true>): Term {
  const { kind, text } = token;
  switch (kind) {
    case 'field':
      return { kind: 'dot' };
    case 'number':
      return { kind: 'literal', value: parseNumber(text) };
    case 'string':
      return { kind: 'literal', value: parseString(text) };
    case 'character':
      return { kind: 'literal', value: parseCharacter(text) };
    case 'variable':
      if (!scope.holder(text)) throw new Fault(`${text} is not declared`);
      return { kind, name: text };
    case 'identifier':
      return parseIdentifier(text);
    default:
      if (text !== '(') throw unexpected(token, 'a value');
      return { kind: 'group', pipeline: tokens.nested(() => parsePipeline(tokens, scope, ')')) };
  }
}

function parseIdentifier(name: string): Term {
  const value = CONSTANTS.get(name);
  if (value !== undefined) return { kind: 'literal', value };
  if (FUNCTION_NAMES.includes(name)) return { kind: 'function', name };
  throw new Fault(
    `there is no function ${name}; a variable is written .${name}, and the functions are ${FUNCTION_NAMES.join(', ')}`,
  );
}
