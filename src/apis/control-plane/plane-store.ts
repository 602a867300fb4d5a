import * as z from 'zod';
import { isRecord } from '../../base/yaml-values.ts';
import { asJson, Fact, factsOf } from '../../engine/facts.ts';
import type { PlaneGraph } from '../../parts/environment.ts';
import { LOCK_HOLDER } from '../../parts/operation.ts';
import { flagName } from '../../parts/settings.ts';
import { ETCD_FENCED, STORE_NAME } from '../../plane/facts.ts';
import { REPLACED } from '../../plane/operations/backups/restore-record.ts';
import {
  dataStoreAt,
  describePlace,
  hasSwitched,
  LEFTOVERS,
  MOVE_RECORD,
  OWN_ETCD,
  type Place,
  placeOf,
  presentPlace,
  STORE_GENERATION,
} from '../../plane/operations/move/record.ts';
import type { PlaneSpec, StoreSpec } from '../../plane/spec.ts';
import { MEMBERS } from '../../plane/stores/etcd-members.ts';
import type { SharedStores } from '../../plane/stores/shared-store.ts';
import { DEFAULT_STORE } from '../data-store/names.ts';
import type { Policy } from '../policy.ts';
import { etcdSpecOf } from '../schema/etcd.ts';
import { componentsOfPlane, type ControlPlane, type ControlPlaneSpec } from './control-plane-schema.ts';
import { KUBEFLEX_RECORD } from './kubeflex/record.ts';
import { isAdopted } from './names.ts';

// The store that a ControlPlane's spec asks for, the one that has its data, and the move from the one to the other.

type EtcdSettings = NonNullable<ControlPlaneSpec['components']>['etcd'];

/** The edit that moves a plane off its own etcd removes `components.etcd`, and that etcd must run on as it is. */
export const ETCD_SETTINGS = new Fact('etcd.spec', asJson(z.custom<EtcdSettings>(isRecord)));

/** Undefined for a plane with an etcd of its own. */
export function sharedStoreOf(spec: ControlPlaneSpec): string | undefined {
  const { backend, dataStore = DEFAULT_STORE } = spec;
  return backend === 'shared' && !isAdopted(spec) ? dataStore : undefined;
}

export function placesOf(plane: ControlPlane): { present: Place; wanted: Place } {
  const wanted = placeOf(sharedStoreOf(plane.spec));
  return { present: presentPlace(factsOf(plane)) ?? wanted, wanted };
}

/** KubeFlex lets `backend` change and moves nothing, and a migration must end in the store that it began with. */
export function mayMove(plane: ControlPlane): boolean {
  return (KUBEFLEX_RECORD.get(factsOf(plane))?.phase ?? 'Done') === 'Done';
}

function placesInUse(plane: ControlPlane): Place[] {
  const { present, wanted } = placesOf(plane);
  return [present, mayMove(plane) ? wanted : [], MOVE_RECORD.get(factsOf(plane))?.other ?? []].flat();
}

/** Those whose changes matter to the plane. */
export function dataStoresOf(plane: ControlPlane): string[] {
  const places = [...placesInUse(plane), ...(LEFTOVERS.get(factsOf(plane)) ?? [])];
  return places.flatMap((place) => dataStoreAt(place) ?? []);
}

/** With the settings of its own etcd for as long as it has one. */
export function withOwnEtcd(plane: ControlPlane): ControlPlaneSpec {
  const { spec } = plane;
  if (sharedStoreOf(spec) === undefined || !placesInUse(plane).includes(OWN_ETCD)) return spec;
  const facts = factsOf(plane);
  const etcd = { replicas: MEMBERS.get(facts), ...ETCD_SETTINGS.get(facts) };
  return { ...spec, components: { ...spec.components, etcd } };
}

export function addEtcdSettings(graph: PlaneGraph, plane: ControlPlane): void {
  const settings = plane.spec.components?.etcd;
  if (sharedStoreOf(plane.spec) !== undefined || !(settings ?? ETCD_SETTINGS.get(factsOf(plane)))) return;
  graph.add({
    name: 'etcd-settings',
    summary: "a record of etcd's settings, for a move to another store",
    converge: (context) => ETCD_SETTINGS.set(context, settings),
  });
}

