import type { KubeObject } from '../kube/objects.ts';
import { type Condition, findCondition } from './conditions.ts';
import { Stalled } from './errors.ts';
import type { FirstStart } from './first-start.ts';
import type { LedgerContent } from './ledger.ts';
import type { PartState } from './part-state.ts';

/** The version of `status.record`. A release that changes its shape must migrate the earlier ones. */
export const RECORD_VERSION = 1;

/** The status that every kind of ours shares. */
export interface ManagedStatus {
  /** Random and never changed. Folders, ports and key prefixes hang on it. */
  id?: string;
  observedGeneration?: number;
  conditions?: Condition[];
  parts?: PartState[];
  firstStart?: FirstStart;
  record?: Partial<LedgerContent> & { formatVersion: number };
}

export interface Managed extends KubeObject {
  status?: ManagedStatus;
}

/** The condition, if it speaks of the spec as it is now. */
export function currentCondition(resource: Managed, type: string): Condition | undefined {
  const condition = findCondition(resource.status?.conditions, type);
  return condition?.observedGeneration === resource.metadata.generation ? condition : undefined;
}

export function isReady(resource: Managed): boolean {
  return !resource.metadata.deletionTimestamp && currentCondition(resource, 'Ready')?.status === 'True';
}

export function checkRecordVersion(status: ManagedStatus | undefined): void {
  const version = status?.record?.formatVersion ?? RECORD_VERSION;
  if (version !== RECORD_VERSION) {
    throw new Stalled(
      'NewerFormat',
      `status.record has format ${version}, from a later planeyard. Upgrade the operator.`,
    );
  }
}
