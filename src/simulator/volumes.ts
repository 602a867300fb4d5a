import { isApiError } from '../kube/api-error.ts';
import { type KubeObject, refOf } from '../kube/objects.ts';
import { amountOf } from '../kube/quantity.ts';
import type { Cluster } from './cluster.ts';
import type { Claim, Volume } from './kinds.ts';
import { PROVISIONER, SIMULATED_LABEL } from './names.ts';

/** The controller manager sets this when a claim is to be provisioned, and so sees to the class's binding mode. */
const ASKED_OF = 'volume.kubernetes.io/storage-provisioner';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const WORKERS = 4;

const isOurs = (volume: Volume | undefined): volume is Volume =>
  volume?.metadata.annotations?.[PROVISIONED_BY] === PROVISIONER;

/** The provisioner of each StorageClass that names it. Its volumes hold nothing. */
export function controlVolumes(cluster: Cluster): void {
  cluster.control(cluster.claims, WORKERS, async (key) => {
    const claim = cluster.claims.get(key);
    if (!claim || claim.metadata.deletionTimestamp) return;
    if (claim.spec.volumeName) await expand(cluster, claim);
    else if (claim.metadata.annotations?.[ASKED_OF] === PROVISIONER) await provision(cluster, claim);
  });
  cluster.control(cluster.volumes, WORKERS, async (name) => {
    const volume = cluster.volumes.get(name);
    if (!isOurs(volume) || volume.metadata.deletionTimestamp) return;
    if (volume.status.phase === 'Released' && volume.spec.persistentVolumeReclaimPolicy === 'Delete')
      await cluster.client.delete(refOf(volume), { uid: volume.metadata.uid });
  });
}

async function provision({ client, volumes }: Cluster, claim: Claim): Promise<void> {
  const { accessModes, volumeMode, storageClassName = '', resources } = claim.spec;
  const name = `pvc-${claim.metadata.uid}`;
  if (volumes.get(name)) return;
  const storageClass = await client.get<KubeObject & { reclaimPolicy?: string }>({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    name: storageClassName,
  });
  const volume = {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      accessModes,
      volumeMode,
      storageClassName,
      capacity: { storage: resources?.requests?.storage },
      claimRef: { ...refOf(claim), uid: claim.metadata.uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
      // No real node may take a pod that counts on it.
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: SIMULATED_LABEL, operator: 'Exists' }] }],
        },
      },
      local: { path: `/simulated/${name}` },
    },
  };
  await client.create(volume).catch((error: unknown) => {
    if (!isApiError(error, 409)) throw error;
  });
}

async function expand(cluster: Cluster, claim: Claim): Promise<void> {
  const volume = cluster.volumes.get(claim.spec.volumeName ?? '');
  const [storage = 0, has] = [claim.spec.resources?.requests?.storage, claim.status.capacity?.storage];
  if (!isOurs(volume) || has === undefined || amountOf(storage) <= amountOf(has)) return;
  await cluster.client.patch(refOf(volume), { spec: { capacity: { storage } } });
  await cluster.setStatus(cluster.claims, claim, { capacity: { storage } });
}
