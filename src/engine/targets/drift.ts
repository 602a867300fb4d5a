function isEmpty(value: unknown): boolean {
  if (typeof value === 'object' && value !== null)
    return Object.values(value).every((field) => field === undefined);
  return !value;
}

/**
 * Whether the stored value says all that the wanted one does. The server may add fields and leave out empty
 * ones, and others may add items to a list.
 */
export function covers(stored: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (stored === undefined || stored === null) return isEmpty(wanted);
  if (Array.isArray(wanted)) {
    if (!Array.isArray(stored)) return false;
    // Lists of plain values, such as a command line, are owned whole.
    if (wanted.some((item) => typeof item !== 'object')) {
      return stored.length === wanted.length && wanted.every((item, i) => covers(stored[i], item));
    }
    return wanted.every((item) => stored.some((candidate) => covers(candidate, item)));
  }
  if (typeof wanted !== 'object' || wanted === null) return stored === wanted;
  if (typeof stored !== 'object') return false;
  return Object.entries(wanted).every(([key, field]) =>
    covers((stored as Record<string, unknown>)[key], field),
  );
}
