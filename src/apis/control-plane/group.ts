import { Controller } from '../../engine/controller.ts';
import { Stalled } from '../../engine/errors.ts';
import { factsOf } from '../../engine/facts.ts';
import type { Handler } from '../../engine/handler.ts';
import { ClusterTarget, type Owner } from '../../engine/targets/cluster-target.ts';
import { HOST } from '../../engine/targets/targets.ts';
import type { Kind, KubeObject } from '../../kube/objects.ts';
import { rule } from '../../kube/rbac.ts';
import { openPlane, type PlaneEnvironment } from '../../parts/environment.ts';
import { flagName } from '../../parts/settings.ts';
import { KUBERNETES_VERSION } from '../../plane/facts.ts';
import type { Shared } from '../../plane/feature.ts';
import { ASLEEP } from '../../plane/operations/sleep.ts';
import { STARTS_EARLY } from '../../plane/prepared/prepared-store.ts';
import type { ApiGroup, Hosting } from '../api-group.ts';
import { backupProblems, backupServicesOf } from '../backups.ts';
import { StoreDirectory } from '../data-store/store-directory.ts';
import { newProblems } from '../oldest-versions.ts';
import { Claims, type Planes, problemsWithPool } from '../plane-pool/claims.ts';
import { poolOf } from '../plane-pool/membership.ts';
import { type PlanePool, poolDefinition } from '../plane-pool/pool-schema.ts';
import { memberOf, poolHandler } from '../plane-pool/pool.ts';
import type { Policy } from '../policy.ts';
import { componentProblems, referencesIn } from '../schema/component-checks.ts';
import { shrinkProblems } from '../schema/etcd.ts';
import { componentsOfPlane, type ControlPlane, controlPlaneDefinition } from './control-plane-schema.ts';
import { addControlPlane, imagesOfControlPlane, KUBEFLEX_LABELS } from './control-plane.ts';
import { definitionOf } from './definition.ts';
import { deleteIfExpired } from './expiry.ts';
import { HookDirectory } from './hooks/hook-directory.ts';
import { hookDefinition, hookProblems } from './hooks/hook-schema.ts';
import { HOOK_PART_PREFIX } from './hooks/hooks.ts';
import { previewHooks } from './hooks/preview.ts';
import { Renderings } from './hooks/renderings.ts';
import { SHARED, SharedObjects } from './hooks/shared-objects.ts';
import { hookListProblems, hookNamesOf } from './hooks/uses.ts';
import { isSpecMisplaced, isStatusMisplaced, wholePlane } from './kubeflex-form.ts';
import { CLUSTER_OBJECTS, removeClusterObjects } from './kubeflex/deletion.ts';
import { previewTakeover } from './kubeflex/takeover.ts';
import { CONTROL_PLANE, namespaceOf, PLANE_FINALIZER, PLANE_POOL, POST_CREATE_HOOK } from './names.ts';
import { nodeProblems } from './nodes.ts';
import { mayAdopt, removeFromHost } from './plane-namespace.ts';
import { admitKubeflexPlane, recoverPlane, startedAs, stateStoreOf } from './plane-state.ts';
import { asMoved, dataStoresOf, previewMove, sharedStoreProblems, withOwnEtcd } from './plane-store.ts';
import { addSpecNotices, outdatedVersions, requireValidSpecStash } from './spec-notices.ts';
import { workerProblems } from './workers.ts';

const ADOPTED_GRACE_MS = 2 * 60_000;

const isHook = ({ kind }: Kind): boolean => kind === POST_CREATE_HOOK.kind;
const isPool = ({ kind }: Kind): boolean => kind === PLANE_POOL.kind;

function sharedBy({ settings, signal }: Hosting): Shared {
  const instances = new Map<unknown, unknown>();
  return (Service) => {
    if (!instances.has(Service)) instances.set(Service, new Service(settings, signal));
    return instances.get(Service) as InstanceType<typeof Service>;
  };
}

