import { type Item, itemKey } from '../../../engine/ledger.ts';
import type { Managed } from '../../../engine/managed.ts';
import { type Remover, stillThere } from '../../../engine/removal.ts';
import { blockersOf } from '../../../engine/targets/blockers.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import type { KubeObject, ObjectRef } from '../../../kube/objects.ts';

/** The inventory's target for the host's cluster-scoped objects, which several planes' hooks may name. */
export const SHARED = 'host-shared';

/** On what a hook made, as against what it found and only added to. The value is a digest of what was applied. */
export const HOOK_ANNOTATION = 'planeyard.dev/made-by-hook';

export function hookDigestOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[HOOK_ANNOTATION];
}

/** Removes a cluster-scoped object with the last plane whose inventory has it. */
export class SharedObjects {
  /** By plane's id, whether it has last held or let go of each object, which its status shows only later. */
  private readonly latest = new Map<string, Map<string, boolean>>();
  private readonly deletions = new Map<string, Promise<unknown>>();

  constructor(private readonly planes: () => Managed[]) {}

  /** Call it once the item is in the plane's inventory. No deletion of the object is under way when it returns. */
  async hold(id: string, item: Item): Promise<void> {
    this.note(id, itemKey(item), true);
    await this.deletions.get(itemKey(item))?.catch(() => {});
  }

  removerFor(id: string, host: ClusterTarget): Remover {
    return {
      remove: async (item) => {
        const key = itemKey(item);
        if (!this.isLastToRelease(id, key)) return;
        const deletion = remove(host, item).finally(() => this.deletions.delete(key));
        this.deletions.set(key, deletion);
        await deletion;
      },
    };
  }

  private isLastToRelease(id: string, key: string): boolean {
    const planes = new Map(
      this.planes().map(({ status }) => [status?.id ?? '', status?.record?.inventory ?? []]),
    );
    for (const earlier of this.latest.keys()) if (!planes.has(earlier)) this.latest.delete(earlier);
    this.note(id, key, false);
    return ![...planes].some(
      ([other, inventory]) =>
        this.latest.get(other)?.get(key) ?? inventory.some((entry) => itemKey(entry) === key),
    );
  }

  private note(id: string, key: string, holds: boolean): void {
    this.latest.set(id, (this.latest.get(id) ?? new Map<string, boolean>()).set(key, holds));
  }
}

async function remove(host: ClusterTarget, item: Item): Promise<void> {
  const ref: ObjectRef = { apiVersion: item.apiVersion ?? 'v1', kind: item.kind, name: item.name };
  const stored = await host.client.get(ref);
  const isOurs = stored && hookDigestOf(stored) !== undefined;
  const lingering =
    isOurs &&
    (stored.metadata.deletionTimestamp
      ? stored
      : await host.client.delete(ref, { uid: stored.metadata.uid }));
  if (lingering && (await host.watch(ref)))
    throw stillThere(item, `is being deleted${await blockersOf(host.client, lingering)}`);
  host.unwatch(ref);
}
