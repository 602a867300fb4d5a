import { digestOf } from '../../../base/digest.ts';
import { messageOf } from '../../../base/errors.ts';
import { Stalled, Waiting } from '../../../engine/errors.ts';
import type { ClusterTarget } from '../../../engine/targets/cluster-target.ts';
import { OWNER_LABEL } from '../../../engine/targets/target.ts';
import { HOST, PLANE, type TargetName } from '../../../engine/targets/targets.ts';
import { isApiError } from '../../../kube/api-error.ts';
import {
  describeRef,
  type Kind,
  type KubeObject,
  type Manifest,
  type ObjectRef,
  refOf,
} from '../../../kube/objects.ts';
import type { PlaneContext } from '../../../parts/environment.ts';
import type { AppliedObject } from './plane-fields.ts';
import { type Health, healthOf, healthOfOurs, runsOnce, troubleOfJob } from './readiness.ts';
import { HOOK_ANNOTATION, hookDigestOf, SHARED, type SharedObjects } from './shared-objects.ts';

/** Never pruned, since other objects or a volume would go with them. */
const HOLD_DATA = ['PersistentVolumeClaim', 'Namespace', 'CustomResourceDefinition'];

const FIELD_MANAGER = 'planeyard-hooks';
/** How an apply refuses an unknown field, or a list with a repeated key. */
const UNTYPED = /failed to create typed patch object \(.*?\): (.*)/s;

/** What only a running operator has. */
export interface HookServices {
  shared: SharedObjects;
  /** Whether this operator gives objects of the kind a Ready condition. */
  serves(kind: Kind): boolean;
}

export interface Destination {
  target: TargetName;
  /** The only namespace that the objects may be in. */
  confinedTo?: string;
}

export interface Observed {
  applied: AppliedObject;
  health: Health;
  /** Somebody deleted it. */
  missing?: boolean;
}

export function refOfApplied({ apiVersion, kind, namespace, name }: AppliedObject): ObjectRef {
  return { apiVersion, kind, namespace, name };
}

/** One reconcile over the objects of one hook. */
export class HookObjects {
  constructor(
    private readonly context: PlaneContext,
    private readonly services: HookServices,
    private readonly hook: { name: string; retry?: string },
  ) {}

  /** Writes the object, unless just this was applied before and is still there or has run. */
  async apply(rendered: Manifest, destination: Destination, earlier: AppliedObject[]): Promise<Observed> {
    const cluster = await this.open(destination.target);
    const object = await placed(cluster, rendered, destination);
    const ref = refOf(object);
    const target = destination.target === HOST && ref.namespace === undefined ? SHARED : destination.target;
    const digest = digestOf([object, this.hook.retry]).slice(0, 16);
    const same = earlier.find((it) => it.digest === digest && it.target === target && !it.dropped);
    if (same) {
      const observed = await this.observe(same);
      if (!observed.missing) return observed;
    }

    let stored = await cluster.read(ref);
    const borrowed = stored && !this.mayOwn(stored, target);
    const applied = { target, ...ref, digest, borrowed: borrowed || undefined };
    await this.keep(applied);
    if (borrowed) return this.judge(cluster, applied, await this.addTo(cluster, object));

    // Another plane may have been deleting it until now.
    if (target === SHARED) stored = await cluster.client.get(ref);
    if (stored && runsOnce(ref) && hookDigestOf(stored) !== digest && !stored.metadata.deletionTimestamp)
      stored = await cluster.client.delete(ref, { uid: stored.metadata.uid, propagation: 'Foreground' });
    if (stored?.metadata.deletionTimestamp && (await cluster.watch(ref)))
      throw new Waiting('Replacing', `the earlier ${describeRef(ref)} is being deleted`);
    const { lasting, heldTtl } = withoutTtl(object);
    const wanted = this.marked(lasting, applied, destination.confinedTo);
    let warning: string | undefined;
    const written = await cluster.overwrite(wanted, FIELD_MANAGER).catch((error: unknown) => {
      const fault = UNTYPED.exec(messageOf(error))?.[1];
      if (!fault) throw error;
      warning = `Hook ${this.hook.name} wrote ${describeRef(ref)} in spite of ${fault.replace(/\s+/g, ' ').slice(0, 512)}`;
      return writeLeniently(cluster, wanted);
    });
    return this.judge(cluster, { ...applied, heldTtl, warning }, written);
  }

  async observe(recorded: AppliedObject): Promise<Observed> {
    await this.keep(recorded);
    const applied = owesTtl(recorded) ? await this.giveTtl(recorded) : recorded;
    if (applied.succeeded || applied.dropped) return { applied, health: {} };
    const cluster = await this.open(applied.target);
    const ref = refOfApplied(applied);
    const stored = (await cluster.client.discovery.serves(ref)) ? await cluster.read(ref) : undefined;
    if (stored) return this.judge(cluster, applied, stored);
    cluster.unwatch(ref);
    return { applied, health: { failure: applied.failure ?? 'it was deleted' }, missing: !applied.expires };
  }

  /** Keeps the object in the inventory, and so from being pruned. */
  async keep(applied: AppliedObject): Promise<void> {
    if (applied.borrowed) return;
    const holdsData = HOLD_DATA.includes(applied.kind) || undefined;
    const item = { target: applied.target, ...refOfApplied(applied), holdsData };
    await this.context.own(item);
    if (item.target === SHARED) await this.services.shared.hold(this.context.env.id, item);
  }

