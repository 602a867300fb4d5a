import { Waiting } from '../engine/errors.ts';
import type { Part } from '../engine/graph.ts';
import type { Component } from '../runtime/component.ts';
import type { Endpoint, Running, ServiceSpec } from '../runtime/contract.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';
import { runningOperation, stoppedComponents } from './operation.ts';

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
  component(context: Pick<PlaneContext, 'use' | 'recall'>): Component;
  /** Facts to store once the component is rolled out. */
  records?(context: Pick<PlaneContext, 'use'>): Record<string, string>;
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
      const stopped = stoppedComponents(context);
      if (stopped === 'all' || (stopped && !component.storage))
        throw new Waiting('Stopped', `stopped for the ${runningOperation(context)}`);
      const running = await context.env.runtime.run(context, component);
      const facts = Object.entries(definition.records?.(context) ?? {});
      // Another part may wait for one of them.
      if (facts.some(([fact, value]) => context.recall(fact) !== value)) context.wakeAt(new Date());
      await Promise.all(facts.map(([fact, value]) => context.remember(fact, value)));
      return running;
    },
  });
}
