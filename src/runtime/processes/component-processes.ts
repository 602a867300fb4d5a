import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hostPort } from '../../base/address.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import { hasEmptyLog } from '../../etcd/wal.ts';
import { type Component, memberName, namedSidecars, type Probe, probeClientOf } from '../component.ts';
import { type LiveReplicas, PROCESSES, type Running, unsupported } from '../contract.ts';
import { DATA_VERSION, HAS_DATA } from '../facts.ts';
import { Prober } from '../probe.ts';
import { failureOf, failureOfRefused, failureOfTrial, isUp, keepsExiting, worstOf } from './failures.ts';
import { differInSettings } from './launch.ts';
import { type Installed, LOOPBACK, type Place, processesOf } from './launches.ts';
import { lostMembers } from './members.ts';
import type { PlaneProcesses } from './plane-processes.ts';
import type { Managed } from './trials.ts';
import { unsupportedIn } from './unsupported.ts';

const MEMORY_LOOK_MS = 2000;
// Longer than any start that would still succeed. Only a launch with new settings is given up on.
const NEVER_READY_AFTER_MS = 90_000;

/** Nothing balances between processes, so only a store, whose clients know every member, gets several. */
export function replicaNames(name: string, replicas: number, stateful: boolean): string[] {
  if (!stateful) return [name];
  return Array.from({ length: replicas }, (_, index) => memberName(name, index));
}

/** One reconcile over one component: its programs, its ports, and then its processes. */
export class ComponentProcesses {
  constructor(
    private readonly scope: PartScope,
    private readonly plane: PlaneProcesses,
    private readonly component: Component,
  ) {}

  async run(): Promise<Running> {
    const { scope, plane, component } = this;
    const { name, storage } = component;
    const lacking = unsupportedIn(component);
    if (lacking[0]) scope.notice(unsupported(`${name} runs as a process, without ${lacking.join(', ')}.`));
    if (component.replicas === 0) return { version: component.program.version, revision: '' };
    const programs = await this.programs();
    const [{ version }] = programs;
    const names = replicaNames(name, component.replicas, storage !== undefined);
    const portOf = await plane.reservePorts(scope, names, component.ports, component.behindDoor);
    const replicas = names.map((replica) => ({
      replica,
      processes: processesOf(component, programs, {
        replica,
        runFolder: (process) => plane.folder.runFolder(process),
        dataFolder: plane.folder.dataFolder(replica, storage?.folder),
        portOf,
      }).map((wanted) => ({ ...wanted, process: plane.supervisor.at(wanted.runFolder) })),
    }));
    const all = replicas.flatMap(({ processes }) => processes);
    await Promise.all(all.map((it) => scope.own({ target: PROCESSES, kind: 'Process', name: it.name })));
    const lost = storage ? await this.guardData(version) : [];
    if (storage && !HAS_DATA.of(name).get(scope)) await this.undoFalseStarts(all);
    const who = (it: Managed): string => (all.length > 1 ? `${it.name} ` : '');

    for (const { process } of all) plane.watch(process);
    const full = await this.servingWhileFull(
      all.filter((it) => names.includes(it.name)),
      portOf,
    );
    const isReady = (it: Managed): boolean =>
      it.process.health.phase === 'ready' || (full.includes(it) && isUp(it.process.health));
    if (!storage?.change) all.filter((it) => !full.includes(it)).forEach(goBackIfFailed);
    const refusing = all.find(refusalOf);
    const trying = await this.tryFirst(programs, refusing ? [] : all);
    if (trying) throw failureOfTrial(trying, who(trying));
    if (!component.behindDoor && plane.doorway.component === name) plane.doorway.givePortUp();
    for (const { replica, processes } of replicas.filter((it) => !lost.includes(it.replica))) {
      // Members are replaced one at a time, so that a quorum stays.
      const othersAreReady = replicas.every(
        (other) => other.replica === replica || other.processes.slice(0, 1).every(isReady),
      );
      for (const managed of processes)
        this.keepRunning(managed, isReady(managed) && !othersAreReady, refusing !== undefined);
    }
    if (refusing) throw failureOfRefused(refusalOf(refusing) ?? '', who(refusing));
    if (storage?.change) {
      const failing = all.find(({ process }) => process.health.failures > 0);
      const message = failing
        ? `${failing.name} ${failing.process.health.detail}`
        : 'its members are changing';
      throw new Waiting('ChangingMembers', message, { underway: true });
    }
    if (lost[0]) {
      const folder = plane.folder.dataFolder(lost[0], storage?.folder);
      throw new Stalled('MemberLost', `${folder} is gone. The other members keep serving. Put it back.`);
    }
    const worst = worstOf(all.filter((it) => !isReady(it)));
    if (worst) throw failureOf(worst.process.health, who(worst), storage !== undefined);
    if (storage) await HAS_DATA.of(name).set(scope, true);
    const answers: LiveReplicas['answers'] = async (path, expected) => {
      const asked = names.map((replica) =>
        this.passes({ ...component.probe, path }, replica, portOf, expected),
      );
      return (await Promise.all(asked)).every(Boolean);
    };
    const startedAt = Math.max(...all.map(({ process }) => process.startedAt));
    const port = portOf(names[0] ?? name, component.probe.port);
    return { version, revision: version, live: { startedAt, port, answers } };
  }

