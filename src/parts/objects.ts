import type { Part, Use } from '../engine/graph.ts';
import type { TargetName } from '../engine/targets/targets.ts';
import type { Manifest } from '../kube/objects.ts';
import type { PlaneContext, PlaneGraph } from './environment.ts';

export interface ObjectsDefinition {
  name: string;
  summary: string;
  target: TargetName;
  needs?: Part[];
  objects(use: Use): Manifest[];
  /** Throws `Waiting` for an object that exists but does not serve yet. Its next change wakes the part. */
  check?(stored: Manifest): void;
  holdsData?: boolean;
  /** Records what follows from their serving. */
  onServing?(context: PlaneContext): Promise<unknown>;
}

/** Objects that do not depend on each other, applied side by side. */
export function addObjects(graph: PlaneGraph, definition: ObjectsDefinition): Part<Manifest[]> {
  const { name, summary, needs, holdsData } = definition;
  return graph.add({
    name,
    tag: 'objects',
    summary,
    needs,
    dryRun: true,
    async converge(context) {
      const target = await context.env.targets.open(definition.target);
      const applying = definition
        .objects(context.use)
        .map((object) => target.apply(context, object, { holdsData }));
      // No write may outlast its reconcile.
      await Promise.allSettled(applying);
      const stored = await Promise.all(applying);
      for (const object of stored) definition.check?.(object);
      await definition.onServing?.(context);
      return stored;
    },
  });
}
