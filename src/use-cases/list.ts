import { isReady } from '../engine/managed.ts';
import type { Call } from './call.ts';
import { type Host, openExistingHost } from './host.ts';
import { typeOf, versionsOf } from './kinds.ts';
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
  version?: string;
  url?: string;
  created?: string;
}

export function summaryOf(plane: Resource): PlaneSummary {
  const { name, namespace, creationTimestamp } = plane.metadata;
  return {
    name,
    namespace,
    kind: plane.kind,
    type: typeOf(plane),
    ready: isReady(plane),
    message: readyMessageOf(plane),
    version: versionsOf(plane).kubernetes,
    url: plane.status?.url,
    created: creationTimestamp,
  };
}

/** Also puts renewed certificates in the planes' contexts. */
export async function list(call: Call): Promise<{ host?: Host; planes: Resource[] }> {
  const host = await openExistingHost(call);
  const planes = host ? await listPlanes(call, host) : [];
  if (host) await refreshContexts(call, host, planes);
  return { host, planes };
}
