import { KINDS, OPERATIONS, RUNTIMES } from './plan.ts';
import type { Result } from './run.ts';

export function lineOf(result: Result): string {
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

function replayOf({ seed, runtime, index }: Result): string {
  const start = index - (index % OPERATIONS.length);
  const command = `npm run faults -- --seed ${seed} --runtime ${runtime}`;
  const whole = `\nWith the earlier faults of its plane: ${command} --from ${start} --count ${index - start + 1}`;
  return `Replay: ${command} --only ${index}${index > start ? whole : ''}`;
}

/** Of several results of one fault, the last counts. */
export function latestOf(results: Result[]): Result[] {
  return [
    ...new Map(
      results.map((result) => [`${result.seed} ${result.runtime} ${result.index}`, result]),
    ).values(),
  ];
}

export function isHeld({ landed, failure }: Result): boolean {
  return landed && !failure;
}

export function summaryOf(results: Result[]): string {
  const held = results.filter(isHeld);
  const failed = results.filter(({ failure }) => failure);
  const row = (title: string, cells: unknown[]): string =>
    title.padEnd(15) + cells.map((cell) => String(cell).padStart(9)).join('');
  const tables = RUNTIMES.filter((runtime) => results.some((result) => result.runtime === runtime)).map(
    (runtime) => {
      const count = (kind: string, operation: string): number =>
        held.filter((it) => it.runtime === runtime && it.kind === kind && it.operation === operation).length;
      const rows = KINDS.map((kind) =>
        row(
          kind,
          OPERATIONS.map((operation) => count(kind, operation) || '-'),
        ),
      );
      return [row(runtime, [...OPERATIONS]), ...rows].join('\n');
    },
  );
  const late = results.length - held.length - failed.length;
  return [
    ...tables,
    `${results.length} faults: ${held.length} landed and held, ${late} came too late, ${failed.length} failed.`,
    ...failed.map((result) => `${lineOf(result)}\n${replayOf(result)}`),
  ].join('\n\n');
}
