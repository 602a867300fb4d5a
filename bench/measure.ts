import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export const run = promisify(execFile);

/** One line of the report: two things measured in turns in the same run, and the bound on their ratio. */
export interface Comparison {
  name: string;
  against: string;
  ours: number[];
  theirs: number[];
  /** `at most` bounds ours over theirs, and `faster by` bounds theirs over ours from below. */
  target: { atMost: number } | { fasterBy: number };
  /** Of samples that are not milliseconds. */
  unit?: string;
}

/** Figures go to standard output, and this does not. */
export function progress(text: string): void {
  console.error(`  … ${text}`);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** In turns, so that whatever else the machine does falls on both alike. Each returns milliseconds. */
export async function inTurns(
  rounds: number,
  ours: (round: number) => Promise<number>,
  theirs: (round: number) => Promise<number>,
): Promise<Pick<Comparison, 'ours' | 'theirs'>> {
  const samples: Pick<Comparison, 'ours' | 'theirs'> = { ours: [], theirs: [] };
  for (let round = 0; round < rounds; round++) {
    samples.theirs.push(await theirs(round));
    samples.ours.push(await ours(round));
    progress(`round ${round + 1} of ${rounds}`);
  }
  return samples;
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? NaN;
}

function spread(samples: number[], unit?: string): string {
  const [low, middle, high] = [Math.min(...samples), median(samples), Math.max(...samples)].map((sample) =>
    (unit ? sample : sample / 1000).toPrecision(3),
  );
  return `${middle} ${unit ?? 's'} (median of ${samples.length}; ${low} to ${high})`;
}

export function report({ name, against, ours, theirs, target, unit }: Comparison): string {
  const ratio = median(ours) / median(theirs);
  const verdict =
    'atMost' in target
      ? `${ratio.toFixed(2)}x ${against}; target at most ${target.atMost}x: ${ratio <= target.atMost ? 'met' : 'MISSED'}`
      : `${(1 / ratio).toFixed(2)}x faster than ${against}; target ${target.fasterBy}x: ${1 / ratio >= target.fasterBy ? 'met' : 'MISSED'}`;
  return `${name}: ${verdict}\n  ours: ${spread(ours, unit)}\n  ${against}: ${spread(theirs, unit)}`;
}
