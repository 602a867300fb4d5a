import type { Command } from 'commander';
import { editorOf } from '../host/host.ts';
import type { Session } from '../session.ts';

// Each script asks the CLI what may follow the words so far, and falls back to file names.
// Bash's `compgen -W` is not used, since it would expand a context's name as shell code.
const SCRIPTS = {
  bash: `_planeyard() {
  local choice
  COMPREPLY=()
  while IFS= read -r choice; do
    [[ $choice == "\${COMP_WORDS[COMP_CWORD]}"* ]] && COMPREPLY+=("$(printf %q "$choice")")
  done < <(planeyard __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  return 0
}
complete -o default -F _planeyard planeyard`,
  zsh: `#compdef planeyard
_planeyard() {
  local -a choices
  choices=(\${(f)"$(planeyard __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#choices} )); then compadd -a choices; else _files; fi
}
compdef _planeyard planeyard`,
  fish: `complete -c planeyard -a '(planeyard __complete -- (commandline -opc)[2..] (commandline -ct) 2>/dev/null)'`,
};

export async function completion(session: Session, shell: keyof typeof SCRIPTS): Promise<void> {
  session.print(SCRIPTS[shell]);
}

/** `words` ends with the word that is being typed, which may be empty. */
export async function complete(
  session: Session,
  words: string[],
  _: unknown,
  { parent: program }: Command,
): Promise<void> {
  const choices = program ? await choicesAfter(session, program, words.slice(0, -1), words.at(-1) ?? '') : [];
  if (choices.length > 0) session.print(choices.join('\n'));
}

async function choicesAfter(
  session: Session,
  program: Command,
  typed: string[],
  current: string,
): Promise<string[]> {
  const help = program.createHelp();
  const commands = help.visibleCommands(program);
  const [command] = typed.flatMap((word) =>
    commands.filter((candidate) => [candidate.name(), ...candidate.aliases()].includes(word)),
  );
  const options = [...(command ? help.visibleOptions(command) : []), ...program.options];
  const awaitingValue = options.find(
    ({ required, long, short }) => required && [long, short].includes(typed.at(-1) ?? ''),
  );
  // The kubeconfig is read rather than the host, since a key press must never start one.
  const contexts = await editorOf(session).contexts();
  if (awaitingValue)
    return awaitingValue.long === '--host'
      ? contexts.map(({ name }) => name)
      : (awaitingValue.argChoices ?? []);
  if (current.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  if (!command) return commands.map((candidate) => candidate.name());
  const [argument] = command.registeredArguments;
  if (!argument || command.name() === 'create') return [];
  return (
    argument.argChoices ??
    contexts.flatMap(({ owner }) => (owner?.plane?.includes('/') ? [] : (owner?.plane ?? [])))
  );
}
