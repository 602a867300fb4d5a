import { CONTROL_PLANE } from '../../apis/control-plane/names.ts';
import { type Header, without } from '../../backup/header.ts';
import { wantedVersion } from '../../plane/kubernetes/versions.ts';
import { versionFieldsOf } from '../kinds.ts';

export type Spec = Record<string, unknown>;

const isObject = (value: unknown): value is Spec => typeof value === 'object' && value !== null;
const at = (value: unknown, path: string): unknown =>
  path.split('.').reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);

function setAt(spec: Spec, path: string, value: unknown): void {
  const keys = path.split('.');
  const last = keys.pop() ?? '';
  const parent = keys.reduce((inner, key) => (inner[key] ??= {}) as Spec, spec);
  parent[last] = value;
}

/** The fields of a spec that name other versions than those that wrote the data, by path, with what they should say. */
function staleVersions(kind: string, spec: Spec, versions: Header['versions']): [string, string][] {
  return versionFieldsOf(kind, spec).flatMap(({ path, product, prefix }) => {
    const [asked, version] = [at(spec, path), versions[product]];
    if (!version || typeof asked !== 'string' || !/^v?\d+\.\d+(\.\d+)?$/.test(asked)) return [];
    return wantedVersion(asked, version) === version ? [] : [[path, prefix + version]];
  });
}

/** A merge patch. Without it, a plane that is restored from before an upgrade would be upgraded again at once. */
export function versionPatch(kind: string, spec: Spec, versions: Header['versions']): Spec | undefined {
  const patch = {};
  const fields = staleVersions(kind, spec, versions);
  for (const [path, version] of fields) setAt(patch, path, version);
  return fields.length > 0 ? patch : undefined;
}

export interface NewPlane {
  kind: string;
  /** The original may still be there, with its addresses and folders. */
  besideOriginal: boolean;
  isClone?: boolean;
  backend?: string;
}

/** The original's spec without what cannot be shared or carried over, and the paths of what was left out. */
export function specOfNewPlane(
  original: Spec,
  versions: Header['versions'],
  { kind, besideOriginal, isClone, backend }: NewPlane,
): { spec: Spec; leftOut: string[] } {
  const spec = structuredClone(
    without(original, ['requests', 'restore', 'restart', 'sleep', 'suspend', 'pool', 'ttl']),
  );
  for (const [path, version] of staleVersions(kind, spec, versions)) setAt(spec, path, version);
  if (backend && kind !== CONTROL_PLANE.kind) throw new Error(`--backend does not apply to a ${kind}.`);
  if (backend) spec.backend = backend;
  if (at(spec, 'backup.generation') !== undefined) setAt(spec, 'backup.generation', undefined);
  const hasOwnAddress = at(spec, 'exposure.hostname') ?? at(spec, 'exposure.nodePort');
  const unwanted = {
    'customCertificate.apiServerCACert': true,
    hostCluster: at(spec, 'hostCluster.secretRef.name'),
    exposure: besideOriginal && hasOwnAddress,
    'components.etcd.local.volumeData':
      besideOriginal && at(spec, 'components.etcd.local.volumeData.hostPath'),
    backup: isClone,
    pool: true,
    ttl: true,
    dataStore: backend === 'dedicated',
    'components.etcd': backend === 'shared',
  };
  const leftOut = Object.entries(unwanted).flatMap(([path, drop]) =>
    drop && at(spec, path) !== undefined ? [path] : [],
  );
  for (const path of leftOut) setAt(spec, path, undefined);
  return { spec, leftOut: leftOut.map((path) => `spec.${path}`) };
}

/** Fields that choose what runs, or where its data goes. The images are listed apart. */
const NOTABLE =
  /^(extraArgs|omitArgs|files|env|featureGates|sidecars|sidecarContainers|extraVolumes|extraVolumeMounts|hostPath|crdTarball|backup|postCreateHooks?|postCreateHookVars|globalVars)$/;

/** A line for each, by path. */
export function notableFields(value: unknown, path = 'spec'): string[] {
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (inner === undefined) return [];
    if (!NOTABLE.test(key)) return notableFields(inner, `${path}.${key}`);
    // Their contents may be long, or private.
    const byName = ['env', 'files'].includes(key) && isObject(inner);
    const shown = byName ? Object.entries(inner).map(([name, item]) => at(item, 'name') ?? name) : inner;
    return `${path}.${key}: ${JSON.stringify(shown)}`;
  });
}

export function hooksIn(spec: Spec): string[] {
  const listed = Array.isArray(spec.postCreateHooks)
    ? spec.postCreateHooks.map((use) => at(use, 'hookName'))
    : [];
  return [...new Set([spec.postCreateHook, ...listed])].filter(
    (name): name is string => typeof name === 'string' && name !== '',
  );
}
