import type { Action, Problem, Target } from '../protocol.ts';

export type Verb = Exclude<Action['verb'], 'create'>;

const word = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
const option = (flag: string, value?: string): string[] => (value?.trim() ? [flag, value.trim()] : []);
const named = ({ label, namespace }: Target): string[] => [label, ...option('-n', namespace)];

function wordsOf(action: Action): string[] {
  switch (action.verb) {
    case 'create': {
      const { name, type, version, backend, nodes, members, ttl, sleepAfter } = action.plane;
      const flags = { type, version, backend, nodes, members, ttl, 'sleep-after': sleepAfter };
      return [
        name.trim() || 'NAME',
        ...Object.entries(flags).flatMap(([flag, value]) => option(`--${flag}`, value)),
        '--no-switch',
      ];
    }
    case 'apply':
      return ['-f', 'plane.yaml'];
    case 'upgrade':
      return [...named(action.target), '--version', action.version.trim() || 'VERSION'];
    case 'clone':
      return [...named(action.target), action.name.trim() || 'NAME', '--no-switch'];
    case 'join':
      return [action.target.label, '--to', ...named(action.hub)];
    case 'restore':
      return [...named(action.target), '--from', action.from || 'BACKUP'];
    default:
      return named(action.target);
  }
}

/** With the flags that name the host, which a shell must read as they are. */
export const onHost = (command: string, flags: string[] = []): string =>
  [command, ...flags.map(word)].join(' ');

/** The command line that does the same. `flags` name the host. */
export function commandOf(action: Action, flags: string[]): string {
  return ['planeyard', action.verb, ...wordsOf(action), ...flags].map(word).join(' ');
}

/** No dialog has these flags, and without them the command does something else. */
const OTHER_FLAGS = /^ \S+( -n \S+)? --(ca|undo|cancel)\b/;

/** The action that a problem's own message names, or that its reason calls for. */
export function fixOf({ reason, message }: Problem): Verb | undefined {
  const [, verb, rest = ''] =
    /\bplaneyard (wake|backup|restore|upgrade|retry|restart|rotate)\b(.*)/.exec(message) ?? [];
  if (verb && !OTHER_FLAGS.test(rest)) return verb as Verb;
  const isOfSpec =
    /\bspec\.|Fix or undo|planeyard resize/.test(message) ||
    ['Invalid', 'NotAllowed', 'Unsupported', 'VersionSkew'].includes(reason);
  return isOfSpec
    ? 'apply'
    : ({ HookFailed: 'retry', BackupFailed: 'backup' } as Record<string, Verb>)[reason];
}
