import * as z from 'zod';
import { sameJson } from '../../base/digest.ts';
import { asJson } from '../../engine/facts.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { Link } from './link.ts';

// A member's labels, taints, region and zones in its hub. The hub and its users set others, and a list of taints
// has one owner under server-side apply, so an annotation says which are ours.

const OURS = 'planeyard.dev/from-spec-1';
const oursFormat = asJson(
  z.object({ labels: z.array(z.string()), taints: z.array(z.string()), fields: z.array(z.string()) }),
);

interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Marked extends KubeObject {
  spec?: { taints?: Taint[]; region?: string; zones?: string[] };
}

export type Marks = Pick<Link['spec'], 'labels' | 'taints' | 'region' | 'zones'>;

const nameOf = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** A merge patch that fails if the object has changed since. Undefined if it has these marks, and no earlier ones of ours. */
export function marksPatch(
  { metadata, spec = {} }: Marked,
  { labels = {}, taints = [], region, zones }: Marks,
): object | undefined {
  const before = oursFormat.safeDecode(metadata.annotations?.[OURS] ?? '').data;
  const fields = Object.entries({ region, zones }).filter(([, value]) => value?.length);
  const now = {
    labels: Object.keys(labels).sort(),
    taints: taints.map(nameOf),
    fields: fields.map(([name]) => name),
  };
  const changes = (
    stored: Record<string, unknown>,
    earlier: string[] = [],
    wanted: [string, unknown][],
  ): [string, unknown][] => [
    ...earlier
      .filter((name) => Object.hasOwn(stored, name) && !wanted.some(([it]) => it === name))
      .map((name): [string, null] => [name, null]),
    ...wanted.filter(([name, value]) => !sameJson(stored[name], value)),
  ];

  const { taints: stored = [] } = spec;
  const isWanted = (taint: Taint): boolean =>
    taints.some((it) => nameOf(it) === nameOf(taint) && (it.value ?? '') === (taint.value ?? ''));
  const kept = stored.filter(
    (it) => isWanted(it) || ![...(before?.taints ?? []), ...now.taints].includes(nameOf(it)),
  );
  const added = taints.filter((taint) => !kept.some((it) => nameOf(it) === nameOf(taint)));
  const note = Object.values(now).flat().length > 0 ? oursFormat.encode(now) : undefined;

  const labelChanges = changes(metadata.labels ?? {}, before?.labels, Object.entries(labels));
  const specChanges = changes(spec, before?.fields, fields);
  if (kept.length < stored.length || added.length > 0) specChanges.push(['taints', [...kept, ...added]]);
  if (labelChanges.length + specChanges.length === 0 && note === metadata.annotations?.[OURS])
    return undefined;
  return {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      labels: Object.fromEntries(labelChanges),
      annotations: { [OURS]: note ?? null },
    },
    spec: Object.fromEntries(specChanges),
  };
}

export async function keepMarks(
  { hub, spec, leavesMarks }: Link,
  record: Marked,
  marks: Marks = spec,
): Promise<void> {
  const patch = !leavesMarks && marksPatch(record, marks);
  if (patch)
    await hub.client.patch(
      { apiVersion: record.apiVersion, kind: record.kind, name: record.metadata.name },
      patch,
    );
}
