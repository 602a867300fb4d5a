import { Readable } from 'node:stream';
import { type AnyPlane, unstashedSpec } from '../apis/control-plane/kubeflex-form.ts';
import { sameJson } from '../base/digest.ts';
import { isRecord } from '../base/yaml-values.ts';
import { toYaml } from '../base/yaml.ts';
import { describeRef, type Manifest, type ObjectMeta, refOf } from '../kube/objects.ts';
import { apply, dryRunApply } from '../use-cases/apply.ts';
import type { Call } from '../use-cases/call.ts';
import { CLI_FIELD_MANAGER } from '../use-cases/host.ts';
import { type ReadManifest, readManifests } from '../use-cases/manifests/read-manifests.ts';
import { findResource, type Resource, Subject } from '../use-cases/subject.ts';
import type { Requests, Target } from './protocol.ts';

// Editing a resource's manifest in the page. A spec may hold a key, in a file or a variable, which stays on this side.

const HIDDEN = '(hidden by the console)';
/** The last is how PEM begins in base64. */
const KEY = /PRIVATE KEY|AGE-SECRET-KEY-|client-key-data|\bsecret(: |\\*":)|LS0tLS1CRUdJTi/;

interface FieldsEntry {
  manager?: string;
  operation?: string;
  fieldsV1?: { 'f:metadata'?: Record<string, Record<string, unknown> | undefined> };
}

/** Calls `change` for each string, with what the other value has in the same place. */
function mapStrings(
  value: unknown,
  other: unknown,
  change: (text: string, there: unknown) => unknown,
): unknown {
  if (typeof value === 'string') return change(value, other);
  if (Array.isArray(value)) {
    const others: unknown[] = Array.isArray(other) ? other : [];
    // By its name, or a variable would get the key of the one that was removed above it.
    const twinOf = (item: unknown, index: number): unknown =>
      isRecord(item) && 'name' in item
        ? others.find((it) => isRecord(it) && it.name === item.name)
        : others[index];
    return value.map((item, index) => mapStrings(item, twinOf(item, index), change));
  }
  const at = (key: string): unknown => (isRecord(other) ? other[key] : undefined);
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, at(key), change)]))
    : value;
}

const withoutKeys = (text: string): string => (KEY.test(text) ? HIDDEN : text);

const specOf = (resource: Resource): unknown => unstashedSpec(resource as AnyPlane);

async function stored(call: Call, { label, namespace }: Target): Promise<Resource> {
  return (await findResource(call, Subject.parse(label, { namespace }))).resource;
}

/** What an earlier `create` or `apply` has set, and the next apply would remove if its manifest left it out. */
function appliedMetadata(metadata: ObjectMeta): Partial<ObjectMeta> {
  const applied = (metadata.managedFields as FieldsEntry[] | undefined)?.find(
    ({ manager, operation }) => manager === CLI_FIELD_MANAGER && operation === 'Apply',
  )?.fieldsV1?.['f:metadata'];
  const ours = <T>(field: string, items: T[] | undefined, keyOf: (item: T) => string): T[] | undefined =>
    applied?.[`f:${field}`] && items?.filter((item) => applied[`f:${field}`]?.[keyOf(item)]);
  const annotations = ours('annotations', Object.entries(metadata.annotations ?? {}), ([key]) => `f:${key}`);
  return {
    annotations: annotations && Object.fromEntries(annotations),
    finalizers: ours('finalizers', metadata.finalizers, (name) => `v:${JSON.stringify(name)}`),
    ownerReferences: ours(
      'ownerReferences',
      metadata.ownerReferences,
      ({ uid }) => `k:${JSON.stringify({ uid })}`,
    ),
  };
}

/** The text that the editor begins with. */
export function editableText(resource: Resource): string {
  const { apiVersion, kind, metadata } = resource;
  const { name, namespace, labels } = metadata;
  const shown = {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, ...appliedMetadata(metadata) },
    spec: specOf(resource),
  };
  return toYaml(mapStrings(shown, undefined, withoutKeys));
}

export async function manifestOf(call: Call, target: Target): Promise<Requests['manifest'][1]> {
  const resource = await stored(call, target);
  return { manifest: editableText(resource), generation: resource.metadata.generation ?? 0 };
}

/** The edited text, with the hidden values put back. */
export async function readEdit(resource: Resource, text: string): Promise<ReadManifest> {
  const [first, ...more] = await readManifests(['-'], { stdin: Readable.from([Buffer.from(text)]) });
  const own = describeRef(refOf(resource));
  if (!first || more.length > 0 || describeRef(refOf(first.object)) !== own)
    throw new Error(`This editor takes one object, ${own}. Use planeyard apply for others.`);
  const object = mapStrings(first.object, resource, (it, there) => {
    if (it !== HIDDEN) return it;
    if (typeof there === 'string' && KEY.test(there)) return there;
    throw new Error(`A value that says "${HIDDEN}" was moved. Put it back, or write the value out.`);
  }) as Manifest;
  return { origin: 'the manifest', object };
}

/** The paths of the values that are gone, and of the lists that have lost an item. */
export function removedFields(before: unknown, after: unknown, path = 'spec'): string[] {
  if (sameJson(before, after)) return [];
  if (isRecord(before))
    return Object.entries(before).flatMap(([key, value]) =>
      removedFields(value, isRecord(after) ? after[key] : undefined, `${path}.${key}`),
    );
  const isShorter = Array.isArray(before) && Array.isArray(after) && after.length < before.length;
  return after === undefined || isShorter ? [path] : [];
}

/** Server-side apply removes only the fields that no other client has set. */
const whyKept = (path: string): string =>
  `${path}, since it is a default or was not set by planeyard apply. Give it another value, or remove it with kubectl edit.`;

export async function previewEdit(call: Call, target: Target, text: string): Promise<string[][]> {
  const resource = await stored(call, target);
  const edit = await readEdit(resource, text);
  const rows = (await dryRunApply(call, [edit], {})).flatMap(({ effects }) => effects);
  const kept = removedFields(specOf(resource), edit.object.spec).filter(
    (path) => !rows.some(([verb, what]) => verb === 'sets' && what?.startsWith(`${path}: `)),
  );
  return [...kept.map((path) => ['keeps', whyKept(path)]), ...rows].map((row) => row.map(withoutKeys));
}

/** Returns how it ended, as a sentence. */
export async function applyEdit(
  call: Call,
  target: Target,
  text: string,
  generation: number,
): Promise<string> {
  const resource = await stored(call, target);
  if (resource.metadata.generation !== generation)
    throw new Error(
      `${target.label} has been changed since you opened it, so nothing was applied. Open it again.`,
    );
  const edit = await readEdit(resource, text);
  const [settled = await stored(call, target)] = await apply(call, [edit], { wait: true });
  const stillThere = removedFields(settled.spec, edit.object.spec);
  const kept = removedFields(specOf(resource), edit.object.spec).filter((path) => stillThere.includes(path));
  return kept.length > 0
    ? `The manifest is applied, but ${target.label} keeps ${kept.join(', ')}.`
    : `${target.label} is as its manifest says.`;
}
