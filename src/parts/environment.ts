import type { Graph, PartContext } from '../engine/graph.ts';
import type { ResourceEnvironment } from '../engine/handler.ts';
import type { Owner } from '../engine/targets/cluster-target.ts';
import type { ObjectTarget } from '../engine/targets/target.ts';
import { Targets } from '../engine/targets/targets.ts';
import type { PlaneIdentity, Runtime, RuntimeFactory } from '../runtime/contract.ts';

/** What the parts of one plane work with. */
export interface PlaneEnvironment extends ResourceEnvironment, PlaneIdentity {
  targets: Targets;
  runtime: Runtime;
  /** Asks for another reconcile. */
  wake: () => void;
  /** How often each check that has no event to wait for has failed in a row, for its back-off. */
  failedChecks: Map<string, number>;
  /** For what happens once in each start of a component, by its name: the time of the last start in which it did. */
  seenStarts: Map<string, number>;
  /** Work that outlasts a reconcile, by the name of its operation. It ends with the environment. */
  jobs: Map<string, { stop(): Promise<void> }>;
}

export type PlaneGraph = Graph<PlaneEnvironment>;
export type PlaneContext = PartContext<PlaneEnvironment>;

export function openPlane(
  namespace: string,
  owner: Owner,
  host: ObjectTarget,
  makeRuntime: RuntimeFactory,
): PlaneEnvironment {
  const plane = { id: owner.id, namespace };
  const targets = new Targets(host, owner);
  const runtime = makeRuntime(plane, targets, owner.wake);
  const jobs: PlaneEnvironment['jobs'] = new Map();
  return {
    ...plane,
    jobs,
    targets,
    runtime,
    wake: owner.wake,
    failedChecks: new Map(),
    seenStarts: new Map(),
    remove: (item) => targets.remove(item),
    close: () => {
      for (const job of jobs.values()) void job.stop();
      runtime.close();
      targets.close();
    },
  };
}
