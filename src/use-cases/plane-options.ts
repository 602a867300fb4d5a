import type { ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { sameJson } from '../base/digest.ts';
import { parseDuration } from '../base/duration.ts';
import { isRecord } from '../base/yaml-values.ts';
import { MOST_NODES, type SimulatedNodes } from '../simulator/names.ts';

// The short ways in which commands and the library ask for parts of a ControlPlane's spec.

export type AskedSpec = Partial<ControlPlaneSpec>;
type Scalar = string | number | boolean;

/** What is settled when a plane starts, and so is a pool's to say too. */
export interface StartOptions extends Pick<AskedSpec, 'type' | 'backend' | 'version' | 'workloads'> {
  nodes?: number | SimulatedNodes;
  apiServerArgs?: Record<string, Scalar | Scalar[]>;
  /** For the API server, the controller manager and the scheduler. */
  featureGates?: Record<string, boolean>;
  /** Any other fields. */
  spec?: object;
}

/** Field by field. Where both have a value that is no map, `choose` decides. */
function merged(one: unknown, other: unknown, choose: (path: string) => void, path = 'spec'): unknown {
  if (isRecord(one) && isRecord(other)) {
    const entries = Object.keys({ ...one, ...other }).map((key) => [
      key,
      merged(one[key], other[key], choose, `${path}.${key}`),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (one !== undefined && other !== undefined && !sameJson(one, other)) choose(path);
  return other ?? one;
}

/** The second wins. */
export function overlaid(base: AskedSpec, asked: AskedSpec): AskedSpec {
  return merged(base, asked, () => {}) as AskedSpec;
}

/** The fields of `more` are added as they are. */
export function askedSpecOf(options: StartOptions, more: AskedSpec = {}): AskedSpec {
  const { type, backend, version, workloads, nodes, apiServerArgs, featureGates, spec = {} } = options;
  const simulated = typeof nodes === 'number' ? { count: nodes } : nodes;
  if (
    simulated &&
    !(Number.isInteger(simulated.count) && simulated.count >= 0 && simulated.count <= MOST_NODES)
  )
    throw new Error(`A plane can have from 0 to ${MOST_NODES} simulated nodes, and not ${simulated.count}.`);
  const given = spec as AskedSpec;
  const hasScheduler = workloads ?? given.workloads ?? Boolean(simulated ?? given.nodes);
  const gates = featureGates && { featureGates };
  const components = (apiServerArgs ?? gates) && {
    apiServer: { ...(apiServerArgs && { extraArgs: apiServerArgs }), ...gates },
    ...(gates && { controllerManager: gates }),
    ...(gates && hasScheduler && { scheduler: gates }),
  };
  const short = { type, backend, version, workloads, nodes: simulated && { simulated }, components, ...more };
  return merged(spec, short, (path) => {
    throw new Error(`${path} is given in spec, and differently by another option. Remove one of them.`);
  }) as AskedSpec;
}

const WHEN_UNSET: Record<string, unknown> = { 'spec.backend': 'dedicated', 'spec.workloads': false };

/** Where a plane is not as it was asked for. What was not asked for may be anything. */
export function differences(asked: unknown, has: unknown, path = 'spec'): string[] {
  if (isRecord(asked))
    return Object.entries(asked).flatMap(([key, it]) =>
      differences(it, isRecord(has) ? has[key] : undefined, `${path}.${key}`),
    );
  const actual = has ?? WHEN_UNSET[path];
  if (asked === undefined || isSame(path, asked, actual)) return [];
  return [`${path} is ${JSON.stringify(actual) ?? 'unset'}, not ${JSON.stringify(asked)}`];
}

function isSame(path: string, asked: unknown, has: unknown): boolean {
  if (typeof asked === 'string' && typeof has === 'string') {
    const bare = (version: string): string => `${version.replace(/^v/, '')}.`;
    if (path === 'spec.version') return bare(has).startsWith(bare(asked));
    if (path === 'spec.ttl' || path === 'spec.sleepAfter') return parseDuration(asked) === parseDuration(has);
  }
  const asText = (value: unknown): string[] => [value].flat().map(String);
  return path.includes('.extraArgs.')
    ? has !== undefined && sameJson(asText(asked), asText(has))
    : sameJson(asked, has);
}
