import { messageOf } from '../../../base/errors.ts';
import { factsOf } from '../../../engine/facts.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { describeRef, refOf } from '../../../kube/objects.ts';
import { secretRef } from '../../../kube/secrets.ts';
import type { TakeoverStep } from '../../api-group.ts';
import type { ControlPlane } from '../control-plane-schema.ts';
import { ADMIN_SECRET } from '../layout.ts';
import { isAdopted, isOwnedBy, namespaceOf } from '../names.ts';
import { workloadOf } from './as-it-is.ts';
import { describeDatabase, readDatabase } from './database.ts';
import { KUBEFLEX_RECORD } from './record.ts';
import { survey } from './survey.ts';

// Which planes are KubeFlex's, and what becomes of each.

export async function isKubeflexMade(client: KubeClient, plane: ControlPlane): Promise<boolean> {
  const namespace = await client.get({
    apiVersion: 'v1',
    kind: 'Namespace',
    name: namespaceOf(plane.metadata.name),
  });
  if (namespace?.metadata.labels?.[OWNER_LABEL] !== undefined) return false;
  if ((namespace && isOwnedBy(plane, namespace)) || plane.status?.secretRef) return true;
  // KubeFlex also moves into a namespace that was there before.
  const ref = namespace && workloadOf(plane);
  const workload = ref && (await client.get(ref));
  return workload !== undefined && isOwnedBy(plane, workload);
}

/** With `spec.migrateTo: etcd`, the steps are those of the migration. */
export async function previewTakeover(client: KubeClient, plane: ControlPlane): Promise<TakeoverStep[]> {
  const { name } = plane.metadata;
  const phase = KUBEFLEX_RECORD.get(factsOf(plane))?.phase;
  if (phase ? phase !== 'AsItIs' : !(await isKubeflexMade(client, plane))) return [];
  const workload = workloadOf(plane);
  if (!workload || isAdopted(plane.spec)) {
    const object = describeRef(secretRef(namespaceOf(name), ADMIN_SECRET.name));
    return [{ object, action: 'adopt', reason: 'it gets a token that renews itself' }];
  }
  const left = (reason: string): TakeoverStep[] => [
    { object: describeRef(workload), action: 'leave', reason },
  ];
  if (plane.spec.type !== 'k8s') return left('it is served as it is');
  try {
    const { database, originals, traits } = await survey(client, plane);
    const objects = await readDatabase(
      database,
      { client, inCluster: false },
      (contents) => contents.objects,
    );
    if (plane.spec.migrateTo !== 'etcd')
      return left(
        `it is served as it is, until "planeyard migrate ${name}" moves its ${objects} objects to etcd`,
      );
    const restart = { action: 'restart', reason: `on etcd, as Kubernetes ${traits.version}` } as const;
    return [
      ...originals.map((original) => ({
        object: describeRef(refOf(original)),
        ...(original.kind === 'Deployment' ? restart : { action: 'adopt' as const }),
      })),
      { object: describeDatabase(database), action: 'leave', reason: `its ${objects} objects are copied` },
    ];
  } catch (error) {
    return left(`it cannot be migrated: ${messageOf(error)}`);
  }
}
