import { PLANE_POOL_KIND } from '../../apis/catalog.ts';
import { PLANE_POOL, POOL_NAME_PATTERN, POOL_NAME_RULE } from '../../apis/control-plane/names.ts';
import type { PlanePool } from '../../apis/plane-pool/pool-schema.ts';
import { formatAge } from '../../base/duration.ts';
import { currentCondition, isReady } from '../../engine/managed.ts';
import { openExistingHost, openHost } from '../host/host.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import { checkPlane, obtainVersion } from '../preflight.ts';
import type { Session } from '../session.ts';
import { listResources, Subject } from '../subject.ts';
import { waitForReady } from '../wait.ts';
import { deletePlanes } from './delete.ts';

interface PoolOptions {
  size: string;
  type: string;
  backend?: string;
  version?: string;
  workloads?: boolean;
  wait: boolean;
}

export async function createPool(session: Session, name: string, options: PoolOptions): Promise<void> {
  const { signal } = session;
  const { type, backend, version, workloads } = options;
  if (!new RegExp(POOL_NAME_PATTERN).test(name))
    throw new Error(`The pool's name "${name}" ${POOL_NAME_RULE}.`);
  if (!/^\d{1,4}$/.test(options.size))
    throw new Error(`--size takes a number of planes, and "${options.size}" is none.`);
  checkPlane(`${name}-0`, version);
  const size = Number(options.size);
  const subject = new Subject(PLANE_POOL_KIND, name);
  const host = await openHost(session);
  if (await host.client.get(subject.ref, { signal }))
    throw new Error(`A pool named ${name} exists already. Change it with kubectl, or choose another name.`);
  await obtainVersion(session, host, version);
  const spec = { size, template: { type, backend, version, workloads } };
  await host.client.apply({ ...PLANE_POOL, metadata: { name }, spec }, { strict: true, signal });
  if (options.wait) await waitForReady(session, host, subject);
  const state = options.wait ? 'is full' : 'is filling';
  session.print(`Pool ${name} ${state}. Take a plane with: planeyard create NAME --from-pool ${name}`);
}

export async function listPools(session: Session, { output }: OutputOptions): Promise<void> {
  const host = await openExistingHost(session);
  const found = (host ? await listResources(session, host, [PLANE_POOL_KIND]) : []) as unknown as PlanePool[];
  const pools = found.map((pool) => ({
    name: pool.metadata.name,
    type: pool.spec.template.type,
    size: pool.spec.size,
    available: pool.status?.available ?? 0,
    ready: isReady(pool),
    message: currentCondition(pool, 'Ready')?.message ?? 'The operator has not taken this up yet.',
    created: pool.metadata.creationTimestamp ?? '',
  }));
  if (output) return session.print(asData(pools, output));
  if (pools.length === 0) return session.note('No pools yet. Make one with: planeyard pool create NAME');
  const rows = pools.map(({ name, type, size, available, ready, message, created }) => [
    name,
    type,
    `${available}/${size}`,
    formatAge(Date.now() - Date.parse(created)),
    ready ? '' : message,
  ]);
  const anyMessage = pools.some(({ ready }) => !ready);
  session.print(table([['NAME', 'TYPE', 'AVAILABLE', 'AGE', anyMessage ? 'MESSAGE' : ''], ...rows]));
}

export function deletePools(session: Session, names: string[], options: { wait: boolean }): Promise<void> {
  const pools = names.map((name) => `${PLANE_POOL_KIND.words[0]}/${name}`);
  return deletePlanes(session, pools, options);
}
