import { findCondition } from '../engine/conditions.ts';
import { isReady } from '../engine/managed.ts';
import { IDLE, IN_USE, WAKING } from '../plane/operations/idle/names.ts';
import type { Call } from './call.ts';
import { type Host, openExistingHost } from './host.ts';
import { typeOf, versionsOf } from './kinds.ts';
import { listTies, type Tie } from './members/ties.ts';
import { refreshContexts } from './plane-context.ts';
import { listPlanes, readyMessageOf, type Resource } from './subject.ts';

/** The fields of `list -o json`. */
export interface PlaneSummary {
  name: string;
  namespace?: string;
  kind: string;
  type: string;
  ready: boolean;
  message: string;
  /** Set for a plane with `sleepAfter`. */
  idle?: boolean;
  version?: string;
  url?: string;
  created?: string;
}

export function summaryOf(plane: Resource): PlaneSummary {
  const { name, namespace, creationTimestamp } = plane.metadata;
  const idle = findCondition(plane.status?.conditions, IDLE);
  return {
    name,
    namespace,
    kind: plane.kind,
    type: typeOf(plane),
    ready: isReady(plane),
    message: readyMessageOf(plane),
    idle: idle && idle.status === 'True',
    version: versionsOf(plane).kubernetes,
    url: plane.status?.url,
    created: creationTimestamp,
  };
}

/** That a plane is idle, or why it cannot be. */
export function idleNoteOf(plane: Resource): string | undefined {
  const idle = findCondition(plane.status?.conditions, IDLE);
  if (idle?.status === 'True') return 'Idle. A request wakes it.';
  return idle && ![IN_USE, WAKING].includes(idle.reason) ? idle.message : undefined;
}

/** Also puts renewed certificates in the planes' contexts. */
export async function list(call: Call): Promise<{ host?: Host; planes: Resource[]; ties: Tie[] }> {
  const host = await openExistingHost(call);
  const [planes, ties] = host ? await Promise.all([listPlanes(call, host), listTies(call, host)]) : [[], []];
  if (host) await refreshContexts(call, host, planes);
  return { host, planes, ties };
}