  private async passes(
    probe: Probe,
    replica: string,
    portOf: Place['portOf'],
    expected?: RegExp,
  ): Promise<boolean> {
    const prober = new Prober(probeClientOf(probe));
    const address = { host: this.component.listenAddress ?? LOOPBACK, port: portOf(replica, probe.port) };
    const url = `${probe.scheme}://${hostPort(address)}${probe.path}`;
    return !(await prober.check(url, this.scope.signal, expected).finally(() => prober.close()));
  }

  /** The members of a full store that serve, though they fail their own probe. */
  private async servingWhileFull(members: Managed[], portOf: Place['portOf']): Promise<Managed[]> {
    const probe = this.component.storage?.probeWhileFull;
    if (!probe) return [];
    // In any other phase, the answer could come from the process that is being replaced.
    const serves = async ({ name, process }: Managed): Promise<boolean> =>
      isUp(process.health) && this.passes(probe, name, portOf);
    const verdicts = await Promise.all(members.map(serves));
    return members.filter((_, index) => verdicts[index]);
  }

  private programs(): Promise<[Installed, ...Installed[]]> {
    const { scope, plane, component } = this;
    // So that neither a later download nor another order of sources restarts a store.
    const inUse = component.storage && DATA_VERSION.of(component.name).get(scope);
    const installed = async (own: Installed['own'], suffix: string): Promise<Installed> => ({
      ...(await plane.program(own.program, suffix ? undefined : inUse)),
      own,
      suffix,
    });
    return Promise.all([
      installed(component, ''),
      ...namedSidecars(component).map(({ name, sidecar }) => installed(sidecar, `-${name}`)),
    ]);
  }

  /** Tries new settings beside a replica that has served. Returns the process of the trial that is not ready yet. */
  private async tryFirst(programs: Installed[], processes: Managed[]): Promise<Managed | undefined> {
    const { scope, plane, component } = this;
    const { name: replica, storage, exclusive, urgent } = component;
    const folder = plane.folder.trialFolder(replica);
    const isEdited = processes.some(
      (it) => !it.process.launch || differInSettings(it.process.launch, it.launch),
    );
    if (isEdited && !storage && !exclusive && !urgent && processes[0]?.process.wasReady) {
      const spare = `${replica}/trial`;
      const portOf = await plane.reservePorts(scope, [spare], component.ports);
      const wanted = processesOf(component, programs, {
        replica,
        runFolder: (process) => join(folder, process),
        portOf: (_, port) => portOf(spare, port),
      });
      const trial = await plane.supervisor.trials.keep(folder, wanted);
      for (const { process } of trial) process.onChange = plane.wake;
      const worst = worstOf(trial);
      // A port that a user's flag names is held by the old process, so such a launch cannot be tried beside it.
      if (worst && !worst.process.health.detail?.includes('address already in use')) return worst;
    }
    await plane.supervisor.trials.end(folder);
    return undefined;
  }

  private keepRunning(managed: Managed, isNeeded: boolean, isRefused: boolean): void {
    const { process, launch, files, memoryBytes } = managed;
    const { scope, plane, component } = this;
    try {
      plane.supervisor.memory.admit(process, memoryBytes);
    } catch (error) {
      // No event says that memory was freed.
      scope.wakeAt(new Date(Date.now() + MEMORY_LOOK_MS));
      throw error;
    }
    const isOutdated = process.digest !== launch.digest;
    if (isOutdated && isRefused && process.launch) return;
    if (isOutdated && isNeeded) return;
    if (component.storage?.change && process.digest && process.health.phase !== 'down') return;
    if (isOutdated) plane.forgiveAll();
    process.isUrgent = component.urgent ?? false;
    process.keepRunning(launch, files);
  }

  /** For a store that has never served. */
  private async undoFalseStarts(members: Managed[]): Promise<void> {
    for (const { process, launch } of members) {
      const { dataFolder } = launch;
      if (process.health.phase !== 'unhealthy' || !dataFolder || !(await hasEmptyLog(dataFolder))) continue;
      await process.stop();
      await rm(join(dataFolder, 'member'), { recursive: true });
    }
  }

  /** Returns the members that must not start, as their data is gone. The others can do without them. */
  private async guardData(version: string): Promise<string[]> {
    const { scope, plane, component: store } = this;
    const lost = (await lostMembers(scope, store, plane.folder)).map((it) => memberName(store.name, it));
    if (lost[0] && lost.length * 2 >= store.replicas) {
      throw new Stalled(
        'DataMissing',
        `its data in ${plane.folder.dataFolder(lost[0], store.storage?.folder)} is gone, and it is not started empty. Put the folder back.`,
      );
    }
    await DATA_VERSION.of(store.name).set(scope, version);
    return lost;
  }
}

/** Not across versions of a program, since the new one may have changed the data. */
function goBackIfFailed({ process, launch }: Managed): void {
  const { earlier, health, wasReady } = process;
  if (process.digest !== launch.digest || earlier?.launch.command[0] !== launch.command[0]) return;
  if (!differInSettings(earlier.launch, launch)) return;
  if (keepsExiting(health)) process.goBack(health.detail ?? '');
  else if (
    !wasReady &&
    health.phase === 'unhealthy' &&
    Date.now() - earlier.replacedAt > NEVER_READY_AFTER_MS
  )
    process.goBack(`stayed up and did not get ready: ${health.detail}`);
}

/** Why the wanted launch was given up. If the earlier one fails as well, the settings were not the cause. */
function refusalOf({ process, launch }: Managed): string | undefined {
  const refused = process.launch?.refused;
  return refused?.digest === launch.digest && !keepsExiting(process.health) ? refused.cause : undefined;
}
