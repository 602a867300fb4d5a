import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sameJson } from '../../base/digest.ts';
import { VersionedFile } from '../../base/files.ts';
import { type KubeObject, type Manifest, type ObjectRef, refOf } from '../../kube/objects.ts';
import type { PartScope } from '../graph.ts';
import type { Item } from '../ledger.ts';
import type { ObjectTarget, WriteOptions } from './target.ts';

type Claims = Pick<PartScope, 'own'>;

export type ObjectFile = VersionedFile<{ object: KubeObject }>;

/** A damaged one counts as deleted: its part makes it again, or knows from its facts that it must not. */
export function objectFile(folder: string, { kind, name }: Pick<ObjectRef, 'kind' | 'name'>): ObjectFile {
  return new VersionedFile<{ object: KubeObject }>(join(folder, `${kind.toLowerCase()}.${name}.json`), 1, {
    rebuildable: true,
    isWhole: ({ object }) => object?.metadata?.name === name,
  });
}

/** Objects as files, for the local host, which has no cluster above it to keep them in. It has one writer. */
export class FileTarget implements ObjectTarget {
  constructor(
    private readonly name: string,
    private readonly folder: string,
  ) {}

  async read<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    return (await this.fileOf(ref).read())?.object as T | undefined;
  }

  watch<T extends KubeObject>(ref: ObjectRef): Promise<T | undefined> {
    return this.read(ref);
  }

  unwatch(): void {}

  async apply<T extends KubeObject>(scope: Claims, object: Manifest, options?: WriteOptions): Promise<T> {
    const ref = refOf(object);
    await scope.own({ target: this.name, ...ref, ...options });
    if (!sameJson(await this.read(ref), object)) await this.fileOf(ref).write({ object });
    return object as KubeObject as T;
  }

  async ensure<T extends KubeObject>(
    scope: Claims,
    ref: ObjectRef,
    make: () => Promise<Manifest>,
    options?: WriteOptions,
  ): Promise<T> {
    return this.apply(scope, (await this.read<Manifest>(ref)) ?? (await make()), options);
  }

  async remove(item: Item): Promise<void> {
    await rm(this.fileOf(item).path, { force: true });
  }

  async provide(): Promise<void> {}

  close(): void {}

  private fileOf(ref: Pick<ObjectRef, 'kind' | 'name'>): ObjectFile {
    return objectFile(this.folder, ref);
  }
}
