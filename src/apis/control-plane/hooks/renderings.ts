import { digestOf } from '../../../base/digest.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import { Budget, OverShareError } from '../../../template/limits.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import type { PostCreateHook } from './hook-schema.ts';
import { type HookUse, type Rendered, renderHook } from './uses.ts';

/** For all the hooks of a plane together. */
const MOST_STEPS = 3_000_000;
/** For a plane below this, rendering again costs less than keeping the objects of every plane would. */
const WORTH_KEEPING_STEPS = 50_000;
/** After this, costly rendering goes on by itself, and the reconcile frees its worker. */
const PATIENCE_MS = 1000;

interface Rendering {
  stop: AbortController;
  /** Set when its turn comes. */
  budget?: Budget;
  outcome?: Promise<Rendered>;
}

/** Renders one plane's hooks, one at a time and from one budget. A failure is not tried again until its cause changes. */
export class Renderings {
  private readonly byHook = new Map<string, { inputs: string; rendering?: Rendering }>();
  private last: Promise<unknown> = Promise.resolve();

  /** With no `wake`, a caller waits for as long as it takes. */
  constructor(private readonly wake?: () => void) {}

  /** Call it before each reconcile. What was rendered from other inputs is dropped, and its cost with it. */
  follow(plane: ControlPlane, uses: HookUse[]): void {
    const common = uses.length > 0 && digestOf([plane.spec.type, plane.spec.globalVars]);
    const inputs = new Map(
      uses.map(({ name, hook, vars }) => [
        name,
        digestOf([common, vars, hook?.metadata.uid, hook?.metadata.generation]),
      ]),
    );
    for (const [name, known] of this.byHook) {
      if (inputs.get(name) === known.inputs) continue;
      this.forget(name);
      this.byHook.delete(name);
    }
    for (const [name, digest] of inputs)
      if (!this.byHook.has(name)) this.byHook.set(name, { inputs: digest });
  }

  /** For a hook that is done. */
  forget(name: string): void {
    const known = this.byHook.get(name);
    known?.rendering?.stop.abort();
    delete known?.rendering;
  }

  close(): void {
    for (const name of this.byHook.keys()) this.forget(name);
  }

  render(plane: ControlPlane, use: HookUse, hook: PostCreateHook): Promise<Rendered> {
    const known = this.byHook.get(use.name);
    if (!known) throw new Error(`Hook ${use.name} is rendered without being followed.`);
    const { budget, outcome } = known.rendering ?? {};
    const hasMoreRoom = budget && budget.cost > budget.share && this.leftFor(use.name) > budget.share;
    if (outcome && !hasMoreRoom) return this.withPatience(outcome);

    // The cost of a result that was not kept stays booked, so that no other hook takes that share meanwhile.
    const rendering: Rendering = (known.rendering = {
      stop: new AbortController(),
      budget: outcome ? undefined : budget,
    });
    rendering.outcome = this.last.then(() => this.run(rendering, plane, use, hook));
    this.last = rendering.outcome.then(
      () => undefined,
      () => undefined,
    );
    return this.withPatience(rendering.outcome);
  }

  private async run(
    rendering: Rendering,
    plane: ControlPlane,
    use: HookUse,
    hook: PostCreateHook,
  ): Promise<Rendered> {
    const budget = (rendering.budget = new Budget(this.leftFor(use.name)));
    try {
      budget.step();
      const rendered = await renderHook(plane, use, hook, { budget, signal: rendering.stop.signal });
      if (this.spent() < WORTH_KEEPING_STEPS) rendering.outcome = undefined;
      return rendered;
    } catch (error) {
      if (!(error instanceof OverShareError)) throw error;
      const [[costliest] = [use.name]] = this.costs().sort(([, a], [, b]) => b - a);
      throw new Stalled(
        'TemplateError',
        `PostCreateHook ${use.name}: this plane's hooks together take more than ${MOST_STEPS.toLocaleString('en')} steps to render, and ${costliest} takes the most. Shorten its loops, or name fewer hooks.`,
      );
    }
  }

  private costs(): [hook: string, steps: number][] {
    return [...this.byHook].map(([name, { rendering: { budget } = {} }]) => [
      name,
      budget ? Math.min(budget.cost, budget.share) : 0,
    ]);
  }

  private spent(butFor?: string): number {
    return this.costs().reduce((sum, [name, steps]) => (name === butFor ? sum : sum + steps), 0);
  }

  private leftFor(name: string): number {
    return MOST_STEPS - this.spent(name);
  }

  /** Ordinary hooks are always waited for, so that a busy operator does not make their status flap. */
  private withPatience(outcome: Promise<Rendered>): Promise<Rendered> {
    const { wake } = this;
    if (!wake) return outcome;
    return new Promise((resolve, reject) => {
      const timer = setInterval(() => {
        if (this.spent() < WORTH_KEEPING_STEPS) return;
        clearInterval(timer);
        outcome.then(wake, wake);
        reject(new Waiting('Rendering', "the templates of this plane's hooks are still being rendered"));
      }, PATIENCE_MS);
      outcome.finally(() => clearInterval(timer)).then(resolve, reject);
    });
  }
}
