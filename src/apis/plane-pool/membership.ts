import { sameJson } from '../../base/digest.ts';
import { isRecord } from '../../base/yaml-values.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { PLANE_TYPE_NAMES } from '../control-plane/type-names.ts';

/** On a plane that waits in a pool. The value is the pool's name. */
export const POOL_LABEL = 'planeyard.dev/pool';

/** On each plane that a pool makes. The value is a digest of its template. */
export const TEMPLATE_ANNOTATION = 'planeyard.dev/pool-template';

/** Written on a member, once, with the UID of the plane that takes it over. */
export const CLAIM_ANNOTATION = 'planeyard.dev/claimed-by';
/** The reason of a plane that has a member's API and kubeconfig, and not yet the objects of its own name. */
export const CLAIMED = 'Claimed';

/** What is settled when a plane starts, so that a claim must agree with its pool on it. */
export const POOLED_FIELDS = [
  'type',
  'backend',
  'dataStore',
  'version',
  'workloads',
  'nodes',
  'network',
  ...PLANE_TYPE_NAMES,
  'certSANs',
  'certificates',
  'exposure',
  'components',
] as const;

export type PooledSettings = Partial<Record<(typeof POOLED_FIELDS)[number], unknown>>;

const WHEN_UNSET: PooledSettings = { backend: 'dedicated', dataStore: 'default', workloads: false };

/** Anyone may copy a label, or a whole manifest under another name. Only a pool gives both this name and the digest. */
function makerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[TEMPLATE_ANNOTATION] && /^(.+)-[0-9a-f]{8}$/.exec(metadata.name)?.[1];
}

/** The pool that made this plane and still holds it, and so may hand it out or delete it. */
export function poolOf(plane: KubeObject): string | undefined {
  const maker = makerOf(plane);
  return maker && plane.metadata.labels?.[POOL_LABEL] === maker ? maker : undefined;
}

/** The label alone decides how a plane is built, as it always has, so that none that bears it is restarted. */
export function isBuiltForPool({ metadata }: KubeObject): boolean {
  return metadata.labels?.[POOL_LABEL] !== undefined;
}

export function claimantOf(plane: KubeObject): string | undefined {
  return makerOf(plane) ? plane.metadata.annotations?.[CLAIM_ANNOTATION] : undefined;
}

/** One for each field. A claim that names no version takes the pool's. */
export function claimProblems(claim: PooledSettings, pool: string, template: PooledSettings): string[] {
  const differences = (path: string, asked: unknown, offered: unknown): string[] => {
    const [ours, theirs] = [asked ?? {}, offered ?? {}];
    // `workers: {}` says something by being there.
    if (isRecord(ours) && isRecord(theirs) && (path !== 'spec.nodes.workers' || !asked === !offered)) {
      const keys = Object.keys({ ...ours, ...theirs });
      return keys.flatMap((key) => differences(`${path}.${key}`, ours[key], theirs[key]));
    }
    if (sameJson(asked, offered)) return [];
    const text = (value: unknown): string => JSON.stringify(value) ?? 'unset';
    return [
      `${path}: is ${text(asked)}, but ${text(offered)} in pool ${pool}; make them agree, or create the plane without the pool`,
    ];
  };
  return POOLED_FIELDS.filter((field) => field !== 'version' || claim.version !== undefined).flatMap(
    (field) =>
      differences(`spec.${field}`, claim[field] ?? WHEN_UNSET[field], template[field] ?? WHEN_UNSET[field]),
  );
}
