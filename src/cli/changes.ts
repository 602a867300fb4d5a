import type { ApiGroup } from '../apis/api-group.ts';
import { sameJson } from '../base/digest.ts';
import { Graph } from '../engine/graph.ts';
import type { Managed } from '../engine/managed.ts';
import type { Manifest } from '../kube/objects.ts';
import { type DryRun, dryRun } from '../parts/dry-run.ts';
import type { PlaneEnvironment } from '../parts/environment.ts';
import { argumentsOf, type Component, filesOf, type Placement } from '../runtime/component.ts';

const LONGEST_VALUE = 60;

const ANYWHERE: Placement = {
  filesFolder: '',
  dataFolder: '',
  bindHost: '',
  memberName: '',
  port: () => 0,
  memberUrl: () => '',
};

/** For a dry run: rows that say what going from one object to the other would change and restart. */
export async function changesOf(
  group: Pick<ApiGroup, 'plan'>,
  before: Manifest,
  after: Manifest,
  onPods: boolean,
): Promise<string[][]> {
  const play = (object: Manifest, facts: Record<string, string>): Promise<DryRun> => {
    const graph = new Graph<PlaneEnvironment>();
    group.plan(graph, object);
    return dryRun(graph, { facts, onPods });
  };
  // The other facts speak of keys and volumes, which a dry run does not have.
  const facts = Object.entries((before as Managed).status?.record?.facts ?? {});
  const was = await play(before, Object.fromEntries(facts.filter(([name]) => /version$/i.test(name))));
  const will = await play(after, was.facts);

  const fields = fieldChanges('spec', before.spec, after.spec).map((text) => ['sets', text]);
  if (will.stalls.some((stall) => !was.stalls.includes(stall)))
    return [...fields, ...will.stalls.map((stall) => ['stalls', stall])];
  const components = componentChanges(was, will, onPods);
  const restarts = components.some(([verb]) => verb !== 'scales');
  return [
    ...fields,
    ...objectChanges(was, will),
    ...components,
    ...(restarts ? [] : [['restarts', 'nothing']]),
  ];
}

function fieldChanges(path: string, before: unknown, after: unknown): string[] {
  if (sameJson(before, after)) return [];
  const [from = {}, to = {}] = [before, after];
  const keys = isRecord(from) && isRecord(to) ? Object.keys({ ...from, ...to }).sort() : [];
  if (keys.length === 0) return [`${path}: ${shown(before)} -> ${shown(after)}`];
  return keys.flatMap((key) =>
    fieldChanges(`${path}.${key}`, Reflect.get(from as object, key), Reflect.get(to as object, key)),
  );
}

function isRecord(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'unset';
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
}

function namesIn(...maps: Map<string, unknown>[]): string[] {
  return [...new Set(maps.flatMap((map) => [...map.keys()]))];
}

function objectChanges({ objects: was }: DryRun, { objects: will }: DryRun): string[][] {
  return namesIn(will, was)
    .filter((name) => !sameJson(was.get(name), will.get(name)))
    .map((name) => [was.has(name) ? (will.has(name) ? 'changes' : 'removes') : 'creates', name]);
}

function componentChanges(was: DryRun, will: DryRun, onPods: boolean): string[][] {
  const unknown = [...new Set([...was.unknown, ...will.unknown])];
  const known = namesIn(will.components, was.components).filter((name) => !unknown.includes(name));
  const rows = known.flatMap((name) => {
    const [from, to] = [was.components.get(name), will.components.get(name)];
    if (!from || !to) return [[to ? 'starts' : 'stops', name]];
    const causes = restartCauses(from, to, onPods);
    const scales = from.replicas !== to.replicas && (onPods || to.storage);
    return [
      ...(scales ? [['scales', `${name}: ${from.replicas} -> ${to.replicas}`]] : []),
      ...(causes.length > 0 ? [['restarts', `${name}, for ${causes.join(', ')}`]] : []),
    ];
  });
  return [...rows, ...unknown.map((name) => ['may change', name])];
}

function restartCauses(from: Component, to: Component, onPods: boolean): string[] {
  const differs = (read: (component: Component) => unknown): boolean => !sameJson(read(from), read(to));
  const [old = [], next = []] = [from, to].map((component) => argumentsOf(component, ANYWHERE));
  const flags = [...old, ...next]
    .filter((flag) => !old.includes(flag) || !next.includes(flag))
    .map((flag) => flag.replace(/=.*/s, ''));
  // A budget is an object of its own, and a process has none of these.
  const settings = fieldChanges('', from.pod, to.pod).flatMap((text) => /^\.(\w+)/.exec(text)?.[1] ?? []);
  const ofPods = settings.filter((field) => onPods && !['disruptionBudget', 'defaults'].includes(field));
  const files = (component: Component): unknown =>
    [component, ...(component.sidecars ?? [])].flatMap(filesOf);
  return [
    ...(differs(({ program }) => program.version) ? [`version ${to.program.version}`] : []),
    ...new Set([...flags, ...ofPods]),
    ...(differs(files) ? ['new certificates or files'] : []),
  ];
}
