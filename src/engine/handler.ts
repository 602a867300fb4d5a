import type { Kind } from '../kube/objects.ts';
import type { ReadyReasons, Verdict } from './conditions.ts';
import type { GraphResult } from './converge.ts';
import type { Stalled } from './errors.ts';
import type { Graph } from './graph.ts';
import type { InventoryEntry, LedgerContent } from './ledger.ts';
import type { Managed } from './managed.ts';
import type { PartState } from './part-state.ts';
import type { Next } from './queue.ts';
import type { Remover } from './removal.ts';
import type { ResourceWriter } from './resource-writer.ts';

/** What a resource's parts work with. It lasts from one reconcile to the next, so it can keep connections and watches. */
export interface ResourceEnvironment extends Remover {
  close(): void;
}

/** The kind's own status fields, from the outputs of a reconcile. One that is undefined keeps its value, and null removes it. */
export type StatusFields = (result: GraphResult) => Record<string, unknown>;

/** What a resource starts with, if it is not the first to have its data. */
export interface StartingState extends Partial<LedgerContent> {
  id: string;
  /** For one that takes over what serves already: its first status has these fields, and this reason. */
  serving?: { reason: string; fields: object };
}

/** Where the inventory and facts last when status does not. It serves one reconcile. */
export interface StateStore {
  /** Returns what it holds. If that is nothing, it takes what status has. */
  open(mirror: LedgerContent): Promise<LedgerContent>;
  /** Writes only a change. False while it has no place to write to, and then status must hold the content. */
  write(content: LedgerContent): Promise<boolean>;
  /** At the end of a deletion, with what that has kept. */
  close(kept: LedgerContent): Promise<void>;
}

/** All that is particular to one kind. The controller does the rest. */
export interface Handler<Resource extends Managed, Environment extends ResourceEnvironment> {
  kind: Kind;
  finalizer: string;
  reasons: ReadyReasons;
  /** Its status has the field `firstStart`. */
  timesFirstStart?: boolean;
  /** Takes the place of the whole reconcile, unless it returns undefined. */
  preempt?(resource: Resource, writer: ResourceWriter<Resource>): Promise<Next | undefined>;
  /** Asked while status has no id: finds what this resource, or a deleted one of its name, had. */
  recover?(resource: Resource, env: Environment): Promise<StartingState | undefined>;
  /** Asked if that is nothing, before anything is made: may we take this resource on? Throws `Stalled` if not. */
  admit?(resource: Resource, env: Environment): Promise<StartingState | undefined>;
  /** Without one, status alone holds the state. */
  stateStore?(resource: Resource, env: Environment): StateStore | undefined;
  /** A merge patch that writes defaults into the resource, where its API's clients count on that. */
  defaults?(resource: Resource): object | undefined;
  /** Nothing is changed or removed while this holds. */
  isSuspended?(resource: Resource): boolean;
  open(resource: Resource, id: string, wake: () => void): Environment;
  /** Adds the resource's parts to the graph. */
  plan(graph: Graph<Environment>, resource: Resource, env: Environment): StatusFields | Promise<StatusFields>;
  /** The conditions and fields of the API that this kind stands in for. The inventory is unset if the reconcile had none. */
  upstreamStatus?(
    resource: Resource,
    parts: PartState[],
    inventory: InventoryEntry[] | undefined,
  ): Promise<{ verdicts: Verdict[]; fields?: object }>;
  /** Replaces an entry's depth in deletion, for what must go while the parts that need it still run. */
  removalDepth?(entry: InventoryEntry, all: InventoryEntry[]): number;
  /** Why a resource that was deleted must go on working for now. It is converged as before until this is nothing. */
  postponesDeletion?(env: Environment): Promise<Stalled | undefined>;
  /** How long deletion keeps trying a cluster, reached by a kubeconfig, that fails. Without it, for ever. */
  gracePeriodMs?(resource: Resource): number;
  /** Whether deletion leaves this in place. */
  keeps?(resource: Resource, entry: InventoryEntry): boolean;
}
