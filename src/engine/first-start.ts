import type { PartState } from './part-state.ts';

/** `status.firstStart`: how long each part of a new resource took, for a waterfall. It stands still once the resource has been Ready. */
export interface FirstStart {
  began: string;
  /** By part, the milliseconds from `began` until it was ready. */
  readyAfter?: Record<string, number>;
  done?: boolean;
}

/** `readyAt` has the parts that this reconcile found ready. */
export function advanced(
  start: FirstStart,
  readyAt: Map<string, number>,
  parts: PartState[],
  isReady: boolean,
): FirstStart {
  if (start.done) return start;
  const began = Date.parse(start.began);
  const readyAfter = { ...start.readyAfter };
  for (const { name } of parts) {
    const time = readyAt.get(name);
    if (time !== undefined) readyAfter[name] ??= Math.max(0, time - began);
  }
  return { ...start, readyAfter, ...(isReady && { done: true }) };
}
