import type { Part, Use } from '../engine/graph.ts';
import type { TargetName } from '../engine/targets/targets.ts';
import type { Manifest } from '../kube/objects.ts';
import type { PlaneGraph } from './environment.ts';

export interface ObjectsDefinition {
  name: string;
  summary: string;
  target: TargetName;
  needs?: Part[];
  objects(use: Use): Manifest[];
  /** Throws `Waiting` for an object that exists but does not serve yet. Its next change wakes the part. */
  check?(stored: Manifest): void;
  holdsData?: boolean;
  /** Facts to store once all of them serve. Another reconcile follows if that is news. */
  records?(use: Use): Record<string, string>;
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
      for (const [fact, value] of Object.entries(definition.records?.(context.use) ?? {})) {
        if (context.recall(fact) !== value) context.wakeAt(new Date());
        await context.remember(fact, value);
      }
      return stored;
    },
  });
}
