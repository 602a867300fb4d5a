import { sameJson } from './digest.ts';
import { isRecord } from './yaml-values.ts';

/** Two values as one, field by field. Where both have something else than a map, the second wins, and `onConflict` hears if they differ. */
export function overlaid<T>(
  base: T | undefined,
  over: T | undefined,
  onConflict?: (path: string[]) => void,
  path: string[] = [],
): T {
  if (isRecord(base) && isRecord(over)) {
    const entries = Object.keys({ ...base, ...over }).map((key) => [
      key,
      overlaid(base[key], over[key], onConflict, [...path, key]),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T;
  }
  if (base !== undefined && over !== undefined && !sameJson(base, over)) onConflict?.(path);
  return (over ?? base) as T;
}
