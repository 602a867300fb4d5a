import { describeRef } from '../kube/objects.ts';
import { Waiting } from './errors.ts';
import type { InventoryEntry, Item, Ledger } from './ledger.ts';

export interface Remover {
  /** Returns once the item is gone, and throws `Waiting` with the cause while it is not. Safe to repeat. */
  remove(item: Item): Promise<void>;
}

export function stillThere(item: Item, cause: string): Waiting {
  return new Waiting('Removing', `${describeRef({ apiVersion: '', ...item })} ${cause}`);
}

/** Removes entries in the reverse of the order in which they were made, those of one depth side by side. */
export async function removeInReverse(
  entries: InventoryEntry[],
  ledger: Ledger,
  remover: Remover,
): Promise<void> {
  const depths = [...new Set(entries.map((entry) => entry.depth))].sort((a, b) => b - a);
  for (const depth of depths) {
    const outcomes = await Promise.allSettled(
      entries
        .filter((entry) => entry.depth === depth)
        .map(async (entry) => {
          await remover.remove(entry);
          ledger.strike(entry);
        }),
    );
    const failures = outcomes.flatMap((outcome): unknown[] =>
      outcome.status === 'rejected' ? [outcome.reason] : [],
    );
    // An error outranks a wait, because only an error is retried without an event.
    if (failures.length > 0) throw failures.find((failure) => !(failure instanceof Waiting)) ?? failures[0];
  }
}
