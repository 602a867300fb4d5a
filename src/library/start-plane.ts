import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CONTROL_PLANE_KIND } from '../apis/catalog.ts';
import { writePrivateFile } from '../base/files.ts';
import { assertUnix } from '../base/platform.ts';
import { readSettings } from '../base/settings.ts';
import { readKubeconfigSource } from '../kube/kubeconfig-source.ts';
import { connectionFromSecret, loadKubeconfig } from '../kube/kubeconfig.ts';
import { LOCAL_CONTEXT } from '../operator/local-host/home.ts';
import { applyToCluster } from '../use-cases/apply.ts';
import { Call } from '../use-cases/call.ts';
import { requestOf, submitPlane } from '../use-cases/create.ts';
import { deleteResources } from '../use-cases/delete.ts';
import { clientOf, openHost } from '../use-cases/host.ts';
import { readManifests } from '../use-cases/manifests/read-manifests.ts';
import { adminKubeconfig } from '../use-cases/plane-context.ts';
import { Subject } from '../use-cases/subject.ts';
import { waitUntilServing } from '../use-cases/wait.ts';
import type { Plane, PlaneOptions } from './index.ts';
import { Keeper } from './keeper.ts';

const DELETION_TIMEOUT = '1m';

/** The keeper is another process, which cannot read what came through a pipe. It then gets a copy. */
async function lasting(files: string[], copy: string): Promise<string[]> {
  const sources = await Promise.all(files.map(readKubeconfigSource));
  if (!sources.some(({ isStream }) => isStream)) return files;
  await writePrivateFile(copy, JSON.stringify(await loadKubeconfig(files)), { durable: false });
  return [copy];
}

export async function startPlane(options: PlaneOptions, cli: URL): Promise<Plane> {
  assertUnix();
  const { prefix = 'test', timeout = '10m' } = options;
  const name = `${prefix}-${randomBytes(4).toString('hex')}`;
  const folder = await Keeper.makeFolder();
  // A test runner's loaders and debugger are not for the CLI or the local host.
  const env = { ...process.env, NODE_OPTIONS: undefined };
  const users = readSettings(env);
  const host = options.host ?? users.host ?? LOCAL_CONTEXT;
  // Opening the local host adds its context to a kubeconfig.
  const own = join(folder, 'host');
  const kubeconfigFiles = host === LOCAL_CONTEXT ? [own] : await lasting(users.kubeconfigFiles, own);
  const entry = fileURLToPath(cli);
  const keeper = await Keeper.start(
    folder,
    [process.execPath, entry, 'delete', '--ignore-not-found', '--', name],
    {
      ...env,
      PLANEYARD_HOST: host,
      KUBECONFIG: kubeconfigFiles.join(delimiter),
    },
  );
  const caller = { settings: { ...users, host, kubeconfigFiles }, entry, timeout };
  const remove = (): Promise<void> => {
    const deletion = new Call({ ...caller, timeout: DELETION_TIMEOUT });
    return deletion.run(() => deleteResources(deletion, [name], { wait: true, ignoreNotFound: true }));
  };
  const dispose = (): Promise<void> => keeper.release(remove);

  const call = new Call(caller);
  try {
    const access = await call.run(() => createAndInstall(call, name, options, { folder, keeper }));
    const kubeconfigPath = join(folder, 'kubeconfig');
    await writePrivateFile(kubeconfigPath, access.kubeconfig, { durable: false });
    return { name, ...access, kubeconfigPath, dispose, [Symbol.asyncDispose]: dispose };
  } catch (error) {
    // The first failure is the one to tell, and the plane's ttl covers the second.
    await keeper.release().catch(() => {});
    throw error;
  }
}

async function createAndInstall(
  call: Call,
  name: string,
  { type, version, workloads, pool, ttl = '2h', manifests = [] }: PlaneOptions,
  { folder, keeper }: { folder: string; keeper: Keeper },
): Promise<Pick<Plane, 'kubeconfig' | 'url'>> {
  const wanted = requestOf(call, name, { type, version, workloads, fromPool: pool, ttl });
  const files = manifests.map(async (manifest, index) => {
    if (typeof manifest === 'string') return manifest;
    // So that an object is checked as a file's is, and errors name its index.
    const file = join(folder, `manifests[${index}]`);
    await writeFile(file, JSON.stringify(manifest), { mode: 0o600 });
    return file;
  });
  const sources = await Promise.all(files);
  const read = sources.length > 0 ? await readManifests(sources, { stdin: process.stdin }) : [];

  const host = await openHost(call);
  const subject = new Subject(CONTROL_PLANE_KIND, name);
  keeper.arm();
  await submitPlane(call, host, wanted);
  const kubeconfig = await adminKubeconfig(call, host, subject, await waitUntilServing(call, host, subject));
  const connection = connectionFromSecret(kubeconfig, `the kubeconfig of ${name}`);
  await applyToCluster(call, clientOf(call, connection), read);
  return { kubeconfig, url: connection.server };
}
