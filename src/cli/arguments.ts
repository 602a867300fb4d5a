import type { Command, Option } from 'commander';

// The spellings of Go's strconv.ParseBool.
export const TRUE = /^(1|t|T|true|TRUE|True)$/;
export const FALSE = /^(0|f|F|false|FALSE|False)$/;

function optionOf(command: Command | null, flag: string): Option | undefined {
  if (!command) return undefined;
  const option = command.options.find(({ short, long }) => flag === short || flag === long);
  return option ?? optionOf(command.parent, flag);
}

/**
 * Rewrites what Go's CLIs accept and commander does not: `-t=k8s`, `--force=true`, `--chatty-status=false`, and a
 * letter that a subcommand gives another meaning than its parent does, as in `ctx -o NAME` and `ctx list -o json`.
 */
export function spelledOut(program: Command, args: string[]): string[] {
  const result: string[] = [];
  const rest = [...args];
  let command = program;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...result, word, ...rest];
    const [, flag, value] = /^(-[a-zA-Z]|--[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const option = flag === undefined ? undefined : optionOf(command, flag);
    if (!option?.long) {
      // What follows the command that `exec` runs is that command's.
      if (command.name() === 'exec' && !word.startsWith('-')) return [...result, '--', word, ...rest];
      const name = word;
      command = command.commands.find((it) => it.name() === name || it.aliases().includes(name)) ?? command;
      result.push(word);
    } else if (value === undefined) result.push(option.long, ...rest.splice(0, option.required ? 1 : 0));
    else if (option.required || option.optional) result.push(`${option.long}=${value}`);
    else if (TRUE.test(value)) result.push(option.long);
    else if (FALSE.test(value))
      result.push(...[optionOf(command, `--no-${option.name()}`)?.long ?? []].flat());
    else result.push(word);
  }
  return result;
}
