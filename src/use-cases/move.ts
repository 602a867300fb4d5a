import { CONTROL_PLANE } from '../apis/control-plane/names.ts';
import { DATA_STORE, DEFAULT_STORE, STORE_NAME_PATTERN } from '../apis/data-store/names.ts';
import type { Call } from './call.ts';
import { OperatedPlane, type OperationOptions } from './operate.ts';
import { carryOut, type Operated, overtakenBySleep } from './operations.ts';
import { formerEtcdSettings } from './record.ts';

export interface MoveOptions extends OperationOptions {
  to: string;
}

/** Undefined for an etcd of the plane's own. */
function dataStoreIn(to: string): string | undefined {
  if (to === 'dedicated') return undefined;
  const name = to === 'shared' ? DEFAULT_STORE : /^datastore\/(.*)$/i.exec(to)?.[1];
  if (name && new RegExp(STORE_NAME_PATTERN).test(name)) return name;
  throw new Error(`--to: "${to}" names no store. Give dedicated, shared or datastore/NAME.`);
}

async function moveBy(plane: OperatedPlane, spec: object, options: MoveOptions): Promise<Operated> {
  const operated = await carryOut(plane, spec, options);
  const { spec: now, status } = operated.settled ?? {};
  if (now?.sleep && status?.parts?.some(({ name }) => name === 'move'))
    throw overtakenBySleep(operated.label, 'the move');
  return operated;
}

/** Asking for the store that a plane is leaving calls its move off. `store` is the one asked for, in words. */
export async function move(
  call: Call,
  name: string,
  options: MoveOptions,
): Promise<Operated & { store: string }> {
  const dataStore = dataStoreIn(options.to);
  const plane = await OperatedPlane.find(call, name, options, 'be moved');
  const { host, subject, resource } = plane;
  const { label, kind } = subject;
  if (kind.kind !== CONTROL_PLANE.kind) {
    throw new Error(
      `${label} is a ${kind.kind}, which cannot use a DataStore. A ControlPlane of type karmada can.`,
    );
  }
  plane.requireAwake();
  const { backend, components } = { ...resource.spec } as {
    backend?: string;
    components?: { etcd?: object };
  };

  if (dataStore === undefined) {
    const etcd = backend === 'shared' ? await formerEtcdSettings(resource) : undefined;
    const spec = { backend: 'dedicated', dataStore: null, components: etcd && { etcd } };
    return { ...(await moveBy(plane, spec, options)), store: 'its own etcd' };
  }
  const isDefault = dataStore === DEFAULT_STORE;
  if (!isDefault && !(await host.client.get({ ...DATA_STORE, name: dataStore }, { signal: call.signal })))
    throw new Error(`There is no DataStore ${dataStore}, so ${label} is not moved. Create it first.`);
  const spec = {
    backend: 'shared',
    dataStore: isDefault ? null : dataStore,
    // An empty object that this patch owned would make a later apply fail.
    components: components?.etcd && (Object.keys(components).length > 1 ? { etcd: null } : null),
  };
  return { ...(await moveBy(plane, spec, options)), store: `DataStore ${dataStore}` };
}
