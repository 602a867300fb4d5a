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

// Below etcd's defaults of 128 operations and 1.5 MiB for one transaction.
const BATCH_KEYS = 120;
const BATCH_BYTES = 1 << 20;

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

interface Batch {
  kind: string;
  bytes: number;
  puts: { key: Buffer; value: Buffer }[];
}

/**
 * Writes objects into a store, whether its API server runs yet or not. Nothing is overwritten: a batch of which one
 * object is there already is left out. Returns the kinds that this happened to.
 */
export async function plant(etcd: EtcdClient, prefix: string, objects: Manifest[]): Promise<string[]> {
  const now = Date.now();
  const batches: Batch[] = [];
  for (const object of objects) {
    const { kind, metadata } = object;
    if (!FOLDERS[kind]) continue;
    const key = Buffer.from(`${prefix}${FOLDERS[kind]}/${keyOf(metadata)}`);
    const value = Buffer.from(JSON.stringify(renewed(object, now)));
    let batch = batches.at(-1);
    if (batch?.kind !== kind || batch.puts.length === BATCH_KEYS || batch.bytes + value.length > BATCH_BYTES)
      batches.push((batch = { kind, bytes: 0, puts: [] }));
    batch.puts.push({ key, value });
    batch.bytes += value.length;
  }
  const writing = batches.map(async ({ kind, puts }) => {
    // With no more than a key, etcd compares its version with 0.
    const compare = puts.map(({ key }) => ({ key }));
    const { succeeded } = await etcd.call('KV/Txn', { compare, success: puts.map((put) => ({ put })) });
    return succeeded ? [] : [kind];
  });
  return (await Promise.all(writing)).flat();
}
