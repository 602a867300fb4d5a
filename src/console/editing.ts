import { Readable } from 'node:stream';
import { isRecord } from '../base/yaml-values.ts';
import { toYaml } from '../base/yaml.ts';
import { describeRef, refOf } from '../kube/objects.ts';
import { apply, dryRunApply } from '../use-cases/apply.ts';
import type { Call } from '../use-cases/call.ts';
import { type ReadManifest, readManifests } from '../use-cases/manifests/read-manifests.ts';
import { findResource, type Resource, Subject } from '../use-cases/subject.ts';
import type { Requests, Target } from './protocol.ts';

// Editing a resource's manifest in the page. A spec may hold a key, in a file or a variable, which stays on this side.

const HIDDEN = '(hidden by the console)';
const KEY = /PRIVATE KEY|AGE-SECRET-KEY-|client-key-data|\bsecret: /;

/** Calls `change` for each string, with what the other value has in the same place. */
function mapStrings(
  value: unknown,
  other: unknown,
  change: (text: string, there: unknown) => unknown,
): unknown {
  if (typeof value === 'string') return change(value, other);
  const at = (key: string | number): unknown =>
    typeof other === 'object' ? (other as Record<string, unknown> | null)?.[key] : undefined;
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, at(index), change));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, at(key), change)]))
    : value;
}

const withoutKeys = (text: string): string => (KEY.test(text) ? HIDDEN : text);

async function stored(call: Call, { label, namespace }: Target): Promise<Resource> {
  return (await findResource(call, Subject.parse(label, { namespace }))).resource;
}

export async function manifestOf(call: Call, target: Target): Promise<Requests['manifest'][1]> {
  const {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, generation = 0 },
    spec,
  } = await stored(call, target);
  const manifest = toYaml({
    apiVersion,
    kind,
    metadata: { name, namespace, labels },
    spec: mapStrings(spec, undefined, withoutKeys),
  });
  return { manifest, generation };
}

async function read(resource: Resource, text: string): Promise<ReadManifest[]> {
  const [first, ...more] = await readManifests(['-'], { stdin: Readable.from([Buffer.from(text)]) });
  const own = describeRef(refOf(resource));
  if (!first || more.length > 0 || describeRef(refOf(first.object)) !== own)
    throw new Error(`This editor takes one object, ${own}. Use planeyard apply for others.`);
  const spec = mapStrings(first.object.spec, resource.spec, (it, there) => {
    if (it !== HIDDEN) return it;
    if (typeof there === 'string' && KEY.test(there)) return there;
    throw new Error(`A value that says "${HIDDEN}" was moved. Put it back, or write the value out.`);
  });
  return [{ origin: 'the manifest', object: { ...first.object, spec } }];
}

export async function previewEdit(call: Call, target: Target, text: string): Promise<string[][]> {
  const previews = await dryRunApply(call, await read(await stored(call, target), text), {});
  return previews.flatMap(({ effects }) => effects).map((row) => row.map(withoutKeys));
}

export async function applyEdit(call: Call, target: Target, text: string, generation: number): Promise<void> {
  const resource = await stored(call, target);
  if (resource.metadata.generation !== generation)
    throw new Error(
      `${target.label} has been changed since you opened it, so nothing was applied. Open it again.`,
    );
  await apply(call, await read(resource, text), { wait: true });
}
