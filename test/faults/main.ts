// The fault suite: see docs/faults.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { ROOT } from '../support/bundle.ts';
import { faultAt, MATRIX, type Runtime, RUNTIMES } from './plan.ts';
import { BUGS, buildWith } from './planted.ts';
import { type AnyResult, isHeld, latestOf, lineOf, summaryOf } from './report.ts';
import { runFaults } from './run.ts';
import { runSequences } from './sequences/run.ts';

interface Options {
  seed: string;
  count?: number;
  runtime?: Runtime;
  from: number;
  only?: number;
  results?: string;
  plant?: string;
  sequences?: boolean;
  play?: string;
  shrinks: number;
  inside?: boolean;
}

const ALL = 200;
const SEQUENCES = 12;

function whole(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('npm run faults --')
  .option('--seed <text>', 'chooses the faults', '1')
  .option('--count <number>', `how many; ${ALL} in all, of which ${MATRIX} are on pods`, whole)
  .addOption(new Option('--runtime <name>', 'both when unset').choices(RUNTIMES))
  .option('--from <index>', 'the first fault of each runtime', whole, 0)
  .addOption(new Option('--only <index>', 'one fault').argParser(whole).conflicts(['from', 'count']))
  .option('--sequences', `run and count sequences, and not faults; ${SEQUENCES} on each runtime`)
  .addOption(new Option('--play <json>', 'one given sequence').implies({ sequences: true, only: 0 }))
  .option('--shrinks <number>', 'the replays that may go into shrinking a sequence that fails', whole, 12)
  .option('--results <file>', 'add to this file, and sum up all that it holds')
  .addOption(
    new Option('--plant <bug>', 'build the CLI with a bug, and succeed if it is caught')
      .choices(Object.keys(BUGS))
      .conflicts(['only', 'from', 'count', 'runtime', 'results']),
  )
  .addOption(new Option('--inside').hideHelp())
  .parse()
  .opts<Options>();

const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) {
  process.on(name, () => {
    console.error('Stopping after this fault, so that nothing stays frozen or mounted.');
    stop.abort();
  });
}

const { seed } = options;
const file = resolve(
  options.results ?? join(await mkdtemp(join(tmpdir(), 'planeyard-faults-')), 'results.jsonl'),
);
await appendFile(file, '');

async function onResult(result: AnyResult, evidence?: string): Promise<void> {
  console.log(lineOf(result));
  await appendFile(file, `${JSON.stringify(result)}\n`);
  if (evidence)
    await writeFile(
      `${file}.${result.runtime}-${'position' in result ? 'sequence-' : ''}${result.index}.log`,
      evidence,
    );
}

async function resultsSoFar(): Promise<AnyResult[]> {
  const lines = (await readFile(file, 'utf8')).split('\n').filter(Boolean);
  return latestOf(lines.map((line) => JSON.parse(line)));
}

/** Pods are slower, so they get each kind in each operation once. */
function countOn(runtime: Runtime): number {
  if (options.only !== undefined) return runtime === (options.runtime ?? 'processes') ? 1 : 0;
  if (options.runtime && options.runtime !== runtime) return 0;
  if (options.sequences) return options.count ?? SEQUENCES;
  if (options.runtime && options.count !== undefined) return options.count;
  const all = options.count ?? ALL;
  const onPods = Math.min(MATRIX, Math.floor(all / 2));
  const share = runtime === 'pods' ? onPods : all - onPods;
  return options.count === undefined ? Math.max(0, share - options.from) : share;
}

async function runOn(runtime: Runtime): Promise<void> {
  const [from, count] = [options.only ?? options.from, countOn(runtime)];
  if (count === 0 || stop.signal.aborted) return;
  const { sequences, play, shrinks } = options;
  const run = { seed, runtime, from, count, signal: stop.signal, onResult };
  if (runtime === 'processes' || options.inside)
    return sequences ? runSequences({ ...run, shrinks, given: play && JSON.parse(play) }) : runFaults(run);
  const which = play ? { play } : { from, count };
  const flags = Object.entries({ seed, runtime, ...which, shrinks, results: file }).map(
    ([name, to]) => `--${name}=${to}`,
  );
  if (sequences) flags.push('--sequences');
  const again = ['node_modules/.bin/tsx', 'test/faults/main.ts', '--inside', ...flags];
  const child = spawn(process.execPath, ['--import=tsx', 'scripts/cluster.ts', ...again], {
    cwd: ROOT,
    stdio: 'inherit',
  });
  const [code] = await once(child, 'exit');
  if (code !== 0) process.exitCode = 1;
}

async function catchPlanted(name: string, bug: (typeof BUGS)[string]): Promise<boolean> {
  const { shownBy, caughtBy = [name] } = bug;
  const folder = await mkdtemp(join(tmpdir(), 'planeyard-planted-'));
  try {
    const entry = await buildWith(bug, folder);
    const run = {
      seed,
      runtime: 'processes' as const,
      from: 0,
      count: 1,
      entry,
      signal: stop.signal,
      onResult,
    };
    if (typeof shownBy === 'function') {
      while (!shownBy(faultAt(seed, 'processes', run.from))) run.from++;
      await runFaults(run);
    } else await runSequences({ ...run, shrinks: 0, given: { backend: 'dedicated', steps: [shownBy] } });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  const isCaught = (await resultsSoFar()).some(
    ({ kind, failure }) => kind !== 'operation' && caughtBy.some((check) => failure?.startsWith(`${check}:`)),
  );
  console.log(`The planted bug "${name}" was ${isCaught ? 'caught' : 'NOT caught'}.`);
  return isCaught;
}

const bug = options.plant && BUGS[options.plant];
if (options.plant && bug) {
  if (!(await catchPlanted(options.plant, bug))) process.exitCode = 1;
} else {
  for (const runtime of RUNTIMES) await runOn(runtime);
  if (!options.inside) {
    const results = await resultsSoFar();
    console.log(`\n${summaryOf(results)}\n\nThe results, and a log for each failure, are at ${file}*`);
    if (!results.every(isHeld) || stop.signal.aborted) process.exitCode = 1;
  }
}
