import { messageOf } from '../../src/base/errors.ts';
import { type Course, Life } from './life.ts';
import { type Fault, faultAt, OPERATIONS, type Runtime } from './plan.ts';
import { podSite } from './pods.ts';
import { processSite } from './processes.ts';
import type { Site, SiteOptions } from './site.ts';

export interface Result extends Fault, Course {
  seconds: number;
  failure?: string;
}

export interface Run {
  seed: string;
  runtime: Runtime;
  from: number;
  count: number;
  entry?: string;
  /** Ends the run after the fault that is under way. */
  signal?: AbortSignal;
  /** A failure comes with the plane as it then was, and the operator's log. */
  onResult: (result: Result, evidence?: string) => void | Promise<void>;
}

const MOST_MISSES = 3;

export function openSite(runtime: Runtime, options: SiteOptions): Promise<Site> {
  return (runtime === 'pods' ? podSite : processSite)(options);
}

/** A fault that came too late is tried again in a new life. A failure costs the site, and the run goes on. */
export async function runFaults({ seed, runtime, from, count, entry, signal, onResult }: Run): Promise<void> {
  const waiting = Array.from({ length: count }, (_, offset) => ({ index: from + offset, misses: 0 }));
  const smallDisk = waiting.some(({ index }) => faultAt(seed, runtime, index).kind === 'fill-disk');
  const lifeOf = (index: number): number => Math.floor(index / OPERATIONS.length);
  let site: Site | undefined;
  try {
    while (waiting[0] && !signal?.aborted) {
      site ??= await openSite(runtime, { smallDisk, entry });
      const first = waiting[0].index;
      const entries = waiting.filter(({ index }) => lifeOf(index) === lifeOf(first));
      const faults = entries.map(({ index, misses }) => faultAt(seed, runtime, index, misses));
      const failed = await live(site, faults, signal, async (result, evidence) => {
        await onResult(result, evidence);
        const tried = entries.find(({ index }) => index === result.index);
        if (tried && (result.landed || result.failure || ++tried.misses === MOST_MISSES))
          waiting.splice(waiting.indexOf(tried), 1);
      });
      if (!failed) continue;
      const spoiled = site;
      site = undefined;
      await spoiled.dispose();
    }
  } finally {
    await site?.dispose();
  }
}

/** The operations before the faults run without one, and the plane is always deleted. Returns whether one failed. */
async function live(
  site: Site,
  faults: Fault[],
  signal: Run['signal'],
  report: Run['onResult'],
): Promise<boolean> {
  const life = new Life(site, faults[0]?.backend ?? 'dedicated');
  let done = 0;
  for (const fault of faults) {
    if (signal?.aborted) break;
    const course: Course = { landed: false };
    const began = Date.now();
    const result = (): Result => ({
      ...fault,
      ...course,
      seconds: Math.round((Date.now() - began) / 100) / 10,
    });
    const position = OPERATIONS.indexOf(fault.operation);
    try {
      for (; done < position; done++) await life.step(OPERATIONS[done] ?? 'create');
      await life.step(fault.operation, fault, course);
      done++;
      // What a fault leaks may show only when the plane goes.
      if (fault === faults.at(-1) && fault.operation !== 'delete') await life.step('delete');
    } catch (error) {
      const plane = await life.subject.get().catch(messageOf);
      const evidence = `${JSON.stringify(plane, null, 2)}\n${await site.operatorLog()}`;
      await life.stopWriting();
      await report({ ...result(), failure: messageOf(error) }, evidence);
      return true;
    }
    await report(result());
  }
  await life.stopWriting();
  return false;
}