function controlPlaneHandler(
  hosting: Hosting,
  planes: () => Planes,
): Handler<ControlPlane, PlaneEnvironment> {
  const { client, objects, runtime, policy } = hosting;
  const shared = sharedBy(hosting);
  const stores = new StoreDirectory(hosting);
  const hooks = new HookDirectory(hosting);
  const sharedObjects = new SharedObjects(() => planes().resources());
  const claims = new Claims(client, planes);
  return {
    kind: CONTROL_PLANE,
    finalizer: PLANE_FINALIZER,
    timesFirstStart: true,
    // KubeStellar tests for the reason `Available` as well as for the status.
    reasons: {
      ready: 'Available',
      notReady: ({ name, reason }) => {
        if (name.startsWith(HOOK_PART_PREFIX)) return 'WaitingForPostCreateHooks';
        return reason === ASLEEP ? reason : 'Unavailable';
      },
    },
    async preempt(plane, writer) {
      if (!isStatusMisplaced(plane))
        return (await claims.retire(plane, writer)) ?? deleteIfExpired(client, plane);
      // The client stores whatever it writes in the form that the plane asks for.
      await writer.replaceStatus(plane.status);
      return { wakeAt: new Date() };
    },
    defaults: (plane) => (isSpecMisplaced(plane) ? { spec: {} } : undefined),
    recover: (plane) => recoverPlane(client, plane),
    async admit(plane, { id }) {
      const found = await admitKubeflexPlane(client, plane, id);
      const inherited = found?.facts ?? STARTS_EARLY.entry(true);
      const facts = { ...inherited, ...KUBEFLEX_LABELS.entry(true), ...definitionOf(plane)?.facts };
      return (found ? undefined : await claims.claim(plane)) ?? { id, ...found, facts };
    },
    stateStore: stateStoreOf,
    open(plane, id, wake) {
      const namespace = namespaceOf(startedAs(plane));
      const owner: Owner = { id, wake, adopts: (object) => mayAdopt(host, plane, object) };
      const host: ClusterTarget = new ClusterTarget(HOST, objects, owner);
      const env = hooks.host(openPlane(namespace, owner, host, runtime));
      env.targets.register(HOST, { remove: (item) => removeFromHost(host, id, item) });
      env.targets.register(SHARED, sharedObjects.removerFor(id, host));
      env.targets.register(CLUSTER_OBJECTS.target, {
        remove: () => removeClusterObjects(client, namespace),
      });
      for (const { open } of definitionOf(plane)?.features ?? []) open?.(env);
      // A deletion waits for the store too, and has no plan.
      stores.follow(dataStoresOf(plane), env.wake);
      return stores.host(env);
    },
    async plan(graph, plane, env) {
      requireValidSpecStash(plane);
      addSpecNotices(graph, plane);
      stores.follow(dataStoresOf(plane), env.wake);
      // There may be no webhook to have refused these.
      const problems = settingProblems(
        plane,
        policy,
        KUBERNETES_VERSION.get(factsOf(plane)) ? plane : undefined,
      );
      if (problems.length > 0) throw new Stalled('NotAllowed', problems.join('. '));
      const find = await hooks.follow(hookNamesOf(plane), env.wake);
      const serves = (kind: Kind): boolean => !isHook(kind) && hosting.serves(kind);
      return addControlPlane(
        graph,
        plane,
        { backups: backupServicesOf(hosting), stores, shared, rotationHolds: hosting.rotationHolds },
        { find, renderings: hooks.renderingsOf(env.wake), shared: sharedObjects, serves },
      );
    },
    // They all end at once, unless a hook has made something that may need the plane to clean up, as a ClusterManager does.
    removalDepth: ({ kind, depth }, all) =>
      kind === 'Process' && !all.some(({ part }) => part.startsWith(HOOK_PART_PREFIX)) ? Infinity : depth,
    gracePeriodMs: () => ADOPTED_GRACE_MS,
    keeps: (plane, entry) => plane.spec.dataRetention === 'Retain' && entry.holdsData === true,
  };
}

/** For a graph that is only looked at. */
const NO_HOOKS = { find: () => undefined, shared: new SharedObjects(() => []), serves: () => false };

