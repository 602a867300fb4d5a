import type { PartState } from '../engine/part-state.ts';
import { table } from './output.ts';

const BAR_WIDTH = 40;

interface Step {
  name: string;
  from: number;
  to: number;
}

/** When each part was first seen ready, and from that the chain of waits that the whole took. Times are in ms. */
export class Timings {
  private readonly parts = new Map<string, { needs: string[]; readyAt?: number }>();
  private firstReport?: number;

  see(parts: PartState[], now: number): void {
    this.firstReport ??= now;
    for (const { name, state, needs = [] } of parts) {
      const readyAt = state === 'Ready' ? (this.parts.get(name)?.readyAt ?? now) : undefined;
      this.parts.set(name, { needs, readyAt });
    }
  }

  /** From the part that was ready last, back through the need that each waited for longest. */
  criticalPath(): Step[] {
    const readyAt = (name: string): number => this.parts.get(name)?.readyAt ?? -1;
    // Of those that one report showed ready, the later in the graph came last.
    const order = [...this.parts.keys()];
    const latest = (names: string[]): string | undefined =>
      order
        .filter((name) => names.includes(name) && readyAt(name) >= 0)
        .sort((a, b) => readyAt(a) - readyAt(b))
        .at(-1);
    const path: Step[] = [];
    for (let name = latest(order); name !== undefined;) {
      const parent = name.includes('/') ? [name.slice(0, name.lastIndexOf('/'))] : [];
      const to = readyAt(name);
      // A part may start beside its need, and be ready first.
      const before = latest(
        [...parent, ...(this.parts.get(name)?.needs ?? [])].filter((it) => readyAt(it) <= to),
      );
      path.unshift({ name, from: before ? readyAt(before) : (this.firstReport ?? 0), to });
      name = before;
    }
    return path;
  }

  /** The CLI's own time stands before and after the plane's. */
  waterfall(end: number): string {
    const path = this.criticalPath();
    const steps = [
      { name: '(the CLI, and the request)', from: 0, to: path[0]?.from ?? end },
      ...path,
      { name: '(the kubeconfig)', from: path.at(-1)?.to ?? end, to: end },
    ];
    const column = (time: number): number => Math.round((time / end) * BAR_WIDTH);
    const seconds = (time: number): string => `${(time / 1000).toFixed(2)}s`;
    const rows = steps.map(({ name, from, to }) => [
      name,
      seconds(from),
      seconds(to - from),
      ' '.repeat(column(from)) + ('█'.repeat(column(to) - column(from)) || '▏'),
    ]);
    return table([['CRITICAL PATH', 'AT', 'TOOK', ''], ...rows]);
  }
}