/** `stores` is unset where no operator runs, and nothing is moved then. */
export function storesOf(plane: ControlPlane, stores?: SharedStores): Pick<PlaneSpec, 'store' | 'move'> {
  const { name } = plane.metadata;
  const facts = factsOf(plane);
  const { present, wanted } = placesOf(plane);
  const storeAt = (place: Place): StoreSpec => {
    const store = dataStoreAt(place);
    return store === undefined
      ? { kind: 'own', spec: etcdSpecOf(withOwnEtcd(plane).components?.etcd) }
      : { kind: 'shared', store, stores, owner: `${plane.kind} ${name}` };
  };
  const hasWork =
    present !== wanted ||
    (MOVE_RECORD.get(facts) ?? LEFTOVERS.get(facts) ?? ETCD_FENCED.get(facts)) !== undefined ||
    LOCK_HOLDER.get(facts) === 'move';
  return {
    store: { ...storeAt(present), generation: STORE_GENERATION.get(facts) },
    move:
      stores && hasWork && mayMove(plane)
        ? { plane: name, facts, present, wanted, storeAt, stores }
        : undefined,
  };
}

/** The plane once it is in the store that it asks for. */
export function asMoved(plane: ControlPlane): ControlPlane {
  const { present, wanted } = placesOf(plane);
  const record = plane.status?.record;
  if (!record || present === wanted || !mayMove(plane)) return plane;
  const { [STORE_NAME.name]: _, [MEMBERS.name]: __, ...others } = record.facts ?? {};
  const facts = { ...others, ...STORE_GENERATION.entry((STORE_GENERATION.get(factsOf(plane)) ?? 0) + 1) };
  return { ...plane, status: { ...plane.status, record: { ...record, facts } } };
}

/** For a dry run: what an edit of `backend` or `dataStore` does to the data. */
export function previewMove(
  before: ControlPlane,
  after: ControlPlane,
): { effects: string[][]; done: ControlPlane } | undefined {
  const [was, { present, wanted }] = [placesOf(before), placesOf(after)];
  if (was.wanted === wanted || !mayMove(after) || !presentPlace(factsOf(after))) return undefined;
  if (present === wanted)
    return { effects: [['cancels', `the move to ${describePlace(was.wanted)}`]], done: after };
  const [from, to] = [present, wanted].map(describePlace);
  const record = MOVE_RECORD.get(factsOf(after));
  const turnsBack = hasSwitched(record) && record?.other === wanted;
  const pause = turnsBack ? 'The API server is stopped meanwhile' : 'Writes pause for the switch';
  const effects = [
    ['moves', `its objects from ${from} to ${to}. ${pause}, and watchers list again`],
    ['removes', `all that it has in ${from}, once it has served from ${to}`],
  ];
  if (REPLACED.get(factsOf(after))?.store)
    effects.push(['removes', 'the files that a restore has set aside there, which then cannot be undone']);
  return { effects, done: asMoved(after) };
}

/** What would hand a tenant's etcd credentials to a program, or a use, that the store's owner has not chosen. */
export function sharedStoreProblems(plane: ControlPlane, policy: Policy): string[] {
  if (placesInUse(plane).every((place) => place === OWN_ETCD) || policy.sharedStoreOverrides) return [];
  const spec = { ...plane.spec, components: { ...plane.spec.components, etcd: undefined } };
  const fix =
    sharedStoreOf(spec) === undefined
      ? 'set it once the plane has moved to its own etcd'
      : 'remove it, use backend: dedicated';
  const paths = componentsOfPlane(spec).flatMap(({ path, fields }) => {
    const { extraArgs = {}, omitArgs = [], env = [] } = fields;
    const isEtcds = (flag: string): boolean => flagName(flag).startsWith('etcd-');
    return [
      ...(['image', 'sidecars', 'extraVolumes', 'extraVolumeMounts'] as const).filter(
        (field) => fields[field] !== undefined,
      ),
      ...Object.keys(extraArgs).flatMap((flag) => (isEtcds(flag) ? [`extraArgs.${flag}`] : [])),
      ...omitArgs.flatMap((flag, index) => (isEtcds(flag) ? [`omitArgs[${index}]`] : [])),
      // The dynamic loader would run the user's code in the API server.
      ...env.flatMap(({ name }, index) => (/^(DY)?LD_/.test(name) ? [`env[${index}]`] : [])),
    ].map((field) => `${path}.${field}`);
  });
  return paths.map(
    (path) =>
      `${path}: is not allowed on a shared store; ${fix}, or, in a cluster, have the operator allow shared-store overrides`,
  );
}
