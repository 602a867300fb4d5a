import type { Part } from '../../../engine/graph.ts';
import type { TargetName } from '../../../engine/targets/targets.ts';
import type { PlaneGraph } from '../../../parts/environment.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { HookObjects, type HookServices } from './hook-object.ts';
import { earlierHooks, HookRun } from './hook-run.ts';
import { HOOK_RECORDS } from './plane-fields.ts';
import type { Renderings } from './renderings.ts';
import { type FindHook, usesOf } from './uses.ts';

export const HOOK_PART_PREFIX = 'hook-';

export interface HookInputs extends HookServices {
  find: FindHook;
  renderings: Renderings;
  /** Once these are ready, the kubeconfig is written and the API is all that its type promises. */
  usable: Part[];
  /** The target that is the plane's own API. */
  inside: TargetName;
}

/** A part for each hook that the plane names. Returns the way to get their status fields after the reconcile. */
export function addHooks(
  graph: PlaneGraph,
  plane: ControlPlane,
  inputs: HookInputs,
): () => Record<string, unknown> {
  const added = new Map<string, { run: HookRun; part: Part }>();
  const uses = usesOf(plane, inputs.find);
  inputs.renderings.follow(plane, uses);
  for (const use of uses) {
    const run = new HookRun(plane, use, inputs.inside, inputs);
    const dependencies = use.dependsOn.flatMap((name) => added.get(name) ?? []);
    const part = graph.add({
      name: HOOK_PART_PREFIX + use.name,
      summary: `the objects of PostCreateHook ${use.name}`,
      needs: [...inputs.usable, ...dependencies.map((dependency) => dependency.part)],
      converge: () =>
        run.prepare(
          dependencies.map((dependency) => dependency.run),
          inputs.renderings,
        ),
      expand: (parts) => run.expand(parts),
    });
    added.set(use.name, { run, part });
  }

  // As in KubeFlex, a hook that is taken off the plane leaves its objects and its entry, unless it has `reapply`.
  const dropped = earlierHooks(plane).filter(({ name }) => !added.has(name));
  const former = dropped.filter(({ reapply, objects }) => !reapply && objects);
  if (dropped.length > 0) {
    graph.add({
      name: 'former-hooks',
      summary: 'the clean-up after hooks that the spec no longer lists',
      needs: inputs.usable,
      async converge(context) {
        for (const hook of dropped)
          await HOOK_RECORDS.of(hook.name).set(context, former.includes(hook) ? hook : undefined);
        for (const hook of former)
          for (const applied of hook.objects ?? [])
            await new HookObjects(context, inputs, hook).keep(applied);
      },
    });
  }

  return () => {
    const current = [...added.values()].map(({ run }) => run.status);
    if (current.length + former.length === 0 && !plane.status?.hooks && !plane.spec.waitForPostCreateHooks)
      return {};
    const hooks = [...current, ...former];
    return {
      hooks,
      postCreateHooks: Object.fromEntries(hooks.filter(({ done }) => done).map(({ name }) => [name, true])),
      postCreateHookCompleted: current.every(({ done }) => done),
    };
  };
}
