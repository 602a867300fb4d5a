import type { NewPlaneOptions } from '../use-cases/create.ts';
import { FALSE, TRUE } from './arguments.ts';

/** Of `create`, `exec` and `pool create`, as they are typed. */
export interface PlaneFlags extends Omit<NewPlaneOptions, 'nodes' | 'members' | 'featureGates'> {
  /** kflex's name for `backend`. */
  backendType?: NewPlaneOptions['backend'];
  nodes?: string;
  members?: string;
  apiServerArg?: string[];
  featureGates?: string[];
}

export function countOf(flag: string, text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new Error(`${flag} takes a number, and "${text}" is none.`);
  return Number(text);
}

/** A flag that is given twice is passed on twice. */
function argumentsIn(pairs: string[]): Record<string, string | string[]> {
  const values = new Map<string, string | string[]>();
  for (const pair of pairs) {
    const [, name, value = 'true'] = /^-{0,2}(\w[\w.-]*)(?:=(.*))?$/s.exec(pair) ?? [];
    if (!name) throw new Error(`--api-server-arg takes NAME=VALUE, such as event-ttl=5m, and not "${pair}".`);
    const earlier = values.get(name);
    values.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(values);
}

function gatesIn(lists: string[]): Record<string, boolean> {
  const pairs = lists.flatMap((list) => list.split(',')).filter((pair) => pair.trim());
  return Object.fromEntries(
    pairs.map((pair) => {
      const [name = '', value = '', ...rest] = pair.split('=').map((word) => word.trim());
      if (!name || rest.length > 0 || !(TRUE.test(value) || FALSE.test(value)))
        throw new Error(
          `--feature-gates takes NAME=true or NAME=false, joined by commas, and not "${pair}".`,
        );
      return [name, TRUE.test(value)];
    }),
  );
}

export function planeOptionsOf({
  backendType,
  nodes,
  members,
  apiServerArg,
  featureGates,
  ...flags
}: PlaneFlags): NewPlaneOptions {
  return {
    backend: backendType,
    ...flags,
    nodes: nodes === undefined ? undefined : countOf('--nodes', nodes),
    members: members === undefined ? undefined : countOf('--members', members),
    apiServerArgs: apiServerArg && argumentsIn(apiServerArg),
    featureGates: featureGates && gatesIn(featureGates),
  };
}
