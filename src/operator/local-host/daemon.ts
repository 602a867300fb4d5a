import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { HostClient } from '../../apis/host-client.ts';
import { selectGroups } from '../../apis/catalog.ts';
import { OPEN_POLICY, OPERATOR_NAMESPACE } from '../../apis/policy.ts';
import { ProgramStore } from '../../artifacts/program-store.ts';
import { BackupQueue } from '../../backup/queue.ts';
import { digestOf, sameJson } from '../../base/digest.ts';
import { messageOf } from '../../base/errors.ts';
import { neverMakeAgain, writePrivateFile } from '../../base/files.ts';
import { lockHolder, tryLock } from '../../base/lock.ts';
import { inodeOf } from '../../base/paths.ts';
import { terminate } from '../../base/process-identity.ts';
import type { Settings } from '../../base/settings.ts';
import { stateOfFailure } from '../../engine/converge.ts';
import { firstProblem, type PartState } from '../../engine/part-state.ts';
import { connectionFromSecret } from '../../kube/kubeconfig.ts';
import type { RuntimeFactory } from '../../runtime/contract.ts';
import { Downloads } from '../../runtime/processes/downloads.ts';
import { stopProcesses } from '../../runtime/processes/found-processes.ts';
import { writersIn } from '../../runtime/processes/log-writers.ts';
import { PlaneFolder } from '../../runtime/processes/plane-folder.ts';
import { ProcessLog } from '../../runtime/processes/process-log.ts';
import { processRuntime } from '../../runtime/processes/process-runtime.ts';
import { Supervisor } from '../../runtime/processes/supervisor.ts';
import { runOperator } from '../operator.ts';
import { parseSettings, settingTexts } from '../settings.ts';
import { DAEMON_GRACE_MS, type DaemonSetup, HostFolder, type HostStatus } from './home.ts';
import { startHostPlane } from './host-plane.ts';
import { type HomeLocation, locateHome, refusalOfCopy, settleHome } from './location.ts';
import { assertStateIsKept, explainLoss, keepSpare } from './lost-state.ts';
import { assertOwnHome } from './owner.ts';

const HOUSEKEEPING_MS = 1000;
const OPERATOR_RETRY_MS = 1000;

/** The local host's one long-lived process. Returns at once if another has the home. Planes outlive it. */
export async function runDaemon(
  settings: Settings,
  setup: DaemonSetup,
  log: Logger,
  stop: AbortSignal,
): Promise<void> {
  assertOwnHome(settings.home, settings.env);
  const location = locateHome(settings.home);
  const { path: home, original } = location;
  if (original !== undefined) throw refusalOfCopy(home, original);
  const folder = new HostFolder(home);
  const daemon = (await tryLock(folder.lock)) && (await lockHolder(folder.lock));
  if (!daemon) return;
  // A process that is started where the home was would hold its port, and no command would find it.
  neverMakeAgain(home);
  const place = { path: folder.path, inode: inodeOf(folder.path) };
  const status = { daemon, setup, folder: place, parts: [], ready: false };
  await new Daemon({ ...settings, home }, location, folder, status, log, stop).run();
}

