import { setImmediate as nextTurn } from 'node:timers/promises';
import { keyOf } from '../kube/objects.ts';

/** Something that a part made: an object in a cluster, a process, a tenant of a store. */
export interface Item {
  /** The name of the target that holds it and knows how to remove it. */
  target: string;
  apiVersion?: string;
  kind: string;
  namespace?: string;
  name: string;
  /** Never pruned, and kept on deletion if the resource asks for that. */
  holdsData?: boolean;
}

export interface InventoryEntry extends Item {
  part: string;
  /** The part's distance from the roots of the graph. Removal goes from the deepest up. */
  depth: number;
}

/** What must outlive the operator: what was made, and what was decided once and for all. */
export interface LedgerContent {
  inventory: InventoryEntry[];
  facts: Record<string, string>;
}

/** Equal for two versions of one API group, which are the same object. */
export function itemKey(item: Item): string {
  const group = item.apiVersion?.includes('/') ? item.apiVersion.split('/')[0] : '';
  return `${item.target} ${group} ${item.kind} ${keyOf(item)}`;
}

/** The ledger during one reconcile. Entries made by parts that run side by side are stored in one write. */
export class Ledger {
  private readonly entries: Map<string, InventoryEntry>;
  private readonly facts: Record<string, string>;
  private stored: Promise<void> = Promise.resolve();
  private writeIsQueued = false;

  constructor(
    content: Partial<LedgerContent>,
    private readonly store: (content: LedgerContent) => Promise<void>,
  ) {
    this.entries = new Map((content.inventory ?? []).map((entry) => [itemKey(entry), entry]));
    this.facts = { ...content.facts };
  }

  get content(): LedgerContent {
    return { inventory: [...this.entries.values()], facts: { ...this.facts } };
  }

  readonly recall = (fact: string): string | undefined => this.facts[fact];

  remember(fact: string, value: string): Promise<void> {
    if (this.facts[fact] === value) return this.stored;
    this.facts[fact] = value;
    return this.write();
  }

  forget(fact: string): Promise<void> {
    if (this.facts[fact] === undefined) return this.stored;
    delete this.facts[fact];
    return this.write();
  }

  enter(entry: InventoryEntry): Promise<void> {
    if (this.entries.has(itemKey(entry))) return this.stored;
    this.entries.set(itemKey(entry), entry);
    return this.write();
  }

  /** Like `strike`, this is stored with the reconcile's closing status: losing it only repeats some work. */
  amend(entry: InventoryEntry): void {
    this.entries.set(itemKey(entry), entry);
  }

  strike(item: Item): void {
    this.entries.delete(itemKey(item));
  }

  private write(): Promise<void> {
    if (this.writeIsQueued) return this.stored;
    this.writeIsQueued = true;
    this.stored = this.stored.then(async () => {
      await nextTurn();
      this.writeIsQueued = false;
      await this.store(this.content);
    });
    return this.stored;
  }
}
