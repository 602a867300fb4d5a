import type { ApiGroup } from '../apis/api-group.ts';
import { sameJson } from '../base/digest.ts';
import { Graph } from '../engine/graph.ts';
import type { Managed } from '../engine/managed.ts';
import { plannedStates } from '../engine/part-state.ts';
import type { Manifest } from '../kube/objects.ts';
import { type DryRun, dryRun } from '../parts/dry-run.ts';
import type { PlaneEnvironment } from '../parts/environment.ts';
import { argumentsOf, type Component, filesOf, type Placement, type Sidecar } from '../runtime/component.ts';
import { factsForDryRun } from './record.ts';

const LONGEST_VALUE = 60;

const ANYWHERE: Placement = {
  filesFolder: '',
  dataFolder: '',
  bindHost: '',
  memberName: '',
  port: () => 0,
  memberUrl: () => '',
};

/** For a dry run: each part that the object stands for, with its summary. */
export function plannedParts(group: Pick<ApiGroup, 'plan'>, object: Manifest): string[][] {
  const graph = new Graph<PlaneEnvironment>();
  group.plan(graph, object);
  return plannedStates(graph).map(({ name, message = '' }) => [name, message]);
}

/** For a dry run: rows that say what going from one object to the other would change and restart. */
export async function changesOf(
  group: Pick<ApiGroup, 'plan' | 'previewEdit'>,
  before: Manifest,
  after: Manifest,
  onPods: boolean,
): Promise<string[][]> {
  const dryRunOf = (object: Manifest, facts: Record<string, string>): Promise<DryRun> => {
    const graph = new Graph<PlaneEnvironment>();
    group.plan(graph, object);
    return dryRun(graph, { facts, onPods });
  };
  const was = await dryRunOf(before, factsForDryRun(before as Managed));
  const { effects = [], done = after } = group.previewEdit?.(before, after) ?? {};
  const will = await dryRunOf(done as Manifest, was.facts);

  const fields = fieldChanges('spec', before.spec, after.spec).map((text) => ['sets', text]);
  if (will.stalls.some((stall) => !was.stalls.includes(stall)))
    return [...fields, ...will.stalls.map((stall) => ['stalls', stall])];
  const components = componentChanges(was, will, onPods);
  const restarts = components.some(([verb]) => verb !== 'scales');
  return [
    ...fields,
    ...effects,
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
  const programs = (component: Component): Sidecar[] => [component, ...(component.sidecars ?? [])];
  const sidecars = ({ sidecars: all = [], ...main }: Component): unknown =>
    all.map((sidecar) => [sidecar.program, argumentsOf({ ...main, subcommand: [], ...sidecar }, ANYWHERE)]);
  const causes = {
    'new certificates or files': (component: Component) => programs(component).flatMap(filesOf),
    'its environment': (component: Component) =>
      programs(component).flatMap(({ env }) => Object.entries(env ?? {})),
    'its sidecars': sidecars,
    'the request in spec.restart': ({ restartedAt }: Component) => restartedAt,
  };
  return [
    ...(differs(({ program }) => program.version) ? [`version ${to.program.version}`] : []),
    ...new Set([...flags, ...ofPods]),
    ...Object.entries(causes).flatMap(([cause, read]) => (differs(read) ? cause : [])),
  ];
}
