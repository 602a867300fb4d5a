import type { Notice } from './graph.ts';
import { firstProblem, type PartState } from './part-state.ts';

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
  lastUpdateTime?: string;
}

/** A condition before it is stamped with times and a generation. */
export type Verdict = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

/** The reasons of Ready, which differ by API. */
export interface ReadyReasons {
  ready: string;
  notReady(problem: PartState): string;
  /** Its clients tell that a change is rolled out by a later `lastTransitionTime`, even if Ready stayed True. */
  restampedForEachGeneration?: boolean;
}

export function findCondition(conditions: Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** Conditions are never set, only derived: each is True when every part that counts towards it is. */
export function verdictsOf(parts: PartState[], reasons: ReadyReasons): Verdict[] {
  const others = [...new Set(parts.flatMap(({ condition }) => condition ?? []))].map((type): Verdict => {
    const problem =
      firstProblem(parts, type) ?? parts.find((it) => it.condition === type && it.state !== 'Ready');
    return problem
      ? {
          type,
          status: 'False',
          reason: problem.reason ?? problem.state,
          message: `${problem.name}: ${problem.message}`,
        }
      : { type, status: 'True', reason: 'Available', message: 'Every part is ready.' };
  });
  return [...readyVerdicts(parts, reasons), ...others];
}

/** A condition that is True, other than these, is a warning. */
function isWarning({ type, status }: Pick<Condition, 'type' | 'status'>): boolean {
  return status === 'True' && !/Ready$|^Synced$|^Stalled$/.test(type);
}

function readyVerdicts(parts: PartState[], reasons: ReadyReasons): Verdict[] {
  const problem = firstProblem(parts);
  const synced: Verdict = { type: 'Synced', status: 'True', reason: 'ReconcileSuccess', message: '' };
  if (!problem) {
    const isWhole = parts.every(({ state, condition }) => state === 'Ready' || condition);
    const message = isWhole ? 'Every part is ready.' : 'Every part is ready, or starts when it is needed.';
    return [{ type: 'Ready', status: 'True', reason: reasons.ready, message }, synced];
  }
  const message = `${problem.name}: ${problem.message}`;
  const verdicts: Verdict[] = [
    { type: 'Ready', status: 'False', reason: reasons.notReady(problem), message },
    problem.state === 'Waiting'
      ? synced
      : { type: 'Synced', status: 'False', reason: 'ReconcileError', message },
  ];
  if (problem.state === 'Stalled') {
    verdicts.push({ type: 'Stalled', status: 'True', reason: problem.reason ?? 'Stalled', message });
  }
  return verdicts;
}

/** One condition for each type of notice. A part that was not reached cannot take its notice back. */
export function noticeVerdicts(notices: Notice[], previous: Condition[], everyPartRan: boolean): Verdict[] {
  const byType = new Map<string, Verdict>();
  for (const notice of notices.toSorted((a, b) => a.message.localeCompare(b.message))) {
    const earlier = byType.get(notice.type);
    const { type, status = 'True', reason, message } = notice;
    if (!earlier) byType.set(type, { type, status, reason, message });
    else if (!earlier.message.includes(message)) earlier.message += ` ${message}`;
  }
  const carried = everyPartRan
    ? []
    : previous.filter((condition) => isWarning(condition) && !byType.has(condition.type));
  return [...byType.values(), ...carried].sort((a, b) => a.type.localeCompare(b.type));
}

/** The transition time moves only with the status, and the update time only when something changed. */
export function stamp(
  verdicts: Verdict[],
  previous: Condition[],
  generation: number,
  now: Date,
): Condition[] {
  const time = inSeconds(now);
  return verdicts.map(({ type, status, reason, message }) => {
    const before = findCondition(previous, type);
    const sameStatus = before?.status === status;
    if (
      sameStatus &&
      before.reason === reason &&
      before.message === message &&
      before.observedGeneration === generation
    ) {
      return before;
    }
    const earliest = before?.lastTransitionTime ?? time;
    const lastTransitionTime = sameStatus || earliest > time ? earliest : time;
    return {
      type,
      status,
      reason,
      message,
      observedGeneration: generation,
      lastTransitionTime,
      lastUpdateTime: time,
    };
  });
}

/** Moves Ready's transition time past the one that it had for an earlier generation. Times are in whole seconds. */
export function restampReady(conditions: Condition[], previous: Condition[], now: Date): Condition[] {
  const before = findCondition(previous, 'Ready');
  return conditions.map((condition) => {
    if (condition.type !== 'Ready' || !before) return condition;
    if (before.observedGeneration === condition.observedGeneration) return condition;
    const time = new Date(Math.max(now.getTime(), Date.parse(before.lastTransitionTime) + 1000));
    return { ...condition, lastTransitionTime: inSeconds(time) };
  });
}

export function inSeconds(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}
