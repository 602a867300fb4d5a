import { Waiting } from '../engine/errors.ts';
import type { Part } from '../engine/graph.ts';
import type { Component } from '../runtime/component.ts';
import type { Endpoint, Running, ServiceSpec } from '../runtime/contract.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';
import { LOCK_HOLDER, STOPPED_COMPONENTS } from './operation.ts';

export function addService(
  graph: PlaneGraph,
  name: string,
  needs: Part[],
  service: ServiceSpec,
): Part<Endpoint> {
  return graph.add({
    name,
    summary: `a lasting address for ${service.component.name}`,
    needs,
    dryRun: true,
    converge: (context) => context.env.runtime.serve(context, service),
  });
}

export interface ComponentDefinition {
  name: string;
  summary: string;
  needs: Part[];
  overlaps?: Part[];
  component(context: PlaneContext): Component;
  /** Records what follows from its being rolled out. */
  onRolledOut?(context: PlaneContext): Promise<unknown>;
}

export function addComponent(graph: PlaneGraph, definition: ComponentDefinition): Part<Running> {
  const { name, summary, needs, overlaps } = definition;
  return graph.add({
    name,
    tag: 'component',
    summary,
    needs,
    overlaps,
    dryRun: true,
    async converge(context) {
      const component = definition.component(context);
      const stopped = STOPPED_COMPONENTS.get(context);
      if (stopped === 'all' || (stopped && !component.storage))
        throw new Waiting('Stopped', `stopped for the ${LOCK_HOLDER.get(context)}`);
      const running = await context.env.runtime.run(context, component);
      await definition.onRolledOut?.(context);
      return running;
    },
  });
}
