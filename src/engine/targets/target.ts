import type { KubeObject, Manifest, ObjectRef } from '../../kube/objects.ts';
import type { PartScope } from '../graph.ts';
import type { Remover } from '../removal.ts';

/** On everything that we make: the id of the resource that it was made for. */
export const OWNER_LABEL = 'planeyard.dev/id';

export interface WriteOptions {
  holdsData?: boolean;
}

type Claims = Pick<PartScope, 'own'>;

/** A place where one resource keeps objects: the host, the plane itself, another cluster, or files. */
export interface ObjectTarget extends Remover {
  /** Undefined only if the target itself says that there is no such object. */
  read<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined>;
  /** Reads an object that we do not own, and wakes the resource whenever it changes, until `unwatch`. */
  watch<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined>;
  unwatch(ref: ObjectRef): void;
  /** Makes the object so, writing only if it is not. Returns it as it is stored. */
  apply<T extends KubeObject = Manifest>(scope: Claims, object: Manifest, options?: WriteOptions): Promise<T>;
  /** Makes the object if there is none, and never changes one. Returns it as it is stored. */
  ensure<T extends KubeObject = Manifest>(
    scope: Claims,
    ref: ObjectRef,
    make: () => Promise<Manifest>,
    options?: WriteOptions,
  ): Promise<T>;
  /** Makes an empty object if there is none. It is the user's from then on, and is never removed. */
  provide(ref: ObjectRef): Promise<void>;
  close(): void;
}
