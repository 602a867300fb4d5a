/** Many CRDs say this, and the server never repeats it. Any other `false` that is missing may be drift. */
const LEFT_OUT: Record<string, unknown> = { preserveUnknownFields: false };

function isEmpty(value: unknown): boolean {
  if (typeof value === 'object' && value !== null)
    return Object.values(value).every((field) => field === undefined);
  return value === '' || value === null;
}

/**
 * Whether the stored value surely says what the wanted one does. The server may add fields and leave out empty
 * ones. An item that was added to a list counts as drift, since many lists, such as a role's rules, are owned whole.
 */
export function covers(stored: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (stored === undefined || stored === null) return isEmpty(wanted);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(stored) &&
      stored.length === wanted.length &&
      wanted.every((item, i) => covers(stored[i], item))
    );
  }
  if (typeof wanted !== 'object' || wanted === null) return stored === wanted;
  if (typeof stored !== 'object') return false;
  const fields = stored as Record<string, unknown>;
  return Object.entries(wanted).every(([key, field]) =>
    covers(key in fields ? fields[key] : LEFT_OUT[key], field),
  );
}
