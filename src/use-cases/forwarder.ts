import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { digestOf, sameJson } from '../base/digest.ts';
import { VersionedFile } from '../base/files.ts';
import { lockHolder, withLock } from '../base/lock.ts';
import { terminate } from '../base/process-identity.ts';
import { loadKubeconfig } from '../kube/kubeconfig.ts';
import { assertOwnHome } from '../operator/local-host/owner.ts';
import { lastErrorIn } from '../runtime/last-error.ts';
import { servesAnotherHome, writersIn } from '../runtime/processes/log-writers.ts';
import { Ports } from '../runtime/processes/ports.ts';
import { ProcessLog } from '../runtime/processes/process-log.ts';
import type { Call } from './call.ts';
import type { Owner } from './kubeconfig/ownership.ts';

export interface Destination {
  /** Of the hosting cluster. */
  context: string;
  namespace: string;
  service: string;
}

const STOP_GRACE_MS = 2000;

/** The files of a background process that forwards a loopback port to one plane. The port outlasts the process. */
export class ForwarderFolder {
  readonly path: string;
  readonly lock: string;
  readonly task: VersionedFile<Destination & { port: number; kubeconfigFiles: string[] }>;
  readonly ports: Ports;

  constructor(
    private readonly home: string,
    readonly id: string,
  ) {
    this.path = join(home, 'forwards', id);
    this.lock = join(this.path, 'lock');
    this.task = new VersionedFile(join(this.path, 'task.json'), 1, { rebuildable: true });
    this.ports = new Ports(join(this.path, 'ports.json'));
  }

  async stop(): Promise<void> {
    const holder = await lockHolder(this.lock);
    const found = writersIn(this.home).filter(({ folder }) => folder === `forwards/${this.id}`);
    for (const identity of [holder ?? [], found.map((it) => it.process)].flat())
      await terminate(identity, STOP_GRACE_MS);
  }

  /** In a copy of a home, the process and the port that these files name are the original's. */
  async forgetIfCopied(): Promise<void> {
    const holder = await lockHolder(this.lock);
    if (holder && servesAnotherHome(holder, this.home)) await rm(this.lock, { recursive: true, force: true });
    if (this.ports.isCopy()) await this.ports.forget();
  }

  async remove(): Promise<void> {
    await this.ports.release();
    await rm(this.path, { recursive: true, force: true });
  }
}

function folderOf({ settings }: Call, owner: Owner): ForwarderFolder {
  return new ForwarderFolder(settings.home, digestOf(owner).slice(0, 16));
}

/** Returns the port, once it is being listened on. */
export async function startForwarder(call: Call, owner: Owner, destination: Destination): Promise<number> {
  const { settings, signal, entry } = call;
  const folder = folderOf(call, owner);
  assertOwnHome(settings.home, settings.env);
  const start = async (): Promise<number> => {
    await folder.forgetIfCopied();
    const { api: port = 0 } = await folder.ports.reserve(['api']);
    const task = { ...destination, port, kubeconfigFiles: settings.kubeconfigFiles };
    if ((await lockHolder(folder.lock)) && sameJson(await folder.task.read(), task)) return port;
    await folder.stop();
    await folder.task.write(task);
    const kubeconfig = JSON.stringify(await loadKubeconfig(settings.kubeconfigFiles));
    const log = new ProcessLog(folder.path);
    const output = await open(log.path, 'w', 0o600);
    const env = { ...settings.env, PLANEYARD_HOME: settings.home };
    const child = spawn(process.execPath, [entry, 'forward', folder.id], {
      cwd: folder.path,
      env,
      detached: true,
      stdio: ['pipe', output.fd, output.fd],
    });
    // It could not read a kubeconfig that came through a pipe. If it dies first, its log says why.
    child.stdin?.on('error', () => {}).end(kubeconfig);
    child.unref();
    await output.close();
    // It takes its lock once it listens.
    while (!(await lockHolder(folder.lock))) {
      if (child.exitCode !== null || child.signalCode)
        throw new Error(`Port ${port} cannot be forwarded: ${lastErrorIn(await log.since(0))}`);
      await delay(25, undefined, { signal });
    }
    return port;
  };
  return withLock(join(folder.path, 'starting'), start, signal);
}

export async function stopForwarder(call: Call, owner: Owner): Promise<void> {
  const folder = folderOf(call, owner);
  if (!existsSync(folder.path)) return;
  assertOwnHome(call.settings.home, call.settings.env);
  await folder.forgetIfCopied();
  await folder.stop();
  await folder.remove();
}
