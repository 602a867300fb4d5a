import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { findProcesses } from './found-processes.ts';
import { recordFile, stopRecorded } from './launch.ts';
import { MemoryGate } from './memory.ts';
import { PlaneFolder } from './plane-folder.ts';
import { Supervised } from './supervised.ts';
import { removeTrialFolders, Trials } from './trials.ts';

// The user's environment may hold settings that a component would obey, such as ETCD_*, so only these get through.
const INHERITED = /^(PATH|TMPDIR|TZ|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY|GOGC|GOMEMLIMIT|GOMAXPROCS)$/i;

/** The processes of one home. It works from files alone, so planes are kept running while the API is down. */
export class Supervisor {
  readonly memory = new MemoryGate();
  readonly trials: Trials;
  private readonly processes = new Map<string, Supervised>();
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly home: string,
    env: NodeJS.ProcessEnv,
  ) {
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name)));
    this.trials = new Trials(this.env, this.memory);
  }

  /** Takes over the processes that an earlier supervisor recorded, and restarts those that have died since. */
  async adoptAll(): Promise<void> {
    const planes = await PlaneFolder.all(this.home);
    await removeTrialFolders(planes);
    const found = await findProcesses(planes);
    // One that runs without a record comes last, and so takes the place of one that has died.
    const kept = new Map(found.map((it) => [it.runFolder, it]));
    await Promise.all(found.filter((it) => kept.get(it.runFolder) !== it).map((it) => stopRecorded(it)));
    await Promise.all(
      [...kept.values()].map(({ runFolder, ...record }) => {
        const supervised = new Supervised(runFolder, this.env, record);
        this.processes.set(runFolder, supervised);
        return supervised.adopt();
      }),
    );
  }

  at(runFolder: string): Supervised {
    const supervised = this.processes.get(runFolder) ?? new Supervised(runFolder, this.env);
    this.processes.set(runFolder, supervised);
    return supervised;
  }

  /** The replicas of a plane that have a folder, or that we run although it has been deleted. */
  async replicasOf(plane: PlaneFolder): Promise<string[]> {
    const supervised = [...this.processes.keys()].filter((path) => path === plane.runFolder(basename(path)));
    return [...new Set([...(await plane.replicas()), ...supervised.map((path) => basename(path))])];
  }

  /** For a process that is not wanted again. Only a store has anything to finish. */
  async remove(runFolder: string): Promise<void> {
    await this.drop(runFolder, this.processes.get(runFolder)?.isStore ? undefined : 0);
    await rm(runFolder, { recursive: true, force: true });
  }

  /** Stops a plane's processes, stores last. Their logs stay, and no later supervisor starts them. */
  async stop(plane: PlaneFolder, keepStores: boolean): Promise<void> {
    await this.trials.endAll(plane);
    const replicas = await this.replicasOf(plane);
    const stores = replicas.filter((name) => this.at(plane.runFolder(name)).isStore);
    const clients = replicas.filter((name) => !stores.includes(name));
    for (const group of keepStores ? [clients] : [clients, stores]) {
      await Promise.all(
        group.map(async (name) => {
          const runFolder = plane.runFolder(name);
          await this.drop(runFolder);
          await rm(recordFile(runFolder).path, { force: true });
        }),
      );
    }
  }

  private async drop(runFolder: string, graceMs?: number): Promise<void> {
    await this.processes.get(runFolder)?.stop(graceMs);
    this.memory.release(this.processes.get(runFolder));
    this.processes.delete(runFolder);
  }

  async stopAll(): Promise<void> {
    await this.trials.endAll();
    await Promise.all([...this.processes.values()].map((supervised) => supervised.stop()));
  }

  /** Leaves every process running, for the next supervisor to adopt. */
  async release(): Promise<void> {
    const handOvers = [...this.processes.values()].map((supervised) => supervised.handOver());
    await Promise.allSettled([this.trials.endAll(), ...handOvers]);
  }
}
