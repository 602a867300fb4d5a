import * as z from 'zod';
import type { Manifest } from '../../kube/objects.ts';
import type { OlderVersion } from '../schema/crd.ts';
import { STASH_ANNOTATION } from './names.ts';

type Fields = Record<string, unknown>;

/** What the older version has no place for. */
const stashFormat = z.object({
  formatVersion: z.literal(1),
  spec: z.record(z.string(), z.unknown()),
  /** What the stored object had under the same annotation. */
  displaced: z.string().optional(),
});

function stashIn({ metadata }: Manifest): z.output<typeof stashFormat> | undefined {
  try {
    return stashFormat.parse(JSON.parse(metadata.annotations?.[STASH_ANNOTATION] ?? ''));
  } catch {
    // It is then an annotation like any other.
    return undefined;
  }
}

function withStash(object: Manifest, text: string | undefined): Manifest {
  const { annotations: { [STASH_ANNOTATION]: _, ...others } = {}, ...metadata } = object.metadata;
  const annotations = { ...others, ...(text !== undefined && { [STASH_ANNOTATION]: text }) };
  return {
    ...object,
    metadata: { ...metadata, ...(Object.keys(annotations).length > 0 && { annotations }) },
  };
}

/** The fields that `names` has, under their new names. */
function picked<Value>(fields: Record<string, Value>, names: string[][]): Record<string, Value> {
  return Object.fromEntries(
    names.flatMap(([from = '', to = from]) => (fields[from] === undefined ? [] : [[to, fields[from]]])),
  );
}

/** v1alpha1 of a kind: some fields are spelt in lower case, and those that it lacks travel in an annotation. */
export function v1alpha1Of(
  spec: z.ZodObject,
  { lowerCase, only = Object.keys(spec.shape) }: { lowerCase: string[]; only?: string[] },
): OlderVersion {
  const down = only.map((name) => [name, lowerCase.includes(name) ? name.toLowerCase() : name]);
  const up = down.map((pair) => pair.toReversed());
  const lacking = Object.keys(spec.shape).flatMap((name) => (only.includes(name) ? [] : [[name]]));
  return {
    version: 'v1alpha1',
    spec: z.object(picked(spec.shape, down)),
    fromStored(object) {
      if (!object.spec) return object;
      const converted = { ...object, spec: picked(object.spec as Fields, down) };
      const stashed = picked(object.spec as Fields, lacking);
      if (Object.keys(stashed).length === 0 && !stashIn(object)) return converted;
      const displaced = object.metadata.annotations?.[STASH_ANNOTATION];
      return withStash(converted, JSON.stringify({ formatVersion: 1, spec: stashed, displaced }));
    },
    toStored(object) {
      if (!object.spec) return object;
      const stash = stashIn(object);
      const fields = { ...picked(stash?.spec ?? {}, lacking), ...picked(object.spec as Fields, up) };
      return { ...(stash ? withStash(object, stash.displaced) : object), spec: fields };
    },
  };
}
