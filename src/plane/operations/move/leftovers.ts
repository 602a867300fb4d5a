import { messageOf } from '../../../base/errors.ts';
import { Waiting } from '../../../engine/errors.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import { LOCK_HOLDER } from '../../../parts/operation.ts';
import type { Component } from '../../../runtime/component.ts';
import { etcdProgram } from '../../kubernetes/programs.ts';
import type { Layout } from '../../spec.ts';
import { firstTenantOf, tenancyItem } from '../../stores/shared-store.ts';
import { setLeftovers } from './decisions.ts';
import { dataStoreAt, LEFTOVERS, type Place, presentPlace } from './record.ts';

const MOST_MEMBERS = 5;

/** Removes all that the plane has in the stores that it has left. A DataStore that is down holds nothing up. */
export async function removeLeftovers(context: PlaneContext, layout: Layout): Promise<void> {
  const forget = (place: Place): Promise<void> =>
    setLeftovers(context, LEFTOVERS.get(context) ?? [], { without: place });
  for (const place of LEFTOVERS.get(context) ?? []) {
    const dataStore = dataStoreAt(place);
    if (place === presentPlace(context)) await forget(place);
    else if (dataStore === undefined) await discardEtcd(context, layout).then(() => forget(place));
    else if (await leaveDataStore(context, dataStore)) await forget(place);
  }
}

async function leaveDataStore(context: PlaneContext, dataStore: string): Promise<boolean> {
  const tenancy = tenancyItem(dataStore, firstTenantOf(context.env.id));
  try {
    await context.env.remove(tenancy);
  } catch (error) {
    if (error instanceof Waiting) throw error;
    const message = `The plane has moved from another store, and ${messageOf(error)}`;
    context.notice({ type: 'OldDataLeft', reason: 'StoreNotReady', message });
    return false;
  }
  context.disown(tenancy);
  return true;
}

async function discardEtcd(context: PlaneContext, layout: Layout): Promise<void> {
  const workload = layout.workload('etcd');
  const etcd: Component = {
    ...workload,
    program: etcdProgram(),
    replicas: MOST_MEMBERS,
    storage: { service: layout.etcdServices.peers },
    flags: {},
    ports: {},
    probe: { scheme: 'http', port: '', path: '' },
  };
  await context.env.runtime.members(context, etcd).discardAll();
  // A later etcd starts anew. The API's Service is named after the plane, which may be called etcd too.
  const facts = Object.keys(context.facts()).filter(
    (name) => name.startsWith(`${workload.name}.`) && !/\.node(Port|Address)$/.test(name),
  );
  await Promise.all(facts.map((name) => context.forget(name)));
  // Its own part, which would do this, is gone.
  if (LOCK_HOLDER.get(context) === 'member change') await LOCK_HOLDER.clear(context);
}
