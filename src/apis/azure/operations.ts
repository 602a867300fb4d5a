import type { Azure } from '../../azure/azure.ts';
import { isAzureError } from '../../azure/errors.ts';
import type { ArmRef, Operation } from '../../azure/resource-manager.ts';
import { Waiting } from '../../engine/errors.ts';
import type { Story } from './story.ts';

/** How long Azure may answer 404 for a resource that it has made. */
const APPEARANCE_MS = 3 * 60_000;

/** Azure is at work. Nothing will tell us when it is done, so it is asked again, at `pollAt` if it named a time. */
export class Pending extends Waiting {
  constructor(
    message: string,
    readonly pollAt?: Date,
    reason = 'Provisioning',
  ) {
    super(reason, message);
  }
}

export function describeWork({ status }: Story): string {
  if (status.pollingUrlKind === 'Delete') return 'Azure is deleting it';
  return status.containsUpdate ? 'Azure is updating it' : 'Azure is creating it';
}

/** Puts an operation in status, from where any later reconcile or operator goes on. */
export function begin(story: Story, { url, pollAt }: Operation, kind: 'CreateOrUpdate' | 'Delete'): Pending {
  story.change({ pollingUrl: url, pollingUrlKind: kind });
  return new Pending(describeWork(story), pollAt);
}

/** Throws while the operation in status runs, and if it failed. Returns the piece that it applied, if any. */
export async function follow(story: Story, azure: Azure, ref: ArmRef): Promise<string | undefined> {
  const { status, record } = story;
  const { pollingUrl: url, pollingUrlKind } = status;
  if (!url) return undefined;
  const { running } = record;
  const forget = (): void => {
    story.change({ pollingUrl: undefined, pollingUrlKind: undefined });
    record.running = undefined;
  };
  const ofResource = url === azure.resources.urlOf(ref);
  const progress = await azure.resources.poll(url, { ofResource }).catch((error: unknown) => {
    // A role may cover the resource and not its operations. The resource itself then tells the rest.
    if (isAzureError(error, 403)) return { state: 'unknown' } as const;
    // A poll that failed says nothing about the operation.
    if (isAzureError(error) && error.status === undefined) {
      forget();
      record.sentAt = undefined;
    }
    throw error;
  });
  if (progress.state === 'running') throw new Pending(describeWork(story), progress.pollAt);
  forget();
  if (progress.state !== 'done' || pollingUrlKind === 'Delete' || !running) return undefined;
  record.applied = { ...record.applied, [running.piece]: running.digest };
  // The wait for it to appear starts now, however long the operation took.
  if (record.sentAt) record.sentAt = new Date().toISOString();
  return running.piece;
}

/** After a 404: throws if a resource that was asked for may exist all the same. */
export function awaitAppearance({ record: { sentAt } }: Story): void {
  if (sentAt && Date.now() - Date.parse(sentAt) < APPEARANCE_MS)
    throw new Pending('Azure has been asked for it, and does not show it yet');
}
