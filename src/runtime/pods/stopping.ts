import { Stalled, Waiting } from '../../engine/errors.ts';
import type { ClusterTarget } from '../../engine/targets/cluster-target.ts';
import { describeRef, hasLabels, refOf } from '../../kube/objects.ts';
import type { StopOptions } from '../contract.ts';
import { dataMountPath, ownContainerIn } from './containers.ts';
import {
  CLAIM,
  type Claim,
  DEPLOYMENT,
  type Deployment,
  POD,
  type Pod,
  STATEFUL_SET,
  type StatefulSet,
} from './kinds.ts';
import { COMPONENT_ANNOTATION } from './pod-template.ts';

type Workload = Deployment | StatefulSet;

/** Without those that a hook made, which have the plane's label too. */
export async function componentWorkloads(host: ClusterTarget, namespace: string): Promise<Workload[]> {
  const lists = [DEPLOYMENT, STATEFUL_SET].map((kind) => host.listOwned<Workload>(kind, namespace));
  return (await Promise.all(lists))
    .flat()
    .filter(({ spec }) => spec.template.metadata?.annotations?.[COMPONENT_ANNOTATION]);
}

/** Scales a plane's workloads to nothing. A store goes last, since an API server is slow to stop without it. */
export async function stopWorkloads(
  host: ClusterTarget,
  namespace: string,
  { keepStores, startsAnew }: StopOptions,
): Promise<void> {
  const workloads = await componentWorkloads(host, namespace);
  const stores = keepStores ? [] : workloads.filter(isStore);
  const fleeting = stores.find((store) => dataVolumeOf(store)?.emptyDir);
  if (fleeting && !startsAnew) {
    throw new Stalled(
      'EphemeralStorage',
      `${describeRef(refOf(fleeting))} keeps its data in an emptyDir, and would lose it if it were stopped.`,
    );
  }
  const clients = workloads.filter((workload) => !isStore(workload));
  for (const group of [clients, stores]) await scaleToNothing(host, namespace, group);
  if (startsAnew) await removeDeadClaims(host, namespace);
}

/** No pod starts on a claim whose volume is gone, or that is being deleted. The next has the same name. */
async function removeDeadClaims(host: ClusterTarget, namespace: string): Promise<void> {
  const dead = (await host.listOwned<Claim>(CLAIM, namespace)).filter(
    ({ metadata, status }) => metadata.deletionTimestamp ?? status?.phase === 'Lost',
  );
  for (const claim of dead.filter(({ metadata }) => !metadata.deletionTimestamp))
    await host.client.delete(refOf(claim), { uid: claim.metadata.uid });
  if (dead[0]) throw new Waiting('Removing', `${describeRef(refOf(dead[0]))} is being deleted`);
}

/** Found by where it is mounted, since a user's volume may have any name. */
function dataVolumeOf({ spec }: Workload): { emptyDir?: object } | undefined {
  const { containers = [], volumes } = spec.template.spec ?? {};
  const main = ownContainerIn(containers);
  const mount = main?.volumeMounts?.find(({ mountPath }) => mountPath === dataMountPath(main.name));
  return 'serviceName' in spec ? volumes?.find(({ name }) => name === mount?.name) : undefined;
}

function isStore(workload: Workload): boolean {
  return Boolean((workload as StatefulSet).spec.volumeClaimTemplates?.length || dataVolumeOf(workload));
}

async function scaleToNothing(host: ClusterTarget, namespace: string, workloads: Workload[]): Promise<void> {
  const running = workloads.filter(({ spec }) => spec.replicas !== 0);
  await Promise.all(running.map((workload) => host.client.patch(refOf(workload), { spec: { replicas: 0 } })));
  const pods = (await host.listOwned<Pod>(POD, namespace)).filter(
    ({ status }) => status?.phase !== 'Failed' && status?.phase !== 'Succeeded',
  );
  const left = workloads.filter(
    ({ spec, status }) =>
      spec.replicas !== 0 ||
      status?.replicas ||
      pods.some((pod) => hasLabels(pod, spec.selector.matchLabels ?? {})),
  );
  const names = left.map(({ metadata }) => metadata.name).sort();
  if (names.length > 0) throw new Waiting('Stopping', `waits for the pods of ${names.join(', ')} to stop`);
}
