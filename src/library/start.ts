import { fileURLToPath } from 'node:url';
import { PLANE_POOL_KIND } from '../apis/catalog.ts';
import { readSettings } from '../base/settings.ts';
import type { Caller } from '../use-cases/call.ts';
import { createPool } from '../use-cases/pools.ts';
import { Lease, randomName } from '../use-cases/temporary/lease.ts';
import { TemporaryPlane } from '../use-cases/temporary/plane.ts';
import type { Access, CommonOptions, Plane, PlaneOptions, Pool, PoolOptions, UserOptions } from './index.ts';
import {
  checkOptions,
  LOG_OPTIONS,
  MANIFESTS,
  PLANE_OPTIONS,
  POOL_OPTIONS,
  USER_OPTIONS,
  WEBHOOK_OPTIONS,
} from './options.ts';

/** A recorded hosting context is passed over, so that tests never land in a cluster by accident. */
function callerOf({ host, timeout = '10m' }: CommonOptions, cli: URL): Caller {
  const settings = readSettings(process.env);
  return {
    settings: { ...settings, host: host ?? settings.host },
    entry: fileURLToPath(cli),
    timeout: typeof timeout === 'number' ? `${Math.ceil(timeout)}ms` : timeout,
  };
}

export async function startPlane(options: PlaneOptions, cli: URL): Promise<Plane> {
  checkOptions('createPlane', PLANE_OPTIONS, options);
  const {
    prefix = 'test',
    pool: fromPool,
    ttl = options.spec?.ttl === undefined ? '2h' : undefined,
  } = options;
  const webhooks = options.webhooks === true ? {} : options.webhooks || undefined;
  checkOptions('webhooks', WEBHOOK_OPTIONS, webhooks ?? {});
  const plane = await TemporaryPlane.start(callerOf(options, cli), {
    ...options,
    prefix,
    fromPool,
    stdin: () => process.stdin,
    ttl,
    webhooks,
  });
  const { name, kubeconfig, kubeconfigPath } = plane;
  const dispose = (): Promise<void> => plane.dispose();
  return {
    name,
    url: plane.connection.server,
    kubeconfig,
    kubeconfigPath,
    members: plane.members,
    webhooks: plane.webhooks?.serving,
    async apply(manifests) {
      checkOptions('apply', { manifests: MANIFESTS }, { manifests: manifests ?? null });
      await plane.apply(manifests);
    },
    user: (user) => accessOf(plane, user),
    logs: (component, more = {}) => logOf(plane, component, more),
    dispose,
    [Symbol.asyncDispose]: dispose,
  };
}

async function accessOf(plane: TemporaryPlane, options: UserOptions): Promise<Access> {
  checkOptions('user', USER_OPTIONS, options);
  const { name, groups, serviceAccount } = options;
  if (serviceAccount === undefined ? name === undefined : (name ?? groups) !== undefined)
    throw new TypeError('user takes either a name, with any groups, or a serviceAccount.');
  const { addUser } = await import('../use-cases/temporary/users.ts');
  const kubeconfig = await plane.lease.call((call) => addUser(call, plane, options));
  return { kubeconfig, kubeconfigPath: await plane.lease.write(randomName('kubeconfig'), kubeconfig) };
}

async function logOf(
  plane: TemporaryPlane,
  component: string | undefined,
  options: { tail?: number },
): Promise<string> {
  checkOptions('logs', LOG_OPTIONS, options);
  const { logs } = await import('../use-cases/logs.ts');
  let text = '';
  const onLine = (line: string, replica?: string): string =>
    (text += `${replica ? `[${replica}] ` : ''}${line}\n`);
  await plane.lease.call((call) => logs(call, plane.name, { ...options, component, onLine }));
  return text;
}

export async function startPool(options: PoolOptions, cli: URL): Promise<Pool> {
  checkOptions('createPool', POOL_OPTIONS, options);
  const { prefix = 'test', size = 1 } = options;
  const name = randomName(prefix);
  const lease = await Lease.open(callerOf(options, cli), `${PLANE_POOL_KIND.words[0]}/${name}`);
  lease.keeper.arm();
  await lease.begin((call) => createPool(call, name, { ...options, size, wait: true }));
  return { name, dispose: lease.end, [Symbol.asyncDispose]: lease.end };
}
