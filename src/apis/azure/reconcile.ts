import { isAzureError } from '../../azure/errors.ts';
import { sameJson } from '../../base/digest.ts';
import { stateOfFailure } from '../../engine/converge.ts';
import { Stalled, Waiting } from '../../engine/errors.ts';
import type { EventText } from '../../engine/events.ts';
import { checkRecordVersion } from '../../engine/managed.ts';
import type { PartState } from '../../engine/part-state.ts';
import type { ResourceWriter } from '../../engine/resource-writer.ts';
import type { OwnerReference } from '../../kube/objects.ts';
import type { Account } from './account.ts';
import { keepPassword, type Subject } from './credentials.ts';
import { problemsOf } from './definition.ts';
import type { Family } from './family.ts';
import type { AzureObject } from './kind.ts';
import { Lifecycle, Refused } from './lifecycle.ts';
import { AZURE_GROUP, FINALIZER, OPERATOR_ANNOTATION } from './names.ts';
import { Pending } from './operations.ts';
import { isSkipped, PART, Story } from './story.ts';

export interface Work extends Omit<Subject, 'story'> {
  account: Account;
  family: Family;
  writer: ResourceWriter<AzureObject>;
  onEvent(event: EventText): void;
}

export interface Outcome {
  part?: PartState;
  /** When to look again: at the slow resync, after a growing delay, or only when something changes. */
  again: 'resync' | 'soon' | 'never';
  /** The time that Azure named. */
  notBefore?: Date;
}

/** The nearest parent is the owner, and the controller unless another has taken that role. */
function ownersOf({ object, family, account }: Work): OwnerReference[] | undefined {
  const [parent, owners] = [family.ownerOf(object, account.subscriptionId), object.metadata.ownerReferences];
  if (!parent || owners?.some(({ uid }) => uid === parent.uid)) return owners;
  const others =
    owners?.filter((it) => !(it.controller && it.apiVersion.startsWith(`${AZURE_GROUP}/`))) ?? [];
  return [
    ...others,
    { ...parent, ...(!others.some(({ controller }) => controller) && { controller: true }) },
  ];
}

/** One write gives the object its finalizer, its operator's mark and its owner. */
async function mark(work: Work): Promise<void> {
  const { finalizers = [], annotations, ownerReferences } = work.object.metadata;
  const [isNew, owners] = [!finalizers.includes(FINALIZER), ownersOf(work)];
  if (!isNew && annotations?.[OPERATOR_ANNOTATION] && sameJson(owners, ownerReferences)) return;
  await work.writer.amend({
    metadata: {
      finalizers: isNew ? [...finalizers, FINALIZER] : finalizers,
      annotations: { [OPERATOR_ANNOTATION]: work.account.operatorNamespace },
      ownerReferences: owners,
    },
  });
  if (isNew) work.onEvent({ type: 'Normal', reason: 'Added', message: 'Object finalizer is added' });
}

async function lifecycleOf(work: Work, story: Story): Promise<Lifecycle> {
  return new Lifecycle({ ...work, story }, await work.account.connect(), work.family);
}

async function provision(work: Work, story: Story): Promise<Outcome> {
  if (isSkipped(work.object)) return story.skip().then(() => ({ again: 'never' }));
  if (story.status.failedProvisioning) {
    const [stall] = story.status.parts ?? [];
    // The spec is the same, though its generation may not be.
    if (stall?.reason !== 'Skipped' && stall) return story.tell(stall).then(() => ({ again: 'never' }));
    story.unsettle();
  }
  const problems = problemsOf(work.kind, work.object);
  if (problems.length > 0) throw new Refused('ValidationError', problems.join('; '));
  await (await lifecycleOf(work, story)).converge();
  await story.succeed();
  return { part: { name: PART, state: 'Ready' }, again: 'resync' };
}

async function finalize(work: Work, story: Story): Promise<Outcome> {
  const { claimed, secret } = story.record;
  if (isSkipped(work.object)) {
    await keepPassword({ ...work, story });
    work.onEvent({ type: 'Normal', reason: 'Skipping', message: 'The resource is left in Azure' });
  } else {
    // What never reached Azure can go without credentials.
    if (claimed || secret) await (await lifecycleOf(work, story)).remove();
    work.onEvent({ type: 'Normal', reason: 'Deleted', message: 'Object finalizer is deleted' });
  }
  await work.writer.setFinalizer(FINALIZER, false);
  return { again: 'never' };
}

function outcomeOf(error: unknown): Outcome & { part: PartState } {
  if (isAzureError(error)) {
    const { remedy, code, message, retryAt: notBefore } = error;
    const cause = {
      retry: error,
      register: error,
      throttled: new Waiting('Throttled', 'waits, as Azure is throttling requests'),
      // Such a refusal of a read or a deletion is fixed in Azure and not in the spec, so it is tried again.
      access: new Stalled(code, message),
      permanent: new Stalled(code, message),
    }[remedy];
    return { part: stateOfFailure(PART, cause), again: 'soon', notBefore };
  }
  const part = stateOfFailure(PART, error);
  if (error instanceof Pending) return { part, again: 'soon', notBefore: error.pollAt };
  return { part, again: error instanceof Refused || error instanceof Waiting ? 'never' : 'soon' };
}

/** One reconcile over an object that is this operator's: mark it, bring Azure in line with it, and report. */
export async function reconcileOnce(work: Work): Promise<Outcome> {
  const { object, writer, family, hosting } = work;
  const { deletionTimestamp, finalizers } = object.metadata;
  if (deletionTimestamp && !finalizers?.includes(FINALIZER)) return { again: 'never' };
  if (!deletionTimestamp) await mark(work);
  const story = new Story(object, writer, (event) => work.onEvent(event));
  try {
    checkRecordVersion(object.status);
    return await (deletionTimestamp ? finalize : provision)(work, story);
  } catch (error) {
    // A reconcile that was cut short knows nothing about the resource.
    if (hosting.signal.aborted) return { again: 'never' };
    if (error instanceof Refused)
      story.change({ provisioned: undefined, failedProvisioning: true, state: 'Failed' });
    const outcome = outcomeOf(error);
    // A check for drift that was put off is no news.
    if (!story.isSettled || outcome.part.state !== 'Waiting') await story.tell(outcome.part);
    return outcome;
  } finally {
    if (!story.record.claimed) family.release(object);
  }
}
