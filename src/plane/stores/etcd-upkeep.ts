import { setTimeout as delay } from 'node:timers/promises';
import { sameJson } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { Part } from '../../engine/graph.ts';
import type { EtcdClient } from '../../etcd/etcd-client.ts';
import { Housekeeper, type StoreHealth } from '../../etcd/housekeeper.ts';
import type { Usage } from '../../etcd/quota.ts';
import type { PlaneContext, PlaneGraph } from '../../parts/environment.ts';
import { STOPPED_COMPONENTS } from '../../parts/operation.ts';
import { IS_FULL, quotaInForce } from './etcd-component.ts';
import { fullProblem, type Resizable, spaceWarning, usageOf } from './space.ts';

const JOB = 'etcd upkeep';
/** A plane that starts has dozens of reconciles in a row. */
const SPACING_MS = 1000;
/** Defragmenting takes long, and so does a call to a member that hangs. Neither may hold up the plane's other parts. */
const PATIENCE_MS = 2000;
/** etcd gives no event when it has room again. */
const LOOK_AGAIN_MS = 3000;

type Finding = { health: StoreHealth; problem?: undefined } | { health?: undefined; problem: string };

/** All of a finding that status shows. */
function gistOf({ health, problem }: Finding): unknown {
  return health ? [usageOf(health), health.full, health.corrupt, health.obstacle] : problem;
}

/** The housekeeper's rounds of one plane's etcd, one at a time. No connection is kept between them. */
class Rounds {
  private readonly housekeeper = new Housekeeper({ compactsItself: true });
  private readonly stopped = new AbortController();
  private current?: Promise<void>;
  private last?: Finding;
  private restsUntil = 0;

  constructor(private readonly wake: () => void) {}

  /** Begins a round, and returns its finding if that comes soon, or else the last. A later one wakes the plane. */
  async latest(connect: () => EtcdClient, quota: number, signal: AbortSignal): Promise<Finding | undefined> {
    if (this.current) return this.last;
    const restMs = this.restsUntil - performance.now();
    let isAwaited = restMs <= 0;
    const round = (this.current = this.makeRound(connect(), quota, restMs, signal).then((finding) => {
      const isNews = !this.last || !sameJson(gistOf(finding), gistOf(this.last));
      [this.last, this.current] = [finding, undefined];
      this.restsUntil = finding.health ? performance.now() + SPACING_MS : 0;
      if (isNews && !isAwaited && !this.stopped.signal.aborted) this.wake();
    }));
    if (isAwaited) await Promise.race([round, delay(PATIENCE_MS, undefined, { ref: false })]);
    isAwaited = false;
    return this.last;
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.current;
  }

  private async makeRound(
    etcd: EtcdClient,
    quota: number,
    restMs: number,
    operator: AbortSignal,
  ): Promise<Finding> {
    const close = (): void => etcd.close();
    const signals = [operator, this.stopped.signal];
    for (const signal of signals) signal.addEventListener('abort', close);
    try {
      if (restMs > 0) await delay(restMs, undefined, { signal: this.stopped.signal, ref: false });
      return { health: await this.housekeeper.tend(etcd, quota) };
    } catch (error) {
      return { problem: messageOf(error) };
    } finally {
      for (const signal of signals) signal.removeEventListener('abort', close);
      close();
    }
  }
}

export interface UpkeepDefinition {
  /** Not the component itself: an etcd that is full fails its probe. */
  needs: Part[];
  /** A client that has each member once. */
  connect(context: PlaneContext): EtcdClient;
  resizable(context: PlaneContext): Resizable;
  /** The sentence that says how to get past damaged data. */
  mend: string;
}

/** Looks after a plane's own etcd. Returns its usage, which is unknown while it does not answer. */
export function addUpkeep(graph: PlaneGraph, definition: UpkeepDefinition): Part<{ usage?: Usage }> {
  const upkeep = graph.add({
    name: 'etcd-upkeep',
    summary: 'compaction, defragmentation and usage',
    needs: definition.needs,
    async converge(context): Promise<Partial<Finding> & { usage?: Usage }> {
      const { jobs, wake } = context.env;
      const rounds = (jobs.get(JOB) as Rounds | undefined) ?? new Rounds(wake);
      if (STOPPED_COMPONENTS.get(context) === 'all') {
        jobs.delete(JOB);
        return rounds.stop().then(() => ({}));
      }
      jobs.set(JOB, rounds);
      const store = definition.resizable(context);
      const quota = quotaInForce(context, store.quota);
      const finding = await rounds.latest(() => definition.connect(context), quota, context.signal);
      if (!finding?.health) return finding ?? {};
      const { health } = finding;
      await IS_FULL.set(context, health.full || undefined);
      const warning = spaceWarning('Its etcd', health, store);
      if (warning) context.notice(warning);
      return { health, usage: usageOf(health) };
    },
  });
  graph.add({
    name: 'etcd-alarms',
    summary: 'an etcd that is neither full nor corrupt',
    needs: [upkeep],
    converge(context) {
      const { health, problem = 'it has not answered yet' } = context.use(upkeep);
      // Why an etcd does not answer is for its own part to say.
      if ((!health?.corrupt && !IS_FULL.get(context)) || STOPPED_COMPONENTS.get(context) === 'all') return;
      context.wakeAt(new Date(Date.now() + LOOK_AGAIN_MS));
      if (!health) throw new Waiting('Unreachable', `etcd was full when it last answered; now ${problem}`);
      if (!health.corrupt) throw fullProblem(health, definition.resizable(context));
      const cause = "etcd has raised its CORRUPT alarm: a member's data is damaged, and it serves nothing";
      throw new Stalled('Corrupt', `${cause}. ${definition.mend}`);
    },
  });
  return upkeep;
}
