import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { open, readFile, realpath, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CATALOG_KINDS } from '../../apis/catalog.ts';
import { sourceSettingsOf } from '../../artifacts/source-settings.ts';
import { azureVariables } from '../../azure/variables.ts';
import { digestOf, sameJson } from '../../base/digest.ts';
import { diskShortage, MIB } from '../../base/disk.ts';
import { makePrivateFolder, unlessMissing } from '../../base/files.ts';
import { lockHolder, type Release, tryLock } from '../../base/lock.ts';
import { inodeOf } from '../../base/paths.ts';
import { assertRunsPlanes } from '../../base/platform.ts';
import { isRunning, type ProcessIdentity, terminate } from '../../base/process-identity.ts';
import type { Settings } from '../../base/settings.ts';
import { firstProblem, type PartState } from '../../engine/part-state.ts';
import { lastErrorIn } from '../../runtime/last-error.ts';
import { recordedProcesses, stopProcesses } from '../../runtime/processes/found-processes.ts';
import { type LogWriter, writersIn } from '../../runtime/processes/log-writers.ts';
import { PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import { Ports } from '../../runtime/processes/ports.ts';
import { ProcessLog } from '../../runtime/processes/process-log.ts';
import {
  DAEMON_GRACE_MS,
  type DaemonSetup,
  HostFolder,
  type HostStatus,
  type ProgramSettings,
} from './home.ts';
import { type HomeLocation, refusalOfCopy } from './location.ts';
import { hasHadHost, restoreFromSpare } from './lost-state.ts';
import { assertOwnHome } from './owner.ts';

const POLL_MS = 20;
const WATCH_MS = 500;
const FULL_DISK_BYTES = MIB;
// A daemon writes its status as soon as it has the lock, and again right after its kubeconfig.
const DAMAGE_PATIENCE_MS = 3000;
const DAEMON_STARTS = 3;
// Longer than the supervisor's longest backoff, so that a component has been tried again since the command began.
const STALL_PATIENCE_MS = 12_000;

export interface StartOptions {
  signal: AbortSignal;
  /** Replaces a daemon of any other build, or one that serves other groups. */
  refresh?: { controllers?: string };
  onProgress?: (parts: PartState[]) => void;
}

export interface Stopped {
  hadHost: boolean;
  /** How many port forwards were ended. */
  forwards: number;
}

/** What a command leaves unset stays as the running daemon has it. */
function programSettingsOf(ours: ProgramSettings, running?: ProgramSettings): ProgramSettings {
  return {
    cache: ours.cache,
    binDir: ours.binDir ?? running?.binDir,
    artifactsDir: ours.artifactsDir ?? running?.artifactsDir,
    registry: ours.registry ?? running?.registry,
    programSources: ours.programSources ?? running?.programSources,
    etcdReleases: ours.etcdReleases ?? running?.etcdReleases,
  };
}

export async function setupOf(settings: Settings, entry: string, controllers?: string): Promise<DaemonSetup> {
  // Refused here, before a working daemon makes way for one that cannot start.
  sourceSettingsOf(settings);
  // The entry names every chunk of the bundle by its digest.
  const build = digestOf(await readFile(entry, 'utf8'));
  const variables = azureVariables(settings.env);
  const azure = Object.keys(variables).length > 0 ? digestOf(variables) : undefined;
  const { backupDir } = settings;
  return {
    ...programSettingsOf(settings),
    backupDir,
    controllers,
    azure,
    entry: await realpath(entry),
    build,
  };
}

const isDaemon = ({ folder }: LogWriter): boolean => folder === 'host';
const isForward = ({ folder }: LogWriter): boolean => folder.startsWith('forwards/');

async function endAll(writers: LogWriter[]): Promise<void> {
  await Promise.all(writers.map((writer) => terminate(writer.process, DAEMON_GRACE_MS)));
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
    private readonly location: HomeLocation,
  ) {
    this.folder = new HostFolder(location.path);
  }

  async exists(): Promise<boolean> {
    this.assertUsable();
    return (await hasHadHost(this.folder)) || (await lockHolder(this.folder.lock)) !== undefined;
  }

  /** Undefined unless a daemon is running. */
  async status(): Promise<HostStatus | undefined> {
    this.assertUsable();
    const [holder, status] = await Promise.all([lockHolder(this.folder.lock), this.folder.status.read()]);
    return holder && sameJson(holder, status?.daemon) ? status : undefined;
  }

  /** Those that the daemon would have after a command from this environment. */
  async programSettings(): Promise<ProgramSettings> {
    assertRunsPlanes();
    // A home that cannot be used has no daemon of ours.
    return programSettingsOf(this.settings, (await this.status().catch(() => undefined))?.setup);
  }

  /** Whether `down` ended the last daemon, rather than a crash or a kill. */
  async wasStopped(): Promise<boolean> {
    const status = await this.folder.status.read();
    return status ? status.stopped === true : !existsSync(this.folder.status.path);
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

  /** Puts back the host's state and root keys. A daemon that has missed them makes way for another. */
  async restoreState(): Promise<void> {
    const running = await this.status();
    await restoreFromSpare(this.folder);
    if (running && !running.ready) await this.endDaemon(running.daemon);
  }

  /** Stops all that runs for this home, whatever its records say, and nothing else. */
  async stop({ purge, signal }: { purge: boolean; signal: AbortSignal }): Promise<Stopped> {
    const { path: home, original } = this.location;
    assertOwnHome(home, this.settings.env);
    const hasFiles = existsSync(this.folder.path) || (await PlaneFolder.all(home)).length > 0;
    // The lock and the records of a copy name the original's processes.
    const release = hasFiles && original === undefined ? await this.takeLock(signal) : undefined;
    const found = writersIn(home);
    if (release) await this.markStopped();
    await endAll(found.filter(isDaemon));
    if (release) await stopProcesses(await PlaneFolder.all(home));
    // Port forwards, and processes whose folders were deleted.
    await endAll(writersIn(home));
    if (purge && hasFiles) await this.purge();
    await release?.();
    const forwards = found.filter(isForward).length;
    return { hadHost: hasFiles || found.length > forwards, forwards };
  }

  private assertUsable(): void {
    assertRunsPlanes();
    const { path, original } = this.location;
    assertOwnHome(path, this.settings.env);
    if (original !== undefined) throw refusalOfCopy(path, original);
  }

  private async takeLock(signal: AbortSignal): Promise<Release> {
    for (;;) {
      const release = await tryLock(this.folder.lock);
      if (release) return release;
      // The holder may be another `down`, which is left to finish.
      const holder = await lockHolder(this.folder.lock);
      if (holder && this.isDaemon(holder)) {
        // First, or a waiting command would take the daemon's end for a crash and start another.
        await this.markStopped();
        await this.endDaemon(holder);
      } else {
        await delay(POLL_MS, undefined, { signal });
      }
    }
  }

  private isDaemon(holder: ProcessIdentity): boolean {
    return (
      sameJson(holder, this.folder.status.peek()?.daemon) ||
      writersIn(this.location.path).some((writer) => isDaemon(writer) && sameJson(writer.process, holder))
    );
  }

  /** One from before a move gets no time, in which it would write to where the home was. */
  private endDaemon(daemon: ProcessIdentity): Promise<void> {
    return terminate(daemon, this.location.moved ? 0 : DAEMON_GRACE_MS);
  }

  private async untilReady(
    setup: DaemonSetup,
    { signal, onProgress }: Omit<StartOptions, 'refresh'>,
  ): Promise<HostStatus> {
    const began = Date.now();
    let child: { exited: boolean } | undefined;
    let starts = 0;
    let damagedPolls = 0;
    const earlier = (await this.folder.status.read())?.daemon;
    for (;;) {
      const [holder, status] = await Promise.all([lockHolder(this.folder.lock), this.folder.status.read()]);
      if (status?.failure && !sameJson(status.daemon, earlier))
        throw new Error(`The local host cannot start: ${status.failure}`);
      const current = status && sameJson(holder, status.daemon) ? status : undefined;
      if (holder && (!current || (current.ready && !(await this.hasKubeconfig(current))))) {
        // A new daemon writes both files again.
        if (++damagedPolls % (DAMAGE_PATIENCE_MS / POLL_MS) === 0 && this.isDaemon(holder))
          await this.endDaemon(holder);
      } else if (current) {
        damagedPolls = 0;
        if (current.ready && (await this.componentsRun())) return current;
        onProgress?.(current.parts);
        const trouble = Date.now() - began > STALL_PATIENCE_MS && (await this.troubleOf(current));
        if (trouble) throw notWorking(trouble);
      } else if (!child || child.exited) {
        if (++starts > DAEMON_STARTS) throw await this.daemonFailure();
        child = await this.spawnDaemon(setup);
      }
      await delay(POLL_MS, undefined, { signal });
    }
  }

  private async hasKubeconfig({ kubeconfig: digest }: HostStatus): Promise<boolean> {
    const text = await unlessMissing(readFile(this.folder.kubeconfig, 'utf8'));
    return digest === undefined ? Boolean(text) : digestOf(text) === digest;
  }

  /** The daemon takes a moment to notice that a process has died, and until then its status is too good. */
  private async componentsRun(): Promise<boolean> {
    const id = this.folder.hostId();
    const recorded = id ? await recordedProcesses([new PlaneFolder(this.location.path, id)]) : [];
    return recorded.every(({ process }) => isRunning(process));
  }

  private async troubleOf({ parts }: HostStatus): Promise<string | undefined> {
    const problem = firstProblem(parts);
    if (problem && problem.state !== 'Waiting') return `${problem.name}: ${problem.message}`;
    return diskShortage(this.folder.path, FULL_DISK_BYTES);
  }

  private async markStopped(): Promise<void> {
    const status = this.folder.status.peek();
    // On a full disk the processes are stopped all the same.
    if (status) await this.folder.status.write({ ...status, ready: false, stopped: true }).catch(() => {});
    else await rm(this.folder.status.path, { force: true });
  }

  private async purge(): Promise<void> {
    const { path: home } = this.location;
    for (const plane of await PlaneFolder.all(home)) {
      // A claim that stays is void once its file has gone.
      await new Ports(plane.portsFile).release().catch(() => {});
      await rm(plane.path, { recursive: true, force: true });
    }
    await rm(this.folder.path, { recursive: true, force: true });
    const backups = join(home, 'backups');
    for (const { kind } of CATALOG_KINDS)
      await rm(join(backups, kind.toLowerCase()), { recursive: true, force: true });
    // Whatever else the user keeps in the home is not ours to delete. A home that was named by a link stays too.
    for (const folder of [backups, PlaneFolder.root(home), this.settings.home])
      await rmdir(folder).catch(() => {});
  }

  /** Also stops a daemon that was started otherwise. Its planes keep running, and the next one adopts them. */
  private async wantedSetup(refresh: StartOptions['refresh']): Promise<DaemonSetup> {
    const running = await this.status();
    const last = (await this.folder.status.read())?.setup ?? (await this.folder.setup.read());
    // Backups must not move to another folder because another shell started the daemon.
    const settings = { ...this.settings, backupDir: this.settings.backupDir ?? last?.backupDir };
    const ours = await setupOf(settings, this.entry, refresh?.controllers ?? last?.controllers);
    if (!running) return ours;
    const wanted = {
      ...ours,
      ...programSettingsOf(ours, running.setup),
      // Only `up` hands a running daemon other credentials.
      azure: (refresh && ours.azure) ?? running.setup.azure,
    };
    // A second installation of planeyard takes the host over only when it is asked to, by `up`.
    const isOutdated = (refresh || wanted.entry === running.setup.entry) && !sameJson(wanted, running.setup);
    const place = { path: this.folder.path, inode: inodeOf(this.folder.path) };
    if (isOutdated || (this.location.moved && !sameJson(running.folder, place)))
      await this.endDaemon(running.daemon);
    return wanted;
  }

  private async spawnDaemon(setup: DaemonSetup): Promise<{ exited: boolean }> {
    await makePrivateFolder(this.folder.path);
    const output = await open(new ProcessLog(this.folder.path).path, 'a', 0o600);
    const state = { exited: false };
    const env = {
      ...this.settings.env,
      PLANEYARD_HOME: this.location.path,
      PLANEYARD_CACHE: setup.cache,
      PLANEYARD_BIN_DIR: setup.binDir,
      PLANEYARD_ARTIFACTS: setup.artifactsDir,
      PLANEYARD_BACKUP_DIR: setup.backupDir,
      PLANEYARD_REGISTRY: setup.registry,
      PLANEYARD_PROGRAM_SOURCES: setup.programSources,
      PLANEYARD_ETCD_RELEASES: setup.etcdReleases,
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
