import { messageOf } from '../base/errors.ts';
import { describeRef } from '../kube/objects.ts';
import { Waiting } from './errors.ts';
import { asText, FactFamily } from './facts.ts';
import type { Item, Ledger } from './ledger.ts';
import type { Remover } from './removal.ts';

/** By target. It may be empty, which is as good as unset. */
const UNREACHABLE_SINCE = new FactFamily('unreachableSince.*', asText);

/** Lets a deletion finish though another cluster is gone for good. */
export class Grace implements Remover {
  private readonly abandoned: Item[] = [];
  private cause = '';

  constructor(
    private readonly remover: Remover,
    private readonly ledger: Ledger,
    private readonly periodMs: number,
  ) {}

  /** Undefined if nothing was given up. */
  get leftBehind(): string | undefined {
    const names = this.abandoned.map((item) => describeRef({ apiVersion: '', ...item }));
    return names.length > 0
      ? `Left in a cluster that could not be reached (${this.cause}): ${names.join(', ')}`
      : undefined;
  }

  async remove(item: Item): Promise<void> {
    if (!item.target.startsWith('kubeconfig:')) return this.remover.remove(item);
    // Each try may take as long as a timeout.
    if (this.abandoned.some(({ target }) => target === item.target)) return void this.abandoned.push(item);
    const fact = UNREACHABLE_SINCE.of(item.target);
    const { ledger } = this;
    try {
      await this.remover.remove(item);
      await fact.clear(ledger);
    } catch (error) {
      if (error instanceof Waiting && error.reason === 'Removing') throw error;
      const since = fact.get(ledger) || new Date().toISOString();
      await fact.set(ledger, since);
      const end = new Date(Date.parse(since) + this.periodMs);
      if (end > new Date()) {
        throw new Error(
          `${messageOf(error)}; what is in that cluster is left there if this lasts until ${end.toISOString()}`,
          { cause: error },
        );
      }
      this.cause = messageOf(error);
      this.abandoned.push(item);
    }
  }
}
