import { statfs } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../base/errors.ts';
import { listFolder } from '../../base/files.ts';
import { isRunning, terminate } from '../../base/process-identity.ts';
import { lastErrorIn } from '../last-error.ts';
import { type Launch, type ProcessRecord, start, writeFiles } from './launch.ts';
import { Prober } from './probe.ts';
import { ProcessLog } from './process-log.ts';

export interface Health {
  phase: 'starting' | 'ready' | 'unhealthy' | 'down';
  /** Exits since it was last ready. */
  failures: number;
  /** Its own last error, or what its probe says. */
  detail?: string;
}

export const STOP_GRACE_MS = 10_000;

// A program tells nobody that it is ready, so it is asked: often while it starts, seldom afterwards.
const STARTING_PROBE_MS = 25;
const SLOW_START_MS = 15_000;
const STEADY_PROBE_MS = 1000;
const UNHEALTHY_AFTER_FAILED_PROBES = 2;
const RESTART_AFTER_DEAD_MS = 120_000;
const FIRST_BACKOFF_MS = 100;
const LAST_BACKOFF_MS = 10_000;
const STABLE_AFTER_MS = 30_000;
const LOW_DISK_BYTES = 128 * 1024 * 1024;

/** Keeps one process running: starts or adopts it, probes it, rotates its log and restarts it with backoff. */
export class Supervised {
  health: Health = { phase: 'starting', failures: 0 };
  /** Unknown for an adopted process until its plane has had a pass. */
  files?: Record<string, string>;
  onChange: () => void = () => {};
  private launch?: Launch;
  private hadData = false;
  private stopLoop = new AbortController();
  private loop: Promise<void> = Promise.resolve();
  private readonly log: ProcessLog;

  constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
    private record?: ProcessRecord,
  ) {
    this.log = new ProcessLog(folder);
  }

  get digest(): string | undefined {
    return this.launch?.digest;
  }

  /** Returns at once. A process that was started from another launch is stopped first. */
  keepRunning(launch: Launch): void {
    if (launch.digest === this.digest) return;
    const previous = this.release();
    this.launch = launch;
    this.health = { phase: 'starting', failures: 0 };
    const { signal } = (this.stopLoop = new AbortController());
    this.loop = previous.then(() => this.supervise(launch, signal));
  }

  /** Carries on where another supervisor left off, and returns once the process's health is known. */
  async adopt(): Promise<void> {
    if (!this.record) return;
    const { launch, process } = this.record;
    this.hadData = launch.dataFolder !== undefined && (await listFolder(launch.dataFolder)).length > 0;
    const prober = new Prober();
    const ready =
      isRunning(process) && (await prober.check(launch.probeUrl, this.stopLoop.signal)) === undefined;
    prober.close();
    // A store whose data went while nobody watched must not start empty. Its plane's pass knows if it had any.
    if (launch.dataFolder !== undefined && !this.hadData && !isRunning(process)) return;
    this.keepRunning(launch);
    if (ready) this.health = { phase: 'ready', failures: 0 };
  }

  /** Stops supervising, and leaves the process running. */
  release(): Promise<void> {
    this.launch = undefined;
    this.stopLoop.abort();
    return this.loop;
  }

  async stop(): Promise<void> {
    await this.release();
    if (this.record) await terminate(this.record.process, STOP_GRACE_MS);
  }

  private report(health: Health, signal: AbortSignal): void {
    const { phase, failures, detail } = this.health;
    if (
      signal.aborted ||
      (health.phase === phase && health.failures === failures && health.detail === detail)
    )
      return;
    this.health = health;
    this.onChange();
  }

  private async supervise(launch: Launch, signal: AbortSignal): Promise<void> {
    let restarts = 0;
    while (!signal.aborted) {
      const began = Date.now();
      const ending = await this.runOnce(launch, signal).catch(
        (error: unknown) => `could not start: ${messageOf(error)}`,
      );
      if (signal.aborted) return;
      const detail = `${ending}${await this.diskWarning()}`;
      this.report({ phase: 'down', failures: this.health.failures + 1, detail }, signal);
      restarts = Date.now() - began > STABLE_AFTER_MS ? 0 : restarts + 1;
      await pause(Math.min(FIRST_BACKOFF_MS * 2 ** restarts, LAST_BACKOFF_MS), signal);
    }
  }

  /** Returns how the process ended. */
  private async runOnce(launch: Launch, signal: AbortSignal): Promise<string> {
    const ended = new AbortController();
    let exit = Promise.resolve('ended');
    if (this.record?.launch.digest !== launch.digest || !isRunning(this.record.process)) {
      if (this.record) await terminate(this.record.process, STOP_GRACE_MS);
      if (signal.aborted) return '';
      if (this.hadData && launch.dataFolder && (await listFolder(launch.dataFolder)).length === 0) {
        throw new Error(`its data in ${launch.dataFolder} is gone`);
      }
      if (this.files) await writeFiles(this.folder, this.files);
      const started = await start(this.folder, launch, this.env);
      this.record = started.record;
      exit = started.exit.finally(() => ended.abort());
      this.report({ ...this.health, phase: 'starting' }, signal);
    }
    const { record } = this;
    await this.monitor(record, signal, ended.signal);
    if (signal.aborted) return '';
    const how = await exit;
    // What a killed process last wrote is not why it ended.
    const lastError = how.includes('SIGKILL')
      ? undefined
      : lastErrorIn(await this.log.since(record.logOffset));
    return lastError ? `${how}: ${lastError}` : how;
  }

  private async monitor(
    { launch, process }: ProcessRecord,
    signal: AbortSignal,
    ended: AbortSignal,
  ): Promise<void> {
    const interrupted = AbortSignal.any([signal, ended]);
    const prober = new Prober();
    const began = Date.now();
    let failedProbes = 0;
    let deadProbes = 0;
    while (!interrupted.aborted && isRunning(process)) {
      const problem = await prober.check(launch.probeUrl, interrupted);
      if (interrupted.aborted) break;
      const starting = this.health.phase === 'starting' && Date.now() - began < SLOW_START_MS;
      failedProbes = problem === undefined ? 0 : failedProbes + 1;
      if (problem === undefined) {
        this.hadData = true;
        this.report({ phase: 'ready', failures: 0 }, signal);
      } else if (!starting && failedProbes >= UNHEALTHY_AFTER_FAILED_PROBES) {
        this.report({ phase: 'unhealthy', failures: this.health.failures, detail: problem }, signal);
      }
      const dead =
        problem && !starting && launch.livenessUrl && (await prober.check(launch.livenessUrl, interrupted));
      deadProbes = dead ? deadProbes + 1 : 0;
      // Counted in probes, not by the clock, which jumps when a laptop wakes.
      if (deadProbes * STEADY_PROBE_MS >= RESTART_AFTER_DEAD_MS) await terminate(process, STOP_GRACE_MS);
      // On a full disk there is no room for the copy, and emptying the log is what helps.
      if (!starting) await this.log.rotate().catch(() => {});
      await pause(starting && problem ? STARTING_PROBE_MS : STEADY_PROBE_MS, interrupted);
    }
    prober.close();
  }

  /** On a full disk a process may not even get to write its error down. */
  private async diskWarning(): Promise<string> {
    const disk = await statfs(this.folder).catch(() => undefined);
    const free = disk ? disk.bavail * disk.bsize : Infinity;
    return free < LOW_DISK_BYTES
      ? ` (the disk of ${this.folder} has only ${Math.floor(free / 2 ** 20)} MiB free)`
      : '';
  }
}

function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return delay(milliseconds, undefined, { signal }).catch(() => {});
}