  /** Several planes can lead to one cluster, and an object there stays with the plane that made it. */
  private mayOwn(stored: KubeObject, target: string): boolean {
    const isAnothers =
      target !== SHARED && target !== PLANE && stored.metadata.labels?.[OWNER_LABEL] !== this.context.env.id;
    return hookDigestOf(stored) !== undefined && !isAnothers;
  }

  private async giveTtl({ heldTtl, ...applied }: AppliedObject): Promise<AppliedObject> {
    const { client } = await this.open(applied.target);
    await client
      .patch(refOfApplied(applied), { spec: { ttlSecondsAfterFinished: heldTtl } })
      .catch((error: unknown) => {
        if (!isApiError(error, 404)) throw error;
      });
    return { ...applied, expires: true };
  }

  private async judge(cluster: ClusterTarget, applied: AppliedObject, stored: KubeObject): Promise<Observed> {
    const ref = refOfApplied(applied);
    const isOurs = cluster.name === HOST && this.services.serves(ref);
    const healthNow = (object: KubeObject): Health => (isOurs ? healthOfOurs(object) : healthOf(object));
    let health = healthNow(stored);
    // Only what bears the plane's label wakes it through the shared watches.
    if (health.waitsFor && stored.metadata.labels?.[OWNER_LABEL] !== this.context.env.id)
      health = healthNow((await cluster.watch(ref)) ?? stored);
    if (!health.waitsFor) cluster.unwatch(ref);

    if (ref.kind === 'Job' && !health.succeeded) {
      const trouble = await troubleOfJob(cluster.client, stored);
      const explained = (text?: string): string | undefined =>
        text && (trouble ? `${text}; ${trouble}` : text);
      // The first account of a failure is kept, as its pods may go.
      health = {
        waitsFor: explained(health.waitsFor),
        failure: health.failure && (applied.failure ?? explained(health.failure)),
      };
    }
    const ending = runsOnce(ref) && { succeeded: health.succeeded, failure: health.failure };
    const judged = { ...applied, ...ending };
    // The next reconcile finds the ending in status.
    if (owesTtl(judged)) this.context.wakeAt(new Date());
    return { applied: judged, health };
  }

  /** For an object that is not a hook's. Fields that another has set stay theirs. */
  private async addTo(cluster: ClusterTarget, object: Manifest): Promise<KubeObject> {
    const fieldManager = `planeyard-hook-${this.hook.name}`.slice(0, 128);
    return cluster.client.apply(object, { fieldManager }).catch((error: unknown) => {
      if (!isApiError(error, 400, 409, 422)) throw error;
      const message = `${describeRef(refOf(object))} exists and was not made by a hook: ${error.message}`;
      throw new Stalled('Conflict', message, { cause: error });
    });
  }

  private marked(object: Manifest, { target, digest }: AppliedObject, namespace = ''): Manifest {
    const { id } = this.context.env;
    const { labels, annotations } = object.metadata;
    // KubeFlex marks cluster-scoped objects so, and Helm looks for that before it takes one over.
    const [ourLabels, ourAnnotations] =
      target === SHARED
        ? [
            { [OWNER_LABEL]: 'hooks', 'app.kubernetes.io/managed-by': 'Helm' },
            { 'meta.helm.sh/release-namespace': namespace },
          ]
        : [{ [OWNER_LABEL]: id }, {}];
    return {
      ...object,
      metadata: {
        ...object.metadata,
        labels: { ...labels, ...ourLabels },
        annotations: { ...annotations, ...ourAnnotations, [HOOK_ANNOTATION]: digest },
      },
    };
  }

  private open(target: string): Promise<ClusterTarget> {
    return this.context.env.targets.openCluster(target === SHARED ? HOST : target);
  }
}

/** KubeFlex creates an object, which lets through what an apply refuses. */
async function writeLeniently({ client }: ClusterTarget, object: Manifest): Promise<KubeObject> {
  const stored = await client.get(refOf(object));
  if (!stored) return client.create(object, { fieldManager: FIELD_MANAGER });
  if (hookDigestOf(stored) === hookDigestOf(object)) return stored;
  return client.patch(refOf(object), object, { fieldManager: FIELD_MANAGER });
}

/** A Job gets its TTL once its ending is on record, or one that failed could go unseen. */
function withoutTtl(object: Manifest): { lasting: Manifest; heldTtl?: number } {
  if (!runsOnce(object)) return { lasting: object };
  const { ttlSecondsAfterFinished, ...spec } = (object.spec ?? {}) as { ttlSecondsAfterFinished?: unknown };
  return typeof ttlSecondsAfterFinished === 'number'
    ? { lasting: { ...object, spec }, heldTtl: ttlSecondsAfterFinished }
    : { lasting: object };
}

function owesTtl({ heldTtl, succeeded, failure }: AppliedObject): boolean {
  return heldTtl !== undefined && Boolean(succeeded || failure);
}

/** Gives an object its namespace, and drops what `kubectl get -o yaml` adds. */
async function placed(
  cluster: ClusterTarget,
  object: Manifest,
  { confinedTo }: Destination,
): Promise<Manifest> {
  const { managedFields, resourceVersion, uid, creationTimestamp, generation, namespace, ...metadata } =
    object.metadata;
  const { namespaced } = await cluster.client.discovery.resolve(object);
  if (namespaced && confinedTo && namespace && namespace !== confinedTo) {
    throw new Stalled(
      'OtherNamespace',
      `${describeRef(refOf(object))} is outside ${confinedTo}, where a hook's objects in the host go. Remove its namespace, or set the hook's target to Plane.`,
    );
  }
  const { status, ...content } = object;
  return {
    ...content,
    metadata: namespaced ? { ...metadata, namespace: namespace || confinedTo || 'default' } : metadata,
  };
}
