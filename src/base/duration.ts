const UNITS_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TERM = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

/** Reads `90s`, `5m` or `1h30m` as kubectl does, and also `2d` and a bare number of seconds. */
export function parseDuration(text: string): number {
  const trimmed = text.trim();
  const withUnit = /^\d+(\.\d+)?$/.test(trimmed) ? `${trimmed}s` : trimmed;
  if (withUnit === '' || withUnit.replace(TERM, '') !== '') {
    throw new Error(`"${text}" is not a duration. Write it like 90s, 5m or 1h30m.`);
  }
  return [...withUnit.matchAll(TERM)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS_MS[unit] ?? 0),
    0,
  );
}

/** In its largest unit that gives at least 2, as in kubectl's AGE column. */
export function formatAge(milliseconds: number): string {
  const [unit, size] = Object.entries(UNITS_MS).findLast(
    ([name, ms]) => name !== 'ms' && milliseconds >= 2 * ms,
  ) ?? ['s', 1000];
  return `${Math.max(0, Math.floor(milliseconds / size))}${unit}`;
}
