import { randomBytes } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { writePrivateFile } from '../../base/files.ts';
import { assertUnix } from '../../base/platform.ts';
import { readKubeconfigSource } from '../../kube/kubeconfig-source.ts';
import { loadKubeconfig } from '../../kube/kubeconfig.ts';
import { LOCAL_CONTEXT } from '../../operator/local-host/home.ts';
import { Call, type Caller } from '../call.ts';
import { deleteResources } from '../delete.ts';
import { Keeper } from './keeper.ts';

const DELETION_TIMEOUT = '1m';

export function randomName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

/** The keeper is another process, which cannot read what came through a pipe. It then gets a copy. */
async function lasting(files: string[], copy: string): Promise<string[]> {
  const sources = await Promise.all(files.map(readKubeconfigSource));
  if (!sources.some(({ isStream }) => isStream)) return files;
  await writePrivateFile(copy, JSON.stringify(await loadKubeconfig(files)), { durable: false });
  return [copy];
}

/** A resource and a folder that last no longer than this process. The user's kubeconfig is never written. */
export class Lease {
  private constructor(
    private readonly caller: Caller,
    private readonly label: string,
    readonly folder: string,
    readonly keeper: Keeper,
  ) {}

  /** With no `settings.host`, it is the local host's. */
  static async open(caller: Caller, label: string): Promise<Lease> {
    assertUnix();
    const { settings, entry } = caller;
    const { host = LOCAL_CONTEXT } = settings;
    const folder = await mkdtemp(join(tmpdir(), 'planeyard-plane-'));
    // Opening the local host adds its context to a kubeconfig.
    const own = join(folder, 'host');
    const kubeconfigFiles = host === LOCAL_CONTEXT ? [own] : await lasting(settings.kubeconfigFiles, own);
    // A test runner's loaders and debugger are not for the CLI or the local host.
    const env = { ...settings.env, NODE_OPTIONS: undefined };
    const keeper = await Keeper.start(
      folder,
      [process.execPath, entry, 'delete', '--ignore-not-found', '--', label],
      {
        ...env,
        PLANEYARD_HOST: host,
        KUBECONFIG: kubeconfigFiles.join(delimiter),
      },
    );
    return new Lease(
      { ...caller, settings: { ...settings, env, host, kubeconfigFiles } },
      label,
      folder,
      keeper,
    );
  }

  call<T>(work: (call: Call) => Promise<T>, changes?: Partial<Caller>): Promise<T> {
    const call = new Call({ ...this.caller, ...changes });
    return call.run(() => work(call));
  }

  /** Like `call`, but a failure ends the lease. */
  async begin<T>(work: (call: Call) => Promise<T>): Promise<T> {
    try {
      return await this.call(work);
    } catch (error) {
      // The first failure is the one to tell, and a plane's ttl covers the second.
      await this.keeper.release().catch(() => {});
      throw error;
    }
  }

  /** Returns once the resource is gone. It may be called more than once. */
  readonly end = (): Promise<void> =>
    this.keeper.release(() =>
      this.call((call) => deleteResources(call, [this.label], { wait: true, ignoreNotFound: true }), {
        timeout: DELETION_TIMEOUT,
        signal: undefined,
        onProgress: undefined,
        onNote: undefined,
      }),
    );

  /** Returns its path. */
  async write(name: string, text: string): Promise<string> {
    const path = join(this.folder, name);
    await writePrivateFile(path, text, { durable: false });
    return path;
  }
}
