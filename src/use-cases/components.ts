import { inventoryOf } from './record.ts';
import type { Resource } from './subject.ts';

interface Workload {
  name: string;
  /** Only pods have one. */
  namespace?: string;
  part: string;
}

const WORKLOAD_KINDS = ['Process', 'Deployment', 'StatefulSet'];

/** The components that the operator has made, whether or not they run. */
export function workloadsOf(resource: Resource): Workload[] {
  const byPart = new Map<string, Workload>();
  // A part runs one component. The process of a sidecar has more after that one's name.
  for (const { kind, name, namespace, part } of inventoryOf(resource).toSorted((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    if (!WORKLOAD_KINDS.includes(kind) || part.startsWith('hook-') || byPart.has(part)) continue;
    byPart.set(part, { name: kind === 'Process' ? name.replace(/-\d+$/, '') : name, namespace, part });
  }
  return [...byPart.values()];
}

/** By the whole name, or else by its end: `scheduler` finds `kube-scheduler`. The shortest comes first. */
export function componentsCalled(components: string[], wanted: string): string[] {
  if (components.includes(wanted)) return [wanted];
  const found = components.filter((name) => name.endsWith(`-${wanted}`)).sort((a, b) => a.length - b.length);
  // "The API server" is the plane's own, whatever extends it.
  return wanted === 'apiserver' ? found.slice(0, 1) : found;
}

/** The one component that the user means. */
export function resolveComponent(plane: string, components: string[], wanted: string | undefined): string {
  if (components.length === 0) throw new Error(`Nothing of ${plane} has run yet.`);
  const [only, ...others] = wanted === undefined ? [] : componentsCalled(components, wanted);
  if (only === undefined) {
    const problem =
      wanted === undefined ? `Name a component of ${plane}` : `${plane} has no component "${wanted}"`;
    throw new Error(`${problem}. It has ${components.join(', ')}.`);
  }
  if (others.length > 0)
    throw new Error(
      `"${wanted}" could mean ${[only, ...others].join(' or ')} of ${plane}. Give the whole name.`,
    );
  return only;
}
