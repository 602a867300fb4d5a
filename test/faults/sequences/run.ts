import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { messageOf } from '../../../src/base/errors.ts';
import type { Runtime } from '../plan.ts';
import { openSite, type Run } from '../run.ts';
import type { Site } from '../site.ts';
import { takeStep } from './harms.ts';
import { Player } from './player.ts';
import { describeStep, type Sequence, sequences, type Step } from './steps.ts';

/** One step of a sequence. Creation and deletion are reported only if they fail. */
export interface StepResult {
  seed: string;
  runtime: Runtime;
  index: number;
  position: number;
  kind: Step['kind'];
  step: string;
  etcd?: string;
  seconds: number;
  /** The commands that status named. */
  followed: string[];
  failure?: string;
  /** The shortest sequence that was found to fail too. */
  shrunk?: Sequence;
}

export interface SequenceRun extends Omit<Run, 'onResult'> {
  /** In place of the one that the seed gives. */
  given?: Sequence;
  /** How many replays may go into shrinking a failure. */
  shrinks: number;
  onResult: (result: StepResult, evidence?: string) => void | Promise<void>;
}

type Played = Omit<StepResult, 'seed' | 'runtime' | 'index'> & { evidence?: string };

/** Returns the step that failed, if one did. */
async function play(
  site: Site,
  { backend, steps }: Sequence,
  onStep: (played: Played) => unknown,
): Promise<Played | undefined> {
  const player = new Player(site, backend);
  const stages = [
    { step: 'create', work: () => player.create() },
    ...steps.map((step) => ({
      kind: step.kind,
      step: describeStep(step),
      work: () => takeStep(player, step),
    })),
    { step: 'wake and delete', work: () => player.wake().then(() => player.delete()) },
  ];
  let etcd: string | undefined;
  for (const [position, { work, ...stage }] of stages.entries()) {
    const began = Date.now();
    const failure = await work().then(() => undefined, messageOf);
    const plane: any = await player.subject.get().catch(messageOf);
    etcd = plane?.status?.versions?.etcd ?? etcd;
    const seconds = Math.round((Date.now() - began) / 100) / 10;
    const played = {
      kind: 'operation' as const,
      ...stage,
      position,
      etcd,
      seconds,
      followed: player.followed.splice(0),
    };
    if (failure !== undefined)
      return {
        ...played,
        failure,
        evidence: `${JSON.stringify(plane, null, 2)}\n${await site.operatorLog()}`,
      };
    if ('kind' in stage) await onStep(played);
  }
  return undefined;
}

/** Each sequence has a plane of its own. A failure costs the site, and the run goes on. */
export async function runSequences(run: SequenceRun): Promise<void> {
  const { seed, runtime, from, count, entry, signal, given, shrinks, onResult } = run;
  let site: Site | undefined;
  try {
    for (let index = from; index < from + count && !signal?.aborted; index++) {
      const report = async ({ evidence, ...played }: Played, shrunk?: Sequence): Promise<void> =>
        onResult({ seed, runtime, index, ...played, shrunk }, evidence);
      let first: Played | undefined;
      let replays = 0;
      const holds = async (sequence: Sequence): Promise<boolean> => {
        if (first && (replays++ >= shrinks || signal?.aborted)) return true;
        site ??= await openSite(runtime, { smallDisk: false, entry });
        const failed = await play(site, sequence, (played) => first ?? report(played));
        if (!failed) return true;
        if (!first) await report((first = failed));
        const spoiled = site;
        site = undefined;
        await spoiled.dispose();
        return false;
      };
      const { counterexample, errorInstance } = await fc.check(fc.asyncProperty(sequences(runtime), holds), {
        seed: createHash('sha256').update(`${seed} ${runtime} ${index}`).digest().readInt32BE(),
        examples: given ? [[given]] : [],
        numRuns: 1,
        unbiased: true,
      });
      // The site did not start.
      if (counterexample && !first) throw errorInstance;
      if (counterexample && first) await report(first, counterexample[0]);
    }
  } finally {
    await site?.dispose();
  }
}
