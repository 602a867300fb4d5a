import { sameJson } from '../base/digest.ts';
import { messageOf } from '../base/errors.ts';
import { Stalled, Waiting } from './errors.ts';
import {
  dependenciesOf,
  Graph,
  type Notice,
  type Part,
  type PartContext,
  type PartDefinition,
} from './graph.ts';
import { type InventoryEntry, itemKey, type Ledger } from './ledger.ts';
import type { PartState } from './part-state.ts';
import { removeInReverse, type Remover } from './removal.ts';

export interface ConvergeOptions<Environment> {
  env: Environment;
  ledger: Ledger;
  signal: AbortSignal;
  /** Called as each part settles, with the time that it took. */
  onPart?: (state: PartState, seconds: number) => void;
}

export interface GraphResult {
  /** In the order of the graph. */
  parts: PartState[];
  notices: Notice[];
  /** The earliest moment at which a part asked to be woken. */
  wakeAt?: Date;
  readonly outputOf: <Output>(part: Part<Output>) => Output | undefined;
}

interface Outcome {
  /** The part's own state last, after those of its expansion. */
  states: PartState[];
  ready: boolean;
  underway: boolean;
  depth: number;
}

const MESSAGE_LIMIT = 1024;

export function stateOfFailure(name: string, error: unknown): PartState {
  const message = messageOf(error).slice(0, MESSAGE_LIMIT);
  if (error instanceof Waiting) return { name, state: 'Waiting', reason: error.reason, message };
  if (error instanceof Stalled) return { name, state: 'Stalled', reason: error.reason, message };
  return { name, state: 'Retrying', reason: 'Error', message };
}

/** The result of a reconcile that has no graph to go through. */
export function resultOf(...parts: PartState[]): GraphResult {
  return { parts, notices: [], outputOf: () => undefined };
}

/** Converges every part whose dependencies hold, in parallel, prunes what is no longer wanted, and returns. */
export function convergeGraph<Environment extends Remover>(
  graph: Graph<Environment>,
  options: ConvergeOptions<Environment>,
): Promise<GraphResult> {
  return new Convergence(options).run(graph);
}

class Convergence<Environment extends Remover> {
  private readonly outputs = new Map<string, unknown>();
  private readonly states = new Map<string, PartState>();
  private readonly claims = new Map<string, InventoryEntry[]>();
  private readonly notices: Notice[] = [];
  private wakeAt: Date | undefined;
  /** False once a part that might have claimed or expanded into more did not get to. */
  private sawWholeGraph = true;

  constructor(private readonly options: ConvergeOptions<Environment>) {}

  async run(graph: Graph<Environment>): Promise<GraphResult> {
    const { ledger } = this.options;
    const factsBefore = ledger.content.facts;
    const parts = (await this.convergeAll(graph, 0)).flatMap((outcome) => outcome.states);
    try {
      await removeInReverse(this.unwanted(parts), ledger, this.options.env);
    } catch (error) {
      parts.push(stateOfFailure('pruning', error));
    }
    return {
      parts,
      notices: this.notices,
      // A part that ran before a fact changed has not seen the change.
      wakeAt: sameJson(factsBefore, ledger.content.facts) ? this.wakeAt : new Date(),
      outputOf: <Output>(part: Part<Output>) => this.outputs.get(part.name) as Output | undefined,
    };
  }

  private convergeAll(graph: Graph<Environment>, firstDepth: number): Promise<Outcome[]> {
    const outcomes = new Map<string, Promise<Outcome>>();
    const whenPossible = async (part: PartDefinition<Environment>): Promise<Outcome> => {
      const needs = dependenciesOf(part);
      const before = await Promise.all(needs.flatMap((name) => outcomes.get(name) ?? []));
      const depth = Math.max(firstDepth, ...before.map((outcome) => outcome.depth + 1));
      const mustBeReady = new Set(part.needs?.map((need) => need.name));
      const mustBeUnderway = new Set(part.overlaps?.map((need) => need.name));
      const missing = needs.filter((name, i) =>
        mustBeReady.has(name) ? !before[i]?.ready : mustBeUnderway.has(name) && !before[i]?.underway,
      );
      const began = performance.now();
      const { state, ...outcome } =
        missing.length > 0 ? this.blocked(part, missing, depth) : await this.converge(part, depth);
      const reported = needs.length > 0 ? { ...state, needs } : state;
      this.states.set(part.name, state);
      this.options.onPart?.(reported, (performance.now() - began) / 1000);
      const { condition } = part;
      const states = [...outcome.states, reported].map((it) => (condition ? { ...it, condition } : it));
      return { ...outcome, states };
    };
    for (const part of graph.parts.values()) outcomes.set(part.name, whenPossible(part));
    return Promise.all(outcomes.values());
  }

