import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { diskShortage, MIB } from '../../base/disk.ts';
import { messageOf } from '../../base/errors.ts';
import { listFolder } from '../../base/files.ts';
import { isRunning } from '../../base/process-identity.ts';
import { lastErrorIn } from '../last-error.ts';
import { Prober } from '../probe.ts';
import {
  digestsOf,
  hasItsFiles,
  type Launch,
  type ProcessRecord,
  readFiles,
  recordFile,
  scratchFolder,
  start,
  stopRecorded,
  writeFiles,
} from './launch.ts';
import { ProcessLog } from './process-log.ts';

export interface Health {
  /** `answering` is the end of a start: it serves, and says that it is not ready. */
  phase: 'starting' | 'answering' | 'ready' | 'unhealthy' | 'down';
  /** Exits since it was last ready. */
  failures: number;
  /** Its own last error, or what its probe says. */
  detail?: string;
}

// A program tells nobody that it is ready, so it is asked: often while it starts, seldom afterwards.
const STARTING_PROBE_MS = 40;
/** A start that drags on shares the processor with others, so it is asked less often: at a cost of this share of its length. */
const PROBE_LAG = 0.03;
const SLOW_START_MS = 15_000;
const STEADY_PROBE_MS = 1000;
const UNHEALTHY_AFTER_FAILED_PROBES = 2;
const RESTART_AFTER_DEAD_MS = 120_000;
const FIRST_BACKOFF_MS = 100;
const LAST_BACKOFF_MS = 5000;
const STABLE_AFTER_MS = 30_000;
const LONGEST_PROBATION_MS = 5000;
const UNPROBED_PROBATION_MS = 500;
const LOW_DISK_BYTES = 128 * MIB;

/** Keeps one process running: starts or adopts it, probes it, rotates its log and restarts it with backoff. */
export class Supervised {
  health: Health = { phase: 'starting', failures: 0 };
  /** Unknown for an adopted process until its plane has had a reconcile. */
  files?: Record<string, string>;
  onChange: () => void = () => {};
  /** What it is kept running from. */
  launch?: Launch;
  /** Whether this launch has ever passed its probe. One that was adopted is taken to have. */
  wasReady = false;
  /** The last launch that was ready, until this one has been for a while. */
  earlier?: { launch: Launch; files?: Record<string, string>; replacedAt: number };
  /** A process that a new launch replaces is killed at once. */
  isUrgent = false;
  /** 0 for a process that was adopted. */
  startedAt = 0;
  private hadData = false;
  /** How long it must stay up before its probe is believed, since some programs pass it and then give up. */
  private probationMs = 0;
  private restarts = 0;
  private lacksInput = false;
  private backoff = new AbortController();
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

  get isStore(): boolean {
    const { dataFolder, besideStore = false } = this.launch ?? this.record?.launch ?? {};
    return dataFolder !== undefined || besideStore;
  }

  /** Returns at once. A process that was started from another launch is stopped first. */
  keepRunning(launch: Launch, files = this.files): void {
    const isSame = launch.digest === this.digest;
    const isSound = this.health.phase === 'ready' || (this.wasReady && this.health.failures === 0);
    if (!isSame && this.launch && isSound)
      this.earlier = { launch: this.launch, files: this.files, replacedAt: Date.now() };
    const wasAdopted = isSame && !this.files && files !== undefined;
    this.files = files;
    this.launch = launch;
    // It may have failed for want of its files, or of a process that its plane has brought back since.
    if (wasAdopted) this.forgive();
    if (isSame && this.lacksInput) this.backoff.abort();
    if (isSame) return;
    this.stopLoop.abort();
    this.wasReady = false;
    this.health = { phase: 'starting', failures: 0 };
    this.restarts = this.probationMs = 0;
    const { signal } = (this.stopLoop = new AbortController());
    this.loop = this.loop.then(() => this.supervise(launch, signal));
  }

  /** Runs the earlier launch again, and records there that this one failed. */
  goBack(cause: string): void {
    const { earlier, digest } = this;
    if (!earlier || !digest) return;
    this.keepRunning({ ...earlier.launch, refused: { digest, cause } }, earlier.files);
    this.earlier = undefined;
    this.wasReady = true;
  }

  /** Starts it again at once and forgets its failures, for when their cause may have been fixed. */
  forgive(): void {
    if (this.health.failures === 0) return;
    this.health = { phase: 'starting', failures: 0 };
    this.restarts = 0;
    this.backoff.abort();
  }

  /** Carries on where another supervisor left off, and returns once the process's health is known. */
  async adopt(): Promise<void> {
    if (!this.record?.launch.digest) return;
    const { launch, process } = this.record;
    this.hadData = launch.dataFolder !== undefined && (await listFolder(launch.dataFolder)).length > 0;
    const prober = new Prober(launch.probeClient);
    const ready =
      isRunning(process) && !(launch.probeUrl && (await prober.check(launch.probeUrl, this.stopLoop.signal)));
    prober.close();
    // A store whose data went while nobody watched must not start empty. Its plane's reconcile knows if it had any.
    if (launch.dataFolder !== undefined && !this.hadData && !isRunning(process)) return;
    this.keepRunning(launch);
    this.wasReady = true;
    if (ready) this.health = { phase: 'ready', failures: 0 };
  }

  /** Stops supervising, and leaves the process running. */
  release(): Promise<void> {
    this.launch = undefined;
    this.stopLoop.abort();
    return this.loop;
  }

  /** Leaves the process running and recorded, even if its record was deleted or damaged. */
  async handOver(): Promise<void> {
    await this.release();
    const file = recordFile(this.folder);
    if (this.record?.launch.digest && isRunning(this.record.process) && !(await file.read()))
      await file.write(this.record);
  }

