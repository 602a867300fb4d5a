import { gunzipSync, gzipSync } from 'node:zlib';
import { sameJson } from '../../base/digest.ts';
import { isRecord } from '../../base/yaml-values.ts';
import type { Condition } from '../../engine/conditions.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { CONTROL_PLANE } from './names.ts';

// KubeStellar refuses a ControlPlane that has any field beyond KubeFlex's. So such a plane is stored with its other
// fields in two annotations, the stashes. `HostClient` reads and writes it whole, and nothing above that can tell.

type Fields = Record<string, unknown>;

export interface AnyPlane extends KubeObject {
  spec?: Fields;
  status?: Fields & { observedGeneration?: number; conditions?: Condition[] };
}

const TYPE_LABEL = 'kflex.kubestellar.io/cptype';
const FORM_ANNOTATION = 'planeyard.dev/status';
export const STATUS_STASH = 'planeyard.dev/status-stash';
export const SPEC_STASH = 'planeyard.dev/spec-stash';
const FORMAT_VERSION = 1;
const OUR_MANAGERS = ['planeyard', 'planeyard-cli'];

// An object's annotations may hold 256 KiB in all.
const MOST_PLAIN_CHARACTERS = 32 * 1024;
const MOST_UNPACKED_BYTES = 16 * 2 ** 20;

const KUBEFLEX_SPEC = [
  'type',
  'backend',
  'bootstrapSecretRef',
  'tokenExpirationSeconds',
  'postCreateHook',
  'postCreateHookVars',
  'postCreateHooks',
  'globalVars',
  'waitForPostCreateHooks',
];
const KUBEFLEX_STATUS = [
  'conditions',
  'observedGeneration',
  'secretRef',
  'postCreateHooks',
  'postCreateHookCompleted',
];

interface Stash {
  fields: Fields;
  /**
   * An annotation does not raise the generation, so the spec's stash counts its own changes, and the whole plane's
   * generation is the sum. The status's stash has the count that the status describes.
   */
  revision: number;
  /** Of the plane whose status this is. A copy of the object has no status. */
  uid?: string;
}

const EMPTY: Stash = { fields: {}, revision: 0 };

function encode({ fields, ...rest }: Stash): string {
  const plain = JSON.stringify(fields);
  const content =
    plain.length > MOST_PLAIN_CHARACTERS ? { gzip: gzipSync(plain).toString('base64') } : { fields };
  return JSON.stringify({ formatVersion: FORMAT_VERSION, ...rest, ...content });
}

/** Undefined for one that is absent, damaged or of a later format. */
function decode(text = ''): Stash | undefined {
  try {
    const { formatVersion, revision, uid, gzip, fields: plain } = JSON.parse(text) as Fields;
    const unpack = (packed: string): unknown =>
      JSON.parse(
        gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MOST_UNPACKED_BYTES }).toString(),
      );
    const fields = typeof gzip === 'string' ? unpack(gzip) : plain;
    if (formatVersion !== FORMAT_VERSION || typeof revision !== 'number' || !isRecord(fields))
      return undefined;
    return { fields, revision, uid: typeof uid === 'string' ? uid : undefined };
  } catch {
    return undefined;
  }
}

function where(fields: Fields = {}, test: (name: string) => boolean): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => test(name)));
}

/** As a merge patch does, but a null stays, so that the result is a patch too. */
function merged(base: Fields, over: Fields): Fields {
  const entries = Object.entries(over).flatMap(([name, value]) => {
    const under = base[name];
    return value === undefined
      ? []
      : [[name, isRecord(value) && isRecord(under) ? merged(under, value) : value]];
  });
  return { ...base, ...(Object.fromEntries(entries) as Fields) };
}

export function isPlane(object: Partial<KubeObject> | undefined): boolean {
  return object?.kind === CONTROL_PLANE.kind && object.apiVersion === CONTROL_PLANE.apiVersion;
}

export function wantsKubeflexForm({ metadata: { labels, annotations } }: KubeObject): boolean {
  return labels?.[TYPE_LABEL] !== undefined || annotations?.[FORM_ANNOTATION] === 'kubeflex';
}

