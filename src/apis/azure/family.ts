import { Stalled, Waiting } from '../../engine/errors.ts';
import { isReady } from '../../engine/managed.ts';
import type { Change } from '../../kube/object-cache.ts';
import { describeRef, type OwnerReference, refOf } from '../../kube/objects.ts';
import type { AzureKind, AzureObject } from './kind.ts';
import { isClaimed, isSkipped } from './story.ts';

interface Member {
  object: AzureObject;
  /** Paths are in lower case, as Azure ignores case. */
  path: string;
  /** Its parents' paths, the nearest first, and then those of its other needs. */
  needs: string[];
  parents: string[];
  /** Unset for the operator's own. */
  subscription?: string;
  wake(): void;
}

function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)).reverse();
}

/** Whether what needs it may go ahead. Azure is asked about one that we leave alone. */
function isUsable(object: AzureObject): boolean {
  return isSkipped(object) || isReady(object);
}

class Index {
  private readonly members = new Map<string, Set<Member>>();

  get(path: string): Member[] {
    return [...(this.members.get(path) ?? [])];
  }

  edit(action: 'add' | 'delete', paths: string[], member: Member): void {
    for (const path of paths) {
      const members = this.members.get(path) ?? new Set();
      members[action](member);
      if (members.size > 0) this.members.set(path, members);
      else this.members.delete(path);
    }
  }
}

/** How the objects of all kinds stand to each other, which follows from their paths in Azure. */
export class Family {
  private readonly byUid = new Map<string | undefined, Member>();
  private readonly byPath = new Index();
  private readonly byNeed = new Index();
  /** IDs in Azure by the UID of the object that has taken them, which its status may not show yet. */
  private readonly taken = new Map<string | undefined, string>();

  /** Hears of every change to an object, and wakes those that wait for it. */
  observe(kind: AzureKind, { current, previous }: Change<AzureObject>, wake: () => void): void {
    const before = this.byUid.get(previous?.metadata.uid);
    if (before) this.edit('delete', before);
    if (!current) this.taken.delete(previous?.metadata.uid);
    const spec = current && kind.spec.safeParse(current.spec).data;
    let now: Member | undefined;
    if (current && spec) {
      const path = kind.path(spec, current.metadata.name).toLowerCase();
      const parents = ancestorsOf(path);
      const others = (kind.needs?.(spec) ?? []).map((need) => need.toLowerCase());
      const subscription = kind.subscriptionId?.(spec);
      now = { object: current, path, parents, needs: [...parents, ...others], subscription, wake };
      this.edit('add', now);
    }
    const changed = now ?? before;
    if (!changed || (now && before && isUsable(now.object) === isUsable(before.object))) return;
    for (const other of [...this.byNeed.get(changed.path), ...this.byPath.get(changed.path)])
      if (other !== changed) other.wake();
  }

  /**
   * The nearest parent in its namespace. Deleting an owner deletes the resource, so a namesake in another
   * subscription is none, and what Azure holds is not handed to an object that may be a mistake.
   */
  ownerOf(object: AzureObject, defaultSubscription = ''): OwnerReference | undefined {
    const subscriptionOf = ({ metadata }: AzureObject): string =>
      (this.byUid.get(metadata.uid)?.subscription ?? defaultSubscription).toLowerCase();
    const mayOwn = ({ metadata, status }: AzureObject): boolean | undefined =>
      !isClaimed(object.status) ||
      status?.provisioned ||
      object.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid);
    const parent = this.neighbours(object, 'parents').find(
      (it) => !it.metadata.deletionTimestamp && subscriptionOf(it) === subscriptionOf(object) && mayOwn(it),
    );
    if (!parent) return undefined;
    const { apiVersion, kind, metadata } = parent;
    return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '' };
  }

  awaitNeeds(object: AzureObject): void {
    const unready = this.neighbours(object, 'needs').find((other) => !isUsable(other));
    if (!unready) return;
    const why = unready.metadata.deletionTimestamp ? 'is being deleted' : 'is not provisioned';
    throw new Waiting('WaitingForParent', `waits for ${describeRef(refOf(unready))}, which ${why}`);
  }

  /** Another object, in any namespace, that stands for the same resource. */
  rivalOf({ metadata: { uid } }: AzureObject, id: string): AzureObject | undefined {
    const holds = (other: AzureObject): boolean => {
      const stored = isClaimed(other.status) ? other.status?.resourceId : undefined;
      return (this.taken.get(other.metadata.uid) ?? stored)?.toLowerCase() === id.toLowerCase();
    };
    return this.byPath
      .get(this.byUid.get(uid)?.path ?? '')
      .find(({ object }) => object.metadata.uid !== uid && holds(object))?.object;
  }

  /** Otherwise two objects would undo each other's writes, and one namespace could read another's keys. */
  take(object: AzureObject, id: string): void {
    const rival = this.rivalOf(object, id);
    if (rival) {
      const fix = 'Choose another name, or delete this object, which leaves the resource in Azure.';
      throw new Stalled('AlreadyManaged', `${describeRef(refOf(rival))} manages this resource. ${fix}`);
    }
    this.taken.set(object.metadata.uid, id);
  }

  release({ metadata }: AzureObject): void {
    this.taken.delete(metadata.uid);
  }

  private neighbours({ metadata }: AzureObject, relation: 'needs' | 'parents'): AzureObject[] {
    return (this.byUid.get(metadata.uid)?.[relation] ?? []).flatMap((path) =>
      this.byPath
        .get(path)
        .flatMap(({ object }) => (object.metadata.namespace === metadata.namespace ? [object] : [])),
    );
  }

  private edit(action: 'add' | 'delete', member: Member): void {
    this.byPath.edit(action, [member.path], member);
    this.byNeed.edit(action, member.needs, member);
    if (action === 'add') this.byUid.set(member.object.metadata.uid, member);
    else this.byUid.delete(member.object.metadata.uid);
  }
}
