import type { BackupQueue } from '../backup/queue.ts';
import type { Settings } from '../base/settings.ts';
import type { ControllerOptions, RunningController } from '../engine/controller.ts';
import type { Holds } from '../engine/holds.ts';
import type { OwnedObjects } from '../engine/targets/owned-objects.ts';
import type { Kind, KubeObject, Manifest, ObjectRef } from '../kube/objects.ts';
import type { PolicyRule } from '../kube/rbac.ts';
import type { PlaneGraph } from '../parts/environment.ts';
import type { ComingCa } from '../plane/operations/rotation.ts';
import type { RuntimeFactory } from '../runtime/contract.ts';
import type { Policy } from './policy.ts';
import type { ResourceDefinition } from './schema/crd.ts';

/** What the operator gives to every controller. */
export interface Hosting extends ControllerOptions {
  /** Our objects in the host. */
  objects: OwnedObjects;
  runtime: RuntimeFactory;
  backupQueue: BackupQueue;
  rotationHolds?: Holds<ComingCa>;
  /** The operator's own namespace. */
  namespace: string;
  policy: Policy;
  /** For a runtime that a controller makes itself, on another cluster. */
  networkPolicies?: boolean;
  /** Whether one of this operator's controllers looks after the kind now. */
  serves(kind: Kind): boolean;
  /** For what the operator itself downloads and writes. */
  settings: Pick<Settings, 'home' | 'cache' | 'artifactsDir' | 'backupDir' | 'registry' | 'env'>;
}

export interface UpstreamOperator {
  title: string;
  /** The name of its Deployment. */
  deployment: RegExp;
  /** The Lease, in its namespace, that a Deployment waits for. A user may give it to planeyard for good. */
  lease?: (deployment: string) => string;
}

/** What happens to one object of an upstream operator's when we take its resource over. */
export interface TakeoverStep {
  /** As `describeRef` words it. */
  object: string;
  /** `adopt` does not interrupt it, `restart` replaces it with ours, and `leave` does not touch it. */
  action: 'adopt' | 'restart' | 'leave';
  reason?: string;
}

/** One API that the operator can serve. */
export interface ApiGroup {
  definitions: ResourceDefinition[];
  controllers(hosting: Hosting): RunningController[];
  /** Adds the parts that one of the group's objects stands for, with no host at hand. */
  plan(graph: PlaneGraph, object: Manifest): void;
  /** For a dry run of an edit that does more than two graphs show: rows that say so, and the object once it is done. */
  previewEdit?(before: Manifest, after: Manifest): { effects: string[][]; done: KubeObject } | undefined;
  /** For a dry run: users' templates that the object brings in, rendered, as YAML. `find` gets other objects. */
  render?(object: Manifest, find: (ref: ObjectRef) => Promise<Manifest | undefined>): Promise<string[]>;
  /** The images that one of the group's objects needs, or the default ones. */
  images(object?: Manifest): string[];
  /** What the controllers do in the host, besides running planes and handling the group's own kinds. */
  rules: PolicyRule[];
  /** The operator that this group replaces, which we must not fight. */
  upstream?: UpstreamOperator;
  /** For `migrate --dry-run`. It only reads, and `object` is as upstream's operator and CRD left it. */
  previewTakeover?(object: Manifest, hosting: Pick<Hosting, 'client' | 'policy'>): Promise<TakeoverStep[]>;
  /** For what CEL cannot check. Each problem is a field's path, a colon, and the rule with its fix. */
  validate?(
    object: Manifest,
    hosting: Pick<Hosting, 'client' | 'policy'>,
    previous?: Manifest,
  ): Promise<string[]>;
}