  async stop(graceMs?: number): Promise<void> {
    await this.release();
    if (this.record) await stopRecorded(this.record, graceMs);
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
    while (!signal.aborted) {
      const began = Date.now();
      const ending = await this.runOnce(launch, signal).catch(
        (error: unknown) => `could not start: ${messageOf(error)}`,
      );
      if (signal.aborted) return;
      // On a full disk a process may not even get to write its error down.
      const shortage = await diskShortage(this.folder, LOW_DISK_BYTES);
      const detail = shortage ? `${ending} (${shortage})` : ending;
      const lived = Date.now() - began;
      const gaveUp = ending.startsWith('exited') && lived < STABLE_AFTER_MS;
      this.probationMs = gaveUp ? Math.min(2 * lived, LONGEST_PROBATION_MS) : 0;
      this.restarts = lived < STABLE_AFTER_MS ? this.restarts + 1 : 0;
      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.restarts, LAST_BACKOFF_MS);
      const forgiven = (this.backoff = new AbortController()).signal;
      this.report({ phase: 'down', failures: this.health.failures + 1, detail }, signal);
      await pause(backoffMs, AbortSignal.any([signal, forgiven]));
    }
  }

  /** Returns how the process ended. */
  private async runOnce(launch: Launch, signal: AbortSignal): Promise<string> {
    const ended = new AbortController();
    let exit = Promise.resolve('ended');
    if (this.record?.launch.digest !== launch.digest || !isRunning(this.record.process)) {
      if (this.record) await stopRecorded(this.record, this.isUrgent ? 0 : undefined);
      await this.untilStartable(launch, signal);
      if (signal.aborted) return '';
      if (this.hadData && launch.dataFolder && (await listFolder(launch.dataFolder)).length === 0) {
        throw new Error(`its data in ${launch.dataFolder} is gone`);
      }
      await this.rotateLog();
      if (this.record?.launch.digest !== launch.digest) await this.clearFolder();
      const { files } = this;
      if (files) await writeFiles(this.folder, files);
      const digests = files ? digestsOf(files) : this.record?.files;
      const started = await start(this.folder, launch, this.env, digests);
      this.record = started.record;
      this.startedAt = Date.now();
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

  /** A deleted cache or a power cut is no failure of the process. The report wakes its plane, which puts back what it lacks. */
  private async untilStartable(launch: Launch, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const mended = (this.backoff = new AbortController()).signal;
      const detail = await this.missingInput(launch);
      this.lacksInput = detail !== undefined;
      if (!this.lacksInput) return;
      this.report({ phase: 'down', failures: this.health.failures, detail }, signal);
      await pause(STEADY_PROBE_MS, AbortSignal.any([signal, mended]));
    }
  }

  private async missingInput({ command: [program], digest }: Launch): Promise<string | undefined> {
    if (isAbsolute(program) && !existsSync(program)) return `waits for its program, ${program}`;
    const fromDisk = !this.files && this.record?.launch.digest === digest ? this.record : undefined;
    return fromDisk && !(await hasItsFiles(this.folder, fromDisk)) ? 'waits for its files' : undefined;
  }

  /** Makes way for another launch. The record goes first, so that no kill leaves it with the files of the next. */
  private async clearFolder(): Promise<void> {
    const { earlier, folder } = this;
    if (earlier) earlier.files ??= await readFiles(folder);
    await rm(recordFile(folder).path, { force: true });
    await rm(scratchFolder(folder), { recursive: true, force: true });
  }

  private async monitor(
    { launch, process }: ProcessRecord,
    signal: AbortSignal,
    ended: AbortSignal,
  ): Promise<void> {
    const interrupted = AbortSignal.any([signal, ended]);
    const prober = new Prober(launch.probeClient);
    await pause(Math.max(this.probationMs, launch.probeUrl ? 0 : UNPROBED_PROBATION_MS), interrupted);
    const began = Date.now();
    let failedProbes = 0;
    let deadProbes = 0;
    while (!interrupted.aborted && isRunning(process)) {
      const problem = launch.probeUrl && (await prober.check(launch.probeUrl, interrupted));
      if (interrupted.aborted) break;
      const starting =
        ['starting', 'answering'].includes(this.health.phase) && Date.now() - began < SLOW_START_MS;
      failedProbes = problem === undefined ? 0 : failedProbes + 1;
      if (problem === undefined) {
        this.hadData = this.wasReady = true;
        if (Date.now() - began > STABLE_AFTER_MS) this.earlier = undefined;
        this.report({ phase: 'ready', failures: 0 }, signal);
      } else if (starting && prober.wasAnswered) {
        this.report({ ...this.health, phase: 'answering' }, signal);
      } else if (!starting && failedProbes >= UNHEALTHY_AFTER_FAILED_PROBES) {
        this.report({ phase: 'unhealthy', failures: this.health.failures, detail: problem }, signal);
      }
      const dead =
        problem && !starting && launch.livenessUrl && (await prober.check(launch.livenessUrl, interrupted));
      deadProbes = dead ? deadProbes + 1 : 0;
      // Counted in probes, not by the clock, which jumps when a laptop wakes.
      if (deadProbes * STEADY_PROBE_MS >= RESTART_AFTER_DEAD_MS) await stopRecorded({ launch, process });
      if (!starting) await this.rotateLog();
      const soonMs = Math.max(STARTING_PROBE_MS, (Date.now() - began) * PROBE_LAG);
      await pause(starting && problem ? soonMs : STEADY_PROBE_MS, interrupted);
    }
    prober.close();
  }

  /** On a full disk there is no room for the copy, and emptying the log is what helps. */
  private rotateLog(): Promise<void> {
    return this.log.rotate().catch(() => {});
  }
}

function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return delay(milliseconds, undefined, { signal }).catch(() => {});
}
