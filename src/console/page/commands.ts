import type { Action, Target } from '../protocol.ts';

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
      return [...named(action.target), action.name.trim() || 'NAME'];
    case 'join':
      return [action.target.label, '--to', ...named(action.hub)];
    case 'restore':
      return [...named(action.target), '--from', action.from || 'BACKUP'];
    default:
      return named(action.target);
  }
}

/** The command line that does the same. `flags` name the host. */
export function commandOf(action: Action, flags: string[]): string {
  return ['planeyard', action.verb, ...wordsOf(action), ...flags].map(word).join(' ');
}
