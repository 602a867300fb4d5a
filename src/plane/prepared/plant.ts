import { randomUUID } from 'node:crypto';
import { inSeconds } from '../../engine/conditions.ts';
import type { EtcdClient } from '../../etcd/etcd-client.ts';
import { keyOf, type Manifest } from '../../kube/objects.ts';

/** Where an API server keeps each kind, below its prefix. It reads JSON there as well as protobuf. */
const FOLDERS: Record<string, string> = {
  APIService: 'apiregistration.k8s.io/apiservices',
  ClusterRole: 'clusterroles',
  ClusterRoleBinding: 'clusterrolebindings',
  CustomResourceDefinition: 'apiextensions.k8s.io/customresourcedefinitions',
  FlowSchema: 'flowschemas',
  Namespace: 'namespaces',
  PriorityClass: 'priorityclasses',
  PriorityLevelConfiguration: 'prioritylevelconfigurations',
  Role: 'roles',
  RoleBinding: 'rolebindings',
};

/** For this long after a CRD is established, the API server holds each POST of its kind for 2 s. */
const NEW_CRD_MS = 5000;

/** With a UID and times of its own. */
function renewed({ metadata, status, ...object }: Manifest, now: number): Manifest {
  const time = inSeconds(new Date(now));
  const { managedFields } = metadata as { managedFields?: object[] };
  const { conditions } = (status ?? {}) as { conditions?: object[] };
  const lastTransitionTime = inSeconds(new Date(now - NEW_CRD_MS));
  const own = {
    uid: randomUUID(),
    resourceVersion: undefined,
    creationTimestamp: time,
    managedFields: managedFields?.map((entry) => ({ ...entry, time })),
  };
  return {
    ...object,
    metadata: { ...metadata, ...own },
    status: conditions
      ? { ...(status as object), conditions: conditions.map((it) => ({ ...it, lastTransitionTime })) }
      : status,
  };
}

/**
 * Writes objects into a store, whether its API server runs yet or not. Nothing is overwritten. Returns the kinds of those
 * that were there already.
 */
export async function plant(etcd: EtcdClient, prefix: string, objects: Manifest[]): Promise<string[]> {
  const now = Date.now();
  // Each gets a revision of its own. A watch cache could serve a list that has only some of a revision's objects, and the
  // watch that follows it would never bring the others.
  const writing = objects
    .filter(({ kind }) => kind in FOLDERS)
    .map(async (object) => {
      const key = Buffer.from(`${prefix}${FOLDERS[object.kind]}/${keyOf(object.metadata)}`);
      const value = Buffer.from(JSON.stringify(renewed(object, now)));
      // With no more than a key, etcd compares its version with 0.
      const { succeeded } = await etcd.call('KV/Txn', {
        compare: [{ key }],
        success: [{ put: { key, value } }],
      });
      return succeeded ? [] : [object.kind];
    });
  return (await Promise.all(writing)).flat();
}