/** What a whole plane remembers of how it is stored. A symbol goes with a spread, and stays out of JSON. */
const STORED = Symbol('stored');

interface Stored extends Pick<AnyPlane, 'spec' | 'status'> {
  statusStash?: string;
  /** The fields of the spec that somebody applied, or that another tool wrote. They are never moved. */
  usersFields: string[];
}

function storedOf(plane: KubeObject): Stored | undefined {
  return (plane as { [STORED]?: Stored })[STORED];
}

function usersFieldsOf({ metadata, spec = {} }: AnyPlane): string[] {
  const entries = (metadata.managedFields ?? []) as {
    manager?: string;
    operation?: string;
    fieldsV1?: { 'f:spec'?: Fields };
  }[];
  return Object.keys(spec).filter((name) => {
    const owners = entries.filter(({ fieldsV1 }) => fieldsV1?.['f:spec']?.[`f:${name}`]);
    const others = owners.filter(
      (it) => it.operation !== 'Update' || !OUR_MANAGERS.includes(it.manager ?? ''),
    );
    return owners.length === 0 || others.length > 0;
  });
}

const hasOurFields = (status: AnyPlane['status']): boolean =>
  Object.keys(status ?? {}).some((name) => !KUBEFLEX_STATUS.includes(name));

/** It counts only beside a status in KubeFlex's form, so one write switches between the forms, or wipes both. */
function statusStashOf({ metadata }: KubeObject, { status, statusStash }: Stored): Stash | undefined {
  const stash = status?.conditions && !hasOurFields(status) ? decode(statusStash) : undefined;
  return stash?.uid === metadata.uid ? stash : undefined;
}

/** Undefined if the plane has one that cannot be read. */
export function specStashOf({ metadata }: KubeObject): Stash | undefined {
  const text = metadata.annotations?.[SPEC_STASH];
  return text === undefined ? EMPTY : decode(text);
}

/** A ControlPlane as it would be stored if it had no stashes. Any other object is returned as it is. */
export function wholePlane<T extends KubeObject>(object: T): T {
  if (!isPlane(object) || storedOf(object)) return object;
  const { metadata, spec, status } = object as AnyPlane;
  // Without it, a change of status is no change of the annotations, and so wakes no reconcile.
  const { [STATUS_STASH]: statusStash, ...annotations } = metadata.annotations ?? {};
  if (!wantsKubeflexForm(object) && statusStash === undefined && !(SPEC_STASH in annotations)) return object;

  const stored: Stored = { spec, status, statusStash, usersFields: usersFieldsOf(object) };
  const { fields, revision } = specStashOf(object) ?? EMPTY;
  const stash = statusStashOf(object, stored);
  const observedGeneration = (status?.observedGeneration ?? 0) + (stash?.revision ?? 0);
  const conditions = status?.conditions?.map((condition) => ({ ...condition, observedGeneration }));
  return {
    ...object,
    [STORED]: stored,
    metadata: {
      ...metadata,
      generation: (metadata.generation ?? 0) + revision,
      annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
    },
    spec: merged(fields, spec ?? {}),
    status: stash ? { ...stash.fields, ...status, observedGeneration, conditions } : status,
  };
}

export type StatusWrite = { status: AnyPlane['status'] } | { stash: string | null };

/**
 * The writes that store a whole plane's status, in an order that may be cut short anywhere. The conditions go after
 * the fields that they vouch for, and before the revision that makes them count as current.
 */
