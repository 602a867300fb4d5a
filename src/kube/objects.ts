export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: unknown[];
}

export interface Kind {
  apiVersion: string;
  kind: string;
}

/** An object as it is on the wire: no field renamed, dropped or turned into a Date. */
export interface KubeObject extends Kind {
  metadata: ObjectMeta;
}

/** An object to write, with whatever fields its kind has. */
export type Manifest = KubeObject & Record<string, unknown>;

export interface ObjectRef extends Kind {
  namespace?: string;
  name: string;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectRef {
  return namespace === undefined ? { apiVersion, kind, name } : { apiVersion, kind, namespace, name };
}

/** `namespace/name`, or the name alone for a cluster-scoped object. */
export function keyOf({ namespace, name }: { namespace?: string; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** For messages: `Secret demo-system/k8s-certs`. */
export function describeRef(ref: ObjectRef): string {
  return `${ref.kind} ${keyOf(ref)}`;
}

export function hasLabels({ metadata }: KubeObject, labels: Record<string, string>): boolean {
  return Object.entries(labels).every(([name, value]) => metadata.labels?.[name] === value);
}
