import { groupOf } from '../../apis/catalog.ts';
import type { Header } from '../../backup/header.ts';
import type { VerifiedBackup } from '../../backup/source.ts';
import { sizeOf } from './options.ts';
import { hooksIn, notableFields, type Spec } from './spec.ts';

/** A backup may come from anybody, so its text must not steer the terminal. */
const printable = (line: string): string => line.replace(/[\p{Cc}\p{Cf}]/gu, '?');

/** What the backup is, and all that its spec would run. Throws if this planeyard cannot read the spec. */
export async function summaryOf({ header, count, bytes }: VerifiedBackup, spec: Spec): Promise<string> {
  const { plane, takenAt, revision, versions } = header;
  const list = (title: string, items: string[]): string[] =>
    items.length === 0 ? [`${title}: none`] : [`${title}:`, ...items.map((item) => `  ${item}`)];
  const written = Object.entries(versions).map((pair) => pair.join(' '));
  return [
    `Backup of ${plane.kind} ${plane.name}, type ${plane.type}, taken at ${takenAt}`,
    `${count} keys, ${sizeOf(bytes)}, at revision ${revision}, written by ${written.join(' and ')}`,
    ...list('Images, if it runs as pods', await imagesOf(header, spec)),
    ...list('Arguments and other settings', notableFields(spec)),
    ...list('Hooks', hooksIn(spec)),
  ]
    .map(printable)
    .join('\n');
}

async function imagesOf(
  { plane: { apiVersion, kind, name }, versions }: Header,
  given: Spec,
): Promise<string[]> {
  const api = await groupOf({ apiVersion, kind })?.load();
  const definition = api?.definitions.find((known) => known.kind === kind);
  if (!api || !definition)
    throw new Error(printable(`The backup is of a ${kind}, which this planeyard does not know.`));
  const { data, error } = definition.spec.safeParse(given);
  if (error) {
    const problems = error.issues.map(({ path, message }) => `${['spec', ...path].join('.')}: ${message}`);
    throw new Error(printable(`The backup's spec cannot be used: ${problems.join('; ')}`));
  }
  const spec = data as { karmada?: object; components?: Record<string, object> };
  // A spec that names no version runs the one that wrote the data.
  const karmada = versions.karmada && { version: versions.karmada, ...spec.karmada };
  const pinned =
    'type' in spec ? { version: versions.kubernetes, ...spec, ...(karmada && { karmada }) } : spec;
  return [...new Set(api.images({ apiVersion, kind, metadata: { name }, spec: pinned }))];
}
