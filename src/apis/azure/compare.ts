import type { ArmBody } from '../../azure/resource-manager.ts';

type Fields = Record<string, unknown>;
type Tags = Record<string, string>;

/** Azure answers `West US 2` to `westus2`, and changes the case of IDs and of most words. */
const folded = (text: string): string => text.toLowerCase().replaceAll(' ', '');

/** Whether Azure's value says what the wanted one does. It may add fields, reorder lists, and leave out what is off. */
export function agrees(observed: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (typeof wanted === 'string') return typeof observed === 'string' && folded(observed) === folded(wanted);
  if (Array.isArray(wanted)) {
    const items = observed ?? [];
    return (
      Array.isArray(items) &&
      items.length === wanted.length &&
      wanted.every((one) => items.some((item) => agrees(item, one))) &&
      items.every((item) => wanted.some((one) => agrees(item, one)))
    );
  }
  if (typeof wanted !== 'object' || wanted === null) return observed === wanted || (!wanted && !observed);
  const fields = (observed ?? {}) as Fields;
  return Object.entries(wanted).every(([name, value]) => agrees(fields[name], value));
}

/**
 * A PUT resets what it leaves out, so what others have set is sent back. Each dotted path that the request
 * leaves unset takes Azure's value, if the request has the object that holds it.
 */
export function keeping(request: ArmBody, observed: ArmBody | undefined, paths: string[]): ArmBody {
  const merged = structuredClone(request);
  for (const path of paths) {
    const names = path.split('.');
    const last = names.pop() ?? '';
    const [ours, theirs] = [merged, observed].map((root) =>
      names.reduce((fields, name) => fields?.[name] as Fields | undefined, root as Fields | undefined),
    );
    if (ours) ours[last] ??= theirs?.[last] ?? undefined;
  }
  return merged;
}

export function inProperties(...names: string[]): string[] {
  return names.map((name) => `properties.${name}`);
}

export function tagsOf(labels: Tags = {}): Tags {
  return Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [key.replace(/[<>%/?\\]/g, '.'), value]),
  );
}

/** Azure's tags with ours brought up to date. Those that a policy or a person added stay. */
export function mergedTags(observed: Tags | undefined, wanted: Tags, oursBefore: string[] = []): Tags {
  const ours = new Set([...Object.keys(wanted), ...oursBefore].map((key) => key.toLowerCase()));
  const others = Object.entries(observed ?? {}).filter(([key]) => !ours.has(key.toLowerCase()));
  return { ...Object.fromEntries(others), ...wanted };
}

export function hasTags(observed: Tags | undefined, wanted: Tags): boolean {
  const byKey = new Map(Object.entries(observed ?? {}).map(([key, value]) => [key.toLowerCase(), value]));
  return Object.entries(wanted).every(([key, value]) => byKey.get(key.toLowerCase()) === value);
}