class Daemon {
  private readonly quit = new AbortController();
  private readonly signal: AbortSignal;
  private readonly supervisor: Supervisor;
  private readonly runtime: RuntimeFactory;
  private operator?: { kubeconfig: string; stop: AbortController; ended: Promise<void> };
  private hostParts: PartState[] = [];
  private operatorPart: PartState = { name: 'operator', state: 'Blocked' };
  private published: Promise<HostStatus | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly settings: Settings,
    private readonly location: HomeLocation,
    private readonly folder: HostFolder,
    private status: HostStatus,
    private readonly log: Logger,
    stop: AbortSignal,
  ) {
    this.signal = AbortSignal.any([stop, this.quit.signal]);
    this.supervisor = new Supervisor(settings.home, settings.env);
    this.runtime = processRuntime(
      this.supervisor,
      new Downloads(new ProgramStore(settings), settings.registry, this.signal),
    );
  }

  async run(): Promise<void> {
    const { folder, runtime, signal } = this;
    const stopped = once(signal, 'abort');
    this.log.info({ pid: process.pid }, 'local host starting');
    // Commands could neither use nor stop a daemon that has no status, so a failure here ends it.
    await folder.status.write(this.status);
    try {
      await this.adopt();
      await startHostPlane({
        folder,
        runtime,
        signal,
        onReconcile: (...outcome) => this.onHostReconcile(...outcome),
      });
      await this.recordHome();
      await Promise.race([this.keepHouse(), stopped]);
    } catch (error) {
      if (!signal.aborted) await this.giveUp(messageOf(error));
    }
    await this.operator?.ended;
    // If the home was deleted or moved under us, its processes have lost their files.
    await (this.hasHome() ? this.supervisor.release() : this.supervisor.stopAll());
    this.log.info('local host stopped');
  }

  private async adopt(): Promise<void> {
    const { path: home, moved } = this.location;
    // One whose lock was deleted may not have noticed yet.
    const others = writersIn(home).filter(({ folder, deleted }) => folder === 'host' && !deleted);
    await Promise.all(others.map((other) => terminate(other.process, DAEMON_GRACE_MS)));
    await assertStateIsKept(this.folder);
    if (moved) await stopProcesses(await PlaneFolder.all(home));
    await this.supervisor.adoptAll();
  }

  private async recordHome(): Promise<void> {
    const { controllers, backupDir } = this.status.setup;
    await Promise.all([settleHome(this.location), this.folder.setup.keep({ controllers, backupDir })]).catch(
      (error: unknown) => this.log.error({ error: messageOf(error) }, 'home not recorded'),
    );
  }

  private hasHome(): boolean {
    return inodeOf(this.folder.path) === this.status.folder?.inode;
  }

  private async keepHouse(): Promise<void> {
    const ownLog = new ProcessLog(this.folder.path);
    while (this.hasHome() && (await this.keepLock())) {
      await ownLog.rotate().catch(() => {});
      // In case the last write found the disk full.
      await this.publish();
      await delay(HOUSEKEEPING_MS, undefined, { signal: this.signal });
    }
    this.quit.abort();
  }

  /** Takes it again if it was deleted. False if another daemon, or `down`, was quicker. */
  private async keepLock(): Promise<boolean> {
    const holder = await lockHolder(this.folder.lock);
    if (holder) return sameJson(holder, this.status.daemon);
    // The whole home may be on its way out, and must not be made again.
    await delay(HOUSEKEEPING_MS, undefined, { signal: this.signal });
    return this.hasHome() && (await tryLock(this.folder.lock)) !== undefined;
  }

  private async onHostReconcile(
    reported: PartState[],
    kubeconfig?: string,
    store?: HostStatus['store'],
  ): Promise<void> {
    if (!this.hasHome()) return this.quit.abort();
    const parts = reported.map((part) => explainLoss(this.folder, part));
    this.hostParts = parts;
    this.status = { ...this.status, store };
    const problem = firstProblem(parts);
    // The fix may be a setting, which only a new daemon would see. A full store needs this one to make room.
    if (problem?.state === 'Stalled' && problem.reason !== 'Full' && !this.operator)
      return this.giveUp(`${problem.name}: ${problem.message}`);
    if (kubeconfig && kubeconfig !== this.operator?.kubeconfig) {
      await writePrivateFile(this.folder.kubeconfig, kubeconfig);
      this.status = { ...this.status, kubeconfig: digestOf(kubeconfig) };
      this.restartOperator(kubeconfig);
    }
    // On a full disk the host does without.
    if (kubeconfig) await keepSpare(this.folder).catch(() => {});
    await this.publish();
  }

  /** Also when the host's own certificate has been renewed. */
  private restartOperator(kubeconfig: string): void {
    const previous = this.operator;
    previous?.stop.abort();
    const stop = new AbortController();
    const ended = (previous?.ended ?? Promise.resolve()).then(() =>
      this.keepOperatorRunning(kubeconfig, AbortSignal.any([this.signal, stop.signal])),
    );
    this.operator = { kubeconfig, stop, ended };
  }

  private async keepOperatorRunning(kubeconfig: string, signal: AbortSignal): Promise<void> {
    const { log, runtime } = this;
    const client = new HostClient(connectionFromSecret(kubeconfig, this.folder.kubeconfig));
    const report = (state: PartState): void => {
      this.operatorPart = state;
      void this.publish();
    };
    const onRunning = (): void => report({ name: 'operator', state: 'Ready' });
    const { backupConcurrency } = settingTexts({}, this.settings.env);
    report({ name: 'operator', state: 'Waiting', message: 'starting' });
    while (!signal.aborted) {
      try {
        await runOperator({
          client,
          log,
          signal,
          runtime,
          namespace: OPERATOR_NAMESPACE,
          policy: OPEN_POLICY,
          hasOneServer: true,
          backupQueue: new BackupQueue(parseSettings({ backupConcurrency }).backupConcurrency),
          settings: this.settings,
          groups: selectGroups(this.status.setup.controllers),
          onRunning,
        });
      } catch (error) {
        if (signal.aborted) break;
        log.error({ error: messageOf(error) }, 'operator could not start');
        report(stateOfFailure('operator', error));
        await delay(OPERATOR_RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
    client.close();
  }

  private async giveUp(failure: string): Promise<void> {
    this.log.error({ error: failure }, 'local host cannot start');
    await this.publish(failure);
    this.quit.abort();
  }

  private async publish(failure = this.status.failure): Promise<void> {
    const parts = [...this.hostParts, this.operatorPart];
    this.status = { ...this.status, parts, failure, ready: parts.every(({ state }) => state === 'Ready') };
    this.published = this.published.then(async (last) => {
      const next = this.status;
      try {
        if (!sameJson(next, last) && this.hasHome()) await this.folder.status.write(next);
        return next;
      } catch (error) {
        this.log.error({ error: messageOf(error) }, 'status not written');
        return undefined;
      }
    });
    await this.published;
  }
}
