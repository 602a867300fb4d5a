import type { ControlPlaneSpec } from '../apis/control-plane/control-plane-schema.ts';
import { sameJson } from '../base/digest.ts';
import { parseDuration } from '../base/duration.ts';
import { overlaid } from '../base/merge.ts';
import { isRecord } from '../base/yaml-values.ts';
import { MOST_NODES, type SimulatedNodes } from '../simulator/names.ts';

// The short ways in which commands and the library ask for parts of a ControlPlane's spec.

export type AskedSpec = Partial<ControlPlaneSpec>;
type Scalar = string | number | boolean;

/** What is settled when a plane starts, and so is a pool's to say too. */
export interface StartOptions extends Pick<AskedSpec, 'type' | 'backend' | 'version' | 'workloads'> {
  nodes?: number | SimulatedNodes;
  /** Lets `kubeadm join` join it. */
  workers?: boolean;
  /** For those, on the local host. */
  listen?: string;
  apiServerArgs?: Record<string, Scalar | Scalar[]>;
  /** For the API server, the controller manager and the scheduler. */
  featureGates?: Record<string, boolean>;
  /** Any other fields. */
  spec?: object;
}

/** The fields of `more` are added as they are. */
export function askedSpecOf(options: StartOptions, more: AskedSpec = {}): AskedSpec {
  const {
    type,
    backend,
    version,
    workloads,
    nodes,
    listen,
    apiServerArgs,
    featureGates,
    spec = {},
  } = options;
  const simulated = typeof nodes === 'number' ? { count: nodes } : nodes;
  if (
    simulated &&
    !(Number.isInteger(simulated.count) && simulated.count >= 0 && simulated.count <= MOST_NODES)
  )
    throw new Error(`A plane can have from 0 to ${MOST_NODES} simulated nodes, and not ${simulated.count}.`);
  if (listen !== undefined && !options.workers)
    throw new Error('--listen is for worker nodes. Add --workers.');
  const workers = options.workers ? { ...(listen !== undefined && { listenAddress: listen }) } : undefined;
  const given = spec as AskedSpec;
  const hasScheduler = workloads ?? given.workloads ?? Boolean(simulated ?? workers ?? given.nodes);
  const gates = featureGates && { featureGates };
  const components = (apiServerArgs ?? gates) && {
    apiServer: { ...(apiServerArgs && { extraArgs: apiServerArgs }), ...gates },
    ...(gates && { controllerManager: gates }),
    ...(gates && hasScheduler && { scheduler: gates }),
  };
  const short = {
    type,
    backend,
    version,
    workloads,
    nodes: (simulated ?? workers) && { ...(simulated && { simulated }), ...(workers && { workers }) },
    components,
    ...more,
  };
  return overlaid<AskedSpec>(spec, short, (path) => {
    throw new Error(
      `spec.${path.join('.')} is given in spec, and differently by another option. Remove one of them.`,
    );
  });
}

const WHEN_UNSET: Record<string, unknown> = { 'spec.backend': 'dedicated', 'spec.workloads': false };

/** Where a plane is not as it was asked for. What was not asked for may be anything. */
export function differences(asked: unknown, has: unknown, path = 'spec'): string[] {
  // That an empty map is there can be all that was asked.
  if (isRecord(asked) && (isRecord(has) || Object.keys(asked).length > 0))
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
