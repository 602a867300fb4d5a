import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { Waiting } from '../../engine/errors.ts';
import type { WantedProcess } from './launches.ts';
import type { MemoryGate } from './memory.ts';
import type { PlaneFolder } from './plane-folder.ts';
import { Supervised } from './supervised.ts';

export type Managed = WantedProcess & { process: Supervised };

/** New launches that are tried beside the old, by their folder. None outlives the supervisor. */
export class Trials {
  private readonly running = new Map<string, { digest: string; processes: Managed[] }>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly memory: MemoryGate,
  ) {}

  /** Ends a trial of anything else in this folder first. Returns none if the machine has no memory to spare. */
  async keep(folder: string, wanted: WantedProcess[]): Promise<Managed[]> {
    const digest = digestOf(wanted.map(({ launch }) => launch.digest));
    const trial = this.running.get(folder);
    if (trial?.digest === digest) return trial.processes;
    await this.end(folder);
    const processes = wanted.map((it) => ({ ...it, process: new Supervised(it.runFolder, this.env) }));
    this.running.set(folder, { digest, processes });
    try {
      for (const { process, memoryBytes } of processes) this.memory.admit(process, memoryBytes);
    } catch (error) {
      await this.end(folder);
      if (error instanceof Waiting) return [];
      throw error;
    }
    for (const { process, launch, files } of processes)
      process.keepRunning({ ...launch, endsWithSupervisor: true, stopGraceMs: 0 }, files);
    return processes;
  }

  async end(folder: string): Promise<void> {
    const trial = this.running.get(folder);
    if (!trial) return;
    await Promise.all(trial.processes.map(({ process }) => process.stop()));
    for (const { process } of trial.processes) this.memory.release(process);
    this.running.delete(folder);
    await rm(folder, { recursive: true, force: true });
  }

  /** Of one plane, or of all. */
  async endAll(plane?: PlaneFolder): Promise<void> {
    const folders = [...this.running.keys()].filter((it) => !plane || dirname(it) === plane.trialsFolder);
    await Promise.all(folders.map((folder) => this.end(folder)));
  }
}

/** Removes the files that a killed supervisor's trials left. */
export async function removeTrialFolders(planes: PlaneFolder[]): Promise<void> {
  await Promise.all(planes.map(({ trialsFolder }) => rm(trialsFolder, { recursive: true, force: true })));
}
