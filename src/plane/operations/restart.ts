import type { Part } from '../../engine/graph.ts';
import { RESTARTED_AT } from '../../parts/components.ts';
import type { PlaneGraph } from '../../parts/environment.ts';

/** Each component restarts by itself. This reports a request that none of them has taken for its own. */
export function addRestartCheck(graph: PlaneGraph, { all: _, ...named }: Record<string, string> = {}): void {
  if (Object.keys(named).length === 0) return;
  const components = graph.tagged('component') as Part<{ name: string }>[];
  graph.add({
    name: 'restart',
    summary: 'a check that each name in spec.restart is a component',
    needs: components,
    converge(context) {
      const unknown = Object.keys(named).filter((name) => !RESTARTED_AT.of(name).get(context));
      if (unknown.length === 0) return;
      const known = components.map((part) => context.use(part).name);
      const message = `spec.restart names ${unknown.join(', ')}, and the components are ${known.join(', ')}.`;
      context.notice({ type: 'RestartIgnored', reason: 'NoSuchComponent', message });
    },
  });
}
