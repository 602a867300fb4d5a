import { KINDS, OPERATIONS, RUNTIMES } from './plan.ts';
import type { Result } from './run.ts';
import type { StepResult } from './sequences/run.ts';
import { HARMS } from './sequences/steps.ts';

export type AnyResult = Result | StepResult;

const isStep = (result: AnyResult): result is StepResult => 'position' in result;

function lineOfStep({ runtime, index, position, step, seconds, followed, failure }: StepResult): string {
  return [
    `${runtime} ${String(index).padStart(3)}.${position}`.padEnd(16),
    step.padEnd(44),
    `${seconds.toFixed(1).padStart(5)} s`,
    (failure ? `FAILED ${failure}` : 'ok') + (followed.length > 0 ? `, after: ${followed.join('; ')}` : ''),
  ].join('  ');
}

export function lineOf(result: AnyResult): string {
  if (isStep(result)) return lineOfStep(result);
  const { runtime, index, backend, operation, kind, target, moment = '', seconds, refusals } = result;
  const verdict = result.failure ? `FAILED ${result.failure}` : result.landed ? 'ok' : 'too late';
  return [
    `${runtime} ${String(index).padStart(3)}`,
    backend.padEnd(9),
    operation.padEnd(7),
    `${kind} ${target}`.padEnd(39),
    moment.padEnd(21),
    `${seconds.toFixed(1).padStart(5)} s`,
    verdict + (refusals ? `, when asked again after: ${refusals.join('; ')}` : ''),
  ].join('  ');
}

function replayOf(result: AnyResult): string {
  const { seed, runtime, index } = result;
  const command = `npm run faults -- --seed ${seed} --runtime ${runtime}`;
  if (isStep(result)) {
    const shrunk = result.shrunk ? `\nShrunk: ${command} --play '${JSON.stringify(result.shrunk)}'` : '';
    return `Replay: ${command} --sequences --only ${index}${shrunk}`;
  }
  const start = index - (index % OPERATIONS.length);
  const whole = `\nWith the earlier faults of its plane: ${command} --from ${start} --count ${index - start + 1}`;
  return `Replay: ${command} --only ${index}${index > start ? whole : ''}`;
}

/** Of several results of one fault, the last counts. */
export function latestOf<T extends AnyResult>(results: T[]): T[] {
  const keyOf = (it: AnyResult): string =>
    `${it.seed} ${it.runtime} ${it.index} ${isStep(it) && it.position}`;
  return [...new Map(results.map((result) => [keyOf(result), result])).values()];
}

export function isHeld(result: AnyResult): boolean {
  return (isStep(result) || result.landed) && !result.failure;
}

export function summaryOf(all: AnyResult[]): string {
  // An operation on its own is no fault.
  const results = all.filter(({ kind, failure }) => kind !== 'operation' || failure);
  const held = results.filter(isHeld);
  const struck = held.filter((it): it is Result => !isStep(it));
  const failed = results.filter(({ failure }) => failure);
  const row = (title: string, cells: unknown[]): string =>
    title.padEnd(15) + cells.map((cell) => String(cell).padStart(9)).join('');
  const tables = RUNTIMES.filter((runtime) => struck.some((result) => result.runtime === runtime)).map(
    (runtime) => {
      const count = (kind: string, operation: string): number =>
        struck.filter((it) => it.runtime === runtime && it.kind === kind && it.operation === operation)
          .length;
      const rows = KINDS.map((kind) =>
        row(
          kind,
          OPERATIONS.map((operation) => count(kind, operation) || '-'),
        ),
      );
      return [row(runtime, [...OPERATIONS]), ...rows].join('\n');
    },
  );
  const siteOf = ({ runtime, etcd }: AnyResult): string => `${runtime}, etcd ${etcd}`;
  const bySite = [...new Set(held.map(siteOf))].toSorted().map((site) => {
    const there = held.filter((it) => siteOf(it) === site);
    const harms = HARMS.map((kind) => `${there.filter((it) => it.kind === kind).length} ${kind}`);
    return `${site}: ${there.length} held, with ${harms.join(', ')}`;
  });
  const late = results.length - held.length - failed.length;
  return [
    ...tables,
    bySite.join('\n'),
    `${results.length} faults: ${held.length} landed and held, ${late} came too late, ${failed.length} failed.`,
    ...failed.map((result) => `${lineOf(result)}\n${replayOf(result)}`),
  ].join('\n\n');
}