/** The plane that an object is, or that a pool holds. */
function planeIn(object: KubeObject): ControlPlane | undefined {
  if (isHook(object)) return undefined;
  return isPool(object) ? memberOf(object as PlanePool) : wholePlane(object as ControlPlane);
}

/** An API server has one audit policy, and `sleepAfter` needs it. */
function auditProblems({ spec }: ControlPlane): string[] {
  const { extraArgs = {}, omitArgs = [] } = spec.components?.apiServer ?? {};
  const flag = [...Object.keys(extraArgs), ...omitArgs].find((name) => flagName(name).startsWith('audit-'));
  if (spec.sleepAfter === undefined || flag === undefined) return [];
  return [
    `spec.sleepAfter: detects requests through the API server's audit policy, so spec.components.apiServer cannot have --${flag} too; remove one of them`,
  ];
}

function settingProblems(plane: ControlPlane, policy: Policy, running?: ControlPlane): string[] {
  const components = componentsOfPlane(withOwnEtcd(plane));
  const isPooled = (plane.spec.pool ?? poolOf(plane)) !== undefined;
  return [
    ...componentProblems(components, running && componentsOfPlane(withOwnEtcd(running))),
    ...newProblems(outdatedVersions, plane, running),
    ...sharedStoreProblems(plane, policy),
    ...auditProblems(plane),
    ...nodeProblems(plane.spec),
    ...workerProblems(plane, running),
    ...hookListProblems(plane),
    ...referencesIn(components).flatMap(([path, { namespace }]) =>
      isPooled && !namespace
        ? [`${path}.namespace: is needed in a pool, whose planes start before they have their names`]
        : [],
    ),
  ];
}

async function planeProblems(
  plane: ControlPlane,
  { client, policy }: Pick<Hosting, 'client' | 'policy'>,
  previous?: ControlPlane,
): Promise<string[]> {
  return [
    ...settingProblems(plane, policy, previous),
    // A plane on a shared store has no claims.
    ...([plane, previous].some((it) => it?.spec.backend === 'shared')
      ? []
      : shrinkProblems(
          'spec.components.etcd',
          plane.spec.components?.etcd,
          previous && { etcd: previous.spec.components?.etcd, status: previous.status },
        )),
    ...(await backupProblems(plane.spec)),
    ...(await problemsWithPool(client, plane)),
  ];
}

export const kubeflex: ApiGroup = {
  // PlanePool is a kind of our own, and is here because it needs the planes' controller.
  definitions: [controlPlaneDefinition, hookDefinition, poolDefinition],
  controllers(hosting) {
    const planes: Planes = new Controller(
      controlPlaneHandler(hosting, () => planes),
      hosting,
    );
    return [planes, new Controller(poolHandler(hosting.client, planes), hosting)];
  },
  plan(graph, object: KubeObject) {
    if (!isHook(object) && !isPool(object))
      addControlPlane(graph, object as ControlPlane, {}, { ...NO_HOOKS, renderings: new Renderings() });
  },
  previewEdit: (before: KubeObject, after: KubeObject) =>
    isHook(after) || isPool(after) ? undefined : previewMove(before as ControlPlane, after as ControlPlane),
  render: async (object: KubeObject, find) =>
    isHook(object) || isPool(object) ? [] : previewHooks(object as ControlPlane, find),
  images(object?: KubeObject) {
    if (!object) return imagesOfControlPlane();
    const plane = planeIn(object);
    return !plane || !definitionOf(plane) ? [] : imagesOfControlPlane(asMoved(plane));
  },
  // A hook may hold any object, and a plane of type host is given cluster-admin.
  rules: [rule('*', ['*'], ['*'])],
  async validate(object: KubeObject, hosting, previous) {
    const plane = planeIn(object);
    return plane ? planeProblems(plane, hosting, previous && planeIn(previous)) : hookProblems(object);
  },
  previewTakeover: async (object, { client }) =>
    isHook(object) || isPool(object) ? [] : previewTakeover(client, object as unknown as ControlPlane),
  upstream: { title: 'KubeFlex', deployment: /^kubeflex-controller-manager$/ },
};
