import type { InstalledProgram, Program } from '../../artifacts/program.ts';
import type { PartScope } from '../../engine/graph.ts';
import type { Component } from '../component.ts';
import { PROCESSES } from '../contract.ts';
import type { LocalDoorway } from './doorway.ts';
import type { Downloads } from './downloads.ts';
import { PlaneFolder } from './plane-folder.ts';
import { Ports } from './ports.ts';
import type { Supervised } from './supervised.ts';
import type { Supervisor } from './supervisor.ts';

/** What the processes of one plane share from one reconcile to the next. */
export class PlaneProcesses {
  readonly folder: PlaneFolder;
  readonly ports: Ports;
  private readonly watched = new Set<Supervised>();

  constructor(
    private readonly id: string,
    readonly supervisor: Supervisor,
    private readonly downloads: Downloads,
    readonly wake: () => void,
    readonly doorway: LocalDoorway,
  ) {
    this.folder = new PlaneFolder(supervisor.home, id);
    this.ports = new Ports(this.folder.portsFile);
  }

  program(program: Program, inUse?: string): Promise<Pick<InstalledProgram, 'path' | 'version'>> {
    if (program.runsPlaneyard)
      return Promise.resolve({ path: process.execPath, version: process.versions.node });
    return this.downloads.require(program, this.wake, inUse);
  }

  /** The usual ports of a component that is behind a door are the door's, so that its address never changes. */
  async reservePorts(
    scope: PartScope,
    replicas: string[],
    ports: Component['ports'],
    behindDoor = false,
  ): Promise<(replica: string, port: string) => number> {
    await scope.own({ target: PROCESSES, kind: 'Folder', name: this.id, holdsData: true });
    const nameOf = (replica: string, port: string): string =>
      `${replica}/${port}${behindDoor ? '/behind-door' : ''}`;
    const reserved = await this.ports.reserve(
      replicas.flatMap((r) => Object.keys(ports).map((port) => nameOf(r, port))),
    );
    return (replica, port) => {
      const number = reserved[nameOf(replica, port)];
      if (number === undefined) throw new Error(`${replica} declares no port named ${port}.`);
      return number;
    };
  }

  /** Wakes the plane whenever the process's health changes. */
  watch(process: Supervised): void {
    this.watched.add(process);
    process.onChange = () => {
      if (process.health.phase === 'ready') this.forgiveAll();
      this.wake();
    };
  }

  /** A process that failed for want of another must not count as stalled once that one is fixed. */
  forgiveAll(): void {
    for (const process of this.watched) process.forgive();
  }
}