export function statusWrites(plane: AnyPlane): StatusWrite[] {
  const { metadata, status } = plane;
  const stored = storedOf(plane);
  if (!stored) return [{ status }];
  const unless = (isThere: boolean, write: StatusWrite): StatusWrite[] => (isThere ? [] : [write]);
  // A status with nothing of ours is KubeFlex's own.
  if (!wantsKubeflexForm(plane) || !hasOurFields(status)) {
    return [
      ...unless(sameJson(status, stored.status), { status }),
      ...unless(stored.statusStash === undefined, { stash: null }),
    ];
  }
  const observed = status?.observedGeneration ?? 0;
  const before = statusStashOf(plane, stored);
  const isSameGeneration = before && observed === (stored.status?.observedGeneration ?? 0) + before.revision;
  const revision = Math.min((isSameGeneration ? before : specStashOf(plane))?.revision ?? 0, observed);
  const shown = {
    ...where(status, (name) => KUBEFLEX_STATUS.includes(name)),
    observedGeneration: observed - revision,
    conditions: (status?.conditions ?? []).map(({ observedGeneration: _, ...condition }) => condition),
  };
  const last = {
    uid: metadata.uid,
    revision,
    fields: where(status, (name) => !KUBEFLEX_STATUS.includes(name)),
  };
  const first = { ...last, revision: before?.revision ?? revision };
  return [
    ...unless(sameJson(first, decode(stored.statusStash)), { stash: encode(first) }),
    ...unless(sameJson(shown, stored.status), { status: shown }),
    ...unless(first.revision === revision, { stash: encode(last) }),
  ];
}

/** True once a plane has got or lost the label, until its status is written again. */
export function isStatusMisplaced(plane: AnyPlane): boolean {
  return storedOf(plane) !== undefined && statusWrites(plane).length > 0;
}

/** Whether a field of the spec belongs in the stash: it is ours, and only our commands have written it. */
function isStashed(plane: AnyPlane, name: string): boolean {
  const stored = storedOf(plane);
  // An operator that shows its whole status may be too old to read a stash.
  if (!stored || !wantsKubeflexForm(plane) || hasOurFields(stored.status)) return false;
  return !KUBEFLEX_SPEC.includes(name) && !stored.usersFields.includes(name);
}

/** What to apply again. With the stashed fields, an apply would move them into the spec for good. */
export function unstashedSpec(object: AnyPlane): Fields | undefined {
  return storedOf(object)?.spec ?? object.spec;
}

/** The fields that the stored spec has beyond KubeFlex's. */
export function extraSpecFields(plane: AnyPlane): string[] {
  return Object.keys(storedOf(plane)?.spec ?? {}).filter((name) => !KUBEFLEX_SPEC.includes(name));
}

/** True until the next patch of the spec moves its fields to where they belong. */
export function isSpecMisplaced(plane: AnyPlane): boolean {
  const stash = specStashOf(plane);
  if (!stash || !storedOf(plane)) return false;
  return (
    (stash !== EMPTY && !wantsKubeflexForm(plane)) ||
    Object.keys(stash.fields).some((name) => !isStashed(plane, name)) ||
    extraSpecFields(plane).some((name) => isStashed(plane, name))
  );
}

export interface SpecWrite {
  spec: Fields;
  stash: string | null;
}

/**
 * Stores a merge patch of a whole plane's spec. `admit` has the API server check a write that stashes nothing, and
 * returns the spec that it would store. Undefined if the patch can go as it is.
 */
export async function specWrite(
  plane: AnyPlane,
  patch: Fields,
  admit: (write: SpecWrite) => Promise<Fields | undefined>,
): Promise<SpecWrite | undefined> {
  if (!storedOf(plane)) return undefined;
  const before = specStashOf(plane);
  if (!before) throw new Error(UNREADABLE_SPEC_STASH);
  const stashed = where(plane.spec, (name) => name in before.fields);
  const plain = { spec: merged(stashed, patch), stash: null };
  if (!wantsKubeflexForm(plane)) return plain;
  const fields = where(await admit(plain), (name) => isStashed(plane, name));
  const revision = before.revision + (sameJson(fields, before.fields) ? 0 : 1);
  const removed = Object.fromEntries(Object.keys(fields).map((name) => [name, null]));
  return { spec: { ...plain.spec, ...removed }, stash: revision === 0 ? null : encode({ revision, fields }) };
}

export const UNREADABLE_SPEC_STASH = `the annotation ${SPEC_STASH} is damaged, or is from a later planeyard. Upgrade planeyard, or move its fields to the spec and remove it.`;
