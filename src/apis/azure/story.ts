import { digestOf } from '../../base/digest.ts';
import { findCondition, inSeconds, stamp, type Verdict, verdictsOf } from '../../engine/conditions.ts';
import type { EventText } from '../../engine/events.ts';
import { RECORD_VERSION } from '../../engine/managed.ts';
import type { PartState } from '../../engine/part-state.ts';
import type { ResourceWriter } from '../../engine/resource-writer.ts';
import type { AzureObject } from './kind.ts';
import { SKIP_ANNOTATION } from './names.ts';
import type { AzureRecord, AzureStatus } from './status-schema.ts';

/** The one part that the CLI's progress and the metrics see. */
export const PART = 'azure';

/** The reason of a wait for a resource provider. */
export const REGISTERING = 'RegisteringProvider';

const SUCCESS = 'successfully provisioned';
const SKIPPING = `The annotation ${SKIP_ANNOTATION} is true, so nothing in Azure is read, changed or deleted.`;
const READY: PartState = { name: PART, state: 'Ready' };

export function isSkipped({ metadata }: AzureObject): boolean {
  return metadata.annotations?.[SKIP_ANNOTATION]?.toLowerCase() === 'true';
}

export function specHashOf({ spec, metadata }: AzureObject): string {
  return digestOf([spec, metadata.labels]);
}

/** Whether Azure may hold the resource. A status with no record is Azure Service Operator's. */
export function isClaimed(status: AzureStatus = {}): boolean {
  const { record, provisioned, provisioning, resourceId, pollingUrl } = status;
  return Boolean(record ? record.claimed : provisioned || provisioning || resourceId || pollingUrl);
}

/** An object's status while a reconcile works on it, and the conditions and Events that follow from it. */
export class Story {
  readonly status: AzureStatus;
  readonly record: AzureRecord;
  private readonly deleting: boolean;

  constructor(
    private readonly object: AzureObject,
    private readonly writer: ResourceWriter<AzureObject>,
    private readonly onEvent: (event: EventText) => void,
  ) {
    this.status = structuredClone(object.status ?? {});
    this.record = this.status.record ?? {
      formatVersion: RECORD_VERSION,
      claimed: isClaimed(object.status) || undefined,
    };
    this.deleting = object.metadata.deletionTimestamp !== undefined;
    const specHash = specHashOf(object);
    if (specHash !== this.status.specHash) {
      this.unsettle();
      this.change({ specHash, requested: inSeconds(new Date()) });
    }
  }

  /** Whether this spec was applied, and no reconcile has found that it no longer holds. */
  get isSettled(): boolean {
    return !this.deleting && this.status.provisioned === true;
  }

  change(fields: AzureStatus): void {
    Object.assign(this.status, fields);
  }

  unsettle(): void {
    if (this.status.provisioned) this.change({ requested: inSeconds(new Date()) });
    this.change({ provisioned: undefined, failedProvisioning: undefined, completed: undefined });
  }

  async succeed(): Promise<void> {
    const isNews = !this.status.provisioned;
    const completed = this.status.completed ?? inSeconds(new Date());
    this.change({ provisioned: true, containsUpdate: undefined, state: 'Succeeded', completed });
    await this.write(READY, this.verdicts(READY));
    if (isNews) this.onEvent({ type: 'Normal', reason: 'Reconciled', message: SUCCESS });
  }

  /** Says why the object is not finished, and saves all that the reconcile has noted. */
  async tell(part: PartState): Promise<void> {
    const { message = '', state } = part;
    const verdicts = this.verdicts(part);
    // A check for drift that could not be made says nothing against the resource.
    const stillReady = this.isSettled && state !== 'Stalled';
    const synced = findCondition(this.writer.status?.conditions, 'Synced');
    const beginsDeletion = this.deleting && this.status.state !== 'Deleting';
    const isNews = beginsDeletion || synced?.status !== 'False' || synced.message !== `${PART}: ${message}`;
    await this.write(
      part,
      stillReady ? [...this.verdicts(READY).slice(0, 1), ...verdicts.slice(1)] : verdicts,
    );
    if (state !== 'Waiting' && isNews)
      this.onEvent({ type: 'Warning', reason: this.deleting ? 'FailedDelete' : 'FailedReconcile', message });
  }

  /** Saves the record before a step. A failure that the step may meet again stays, or each try would be news. */
  async beforeStep(message: string): Promise<void> {
    const { parts: [last] = [], specHash } = this.object.status ?? {};
    const wasRefused = last?.state === 'Waiting' ? last.reason === REGISTERING : last?.state !== 'Ready';
    const isRetry = specHash === this.status.specHash && last && wasRefused;
    await this.tell(isRetry ? last : { name: PART, state: 'Waiting', reason: 'Provisioning', message });
  }

  async skip(): Promise<void> {
    const isNews = !findCondition(this.status.conditions, 'Skipping');
    const part: PartState = this.isSettled
      ? READY
      : { name: PART, state: 'Stalled', reason: 'Skipped', message: SKIPPING };
    const notice = { type: 'Skipping', status: 'True', reason: 'Skipped', message: SKIPPING };
    await this.write(part, [...this.verdicts(part), notice]);
    if (isNews) this.onEvent({ type: 'Normal', reason: 'Skipping', message: SKIPPING });
  }

  private verdicts(part: PartState): Verdict[] {
    const notReady = (): string => (this.deleting ? 'Deleting' : (part.reason ?? 'Provisioning'));
    return verdictsOf([part], { ready: 'Provisioned', notReady }).map((verdict) =>
      verdict.type === 'Ready' ? { ...verdict, message: part.message ?? SUCCESS } : verdict,
    );
  }

  private async write(part: PartState, verdicts: Verdict[]): Promise<void> {
    const { status, record, deleting } = this;
    const { generation = 0 } = this.object.metadata;
    const underWay = !status.provisioned && !deleting && part.state !== 'Stalled';
    this.change({
      provisioning: underWay || undefined,
      ...(deleting && { provisioned: undefined, state: 'Deleting' }),
      message: part.message ?? SUCCESS,
      observedGeneration: generation,
      conditions: stamp(verdicts, status.conditions ?? [], generation, new Date()),
      parts: [part],
      record,
    });
    await this.writer.updateStatus(structuredClone(status));
  }
}