  private blocked(
    part: PartDefinition<Environment>,
    missing: string[],
    depth: number,
  ): Outcome & { state: PartState } {
    const { name } = part;
    // Another condition may stay False for good, and must not keep the rest from being pruned.
    if (!part.condition || part.expand) this.sawWholeGraph = false;
    const state: PartState = { name, state: 'Blocked', message: `waits for ${missing.join(', ')}` };
    return { state, states: [], ready: false, underway: false, depth };
  }

  private async converge(
    part: PartDefinition<Environment>,
    depth: number,
  ): Promise<Outcome & { state: PartState }> {
    const expansion = new Graph<Environment>(`${part.name}/`);
    try {
      const output = await part.converge(this.contextOf(part, depth));
      part.expand?.(expansion, output);
      this.outputs.set(part.name, output);
    } catch (error) {
      if (part.expand) this.sawWholeGraph = false;
      const underway = error instanceof Waiting && error.underway;
      return { state: stateOfFailure(part.name, error), states: [], ready: false, underway, depth };
    }
    const children = await this.convergeAll(expansion, depth + 1);
    const unready = children.filter((child) => !child.ready).length;
    return {
      state:
        unready === 0
          ? { name: part.name, state: 'Ready' }
          : {
              name: part.name,
              state: 'Blocked',
              message: `waits for ${unready} of its ${children.length} parts`,
            },
      // Only the parts of an expansion that need attention are reported: there may be hundreds.
      states: children.flatMap((child) => (child.ready ? [] : child.states)),
      ready: unready === 0,
      underway: true,
      depth: Math.max(depth, ...children.map((child) => child.depth)),
    };
  }

  private contextOf(part: PartDefinition<Environment>, depth: number): PartContext<Environment> {
    const { env, ledger, signal } = this.options;
    return {
      env,
      signal,
      use: <Output>({ name }: Part<Output>): Output => {
        if (!part.needs?.some((need) => need.name === name)) {
          throw new Error(`Part ${part.name} uses ${name} without needing it.`);
        }
        return this.outputs.get(name) as Output;
      },
      stateOf: ({ name }) => this.states.get(name),
      own: (item) => {
        const entry = { ...item, part: part.name, depth };
        this.claims.set(itemKey(item), [...(this.claims.get(itemKey(item)) ?? []), entry]);
        return ledger.enter(entry);
      },
      disown: (item) => ledger.strike(item),
      facts: () => ledger.content.facts,
      recall: (fact) => ledger.recall(fact),
      remember: (fact, value) => ledger.remember(fact, value),
      forget: (fact) => ledger.forget(fact),
      wakeAt: (time) => {
        if (!this.wakeAt || time < this.wakeAt) this.wakeAt = time;
      },
      notice: (notice) => this.notices.push(notice),
    };
  }

  /** Entries that their part has finished without, or whose part is gone from the graph. */
  private unwanted(parts: PartState[]): InventoryEntry[] {
    const unready = new Set(parts.filter((part) => part.state !== 'Ready').map((part) => part.name));
    const hadItsSay = (name: string): boolean =>
      this.outputs.has(name) || (this.sawWholeGraph && !unready.has(name));
    return this.options.ledger.content.inventory.filter((entry) => {
      const claims = this.claims.get(itemKey(entry)) ?? [];
      const claim =
        claims.find(({ part }) => part === entry.part) ?? (hadItsSay(entry.part) ? claims[0] : undefined);
      if (claim) this.options.ledger.amend(claim);
      return claims.length === 0 && hadItsSay(entry.part) && !entry.holdsData;
    });
  }
}
