import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import { type Component, memberName, namedSidecars } from '../component.ts';
import { PROCESSES, type Running, unsupported } from '../contract.ts';
import { DATA_VERSION, HAS_DATA } from '../facts.ts';
import { type Installed, processesOf, type WantedProcess } from './launches.ts';
import { lostMembers } from './members.ts';
import type { PlaneProcesses } from './plane-processes.ts';
import type { Health, Supervised } from './supervised.ts';
import { unsupportedIn } from './unsupported.ts';

const MEMORY_LOOK_MS = 2000;
// One exit may be bad luck. This many without once getting ready need a person.
const STALLED_AFTER_FAILURES = 3;

type Managed = WantedProcess & { process: Supervised };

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
    const portOf = await plane.reservePorts(scope, names, component.ports);
    const replicas = names.map((replica) => ({
      replica,
      processes: processesOf(component, programs, {
        replica,
        runFolder: (process) => plane.folder.runFolder(process),
        dataFolder: plane.folder.dataFolder(replica),
        portOf,
      }).map((wanted) => ({ ...wanted, process: plane.supervisor.at(wanted.runFolder) })),
    }));
    const all = replicas.flatMap(({ processes }) => processes);
    await Promise.all(all.map((it) => scope.own({ target: PROCESSES, kind: 'Process', name: it.name })));
    const lost = storage ? await this.guardData(version) : [];

    for (const { replica, processes } of replicas.filter((it) => !lost.includes(it.replica))) {
      // Members are replaced one at a time, so that a quorum stays.
      const othersAreReady = replicas.every(
        (other) => other.replica === replica || other.processes[0]?.process.health.phase === 'ready',
      );
      for (const managed of processes) this.keepRunning(managed, othersAreReady);
    }
    if (storage?.change) {
      const failing = all.find(({ process }) => process.health.failures > 0);
      const message = failing
        ? `${failing.name} ${failing.process.health.detail}`
        : 'its members are changing';
      throw new Waiting('ChangingMembers', message, { underway: true });
    }
    if (lost[0]) {
      const folder = plane.folder.dataFolder(lost[0]);
      throw new Stalled('MemberLost', `${folder} is gone. The other members keep serving. Put it back.`);
    }
    const worst = worstOf(all);
    if (worst) throw failureOf(worst.process.health, all.length > 1 ? `${worst.name} ` : '', component);
    if (storage) await HAS_DATA.of(name).set(scope, true);
    return { version, revision: version };
  }

  private programs(): Promise<[Installed, ...Installed[]]> {
    const { plane, component } = this;
    const installed = async (own: Installed['own'], suffix: string): Promise<Installed> => ({
      ...(await plane.program(own.program)),
      own,
      suffix,
    });
    return Promise.all([
      installed(component, ''),
      ...namedSidecars(component).map(({ name, sidecar }) => installed(sidecar, `-${name}`)),
    ]);
  }

  private keepRunning({ process, launch, files, memoryBytes }: Managed, othersAreReady: boolean): void {
    const { scope, plane, component } = this;
    try {
      plane.supervisor.memory.admit(process, memoryBytes);
    } catch (error) {
      // No event says that memory was freed.
      scope.wakeAt(new Date(Date.now() + MEMORY_LOOK_MS));
      throw error;
    }
    plane.watch(process);
    const isOutdated = process.digest !== launch.digest;
    if (isOutdated && process.health.phase === 'ready' && !othersAreReady) return;
    if (component.storage?.change && process.digest && process.health.phase !== 'down') return;
    if (isOutdated) plane.forgiveAll();
    process.files = files;
    process.keepRunning(launch);
  }

  /** Returns the members that must not start, as their data is gone. The others can do without them. */
  private async guardData(version: string): Promise<string[]> {
    const { scope, plane, component: store } = this;
    const lost = (await lostMembers(scope, store, plane.folder)).map((it) => memberName(store.name, it));
    if (lost[0] && lost.length * 2 >= store.replicas) {
      throw new Stalled(
        'DataMissing',
        `its data in ${plane.folder.dataFolder(lost[0])} is gone, and it is not started empty. Put the folder back, or delete the plane and create it again.`,
      );
    }
    await DATA_VERSION.of(store.name).set(scope, version);
    return lost;
  }
}

function worstOf(processes: Managed[]): Managed | undefined {
  const unready = processes.filter(({ process }) => process.health.phase !== 'ready');
  return unready.sort((a, b) => b.process.health.failures - a.process.health.failures)[0];
}

function failureOf({ phase, failures, detail }: Health, who: string, { storage }: Component): Error {
  // An API server is busy for a while before it dials its store. Any other client starts quickly, and then polls.
  const underway = phase === 'answering' || (storage !== undefined && phase === 'starting');
  if (failures >= STALLED_AFTER_FAILURES) return new Stalled('CrashLoop', `${who}${detail}`);
  if (phase === 'unhealthy') return new Waiting('Unhealthy', `${who}is not healthy: ${detail}`);
  if (failures > 0) return new Waiting('Restarting', `${who}${detail}; restarting`, { underway });
  return new Waiting('Starting', `${who}starting`, { underway });
}
