import type { Item } from '../../../engine/ledger.ts';
import { stillThere } from '../../../engine/removal.ts';
import { HOST } from '../../../engine/targets/targets.ts';
import { isApiError } from '../../../kube/api-error.ts';
import { type Manifest, refOf } from '../../../kube/objects.ts';
import { binding, MANAGE, READ, role, rule } from '../../../kube/rbac.ts';
import type { PlaneContext, PlaneEnvironment } from '../../../parts/environment.ts';
import { RELEASE } from './spec.ts';

export const SYNCER_ACCOUNT = `vc-${RELEASE}`;

/** The syncer's rights end at the plane's namespace. Tenants' pods run as an account that has none. */
export function accountsOf(namespace: string): Manifest[] {
  const account = (name: string): Manifest => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { namespace, name },
  });
  const write = [...MANAGE, 'update'];
  const syncing = role(namespace, SYNCER_ACCOUNT, [
    rule('', ['configmaps', 'secrets', 'services', 'endpoints', 'persistentvolumeclaims', 'pods'], write),
    rule('', ['pods/attach', 'pods/exec', 'pods/portforward'], ['get', 'create']),
    rule('', ['pods/status', 'pods/ephemeralcontainers', 'pods/resize'], ['patch', 'update']),
    rule('', ['pods/log'], ['get']),
    { ...rule('', ['events'], [...READ, 'create']), apiGroups: ['', 'events.k8s.io'] },
    rule('discovery.k8s.io', ['endpointslices'], write),
    rule('apps', ['statefulsets', 'replicasets', 'deployments'], READ),
  ]);
  return [
    account(SYNCER_ACCOUNT),
    account(`vc-workload-${RELEASE}`),
    syncing,
    binding(SYNCER_ACCOUNT, syncing, { kind: 'ServiceAccount', namespace, name: SYNCER_ACCOUNT }),
  ];
}

/** OpenShift takes these two rights for an endpoint at the address of a pod or a Service. */
export async function allowPodEndpoints(context: PlaneContext): Promise<void> {
  const { namespace, targets } = context.env;
  const granted = role(namespace, `${SYNCER_ACCOUNT}-restricted-endpoints`, [
    rule('', ['endpoints/restricted'], ['create']),
    rule('discovery.k8s.io', ['endpointslices/restricted'], ['create']),
  ]);
  const account = { kind: 'ServiceAccount', namespace, name: SYNCER_ACCOUNT } as const;
  try {
    for (const object of [granted, binding(granted.metadata.name, granted, account)])
      await targets.host.apply(context, object);
  } catch (error) {
    // Nobody can grant what they lack, and all else works without.
    if (!isApiError(error, 403)) throw error;
    context.notice({
      type: 'Unsupported',
      reason: 'NotGranted',
      message:
        'OpenShift will refuse the endpoints of a Service with no selector if they name pods. Let the operator create endpoints/restricted and endpointslices/restricted, so that it can pass that on to the syncer.',
    });
  }
}

const TARGET = 'synced';
const LOOK_AGAIN_MS = 500;

/** What the syncer makes in the host, by the kind of the item that stands for it. */
const SYNCED: Record<string, string[]> = {
  Pod: ['Pod'],
  SyncedPods: ['Pod', 'Service', 'Endpoints'],
  SyncedData: ['PersistentVolumeClaim', 'ConfigMap', 'Secret'],
};

const itemOf = (kind: string, namespace: string): Item => ({
  target: TARGET,
  kind,
  namespace,
  name: RELEASE,
});

export function syncedItems(namespace: string): Item[] {
  return [itemOf('SyncedPods', namespace), { ...itemOf('SyncedData', namespace), holdsData: true }];
}

/** For a plane that sleeps. Its Services stay, and its controllers make the pods again when it wakes. */
export function stopSyncedPods({ env }: PlaneContext): Promise<void> {
  return env.targets.remove(itemOf('Pod', env.namespace));
}

/**
 * Lets a plane's deletion remove what its tenants have in the host, also where the namespace stays. vcluster's own
 * way, an owner reference, would take retained claims too.
 */
export function removeSyncedFrom({ namespace, targets, wake }: PlaneEnvironment): void {
  targets.register(TARGET, {
    async remove(item) {
      const { client } = await targets.openCluster(HOST);
      const selection = {
        namespace,
        labelSelector: `vcluster.loft.sh/managed-by=${RELEASE}`,
      };
      const kinds = SYNCED[item.kind] ?? [];
      const lists = kinds.map((kind) => client.list({ apiVersion: 'v1', kind }, selection));
      const deleting = (await Promise.all(lists))
        .flat()
        .map(async (object) => (object.metadata.deletionTimestamp ? object : client.delete(refOf(object))));
      const left = (await Promise.all(deleting)).find((object) => object !== undefined);
      if (!left) return;
      // They lack our label, so no watch of ours sees them go.
      setTimeout(wake, LOOK_AGAIN_MS).unref();
      throw stillThere({ ...item, ...refOf(left) }, 'is being deleted');
    },
  });
}
