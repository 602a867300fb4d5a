import { rm } from 'node:fs/promises';
import { digestOf } from '../../base/digest.ts';
import { MIB } from '../../base/disk.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { Item } from '../../engine/ledger.ts';
import { argumentsOf, type Component, filesOf, memberName, startsAmongFiles } from '../component.ts';
import {
  type Endpoint,
  type Members,
  PROCESSES,
  type Route,
  type Running,
  type Runtime,
  type RuntimeFactory,
  type ServiceSpec,
  type StopOptions,
  unsupported,
} from '../contract.ts';
import { DATA_VERSION, HAS_DATA } from '../facts.ts';
import type { Downloads } from './downloads.ts';
import { filesFolder, type Launch } from './launch.ts';
import { ProcessMembers } from './members.ts';
import { PlaneFolder } from './plane-folder.ts';
import { Ports } from './ports.ts';
import type { Health, Supervised } from './supervised.ts';
import type { Supervisor } from './supervisor.ts';

const MEMORY_LOOK_MS = 2000;
const LOOPBACK = '127.0.0.1';
// One exit may be bad luck. This many without once getting ready need a person.
const STALLED_AFTER_FAILURES = 3;

export function processRuntime(supervisor: Supervisor, downloads: Downloads): RuntimeFactory {
  return (plane, targets, wake) => {
    const runtime = new ProcessRuntime(plane.id, supervisor, downloads, wake);
    targets.register(PROCESSES, runtime);
    return runtime;
  };
}

/** Nothing balances between processes, so only a store, whose clients know every member, gets several. */
function replicaNames(name: string, replicas: number, stateful: boolean): string[] {
  if (!stateful) return [name];
  return Array.from({ length: replicas }, (_, index) => memberName(name, index));
}

class ProcessRuntime implements Runtime {
  private readonly folder: PlaneFolder;
  private readonly ports: Ports;
  private readonly processes = new Set<Supervised>();

  constructor(
    private readonly id: string,
    private readonly supervisor: Supervisor,
    private readonly downloads: Downloads,
    private readonly wake: () => void,
  ) {
    this.folder = new PlaneFolder(supervisor.home, id);
    this.ports = new Ports(this.folder.portsFile);
  }

  async serve(scope: PartScope, spec: ServiceSpec): Promise<Endpoint> {
    if (spec.exposure?.type && spec.exposure.type !== 'ClusterIP') {
      scope.notice(
        unsupported(`Exposure by ${spec.exposure.type} needs a cluster; this plane is on loopback.`),
      );
    }
    if (spec.exposure?.annotations)
      scope.notice(unsupported('A process has no Service to put annotations on.'));
    const { name, replicas, stateful = false } = spec.component;
    const names = replicaNames(name, replicas, stateful);
    const portOf = await this.reservePorts(scope, names, spec.component.ports);
    const addressOf = (replica: string): Endpoint['internal'] => ({
      host: LOOPBACK,
      port: portOf(replica, spec.ports[0].target),
    });
    const first = addressOf(names[0] ?? name);
    return {
      spec,
      internal: first,
      external: first,
      servers: names.map(addressOf),
      names: [LOOPBACK, 'localhost'],
    };
  }

  async obtain(program: Component['program']): Promise<void> {
    await this.downloads.require(program, this.wake);
  }

  async run(scope: PartScope, component: Component): Promise<Running> {
    reportUnsupported(scope, component);
    if (component.replicas === 0) return { version: component.program.version, revision: '' };
    const { path, version } = await this.downloads.require(component.program, this.wake);
    const names = replicaNames(component.name, component.replicas, component.storage !== undefined);
    const portOf = await this.reservePorts(scope, names, component.ports);
    await Promise.all(names.map((name) => scope.own({ target: PROCESSES, kind: 'Process', name })));
    const lost = component.storage ? await this.guardData(scope, component, version) : [];

    const files = Object.fromEntries(
      filesOf(component).map((file) => [`${file.secret}/${file.key}`, file.content]),
    );
    const replicas = names.map((name) => ({
      name,
      process: this.supervisor.at(this.folder.runFolder(name)),
    }));
    for (const { name, process } of replicas.filter((replica) => !lost.includes(replica.name))) {
      const launch = this.launchOf(component, path, version, name, portOf, files);
      // Members are replaced one at a time, so that a quorum stays.
      const othersAreReady = replicas.every(
        (other) => other.name === name || other.process.health.phase === 'ready',
      );
      this.requireMemory(scope, process, component);
      this.processes.add(process);
      process.onChange = () => {
        if (process.health.phase === 'ready') this.forgiveAll();
        this.wake();
      };
      if (process.digest !== launch.digest && process.health.phase === 'ready' && !othersAreReady) continue;
      if (component.storage?.change && process.digest && process.health.phase !== 'down') continue;
      if (process.digest !== launch.digest) this.forgiveAll();
      process.files = files;
      process.keepRunning(launch);
    }
    if (component.storage?.change) {
      const failing = replicas.find(({ process }) => process.health.failures > 0);
      const message = failing
        ? `${failing.name} ${failing.process.health.detail}`
        : 'its members are changing';
      throw new Waiting('ChangingMembers', message, { underway: true });
    }
    if (lost[0]) {
      const folder = this.folder.dataFolder(lost[0]);
      throw new Stalled('MemberLost', `${folder} is gone. The other members keep serving. Put it back.`);
    }
    const unready = replicas.filter(({ process }) => process.health.phase !== 'ready');
    const [worst] = unready.sort((a, b) => b.process.health.failures - a.process.health.failures);
    if (worst) throw failureOf(worst.process.health, replicas.length > 1 ? `${worst.name} ` : '', component);
    if (component.storage) await HAS_DATA.of(component.name).set(scope, true);
    return { version, revision: version };
  }

