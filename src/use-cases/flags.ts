import { messageOf } from '../base/errors.ts';
import { isRecord } from '../base/yaml-values.ts';
import { podCommands, processCommands, type RunningCommand } from '../runtime/running-commands.ts';
import type { Call } from './call.ts';
import { workloadsOf } from './components.ts';
import type { Host } from './host.ts';
import { isSettingsOf, runsElsewhere } from './kinds.ts';
import type { Resource } from './subject.ts';

/** The replicas of a component that run with the same flags. Each flag is written `--name=value`. */
export interface FlagsInForce {
  component: string;
  replicas: string[];
  flags: string[];
  /** Those of `flags` that the spec's `extraArgs` or `featureGates` set. */
  fromSpec: string[];
  /** What its `extraArgs` ask for, and these replicas do not have. */
  notInForce: string[];
  /** Holds the files that its flags name. */
  filesFolder: string;
}

/** Undefined if they cannot be read from here. */
export async function flagsInForce(
  call: Call,
  host: Host,
  resource: Resource,
): Promise<FlagsInForce[] | undefined> {
  const workloads = workloadsOf(resource);
  const [id, namespace] = [resource.status?.id, workloads[0]?.namespace];
  if (id === undefined || workloads.length === 0) return [];
  try {
    if (runsElsewhere(resource))
      throw new Error('it runs on another cluster. Read its pods there, with kubectl.');
    const running = await (namespace === undefined
      ? processCommands(call.settings.home, id)
      : podCommands(host.client, namespace, id));
    return compareWithSpec(resource, running);
  } catch (error) {
    call.note(`warning: the flags of ${resource.metadata.name} cannot be read: ${messageOf(error)}`);
    return undefined;
  }
}

export function compareWithSpec(resource: Resource, running: RunningCommand[]): FlagsInForce[] {
  const workloads = workloadsOf(resource);
  const extraArgs = [...mapsCalled('extraArgs', resource.spec)];
  const gates = [...mapsCalled('featureGates', resource.spec)].flatMap(({ entries }) =>
    entries.map((pair) => pair.join('=')),
  );
  const groups = new Map<string, FlagsInForce>();
  for (const { component, replica, command, filesFolder } of running) {
    const part = workloads.find(({ name }) => name === component)?.part;
    if (part === undefined) continue;
    const asked = extraArgs
      .filter(({ path }) => isSettingsOf(part, path))
      .flatMap(({ entries }) =>
        entries.flatMap(([name, values]) => [values].flat().map((it) => `--${name}=${String(it)}`)),
      );
    const given = command.filter((word) => word.startsWith('--'));
    // A process has the values of variables in its command, which are not ours to show.
    const flags = given
      .map((flag) => asked.find((it) => it.includes('$(') && standsFor(it, flag)) ?? flag)
      .sort(byName);
    const setsGate = (flag: string): boolean =>
      /^--feature-gates=(.*)/
        .exec(flag)?.[1]
        ?.split(',')
        .some((gate) => gates.includes(gate)) ?? false;
    const key = JSON.stringify([component, flags]);
    groups.set(key, {
      component,
      replicas: [...(groups.get(key)?.replicas ?? []), replica],
      flags,
      fromSpec: flags.filter((flag) => setsGate(flag) || asked.some((it) => standsFor(it, flag))),
      notInForce: asked.filter((it) => !given.some((flag) => standsFor(it, flag))),
      filesFolder,
    });
  }
  return [...groups.values()];
}

/** The values of a repeated flag keep their order, which may matter. */
function byName(...flags: [string, string]): number {
  const [one = '', other = ''] = flags.map((flag) => flag.replace(/=.*/s, '='));
  return Number(one > other) - Number(one < other);
}

function* mapsCalled(
  field: string,
  value: unknown,
  path: string[] = [],
): Generator<{ path: string[]; entries: [string, unknown][] }> {
  for (const [key, inner] of Object.entries(isRecord(value) ? value : {})) {
    if (key === field && isRecord(inner)) yield { path, entries: Object.entries(inner) };
    else yield* mapsCalled(field, inner, [...path, key]);
  }
}

/** `file:NAME` stands for a path, and `$(NAME)` for anything. Programs read an underscore in a name as a dash. */
function standsFor(asked: string, given: string): boolean {
  const dashed = (flag: string): string => flag.replace(/^[^=]*/, (name) => name.replaceAll('_', '-'));
  const pattern = dashed(asked)
    .split(/(\$\(\w+\)|(?<=[,=])file:[\w.-]+)/)
    .map((piece, index) => {
      if (index % 2 === 0) return piece.replace(/\W/g, '\\$&');
      if (piece.startsWith('$')) return '.*';
      // A user's CA may be joined with the plane's own, in a file of another name.
      return `/.*/files/${/^[^=]*ca[-_]file=/.test(asked) ? '[^/]+' : piece.slice('file:'.length)}`;
    })
    .join('');
  return new RegExp(`^${pattern}$`, 's').test(dashed(given));
}
