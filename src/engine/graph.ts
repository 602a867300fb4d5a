import type { Item } from './ledger.ts';
import type { PartState } from './part-state.ts';

declare const outputType: unique symbol;

/** A handle on a part of a graph, through which later parts depend on it and read its output. */
export interface Part<Output = unknown> {
  readonly name: string;
  readonly [outputType]?: Output;
}

/** Reads the output of a part that is listed in `needs`. */
export type Use = <Output>(part: Part<Output>) => Output;

/** A fact about a working resource that its user should know. It becomes a condition of this type. */
export interface Notice {
  type: string;
  reason: string;
  message: string;
  /** True when unset. */
  status?: 'True' | 'False';
  /** Picks the parts that are expected not to be ready while this holds, and so do not count against Ready. */
  excuses?: (part: PartState) => boolean;
  /** The resource need be looked at only this often, unless something wakes it. */
  resyncMs?: number;
}

/** What a part may ask of the engine. */
export interface PartScope {
  readonly signal: AbortSignal;
  /** Enters a thing in the inventory. Call it before making the thing, so that a kill cannot leak it. */
  own(item: Item): Promise<void>;
  /** Takes a thing out of the inventory, once the part has removed it. Only what holds data needs this. */
  disown(item: Item): void;
  /** These four are for `Fact`, through which parts read and write. */
  readonly facts: () => Record<string, string>;
  readonly recall: (fact: string) => string | undefined;
  remember(fact: string, value: string): Promise<void>;
  forget(fact: string): Promise<void>;
  wakeAt: (time: Date) => void;
  notice: (notice: Notice) => void;
}

export interface PartContext<Environment> extends PartScope {
  readonly env: Environment;
  readonly use: Use;
  /** How a part that is listed in `after` has fared in this reconcile. */
  readonly stateOf: (part: Part) => PartState | undefined;
}

/** What a part of the library makes, for parts that deal with all of a kind. */
export type PartTag = 'component' | 'credentials' | 'objects';

export interface PartDefinition<Environment, Output = unknown> {
  name: string;
  tag?: PartTag;
  /** The condition that it counts towards, if that is not Ready. */
  condition?: string;
  /** What the part makes or checks, in a line. */
  summary: string;
  /** Parts that must be ready first. */
  needs?: Part[];
  /** Parts that only have to be under way, because this one can wait a little for them by itself. */
  overlaps?: Part[];
  /** Parts that are tried first and may be in any state, as what a repair repairs. */
  after?: Part[];
  /** Brings the part to its wanted state and returns, or throws to say why it is not there. Never sleeps. */
  converge(context: PartContext<Environment>): Output | Promise<Output>;
  /**
   * For a dry run, which has stand-ins for the host and the runtime. True if `converge` works through those alone, or
   * what to do in its place. Without it, the output is taken to stay as it is.
   */
  dryRun?: true | PartDefinition<Environment, Output>['converge'];
  /** Adds parts that are known only from the output. This part is ready when they all are. */
  expand?(graph: Graph<Environment>, output: Output): void;
}

/** Parts and their dependencies. A part can only name parts added before it, so no cycle can be written. */
export class Graph<Environment> {
  /** An expansion's parts are named `<parent>/<name>`. */
  constructor(
    private readonly prefix = '',
    readonly parts = new Map<string, PartDefinition<Environment>>(),
  ) {}

  add<Output>(definition: PartDefinition<Environment, Output>): Part<Output> {
    const name = this.prefix + definition.name;
    if (this.parts.has(name)) throw new Error(`Two parts are named ${name}.`);
    const stranger = dependenciesOf(definition).find((dependency) => !this.parts.has(dependency));
    if (stranger) throw new Error(`Part ${name} depends on ${stranger}, which is not in its graph.`);
    this.parts.set(name, { ...definition, name });
    return { name };
  }

  /** Returns the parts that `add` adds. With a condition, they count towards that one. With none, it returns those that count towards Ready. */
  group(add: () => unknown, condition?: string): Part[] {
    const before = new Set(this.parts.keys());
    add();
    const added = [...this.parts.values()].filter(({ name }) => !before.has(name));
    for (const part of added) part.condition = condition ?? part.condition;
    return added.filter((part) => part.condition === condition).map(({ name }) => ({ name }));
  }

  /** For a second set of parts like one that is there. Their names get the prefix, and `tagged` leaves them out. */
  aside<Result>(prefix: string, add: (graph: Graph<Environment>) => Result): Result {
    const before = new Set(this.parts.keys());
    const result = add(new Graph(this.prefix + prefix, this.parts));
    for (const part of this.parts.values()) if (!before.has(part.name)) part.tag = undefined;
    return result;
  }

  /** Lets whoever knows more than a part add to its errors. */
  explain({ name }: Part, amend: (error: unknown, scope: PartScope) => void): void {
    const part = this.parts.get(name);
    if (!part) throw new Error(`Part ${name} is not in this graph.`);
    const converge = async (context: PartContext<Environment>): Promise<unknown> => {
      try {
        return await part.converge(context);
      } catch (error) {
        amend(error, context);
        throw error;
      }
    };
    this.parts.set(name, { ...part, converge });
  }

  /** Of the parts that have been added so far. */
  tagged(...tags: PartTag[]): Part[] {
    return [...this.parts.values()].flatMap(({ name, tag }) => (tag && tags.includes(tag) ? [{ name }] : []));
  }
}

export function dependenciesOf({
  needs = [],
  overlaps = [],
  after = [],
}: Pick<PartDefinition<unknown>, 'needs' | 'overlaps' | 'after'>): string[] {
  return [...new Set([...needs, ...overlaps, ...after].map((part) => part.name))];
}
