import { PLANE_POOL_KIND } from '../../apis/catalog.ts';
import { formatAge } from '../../base/duration.ts';
import { placeAsked } from '../../use-cases/host.ts';
import { createPool, listPools } from '../../use-cases/pools.ts';
import { asData, type OutputOptions, table } from '../output.ts';
import { type PlaneFlags, planeOptionsOf } from '../plane-flags.ts';
import type { Session } from '../session.ts';
import { run as deleteResources } from './delete.ts';

export async function runCreate(
  session: Session,
  name: string,
  options: PlaneFlags & { size: string; wait: boolean },
): Promise<void> {
  if (!/^\d{1,4}$/.test(options.size))
    throw new Error(`--size takes a number of planes, and "${options.size}" is none.`);
  await createPool(session, name, {
    ...planeOptionsOf(options),
    size: Number(options.size),
    wait: options.wait,
  });
  const state = options.wait ? 'is full' : 'is filling';
  session.advise(`Pool ${name} ${state}. Take a plane with: planeyard create NAME --from-pool ${name}`);
}

export async function runList(session: Session, { output }: OutputOptions): Promise<void> {
  const { host, pools } = await listPools(session);
  if (output) return session.print(asData(pools, output));
  if (pools.length === 0) {
    const { place, flag, hint } = await placeAsked(session, host);
    return session.note(`No pools yet ${place}. Make one with: planeyard pool create NAME${flag}${hint}`);
  }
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

export function runDelete(session: Session, names: string[], options: { wait: boolean }): Promise<void> {
  const pools = names.map((name) => `${PLANE_POOL_KIND.words[0]}/${name}`);
  return deleteResources(session, pools, options);
}