  stop({ keepStores }: StopOptions): Promise<void> {
    return this.supervisor.stop(this.folder, keepStores);
  }

  members(scope: PartScope, store: Component): Members {
    const { folder, supervisor } = this;
    return new ProcessMembers(scope, store, { folder, supervisor }, async (member, port) => {
      const name = memberName(store.name, member);
      return `https://${LOOPBACK}:${(await this.reservePorts(scope, [name], store.ports))(name, port)}`;
    });
  }

  route(endpoint: Endpoint, member?: number): Promise<Route> {
    const { name, replicas, stateful = false } = endpoint.spec.component;
    const phases = replicaNames(name, replicas, stateful).map(
      (replica) => this.supervisor.at(this.folder.runFolder(replica)).health.phase,
    );
    return Promise.resolve({
      address: endpoint.servers[member ?? phases.indexOf('ready')] ?? endpoint.internal,
    });
  }

  async remove(item: Item): Promise<void> {
    const replicas = (await this.supervisor.replicasOf(this.folder)).filter(
      (name) => item.kind !== 'Process' || name === item.name,
    );
    await Promise.all(replicas.map((name) => this.supervisor.remove(this.folder.runFolder(name))));
    if (item.kind === 'Process') return;
    await this.ports.release();
    await rm(this.folder.path, { recursive: true, force: true });
  }

  close(): void {}

  private requireMemory(scope: PartScope, process: Supervised, { requests }: Component): void {
    try {
      this.supervisor.memory.admit(process, parseInt(requests?.memory ?? '64Mi') * MIB);
    } catch (error) {
      // No event says that memory was freed.
      scope.wakeAt(new Date(Date.now() + MEMORY_LOOK_MS));
      throw error;
    }
  }

  /** A process that failed for want of another must not count as stalled once that one is fixed. */
  private forgiveAll(): void {
    for (const process of this.processes) process.forgive();
  }

  private async reservePorts(
    scope: PartScope,
    replicas: string[],
    ports: Component['ports'],
  ): Promise<(replica: string, port: string) => number> {
    await scope.own({ target: PROCESSES, kind: 'Folder', name: this.id, holdsData: true });
    const reserved = await this.ports.reserve(
      replicas.flatMap((r) => Object.keys(ports).map((port) => `${r}/${port}`)),
    );
    return (replica, port) => {
      const number = reserved[`${replica}/${port}`];
      if (number === undefined) throw new Error(`${replica} declares no port named ${port}.`);
      return number;
    };
  }

  /** Returns the members that must not start, as their data is gone. The others can do without them. */
  private async guardData(scope: PartScope, store: Component, version: string): Promise<string[]> {
    const lost = (await this.members(scope, store).lost()).map((member) => memberName(store.name, member));
    if (lost[0] && lost.length * 2 >= store.replicas) {
      throw new Stalled(
        'DataMissing',
        `its data in ${this.folder.dataFolder(lost[0])} is gone, and it is not started empty. Put the folder back, or delete the plane and create it again.`,
      );
    }
    await DATA_VERSION.of(store.name).set(scope, version);
    return lost;
  }

  private launchOf(
    component: Component,
    path: string,
    version: string,
    replica: string,
    portOf: (replica: string, port: string) => number,
    files: Record<string, string>,
  ): Launch {
    const dataFolder = this.folder.dataFolder(replica);
    const args = argumentsOf(component, {
      filesFolder: filesFolder(this.folder.runFolder(replica)),
      dataFolder,
      bindHost: LOOPBACK,
      memberName: replica,
      port: (name) => portOf(replica, name),
      memberUrl: (port, index) =>
        `https://${LOOPBACK}:${portOf(index === undefined ? replica : memberName(component.name, index), port)}`,
    });
    const { scheme, port, path: probePath, livenessPath } = component.probe;
    const origin = `${scheme}://${LOOPBACK}:${portOf(replica, port)}`;
    return {
      command: [path, ...args],
      probeUrl: origin + probePath,
      livenessUrl: livenessPath && origin + livenessPath,
      dataFolder: component.storage && dataFolder,
      workingFolder: startsAmongFiles(component) ? filesFolder(this.folder.runFolder(replica)) : undefined,
      stopGraceMs: component.stopGraceSeconds && component.stopGraceSeconds * 1000,
      digest: digestOf([path, version, args, files]),
    };
  }
}

function failureOf({ phase, failures, detail }: Health, who: string, { storage }: Component): Error {
  // An API server is busy for a while before it dials its store. Any other client starts quickly, and then polls.
  const underway = phase === 'answering' || (storage !== undefined && phase === 'starting');
  if (failures >= STALLED_AFTER_FAILURES) return new Stalled('CrashLoop', `${who}${detail}`);
  if (phase === 'unhealthy') return new Waiting('Unhealthy', `${who}is not healthy: ${detail}`);
  if (failures > 0) return new Waiting('Restarting', `${who}${detail}; restarting`, { underway });
  return new Waiting('Starting', `${who}starting`, { underway });
}

function reportUnsupported(scope: PartScope, { name, pod = {}, replicas, storage }: Component): void {
  const fields = Object.entries({ ...pod, defaults: undefined }).flatMap(([field, value]) =>
    value === undefined ? [] : [field],
  );
  if (replicas > 1 && !storage) fields.push('more than one replica');
  if (storage?.volume) fields.push('volume settings');
  if (fields.length > 0)
    scope.notice(unsupported(`${name} runs as a process, without ${fields.join(', ')}.`));
}
