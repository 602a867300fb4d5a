import { randomBytes } from 'node:crypto';
import type { KubeClient } from '../kube/client.ts';
import { type KubeObject, type Manifest, refOf } from '../kube/objects.ts';
import { type Condition, findCondition } from './conditions.ts';

export interface EventText {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** Events follow from changes of conditions, so a resource at rest, or stuck on one cause, gets none. */
export function eventsOf(before: Condition[], after: Condition[]): EventText[] {
  return after.flatMap(({ type, status, reason, message }): EventText[] => {
    const previous = findCondition(before, type);
    const turned = previous?.status !== status;
    if (type.endsWith('Ready')) {
      if (status === 'True') return turned ? [{ type: 'Normal', reason: 'SyncSuccess', message }] : [];
      if (reason === 'Deleting')
        return previous?.reason === reason ? [] : [{ type: 'Normal', reason, message }];
      return previous?.status === 'True' ? [{ type: 'Warning', reason: 'NotReady', message }] : [];
    }
    if (type === 'Idle') return turned && previous ? [{ type: 'Normal', reason, message }] : [];
    if (type === 'Synced')
      return status === 'False' && turned ? [{ type: 'Warning', reason: 'SyncFail', message }] : [];
    return turned || previous.reason !== reason ? [{ type: 'Warning', reason, message }] : [];
  });
}

export async function recordEvent(client: KubeClient, subject: KubeObject, text: EventText): Promise<void> {
  const now = new Date().toISOString();
  const event: Manifest = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: {
      name: `${subject.metadata.name.slice(0, 200)}.${randomBytes(8).toString('hex')}`,
      // The API server keeps the Events of cluster-scoped objects in `default`.
      namespace: subject.metadata.namespace ?? 'default',
    },
    involvedObject: { ...refOf(subject), uid: subject.metadata.uid },
    source: { component: 'planeyard' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
    ...text,
  };
  await client.create(event);
}
