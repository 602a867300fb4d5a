import type { Command } from 'commander';
import { PLANE_TYPE_NAMES } from '../../apis/control-plane/type-names.ts';
import { editorOf } from '../../use-cases/host.ts';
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

const USUAL_COMPONENTS = ['apiserver', 'etcd', 'kube-controller-manager'];

export async function completion(session: Session, shell: keyof typeof SCRIPTS): Promise<void> {
  session.print(session.asKflex ? SCRIPTS[shell].replaceAll('planeyard', 'kflex') : SCRIPTS[shell]);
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
  const command = typed.reduce(
    (parent, word) =>
      help.visibleCommands(parent).find((it) => [it.name(), ...it.aliases()].includes(word)) ?? parent,
    program,
  );
  const options = [...new Set([...help.visibleOptions(command), ...help.visibleOptions(program)])];
  const awaitingValue = options.find(
    ({ required, long, short }) => required && [long, short].includes(typed.at(-1) ?? ''),
  );
  // The kubeconfig is read rather than the host, since a key press must never start one.
  const contexts = await editorOf(session).contexts();
  if (awaitingValue?.long === '--type') return [...PLANE_TYPE_NAMES];
  if (awaitingValue)
    return ['--host', '--adopted-context'].includes(awaitingValue.long ?? '')
      ? contexts.map(({ name }) => name)
      : (awaitingValue.argChoices ?? []);
  if (current.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  const subcommands = help.visibleCommands(command).map((candidate) => candidate.name());
  const [argument, second] = command.registeredArguments;
  if (!argument || ['create', 'adopt'].includes(command.name())) return subcommands;
  if (argument.name() === 'context') return contexts.map(({ name }) => name);
  const planes = contexts.flatMap(({ owner }) => (owner?.plane?.includes('/') ? [] : (owner?.plane ?? [])));
  const last = typed.at(-1) ?? '';
  if (second?.name() === 'component' && (planes.includes(last) || last.includes('/')))
    return USUAL_COMPONENTS;
  return argument.argChoices ?? [...planes, ...subcommands];
}
