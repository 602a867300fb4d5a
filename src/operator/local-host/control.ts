import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { open, readFile, realpath, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CATALOG_KINDS } from '../../apis/catalog.ts';
import { azureVariables } from '../../azure/variables.ts';
import { digestOf, sameJson } from '../../base/digest.ts';
import { diskShortage, MIB } from '../../base/disk.ts';
import { makePrivateFolder } from '../../base/files.ts';
import { lockHolder, tryLock } from '../../base/lock.ts';
import { isRunning, terminate } from '../../base/process-identity.ts';
import type { Settings } from '../../base/settings.ts';
import { firstProblem, type PartState } from '../../engine/part-state.ts';
import { lastErrorIn } from '../../runtime/last-error.ts';
import { PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import { Ports } from '../../runtime/processes/ports.ts';
import { ProcessLog } from '../../runtime/processes/process-log.ts';
import { recordedProcesses, stopProcesses } from '../../runtime/processes/supervisor.ts';
import { type DaemonSetup, HostFolder, type HostStatus } from './home.ts';

const POLL_MS = 20;
const WATCH_MS = 500;
const FULL_DISK_BYTES = MIB;
const DAEMON_GRACE_MS = 5000;
const DAEMON_STARTS = 3;
// Longer than the supervisor's longest backoff, so that a component has been tried again since the command began.
const STALL_PATIENCE_MS = 12_000;

export interface StartOptions {
  signal: AbortSignal;
  /** Replaces a daemon of any other build, or one that serves other groups. */
  refresh?: { controllers?: string };
  onProgress?: (parts: PartState[]) => void;
}

export async function setupOf(settings: Settings, entry: string, controllers?: string): Promise<DaemonSetup> {
  const { cache, binDir, artifactsDir, backupDir, registry } = settings;
  // The entry names every chunk of the bundle by its digest.
  const build = digestOf(await readFile(entry, 'utf8'));
  const variables = azureVariables(settings.env);
  const azure = Object.keys(variables).length > 0 ? digestOf(variables) : undefined;
  const folders = { cache, binDir, artifactsDir, backupDir };
  return { ...folders, registry, controllers, azure, entry: await realpath(entry), build };
}

function notWorking(cause: string): Error {
  return new Error(`The local host is not working: ${cause}`);
}

/** Starts, finds and stops the local host from outside. */
export class LocalHostControl {
  readonly folder: HostFolder;

  constructor(
    private readonly settings: Settings,
    /** The path of the CLI's bundle. */
    private readonly entry: string,
  ) {
    this.folder = new HostFolder(settings.home);
  }

  async exists(): Promise<boolean> {
    return (
      (await this.folder.state.read()) !== undefined || (await lockHolder(this.folder.lock)) !== undefined
    );
  }

  /** Undefined unless a daemon is running. */
  async status(): Promise<HostStatus | undefined> {
    const [holder, status] = await Promise.all([lockHolder(this.folder.lock), this.folder.status.read()]);
    return holder && sameJson(holder, status?.daemon) ? status : undefined;
  }

  /** Whether `down` ended the last daemon, rather than a crash or a kill. */
  async wasStopped(): Promise<boolean> {
    const status = await this.folder.status.read();
    return status === undefined || status.stopped === true;
  }

  /** Any number of commands may do this at once: each starts a daemon, and all but the one that gets the lock exit. */
  async start({ refresh, ...options }: StartOptions): Promise<HostStatus> {
    return this.untilReady(await this.wantedSetup(refresh), options);
  }

  /** For a command that waits for the operator: replaces a dead one, and throws if the host stops working. */
  async keepUp(setup: DaemonSetup, signal: AbortSignal): Promise<never> {
    let fullChecks = 0;
    for (;;) {
      await delay(WATCH_MS, undefined, { signal, ref: false });
      if (await this.wasStopped()) throw new Error('The local host was stopped by planeyard down.');
      await this.untilReady(setup, { signal });
      // On a full disk neither the daemon nor the host's API can record that anything is wrong.
      const shortage = await diskShortage(this.folder.path, FULL_DISK_BYTES);
      fullChecks = shortage ? fullChecks + 1 : 0;
      if (shortage && fullChecks * WATCH_MS > STALL_PATIENCE_MS) throw notWorking(shortage);
    }
  }

  /** Stops the daemon and every process. Returns false if the home has no host. */
  async stop({ purge, signal }: { purge: boolean; signal: AbortSignal }): Promise<boolean> {
    const planes = await PlaneFolder.all(this.settings.home);
    if (planes.length === 0 && !existsSync(this.folder.lock)) return false;
    let release = await tryLock(this.folder.lock);
    while (!release) {
      // The holder may be another `down`, which is left to finish.
      const running = await this.status();
      if (running) {
        // First, or a waiting command would take the daemon's end for a crash and start another.
        await this.markStopped();
        await terminate(running.daemon, DAEMON_GRACE_MS);
      } else {
        await delay(POLL_MS, undefined, { signal });
      }
      release = await tryLock(this.folder.lock);
    }
    await this.markStopped();
    await stopProcesses(await PlaneFolder.all(this.settings.home));
    if (purge) await this.purge();
    await release();
    return true;
  }

  private async untilReady(
    setup: DaemonSetup,
    { signal, onProgress }: Omit<StartOptions, 'refresh'>,
  ): Promise<HostStatus> {
    const began = Date.now();
    let child: { exited: boolean } | undefined;
    let starts = 0;
    const earlier = (await this.folder.status.read())?.daemon;
    for (;;) {
      const [holder, status] = await Promise.all([lockHolder(this.folder.lock), this.folder.status.read()]);
      if (status?.failure && !sameJson(status.daemon, earlier))
        throw new Error(`The local host cannot start: ${status.failure}`);
      if (status && sameJson(holder, status.daemon)) {
        if (status.ready && (await this.componentsRun())) return status;
        onProgress?.(status.parts);
        const trouble = Date.now() - began > STALL_PATIENCE_MS && (await this.troubleOf(status));
        if (trouble) throw notWorking(trouble);
      } else if (!holder && (!child || child.exited)) {
        if (++starts > DAEMON_STARTS) throw await this.daemonFailure();
        child = await this.spawnDaemon(setup);
      }
      await delay(POLL_MS, undefined, { signal });
    }
  }

  /** The daemon takes a moment to notice that a process has died, and until then its status is too good. */
  private async componentsRun(): Promise<boolean> {
    const state = await this.folder.state.read();
    const recorded = state ? await recordedProcesses([new PlaneFolder(this.settings.home, state.id)]) : [];
    return recorded.every(({ process }) => isRunning(process));
  }

  private async troubleOf({ parts }: HostStatus): Promise<string | undefined> {
    const problem = firstProblem(parts);
    if (problem && problem.state !== 'Waiting') return `${problem.name}: ${problem.message}`;
    return diskShortage(this.folder.path, FULL_DISK_BYTES);
  }

  private async markStopped(): Promise<void> {
    const status = await this.folder.status.read();
    // On a full disk the processes are stopped all the same.
    if (status) await this.folder.status.write({ ...status, ready: false, stopped: true }).catch(() => {});
  }

  private async purge(): Promise<void> {
    const { home } = this.settings;
    for (const plane of await PlaneFolder.all(home)) {
      // A damaged file is no obstacle: its claims are void once it has gone.
      await new Ports(plane.portsFile).release().catch(() => {});
      await rm(plane.path, { recursive: true, force: true });
    }
    await rm(this.folder.path, { recursive: true, force: true });
    const backups = join(home, 'backups');
    for (const { kind } of CATALOG_KINDS)
      await rm(join(backups, kind.toLowerCase()), { recursive: true, force: true });
    // Whatever else the user keeps in the home is not ours to delete.
    for (const folder of [backups, PlaneFolder.root(home), home]) await rmdir(folder).catch(() => {});
  }

  /** Also stops a daemon that was started otherwise. Its planes keep running, and the next one adopts them. */
  private async wantedSetup(refresh: StartOptions['refresh']): Promise<DaemonSetup> {
    const running = await this.status();
    const last = (await this.folder.status.read())?.setup;
    // Backups must not move to another folder because another shell started the daemon.
    const settings = { ...this.settings, backupDir: this.settings.backupDir ?? last?.backupDir };
    const ours = await setupOf(settings, this.entry, refresh?.controllers ?? last?.controllers);
    if (!running) return ours;
    const { binDir, artifactsDir, registry } = running.setup;
    const wanted = {
      ...ours,
      binDir: ours.binDir ?? binDir,
      artifactsDir: ours.artifactsDir ?? artifactsDir,
      registry: ours.registry ?? registry,
      // Only `up` hands a running daemon other credentials.
      azure: (refresh && ours.azure) ?? running.setup.azure,
    };
    // A second installation of planeyard takes the host over only when it is asked to, by `up`.
    if ((refresh || wanted.entry === running.setup.entry) && !sameJson(wanted, running.setup)) {
      await terminate(running.daemon, DAEMON_GRACE_MS);
    }
    return wanted;
  }

  private async spawnDaemon(setup: DaemonSetup): Promise<{ exited: boolean }> {
    await makePrivateFolder(this.folder.path);
    const output = await open(new ProcessLog(this.folder.path).path, 'a', 0o600);
    const state = { exited: false };
    const env = {
      ...this.settings.env,
      PLANEYARD_HOME: this.settings.home,
      PLANEYARD_CACHE: setup.cache,
      PLANEYARD_BIN_DIR: setup.binDir,
      PLANEYARD_ARTIFACTS: setup.artifactsDir,
      PLANEYARD_BACKUP_DIR: setup.backupDir,
      PLANEYARD_REGISTRY: setup.registry,
    };
    const args = [
      setup.entry,
      'local-host',
      ...(setup.controllers ? ['--controllers', setup.controllers] : []),
    ];
    spawn(process.execPath, args, {
      cwd: this.folder.path,
      env,
      detached: true,
      stdio: ['ignore', output.fd, output.fd],
    })
      .once('exit', () => (state.exited = true))
      .once('error', () => (state.exited = true))
      .unref();
    await output.close();
    return state;
  }

  private async daemonFailure(): Promise<Error> {
    const log = new ProcessLog(this.folder.path);
    const cause = (await diskShortage(this.folder.path, FULL_DISK_BYTES)) ?? lastErrorIn(await log.since(0));
    return new Error(`The local host keeps exiting: ${cause ?? 'it wrote nothing'}. See ${log.path}.`);
  }
}
